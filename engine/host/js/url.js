// URLs, whose query can be changed, and the lists of pairs that queries and headers are.
import { native } from "./native.js";

/** @typedef {Iterable<string[]> | Record<string, unknown>} PairsInit */

export class Pairs {
  /** @type {string[][]} */
  #pairs = [];
  #fold;

  /** @param {PairsInit} init @param {(name: unknown) => string} fold gives the one spelling of a name */
  constructor(init, fold) {
    this.#fold = fold;
    for (const [name, value] of Symbol.iterator in init ? init : Object.entries(init))
      this.append(name, value);
  }

  /** @param {unknown} name @param {unknown} value */
  append(name, value) {
    this.#pairs.push([this.#fold(name), String(value)]);
  }

  /** @param {string} name @param {unknown} value */
  set(name, value) {
    const at = this.#pairs.findIndex(([other]) => other === this.#fold(name));
    this.delete(name);
    this.#pairs.splice(at < 0 ? this.#pairs.length : at, 0, [this.#fold(name), String(value)]);
  }

  /** @param {string} name */
  delete(name) {
    this.#pairs = this.#pairs.filter(([other]) => other !== this.#fold(name));
  }

  /** @param {string} name */
  getAll(name) {
    return this.#pairs.filter(([other]) => other === this.#fold(name)).map(([, value]) => value);
  }

  /** @param {string} name @returns {string | null} */
  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.getAll(name).length > 0;
  }

  /** @param {(value: unknown, name: unknown) => void} visit */
  forEach(visit) {
    for (const [name, value] of this) visit(value, name);
  }

  entries() {
    return this.#pairs.map((pair) => [...pair]).values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }
}

export class URLSearchParams extends Pairs {
  /** @param {string | PairsInit} init */
  constructor(init = "") {
    super(typeof init === "string" ? native.parseQuery(init.replace(/^\?/, "")) : init, String);
  }

  /** @override */
  toString() {
    return native.formatQuery([...this]);
  }
}

export class URL {
  #parts;
  #parsedQuery;

  /** @param {unknown} text @param {unknown} [base] */
  constructor(text, base) {
    try {
      this.#parts = native.parseUrl(String(text), base === undefined ? base : String(base));
    } catch (cause) {
      throw new TypeError("Invalid URL", { cause });
    }
    const { protocol, username, password, host, hostname, port, pathname, hash, origin, search } =
      this.#parts;
    this.searchParams = new URLSearchParams(search);
    this.#parsedQuery = String(this.searchParams);
    // Frozen, so that an assignment which would not reach `href` throws.
    Object.freeze(
      Object.assign(this, { protocol, username, password, host, hostname, port, pathname, hash, origin }),
    );
  }

  get search() {
    const query = String(this.searchParams);
    return query === this.#parsedQuery ? this.#parts.search : query && `?${query}`;
  }

  get href() {
    return `${this.#parts.start}${this.search}${this.#parts.hash}`;
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }
}
