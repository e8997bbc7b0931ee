// The page of a comparison: a flame graph coloured by change, beside the table of verdicts.

const DIFF_WIDTHS = ['before + after', 'after', 'before'];
const MORE_HUE = 4;
const LESS_HUE = 215;

/**
 * @typedef {object} DiffMeasure
 * @property {string} title
 * @property {Map<number, DiffRow>} rows By function.
 * @property {(fn: number) => boolean} hasNoCost
 */

/** @param {DiffRow | undefined} row */
function verdictTone(row) {
    return !row || row.Verdict === 'noise' ? 'faint' : row.Verdict;
}

/**
 * @param {DiffMeasure} measure
 * @param {number} fn
 */
function verdictSentence({ title, rows, hasNoCost }, fn) {
    const row = rows.get(fn);
    if (!row) return `${title}: ${hasNoCost(fn) ? 'no samples' : 'not compared'}`;
    return `${title}: ${row.Before} → ${row.After}, ${row.Change} (${row.Interval}): ${row.Verdict}`;
}

/**
 * @param {DiffMeasure} measure
 * @returns {Column[]}
 */
function diffColumns(measure) {
    const { title, rows } = measure;
    /** @type {(get: (row: DiffRow) => string) => (fn: number) => string} */
    const textOf = (get) => (fn) => {
        const row = rows.get(fn);
        return row ? get(row) : '';
    };
    const rise = (/** @type {number} */ fn) => (rows.get(fn)?.after ?? 0) - (rows.get(fn)?.before ?? 0);
    const tip = (/** @type {number} */ fn) => verdictSentence(measure, fn);
    return [{
        title,
        className: `number pair ${title.toLowerCase()}`,
        value: (fn) => Math.max(rows.get(fn)?.before ?? 0, rows.get(fn)?.after ?? 0),
        text: textOf((row) => `${row.Before} → ${row.After}`),
        tip,
    }, {
        title: `${title} change`,
        className: 'number pair',
        value: rise,
        text: textOf((row) => `${row.Change} ${row.Verdict}`),
        tone: (fn) => verdictTone(rows.get(fn)),
        tip,
    }];
}

/** @implements {Page} */
class DiffPage {
    fragment = new Fragment(() => this.#show());
    /** @type {Order} */
    #order = { title: '', isDescending: false };
    #chosenPanel = element('div', 'chosen');
    /** @type {TableView | null} */
    #table = null;
    /** @type {boolean[] | null} By function. */
    #matches = null;

    /**
     * @param {DiffData} data
     * @param {BulkReader} bulk
     */
    constructor(data, bulk) {
        this.data = data;
        const size = data.frameCount + 1;
        const [parents, functions] = [new Int32Array(size), new Int32Array(size)];
        const sums = [new Float64Array(size), new Float64Array(size)];
        for (let node = 1; node < size; node++)
            for (const column of [parents, functions, ...sums]) column[node] = bulk.next();
        const tree = (this.tree = new FrameTree(parents, functions));
        const sides = [data.before, data.after].map((runs, side) => {
            const means = new Float64Array(size);
            sums[side].forEach((sum, node) => (means[tree.frameOfNode[node]] = sum / runs.length));
            return tree.addUp(means);
        });
        this.before = sides[0];
        this.after = sides[1];
        this.both = tree.addUp(this.before.self.map((cost, frame) => cost + this.after.self[frame]));

        const costs = tree.charge(this.both, data.functions.length, tree.functions);
        byId('detail').classList.add('wide');
        /** @type {DiffMeasure[]} */
        this.measures = /** @type {const} */ (['self', 'total']).map((side) => ({
            title: side === 'self' ? 'Self' : 'Total',
            rows: new Map(data[side].map((row) => [row.fn, row])),
            hasNoCost: (fn) => costs[side][fn] === 0 && costs.total[fn] > 0,
        }));
        this.#showSummary();
        this.keys = data.functions.map(functionKey);
        this.controls = new Controls(this, FLAME_TABS, [{ label: 'Width', shortcut: 'e', options: DIFF_WIDTHS, usual: 0 }]);
        /** @type {FlameView} */
        this.flame = new FlameView(this.#flameTree(), this.fragment, {
            color: (box, saturation, lightness) => this.#color(box, saturation, lightness),
            describe: (box) => this.#describeBox(box),
            onChoose: (fn) => this.fragment.amend({ function: this.keys[fn] }),
            hint: 'Red costs more and blue less. Colour may be noise: the table has the verdicts.',
        });
        this.#show();
        if (!this.fragment.get('function')) this.flame.skipTrunk();
    }

