// Plain values as the layers of udf-sdk/rillway-udf/wit/udf.wit, and back. Nothing in a reply is trusted.

import { plain } from "../builder/plain.js";

/** @typedef {{ tag: string, val: any }} Layer */
/** A name such as "int", or "?", "[]" or "," with the types that it is made of. @typedef {{ kind: string, of: Type[] }} Type */

const TEXT_KINDS = ["string", "pointer", "datetime", "datetimeUtc", "duration", "json"];
const TAGS = new Map([
  ["bool", "bools"],
  ["int", "ints"],
  ["float", "floats"],
  ["bytes", "bytes"],
  ["?", "present"],
  ["[]", "lengths"],
]);

/** Reads a type of a signature, unless it has no layers. @param {string} spelling @returns {Type} */
export function parseType(spelling) {
  /** @type {string[]} */
  const tokens = spelling.match(/\[\]|\w+|\S/g) ?? [];
  const refuse = () => new Error(`a component cannot take or give ${spelling}`);
  /** @returns {Type} */
  const next = () => {
    /** @type {Type} */
    let type = { kind: tokens.shift() ?? "", of: [] };
    if (type.kind === "[") {
      type.kind = ",";
      let separator = ",";
      for (; separator === ","; separator = tokens.shift() ?? "") type.of.push(next());
      if (separator !== "]") throw refuse();
    } else if (![...TEXT_KINDS, "bool", "int", "float", "bytes"].includes(type.kind)) throw refuse();
    while (tokens[0] === "?" || tokens[0] === "[]") type = { kind: tokens.shift() ?? "", of: [type] };
    return type;
  };
  const type = next();
  if (tokens.length > 0) throw refuse();
  return type;
}

/** @param {Type} type @param {any[]} cells @returns {Layer[]} */
export function write({ kind, of }, cells) {
  /** @param {unknown} val */
  const layer = (val) => ({ tag: TAGS.get(kind) ?? "texts", val });
  switch (kind) {
    case "bool":
      return [layer(Uint8Array.from(cells))];
    case "int":
      return [layer(BigInt64Array.from(cells, BigInt))];
    case "float":
      return [layer(Float64Array.from(cells, Number))];
    case "bytes":
      return [layer(spans(cells))];
    case "?":
      return [
        layer(Uint8Array.from(cells, (cell) => Number(cell !== null))),
        ...write(
          of[0],
          cells.filter((cell) => cell !== null),
        ),
      ];
    case "[]":
      return [layer(Uint32Array.from(cells, (cell) => cell.length)), ...write(of[0], cells.flat())];
    case ",":
      return of.flatMap((item, at) =>
        write(
          item,
          cells.map((cell) => cell[at]),
        ),
      );
    default: {
      const encoder = new TextEncoder();
      return [layer(spans(cells.map((cell) => encoder.encode(kind === "json" ? toJson(cell) : cell))))];
    }
  }
}

/** @param {Uint8Array[]} cells */
function spans(cells) {
  let end = 0;
  const ends = Uint32Array.from(cells, (cell) => (end += cell.length));
  const bytes = new Uint8Array(end);
  cells.forEach((cell, at) => bytes.set(cell, ends[at] - cell.length));
  return { bytes, ends };
}

/** Takes the layers of `rows` cells, or throws. @param {Type} type @param {number} rows @param {Layer[]} layers @returns {any[]} */
export function read({ kind, of }, rows, layers) {
  if (kind === ",") {
    const columns = of.map((item) => read(item, rows, layers));
    return columns[0].map((_, row) => columns.map((cells) => cells[row]));
  }
  const { tag, val } = layers.shift() ?? {};
  if (tag !== (TAGS.get(kind) ?? "texts") || (val.ends ?? val).length !== rows)
    throw new TypeError("wrong layer");
  let at = 0;
  switch (kind) {
    case "bool":
      return Array.from(val, Boolean);
    case "int":
      return Array.from(val, (n) => (Number.isSafeInteger(Number(n)) ? Number(n) : n));
    case "float":
      return Array.from(val);
    case "?": {
      const cells = read(of[0], val.filter(Boolean).length, layers);
      return Array.from(val, (present) => (present ? cells[at++] : null));
    }
    case "[]": {
      const items = read(
        of[0],
        /** @type {Uint32Array} */ (val).reduce((sum, length) => sum + length, 0),
        layers,
      );
      return Array.from(val, (length) => items.slice(at, (at += length)));
    }
  }
  const cells = Array.from(val.ends, (end) => {
    if (end < at || end > val.bytes.length) throw new TypeError("wrong span");
    return val.bytes.subarray(at, (at = end));
  });
  if (kind === "bytes") return cells;
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  return cells.map((cell) =>
    kind === "json" ? plain(fromJson(decoder.decode(cell))) : decoder.decode(cell),
  );
}

/** `JSON.stringify` refuses bigints. @param {unknown} value @returns {string} */
function toJson(value) {
  if (typeof value !== "object" || value === null)
    return typeof value === "bigint" ? String(value) : JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(toJson)}]`;
  return `{${Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${toJson(item)}`)}}`;
}

/** `JSON.parse` rounds long integers, so they pass through it as marked text. @param {string} text */
function fromJson(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const mark = `${Math.random()}:`;
  const isExact = (/** @type {string} */ token) =>
    /^-?\d{16,19}$/.test(token) && BigInt.asIntN(64, BigInt(token)) === BigInt(token);
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|[-+.\deE]+/gs, (token) =>
    isExact(token) ? `"${mark}${token}"` : token,
  );
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}
