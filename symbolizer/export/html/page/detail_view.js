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
        onChoose: (fn) => profile.data.functions[fn] && onChoose({ fn, file: -1, line: 0 }),
    });
    table.element.id = title.toLowerCase();
    return [element('h3', '', title), table.element];
}

/**
 * @param {Profile} profile
 * @param {SourceLine} chosen Its line may be unknown.
 * @param {(chosen: SourceLine) => void} onChoose
 * @param {HTMLElement[]} links To other views of the function.
 */
function showDetail(profile, chosen, onChoose, links) {
    const { fn } = chosen;
    const about = profile.data.functions[fn];
    const tally = profile.byFunction();
    const { counts, samples } = tally;
    const { callers, callees } = profile.callsOf(fn);
    const cost = (/** @type {'self' | 'total'} */ side) =>
        element('span', '', element('b', '', profile.share(tally, side, fn)), ` ${side} `,
            element('span', 'faint', `(${counted(samples[side][fn], 'sample')})`));
    const detail = byId('detail');
    const hadFocus = detail.contains(document.activeElement);
    detail.replaceChildren(
        element('h2', '', about.name),
        element('p', 'faint', [about.module, about.where].filter(Boolean).join(' · ')),
        element('p', 'facts', cost('self'), cost('total'), ...links),
        ...callList(profile, 'Callers', callers, onChoose),
        ...callList(profile, 'Callees', callees, onChoose),
        ...(counts.total[fn] > 0 ? annotatedSource(profile, chosen, onChoose) : []));
    if (hadFocus) focusFirst('#detail');
    detail.scrollTop = 0;
    const line = detail.querySelector('.source [aria-current]')?.getBoundingClientRect();
    const box = detail.getBoundingClientRect();
    if (line && line.bottom > box.bottom) detail.scrollTop = line.top - box.top - box.height / 2;
}