    #showSummary() {
        const { before, after, event, whole, verdict, sides, sampling, notes } = this.data;
        const changed = this.measures.map(({ title, rows }) => {
            const count = [...rows.values()].filter(({ Verdict }) => Verdict !== 'noise').length;
            return `${formatWhole(count)} of ${formatWhole(rows.size)} in ${title.toLowerCase()}`;
        });
        const named = (/** @type {string[]} */ paths) =>
            paths[0] + (paths.length > 1 ? ` and ${paths.length - 1} more` : '');
        showSummary(`${named(before)} → ${named(after)}`,
            element('div', 'facts',
                element('span', '', `Total ${event}: `, element('b', verdict, whole.replace('->', '→'))),
                element('span', '', `Functions that changed: ${changed.join(', ')}`),
                ...sides.map((side) => element('span', '', side)),
                ...samplingFact(sampling)),
            noteList(notes));
    }

    /**
     * The stronger, the greater the change as a share of the whole.
     * @param {FlameBox} box
     * @param {number} saturation
     * @param {number} lightness
     */
    #color({ sums: [, before, after] }, saturation, lightness) {
        const share = Math.abs(after - before) / Math.max(this.before.total[0], this.after.total[0]);
        const strength = Math.min(1, 2 * Math.sqrt(share));
        const color = `hsl(${after > before ? MORE_HUE : LESS_HUE} ${saturation + 18}% ${lightness - 2}%)`;
        return `color-mix(in srgb, ${color} ${Math.round(100 * strength)}%, hsl(220 8% ${lightness > 50 ? 91 : 20}%))`;
    }

    /**
     * @param {number} before
     * @param {number} after
     */
    #describe(before, after) {
        const cost = (/** @type {number} */ count) => formatCost(count, this.data.isTime > 0);
        const sign = after < before ? '-' : '+';
        const change = Math.abs(after - before);
        const share = before > 0 ? sign + formatShare(change, before) : 'new';
        if (before + after === 0) return 'no samples';
        return `${cost(before)} → ${cost(after)}, ${share}`;
    }

    /**
     * A box is one path to a function, whereas the verdicts are on all of them.
     * @param {FlameBox} box
     */
    #describeBox({ fn, depth, sums: [, before, after] }) {
        const costs = this.#describe(before, after);
        if (fn < 0) return [`total ${costs}`];
        const measure = !this.flame.tree.isInverted ? 'total on this path' : depth > 1 ? 'self of the top frame on this path' : 'self';
        return [`${measure} ${costs}`, 'On all paths:', ...this.measures.map((each) => verdictSentence(each, fn))];
    }

    #flameTree() {
        const measures = [[this.both, this.after, this.before][this.controls.choice('Width')], this.before, this.after];
        return new FlameTree({ tree: this.tree, measures }, this.data.functions, this.controls.tab > 0, null);
    }

    /** As sprof diff lists them, but a verdict by either measure comes before noise by both. */
    #listedFunctions() {
        const { listed, listsAll } = this.data;
        const others = listsAll ? this.measures.flatMap(({ rows }) => [...rows.keys()]) : [];
        const rank = (/** @type {number} */ fn) => Number(this.measures.some(({ rows }) => verdictTone(rows.get(fn)) !== 'faint'));
        return [...new Set([...listed, ...others])].sort((a, b) => rank(b) - rank(a));
    }

    #showTable() {
        const matches = this.#matches;
        this.#table = new TableView({
            columns: [functionColumn('rest', (fn) => this.data.functions[fn]), ...this.measures.flatMap(diffColumns)],
            rows: this.#listedFunctions().filter((fn) => !matches || matches[fn]),
            order: this.#order,
            pageSize: ROWS_SHOWN,
            onChoose: (fn) => this.fragment.amend({ function: this.keys[fn] }),
        });
        byId('detail').replaceChildren(this.#chosenPanel, this.#table.element);
    }

    /** @returns {Matches | null} */
    #search() {
        const { matcher } = this.controls.search;
        const matches = (this.#matches = matcher && this.data.functions.map((fn) => matchesFunction(matcher, fn)));
        if (!matches) return null;
        const found = [...new Set([...this.#listedFunctions(), ...matches.keys()])].filter((fn) => matches[fn]);
        const [before, after] = [this.before, this.after].map((costs) => this.tree.costUnder(costs, matches));
        return {
            count: found.length,
            text: `total ${this.#describe(before, after)} in ${counted(found.length, 'function')}`,
            visit: (index) => this.flame.reveal(found[index]),
        };
    }

    #showChosen() {
        const fn = this.keys.indexOf(this.fragment.get('function'));
        this.#chosenPanel.replaceChildren(...(fn < 0
            ? [element('p', 'faint', 'Self is a function’s own code, and total adds what it calls. Click a row for the intervals.')]
            : [element('h2', '', this.data.functions[fn].name), ...this.measures.map((measure) =>
                element('p', verdictTone(measure.rows.get(fn)), verdictSentence(measure, fn)))]));
        this.#table?.reveal(fn);
        this.flame.mark(fn);
    }

    /** Brings each part of the page in line with the fragment. */
    #show() {
        const { fragment, controls, flame } = this;
        controls.read();
        if (fragment.hasChanged(['search'])) {
            controls.search.report(this.#search());
            this.#showTable();
        }
        const tree = fragment.hasChanged(['view', 'width']) ? this.#flameTree() : flame.tree;
        if (fragment.hasChanged(['view', 'width', 'search', ...ZOOM_KEYS])) flame.show(tree, this.#matches);
        if (fragment.hasChanged(['search', 'function'])) this.#showChosen();
    }

    escape() {
        if (!this.flame.zoomOut()) this.fragment.amend({ function: '' });
    }

    redraw() {
        this.flame.draw();
    }
}
