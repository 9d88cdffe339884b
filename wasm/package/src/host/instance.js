// One instance of the engine's module. A trap leaves it unusable, so it then refuses all further work.

import { unpack } from "./wire.js";

/** @typedef {import("../builder/host.d.ts").Event} Event */
/** @typedef {import("../../engine/exports.d.ts").Exports} Exports */

export class Instance {
  /** @type {Exports | undefined} */
  #exports;
  /** @type {Event[]} */
  #events = [];
  /** @type {string | undefined} */
  #panic;
  #ending = "the engine is closed";

  /**
   * @param {Exports} exports
   * @param {import("./backend.js").Platform["lent"]} lent
   */
  constructor(exports, lent) {
    this.#exports = exports;
    this.#exports.attach({
      ...lent,
      deliver: (numbers, text, others) => void this.#events.push(unpack(numbers, text, others)),
      panicked: (message) => void (this.#panic = message),
    });
  }

  get isUsable() {
    return this.#exports !== undefined;
  }

  /**
   * @template T
   * @param {(exports: Exports) => T} work
   * @returns {T}
   */
  call(work) {
    if (this.#exports === undefined) throw new Error(this.#ending);
    try {
      return work(this.#exports);
    } catch (cause) {
      // The engine's own errors are of this very class. Any other has cut it off in mid-step.
      if (/** @type {Error} */ (cause).constructor === Error) throw cause;
      // Rust reports a panic before it traps, but not a failed allocation.
      const isFull =
        this.#panic === undefined
          ? /unreachable/i.test(String(cause))
          : /capacity overflow/.test(this.#panic);
      this.#ending = isFull
        ? "the engine ran out of memory (WebAssembly allows it 4 GiB at most) and has lost its state"
        : `the engine failed and has lost its state: ${this.#panic ?? cause}`;
      this.#exports = undefined;
      throw new Error(this.#ending, { cause });
    }
  }

  /** @param {import("./wire.js").Packed} request */
  send({ numbers, bytes, others }) {
    this.call((exports) => exports.send(numbers, bytes, others, Date.now()));
  }

  /** What has been delivered since the last time. */
  takeEvents() {
    const events = this.#events;
    this.#events = [];
    return events;
  }

  /** Leaves the memory to the garbage collector. */
  release() {
    this.#exports = undefined;
  }
}
