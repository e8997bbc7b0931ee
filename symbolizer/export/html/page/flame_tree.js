// The boxes of a flame graph. A box's children are found when it is first wide enough to draw.

/**
 * @typedef {object} FlameBox
 * @property {number} fn -1 for the root.
 * @property {FlameBox | null} parent
 * @property {number} depth
 * @property {number} start
 * @property {number[]} sums One for each measure. The first is its width.
 * @property {number[]} frames Those that it stands for.
 * @property {number[]} owners When inverted, beside `frames`: the frames whose costs they carry.
 * @property {FlameBox[] | null} children
 */

class FlameTree {
    /**
     * @param {FrameTree} tree
     * @param {FunctionName[]} names
     * @param {Costs[]} measures
     * @param {boolean} isInverted Starts from where samples landed, and goes to their callers.
     */
    constructor(tree, names, measures, isInverted) {
        this.tree = tree;
        this.names = names;
        this.isInverted = isInverted;
        this.weights = measures.map((costs) => (isInverted ? costs.self : costs.total));
        /** @type {FlameBox} */
        this.root = {
            fn: -1, parent: null, depth: 0, start: 0, sums: measures.map((costs) => costs.total[0]),
            frames: [0], owners: [0], children: null,
        };
    }

    /**
     * @param {FlameBox} box
     * @param {(frame: number, owner: number) => void} visit
     */
    #visitNextFrames(box, visit) {
        const { ends, parents, size } = this.tree;
        if (!this.isInverted) {
            for (const frame of box.frames)
                for (let child = frame + 1; child < ends[frame]; child = ends[child]) visit(child, child);
        } else if (box.parent) {
            box.frames.forEach((frame, at) => {
                if (parents[frame]) visit(parents[frame], box.owners[at]);
            });
        } else {
            for (let frame = 1; frame < size; frame++)
                if (this.weights.some((weights) => weights[frame] > 0)) visit(frame, frame);
        }
    }

    /**
     * Widest first.
     * @param {FlameBox} box
     * @returns {FlameBox[]}
     */
    childrenOf(box) {
        if (box.children) return box.children;
        /** @type {Map<number, FlameBox>} */
        const found = new Map();
        this.#visitNextFrames(box, (frame, owner) => {
            const fn = this.tree.functions[frame];
            let child = found.get(fn);
            if (!child) {
                child = {
                    fn, parent: box, depth: box.depth + 1, start: 0, sums: box.sums.map(() => 0),
                    frames: [], owners: [], children: null,
                };
                found.set(fn, child);
            }
            child.frames.push(frame);
            if (this.isInverted) child.owners.push(owner);
            for (let at = 0; at < this.weights.length; at++) child.sums[at] += this.weights[at][owner];
        });
        box.children = [...found.values()].filter((child) => child.sums[0] > 0);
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
     * This tree's box for the same calls as a box of another, or for as many as are here.
     * @param {FlameBox} other
     */
    counterpart(other) {
        const path = [];
        for (let box = other; box.parent; box = box.parent) path.push(box.fn);
        let box = this.root;
        for (const fn of path.reverse()) {
            const child = this.childrenOf(box).find((candidate) => candidate.fn === fn);
            if (!child) break;
            box = child;
        }
        return box;
    }
}
