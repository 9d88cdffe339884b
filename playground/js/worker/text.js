// Values as text for the page, and text from the page as values.

const MAX_LENGTH = 500;

/** @param {unknown} type */
export const typeText = (type) => (typeof type === "string" ? type : JSON.stringify(type));

/** @param {unknown} type */
export const isNumeric = (type) => /^(int|float)\??$/.test(typeText(type));

/** @param {string} text */
export const shortened = (text) => (text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}…` : text);

/** @type {(value: unknown, outer?: unknown[]) => string} */
function literal(value, outer = []) {
  if (typeof value === "string") return JSON.stringify(value);
  const isWhole = typeof value !== "object" || value === null || value instanceof Error || value instanceof Date;
  if (isWhole) return String(value);
  if (outer.includes(value)) return "…";
  const inner = (/** @type {unknown} */ item) => literal(item, [...outer, value]);
  if (Array.isArray(value) || ArrayBuffer.isView(value) || value instanceof Set || value instanceof Map) {
    return `[${Array.from(/** @type {Iterable<unknown>} */ (value), inner).join(", ")}]`;
  }
  return `{${Object.entries(value)
    .map(([key, item]) => `${JSON.stringify(key)}: ${inner(item)}`)
    .join(", ")}}`;
}

/** All of a value: text as it is, and the rest as JSON does. @param {unknown} value */
export const describe = (value) => (typeof value === "string" ? value : literal(value));

/** Equal for equal rows. @param {Record<string, unknown>} row */
export const fingerprint = (row) => literal(Object.values(row));

/** A cell of a grid. @type {(value: unknown, type: unknown) => string | null | { error: string }} */
export function cellOf(value, type) {
  if (value === null) return null;
  if (value instanceof Error) return { error: shortened(value.message) };
  return shortened(/^(json|any)/.test(typeText(type)) ? literal(value) : describe(value));
}

/** The value that was typed into a field. The engine checks its type. @type {(text: string, type: unknown) => unknown} */
export function valueOf(text, type) {
  const name = typeText(type);
  if (text === "" && name !== "string") return null;
  if (/^(string|datetime|datetimeUtc|duration|pointer)\??$/.test(name)) return text;
  if (/^\s*-?\d+\s*$/.test(text))
    return Number.isSafeInteger(Number(text)) || /^float/.test(name) ? Number(text) : BigInt(text);
  if (isNumeric(type) && !Number.isNaN(Number(text))) return Number(text);
  try {
    return /^bytes\??$/.test(name) ? Uint8Array.from(JSON.parse(text)) : JSON.parse(text);
  } catch {
    return text;
  }
}
