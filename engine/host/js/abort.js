// `AbortController` and `AbortSignal`, for `fetch` and runs.
import { native } from "./native.js";

/** @param {string} name @param {string} message */
const named = (name, message) => Object.assign(new Error(message), { name });

/** @type {(signal: AbortSignal, reason: unknown) => void} */
let abort;

export class AbortSignal {
  aborted = false;
  /** @type {unknown} */
  reason;
  /** @type {Set<() => void>} */
  #listeners = new Set();
  /** Watched only while something listens, so that a signal keeps no script alive. */
  #deadline = Infinity;
  #stopWatching = () => {};

  static {
    abort = (signal, reason) => {
      if (signal.aborted) return;
      Object.assign(signal, { aborted: true, reason });
      for (const listener of signal.#listeners) listener();
      signal.#listeners.clear();
    };
  }

  /** @param {number} milliseconds */
  static timeout(milliseconds) {
    const signal = new AbortSignal();
    signal.#deadline = Date.now() + milliseconds;
    return signal;
  }

  /** @param {"abort"} _ @param {() => void} listener */
  addEventListener(_, listener) {
    if (this.#listeners.size === 0 && this.#deadline < Infinity) {
      const timeOut = () => abort(this, named("TimeoutError", "The operation was aborted due to timeout"));
      this.#stopWatching = native.timer(timeOut, this.#deadline - Date.now());
    }
    this.#listeners.add(listener);
  }

  /** @param {"abort"} _ @param {() => void} listener */
  removeEventListener(_, listener) {
    this.#listeners.delete(listener);
    if (this.#listeners.size === 0) this.#stopWatching();
  }
}

export class AbortController {
  signal = new AbortSignal();

  /** @param {unknown} reason */
  abort(reason = named("AbortError", "This operation was aborted")) {
    abort(this.signal, reason);
  }
}
