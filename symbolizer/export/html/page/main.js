// Unpacks the data and starts the page. The other scripts only declare things, in any order.

/** @returns {Promise<ProfileData>} */
function readData() {
    const text = atob(byId('data').textContent ?? '');
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const packed = /** @type {ReadableStream<Uint8Array>} */ (new Response(bytes).body);
    return new Response(packed.pipeThrough(new DecompressionStream('gzip'))).json();
}

document.addEventListener('DOMContentLoaded', async () => {
    setTheme(DARK_SCHEME.matches);
    try {
        new ProfilePage(await readData());
        document.body.dataset.state = 'ready';
    } catch (error) {
        byId('title').textContent = `This page is damaged, or the browser is older than 2023: ${error}`;
        document.body.dataset.state = 'failed';
    }
});
