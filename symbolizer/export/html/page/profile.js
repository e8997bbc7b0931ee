// A profile, and its costs within the selection.

/**
 * @typedef {object} Filter
 * @property {number} event
 * @property {[number, number] | null} range The first bucket, and the one after the last.
 * @property {Set<number>} threads Empty for all.
 * @property {number} state Of the wall clock; -1 for all.
 */
/** @typedef {{counts: Costs, samples: Costs, variances: Costs}} FrameCosts */
/** @typedef {FrameCosts & {isRough: (side: 'self' | 'total', row: number) => boolean}} Tally */

const LOST_CALLERS = -2;
const EVEN_SAMPLES_SCALE = 1 << 16;

/**
 * The costs of one event by stack, task and bucket.
 * @param {ProfileData} data
 * @param {BulkReader} bulk
 * @param {number} event
 */
function readCells(data, bulk, event) {
    const size = data.cellCounts[event];
    const states = new Uint8Array(size);
    const [stacks, tasks, threads, buckets] = [0, 1, 2, 3].map(() => new Int32Array(size));
    const [samples, counts, variances] = [0, 1, 2].map(() => new Float64Array(size));
    for (let at = 0, stack = 0; at < size; at++) {
        stacks[at] = stack += bulk.next();
        tasks[at] = bulk.next();
        threads[at] = data.tasks[tasks[at]].thread;
        buckets[at] = bulk.next();
        if (event === data.wallEvent) states[at] = bulk.next();
        const doubled = bulk.next();
        samples[at] = Math.floor(doubled / 2);
        counts[at] = bulk.next();
        const evenSamples = doubled % 2 ? bulk.next() / EVEN_SAMPLES_SCALE : samples[at];
        variances[at] = evenSamples > 0 ? (counts[at] * counts[at]) / evenSamples : 0;
    }
    return { size, stacks, tasks, threads, buckets, states, samples, counts, variances };
}

/**
 * @param {ProfileData} data
 * @param {BulkReader} bulk
 */
function readStacks({ stackCount, placeCount }, bulk) {
    const [callers, stackPlaces] = [0, 1].map(() => new Int32Array(stackCount));
    for (let stack = 0; stack < stackCount; stack++) {
        callers[stack] = stack - bulk.next();
        stackPlaces[stack] = bulk.next();
    }
    // For each address: its block, then its lines, with the outermost first.
    const places = Array.from({ length: placeCount }, () => {
        const place = [bulk.next() - 1];
        for (let left = bulk.next(); left > 0; left--) place.push(bulk.next());
        return place;
    });
    return { callers, stackPlaces, places };
}

/**
 * @param {ProfileData} data
 * @param {BulkReader} bulk
 */
function readLines({ lineCount }, bulk) {
    return Array.from({ length: lineCount }, () => ({ fn: bulk.next(), file: bulk.next() - 1, line: bulk.next() }));
}

/** @param {ProfileData['files'][0]} file */
function sourceByLine({ source }) {
    /** @type {Map<number, string>} */
    const texts = new Map();
    for (let at = 0; at < source.length; at += 2) texts.set(Number(source[at]), String(source[at + 1]));
    return texts;
}

/**
 * Expands each stack into a frame for each function inlined at its place.
 * @param {ProfileData} data
 * @param {ReturnType<typeof readStacks>} stacks
 */
function expandStacks({ stackCount, lines, functions }, { callers, stackPlaces, places }) {
    const stackNodes = new Int32Array(stackCount);
    // Node 1 stands for the callers that were lost. It has no line, and a row only as a caller.
    const size = stackPlaces.reduce((sum, place) => sum + places[place].length - 1, 2);
    const [parents, nodeFunctions, nodeLines] = [0, 1, 2].map(() => new Int32Array(size));
    nodeFunctions[1] = functions.length;
    for (let stack = 0, node = 2; stack < stackCount; stack++) {
        const caller = callers[stack];
        const place = places[stackPlaces[stack]];
        for (let at = 1; at < place.length; at++, node++) {
            parents[node] = at > 1 ? node - 1 : caller >= 0 ? stackNodes[caller] : Number(caller === LOST_CALLERS);
            nodeFunctions[node] = lines[place[at]].fn;
            nodeLines[node] = place[at];
        }
        stackNodes[stack] = node - 1;
    }
    const tree = new FrameTree(parents, nodeFunctions);
    const frameLines = new Int32Array(size).fill(-1);
    const frameFunctions = frameLines.slice();
    for (let node = 2; node < size; node++) {
        frameLines[tree.frameOfNode[node]] = nodeLines[node];
        frameFunctions[tree.frameOfNode[node]] = nodeFunctions[node];
    }
    const stackFrames = stackNodes.map((node) => tree.frameOfNode[node]);
    return { tree, frameLines, frameFunctions, stackFrames, stackPlaces, places };
}

class Profile {
    #stacks;
    #bursts;
    /** @type {{frames?: FrameCosts, functions?: Tally, lines?: Tally}} Of the present selection. */
    #known = {};

