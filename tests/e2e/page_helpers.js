// What the tests add to a page: ways to read what it shows, and to work its controls.

function opened() {
    return new Promise(function poll(done) {
        const state = document.body?.dataset.state;
        if (state) requestAnimationFrame(() => setTimeout(() => done(state)));
        else setTimeout(() => poll(done), 10);
    });
}

function textOf(selector) {
    return document.querySelector(selector).textContent;
}

function clickOn(selector, text) {
    [...document.querySelectorAll(selector)].find((each) => each.textContent.includes(text)).click();
}

function search(text) {
    byId('search').value = text;
    byId('search').dispatchEvent(new Event('input'));
    return textOf('#matches');
}

function hueAt(id, widthShare, y) {
    const canvas = byId(id);
    const copy = new OffscreenCanvas(1, 1).getContext('2d');
    copy.drawImage(canvas, -Math.round(canvas.width * widthShare), -y);
    const [red, , blue] = copy.getImageData(0, 0, 1, 1).data;
    return red > blue + 30 ? 'red' : blue > red + 30 ? 'blue' : 'grey';
}

// Every row of a table, as objects by column title.
function cellsOf(selector) {
    const more = document.querySelector(`${selector} .show-more`);
    while (more && !more.hidden) more.click();
    const titles = [...document.querySelectorAll(`${selector} th`)].map((th) => th.textContent);
    return [...document.querySelectorAll(`${selector} tbody tr`)].map((row) =>
        Object.fromEntries([...row.cells].map((cell, at) => [titles[at], cell])));
}

// "a 30.0%, b 5.0%": some columns of every row.
function rowsOf(selector, ...titles) {
    return cellsOf(selector)
        .map((row) => titles.map((title) => row[title]?.textContent || '-').join(' '))
        .join(', ');
}

// How a table differs from the JSON of sprof report: '' when it does not.
function differences(selector, report, event) {
    const costs = (row, side) => `${row[side][event].samples} ${row[side][event].count}`;
    const shownCosts = (cell) => cell.title.replaceAll(',', '').match(/\d+/g).join(' ');
    const shown = cellsOf(selector);
    const hasLines = 'Line' in shown[0];
    const found = shown.map((row) => [
        row.Function.title.split('\n')[0],
        hasLines ? row.Line.textContent.split(':')[1] ?? null : null,
        row.Address?.textContent,
        shownCosts(row.Self),
        shownCosts(row.Total ?? row.Self),
        row.Self.textContent,
    ].join('|'));
    const percent = (value) => (value === 0 ? '' : value < 0.05 ? '<0.1%' : `${value.toFixed(1)}%`);
    const whole = report.events.find(({ name }) => name === event).count;
    const wanted = report.rows.filter((row) => row.total[event].count > 0).map((row) => [
        row.function,
        hasLines ? row.line : null,
        row.address,
        costs(row, 'self'),
        costs(row, 'total'),
        percent((100 * row.self[event].count) / whole),
    ].join('|'));
    const only = (these, those) => these.filter((row) => !those.includes(row));
    if (found.sort().join() === wanted.sort().join()) return '';
    return `page: ${only(found, wanted)}; report: ${only(wanted, found)}`;
}
