// The tree of stack frames, and the sums over it.

/** @typedef {{self: Float64Array, total: Float64Array}} Costs */

/** Frame 0 is the root, which is no function's. Any other comes after its parent. */
class FrameTree {
    /**
     * @param {number[]} parents
     * @param {number[]} functions
     */
    constructor(parents, functions) {
        this.size = parents.length;
        this.parents = Int32Array.from(parents);
        this.functions = Int32Array.from(functions);
        this.firstChild = new Int32Array(this.size);
        this.nextSibling = new Int32Array(this.size);
        for (let frame = this.size - 1; frame > 0; frame--) {
            this.nextSibling[frame] = this.firstChild[parents[frame]];
            this.firstChild[parents[frame]] = frame;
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
     * @param {(frame: number) => number} rowOf Negative for a frame of no row.
     * @returns {Costs}
     */
    charge(costs, rowCount, rowOf) {
        const self = new Float64Array(rowCount);
        const total = new Float64Array(rowCount);
        const open = new Int32Array(rowCount);
        /** @type {number[]} */
        const path = [];
        for (let frame = this.firstChild[0]; frame; ) {
            const hasCost = costs.total[frame] > 0;
            const row = hasCost ? rowOf(frame) : -1;
            path.push(row);
            if (row >= 0) {
                self[row] += costs.self[frame];
                if (open[row]++ === 0) total[row] += costs.total[frame];
            }
            let next = hasCost ? this.firstChild[frame] : 0;
            for (; !next && frame; frame = this.parents[frame]) {
                const left = path.pop() ?? -1;
                if (left >= 0) open[left]--;
                next = this.nextSibling[frame];
            }
            frame = next;
        }
        return { self, total };
    }

    /**
     * The cost of the stacks that hold any of some functions.
     * @param {Costs} costs
     * @param {boolean[]} isWanted By function.
     */
    costUnder(costs, isWanted) {
        return this.charge(costs, 1, (frame) => (isWanted[this.functions[frame]] ? 0 : -1)).total[0];
    }
}
