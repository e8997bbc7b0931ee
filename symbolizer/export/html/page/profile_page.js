// The page of one profile: ties its views to one selection.

const ROWS_SHOWN = 200;
const FLAME_TABS = ['Flame graph', 'Inverted'];
const PROFILE_TABLES = [
    { title: 'Functions', list: listFunctions },
    { title: 'Lines', list: listLines },
    { title: 'Blocks', list: listBlocks },
];
const KERNEL_HUE = 205;
const MODULE_HUES = [24, 46, 95, 350, 165, 255, 68];

/**
 * A hue for each module, costliest first, and a shade for each name.
 * @param {FunctionName[]} names
 * @param {Float64Array} costs By function.
 * @returns {FlameStyle['color']}
 */
function colorByModule(names, costs) {
    /** @type {Map<string | null, number>} */
    const sums = new Map();
    names.forEach(({ module }, fn) => {
        if (module && !module.startsWith('[kernel')) sums.set(module, (sums.get(module) ?? 0) + costs[fn]);
    });
    const ranked = [...sums].sort((a, b) => b[1] - a[1]);
    const hues = new Map(ranked.map(([module], rank) => [module, MODULE_HUES[rank % MODULE_HUES.length]]));
    return ({ fn }, saturation, lightness) => {
        const { label, module } = names[fn];
        let hash = 0;
        for (const letter of label.slice(-24)) hash = (hash * 31 + letter.charCodeAt(0)) % 9973;
        const hue = (hues.get(module) ?? KERNEL_HUE) + (hash % 13) - 6;
        return module && `hsl(${hue} ${saturation}% ${lightness + (hash % 9) - 4}%)`;
    };
}

/** @implements {Page} */
class ProfilePage {
    /** @type {Order[]} */
    #orders = PROFILE_TABLES.map(() => ({ title: 'Self', isDescending: true }));
    /** @type {FlameTree[]} Upright and inverted, of the present selection. */
    #trees = [];
    /** @type {SourceLine | null} */
    #chosen = null;

    /**
     * @param {ProfileData} data
     * @param {BulkReader} bulk
     */
    constructor(data, bulk) {
        const { commands, report } = data;
        const merged = commands.length > 1 ? ` (${commands.length} recordings)` : '';
        showSummary([...new Set(commands)].slice(0, 3).join(', ') + merged,
            summaryFacts(report), noteList(report.summary.notes));
        const profile = (this.profile = new Profile(data, bulk));
        this.controls = new Controls(this, [...FLAME_TABS, ...PROFILE_TABLES.map(({ title }) => title)],
            { label: 'Event', options: report.events.map(({ name }) => name), chosen: data.leadEvent });
        this.timeline = new TimelineView(profile, (change) => this.#select(change));
        const { self } = profile.byFunction().counts;
        this.flame = new FlameView(this.#flameTree(0), {
            color: colorByModule(profile.names, self),
            describe: ({ sums }) => `${formatShare(sums[0], profile.count)}, ${counted(sums[1], 'sample')}`,
            onChoose: (fn) => data.functions[fn] && this.#showFunction({ fn, file: -1, line: 0 }),
            hint: 'Click a frame for its callers and source. Double-click to zoom. Colours are modules.',
        });
        const hottest = self.reduce((best, count, fn) => (count > self[best] ? fn : best), 0);
        if (self.length > 0) this.#chosen = { fn: hottest, file: -1, line: 0 };
        this.#showAll();
        this.flame.skipTrunk();
    }

    /** @param {number} tab */
    #flameTree(tab) {
        const { tree, names, frames } = this.profile;
        return (this.#trees[tab] ??= new FlameTree(tree, names, [frames.counts, frames.samples], tab > 0));
    }

    /** @param {Partial<Filter>} change */
    #select(change) {
        this.profile.setFilter(change);
        this.#trees = [];
        this.#showAll();
    }

    #showAll() {
        this.timeline.show();
        if (this.#chosen) this.#showFunction(this.#chosen);
        this.show();
    }

    /** @param {SourceLine} chosen */
    #showFunction(chosen) {
        this.#chosen = chosen;
        showDetail(this.profile, chosen, (next) => this.#showFunction(next));
    }

    show() {
        const { tab } = this.controls;
        const isFlame = tab < FLAME_TABS.length;
        byId('flame-view').hidden = !isFlame;
        byId('table-view').hidden = isFlame;
        byId('matches').textContent = isFlame ? this.#showFlame(tab) : this.#showTable(tab - FLAME_TABS.length);
    }

    /**
     * @param {number} tab
     * @returns {string} What the search found.
     */
    #showFlame(tab) {
        const { names, tree, frames, count } = this.profile;
        const matcher = this.controls.matcher();
        const matches = matcher && names.map((fn) => matchesFunction(matcher, fn));
        this.flame.show(this.#flameTree(tab), matches);
        return matches ? `${formatShare(tree.costUnder(frames.counts, matches), count)} matches` : '';
    }

    /**
     * @param {number} index
     * @returns {string} What the search found.
     */
    #showTable(index) {
        const { columns, rows, notes, lineOf } = PROFILE_TABLES[index].list(this.profile);
        const matcher = this.controls.matcher();
        const texts = columns.filter(({ className }) => !className.includes('number'));
        const found = matcher
            ? rows.filter((row) => matchesFunction(matcher, this.profile.names[lineOf(row).fn]) ||
                texts.some((column) => matcher(String(column.value(row)))))
            : rows;
        const table = new TableView({
            columns,
            rows: found,
            order: this.#orders[index],
            pageSize: ROWS_SHOWN,
            onChoose: (row) => this.#showFunction(lineOf(row)),
        });
        byId('table-view').replaceChildren(...notes.map((note) => element('p', 'warn', note)), table.element);
        byId('table-view').scrollTop = 0;
        return matcher ? `${formatWhole(found.length)} of ${counted(rows.length, 'row')}` : '';
    }

    /** @param {number} event */
    choose(event) {
        this.#select({ event });
    }

    escape() {
        if (byId('flame-view').hidden || !this.flame.zoomOut()) this.timeline.clear();
    }

    redraw() {
        this.timeline.draw();
        this.flame.draw();
    }
}
