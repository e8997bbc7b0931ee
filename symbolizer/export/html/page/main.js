// Unpacks the data and starts the page. The other scripts only declare things, in any order.

/** Reads the LEB128 numbers that follow the JSON. */
class BulkReader {
    #at = 0;

    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        this.bytes = bytes;
    }

    next() {
        let byte = this.bytes[this.#at++];
        let number = byte & 0x7f;
        for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
            byte = this.bytes[this.#at++];
            number += (byte & 0x7f) * scale;
        }
        return number;
    }
}

async function unpackData() {
    const text = atob(byId('data').textContent ?? '');
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const packed = /** @type {ReadableStream<Uint8Array>} */ (new Response(bytes).body);
    const unpacked = new Response(packed.pipeThrough(new DecompressionStream('gzip')));
    return new Uint8Array(await unpacked.arrayBuffer());
}

/**
 * @param {string} sequence As data.d.ts describes it.
 * @returns {ProfileData | DiffData}
 */
function parseData(sequence) {
    const values = JSON.parse(`[${sequence.slice(1).replaceAll('\x1e', ',')}]`);
    /** @type {any} */
    const data = {};
    for (let at = 0; at < values.length; ) {
        const key = values[at++];
        const first = at;
        if (!key.endsWith('[]')) {
            data[key] = values[at++];
            continue;
        }
        while (at < values.length && typeof values[at] !== 'string') at++;
        data[key.slice(0, -2)] = values.slice(first, at);
    }
    return data;
}

// Until now, the heading has said that the file is cut short: in that case no script may run.
byId('title').textContent = 'Opening…';

document.addEventListener('DOMContentLoaded', async () => {
    setTheme(DARK_SCHEME.matches);
    try {
        const bytes = await unpackData();
        const end = bytes.indexOf(0);
        const data = parseData(new TextDecoder().decode(bytes.subarray(0, end)));
        const bulk = new BulkReader(bytes.subarray(end + 1));
        document.body.dataset.state = 'ready';
        if ('report' in data) new ProfilePage(data, bulk);
        else new DiffPage(data, bulk);
    } catch (error) {
        byId('title').textContent = byId('end')
            ? `This page is damaged, or the browser is older than 2023: ${error}`
            : 'This file was cut short: copy it again, or export it again.';
        document.body.dataset.state = 'failed';
    }
});
