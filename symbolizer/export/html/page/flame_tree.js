// The boxes of a flame graph. A box's children are found when it is first wide enough to draw.

/** @typedef {{tree: FrameTree, measures: Costs[]}} FlameSource */
/** @typedef {{name: FunctionName, sums: number[], source: () => FlameSource}} FlameRoot */
/**
 * @typedef {object} FlameBox
 * @property {number} fn -1 for all, and for a process or a thread.
 * @property {FunctionName} name
 * @property {FlameBox | null} parent
 * @property {number} depth
 * @property {number} start
 * @property {number[]} sums One for each measure. The first is its width.
 * @property {() => FlameSource} source
 * @property {number[]} frames Those of its source that it stands for.
 * @property {number[]} owners When inverted, beside `frames`: the frames whose costs they carry.
 * @property {FlameBox[] | null} children
 */

/**
 * @param {FlameBox | null} parent
 * @param {number} fn
 * @param {FlameRoot} about
 * @returns {FlameBox}
 */
function flameBox(parent, fn, { name, sums, source }) {
    const depth = parent ? parent.depth + 1 : 0;
    return { fn, name, parent, depth, start: 0, sums, source, frames: fn < 0 ? [0] : [], owners: [], children: null };
}

/**
 * From below the top down to the box itself.
 * @param {FlameBox} box
 */
function pathTo(box) {
    const path = [];
    for (; box.parent; box = box.parent) path.push(box);
    return path.reverse();
}

class FlameTree {
    /**
     * @param {FlameSource} source
     * @param {FunctionName[]} names
     * @param {boolean} isInverted Starts from where samples landed, and goes to their callers.
     * @param {FlameRoot[] | null} roots Parts of the source, to come before any function.
     */
    constructor(source, names, isInverted, roots) {
        this.names = names;
        this.isInverted = isInverted;
        const sums = source.measures.map((costs) => costs.total[0]);
        this.top = flameBox(null, -1, { name: { name: 'all', label: 'all', module: null }, sums, source: () => source });
        this.roots = roots ? this.#adopt(this.top, roots.map((root) => flameBox(this.top, -1, root))) : [this.top];
    }

    /**
     * @param {FlameBox} box
     * @param {(frame: number, owner: number) => void} visit
     */
    #visitNextFrames(box, visit) {
        const { tree: { ends, parents, size }, measures } = box.source();
        if (!this.isInverted) {
            for (const frame of box.frames)
                for (let child = frame + 1; child < ends[frame]; child = ends[child]) visit(child, child);
        } else if (box.fn >= 0) {
            box.frames.forEach((frame, at) => {
                if (parents[frame]) visit(parents[frame], box.owners[at]);
            });
        } else {
            for (let frame = 1; frame < size; frame++)
                if (measures.some(({ self }) => self[frame] > 0)) visit(frame, frame);
        }
    }

    /**
     * Widest first.
     * @param {FlameBox} box
     * @returns {FlameBox[]}
     */
    childrenOf(box) {
        if (box.children) return box.children;
        const { source } = box;
        const { tree, measures } = source();
        const weights = measures.map((costs) => (this.isInverted ? costs.self : costs.total));
        /** @type {Map<number, FlameBox>} */
        const found = new Map();
        this.#visitNextFrames(box, (frame, owner) => {
            const fn = tree.functions[frame];
            let child = found.get(fn);
            if (!child) {
                child = flameBox(box, fn, { name: this.names[fn], sums: box.sums.map(() => 0), source });
                found.set(fn, child);
            }
            child.frames.push(frame);
            if (this.isInverted) child.owners.push(owner);
            for (let at = 0; at < weights.length; at++) child.sums[at] += weights[at][owner];
        });
        return this.#adopt(box, [...found.values()]);
    }

    /**
     * @param {FlameBox} box
     * @param {FlameBox[]} children
     */
    #adopt(box, children) {
        box.children = children.filter((child) => child.sums[0] > 0);
        box.children.sort((a, b) => b.sums[0] - a.sums[0] || a.fn - b.fn);
        box.frames = box.owners = [];
        let start = box.start;
        for (const child of box.children) {
            child.start = start;
            start += child.sums[0];
        }
        return box.children;
    }

    /**
     * Goes down from a box for as long as this tree has the functions.
     * @param {FlameBox} box
     * @param {string[]} keys
     */
    follow(box, keys) {
        for (const key of keys) {
            const child = this.childrenOf(box).find(({ name }) => functionKey(name) === key);
            if (!child) break;
            box = child;
        }
        return box;
    }

    /**
     * Whether a stack passes through the box's functions, whatever its thread.
     * @param {FlameBox} box
     * @returns {(leaf: number) => boolean}
     */
    stackTest(box) {
        const { parents, functions } = this.top.source().tree;
        const path = pathTo(box).map(({ fn }) => fn).filter((fn) => fn >= 0);
        return (leaf) => {
            /** @type {number[]} */
            const stack = [];
            for (let frame = leaf; frame > 0; frame = parents[frame]) stack.push(functions[frame]);
            return path.every((fn, at) => fn === stack.at(this.isInverted ? at : -1 - at));
        };
    }

    /**
     * The functions on the way to a costly frame of `fn`; none if it has no cost.
     * @param {FlameSource} source
     * @param {number} fn
     */
    #wayTo({ tree, measures: [{ self, total }] }, fn) {
        let best = 0;
        for (let frame = tree.functions.indexOf(fn); frame > 0; frame = tree.functions.indexOf(fn, frame + 1)) {
            if (this.isInverted && self[frame] > 0) return [fn];
            if (total[frame] > (best ? total[best] : 0)) best = frame;
        }
        if (!best) return [];
        let first = best;
        for (let frame = best; this.isInverted && frame < tree.ends[best]; frame++)
            if (self[frame] > self[first]) first = frame;
        const way = [];
        const end = this.isInverted ? tree.parents[best] : 0;
        for (let frame = first; frame !== end; frame = tree.parents[frame]) way.push(tree.functions[frame]);
        return this.isInverted ? way : way.reverse();
    }

    /**
     * One of the function's wider boxes, found without making all the others.
     * @param {number} fn
     */
    boxOf(fn) {
        for (let box of this.roots) {
            for (const step of this.#wayTo(box.source(), fn))
                box = this.childrenOf(box).find((child) => child.fn === step) ?? box;
            if (box.fn === fn) return box;
        }
        return null;
    }
}
