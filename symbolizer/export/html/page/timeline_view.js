// Cost over time, a lane for each thread, where a range and threads are selected.

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {number[]} threads
 * @property {Float64Array} counts By bucket, as are the next two.
 * @property {Float64Array} samples
 * @property {Float64Array} variances
 * @property {Float64Array[]} stateCounts By state, then bucket. Only the wall clock has more than one.
 */

const LANE_HEIGHT = 20;
const AXIS_HEIGHT = 28;
const MOST_LANES = 100;
const TICK_SPACING = 110;
const AXIS_TEXT_HEIGHT = 13;

/**
 * The busiest first, after one for them all.
 * @param {Profile} profile
 * @returns {Lane[]}
 */
function timelineLanes({ data, cells, filter }) {
    const { size, threads, buckets, states, counts, samples, variances } = cells[filter.event];
    const isWanted = (/** @type {number} */ at) => filter.state < 0 || states[at] === filter.state;
    const sums = new Float64Array(data.threads.length);
    for (let at = 0; at < size; at++) if (isWanted(at)) sums[threads[at]] += counts[at];
    const stateCount = filter.event === data.wallEvent ? data.states.length : 1;
    const busy = [...sums.keys()].filter((thread) => sums[thread] > 0 || filter.threads.has(thread));
    busy.sort((a, b) => sums[b] - sums[a]);
    const zeros = () => new Float64Array(data.bucketCount);
    const lane = (/** @type {string} */ name, /** @type {number[]} */ members) =>
        ({ name, threads: members, counts: zeros(), samples: zeros(), variances: zeros(),
            stateCounts: Array.from({ length: stateCount }, zeros) });
    const lanes = busy.slice(0, MOST_LANES).map((thread) =>
        lane(`${data.threads[thread].name} ${data.threads[thread].tid}`, [thread]));
    const others = busy.slice(MOST_LANES);
    if (others.length > 0) lanes.push(lane(counted(others.length, 'other thread'), others));
    const laneOf = new Int32Array(sums.length);
    busy.forEach((thread, rank) => (laneOf[thread] = Math.min(rank, MOST_LANES)));
    const all = lane(`All ${counted(busy.length, 'thread')}`, []);
    const add = (/** @type {Lane} */ sum, /** @type {number} */ at) => {
        sum.counts[buckets[at]] += counts[at];
        sum.stateCounts[states[at]][buckets[at]] += counts[at];
        sum.samples[buckets[at]] += samples[at];
        sum.variances[buckets[at]] += variances[at];
    };
    for (let at = 0; at < size && lanes.length > 0; at++) {
        if (!isWanted(at)) continue;
        add(all, at);
        add(lanes[laneOf[threads[at]]], at);
    }
    return lanes.length > 1 ? [all, ...lanes] : lanes;
}

class TimelineView {
    #canvas = /** @type {HTMLCanvasElement} */ (byId('lanes'));
    /** @type {Lane[]} */
    #lanes = [];
    /** @type {Set<number>} */
    #laneThreads = new Set();
    #event = -1;
    #state = -1;
    /** @type {{anchor: number, at: number, x: number, hasMoved: boolean} | null} */
    #drag = null;

