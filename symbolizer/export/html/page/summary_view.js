// What was recorded, and how far it can be trusted.

const TRUSTED_SHARE = 0.95;
const NOTES_SHOWN_AT_ONCE = 2;

/**
 * @param {string} label
 * @param {string | null} value
 * @param {boolean} isGood
 */
function trustFigure(label, value, isGood) {
    const tone = isGood ? 'good' : 'warn';
    return element('span', '', `${label} `, element('b', value ? tone : 'faint', value ?? 'unknown'));
}

/**
 * Rounds down, so that 100% means all.
 * @param {string} label
 * @param {number | null} share
 */
function trustShare(label, share) {
    const percent = Math.floor((share ?? 0) * 1000 + 1e-6) / 10;
    const text = `${percent.toFixed(percent < 100 ? 1 : 0)}%`;
    return trustFigure(label, share === null ? null : text, percent >= 100 * TRUSTED_SHARE);
}

/** @param {string | null} sentence */
function samplingFact(sentence) {
    return sentence ? [element('span', 'faint', sentence)] : [];
}

/** @param {ProfileData} data */
function summaryFacts({ report: { summary, events }, originMs, lacksCounters }) {
    const { duration_s: duration, cpu_time_s: cpuTime, ghz, ipc, lost } = summary;
    const facts = [
        ...events.map(({ name, meaning, samples }) =>
            `${counted(samples, 'sample')} of ${name}${meaning ? ` (${meaning})` : ''}`),
        lacksCounters ? 'no hardware counters' : '',
        duration === null ? '' : `${duration.toFixed(2)} s`,
        cpuTime === null ? '' : `${cpuTime.toFixed(2)} s of CPU time`,
        ghz === null ? '' : `${ghz.toFixed(2)} GHz`,
        ipc === null ? '' : `IPC ${ipc.toFixed(2)}`,
        originMs === null ? '' : `began ${formatDate(originMs)}`,
        summary.ending?.description,
    ];
    return element('div', 'facts',
        element('span', '', facts.filter(Boolean).join(' · ')),
        trustShare('CPU time covered', summary.cpu_time_covered),
        trustFigure('lost', lost === null ? null : formatWhole(lost), lost === 0),
        trustShare('whole stacks', summary.stacks_complete),
        trustShare('symbols resolved', summary.symbols_resolved),
        ...samplingFact(summary.sampling.description && `Sampled by ${summary.sampling.description}`));
}

/** @param {string[]} notes */
function noteList(notes) {
    const list = element('ul', 'notes', ...notes.map((note) => element('li', '', note)));
    if (notes.length <= NOTES_SHOWN_AT_ONCE) return list;
    return element('details', '', element('summary', '', `${notes.length} notes on these figures`), list);
}

/**
 * @param {string} title
 * @param {HTMLElement[]} parts
 */
function showSummary(title, ...parts) {
    document.title = `${title} - sprof`;
    byId('title').textContent = byId('title').title = title;
    byId('summary').replaceChildren(...parts);
}
