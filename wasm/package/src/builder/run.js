// A run, as the script sees it: the engine works elsewhere and sends events, which are handled here in order.

import { backend } from "./backend.js";
import { answerCall } from "./calls.js";
import { Feed } from "./feed.js";
import { optionsOf } from "./plain.js";
import { programOf } from "./record.js";
import { rowsOf } from "./rows.js";
import { mistake } from "./site.js";

/** @typedef {import("./host.d.ts").Event} Event */
/** @typedef {import("./record.js").Node} Node */
/** @typedef {{ id: string, row: Record<string, any>, time: number, diff: number }} Update */
/** What a script output does with its events. A promise holds the run back. */
/** @typedef {{ receive(event: Event): unknown, end?: () => unknown }} Listener */

/** The outputs that the next `rw.run` will run. @type {Node[]} */
export const outputs = [];

/** Runs the outputs that were declared since the last run. @param {unknown} [options] */
export async function run(options) {
  if (outputs.length === 0) backend.warn("rw.run() has nothing to run: no table is written or subscribed to");
  await execute(outputs.splice(0), options);
}

/** For a host to call when the script has ended. */
export function warnOfIdleOutputs() {
  for (const { call } of outputs.slice(0, 1))
    backend.warn(`the output at ${call.site} has done nothing, because no \`await rw.run()\` followed it`);
}

/**
 * The updates of a `changes` event, whose last two columns are the ids and the diffs.
 * @param {Event} event
 * @param {string[]} names
 * @returns {Update[]}
 */
export function updatesOf({ detail: time, columns }, names) {
  const [ids, diffs] = columns.slice(names.length);
  return rowsOf(columns, names, diffs.length).map((row, at) => ({ id: ids[at], row, time, diff: diffs[at] }));
}

/**
 * @param {Node[]} sinks
 * @param {unknown} options
 */
export async function execute(sinks, options) {
  const { signal, ...settings } = optionsOf(options);
  if (signal !== undefined && typeof signal?.addEventListener !== "function")
    throw mistake('the option "signal" must be an AbortSignal');
  const { program, handles } = programOf(sinks, settings);
  const running = new Running(program, handles, (warning) => backend.warn(warning));
  const stop = () => running.send({ kind: "stop", target: 0, detail: null, columns: [] });
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  await running.finish().finally(() => signal?.removeEventListener("abort", stop));
  for (const sink of sinks) for (const { value } of sink.handles) await value.end?.();
}

export class Running {
  /** @type {Map<number, Feed>} */
  #feeds = new Map();
  #over = false;
  /** Ends the wait for events, when the script fails. @type {(error: unknown) => void} */
  #interrupt = () => {};
  /** @type {{ error: unknown } | undefined} */
  #failure;

  /**
   * @param {any} program
   * @param {Map<number, any>} handles
   * @param {(warning: string) => unknown} warn
   */
  constructor(program, handles, warn) {
    try {
      this.engine = backend.start(program, handles);
    } catch (error) {
      throw mistake(/** @type {Error} */ (error).message);
    }
    this.handles = handles;
    this.warn = warn;
  }

  async finish() {
    try {
      for (;;) {
        for (const event of await this.#next()) {
          if (event.kind === "done") return;
          const pending = this.#handle(event);
          if (pending) await pending;
        }
      }
    } finally {
      this.#over = true;
      for (const feed of this.#feeds.values()) feed.close();
      this.engine.close();
    }
  }

  /** @returns {Promise<Event[]>} */
  #next() {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure.error;
      this.#interrupt = reject;
      this.engine.next().then(resolve, reject);
    });
  }

  /** @param {unknown} error */
  fail = (error) => {
    this.#failure ??= { error };
    this.#interrupt(error);
  };

  /** @param {import("./host.d.ts").Request} request */
  send = (request) => {
    if (!this.#over) this.engine.send(request);
  };

  /** @param {Event} event */
  #handle(event) {
    const { kind, target, detail } = event;
    switch (kind) {
      case "call": {
        const reply = answerCall(this.handles.get(target), event);
        return reply instanceof Promise ? void reply.then(this.send).catch(this.fail) : this.send(reply);
      }
      case "feedStart": {
        const feed = new Feed(this.handles.get(target), (kind, detail, columns) =>
          this.send({ kind, target, detail, columns }),
        );
        this.#feeds.set(target, feed);
        return void feed.pump().catch(this.fail);
      }
      case "taken":
        return this.#feeds.get(target)?.taken(detail);
      case "warning":
        return void this.warn(detail);
      default:
        return /** @type {Listener} */ (this.handles.get(target)).receive(event);
    }
  }
}
