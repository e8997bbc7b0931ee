// A profile, and its costs within the selection.

/**
 * @typedef {object} Filter
 * @property {number} event
 * @property {[number, number] | null} range The first bucket, and the one after the last.
 * @property {Set<number>} threads Empty for all.
 */
/** @typedef {{counts: Costs, samples: Costs}} Tally */

const LOST_CALLERS = -2;
/** @type {FunctionName} */
const TRUNCATED = { name: '[truncated]', label: '[truncated]', module: null };

/**
 * The costs of one event by stack, thread and bucket.
 * @param {BulkReader} bulk
 * @param {number} size
 */
function readCells(bulk, size) {
    const [stacks, threads, buckets] = [0, 1, 2].map(() => new Int32Array(size));
    const [samples, counts] = [0, 1].map(() => new Float64Array(size));
    for (let at = 0, stack = 0; at < size; at++) {
        stacks[at] = stack += bulk.next();
        threads[at] = bulk.next();
        buckets[at] = bulk.next();
        samples[at] = bulk.next();
        counts[at] = bulk.next();
    }
    return { size, stacks, threads, buckets, samples, counts };
}

/**
 * Expands each stack into a frame for each function inlined at its place.
 * @param {ProfileData} data
 * @param {BulkReader} bulk
 */
function readStacks({ stackCount, places, lines, functions }, bulk) {
    const [callers, stackPlaces, stackNodes] = [0, 1, 2].map(() => new Int32Array(stackCount));
    // Node 1 stands for the callers that were lost. It has no line, and is in no table.
    let size = 2;
    for (let stack = 0; stack < stackCount; stack++) {
        callers[stack] = stack - bulk.next();
        stackPlaces[stack] = bulk.next();
        size += places[stackPlaces[stack]].length - 1;
    }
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
    return { tree, frameLines, frameFunctions, stackFrames, stackPlaces };
}

class Profile {
    #stacks;
    /** @type {{functions?: Tally, lines?: Tally}} Of the present selection. */
    #known = {};

    /**
     * @param {ProfileData} data
     * @param {BulkReader} bulk
     */
    constructor(data, bulk) {
        this.data = data;
        /** @type {FunctionName[]} */
        this.names = [...data.functions, TRUNCATED];
        this.sources = data.files.map((file) => new Map(file.source));
        this.#stacks = readStacks(data, bulk);
        this.tree = this.#stacks.tree;
        this.cells = data.cellCounts.map((size) => readCells(bulk, size));
        /** @type {Filter} */
        this.filter = { event: data.leadEvent, range: null, threads: new Set() };
        this.frames = this.#select();
    }

    get count() {
        return this.frames.counts.total[0];
    }

    get samples() {
        return this.frames.samples.total[0];
    }

    /** @param {Partial<Filter>} change */
    setFilter(change) {
        this.filter = { ...this.filter, ...change };
        this.#known = {};
        this.frames = this.#select();
    }

    /** @returns {Tally} */
    #select() {
        const { event, range, threads } = this.filter;
        const cells = this.cells[event];
        const [from, to] = range ?? [0, this.data.bucketCount];
        const isWanted = this.data.threads.map((_, thread) => threads.size === 0 || threads.has(thread));
        const { stackFrames } = this.#stacks;
        const samples = new Float64Array(this.tree.size);
        const counts = new Float64Array(this.tree.size);
        for (let at = 0; at < cells.size; at++) {
            if (cells.buckets[at] < from || cells.buckets[at] >= to || !isWanted[cells.threads[at]]) continue;
            samples[stackFrames[cells.stacks[at]]] += cells.samples[at];
            counts[stackFrames[cells.stacks[at]]] += cells.counts[at];
        }
        return { counts: this.tree.addUp(counts), samples: this.tree.addUp(samples) };
    }

    /**
     * @param {number} rowCount
     * @param {Int32Array} rows By frame.
     * @returns {Tally}
     */
    #charge(rowCount, rows) {
        return {
            counts: this.tree.charge(this.frames.counts, rowCount, rows),
            samples: this.tree.charge(this.frames.samples, rowCount, rows),
        };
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
            if (functions[frame] === fn) callers[frame] = functions[parents[frame]];
            if (functions[parents[frame]] === fn) callees[frame] = functions[frame];
        }
        const rowCount = this.data.functions.length;
        return { callers: this.#charge(rowCount, callers), callees: this.#charge(rowCount, callees) };
    }

    /** @returns {Tally} A block's total is its self. */
    byBlock() {
        const { blocks, places } = this.data;
        const { stackFrames, stackPlaces } = this.#stacks;
        const sum = (/** @type {Costs} */ costs) => {
            const self = new Float64Array(blocks.length);
            stackFrames.forEach((frame, stack) => {
                if (costs.self[frame] > 0) self[places[stackPlaces[stack]][0]] += costs.self[frame];
            });
            return { self, total: self };
        };
        return { counts: sum(this.frames.counts), samples: sum(this.frames.samples) };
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
