// Tables that come whole from a view of sprof report, or from sprof annotate.

/** By the terminal's codes for them. */
const INKS = new Map([['1', 'bold'], ['2', 'faint'], ['1;31', 'more bold'], ['33', 'warn'], ['36', 'less']]);
const INK_CODE = /\x1b\[([\d;]+)m/g;
const LEADING_BLANKS = /^(\n|\x1b\[[\d;]+m\x1b\[0m)+/;

/** @param {string} printed */
function inkedText(printed) {
    const parts = printed.replace(LEADING_BLANKS, '').trimEnd().split(INK_CODE);
    return parts.flatMap((text, at) => (at % 2 || !text ? [] : [element('span', INKS.get(parts[at - 1]) ?? '', text)]));
}

/** @param {Cell} cell */
function cellText(cell) {
    if (cell === null) return '-';
    if (typeof cell === 'string') return cell.replace(INK_CODE, '');
    if (typeof cell === 'number') return formatNumber(cell);
    return formatPercent(cell.percent, cell.isRough);
}

/**
 * @param {ViewTable} table
 * @param {number} at
 * @returns {Column}
 */
function viewColumn({ columns, rows }, at) {
    const { title, kind } = columns[at];
    const text = (/** @type {number} */ row) => cellText(rows[row].cells[at]);
    if (kind === 'printed') {
        const content = (/** @type {number} */ row) => inkedText(String(rows[row].cells[at]));
        return { title, className: 'printed code', value: (row) => row, text, content };
    }
    if (kind === 'text' && at + 1 === columns.length) return { title, className: 'rest', value: text, tip: text };
    if (kind === 'text') return { title, className: 'words', value: text, content: (row) => [element('div', '', text(row))] };
    const value = (/** @type {number} */ row) => {
        const cell = rows[row].cells[at] ?? '';
        return typeof cell === 'string' ? -1 : typeof cell === 'number' ? cell : cell.percent;
    };
    return { title, className: 'number', value, text };
}

/**
 * @param {Profile} profile
 * @param {ViewTable} table
 * @returns {Listing}
 */
function listView(profile, table) {
    const caveat = 'this is of the whole profile: the selection does not filter it';
    return {
        columns: table.columns.map((_, at) => viewColumn(table, at)),
        rows: [...table.rows.keys()],
        notes: profile.isFiltered ? [caveat, ...table.notes] : table.notes,
        lineOf: (row) => profile.data.lines[table.rows[row].line],
    };
}
