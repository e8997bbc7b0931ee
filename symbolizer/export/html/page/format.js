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
 * Rounds an exact half to even, as printf does for a report.
 * @param {number} number
 * @param {number} digits
 */
function formatFixed(number, digits) {
    const isHalf = (number * 2 ** (digits + 1)) % 2 === 1;
    return (isHalf ? (2 * Math.round((number * 10 ** digits) / 2)) / 10 ** digits : number).toFixed(digits);
}

/**
 * With one decimal at most.
 * @param {number} number
 */
function formatNumber(number) {
    return Number(formatFixed(number, 1)).toLocaleString('en-US');
}

/**
 * @param {number} percent
 * @param {boolean} isRough Rests on too few samples.
 */
function formatPercent(percent, isRough) {
    return percent > 0 && percent < 0.05 ? '<0.1%' : `${isRough ? '~' : ''}${formatFixed(percent, 1)}%`;
}

/**
 * @param {number} part
 * @param {number} whole
 * @param {boolean} isRough
 */
function formatShare(part, whole, isRough = false) {
    return whole === 0 ? '-' : formatPercent((100 * part) / whole, isRough);
}

/**
 * @param {number} cost
 * @param {boolean} isTime In nanoseconds.
 */
function formatCost(cost, isTime) {
    const units = isTime ? [' ns', ' us', ' ms', ' s'] : ['', 'k', 'M', 'G'];
    let unit = 0;
    for (; cost >= 999.5 && unit + 1 < units.length; unit++) cost /= 1000;
    return cost > 0 ? formatFixed(cost, Number(cost < 99.95) + Number(cost < 9.995)) + units[unit] : '0';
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
