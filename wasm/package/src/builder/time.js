// Windows, behaviors and the clock. The engine checks their options where they are used, against the time's type.

import { selected } from "./callback.js";
import { merging } from "./functions.js";
import { feedOf } from "./io.js";
import { optionsOf } from "./plain.js";
import { Fields } from "./record.js";
import { mistake } from "./site.js";
import { Setting, derive, sideOf } from "./table.js";

/** @param {string} kind */
const setting = (kind) => (/** @type {unknown} */ options) =>
  new Setting({ kind, options: new Fields(optionsOf(options)) });

export const tumbling = setting("tumbling");
export const sliding = setting("sliding");
export const commonBehavior = setting("common");
export const exactlyOnceBehavior = setting("exactlyOnce");

/** @param {unknown} given */
export function session(given) {
  const { predicate, ...options } = optionsOf(given);
  return setting("session")({
    ...options,
    predicate: predicate === undefined ? undefined : merging(predicate),
  });
}

/** @param {unknown} given */
export function intervalsOver(given) {
  const { at, ...options } = optionsOf(given);
  if (!Array.isArray(at) || at.length !== 2) throw mistake('the option "at" must be [table, selector]');
  const window = setting("intervalsOver")({ ...options, at: selected(at[1], sideOf(at[0], 1)) });
  window.tables.push(at[0]);
  return window;
}

/** A one-row table of the time. `clock` replaces the real one: each of its items is one tick. @param {unknown} [given] */
export function utcNow(given) {
  const { clock, every = "1m" } = optionsOf(given, ["every", "clock"]);
  if (clock === undefined) return derive("input", [], { kind: "clock", target: null, options: { every } });
  const options = { schema: { key: "int", timestampUtc: "datetimeUtc" }, primaryKey: ["key"] };
  return feedOf(clock, options, (timestampUtc) => ({ key: 0, timestampUtc })).without("key");
}
