// Figures as people read and type them.

/** @param {number} value @param {number} [digits] */
export function rounded(value, digits = 1) {
  return Number(value.toFixed(digits)) + 0;
}

/** As "2 h 05 min", "12 min 30 s" or "45 s". @param {number} seconds */
export function duration(seconds) {
  const whole = Math.round(seconds);
  const minutes = Math.round(whole / 60);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${twoDigits(whole % 60)} s`;
  return `${Math.floor(minutes / 60)} h ${twoDigits(minutes % 60)} min`;
}

/** As "1:02:03" or "2:03". @param {number} seconds */
export function clock(seconds) {
  const whole = Math.round(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${twoDigits(minutes)}` : minutes}:${twoDigits(whole % 60)}`;
}

/** @param {number} mm */
export function distance(mm) {
  return mm < 999.5 ? `${Math.round(mm)} mm` : `${rounded(mm / 1000).toLocaleString("en")} m`;
}

/** @param {number} width @param {number} height */
export function size(width, height) {
  return `${Math.round(width)} × ${Math.round(height)} mm`;
}

/** @param {number} number @param {string} noun */
export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** "Span" from "span_mm". @param {string} name */
export function titled(name) {
  const words = name.replace(/[-_]/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/**
 * A typed number with a decimal point or comma, perhaps followed by the field's unit. NaN for
 * anything else, and for "1,200", which some mean as 1.2 and others as 1200.
 * @param {string} text @param {string} [unit]
 */
export function parseNumber(text, unit = "") {
  let bare = text.trim().toLowerCase().replace("−", "-");
  if (unit && bare.endsWith(unit)) bare = bare.slice(0, -unit.length).trim();
  const isPlain =
    /^[-+]?(\d+[.,]?\d*|[.,]\d+)$/.test(bare) && !/^[-+]?[1-9]\d{0,2},\d{3}$/.test(bare);
  return isPlain ? Number(bare.replace(",", ".")) : Number.NaN;
}

/** @param {number} number */
function twoDigits(number) {
  return String(number).padStart(2, "0");
}
