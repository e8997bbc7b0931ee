// All about one function: its costs, callers, callees and source.

const SHORT_LIST = 5;

/**
 * @param {Profile} profile
 * @param {string} title
 * @param {Tally} tally
 * @param {(chosen: SourceLine) => void} onChoose
 */
function callList(profile, title, tally, onChoose) {
    const rows = rowsWithCost(tally);
    if (rows.length === 0) return [];
    const table = new TableView({
        columns: [
            shareColumn(profile, tally, 'self'),
            shareColumn(profile, tally, 'total'),
            functionColumn('rest', (row) => profile.names[row]),
        ],
        rows,
        order: { title: 'Total', isDescending: true },
        pageSize: SHORT_LIST,
        onChoose: (fn) => {
            onChoose({ fn, file: -1, line: 0 });
            /** @type {HTMLElement | null} */ (byId('detail').querySelector('[tabindex]'))?.focus();
        },
    });
    table.element.id = title.toLowerCase();
    return [element('h3', '', title), table.element];
}

/**
 * @param {Profile} profile
 * @param {SourceLine} chosen Its line may be unknown.
 * @param {(chosen: SourceLine) => void} onChoose
 */
function showDetail(profile, chosen, onChoose) {
    const { fn } = chosen;
    const about = profile.data.functions[fn];
    const { counts, samples } = profile.byFunction();
    const { callers, callees } = profile.callsOf(fn);
    const cost = (/** @type {'self' | 'total'} */ side) =>
        element('span', '', element('b', '', formatShare(counts[side][fn], profile.count)), ` ${side} `,
            element('span', 'faint', `(${counted(samples[side][fn], 'sample')})`));
    const detail = byId('detail');
    detail.replaceChildren(
        element('h2', '', about.name),
        element('p', 'faint', [about.module, profile.where(about)].filter(Boolean).join(' · ')),
        element('p', 'facts', cost('self'), cost('total')),
        ...callList(profile, 'Callers', callers, onChoose),
        ...callList(profile, 'Callees', callees, onChoose),
        ...(counts.total[fn] > 0 ? annotatedSource(profile, chosen, onChoose) : []));
    detail.scrollTop = 0;
    const line = detail.querySelector('.source [aria-current]')?.getBoundingClientRect();
    const box = detail.getBoundingClientRect();
    if (line && line.bottom > box.bottom) detail.scrollTop = line.top - box.top - box.height / 2;
}
