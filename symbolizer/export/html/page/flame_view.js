// Draws a flame graph, root at the top, and answers the pointer and the keys.

/**
 * @typedef {object} FlameStyle
 * @property {(box: FlameBox, saturation: number, lightness: number) => string | null} color
 *     Null for a neutral one.
 * @property {(box: FlameBox) => string[]} describe The first line is about the box itself.
 * @property {(fn: number) => void} onChoose
 * @property {string} hint
 */
/** @typedef {{box: FlameBox, x: number, width: number}} PlacedBox */

const FLAME_ROW = 19;
const NARROWEST_BOX = 1;
const NARROWEST_LABEL = 30;
const TRUNK_SHARE = 0.9;
/** The keys of the fragment that hold the zooms: upright, then inverted. */
const ZOOM_KEYS = ['zoom', 'inverted-zoom'];

class FlameView {
    #canvas = /** @type {HTMLCanvasElement} */ (byId('flame'));
    #scroller = byId('flame-scroller');
    /** @type {PlacedBox[][]} */
    #rows = [];
    /** @type {boolean[] | null} */
    #matches = null;
    /** @type {FlameBox | null} */
    #cursor = null;
    /** @type {FlameBox[]} Each lies below the one before. */
    #zooms = [];
    /** A function whose boxes have an outline, or -1. */
    marked = -1;

