// The builder's backend on WebAssembly, for Node and for browsers.

import { Instance } from "./instance.js";
import { Packed, revive } from "./wire.js";

/** @typedef {import("../builder/host.d.ts").Backend} Backend */
/**
 * @typedef {object} Platform
 * @property {() => WebAssembly.Module} compile called once, when the engine is first needed
 * @property {(module: WebAssembly.Module) => import("../../engine/exports.d.ts").Exports} instantiate
 * @property {() => Promise<unknown>} pause lets the event loop take a turn
 * @property {string[]} args
 * @property {string} ownFiles
 * @property {{ zone(name: string): Uint8Array }} lent the methods that the module calls
 */

/** How long runs keep the thread before timers, input and painting get a turn. */
const SLICE_MS = 12;
/** `setTimeout` fires at once for anything longer. */
const MAX_DELAY_MS = 2 ** 31 - 1;

let sliceEnd = 0;

const seed = () => BigInt(Math.floor(Math.random() * 2 ** 53));

/** @type {Backend["timer"]} */
function timer(callback, milliseconds) {
  const id = setTimeout(callback, Math.min(milliseconds, MAX_DELAY_MS));
  return () => clearTimeout(id);
}

/**
 * @param {Instance} instance
 * @param {Platform["pause"]} pause
 * @returns {import("../builder/host.d.ts").Run}
 */
function runOn(instance, pause) {
  let wake = () => {};
  /** @param {number} milliseconds */
  const sleep = (milliseconds) =>
    new Promise((resolve) => {
      const cancel = milliseconds === Infinity ? undefined : timer(() => resolve(0), milliseconds);
      wake = () => resolve(cancel?.());
    });
  return {
    async next() {
      for (;;) {
        if (performance.now() > sliceEnd) {
          await pause();
          sliceEnd = performance.now() + SLICE_MS;
        }
        const now = Date.now();
        const again = instance.call((exports) => exports.advance(now));
        const events = instance.takeEvents();
        if (events.length > 0) return events;
        if (again > now) await sleep(again - now);
      }
    },
    send(request) {
      instance.send(new Packed(request));
      wake();
    },
    close() {
      if (instance.isUsable) instance.call((exports) => exports.close());
      instance.release();
      wake();
    },
  };
}

/**
 * @param {Platform} platform
 * @returns {Backend}
 */
export function backendOn({ compile, instantiate, pause, args, ownFiles, lent }) {
  /** @type {WebAssembly.Module | undefined} */
  let module;
  /** @type {Instance | undefined} */
  let checker;
  const newInstance = () => new Instance(instantiate((module ??= compile())), lent);
  return {
    args,
    ownFiles,
    timer,
    print: (text) => console.log(text),
    warn: (text) => console.warn(`warning: ${text}`),
    check(call, shapes) {
      if (!checker?.isUsable) checker = newInstance();
      return revive(checker.call((exports) => exports.check(call, shapes)));
    },
    start(program) {
      const instance = newInstance();
      instance.call((exports) => exports.startRun(program, seed()));
      return runOn(instance, pause);
    },
    engine() {
      const instance = newInstance();
      instance.call((exports) => exports.startLive(seed()));
      return {
        send(request) {
          instance.send(new Packed(request));
          return instance.takeEvents();
        },
        sendRows(request, rows, names) {
          const packed = new Packed(request);
          const fits = packed.addRows(rows, names);
          if (fits) instance.send(packed);
          return fits;
        },
        expect: (cells) => instance.call((exports) => exports.expect(cells)),
        close: () => instance.release(),
      };
    },
  };
}
