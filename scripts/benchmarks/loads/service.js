// Recursion, maps, JSON, sorting and regular expressions, in Node or in a page, which it also lays out.
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

function render(count) {
    const byKey = new Map();
    const rows = [];
    for (let i = 0; i < count; i++) {
        byKey.set("k" + i, {i, text: "v" + i});
        rows.push(byKey.get("k" + (i >> 1)));
    }
    return JSON.parse(JSON.stringify(rows))
        .sort((a, b) => (a.text < b.text ? -1 : 1))
        .map(row => `<p>${row.text.replace(/\d/g, "x")}</p>`)
        .join("");
}

for (let round = 0; round < (globalThis.document ? 10 : 300); round++) {
    const html = render(3000) + fib(22);
    if (globalThis.document) {
        document.body.innerHTML = html;
        document.body.offsetHeight;
    }
}
