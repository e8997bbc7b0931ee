// Whether a share rests on too few independent samples, by the rule of analysis/bursts.h.

/** @typedef {{count: number, samples: number, variance: number}} Cost */

/** The part that one cost has in the bursts. It takes samples in order, and each only once. */
class BurstSum {
    #last = -1;
    #burst = -1;
    #inBurst = 0;
    bursts = 0;
    weight = 0;
    covariance = 0;

    /**
     * @param {Bursts} all
     * @param {number} sample
     */
    add({ numbers, weights }, sample) {
        if (sample === this.#last) return;
        if (numbers[sample] !== this.#burst) {
            this.bursts++;
            this.#inBurst = 0;
        }
        this.#last = sample;
        this.#burst = numbers[sample];
        this.covariance += 2 * this.#inBurst * weights[sample];
        this.#inBurst += weights[sample];
        this.weight += weights[sample];
    }
}

/** One event's samples that were taken in bursts, whatever the selection. */
class Bursts {
    /**
     * @param {ProfileData} data
     * @param {number} event
     * @param {BulkReader} bulk
     */
    constructor({ bursts, burstHalvings, firmSamples }, event, bulk) {
        const { size, largest } = bursts[event];
        this.largest = largest;
        this.halvings = burstHalvings;
        this.firmSamples = firmSamples;
        this.frames = new Int32Array(size);
        this.numbers = new Float64Array(size);
        this.weights = new Float64Array(size);
        for (let at = 0, number = 0; at < size; at++) {
            this.frames[at] = bulk.next();
            this.numbers[at] = number += bulk.next();
            this.weights[at] = bulk.next();
        }
    }

    /**
     * Until this, `frames` holds stacks.
     * @param {Int32Array} stackFrames
     */
    placeIn(stackFrames) {
        this.frames = this.frames.map((stack) => stackFrames[stack]);
    }

    /**
     * @param {FrameTree} tree
     * @param {Int32Array} rows By frame, as for FrameTree.charge().
     * @param {'self' | 'total'} side
     */
    sumsByRow({ parents }, rows, side) {
        /** @type {BurstSum[]} */
        const sums = [];
        this.frames.forEach((leaf, sample) => {
            for (let frame = leaf; frame > 0; frame = side === 'self' ? 0 : parents[frame])
                if (rows[frame] >= 0) (sums[rows[frame]] ??= new BurstSum()).add(this, sample);
        });
        return sums;
    }

    /** @param {(frame: number) => boolean} holds */
    sumWhere(holds) {
        const sum = new BurstSum();
        this.frames.forEach((frame, sample) => holds(frame) && sum.add(this, sample));
        return sum;
    }

    /**
     * @param {Cost} cost
     * @param {(() => BurstSum | undefined) | null} findSum Asked only when in doubt. Without it,
     *     the cost is taken to have come in whole bursts.
     */
    isRough({ count, samples, variance }, findSum) {
        const isFirm = (/** @type {number} */ spread) => count > 0 && count * count >= (this.firmSamples - 0.5) * spread;
        if (samples === 0 || isFirm(Math.max(variance, count * Math.min(count, this.largest)))) return false;
        if (!findSum || !isFirm(variance)) return true;
        const { bursts, weight, covariance } = findSum() ?? new BurstSum();
        if (this.halvings > 0 && bursts < this.firmSamples) return true;
        // A selection gets its share of the whole profile's covariance.
        const scale = Math.min(count / weight, this.halvings > 0 ? 2 * 2 ** this.halvings : 1);
        return !isFirm(variance + covariance * scale);
    }
}
