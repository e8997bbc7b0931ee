// A profile, and its costs within the selection.

/**
 * @typedef {object} Filter
 * @property {number} event
 * @property {[number, number] | null} range The first bucket, and the one after the last.
 * @property {Set<number>} threads Empty for all.
 */
/** @typedef {{counts: Costs, samples: Costs}} Tally */

const CELL_SIZE = 5;
const LOST_CALLERS = -2;
/** @type {FunctionName} */
const TRUNCATED = { name: '[truncated]', label: '[truncated]', module: null };

class Profile {
    /** @type {{functions?: Tally, lines?: Tally}} Of the present selection. */
    #known = {};

    /** @param {ProfileData} data */
    constructor(data) {
        this.data = data;
        /** @type {FunctionName[]} */
        this.names = [...data.functions, TRUNCATED];
        this.sources = data.files.map((file) => new Map(file.source));
        this.stackFrames = new Int32Array(data.stacks.length / 2);

        // Frame 1 stands for the callers that were lost. It has no line, and is in no table.
        const parents = [0, 0];
        const functions = [-1, data.functions.length];
        this.frameLines = [-1, -1];
        for (let stack = 0; stack < this.stackFrames.length; stack++) {
            const caller = data.stacks[2 * stack];
            const place = data.places[data.stacks[2 * stack + 1]];
            let frame = caller >= 0 ? this.stackFrames[caller] : Number(caller === LOST_CALLERS);
            for (let at = 1; at < place.length; at++) {
                frame = parents.push(frame) - 1;
                functions.push(data.lines[place[at]].fn);
                this.frameLines.push(place[at]);
            }
            this.stackFrames[stack] = frame;
        }
        this.tree = new FrameTree(parents, functions);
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
        const cells = this.data.cells[event];
        const [from, to] = range ?? [0, Infinity];
        const samples = new Float64Array(this.tree.size);
        const counts = new Float64Array(this.tree.size);
        for (let at = 0; at < cells.length; at += CELL_SIZE) {
            if (cells[at + 2] < from || cells[at + 2] >= to) continue;
            if (threads.size > 0 && !threads.has(cells[at + 1])) continue;
            samples[this.stackFrames[cells[at]]] += cells[at + 3];
            counts[this.stackFrames[cells[at]]] += cells[at + 4];
        }
        return { counts: this.tree.addUp(counts), samples: this.tree.addUp(samples) };
    }

    /**
     * @param {number} rowCount
     * @param {(frame: number) => number} rowOf
     * @returns {Tally}
     */
    #charge(rowCount, rowOf) {
        return {
            counts: this.tree.charge(this.frames.counts, rowCount, rowOf),
            samples: this.tree.charge(this.frames.samples, rowCount, rowOf),
        };
    }

    /** @param {number} frame */
    #functionOf(frame) {
        return this.frameLines[frame] < 0 ? -1 : this.tree.functions[frame];
    }

    byFunction() {
        const rowOf = (/** @type {number} */ frame) => this.#functionOf(frame);
        return (this.#known.functions ??= this.#charge(this.data.functions.length, rowOf));
    }

    byLine() {
        return (this.#known.lines ??= this.#charge(this.data.lines.length, (frame) => this.frameLines[frame]));
    }

    /** @param {number} fn */
    callersOf(fn) {
        return this.#charge(this.data.functions.length, (frame) =>
            this.tree.functions[frame] === fn ? this.#functionOf(this.tree.parents[frame]) : -1);
    }

    /** @param {number} fn */
    calleesOf(fn) {
        const { functions, parents } = this.tree;
        return this.#charge(this.data.functions.length, (frame) =>
            functions[parents[frame]] === fn ? functions[frame] : -1);
    }

    /** @returns {Tally} A block's total is its self. */
    byBlock() {
        const { blocks, places, stacks } = this.data;
        const sum = (/** @type {Costs} */ costs) => {
            const self = new Float64Array(blocks.length);
            this.stackFrames.forEach((frame, stack) => {
                if (costs.self[frame] > 0) self[places[stacks[2 * stack + 1]][0]] += costs.self[frame];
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
