// The packed form of requests and events, which wasm/src/pack.rs describes.

/** @typedef {import("../builder/host.d.ts").Plain} Plain */

const NUMBER = 0;
const BOOL = 1;
const TEXT = 2;
const NULL = 3;
const ERROR = 4;
const OTHER = 5;
const MIXED = 6;

/** Small requests share these, since making a typed array costs more than filling it. */
const scratch = new Float64Array(1 << 16);
const scratchBytes = new Uint8Array(1 << 18);
let packedCount = 0;
const encoder = new TextEncoder();

/** @param {Plain} cell */
function tagOf(cell) {
  if (typeof cell === "number") return NUMBER;
  if (typeof cell === "string") return TEXT;
  return typeof cell === "boolean" ? BOOL : cell === null ? NULL : OTHER;
}

/** A request, packed. Its numbers and bytes are valid until the next one is made. */
export class Packed {
  #text = "";
  /** @type {Plain[] | undefined} */
  others;
  #size = 0;
  #ordinal = ++packedCount;
  #numbers;

  /** @param {import("../builder/host.d.ts").Request} request */
  constructor({ kind, target, detail, columns }) {
    const room = 6 + columns.length * (2 + 2 * (columns[0]?.length ?? 0));
    this.#numbers = room <= scratch.length ? scratch : new Float64Array(room);
    this.#pair(target, columns.length);
    this.#cell(kind);
    this.#cell(detail);
    for (const cells of columns) this.#column(cells);
  }

  get numbers() {
    return this.#numbers.subarray(0, this.#size);
  }

  get bytes() {
    if (3 * this.#text.length > scratchBytes.length) return encoder.encode(this.#text);
    return scratchBytes.subarray(0, encoder.encodeInto(this.#text, scratchBytes).written);
  }

  /**
   * Adds the rows' fields as columns, in one pass. Declines unless every row has just these fields first, in
   * this order, and each column is all numbers, all bools or all texts.
   * @type {(rows: any[], names: string[]) => boolean}
   */
  addRows(rows, names) {
    const numbers = this.#numbers;
    const start = this.#size;
    const stride = 2 + rows.length;
    if (start + names.length * stride > numbers.length) return false;
    /** @type {string[]} */
    const texts = new Array(names.length).fill("");
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at];
      if (typeof row !== "object" || Array.isArray(row)) return false;
      let column = 0;
      for (const name in row) {
        if (column === names.length || name !== names[column]) break;
        const cell = row[name];
        const head = start + column * stride;
        const tag = tagOf(cell);
        if (at === 0) numbers[head] = tag;
        if (tag > TEXT || numbers[head] !== tag) return false;
        if (typeof cell === "string") {
          // Only at the seams can joining hide half a surrogate pair from the check below.
          if (cell !== "" && (cell.charCodeAt(0) & 0xfc00) === 0xdc00) return false;
          texts[column] += cell;
        }
        numbers[head + 2 + at] =
          typeof cell === "number" ? cell : typeof cell === "string" ? cell.length : cell ? 1 : 0;
        column++;
      }
      if (column < names.length) return false;
    }
    for (let column = 0; column < names.length; column++) {
      numbers[start + column * stride + 1] = rows.length;
      this.#text += texts[column];
    }
    numbers[1] = names.length;
    this.#size += names.length * stride;
    // A row's getter may have sent a request of its own.
    return this.#ordinal === packedCount && this.#text.isWellFormed();
  }

  /** @type {(first: number, second: number) => void} */
  #pair(first, second) {
    this.#numbers[this.#size++] = first;
    this.#numbers[this.#size++] = second;
  }

  /** @param {Plain} cell */
  #cell(cell) {
    const tag = tagOf(cell);
    if (typeof cell === "string") {
      this.#text += cell;
      this.#pair(tag, cell.length);
    } else {
      this.#pair(tag, tag === OTHER ? (this.others ??= []).push(cell) - 1 : Number(cell));
    }
  }

  /** @param {any[]} cells */
  #column(cells) {
    const numbers = this.#numbers;
    const start = this.#size + 2;
    const tag = tagOf(cells[0]);
    let row = 0;
    for (; row < cells.length; row++) {
      const cell = cells[row];
      if (tag === NUMBER && typeof cell === "number") numbers[start + row] = cell;
      else if (tag === TEXT && typeof cell === "string") numbers[start + row] = cell.length;
      else if (tag === BOOL && typeof cell === "boolean") numbers[start + row] = cell ? 1 : 0;
      else break;
    }
    if (row > 0 && row === cells.length) {
      this.#pair(tag, row);
      this.#size += row;
      if (tag === TEXT) this.#text += row === 1 ? cells[0] : cells.join("");
    } else {
      this.#pair(MIXED, cells.length);
      for (const cell of cells) this.#cell(cell);
    }
  }
}

/**
 * A value from serde-wasm-bindgen, with objects for its maps.
 * @param {any} value
 * @returns {any}
 */
export function revive(value) {
  if (value instanceof Map)
    return Object.fromEntries(Array.from(value, ([key, item]) => [key, revive(item)]));
  return Array.isArray(value) ? value.map(revive) : value;
}

/** A number from a `Float64Array` may be boxed, and then costs each row that holds it 16 bytes. */
const unboxed = (/** @type {number} */ number) => ((number | 0) === number ? number | 0 : number);

/** An event, packed. */
class Reader {
  #at = 2;
  #place = 0;

  /**
   * @param {Float64Array} numbers
   * @param {string} text
   * @param {unknown[]} others
   */
  constructor(numbers, text, others) {
    this.numbers = numbers;
    this.text = text;
    this.others = others;
    this.kind = this.#cell(numbers[this.#at++]);
    this.detail = this.#cell(numbers[this.#at++]);
  }

  /** Comes once. */
  columns() {
    const { numbers } = this;
    const columns = new Array(numbers[1] | 0);
    for (let column = 0; column < columns.length; column++) {
      const tag = numbers[this.#at++] | 0;
      const cells = (columns[column] = new Array(numbers[this.#at++] | 0));
      for (let row = 0; row < cells.length; row++)
        cells[row] = this.#cell(tag === MIXED ? numbers[this.#at++] : tag);
    }
    return columns;
  }

  /** @param {number} tag */
  #cell(tag) {
    const number = this.numbers[this.#at++];
    if (tag === NUMBER) return unboxed(number);
    if (tag === TEXT) return this.text.slice(this.#place, (this.#place += number | 0));
    if (tag === BOOL) return number !== 0;
    if (tag === ERROR) return new Error("this cell's computation failed");
    return tag === OTHER ? revive(this.others[number]) : null;
  }
}

/**
 * A large event stays packed, and is unpacked whenever its columns are read. The arrays of a large epoch then
 * die young, one piece at a time, which spares the collector much copying.
 * @param {Float64Array} numbers valid only during this call
 * @param {string} text
 * @param {unknown[]} others
 * @returns {import("../builder/host.d.ts").Event}
 */
export function unpack(numbers, text, others) {
  const reader = new Reader(numbers, text, others);
  const { kind, detail } = reader;
  const target = unboxed(numbers[0]);
  if (numbers.length < 4096) return { kind, target, detail, columns: reader.columns() };
  const kept = numbers.slice();
  return {
    kind,
    target,
    detail,
    get columns() {
      return new Reader(kept, text, others).columns();
    },
  };
}
