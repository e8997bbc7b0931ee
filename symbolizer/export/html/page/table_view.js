// A sortable table that puts only its first rows in the document. A row is a number.

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className Numbers, which sort highest first, have "number".
 * @property {(row: number) => number | string} value
 * @property {(row: number) => string} [text] By default its value.
 * @property {(row: number) => Node[]} [content] By default its text.
 * @property {(row: number) => string} [tip]
 * @property {(row: number) => string} [tone] A further class.
 * @property {number} [whole] Draws a bar for the value's share of this.
 */
/** @typedef {{title: string, isDescending: boolean}} Order */
/**
 * @typedef {object} TablePlan
 * @property {Column[]} columns
 * @property {number[]} rows
 * @property {Order} order The table changes it when a heading is clicked. Without a title, rows
 *     stay as they are given.
 * @property {number} pageSize
 * @property {(row: number) => void} onChoose
 */

/**
 * @param {Column} column
 * @param {number} row
 */
function columnText(column, row) {
    return column.text?.(row) ?? String(column.value(row));
}

/**
 * @param {Column} column
 * @param {number} row
 */
function tableCell(column, row) {
    const content = column.content?.(row) ?? [columnText(column, row)];
    const cell = element('td', `${column.className} ${column.tone?.(row) ?? ''}`, ...content);
    if (column.tip) cell.title = column.tip(row);
    if (column.whole) {
        cell.classList.add('share');
        cell.style.setProperty('--share', `${(100 * Number(column.value(row))) / column.whole}%`);
    }
    return cell;
}

class TableView {
    #body = element('tbody', '');
    #more = button('show-more', () => this.#addPage());
    #headings;

    /** @param {TablePlan} plan */
    constructor(plan) {
        this.plan = plan;
        this.#headings = plan.columns.map((column) =>
            element('th', column.className, button('', () => this.#sortBy(column), column.title)));
        const head = element('thead', '', element('tr', '', ...this.#headings));
        this.element = element('div', '', element('table', '', head, this.#body), this.#more);
        // Tab would jump past all the rows to reach it. The arrow keys show more as well.
        this.#more.tabIndex = -1;
        this.#sort();
    }

    /**
     * Marks a row and scrolls to it, if the table has it.
     * @param {number} row
     */
    reveal(row) {
        const at = this.plan.rows.indexOf(row);
        while (at >= this.#body.rows.length) this.#addPage();
        this.#mark(this.#body.rows[at]);
        this.#body.rows[at]?.scrollIntoView({ block: 'nearest', inline: 'start' });
    }

    /** @param {HTMLElement | undefined} line */
    #mark(line) {
        this.#body.querySelector('[aria-current]')?.removeAttribute('aria-current');
        if (!line) return;
        line.setAttribute('aria-current', 'true');
        this.#makeTabStop(line);
    }

    /** @param {HTMLElement} line */
    #makeTabStop(line) {
        this.#body.querySelector('[tabindex="0"]')?.setAttribute('tabindex', '-1');
        line.tabIndex = 0;
    }

    /** @param {Column} column */
    #sortBy(column) {
        const { order } = this.plan;
        const isNumber = column.className.includes('number');
        order.isDescending = order.title === column.title ? !order.isDescending : isNumber;
        order.title = column.title;
        this.#sort();
    }

    #sort() {
        const { columns, order, rows } = this.plan;
        const column = columns.find(({ title }) => title === order.title);
        const sign = order.isDescending ? -1 : 1;
        const keyed = rows.map((row) => ({ row, key: column?.value(row) ?? 0 }));
        keyed.sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)));
        this.plan.rows = keyed.map(({ row }) => row);
        for (const heading of this.#headings) heading.removeAttribute('aria-sort');
        const direction = order.isDescending ? 'descending' : 'ascending';
        if (column) this.#headings[columns.indexOf(column)].setAttribute('aria-sort', direction);
        this.#body.replaceChildren();
        this.#addPage();
    }

    #addPage() {
        const { columns, rows, pageSize } = this.plan;
        const first = this.#body.rows.length;
        for (const row of rows.slice(first, first + Math.max(pageSize, first))) {
            const line = element('tr', '', ...columns.map((column) => tableCell(column, row)));
            line.tabIndex = this.#body.firstChild ? -1 : 0;
            line.addEventListener('click', () => this.#choose(line, row));
            line.addEventListener('focus', () => this.#makeTabStop(line));
            line.addEventListener('keydown', (event) => this.#press(event, line));
            this.#body.append(line);
        }
        const left = rows.length - this.#body.rows.length;
        this.#more.hidden = left === 0;
        this.#more.textContent = `Show more (${formatWhole(left)} left)`;
    }

    /**
     * @param {HTMLElement} line
     * @param {number} row
     */
    #choose(line, row) {
        this.#mark(line);
        this.plan.onChoose(row);
    }

    /**
     * @param {KeyboardEvent} event
     * @param {HTMLTableRowElement} line
     */
    #press(event, line) {
        if (event.key === 'Enter') line.click();
        if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
        event.preventDefault();
        const next = line.sectionRowIndex + (event.key === 'ArrowDown' ? 1 : -1);
        if (next === this.#body.rows.length) this.#addPage();
        this.#body.rows[next]?.focus();
    }
}
