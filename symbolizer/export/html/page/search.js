// The search box: what it matches, what it found, and stepping through that.

/** @typedef {(text: string) => boolean} Matcher */
/** @typedef {{count: number, text: string, visit: (index: number) => void}} Matches */

/**
 * The one rule for graphs and tables alike.
 * @param {Matcher} matcher
 * @param {FunctionName} fn
 */
function matchesFunction(matcher, { name, label, module, where }) {
    return [name, label, module, where].some((text) => text && matcher(text));
}

class Search {
    box = /** @type {HTMLInputElement} */ (byId('search'));
    /** @type {Matcher | null} Null without a search, or with an invalid one. */
    matcher = null;
    #problem = '';
    /** @type {Matches | null} */
    #matches = null;
    #at = -1;

    /** @param {Fragment} fragment */
    constructor(fragment) {
        this.fragment = fragment;
        this.box.addEventListener('input', () => {
            const search = this.box.value;
            if (search && fragment.get('search')) fragment.amend({ search });
            else fragment.go({ search });
        });
        this.box.addEventListener('keydown', (event) => {
            if (event.key === 'Enter') this.#step(event.shiftKey);
        });
    }

    /** Names are full of brackets and stars, so a search is plain text unless it is /like this/. */
    read() {
        const search = this.fragment.get('search');
        if (this.box.value !== search) this.box.value = search;
        const typed = search.trim();
        const pattern = /^\/(.+)\/$/.exec(typed)?.[1];
        const lower = typed.toLowerCase();
        this.#problem = '';
        this.matcher = typed && !pattern ? (text) => text.toLowerCase().includes(lower) : null;
        if (!pattern) return;
        try {
            const expression = new RegExp(pattern, 'i');
            this.matcher = (text) => expression.test(text);
        } catch (error) {
            this.#problem = `Invalid expression: ${String(error).split(': ').at(-1)}`;
        }
    }

    /** @param {Matches | null} matches */
    report(matches) {
        this.#matches = matches;
        this.#at = -1;
        const problem = matches?.count === 0 ? 'No match' : this.#problem;
        byId('matches').className = problem ? 'more' : '';
        byId('matches').textContent = problem || (matches?.text ?? '');
    }

    /** @param {boolean} isBackwards */
    #step(isBackwards) {
        if (!this.#matches?.count) return;
        const { count, text, visit } = this.#matches;
        this.#at = (isBackwards ? Math.max(this.#at, 0) + count - 1 : this.#at + 1) % count;
        byId('matches').textContent = `${text} · ${this.#at + 1}/${count}`;
        visit(this.#at);
    }
}