    /**
     * @param {Profile} profile
     * @param {Fragment} fragment
     */
    constructor(profile, fragment) {
        this.profile = profile;
        this.fragment = fragment;
        byId('timeline').hidden = false;
        const canvas = this.#canvas;
        canvas.addEventListener('pointerdown', (event) => this.#startDrag(event));
        canvas.addEventListener('pointermove', (event) => this.#move(event));
        canvas.addEventListener('pointerup', () => this.#endDrag());
        canvas.addEventListener('pointercancel', () => (this.#drag = null));
        canvas.addEventListener('pointerleave', (event) => showTooltip(event, []));
        canvas.addEventListener('keydown', (event) => this.#press(event));
        byId('clear-selection').addEventListener('click', () => this.clear());
        new ResizeObserver(() => this.draw()).observe(byId('lanes-scroller'));
    }

    clear() {
        this.fragment.go({ time: '', threads: '', state: '' });
    }

    /**
     * The selection that the fragment holds, less what this profile does not have.
     * @returns {Omit<Filter, 'event' | 'state'>}
     */
    read() {
        const { threads, firstBucket, bucketMs, bucketCount } = this.profile.data;
        const [from, to] = this.fragment.get('time').split(',')
            .map((seconds) => clamp(Math.round((1000 * parseFloat(seconds)) / bucketMs) - firstBucket, 0, bucketCount));
        const named = new Set(this.fragment.get('threads').split(','));
        return {
            range: from < to ? [from, to] : null,
            threads: new Set([...threads.keys()].filter((thread) => named.has(this.#threadKey(thread)))),
        };
    }

    /** @param {number} thread */
    #threadKey(thread) {
        const { pid, tid } = this.profile.data.threads[thread];
        return `${pid}.${tid}`;
    }

    /**
     * @param {[number, number] | null} range
     * @returns {Changes}
     */
    #rangeChange(range) {
        return { time: range?.map((bucket) => this.#seconds(bucket)).join() ?? '' };
    }

    /**
     * Of all threads, within the selected time.
     * @param {Lane} lane
     */
    #share(lane) {
        const { bursts, filter: { range } } = this.profile;
        const sum = (/** @type {Float64Array} */ costs) => costs.subarray(...(range ?? [])).reduce((a, b) => a + b, 0);
        const cost = { count: sum(lane.counts), samples: sum(lane.samples), variance: sum(lane.variances) };
        return formatShare(cost.count, sum(this.#lanes[0].counts), bursts.isRough(cost, null));
    }

    show() {
        const { filter, samples } = this.profile;
        const hasLane = (/** @type {number} */ thread) => this.#laneThreads.has(thread);
        if (filter.event !== this.#event || filter.state !== this.#state || ![...filter.threads].every(hasLane))
            this.#makeLanes();
        this.#lanes.forEach((lane, at) => {
            const name = byId('lane-names').children[at];
            name.setAttribute('aria-pressed', String(filter.threads.has(lane.threads[0])));
            name.children[1].textContent = this.#share(lane);
        });
        const parts = [
            filter.range ? this.#describe(filter.range) : '',
            filter.threads.size > 0 ? counted(filter.threads.size, 'thread') : '',
            this.profile.data.states[filter.state],
        ].filter(Boolean);
        byId('clear-selection').hidden = parts.length === 0;
        byId('selection').replaceChildren(...(parts.length === 0
            ? ['Drag to select a time, or click a thread.']
            : [element('b', 'less', `${parts.join(', ')}: ${counted(samples, 'sample')}.`),
                ' Shares below are of this selection. The summary above is not filtered.']));
        this.draw();
    }

    #makeLanes() {
        this.#event = this.profile.filter.event;
        this.#state = this.profile.filter.state;
        this.#lanes = timelineLanes(this.profile);
        this.#makeLegend();
        this.#laneThreads = new Set(this.#lanes.flatMap(({ threads }) => threads));
        byId('lane-names').replaceChildren(...this.#lanes.map((lane) => {
            const made = button('lane', (event) => this.#toggle(lane, event), element('span', '', lane.name),
                element('span', 'faint'));
            made.title = lane.name;
            return made;
        }));
    }

    #makeLegend() {
        const { states, wallEvent } = this.profile.data;
        const occurs = (/** @type {number} */ state) => this.#lanes[0]?.stateCounts[state].some((count) => count > 0);
        const shown = states.filter((_, state) => this.#event === wallEvent && occurs(state));
        byId('legend').replaceChildren(...shown.map((name) => {
            const made = button('', () => this.fragment.go({ state: this.#state < 0 ? name : '' }), name);
            made.style.borderLeftColor = `var(--${name})`;
            return made;
        }));
    }

    /**
     * @param {Lane} lane
     * @param {MouseEvent} event
     */
    #toggle(lane, { ctrlKey, metaKey, shiftKey }) {
        const old = this.profile.filter.threads;
        const threads = new Set(ctrlKey || metaKey || shiftKey ? old : []);
        for (const thread of lane.threads) {
            if (old.has(thread)) threads.delete(thread);
            else threads.add(thread);
        }
        this.fragment.go({ threads: [...threads].map((thread) => this.#threadKey(thread)).join() });
    }

    /** @param {number} bucket */
    #seconds(bucket) {
        const { firstBucket, bucketMs } = this.profile.data;
        return ((firstBucket + bucket) * bucketMs) / 1000;
    }

    /** @param {[number, number]} range */
    #describe(range) {
        const { originMs } = this.profile.data;
        const ends = range.map((bucket) => this.#seconds(bucket));
        const offsets = `${ends.map((seconds) => seconds.toFixed(3)).join(' to ')} s`;
        if (originMs === null) return offsets;
        const times = ends.map((seconds) => formatTimeOfDay(Math.round(originMs + 1000 * seconds), true));
        return `${offsets} (${times.join(' to ')})`;
    }

    /** @returns {[number, number] | null} */
    #shownRange() {
        if (!this.#drag?.hasMoved) return this.profile.filter.range;
        const { anchor, at } = this.#drag;
        return [Math.min(anchor, at), Math.max(anchor, at) + 1];
    }

    draw() {
        const { data, filter } = this.profile;
        const height = AXIS_HEIGHT + this.#lanes.length * LANE_HEIGHT;
        const context = freshContext(this.#canvas, height);
        const step = this.#canvas.clientWidth / data.bucketCount;
        const edge = (/** @type {number} */ bucket) => Math.round(bucket * step);
        const range = this.#shownRange();
        const [from, to] = range ?? [0, data.bucketCount];
        context.fillStyle = themeValue('chosen');
        if (range) context.fillRect(edge(from), 0, edge(to) - edge(from), height);
        this.#drawAxis(context, height);
        const peaks = this.#lanes.map((lane) => Math.max(...lane.counts));
        const colors = (filter.event === data.wallEvent ? data.states : ['lane']).map(themeValue);
        this.#lanes.forEach((lane, row) => {
            // Threads share a scale, so that their lanes compare.
            const peak = row === 0 ? peaks[0] : Math.max(...peaks.slice(1));
            const isOn = filter.threads.size === 0 || filter.threads.has(lane.threads[0]);
            const base = AXIS_HEIGHT + (row + 1) * LANE_HEIGHT - 1;
            const barOf = (/** @type {number} */ count) => Math.ceil(((LANE_HEIGHT - 3) * count) / peak);
            for (let bucket = 0; bucket < data.bucketCount; bucket++) {
                context.globalAlpha = isOn && bucket >= from && bucket < to ? 1 : 0.3;
                let below = 0;
                lane.stateCounts.forEach((counts, state) => {
                    const [low, high] = [below, (below += counts[bucket])].map(barOf);
                    context.fillStyle = colors[state];
                    context.fillRect(edge(bucket), base - high, edge(bucket + 1) - edge(bucket), high - low);
                });
            }
        });
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {number} height
     */
    #drawAxis(context, height) {
        const [start, end] = [this.#seconds(0), this.#seconds(this.profile.data.bucketCount)];
        const scale = this.#canvas.clientWidth / (end - start);
        const power = 10 ** Math.floor(Math.log10(TICK_SPACING / scale));
        const step = power * ([1, 2, 5].find((size) => size * power * scale >= TICK_SPACING) ?? 10);
        const [rule, faint] = ['rule', 'faint'].map(themeValue);
        let hasLabel = false;
        for (let tick = Math.ceil(start / step); tick * step < end; tick++) {
            const x = Math.round((tick * step - start) * scale);
            context.fillStyle = rule;
            context.fillRect(x, 0, 1, height);
            context.fillStyle = faint;
            hasLabel = this.#drawLabel(context, tick * step, x + 4, step < 1) || hasLabel;
        }
        context.fillStyle = faint;
        if (!hasLabel) this.#drawLabel(context, start, 0, step < 1);
    }

    /**
     * False when it does not fit.
     * @param {CanvasRenderingContext2D} context
     * @param {number} seconds
     * @param {number} x
     * @param {boolean} withFraction
     */
    #drawLabel(context, seconds, x, withFraction) {
        const { originMs } = this.profile.data;
        const texts = [`${Number(seconds.toPrecision(12))} s`];
        if (originMs !== null) texts.push(formatTimeOfDay(Math.round(originMs + 1000 * seconds), withFraction));
        if (texts.some((text) => x + context.measureText(text).width > this.#canvas.clientWidth)) return false;
        texts.forEach((text, row) => context.fillText(text, x, (row + 0.6) * AXIS_TEXT_HEIGHT));
        return true;
    }

    /** @param {PointerEvent} event */
    #bucketAt({ offsetX }) {
        const count = this.profile.data.bucketCount;
        return clamp(Math.floor((offsetX / this.#canvas.clientWidth) * count), 0, count - 1);
    }

    /** @param {PointerEvent} event */
    #startDrag(event) {
        if (event.button !== 0) return;
        const at = this.#bucketAt(event);
        this.#drag = { anchor: at, at, x: event.offsetX, hasMoved: false };
        this.#canvas.setPointerCapture(event.pointerId);
    }

    /** @param {PointerEvent} event */
    #move(event) {
        const at = this.#bucketAt(event);
        if (this.#drag) {
            this.#drag.at = at;
            this.#drag.hasMoved ||= Math.abs(event.offsetX - this.#drag.x) > 2;
            this.draw();
        }
        showTooltip(event, [this.#describe((this.#drag && this.#shownRange()) ?? [at, at + 1])]);
    }

    /** A click without a drag selects all times again. */
    #endDrag() {
        if (!this.#drag) return;
        const range = this.#drag.hasMoved ? this.#shownRange() : null;
        this.#drag = null;
        this.fragment.go(this.#rangeChange(range));
        this.draw();
    }

    /** @param {KeyboardEvent} event */
    #press(event) {
        if ((event.key !== 'ArrowLeft' && event.key !== 'ArrowRight') || event.altKey) return;
        event.preventDefault();
        const { data: { bucketCount }, filter: { range } } = this.profile;
        const stride = Math.ceil(bucketCount / 32);
        const change = event.key === 'ArrowLeft' ? -stride : stride;
        if (!range) {
            this.fragment.go(this.#rangeChange([0, stride]));
        } else if (event.shiftKey) {
            this.fragment.amend(this.#rangeChange([range[0], clamp(range[1] + change, range[0] + 1, bucketCount)]));
        } else {
            const moved = clamp(change, -range[0], bucketCount - range[1]);
            this.fragment.amend(this.#rangeChange([range[0] + moved, range[1] + moved]));
        }
    }
}
