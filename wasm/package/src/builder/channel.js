// The exchange with a live engine: requests, the functions that it wants called, and the listeners that have
// to hear of the outcome.

import { backend } from "./backend.js";
import { answerCall } from "./calls.js";
import { columnsOf, rowsOf } from "./rows.js";
import { mistake } from "./site.js";

/** @typedef {import("./host.d.ts").Event} Event */
/** @typedef {import("./host.d.ts").Plain} Plain */
/** @typedef {import("./view.js").Query} Query */

/** How many times in a row listeners may set each other off by writing. */
const MAX_ROUNDS = 10_000;

const closedFunction = () => {
  throw new Error("its view is disposed");
};

export class Channel {
  /** For each open view, what marks it as changed and gives its listeners. @type {Map<number, () => Iterable<() => void>>} */
  views = new Map();
  /** @type {import("./host.d.ts").Engine | undefined} */
  #engine = backend.engine();
  /** @type {Map<number, Query>} */
  #queries = new Map();
  /** @type {Map<number, { fn: (...args: any[]) => unknown, uses: number }>} */
  #functions = new Map();
  /** The calls of listeners that are due. @type {(() => void)[]} */
  #notices = [];
  #isWorking = false;
  #isTelling = false;
  #isProceedDue = false;
  #hasOpenCalls = false;
  #cancelTimer = () => {};
  /** @type {{ resolve(value?: undefined): void, reject(error: unknown): void }[]} */
  #waiters = [];
  /** The first error that came too late for its transaction, until `settled` reports it. @type {unknown[]} */
  #lateError = [];

