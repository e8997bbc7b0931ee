// Numbers as the page shows them.

const WHOLE_NUMBERS = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** @param {number} number */
function formatWhole(number) {
    return WHOLE_NUMBERS.format(number);
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
    return `${formatWhole(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * @param {number} part
 * @param {number} whole
 * @param {boolean} isRough Rests on too few samples.
 */
function formatShare(part, whole, isRough = false) {
    if (whole === 0) return '-';
    const percent = (100 * part) / whole;
    return percent > 0 && percent < 0.05 ? '<0.1%' : `${isRough ? '~' : ''}${percent.toFixed(1)}%`;
}

/**
 * @param {number} cost
 * @param {boolean} isTime In nanoseconds.
 */
function formatCost(cost, isTime) {
    const units = isTime ? [' ns', ' us', ' ms', ' s'] : ['', 'k', 'M', 'G'];
    let unit = 0;
    for (; cost >= 999.5 && unit + 1 < units.length; unit++) cost /= 1000;
    return cost > 0 ? cost.toFixed(Number(cost < 99.95) + Number(cost < 9.995)) + units[unit] : '0';
}

/**
 * In the reader's time zone.
 * @param {number} unixMs
 * @param {boolean} withFraction
 */
function formatTimeOfDay(unixMs, withFraction) {
    const time = new Date(unixMs);
    const fraction = `.${String(time.getMilliseconds()).padStart(3, '0')}`;
    return time.toLocaleTimeString('en-GB') + (withFraction ? fraction : '');
}

/** @param {number} unixMs */
function formatDate(unixMs) {
    return new Date(unixMs).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'long' });
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
    return Math.max(low, Math.min(high, value));
}