    /**
     * @param {FlameTree} tree
     * @param {Fragment} fragment
     * @param {FlameStyle} style
     */
    constructor(tree, fragment, style) {
        this.tree = tree;
        this.fragment = fragment;
        this.style = style;
        const canvas = this.#canvas;
        canvas.addEventListener('mousemove', (event) => this.#hover(event));
        canvas.addEventListener('mouseleave', (event) => showTooltip(event, []));
        canvas.addEventListener('click', (event) => this.#choose(this.#boxAt(event)));
        canvas.addEventListener('dblclick', () => this.#zoomIn());
        canvas.addEventListener('keydown', (event) => this.#press(event));
        byId('reset-zoom').addEventListener('click', () => this.zoomOut());
        this.#scroller.addEventListener('scroll', () => this.draw());
        new ResizeObserver(() => this.#arrange()).observe(this.#scroller);
    }

    get zoomed() {
        return this.#zooms.at(-1) ?? this.tree.top;
    }

    get #zoomKey() {
        return ZOOM_KEYS[Number(this.tree.isInverted)];
    }

    /**
     * @param {FlameTree} tree
     * @param {boolean[] | null} matches By function, during a search.
     */
    show(tree, matches) {
        const isAlike = tree.isInverted === this.tree.isInverted;
        if (this.#cursor && tree !== this.tree) {
            const same = tree.follow(tree.top, pathTo(this.#cursor).map(({ name }) => functionKey(name)));
            this.#cursor = isAlike && same.depth === this.#cursor.depth ? same : null;
        }
        this.tree = tree;
        this.#matches = matches;
        this.#readZooms();
        if (!isAlike) this.#scroller.scrollTop = 0;
        this.#arrange();
    }

    /** Follows the fragment's zooms as far as the tree has them. */
    #readZooms() {
        this.#zooms = [];
        for (const step of this.fragment.get(this.#zoomKey).split('_').filter(Boolean)) {
            const keys = step.split('.');
            const from = this.zoomed;
            const box = this.tree.follow(from, keys);
            if (box !== from) this.#zooms.push(box);
            if (box.depth < from.depth + keys.length) return;
        }
    }

    /**
     * What to put in the fragment for a zoom to a box. It keeps the zooms that lead there.
     * @param {FlameBox} target
     * @returns {Changes}
     */
    #zoomTo(target) {
        const keys = pathTo(target).map((box) => functionKey(box.name) + (this.#zooms.includes(box) ? '_' : '.'));
        return { [this.#zoomKey]: keys.join('').slice(0, -1) };
    }

    /** Scrolls past the callers that nearly all stacks share, if they would fill the view. */
    skipTrunk() {
        const fork = this.#rows.findIndex(([{ width }]) => width < TRUNK_SHARE * this.#canvas.clientWidth);
        const spareRows = Math.floor(this.#scroller.clientHeight / 4 / FLAME_ROW);
        this.#scroller.scrollTop = (fork - spareRows) * FLAME_ROW;
    }

    /** Undoes one zoom. False when there was none. */
    zoomOut() {
        if (this.#zooms.length === 0) return false;
        this.fragment.go(this.#zoomTo(this.#zooms.at(-2) ?? this.tree.top));
        return true;
    }

    #zoomIn() {
        if (this.#cursor) this.fragment.go(this.#zoomTo(this.#cursor));
    }

    /**
     * Chooses one of a function's boxes, and zooms in or out if it cannot be read.
     * @param {number} fn
     */
    reveal(fn) {
        const box = this.tree.boxOf(fn);
        if (!box) return this.style.onChoose(fn);
        const path = [this.tree.top, ...pathTo(box)];
        const isReadableUnder = (/** @type {FlameBox} */ zoom) =>
            (box.sums[0] / zoom.sums[0]) * this.#canvas.clientWidth >= 2 * NARROWEST_LABEL;
        if (!path.includes(this.zoomed) || !isReadableUnder(this.zoomed))
            this.fragment.amend(this.#zoomTo(path.find(isReadableUnder) ?? box));
        this.#scrollTo(box, this.#scroller.clientHeight / 4);
        return this.#choose(box);
    }

    /**
     * Outlines a function's boxes, and scrolls to the widest that is drawn.
     * @param {number} fn
     */
    mark(fn) {
        this.marked = fn;
        if (this.#cursor?.fn !== fn) {
            const boxes = this.#rows.flat().filter(({ box }) => fn >= 0 && box.fn === fn);
            this.#cursor = boxes.sort((a, b) => b.width - a.width)[0]?.box ?? null;
            if (this.#cursor) this.#scrollTo(this.#cursor, this.#scroller.clientHeight / 4);
        }
        this.draw();
    }

    /**
     * @param {FlameBox} box
     * @param {number} margin
     */
    #scrollTo(box, margin) {
        const { scrollTop, clientHeight } = this.#scroller;
        const y = box.depth * FLAME_ROW;
        this.#scroller.scrollTop = clamp(scrollTop, y + FLAME_ROW + margin - clientHeight, y - margin);
    }

    #arrange() {
        const width = this.#canvas.clientWidth;
        if (width === 0) return;
        const scale = width / this.zoomed.sums[0];
        this.#rows = [];
        for (let box = this.zoomed.parent; box; box = box.parent) this.#rows.push([{ box, x: 0, width }]);
        this.#rows.reverse();
        for (let row = [{ box: this.zoomed, x: 0, width }]; row.length > 0; ) {
            this.#rows.push(row);
            row = row
                .flatMap(({ box }) => this.tree.childrenOf(box))
                .filter((box) => box.sums[0] * scale >= NARROWEST_BOX)
                .map((box) => ({
                    box, x: (box.start - this.zoomed.start) * scale, width: box.sums[0] * scale,
                }));
        }
        byId('flame-height').style.height = `${this.#rows.length * FLAME_ROW}px`;
        byId('reset-zoom').hidden = this.#zooms.length === 0;
        this.draw();
    }

    draw() {
        const height = this.#scroller.clientHeight;
        const top = this.#scroller.scrollTop;
        const context = freshContext(this.#canvas, height);
        const [ink, muted, match] = ['ink', 'muted', 'match'].map(themeValue);
        const saturation = Number(themeValue('frame-saturation'));
        const lightness = Number(themeValue('frame-lightness'));
        const shown = this.#rows.slice(top / FLAME_ROW, (top + height) / FLAME_ROW + 1);
        for (const { box, x, width } of shown.flat()) {
            const y = box.depth * FLAME_ROW - top;
            const found = this.#matches?.[box.fn] ? match : muted;
            const own = box.fn >= 0 ? this.style.color(box, saturation, lightness) : null;
            context.globalAlpha = box.depth < this.zoomed.depth ? 0.5 : 1;
            context.fillStyle = this.#matches ? found : own ?? muted;
            context.fillRect(x, y, Math.max(width - 1, width / 2), FLAME_ROW - 1);
            context.fillStyle = context.strokeStyle = ink;
            if (width >= NARROWEST_LABEL)
                context.fillText(fitText(context, box.name.label, width - 8), x + 4, y + FLAME_ROW / 2);
            if (box === this.#cursor || (box.fn >= 0 && box.fn === this.marked))
                context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 0.5), FLAME_ROW - 2);
        }
        const hint = this.tree.top.sums[0] > 0 ? this.style.hint : 'There are no samples to show.';
        byId('flame-status').textContent = this.#cursor
            ? `${this.#cursor.name.label}: ${this.style.describe(this.#cursor)[0]}`
            : hint;
    }

    /** @param {MouseEvent} event */
    #boxAt({ offsetX, offsetY }) {
        const row = this.#rows[Math.floor((offsetY + this.#scroller.scrollTop) / FLAME_ROW)];
        return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
    }

    /** @param {MouseEvent} event */
    #hover(event) {
        const box = this.#boxAt(event);
        this.#canvas.style.cursor = box ? 'pointer' : '';
        if (!box) return showTooltip(event, []);
        const { name, module } = box.name;
        return showTooltip(event, [name, module ?? '', ...this.style.describe(box)]);
    }

    /** @param {FlameBox | null | undefined} box */
    #choose(box) {
        this.#cursor = box ?? null;
        this.draw();
        if (box && box.fn >= 0) this.style.onChoose(box.fn);
    }

    /**
     * @param {FlameBox} box
     * @param {string} key
     */
    #neighbour(box, key) {
        const row = (this.#rows[box.depth] ?? []).map((placed) => placed.box);
        if (key === 'ArrowUp') return box.parent;
        if (key === 'ArrowDown')
            return this.#rows[box.depth + 1]?.find((placed) => placed.box.parent === box)?.box;
        return row[row.indexOf(box) + (key === 'ArrowLeft' ? -1 : 1)];
    }

    /** @param {KeyboardEvent} event */
    #press(event) {
        if (event.key === 'Enter') this.#zoomIn();
        if (!event.key.startsWith('Arrow') || event.altKey) return;
        event.preventDefault();
        const box = this.#neighbour(this.#cursor ?? this.zoomed, event.key);
        if (!box) return;
        this.#scrollTo(box, 0);
        this.#choose(box);
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} width
 */
function fitText(context, text, width) {
    let fitted = text.slice(0, width);
    for (let size = fitted.length; size > 0; fitted = `${text.slice(0, size)}…`) {
        const measured = context.measureText(fitted).width;
        if (measured <= width) return fitted;
        size = Math.min(size - 1, Math.floor((size * width) / measured));
    }
    return '';
}
