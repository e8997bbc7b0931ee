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
 */
function formatShare(part, whole) {
    if (whole === 0) return '-';
    const percent = (100 * part) / whole;
    return percent > 0 && percent < 0.05 ? '<0.1%' : `${percent.toFixed(1)}%`;
}

/**
 * @param {number} cost
 * @param {boolean} isTime In nanoseconds.
 */
function formatCost(cost, isTime) {
    const units = isTime ? [' ns', ' us', ' ms', ' s'] : ['', 'k', 'M', 'G'];
    const unit = clamp(Math.floor(Math.log10(cost) / 3), 0, units.length - 1);
    return cost > 0 ? `${Number((cost / 1000 ** unit).toPrecision(3))}${units[unit]}` : '0';
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
    return Math.max(low, Math.min(high, value));
}
