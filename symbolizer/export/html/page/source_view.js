// A function's source, with the cost of each line.

const SOURCE_CONTEXT = 4;
const SOURCE_LEAD_IN = 60;

/**
 * The numbers of the lines to show, in order.
 * @param {Map<number, string>} source
 * @param {number[]} costly
 * @param {number} start The function's first line, or 0 if that is not in this file.
 */
function linesToShow(source, costly, start) {
    const shown = new Set(costly);
    if (source.has(start)) shown.add(start);
    for (const line of costly) {
        const isNearStart = start > 0 && line >= start && line - start <= SOURCE_LEAD_IN;
        for (let at = isNearStart ? start : line - SOURCE_CONTEXT; at <= line + SOURCE_CONTEXT; at++)
            if (source.has(at)) shown.add(at);
    }
    return [...shown].sort((a, b) => a - b);
}

/**
 * @param {Profile} profile
 * @param {Tally} tally By line.
 * @param {number[]} rows The function's lines in one file.
 * @param {SourceLine} chosen
 */
function sourceOfFile(profile, tally, rows, chosen) {
    const { functions, lines } = profile.data;
    const { file } = lines[rows[0]];
    const source = profile.sources[file];
    const rowAt = new Map(rows.map((row) => [lines[row].line, row]));
    const start = functions[chosen.fn].file === file ? functions[chosen.fn].line : 0;
    const shares = [shareColumn(profile, tally, 'self'), shareColumn(profile, tally, 'total')];
    const body = element('tbody', '');
    linesToShow(source, [...rowAt.keys()], start).forEach((line, at, shown) => {
        const blanks = () => shares.map(() => element('td', ''));
        if (at > 0 && line > shown[at - 1] + 1)
            body.append(element('tr', '', ...blanks(), element('td', 'number faint', '⋮')));
        const row = rowAt.get(line);
        const costs = row === undefined ? blanks() : shares.map((column) => tableCell(column, row));
        const text = element('td', row === undefined ? 'code faint' : 'code', source.get(line) ?? '');
        const made = element('tr', '', ...costs, element('td', 'number faint', String(line)), text);
        if (file === chosen.file && line === chosen.line) made.setAttribute('aria-current', 'true');
        body.append(made);
    });
    const titles = ['Self', 'Total', 'Line', ''].map((title) => element('th', title && 'number', title));
    return element('div', 'source', element('table', '', element('thead', '', element('tr', '', ...titles)), body));
}

/**
 * The way into a long function, and all there is to show of one without source.
 * @param {Profile} profile
 * @param {Tally} tally By line.
 * @param {number[]} rows
 * @param {(chosen: SourceLine) => void} onChoose
 */
function hottestLines(profile, tally, rows, onChoose) {
    const { lines } = profile.data;
    return new TableView({
        columns: [
            shareColumn(profile, tally, 'self'),
            shareColumn(profile, tally, 'total'),
            { title: 'Line', className: 'number faint', value: (row) => lines[row].line },
            sourceColumn(profile, (row) => lines[row]),
        ],
        rows,
        order: { title: 'Self', isDescending: true },
        pageSize: SHORT_LIST,
        onChoose: (row) => onChoose(lines[row]),
    }).element;
}

/**
 * @param {Profile} profile
 * @param {SourceLine} chosen
 * @param {(chosen: SourceLine) => void} onChoose
 */
function annotatedSource(profile, chosen, onChoose) {
    const { files, lines } = profile.data;
    const tally = profile.byLine();
    const own = rowsWithCost(tally).filter((row) => lines[row].fn === chosen.fn);
    const isPlaced = (/** @type {number} */ row) => lines[row].file >= 0 && lines[row].line > 0;
    const placed = own.filter(isPlaced);
    if (placed.length === 0)
        return [element('h3', '', 'Source'), element('p', 'faint', 'There is no line information.')];
    /** @type {HTMLElement[]} */
    const parts = [];
    for (const file of new Set(placed.map((row) => lines[row].file))) {
        const rows = placed.filter((row) => lines[row].file === file);
        const hasSource = profile.sources[file].size > 0;
        const heading = element('h3', '', files[file].name);
        heading.title = files[file].path;
        parts.push(heading);
        if (!hasSource || rows.length > 2 * SHORT_LIST)
            parts.push(hottestLines(profile, tally, rows, hasSource ? onChoose : () => {}));
        parts.push(hasSource
            ? sourceOfFile(profile, tally, rows, chosen)
            : element('p', 'faint', `${files[file].path} could not be read: export with --source-map OLD=NEW`));
    }
    const unplaced = own.reduce((sum, row) => sum + (isPlaced(row) ? 0 : tally.counts.self[row]), 0);
    if (unplaced > 0)
        parts.push(element('p', 'faint', `${formatShare(unplaced, profile.count)} is on no known line.`));
    return parts;
}
