// Evaluates code cells in order, and again only those whose text changed or that use a name of one that ran again.

import * as rw from "rillway";

import { Source } from "./source.js";
import { analyse, execute } from "./syntax.js";
import { describe, shortened } from "./text.js";

/** @import { Cell, Problem, Table } from "./types.js" */

const MAX_LOG_LINES = 50;
const GIVEN_NAMES = ["rw", "generate"];

/** By the number in their file name. @type {Map<number, Evaluation>} */
const evaluations = new Map();
let lastNumber = 0;

/** The cells' frames in a stack trace or a message, innermost first. @param {string} text */
function placesIn(text) {
  return [...text.matchAll(/\bcell-(\d+):(\d+)/g)].flatMap(([, number, line]) => {
    const evaluation = evaluations.get(Number(number));
    return evaluation ? [{ evaluation, line: Number(line) }] : [];
  });
}

/** The cell that is running. Its code may be inside a helper of an earlier cell, so it is the outermost. */
const running = () => placesIn(new Error().stack ?? "").at(-1)?.evaluation;

/** @param {string} site as the package gives it */
export function placeOf(site) {
  const [place] = placesIn(site);
  return place && { cell: place.evaluation.cell.id, line: place.line };
}

/** @param {unknown} error */
export const messageOf = (error) =>
  shortened((error instanceof Error ? error.message : describe(error)).replace(/ \(at cell-\d+:\d+\)/g, ""));

/** @type {(make: (...args: any[]) => Table) => (...args: unknown[]) => Table} */
const noted =
  (make) =>
  (...args) => {
    const table = make(...args);
    return running()?.admit(table, typeof Object(args[0]).next === "function") ?? table;
  };

const given = {
  rw: Object.freeze({
    ...rw,
    tableFromMarkdown: noted(rw.tableFromMarkdown),
    tableFromRows: noted(rw.tableFromRows),
    io: { ...rw.io, fromIterable: noted(rw.io.fromIterable) },
  }),
  generate: noted((options, makeRow) => new Source(options, makeRow).table),
};

rw.onPrint((table, updates) => void running()?.printed.push({ table, updates }));

/** One run of one cell. */
export class Evaluation {
  number = ++lastNumber;
  /** @type {{ table: Table, updates: boolean }[]} */
  printed = [];
  /** The input tables that it made, in order. @type {Table[]} */
  inputs = [];
  /** @type {string[]} */
  log = [];
  /** @type {string[]} */
  declares = [];
  /** @type {Set<string>} */
  mentions = new Set();
  /** @type {Record<string, unknown>} */
  variables = {};
  /** @type {Problem | null} */
  problem = null;
  #isSingleUse = false;
  /** What it logged by itself, before any run called its functions. @type {string[] | undefined} */
  #ownLog;
  #owners;
  #workbook;

  /**
   * @param {Cell} cell
   * @param {Map<string, Evaluation>} owners the earlier cells' names
   * @param {Workbook} workbook
   */
  constructor(cell, owners, workbook) {
    this.cell = cell;
    this.#owners = new Map();
    this.#workbook = workbook;
    evaluations.set(this.number, this);
    this.finished = this.#run(owners).catch((error) => {
      const own = placesIn(`${error?.message} ${error?.stack}`).find(({ evaluation }) => evaluation === this);
      const message = error?.loc ? messageOf(error).replace(/ \(\d+:\d+\)$/, "") : messageOf(error);
      this.problem = { cell: cell.id, line: error?.loc?.line ?? own?.line ?? null, message };
    });
  }

  /** @type {(cell: Cell, owners: Map<string, Evaluation>) => boolean} */
  isCurrent(cell, owners) {
    return (
      !this.#isSingleUse &&
      cell.source === this.cell.source &&
      [...this.mentions].every((name) => owners.get(name) === this.#owners.get(name))
    );
  }

  /** @returns {[string, Table][]} */
  get named() {
    return Object.entries(this.variables).flatMap(([name, value]) => (rw.isTable(value) ? [[name, value]] : []));
  }

  /** All that it named or printed. */
  get tables() {
    return this.problem ? [] : [...this.named.map(([, table]) => table), ...this.printed.map(({ table }) => table)];
  }

  resetLog() {
    this.log = this.#ownLog ??= this.log;
  }

  /** What it printed, or else the last table that it named. */
  get shown() {
    if (this.problem) return [];
    return this.printed.length > 0
      ? this.printed
      : this.named.slice(-1).map(([, table]) => ({ table, updates: false }));
  }

  /** @param {Table} table @param {boolean} readsOnce whether it comes from an iterator, which one run uses up */
  admit(table, readsOnce) {
    this.#isSingleUse ||= readsOnce;
    this.inputs.push(table);
    return this.#workbook.replaceInput?.(this.cell.id, this.inputs.length - 1) ?? table;
  }

  /** @param {Map<string, Evaluation>} owners */
  async #run(owners) {
    const { declares, lines, mentions } = analyse(this.cell.source);
    this.mentions = mentions;
    this.#owners = new Map([...owners].filter(([name]) => mentions.has(name)));
    const taken = declares.find((name) => owners.has(name) || GIVEN_NAMES.includes(name));
    if (taken) {
      const message = `the name ${taken} is taken: the cells of a notebook are one module`;
      throw Object.assign(new SyntaxError(message), { loc: { line: lines.get(taken) } });
    }
    this.declares = declares;
    const write = (/** @type {unknown[]} */ ...values) => {
      this.log = [...this.log.slice(1 - MAX_LOG_LINES), shortened(values.map(describe).join(" "))];
      this.#workbook.onLog?.();
    };
    const scope = {
      __proto__: null,
      ...given,
      console: { log: write, info: write, debug: write, warn: write, error: write },
    };
    for (const [name, owner] of this.#owners) {
      const get = () => {
        throw new Error(`${name} comes from a cell that has an error`);
      };
      Object.defineProperty(scope, name, Object.getOwnPropertyDescriptor(owner.variables, name) ?? { get });
    }
    this.variables = await execute(this.cell.source, declares, scope, `cell-${this.number}`);
  }
}

export class Workbook {
  /** By cell. @type {Map<number, Evaluation>} */
  #kept = new Map();
  #turn = 0;
  /** @type {(() => void) | undefined} */
  onLog;
  /** Gives a table to use in place of a cell's nth input. @type {((cell: number, nth: number) => Table | undefined) | undefined} */
  replaceInput;

  /**
   * Gives nothing if a later call has overtaken this one.
   * @param {Cell[]} cells
   */
  async evaluate(cells) {
    const turn = ++this.#turn;
    /** @type {Map<string, Evaluation>} */
    const owners = new Map();
    const done = [];
    for (const id of this.#kept.keys()) if (!cells.some((cell) => cell.id === id)) this.#forget(id);
    for (const cell of cells) {
      let evaluation = this.#kept.get(cell.id);
      if (!evaluation?.isCurrent(cell, owners)) {
        this.#forget(cell.id);
        this.#kept.set(cell.id, (evaluation = new Evaluation(cell, owners, this)));
      }
      await evaluation.finished;
      if (turn !== this.#turn) return undefined;
      for (const name of evaluation.declares) owners.set(name, evaluation);
      evaluation.resetLog();
      done.push(evaluation);
    }
    return done;
  }

  clear() {
    for (const id of this.#kept.keys()) this.#forget(id);
  }

  /** @param {number} id */
  #forget(id) {
    evaluations.delete(this.#kept.get(id)?.number ?? 0);
    this.#kept.delete(id);
  }
}
