// Elements and canvases. Text enters the page only as text nodes, never as markup.

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children);
    return made;
}

/**
 * @param {string} className
 * @param {(event: MouseEvent) => void} onClick
 * @param {(Node | string)[]} children
 */
function button(className, onClick, ...children) {
    const made = element('button', className, ...children);
    made.addEventListener('click', onClick);
    return made;
}

/** @param {string} selector Of what holds it. */
function focusFirst(selector) {
    /** @type {HTMLElement | null} */ (document.querySelector(`${selector} [tabindex="0"]`))?.focus();
}

/** @param {string} name A variable of colors.css. */
function themeValue(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Clears a canvas, and gives it a pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
function freshContext(canvas, height) {
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = '12px system-ui, sans-serif';
    context.textBaseline = 'middle';
    return context;
}

/**
 * @param {MouseEvent} pointer
 * @param {string[]} lines None hides it.
 */
function showTooltip(pointer, lines) {
    const tooltip = byId('tooltip');
    tooltip.hidden = lines.length === 0;
    tooltip.replaceChildren(...lines.map((line) => element('div', '', line)));
    tooltip.style.left = '0';
    const left = Math.min(pointer.clientX + 12, innerWidth - tooltip.offsetWidth - 20);
    const below = pointer.clientY + 18;
    const fitsBelow = below + tooltip.offsetHeight < innerHeight;
    tooltip.style.left = `${Math.max(0, left)}px`;
    tooltip.style.top = `${fitsBelow ? below : pointer.clientY - tooltip.offsetHeight - 8}px`;
}