  /** @type {(kind: string, target: number, detail?: Plain, columns?: Plain[][]) => Event[]} */
  send(kind, target, detail = null, columns = []) {
    if (this.#engine === undefined) throw mistake("the live engine is disposed");
    try {
      return this.#engine.send({ kind, target, detail, columns });
    } catch (error) {
      throw mistake(/** @type {Error} */ (error).message);
    }
  }

  /** @param {number} cells */
  expect(cells) {
    this.#engine?.expect?.(cells);
  }

  /**
   * `before` counts the rows of the same write that went before.
   * @type {(kind: string, target: number, before: number, rows: unknown[], names: string[]) => void}
   */
  sendRows(kind, target, before, rows, names) {
    try {
      if (this.#engine?.sendRows?.({ kind, target, detail: before, columns: [] }, rows, names)) return;
    } catch (error) {
      throw mistake(/** @type {Error} */ (error).message);
    }
    const columns = columnsOf(rows, names, (row, message) => {
      throw mistake(`row ${before + row + 1}: ${message}`);
    });
    this.send(kind, target, before, columns);
  }

  /**
   * For cleaning up, which an engine that is disposed or has failed does not need.
   * @type {(kind: string, target: number, detail?: Plain) => void}
   */
  sendIfOpen(kind, target, detail = null) {
    try {
      this.send(kind, target, detail);
    } catch {
      // Its next use reports that.
    }
  }

  mustBeFree() {
    if (this.#isWorking)
      throw mistake("a user function cannot write to its own live engine, or open a view on it");
  }

  /** @type {(query: Query, program: Plain) => void} */
  open(query, program) {
    this.#queries.set(query.number, query);
    for (const [number, fn] of query.functions) {
      this.#functions.set(number, { fn, uses: (this.#functions.get(number)?.uses ?? 0) + 1 });
    }
    try {
      this.work("open", query.number, program);
    } catch (error) {
      this.close(query);
      throw error;
    }
  }

  /** @param {Query} query */
  close(query) {
    if (!this.#queries.delete(query.number)) return;
    for (const [number] of query.functions) {
      const held = this.#functions.get(number);
      if (held && --held.uses === 0) this.#functions.delete(number);
    }
    this.sendIfOpen("close", query.number);
    if (!query.isPassive) this.#proceedSoon();
  }

  /**
   * Sends a request that sets the engine to work, sees that through, and tells the listeners.
   * @type {(kind: string, target: number, detail?: Plain) => void}
   */
  work(kind, target, detail = null) {
    let failure;
    this.#isWorking = true;
    try {
      for (let events = this.send(kind, target, detail); ; events = this.send("proceed", 0)) {
        failure ??= events.find((event) => event.kind === "failed")?.detail;
        if (!this.#receive(events)) break;
      }
    } finally {
      this.#isWorking = false;
    }
    // Only after the listeners, which may fail or start further calls.
    if (this.#waiters.length > 0) void Promise.resolve().then(() => this.#hasOpenCalls || this.#settle());
    this.#tell();
    if (failure !== undefined) throw mistake(failure);
  }

  /** Calls a listener at once, and only then those that its writes set off. @param {() => void} notice */
  tellNow(notice) {
    const wasTelling = this.#isTelling;
    this.#isTelling = true;
    try {
      notice();
    } finally {
      this.#isTelling = wasTelling;
      if (!this.#isWorking) this.#tell();
    }
  }

  /** @returns {Promise<void>} */
  settled() {
    return new Promise((resolve, reject) => {
      this.#waiters.push({ resolve, reject });
      if (!this.#hasOpenCalls) this.#settle();
    });
  }

  dispose() {
    this.#engine?.close();
    this.#engine = undefined;
    this.#cancelTimer();
    for (const held of [this.views, this.#queries, this.#functions]) held.clear();
    this.#hasOpenCalls = false;
    this.#settle();
  }

  /** Returns whether the engine wanted functions called, and so is not finished. @param {Event[]} events */
  #receive(events) {
    let hasCalls = false;
    /** @type {{ query: Query | undefined, time: number, changes: { row: any, diff: number }[] } | undefined} */
    let epoch;
    for (const event of events) {
      const { kind, target, detail } = event;
      const query = this.#queries.get(target);
      if (kind === "changes" && query) {
        if (epoch?.query !== query || epoch.time !== detail) {
          const { changes } = (epoch = { query, time: detail, changes: [] });
          this.#notices.push(() => this.#queries.has(target) && query.listener?.(changes, detail));
        }
        const { columns } = event;
        const diffs = columns[columns.length - 1];
        const rows = rowsOf(columns, query.node.names, diffs.length);
        for (let at = 0; at < rows.length; at++) epoch.changes.push({ row: rows[at], diff: diffs[at] });
      } else if (kind === "changed") {
        for (const listener of this.views.get(target)?.() ?? []) this.#notices.push(listener);
      } else if (kind === "call") {
        hasCalls = true;
        this.#call(event);
      } else if (kind === "status") {
        this.#hasOpenCalls = target === 1;
        this.#cancelTimer();
        if (detail !== null) this.#cancelTimer = backend.timer(() => this.#proceed(), detail);
      } else if (kind === "lost" && query) {
        query.loss = detail;
        this.close(query);
        backend.warn(detail);
      } else if (kind === "error") {
        this.#failLate(new Error(detail));
      } else if (kind === "warning") {
        backend.warn(detail);
      }
    }
    return hasCalls;
  }

  /** @param {Event} event */
  #call(event) {
    const reply = answerCall(this.#functions.get(event.target)?.fn ?? closedFunction, event);
    if (!(reply instanceof Promise))
      return void this.send(reply.kind, reply.target, reply.detail, reply.columns);
    reply
      .then((request) => {
        this.#engine?.send(request);
        this.#proceedSoon();
      })
      .catch((error) => this.#failLate(error));
  }

  /** Answers that arrive together are worked on together. */
  #proceedSoon() {
    if (this.#isProceedDue) return;
    this.#isProceedDue = true;
    void Promise.resolve().then(() => this.#proceed());
  }

  #proceed() {
    this.#isProceedDue = false;
    try {
      if (this.#engine !== undefined) this.work("proceed", 0);
    } catch (error) {
      this.#failLate(error);
    }
  }

  /** @param {unknown} error */
  #failLate(error) {
    if (this.#lateError.length === 0) this.#lateError.push(error);
    if (this.#waiters.length > 0) this.#settle();
    else backend.warn(`${error}; live.settled() rejects with this`);
  }

  #settle() {
    const waiters = this.#waiters.splice(0);
    const errors = waiters.length > 0 ? this.#lateError.splice(0) : [];
    for (const { resolve, reject } of waiters) {
      if (errors.length > 0) reject(errors[0]);
      else resolve();
    }
  }

  /** A listener that writes adds to the queue, so all hear of epochs in order. One that throws stops no other. */
  #tell() {
    if (this.#isTelling) return;
    this.#isTelling = true;
    const errors = [];
    for (let round = 0; this.#notices.length > 0 && round < MAX_ROUNDS; round++) {
      const notices = this.#notices;
      this.#notices = [];
      for (const notice of notices) {
        try {
          notice();
        } catch (error) {
          errors.push(error);
        }
      }
    }
    this.#isTelling = false;
    if (this.#notices.length > 0)
      throw mistake(`listeners have set each other off ${MAX_ROUNDS} times by writing`);
    if (errors.length > 0) throw errors[0];
  }
}
