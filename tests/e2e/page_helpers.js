// What the tests add to a page: ways to read what it shows, and to work its controls.

function opened() {
    return new Promise(function poll(done) {
        const state = document.body?.dataset.state;
        if (state) requestAnimationFrame(() => setTimeout(() => done(state)));
        else setTimeout(() => poll(done), 10);
    });
}

function waitFor(isDone) {
    return new Promise(function poll(done) {
        if (isDone()) done();
        else setTimeout(() => poll(done), 10);
    });
}

function goBack() {
    history.back();
    return new Promise((done) => addEventListener('popstate', () => done(), { once: true }));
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
        row.Self.textContent.replace('~', ''),
    ].join('|'));
    const asPrintf = (value) => (value % 1 === 0.25 ? value - 0.01 : value).toFixed(1);
    const percent = (value) => (value === 0 ? '' : value < 0.05 ? '<0.1%' : `${asPrintf(value)}%`);
    const whole = report.events.find(({ name }) => name === event).count;
    const wanted = report.rows.filter((row) => row.total[event].count > 0).map((row) => [
        row.function,
        hasLines ? row.line : null,
        row.address,
        costs(row, 'self'),
        costs(row, 'total'),
        percent((100 * row.self[event].count) / whole),
    ].join('|'));
    return mismatches(found, wanted);
}

function mismatches(found, wanted) {
    const only = (these, those) => these.filter((row) => !those.includes(row));
    if (found.sort().join() === wanted.sort().join()) return '';
    return `page: ${only(found, wanted)}; report: ${only(wanted, found)}`;
}

// Likewise for the shares of one event in a report's text, which alone has the mark for few samples.
function shareDifferences(selector, text) {
    const found = cellsOf(selector).map((row) => [row.Self, row.Total].filter(Boolean)
        .map((cell) => cell.textContent || '0.0%').join(' '));
    const wanted = text.match(/^( *[~<]?[\d.]+%)+(?=  )/gm).map((shares) => shares.trim().replace(/ +/g, ' '));
    return mismatches(found, wanted);
}

// Likewise for every cell, in order. Text cuts long cells short, and has no commas in numbers.
function cellDifferences(selector, text) {
    const squeezed = (line) => line.replace(/[\s,]/g, '');
    const wanted = text.slice(text.indexOf('\n\n')).trim().split('\n').map(squeezed)
        .filter((line) => !line.startsWith('~rests'));
    cellsOf(selector);
    const found = [...document.querySelectorAll(`${selector} tr`)].map((row) => squeezed(row.textContent));
    // With several events, the text has their names on a line above the headings.
    if (wanted[1]?.startsWith('SelfSelf')) wanted.splice(0, 2, wanted[1].replaceAll('Self', '…'));
    if (found.length < 2 || found.length !== wanted.filter((line) => !/^(No|Cannot)/.test(line)).length)
        return `${found.length} rows, not ${wanted.length}`;
    return found.filter((row, at) => !wanted[at].split('…').every((part) => row.includes(part))).join('; ');
}

// The printed rows that a command's output does not have.
function unprinted(text) {
    const rows = [...document.querySelectorAll('td.printed')].map((cell) => cell.textContent);
    return rows.length === 0 ? 'no rows' : rows.filter((row) => !text.includes(row)).join('; ');
}

// The texts that the timeline draws.
function axisLabels() {
    const { prototype } = CanvasRenderingContext2D;
    const { fillText } = prototype;
    const labels = [];
    prototype.fillText = function note(text) {
        if (this.canvas.id === 'lanes') labels.push(text);
    };
    byId('theme').click();
    prototype.fillText = fillText;
    byId('theme').click();
    return labels.join(', ');
}

// The texts that cannot be read whole without scrolling sideways.
function cutTexts() {
    const width = document.documentElement.clientWidth;
    return [...document.querySelectorAll('h1, h2, td, th, #tabs button, .lane > span, #flame-status, #selection')]
        .filter((each) => each.scrollWidth > each.clientWidth + 1 || each.getBoundingClientRect().right > width + 1)
        .map((each) => each.textContent).join(', ');
}
