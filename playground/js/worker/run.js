// One run of the notebook's tables: the inspection that steps it, its history, and the edits made by hand.

import * as rw from "rillway";

import { History } from "./history.js";
import { Tap, sources } from "./source.js";
import { valueOf } from "./text.js";

/** @import { Source } from "./source.js" */
/** @import { Edit, Inspection, Row, Table } from "./types.js" */
/** @typedef {{ after: number, table: Table, change: { id?: string, row?: Row } }} Entry */

/** At a high rate an epoch is shorter than a second, so that it has no more rows than this. */
const EPOCH_ROWS = 10_000;
/** How far a run with generated rows goes again after a change of the code. */
const MAX_REPLAYED_ROWS = 500;
const MAX_REPLAYED_TICKS = 200;
/** Smaller times are a recording's own; larger ones are milliseconds on the clock. */
const CLOCK_TIMES = 1e12;

/** Lets the sources' generators, which need only microtasks, hand their rows to the engine. */
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(0);
  });
}

export class Run {
  history = new History();
  /** Whether the inputs had nothing at the last try. */
  isWaiting = false;
  isEnding = false;
  /** @type {unknown} */
  failure;
  /** How many epochs the inputs have given by themselves. */
  ticks = 0;
  /** @type {Entry[]} */
  journal = [];
  #inspection;
  #taps;

  /** The one before it must have started. @param {Table[]} tables @param {Table[]} inputs all that they may come from */
  static async start(tables, inputs) {
    const logs = { errors: rw.errorLog(), lateRows: rw.lateRows() };
    const taps = new Map(
      inputs.flatMap((table) => sources.get(table) ?? []).map((source) => [source, (source.tap = new Tap())]),
    );
    try {
      const options = /** @type {const} */ ({ onError: "continue", editable: true, ancestors: true });
      return new Run(await rw.inspect([...tables, logs.errors, logs.lateRows], options), logs, taps);
    } finally {
      for (const source of taps.keys()) source.tap = undefined;
    }
  }

  /** @param {Inspection} inspection @param {{ errors: Table, lateRows: Table }} logs @param {Map<Source, Tap>} taps */
  constructor(inspection, logs, taps) {
    this.#inspection = inspection;
    this.#taps = taps;
    this.logs = logs;
    this.tables = inspection.tables;
    this.sources = this.tables.flatMap(({ table }) => sources.get(table) ?? []);
  }

  get isDone() {
    return this.#inspection.done;
  }

  /** Whether the epochs' times are the inputs' own. If they are the clock's, the page shows the epochs' numbers. */
  get isRecorded() {
    return this.sources.length === 0 && (this.history.epoch(this.history.last)?.time ?? 0) < CLOCK_TIMES;
  }

  /** The epochs up to the one that is shown, each with what the page calls it. */
  get past() {
    const { history, isRecorded } = this;
    return history.past.map((epoch, at) => ({ ...epoch, stamp: isRecorded ? epoch.time : history.first + at }));
  }

  get #rate() {
    return this.sources.reduce((sum, { pace }) => sum + pace.rate, 0);
  }

  /** How long an epoch takes at normal speed. */
  get epochSeconds() {
    return Math.min(1, EPOCH_ROWS / this.#rate);
  }

  /** Runs the inputs' next epoch, if they have one. */
  async tick() {
    if (this.isDone) return;
    if (this.sources.length > 0 && !this.isEnding) {
      for (const source of this.sources) this.#taps.get(source)?.advance(this.epochSeconds);
      await nextTask();
    }
    this.isWaiting = !(await this.#step());
    if (!this.isWaiting) this.ticks++;
  }

  /** Throws if the row does not fit its table. @param {Table} table @param {Edit} edit */
  edit(table, { id, cells }) {
    this.history.seek(Infinity);
    const old = id === null ? undefined : this.history.rowsOf(table).get(id);
    if (id !== null && old === undefined) throw new Error("a later epoch has deleted that row");
    const typed = cells?.map(([name, text]) => [name, valueOf(text, table.schema[name])]);
    return this.#change(table, { id: id ?? undefined, row: typed && { ...old, ...Object.fromEntries(typed) } });
  }

  /** Ends the inputs, and runs what the buffers still hold. */
  async end() {
    this.history.seek(Infinity);
    this.isEnding = true;
    this.#inspection.end();
    while (await this.#step());
  }

  /**
   * Goes as far as the run before it had gone, with the edits of the tables that both have.
   * @param {Run | undefined} before
   * @param {() => boolean} isWanted False once there is newer code, which this run's functions must not hold up.
   */
  async catchUp(before, isWanted) {
    const reached = before?.isWaiting && this.sources.length === 0 ? Infinity : (before?.ticks ?? 0);
    const ticks = Math.max(1, Math.min(reached, MAX_REPLAYED_TICKS, MAX_REPLAYED_ROWS / this.#rate));
    const entries = before?.journal.filter((entry) => this.tables.some(({ table }) => table === entry.table)) ?? [];
    for (let isLast = false; !isLast && !this.isDone && isWanted();) {
      await this.tick();
      isLast = this.isWaiting || this.ticks >= ticks;
      while (entries.length > 0 && (isLast || entries[0].after <= this.ticks) && !this.isDone) {
        const [{ table, change }] = entries.splice(0, 1);
        await this.#change(table, change);
      }
    }
    if (before && before.history.position < before.history.last) this.history.seek(before.history.position);
  }

  close() {
    this.#inspection.close();
  }

  /** @type {(table: Table, change: Entry["change"]) => Promise<unknown>} */
  #change(table, change) {
    this.#inspection.edit(table, change);
    this.journal.push({ after: this.ticks, table, change });
    return this.#step();
  }

  /** Says whether there was an epoch. */
  async #step() {
    try {
      const epoch = await this.#inspection.step();
      if (epoch) this.history.add(epoch);
      return epoch !== null;
    } catch (error) {
      this.failure ??= error;
      return false;
    }
  }
}
