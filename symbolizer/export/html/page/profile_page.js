// The page of one profile: ties its views to one selection.

const ROWS_SHOWN = 200;
const FLAME_TABS = ['Flame graph', 'Inverted'];
const PROFILE_TABLES = [
    { title: 'Functions', list: listFunctions },
    { title: 'Lines', list: listLines },
    { title: 'Blocks', list: listBlocks },
];
const DISASSEMBLY = 'Disassembly';
const FILTER_KEYS = ['event', 'time', 'threads', 'state'];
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
    fragment = new Fragment(() => this.#show());
    /** @type {FlameTree[]} Upright and inverted, of the present selection and root. */
    #trees = [];
    /** @type {boolean[] | null} By function. */
    #matches = null;
    /** @type {WeakMap<FlameBox, boolean>} Following the bursts takes too long for each move of the pointer. */
    #roughBoxes = new WeakMap();
    /** In the table that was last shown. */
    #revealChosen = () => {};
    #tables;

    /**
     * @param {ProfileData} data
     * @param {BulkReader} bulk
     */
    constructor(data, bulk) {
        const { commands, report } = data;
        const merged = commands.length > 1 ? ` (${commands.length} recordings)` : '';
        showSummary([...new Set(commands)].slice(0, 3).join(', ') + merged,
            summaryFacts(data), noteList(data.notes));
        const profile = (this.profile = new Profile(data, bulk));
        this.keys = once(() => data.functions.map(functionKey));
        this.#tables = [
            ...PROFILE_TABLES.map((table) => ({ ...table, order: { title: 'Self', isDescending: true } })),
            ...data.tables.map((table) =>
                ({ title: table.title, list: () => listView(profile, table), order: { title: '', isDescending: true } })),
        ];
        const resets = Object.fromEntries(ZOOM_KEYS.map((key) => [key, '']));
        const stateSwitch = { label: 'State', shortcut: 's', options: ['all', ...data.states], usual: 0 };
        this.controls = new Controls(this, [...FLAME_TABS, ...this.#tables.map(({ title }) => title)], [
            { label: 'Root', shortcut: 'r', options: ['all', ...Object.keys(ROOT_NAMES)], usual: 0, resets },
            { label: 'Event', shortcut: 'e', options: report.events.map(({ name }) => name), usual: data.leadEvent },
            ...(data.wallEvent < 0 ? [] : [stateSwitch]),
        ]);
        this.timeline = new TimelineView(profile, this.fragment);
        /** @type {FlameView} */
        this.flame = new FlameView(this.#flameTree(0), this.fragment, {
            color: colorByModule(profile.names, profile.byFunction().counts.self),
            describe: (box) => [this.#describe(box)],
            onChoose: (fn) => data.functions[fn] && this.#choose({ fn, file: -1, line: 0 }),
            hint: 'Click a frame for its callers and source. Double-click to zoom. Colours are modules.',
        });
        this.#show();
        this.flame.skipTrunk();
    }

    /** @param {FlameBox} box */
    #describe(box) {
        const { bursts } = this.profile;
        const [count, samples, variance] = box.sums;
        const isRough = this.#roughBoxes.get(box) ??
            bursts.isRough({ count, samples, variance }, () => bursts.sumWhere(this.flame.tree.stackTest(box)));
        this.#roughBoxes.set(box, isRough);
        return `${formatShare(count, this.profile.count, isRough)}, ${counted(samples, 'sample')}`;
    }

    /** @param {number} tab */
    #flameTree(tab) {
        const { tree, names, frames } = this.profile;
        const root = this.fragment.get('root');
        const source = { tree, measures: [frames.counts, frames.samples, frames.variances] };
        return (this.#trees[tab] ??=
            new FlameTree(source, names, tab > 0, Object.hasOwn(ROOT_NAMES, root) ? splitByRoot(this.profile, root) : null));
    }

    /** Brings each part of the page in line with the fragment. */
    #show() {
        const { fragment, controls, profile, timeline } = this;
        controls.read();
        const isNewFilter = fragment.hasChanged(FILTER_KEYS);
        if (isNewFilter) {
            const event = controls.choice('Event');
            const hasStates = event === profile.data.wallEvent;
            profile.setFilter({ event, state: hasStates ? controls.choice('State') - 1 : -1, ...timeline.read() });
            if (profile.data.wallEvent >= 0) byId('state-switch').hidden = !hasStates;
            timeline.show();
        }
        if (fragment.hasChanged([...FILTER_KEYS, 'root'])) this.#trees = [];
        if (fragment.hasChanged([...FILTER_KEYS, 'function', 'file', 'line'])) this.#showDetail(isNewFilter);

        const { tab } = controls;
        const isFlame = tab < FLAME_TABS.length;
        byId('flame-view').hidden = byId('root-switch').hidden = !isFlame;
        byId('table-view').hidden = isFlame;
        const viewKeys = [...FILTER_KEYS, 'view', 'search'];
        if (fragment.hasChanged(viewKeys))
            controls.search.report(isFlame ? this.#searchFlame() : this.#showTable(tab - FLAME_TABS.length));
        if (fragment.hasChanged([...viewKeys, 'root', ...ZOOM_KEYS]) && isFlame)
            this.flame.show(this.#flameTree(tab), this.#matches);
    }

    /** @returns {SourceLine | null} */
    #chosen() {
        const key = this.fragment.get('function');
        const fn = key ? this.keys().indexOf(key) : -1;
        const file = this.profile.data.files.findIndex(({ name }) => name === this.fragment.get('file'));
        return fn < 0 ? null : { fn, file, line: Number(this.fragment.get('line')) };
    }

    /** @param {SourceLine} chosen */
    #choose({ fn, file, line }) {
        const name = this.profile.data.files[file]?.name ?? '';
        this.fragment.amend({ function: this.keys()[fn], file: name, line: line ? String(line) : '' });
    }

    /**
     * Of the hottest function until one is chosen, and when a new filter leaves that no samples.
     * @param {boolean} isNewFilter
     */
    #showDetail(isNewFilter) {
        const { self, total } = this.profile.byFunction().counts;
        const hottest = self.reduce((best, count, fn) => (count > self[best] ? fn : best), 0);
        const asked = this.#chosen();
        const chosen = asked && (!isNewFilter || total[asked.fn] > 0) ? asked : { fn: hottest, file: -1, line: 0 };
        if (chosen !== asked && !(self[hottest] > 0)) return byId('detail').replaceChildren();
        const { tables, lines } = this.profile.data;
        const hasCode = tables.find(({ title }) => title === DISASSEMBLY)?.rows.some(({ line }) => lines[line].fn === chosen.fn);
        const open = () => {
            this.fragment.go({ view: viewName(DISASSEMBLY), function: this.keys()[chosen.fn], search: '' });
            this.#revealChosen();
        };
        const links = hasCode ? [button('', open, DISASSEMBLY)] : [];
        return showDetail(this.profile, chosen, (next) => this.#choose(next), links);
    }

    /** @returns {Matches | null} */
    #searchFlame() {
        const { matcher } = this.controls.search;
        const { names, frames } = this.profile;
        const matches = (this.#matches = matcher && names.map((fn) => matchesFunction(matcher, fn)));
        if (!matches) return null;
        const { total } = this.profile.tree.charge(frames.counts, names.length, this.profile.tree.functions);
        const found = [...total.keys()].filter((fn) => matches[fn] && total[fn] > 0).sort((a, b) => total[b] - total[a]);
        return {
            count: found.length,
            text: `${this.profile.shareUnder(matches)} in ${counted(found.length, 'function')}`,
            visit: (index) => this.flame.reveal(found[index]),
        };
    }

    /**
     * @param {number} index
     * @returns {Matches | null}
     */
    #showTable(index) {
        const { list, order } = this.#tables[index];
        const { columns, rows, notes, lineOf } = list(this.profile);
        const { matcher } = this.controls.search;
        const texts = columns.filter(({ className }) => !className.includes('number'));
        const found = rows.filter((row) => {
            const fn = this.profile.names[lineOf(row)?.fn ?? -1];
            return !matcher || (fn && matchesFunction(matcher, fn)) || texts.some((column) => matcher(columnText(column, row)));
        });
        const onChoose = (/** @type {number} */ row) => {
            const line = lineOf(row);
            if (line) this.#choose(line);
        };
        const table = new TableView({ columns, rows: found, order, pageSize: ROWS_SHOWN, onChoose });
        const view = byId('table-view');
        view.replaceChildren(...notes.map((note) => element('p', 'warn', note)), table.element);
        view.scrollTo(0, 0);
        this.#revealChosen = () => {
            const chosen = this.#chosen();
            if (!chosen) return;
            const row = table.plan.rows.find((each) => coversLine(lineOf(each), chosen)) ?? -1;
            table.reveal(row);
            // A tall first row would push the notes out of sight.
            if (row === table.plan.rows[0]) view.scrollTop = 0;
        };
        this.#revealChosen();
        const visit = (/** @type {number} */ at) => {
            table.reveal(table.plan.rows[at]);
            onChoose(table.plan.rows[at]);
        };
        return matcher && { count: found.length, text: `${formatWhole(found.length)} of ${counted(rows.length, 'row')}`, visit };
    }

    escape() {
        if (byId('flame-view').hidden || !this.flame.zoomOut()) this.timeline.clear();
    }

    redraw() {
        this.timeline.draw();
        this.flame.draw();
    }
}

/**
 * Whether a row is the chosen line, or is its whole function.
 * @param {SourceLine | undefined} row
 * @param {SourceLine} chosen
 */
function coversLine(row, { fn, file, line }) {
    return row?.fn === fn && (row.file < 0 || (row.file === file && row.line === line));
}
