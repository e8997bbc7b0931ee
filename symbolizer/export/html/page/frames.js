// The tree of stack frames, and the sums over it.

/** @typedef {{self: Float64Array, total: Float64Array}} Costs */

/**
 * Puts off making something until it is first wanted.
 * @template Made
 * @param {() => Made} make
 */
function once(make) {
    /** @type {Made | undefined} */
    let made;
    return () => (made ??= make());
}

/**
 * Frame 0 is the root, which is no function's. All that lies below a frame directly follows it, up
 * to its end, so that a walk is a scan of memory.
 */
class FrameTree {
    /**
     * @param {Int32Array} parents Of nodes, in any order that puts a parent before its children.
     * @param {Int32Array} functions Of the same nodes.
     */
    constructor(parents, functions) {
        const size = (this.size = parents.length);
        const sizes = new Int32Array(size).fill(1);
        for (let node = size - 1; node > 0; node--) sizes[parents[node]] += sizes[node];
        const frameOfNode = (this.frameOfNode = new Int32Array(size));
        this.parents = new Int32Array(size);
        this.functions = new Int32Array(size).fill(-1);
        const ends = (this.ends = new Int32Array(size).fill(1));
        for (let node = 1; node < size; node++) {
            const parent = frameOfNode[parents[node]];
            const frame = (frameOfNode[node] = ends[parent]);
            ends[parent] += sizes[node];
            ends[frame] = frame + 1;
            this.parents[frame] = parent;
            this.functions[frame] = functions[node];
        }
    }

    /**
     * @param {Float64Array} self By frame.
     * @returns {Costs}
     */
    addUp(self) {
        const total = self.slice();
        for (let frame = this.size - 1; frame > 0; frame--)
            total[this.parents[frame]] += total[frame];
        return { self, total };
    }

    /**
     * Turns costs by frame into costs by row. A total counts a stack once, however it recurses.
     * @param {Costs} costs
     * @param {number} rowCount
     * @param {Int32Array} rows By frame, and negative for a frame of no row.
     * @returns {Costs}
     */
    charge(costs, rowCount, rows) {
        const self = new Float64Array(rowCount);
        const total = new Float64Array(rowCount);
        const countedUpTo = new Int32Array(rowCount);
        for (let frame = 1; frame < this.size; frame++) {
            const row = rows[frame];
            if (row < 0) continue;
            self[row] += costs.self[frame];
            if (frame < countedUpTo[row]) continue;
            total[row] += costs.total[frame];
            countedUpTo[row] = this.ends[frame];
        }
        return { self, total };
    }

    /**
     * The cost of the stacks that hold any of some functions.
     * @param {Costs} costs
     * @param {boolean[]} isWanted By function.
     */
    costUnder(costs, isWanted) {
        return this.charge(costs, 1, this.functions.map((fn) => (isWanted[fn] ? 0 : -1))).total[0];
    }
}
