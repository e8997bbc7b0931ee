// The tabs, the switches, the theme and the keys that work anywhere.

/**
 * @typedef {object} Page
 * @property {Fragment} fragment
 * @property {() => void} escape
 * @property {() => void} redraw
 */
/**
 * @typedef {object} Switch
 * @property {string} label In lower case, its key in the fragment.
 * @property {string} shortcut
 * @property {string[]} options
 * @property {number} usual
 * @property {Changes} [resets] What no longer holds once it is switched.
 */

/** @param {string} title */
function viewName(title) {
    return title.toLowerCase().replaceAll(' ', '-');
}

class Controls {
    #keys = /** @type {HTMLDialogElement} */ (byId('keys'));
    #tabs;
    #switches;

    /**
     * @param {Page} page
     * @param {string[]} titles
     * @param {Switch[]} switches
     */
    constructor(page, titles, switches) {
        this.page = page;
        this.views = titles.map(viewName);
        this.search = new Search(page.fragment);
        this.#tabs = titles.map((title, tab) => button('', () => this.#openTab(tab), title));
        for (const tab of this.#tabs) tab.setAttribute('role', 'tab');
        byId('tabs').replaceChildren(...this.#tabs);
        this.#switches = switches.map((plan) => ({ ...plan, select: this.#addSwitch(plan) }));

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

    get tab() {
        return Math.max(0, this.views.indexOf(this.page.fragment.get('view')));
    }

    /** @param {string} label */
    choice(label) {
        return this.#switches.find((each) => each.label === label)?.select.selectedIndex ?? 0;
    }

    /** Sets each control as the fragment says. */
    read() {
        this.#tabs.forEach((tab, at) => tab.setAttribute('aria-selected', String(at === this.tab)));
        for (const { label, options, usual, select } of this.#switches) {
            const named = options.indexOf(this.page.fragment.get(label.toLowerCase()));
            select.selectedIndex = named < 0 ? usual : named;
        }
        this.search.read();
    }

    /** @param {Switch} plan */
    #addSwitch(plan) {
        const select = element('select', '', ...plan.options.map((option) => element('option', '', option)));
        select.disabled = plan.options.length < 2;
        select.addEventListener('change', () => this.#choose(plan, select.selectedIndex));
        const label = element('label', '', `${plan.label} `, select);
        label.id = `${plan.label.toLowerCase()}-switch`;
        byId('switches').append(label);
        return select;
    }

    /**
     * @param {Switch} plan
     * @param {number} choice
     */
    #choose({ label, options, usual, resets }, choice) {
        this.page.fragment.go({ ...resets, [label.toLowerCase()]: choice === usual ? '' : options[choice] });
    }

    /** @param {number} tab */
    #openTab(tab) {
        this.page.fragment.go({ view: tab > 0 ? this.views[tab] : '' });
    }

    #escape() {
        const { box } = this.search;
        if (!box.value && document.activeElement !== box) return this.page.escape();
        box.blur();
        return this.page.fragment.go({ search: '' });
    }

    /** @param {KeyboardEvent} event */
    #press(event) {
        const { key } = event;
        if (event.ctrlKey || event.metaKey || event.altKey || this.#keys.open) return;
        const switched = this.#switches.find(({ shortcut }) => shortcut === key);
        if (key === 'Escape') {
            this.#escape();
        } else if (event.target === this.search.box) {
            return;
        } else if (key === '/') {
            this.search.box.focus();
            this.search.box.select();
        } else if (key === '?') {
            this.#keys.showModal();
        } else if (switched) {
            this.#choose(switched, (switched.select.selectedIndex + 1) % switched.options.length);
        } else if (this.#tabs[Number(key) - 1]) {
            this.#openTab(Number(key) - 1);
            focusFirst('main > :not([hidden])');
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
