// The columns and rows of a profile's tables.

/**
 * @typedef {object} Listing
 * @property {Column[]} columns
 * @property {number[]} rows
 * @property {string[]} notes
 * @property {(row: number) => SourceLine | undefined} lineOf
 */

/**
 * @param {Profile} profile
 * @param {Tally} tally
 * @param {'self' | 'total'} side
 * @returns {Column}
 */
function shareColumn(profile, tally, side) {
    const counts = tally.counts[side];
    return {
        title: side === 'self' ? 'Self' : 'Total',
        className: 'number',
        value: (row) => counts[row],
        text: (row) => (counts[row] > 0 ? profile.share(tally, side, row) : ''),
        tip: (row) => `${counted(tally.samples[side][row], 'sample')}, count ${formatWhole(counts[row])}` +
            (tally.isRough(side, row) ? '\n~ means too few independent samples to be sure' : ''),
        whole: profile.count,
    };
}

/**
 * @param {string} title
 * @param {(row: number) => number | undefined} get
 * @returns {Column}
 */
function numberColumn(title, get) {
    return {
        title,
        className: 'number faint',
        value: (row) => get(row) ?? -1,
        text: (row) => (get(row) === undefined ? '' : formatNumber(Number(get(row)))),
    };
}

/**
 * @param {string} className
 * @param {(row: number) => FunctionName} get
 * @returns {Column}
 */
function functionColumn(className, get) {
    return {
        title: 'Function',
        className,
        value: (row) => get(row).label,
        tip: (row) => [get(row).name, get(row).module ?? ''].join('\n'),
    };
}

/** @param {Tally} tally */
function rowsWithCost({ counts, samples }) {
    return [...counts.total.keys()].filter((row) => counts.total[row] > 0 || samples.total[row] > 0);
}

/**
 * @param {Profile} profile
 * @param {Tally} tally
 */
function costColumns(profile, tally) {
    return [
        shareColumn(profile, tally, 'self'),
        shareColumn(profile, tally, 'total'),
        numberColumn('Samples', (row) => tally.samples.self[row]),
    ];
}

/**
 * @param {Profile} profile
 * @param {(row: number) => SourceLine} lineOf
 * @returns {Column}
 */
function sourceColumn(profile, lineOf) {
    const value = (/** @type {number} */ row) => profile.sourceAt(lineOf(row));
    return { title: 'Source', className: 'rest code faint', value, tip: value };
}

/**
 * @param {Profile} profile
 * @returns {Listing}
 */
function listFunctions(profile) {
    const tally = profile.byFunction();
    const { functions } = profile.data;
    /** @type {Column[]} */
    const names = [
        functionColumn('name', (row) => functions[row]),
        { title: 'Module', className: 'name faint', value: (row) => functions[row].module ?? '' },
        { title: 'File', className: 'rest faint', value: (row) => profile.where(functions[row]) },
    ];
    return {
        columns: [...costColumns(profile, tally), ...names],
        rows: rowsWithCost(tally),
        notes: [],
        lineOf: (fn) => ({ fn, file: -1, line: 0 }),
    };
}

/**
 * @param {Profile} profile
 * @returns {Listing}
 */
function listLines(profile) {
    const tally = profile.byLine();
    const { functions, lines } = profile.data;
    const lineOf = (/** @type {number} */ row) => lines[row];
    /** @type {Column[]} */
    const names = [
        { title: 'Line', className: 'place', value: (row) => profile.where(lines[row]) },
        functionColumn('name', (row) => functions[lines[row].fn]),
        sourceColumn(profile, lineOf),
    ];
    return { columns: [...costColumns(profile, tally), ...names], rows: rowsWithCost(tally), notes: [], lineOf };
}

/**
 * @param {Block[]} blocks
 * @returns {Column[]} Those that branch history fills.
 */
function historyColumns(blocks) {
    const cycles = numberColumn('Cycles', (row) => blocks[row].cycles_per_execution);
    const spanned = (/** @type {number} */ row) => {
        const span = blocks[row].cycles_span_blocks ?? 1;
        return `${span > 1 ? `(${span} blocks) ` : ''}${cycles.text?.(row)}`;
    };
    return [numberColumn('Executions', (row) => blocks[row].executions), { ...cycles, text: spanned }]
        .filter((column) => blocks.some((_, row) => column.value(row) !== -1));
}

/**
 * @param {Profile} profile
 * @returns {Listing}
 */
function listBlocks(profile) {
    const tally = profile.byBlock();
    const { blocks, blockNotes, functions, lines } = profile.data;
    const lineOf = (/** @type {number} */ row) => lines[blocks[row].line];
    const span = (/** @type {number} */ row) => {
        const last = blocks[row].last_line ?? 0;
        return profile.where(lineOf(row)) + (last > lineOf(row).line ? `-${last}` : '');
    };
    const history = historyColumns(blocks);
    const { isFiltered } = profile;
    const caveat = 'executions and cycles are of the whole profile: the selection does not filter them';
    /** @type {Column[]} */
    const columns = [
        shareColumn(profile, tally, 'self'),
        numberColumn('Samples', (row) => tally.samples.self[row]),
        ...history,
        {
            title: 'Address',
            className: 'code',
            value: (row) => blocks[row].address.padStart(18),
            text: (row) => blocks[row].address,
        },
        numberColumn('Insns', (row) => blocks[row].instructions),
        { title: 'Lines', className: 'place', value: span },
        functionColumn('name', (row) => functions[lineOf(row).fn]),
        sourceColumn(profile, lineOf),
    ];
    return {
        columns,
        rows: history.length > 0 && !isFiltered ? [...blocks.keys()] : rowsWithCost(tally),
        notes: history.length > 0 && isFiltered ? [caveat, ...blockNotes] : blockNotes,
        lineOf,
    };
}