    /**
     * @param {ProfileData} data
     * @param {BulkReader} bulk
     */
    constructor(data, bulk) {
        this.data = data;
        for (const fn of data.functions) fn.where = this.where(fn);
        /** @type {FunctionName[]} */
        this.names = [...data.functions, { name: data.lostCallers, label: data.lostCallers, module: null }];
        this.sources = data.files.map(sourceByLine);
        const stacks = readStacks(data, bulk);
        this.cells = data.cellCounts.map((_, event) => readCells(data, bulk, event));
        this.#bursts = data.bursts.map((_, event) => new Bursts(data, event, bulk));
        data.lines = readLines(data, bulk);
        const { tree, stackFrames } = (this.#stacks = expandStacks(data, stacks));
        this.tree = tree;
        this.stackFrames = stackFrames;
        for (const bursts of this.#bursts) bursts.placeIn(stackFrames);
        /** @type {Filter} */
        this.filter = { event: data.leadEvent, range: null, threads: new Set(), state: -1 };
    }

    get frames() {
        return (this.#known.frames ??= this.#select());
    }

    get bursts() {
        return this.#bursts[this.filter.event];
    }

    get count() {
        return this.frames.counts.total[0];
    }

    get samples() {
        return this.frames.samples.total[0];
    }

    get isFiltered() {
        return this.filter.range !== null || this.filter.threads.size > 0 || this.filter.state >= 0;
    }

    /** @param {Filter} filter */
    setFilter(filter) {
        const isStale = this.isFiltered || filter.event !== this.filter.event;
        this.filter = filter;
        if (isStale || this.isFiltered) this.#known = {};
    }

    /** @param {(cell: number) => void} visit */
    visitSelected(visit) {
        const { event, range, threads, state } = this.filter;
        const cells = this.cells[event];
        const [from, to] = range ?? [0, this.data.bucketCount];
        const isWanted = this.data.threads.map((_, thread) => threads.size === 0 || threads.has(thread));
        for (let at = 0; at < cells.size; at++)
            if (cells.buckets[at] >= from && cells.buckets[at] < to && isWanted[cells.threads[at]] &&
                (state < 0 || cells.states[at] === state)) visit(at);
    }

    /** @returns {FrameCosts} */
    #select() {
        const { tree, stackFrames } = this;
        const cells = this.cells[this.filter.event];
        const [counts, samples, variances] = [0, 1, 2].map(() => new Float64Array(tree.size));
        this.visitSelected((at) => {
            const frame = stackFrames[cells.stacks[at]];
            counts[frame] += cells.counts[at];
            samples[frame] += cells.samples[at];
            variances[frame] += cells.variances[at];
        });
        return { counts: tree.addUp(counts), samples: tree.addUp(samples), variances: tree.addUp(variances) };
    }

    /**
     * @param {number} rowCount
     * @param {Int32Array} rows By frame.
     * @returns {Tally}
     */
    #charge(rowCount, rows) {
        const { tree, frames, bursts } = this;
        const [counts, samples, variances] =
            [frames.counts, frames.samples, frames.variances].map((costs) => tree.charge(costs, rowCount, rows));
        const sums = {
            self: once(() => bursts.sumsByRow(tree, rows, 'self')),
            total: once(() => bursts.sumsByRow(tree, rows, 'total')),
        };
        /** @type {Tally['isRough']} */
        const isRough = (side, row) => bursts.isRough(
            { count: counts[side][row], samples: samples[side][row], variance: variances[side][row] },
            () => sums[side]()[row]);
        return { counts, samples, variances, isRough };
    }

    /**
     * @param {Tally} tally
     * @param {'self' | 'total'} side
     * @param {number} row
     */
    share(tally, side, row) {
        return formatShare(tally.counts[side][row], this.count, tally.isRough(side, row));
    }

    /**
     * The share of the stacks that hold any of some functions.
     * @param {boolean[]} isWanted By function.
     */
    shareUnder(isWanted) {
        return this.share(this.#charge(1, this.tree.functions.map((fn) => (isWanted[fn] ? 0 : -1))), 'total', 0);
    }

    byFunction() {
        return (this.#known.functions ??= this.#charge(this.data.functions.length, this.#stacks.frameFunctions));
    }

    byLine() {
        return (this.#known.lines ??= this.#charge(this.data.lines.length, this.#stacks.frameLines));
    }

    /** @param {number} fn */
    callsOf(fn) {
        const { parents, size } = this.tree;
        const functions = this.#stacks.frameFunctions;
        const callers = new Int32Array(size).fill(-1);
        const callees = callers.slice();
        for (let frame = 1; frame < size; frame++) {
            if (functions[frame] === fn) callers[frame] = this.tree.functions[parents[frame]];
            if (functions[parents[frame]] === fn) callees[frame] = functions[frame];
        }
        const rowCount = this.names.length;
        return { callers: this.#charge(rowCount, callers), callees: this.#charge(rowCount, callees) };
    }

    /** @returns {Tally} A block's total is its self. */
    byBlock() {
        const { stackFrames, stackPlaces, places } = this.#stacks;
        const rows = new Int32Array(this.tree.size).fill(-1);
        stackFrames.forEach((frame, stack) => (rows[frame] = places[stackPlaces[stack]][0]));
        const tally = this.#charge(this.data.blocks.length, rows);
        for (const costs of [tally.counts, tally.samples]) costs.total = costs.self;
        return tally;
    }

    /** @param {{file: number, line: number}} at */
    where({ file, line }) {
        return file < 0 ? '' : this.data.files[file].name + (line > 0 ? `:${line}` : '');
    }

    /** @param {{file: number, line: number}} at */
    sourceAt({ file, line }) {
        return this.sources[file]?.get(line)?.trim() ?? '';
    }
}
