export const count = (value) => value.toLocaleString("en");
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ");
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const time = (iso) => new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** A number is rounded, unless it is a whole one. Lists are joined, and anything else stays as it is. */
export function shown(value, digits = 6) {
  if (value === null || value === undefined) return "–";
  if (Array.isArray(value)) return value.map((each) => shown(each, digits)).join(", ");
  if (typeof value !== "number" || Number.isSafeInteger(value)) return String(value);
  const rounded = Number(value.toPrecision(digits));
  return Math.abs(rounded) < 1e-4 || Math.abs(rounded) >= 1e9 ? rounded.toExponential() : String(rounded);
}
