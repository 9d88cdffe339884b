// Values as `console.log` shows them, close to Node's way.

const MAX_DEPTH = 2;
const MAX_ITEMS = 100;
const LINE_WIDTH = 72;

/** The arguments of `console.log` as one text. @param {unknown[]} values */
export function format([...values]) {
  if (typeof values[0] === "string" && values.length > 1) {
    const filled = String(values.shift()).replace(/%[sdifoOj%]/g, (mark) =>
      mark === "%%" ? "%" : values.length ? fill(mark, values.shift()) : mark,
    );
    values.unshift(filled);
  }
  return values.map((value) => (typeof value === "string" ? value : inspect(value))).join(" ");
}

/** @param {string} mark @param {unknown} value */
function fill(mark, value) {
  if (mark === "%j") return JSON.stringify(value);
  if (mark === "%s" && typeof value === "string") return value;
  if ("%d %i %f".includes(mark) && typeof value !== "bigint") {
    return String(mark === "%i" ? Math.trunc(Number(value)) : Number(value));
  }
  return inspect(value);
}

/** An error with its causes, and the frames of its stack that are the user's. @param {Error} error @returns {string} */
export function describeError(error, depth = 0) {
  const frames = String(error.stack ?? "")
    .split("\n")
    .filter((line) => /^\s+at (?!.*(rillway:|\(native\)))/.test(line));
  const { cause } = error;
  const causes =
    cause instanceof Error && depth < MAX_DEPTH ? [`Caused by ${describeError(cause, depth + 1)}`] : [];
  return [String(error), ...frames, ...causes].join("\n");
}

/** @param {unknown} value @param {object[]} parents @returns {string} */
export function inspect(value, parents = []) {
  if (typeof value === "string") return quoted(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return value.name ? `[Function: ${value.name}]` : "[Function (anonymous)]";
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (value instanceof Error) return describeError(value);
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (value instanceof RegExp) return String(value);
  if (parents.includes(value)) return "[Circular]";

  const kind = Object.getPrototypeOf(value)?.constructor?.name ?? "Object";
  if (parents.length > MAX_DEPTH) return `[${kind}]`;
  const inner = (/** @type {unknown} */ item) => inspect(item, [...parents, value]);
  if (Array.isArray(value)) return list("[", value, inner, "]");
  if (value instanceof Map) {
    return list(`Map(${value.size}) {`, [...value], ([key, item]) => `${inner(key)} => ${inner(item)}`, "}");
  }
  if (value instanceof Set) return list(`Set(${value.size}) {`, [...value], inner, "}");
  if (ArrayBuffer.isView(value) && "length" in value) {
    return list(`${kind}(${value.length}) [`, Object.values(value), inner, "]");
  }
  const name = (/** @type {string} */ key) => (/^[A-Za-z_$][\w$]*$/.test(key) ? key : quoted(key));
  const open = kind === "Object" ? "{" : `${kind} {`;
  return list(open, Object.entries(value), ([key, item]) => `${name(key)}: ${inner(item)}`, "}");
}

/** @param {string} text */
function quoted(text) {
  const json = JSON.stringify(text);
  return text.includes("'") ? json : `'${json.slice(1, -1).replaceAll('\\"', '"')}'`;
}

/** @template T @param {string} open @param {T[]} items @param {(item: T) => string} show @param {string} close */
function list(open, items, show, close) {
  const shown = Array.from(items.slice(0, MAX_ITEMS), (item) => show(item));
  if (items.length > MAX_ITEMS) shown.push(`... ${items.length - MAX_ITEMS} more items`);
  const line = shown.join(", ");
  if (line.length <= LINE_WIDTH && !line.includes("\n"))
    return line ? `${open} ${line} ${close}` : open + close;
  return `${open}\n  ${shown.join(",\n").replaceAll("\n", "\n  ")}\n${close}`;
}
