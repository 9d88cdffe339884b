// The globals that scripts know from Node and browsers, and QuickJS lacks.
import { AbortController, AbortSignal } from "./abort.js";
import { console } from "./console.js";
import { Headers, Response, fetch } from "./fetch.js";
import { describeError, inspect } from "./inspect.js";
import { native } from "./native.js";
import { TextDecoder, TextEncoder } from "./text.js";
import { URL, URLSearchParams } from "./url.js";

/** What cancels each pending timer. @type {Map<number, () => void>} */
const timers = new Map();
let lastTimer = 0;

/** @param {boolean} repeats */
const scheduler =
  (repeats) =>
  /** @param {(...args: unknown[]) => void} callback @param {unknown} delay @param {unknown[]} args */
  (callback, delay = 0, ...args) => {
    if (typeof callback !== "function") throw new TypeError("a timer's callback must be a function");
    const id = ++lastTimer;
    const arm = () => timers.set(id, native.timer(fire, Math.max(Number(delay) || 0, repeats ? 1 : 0)));
    const fire = () => {
      if (repeats) arm();
      else timers.delete(id);
      callback(...args);
    };
    arm();
    return id;
  };

/** @param {number} id */
function clear(id) {
  timers.get(id)?.();
  timers.delete(id);
}

Object.assign(globalThis, {
  console,
  setTimeout: scheduler(false),
  setInterval: scheduler(true),
  clearTimeout: clear,
  clearInterval: clear,
  AbortController,
  AbortSignal,
  Headers,
  Response,
  TextDecoder,
  TextEncoder,
  URL,
  URLSearchParams,
  fetch,
});

const MISSING_EXPORT = /Could not find export ('.*') in module 'rillway:.*'/;
const HOW_TO_IMPORT = '"rillway" has no export $1; write `import * as rw`, or for a type `import type`';

/** @param {unknown} thrown */
export const describeUncaught = (thrown) =>
  thrown instanceof Error
    ? describeError(thrown).replace(MISSING_EXPORT, HOW_TO_IMPORT)
    : `Uncaught ${inspect(thrown)}`;
