// The packed form of requests and events, which wasm/src/pack.rs describes.

/** @typedef {import("../builder/host.d.ts").Plain} Plain */

const [NUMBER, BOOL, TEXT, NULL, ERROR, OTHER, MIXED] = [0, 1, 2, 3, 4, 5, 6];

/** Small requests share one array, since making a typed array costs more than filling it. */
const scratch = new Float64Array(1 << 15);

/** @param {Plain} cell */
function tagOf(cell) {
  if (typeof cell === "number") return NUMBER;
  if (typeof cell === "string") return TEXT;
  return typeof cell === "boolean" ? BOOL : cell === null ? NULL : OTHER;
}

/** A request, packed. Its numbers are valid until the next one is made. */
export class Packed {
  text = "";
  /** @type {Plain[] | undefined} */
  others;
  #size = 0;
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

  /** @type {(first: number, second: number) => void} */
  #pair(first, second) {
    this.#numbers[this.#size++] = first;
    this.#numbers[this.#size++] = second;
  }

  /** @param {Plain} cell */
  #cell(cell) {
    const tag = tagOf(cell);
    if (typeof cell === "string") {
      this.text += cell;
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
    if (tag === NUMBER) for (; typeof cells[row] === "number"; row++) numbers[start + row] = cells[row];
    if (tag === BOOL) for (; typeof cells[row] === "boolean"; row++) numbers[start + row] = cells[row] ? 1 : 0;
    if (tag === TEXT) for (; typeof cells[row] === "string"; row++) numbers[start + row] = cells[row].length;
    if (row > 0 && row === cells.length) {
      this.#pair(tag, row);
      this.#size += row;
      if (tag === TEXT) this.text += row === 1 ? cells[0] : cells.join("");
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
  if (value instanceof Map) return Object.fromEntries(Array.from(value, ([key, item]) => [key, revive(item)]));
  return Array.isArray(value) ? value.map(revive) : value;
}

/**
 * @param {Float64Array} numbers
 * @param {string} text
 * @param {unknown[]} others
 * @returns {import("../builder/host.d.ts").Event}
 */
export function unpack(numbers, text, others) {
  let at = 2;
  let place = 0;
  /** @param {number} tag */
  const cell = (tag) => {
    const number = numbers[at++];
    switch (tag) {
      case NUMBER:
        return number;
      case TEXT:
        return text.slice(place, (place += number));
      case BOOL:
        return number !== 0;
      case ERROR:
        return new Error("this cell could not be computed; rw.errorLog() says why");
      default:
        return tag === OTHER ? revive(others[number]) : null;
    }
  };
  const kind = cell(numbers[at++]);
  const detail = cell(numbers[at++]);
  const columns = new Array(numbers[1]);
  for (let column = 0; column < columns.length; column++) {
    const tag = numbers[at++];
    const cells = (columns[column] = new Array(numbers[at++]));
    for (let row = 0; row < cells.length; row++) cells[row] = cell(tag === MIXED ? numbers[at++] : tag);
  }
  return { kind, target: numbers[0], detail, columns };
}
