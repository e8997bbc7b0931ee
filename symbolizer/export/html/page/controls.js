// The tabs, the search, the switch, the theme and the keys that work anywhere.

/**
 * @typedef {object} Page
 * @property {() => void} show After a change of tab or search.
 * @property {(choice: number) => void} choose From the switch.
 * @property {() => void} escape
 * @property {() => void} redraw
 */

class Controls {
    #search = /** @type {HTMLInputElement} */ (byId('search'));
    #keys = /** @type {HTMLDialogElement} */ (byId('keys'));
    #switch = element('select', '');
    tab = 0;

    /**
     * @param {Page} page
     * @param {string[]} tabs
     * @param {{label: string, options: string[], chosen: number}} choices
     */
    constructor(page, tabs, choices) {
        this.page = page;
        this.tabs = tabs.map((title, tab) => button('', () => this.#openTab(tab), title));
        for (const tab of this.tabs) tab.setAttribute('role', 'tab');
        byId('tabs').replaceChildren(...this.tabs);
        this.#markTab();

        this.#switch.append(...choices.options.map((option) => element('option', '', option)));
        this.#switch.selectedIndex = choices.chosen;
        this.#switch.disabled = choices.options.length < 2;
        this.#switch.addEventListener('change', () => page.choose(this.#switch.selectedIndex));
        byId('switch').append(element('label', '', `${choices.label} `, this.#switch));

        this.#search.addEventListener('input', () => page.show());
        byId('show-keys').addEventListener('click', () => this.#keys.showModal());
        byId('close-keys').addEventListener('click', () => this.#keys.close());
        byId('theme').addEventListener('click', () => {
            setTheme(document.documentElement.dataset.theme !== 'dark');
            page.redraw();
        });
        DARK_SCHEME.addEventListener('change', () => {
            setTheme(DARK_SCHEME.matches);
            page.redraw();
        });
        document.addEventListener('keydown', (event) => this.#press(event));
    }

    /**
     * Names are full of brackets and stars, so a search is plain text unless it is /like this/.
     * @returns {((text: string) => boolean) | null}
     */
    matcher() {
        const typed = this.#search.value.trim();
        const pattern = /^\/(.+)\/$/.exec(typed)?.[1];
        this.#search.classList.remove('more');
        if (!pattern) return typed ? (text) => text.toLowerCase().includes(typed.toLowerCase()) : null;
        try {
            const expression = new RegExp(pattern, 'i');
            return (text) => expression.test(text);
        } catch {
            this.#search.classList.add('more');
            return () => false;
        }
    }

    #markTab() {
        this.tabs.forEach((tab, at) => tab.setAttribute('aria-selected', String(at === this.tab)));
    }

    /** @param {number} tab */
    #openTab(tab) {
        this.tab = tab;
        this.#markTab();
        this.page.show();
    }

    #escape() {
        if (!this.#search.value && document.activeElement !== this.#search) return this.page.escape();
        this.#search.value = '';
        this.#search.blur();
        return this.page.show();
    }

    /** @param {KeyboardEvent} event */
    #press(event) {
        const { key } = event;
        if (event.ctrlKey || event.metaKey || event.altKey || this.#keys.open) return;
        if (key === 'Escape') {
            this.#escape();
        } else if (event.target === this.#search) {
            return;
        } else if (key === '/') {
            this.#search.focus();
            this.#search.select();
        } else if (key === '?') {
            this.#keys.showModal();
        } else if (key === 'e') {
            this.#switch.selectedIndex = (this.#switch.selectedIndex + 1) % this.#switch.length;
            this.page.choose(this.#switch.selectedIndex);
        } else if (this.tabs[Number(key) - 1]) {
            this.#openTab(Number(key) - 1);
            const first = document.querySelector('main > :not([hidden]) [tabindex="0"]');
            /** @type {HTMLElement | null} */ (first)?.focus();
        } else {
            return;
        }
        event.preventDefault();
    }
}

const DARK_SCHEME = matchMedia('(prefers-color-scheme: dark)');

/** @param {boolean} isDark */
function setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
}
