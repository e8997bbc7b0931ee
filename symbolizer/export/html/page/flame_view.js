// Draws a flame graph, root at the top, and answers the pointer and the keys.

/**
 * @typedef {object} FlameStyle
 * @property {(box: FlameBox, saturation: number, lightness: number) => string | null} color
 *     Null for a neutral one.
 * @property {(box: FlameBox) => string} describe
 * @property {(fn: number) => void} onChoose
 * @property {string} hint
 */
/** @typedef {{box: FlameBox, x: number, width: number}} PlacedBox */

const FLAME_ROW = 19;
const NARROWEST_BOX = 1;
const NARROWEST_LABEL = 30;
const TRUNK_SHARE = 0.9;

class FlameView {
    #canvas = /** @type {HTMLCanvasElement} */ (byId('flame'));
    #scroller = byId('flame-scroller');
    /** @type {PlacedBox[][]} */
    #rows = [];
    /** @type {boolean[] | null} */
    #matches = null;
    /** @type {FlameBox | null} */
    #cursor = null;

    /**
     * @param {FlameTree} tree
     * @param {FlameStyle} style
     */
    constructor(tree, style) {
        this.tree = tree;
        this.style = style;
        this.zoomed = tree.root;
        const canvas = this.#canvas;
        canvas.addEventListener('mousemove', (event) => this.#hover(event));
        canvas.addEventListener('mouseleave', (event) => showTooltip(event, []));
        canvas.addEventListener('click', (event) => this.#choose(this.#boxAt(event)));
        canvas.addEventListener('dblclick', () => this.#zoom(this.#cursor));
        canvas.addEventListener('keydown', (event) => this.#press(event));
        byId('reset-zoom').addEventListener('click', () => this.zoomOut());
        this.#scroller.addEventListener('scroll', () => this.draw());
        new ResizeObserver(() => this.#arrange()).observe(this.#scroller);
    }

    /**
     * Keeps the zoom as far as it can.
     * @param {FlameTree} tree
     * @param {boolean[] | null} matches By function, during a search.
     */
    show(tree, matches) {
        const isAlike = tree.isInverted === this.tree.isInverted;
        this.zoomed = isAlike ? tree.counterpart(this.zoomed) : tree.root;
        this.#cursor = isAlike && this.#cursor ? tree.counterpart(this.#cursor) : null;
        this.tree = tree;
        this.#matches = matches;
        if (!isAlike) this.#scroller.scrollTop = 0;
        this.#arrange();
    }

    /** Scrolls past the callers that nearly all stacks share, if they would fill the view. */
    skipTrunk() {
        const fork = this.#rows.findIndex(([{ width }]) => width < TRUNK_SHARE * this.#canvas.clientWidth);
        const spareRows = Math.floor(this.#scroller.clientHeight / 4 / FLAME_ROW);
        this.#scroller.scrollTop = (fork - spareRows) * FLAME_ROW;
    }

    /** False when it was not zoomed. */
    zoomOut() {
        const wasZoomed = this.zoomed !== this.tree.root;
        this.#zoom(this.tree.root);
        return wasZoomed;
    }

    /** @param {FlameBox | null} box */
    #zoom(box) {
        this.zoomed = box ?? this.zoomed;
        this.#arrange();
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
        byId('reset-zoom').hidden = this.zoomed === this.tree.root;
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
            const own = box.parent ? this.style.color(box, saturation, lightness) : null;
            context.globalAlpha = box.depth < this.zoomed.depth ? 0.5 : 1;
            context.fillStyle = this.#matches ? found : own ?? muted;
            context.fillRect(x, y, Math.max(width - 1, width / 2), FLAME_ROW - 1);
            context.fillStyle = context.strokeStyle = ink;
            if (width >= NARROWEST_LABEL)
                context.fillText(fitText(context, this.#nameOf(box).label, width - 8), x + 4, y + FLAME_ROW / 2);
            if (box === this.#cursor) context.strokeRect(x + 0.5, y + 0.5, width - 2, FLAME_ROW - 2);
        }
        const hint = this.tree.root.sums[0] > 0 ? this.style.hint : 'There are no samples to show.';
        byId('flame-status').textContent = this.#cursor
            ? `${this.#nameOf(this.#cursor).label}: ${this.style.describe(this.#cursor)}`
            : hint;
    }

    /** @param {FlameBox} box */
    #nameOf(box) {
        return this.tree.names[box.fn] ?? { name: 'all', label: 'all', module: null };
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
        const { name, module } = this.#nameOf(box);
        return showTooltip(event, [name, module ?? '', this.style.describe(box)]);
    }

    /** @param {FlameBox | null | undefined} box */
    #choose(box) {
        this.#cursor = box ?? null;
        this.draw();
        if (box) this.style.onChoose(box.fn);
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
        if (event.key === 'Enter') this.#zoom(this.#cursor);
        if (!event.key.startsWith('Arrow') || event.altKey) return;
        event.preventDefault();
        const box = this.#neighbour(this.#cursor ?? this.zoomed, event.key);
        if (!box) return;
        const { scrollTop, clientHeight } = this.#scroller;
        const y = box.depth * FLAME_ROW;
        this.#scroller.scrollTop = clamp(scrollTop, y + FLAME_ROW - clientHeight, y);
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
