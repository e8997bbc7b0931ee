// The page of a comparison: a flame graph coloured by change, beside the table of verdicts.

const DIFF_WIDTHS = ['before + after', 'after', 'before'];
const MORE_HUE = 4;
const LESS_HUE = 215;

/**
 * @param {DiffData} data
 * @returns {Column[]}
 */
function diffColumns({ rows, functions }) {
    const tone = (/** @type {number} */ row) => (rows[row].Verdict === 'noise' ? 'faint' : rows[row].Verdict);
    const change = (/** @type {number} */ row) => rows[row].change_percent ?? Infinity;
    return [
        { title: 'Verdict', className: '', value: (row) => row, text: (row) => rows[row].Verdict, tone },
        functionColumn('rest', (row) => functions[rows[row].fn]),
        { title: 'Before', className: 'number', value: (row) => rows[row].before, text: (row) => rows[row].Before },
        { title: 'After', className: 'number', value: (row) => rows[row].after, text: (row) => rows[row].After },
        { title: 'Change', className: 'number', value: change, text: (row) => rows[row].Change, tone },
        { title: 'Interval', className: 'number faint', value: change, text: (row) => rows[row].Interval },
    ];
}

/** @implements {Page} */
class DiffPage {
    /** @type {Order} */
    #order = { title: 'Verdict', isDescending: false };
    #width = 0;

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

        this.#showSummary();
        byId('detail').classList.add('wide');
        this.controls = new Controls(this, FLAME_TABS, { label: 'Width', options: DIFF_WIDTHS, chosen: 0 });
        this.flame = new FlameView(this.#flameTree(), {
            color: (box, saturation, lightness) => this.#color(box, saturation, lightness),
            describe: ({ sums: [, before, after] }) => this.#describe(before, after),
            onChoose: (fn) => this.#showTable(fn),
            hint: 'Red costs more and blue less. Colour may be noise: the table has the verdicts.',
        });
        this.show();
        this.flame.skipTrunk();
    }

    #showSummary() {
        const { before, after, event, total, verdict, changed, compared, sides, sampling, notes } = this.data;
        const named = (/** @type {string[]} */ paths) =>
            paths[0] + (paths.length > 1 ? ` and ${paths.length - 1} more` : '');
        showSummary(`${named(before)} → ${named(after)}`,
            element('div', 'facts',
                element('span', '', `Total ${event}: `, element('b', verdict, total.replace('->', '→'))),
                element('span', '', `${changed} of ${counted(compared, 'function')} changed`),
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
        return `${cost(before)} → ${cost(after)}, ${sign}${cost(change)} (${share})`;
    }

    #flameTree() {
        const measures = [[this.both, this.after, this.before][this.#width], this.before, this.after];
        return new FlameTree(this.tree, this.data.functions, measures, this.controls.tab > 0);
    }

    /** @param {number} chosen A function whose row to mark, or -1. */
    #showTable(chosen) {
        const { rows, functions } = this.data;
        const matcher = this.controls.matcher();
        const table = new TableView({
            columns: diffColumns(this.data),
            rows: [...rows.keys()].filter((row) => !matcher || matchesFunction(matcher, functions[rows[row].fn])),
            order: this.#order,
            pageSize: ROWS_SHOWN,
            onChoose: (row) => this.flame.show(this.flame.tree, functions.map((_, fn) => fn === rows[row].fn)),
        });
        byId('detail').replaceChildren(table.element);
        table.reveal(rows.findIndex(({ fn }) => fn === chosen));
    }

    show() {
        const matcher = this.controls.matcher();
        const matches = matcher && this.data.functions.map((fn) => matchesFunction(matcher, fn));
        this.flame.show(this.#flameTree(), matches);
        this.#showTable(-1);
        byId('matches').textContent = matches &&
            this.#describe(this.tree.costUnder(this.before, matches), this.tree.costUnder(this.after, matches));
    }

    /** @param {number} width */
    choose(width) {
        this.#width = width;
        this.show();
    }

    escape() {
        this.flame.zoomOut();
        this.show();
    }

    redraw() {
        this.flame.draw();
    }
}
