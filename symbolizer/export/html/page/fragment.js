// What the page shows, kept in the URL's fragment so that Back, a reload and a link all work.

/** Browsers refuse more than about 100 changes of history in 30 s, which a held key would make. */
const AMEND_INTERVAL_MS = 350;

/** @typedef {Record<string, string>} Changes An empty value removes its key. */

class Fragment {
    #values = new URLSearchParams(location.hash.slice(1));
    /** @type {Map<string, string>} */
    #seen = new Map();
    #timer = 0;
    #savedAt = -Infinity;

    /** @param {() => void} onChange */
    constructor(onChange) {
        this.onChange = onChange;
        addEventListener('popstate', () => {
            clearTimeout(this.#timer);
            this.#values = new URLSearchParams(location.hash.slice(1));
            onChange();
        });
    }

    /** @param {string} key */
    get(key) {
        return this.#values.get(key) ?? '';
    }

    /**
     * Whether any of the keys has changed since the last call with the same keys.
     * @param {string[]} keys
     */
    hasChanged(keys) {
        const values = JSON.stringify(keys.map((key) => this.get(key)));
        const isNew = this.#seen.get(keys.join()) !== values;
        this.#seen.set(keys.join(), values);
        return isNew;
    }

    /**
     * Makes a change that Back undoes.
     * @param {Changes} changes
     */
    go(changes) {
        if (Object.entries(changes).every(([key, value]) => this.get(key) === value)) return;
        this.#save();
        this.#apply(changes);
        history.pushState(null, '', this.#url());
        this.onChange();
    }

    /**
     * Makes a change that is too small for a step of its own.
     * @param {Changes} changes
     */
    amend(changes) {
        this.#apply(changes);
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => this.#save(), this.#savedAt + AMEND_INTERVAL_MS - performance.now());
        this.onChange();
    }

    /** @param {Changes} changes */
    #apply(changes) {
        for (const [key, value] of Object.entries(changes)) {
            if (value) this.#values.set(key, value);
            else this.#values.delete(key);
        }
    }

    #url() {
        return `#${String(this.#values).replaceAll('%2C', ',')}`;
    }

    #save() {
        clearTimeout(this.#timer);
        if (this.#url() === (location.hash || '#')) return;
        history.replaceState(null, '', this.#url());
        this.#savedAt = performance.now();
    }
}

/**
 * A function's short name in a fragment. Unlike its index, it holds in a new export.
 * @param {FunctionName} fn
 */
function functionKey({ name, module, where }) {
    const text = `${name} ${module} ${where?.replace(/:\d+$/, '')}`;
    let hash = 0;
    for (let at = 0; at < text.length; at++) hash = (hash * 8191 + text.charCodeAt(at)) % 999999999989;
    return hash.toString(36);
}
