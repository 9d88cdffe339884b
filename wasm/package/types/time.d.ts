// Windows, behaviors and the clock.

import type { Selector, Table } from "./table.js";
import type { DatetimeUtc, Span } from "./values.js";

declare const setting: unique symbol;

export interface Window {
  readonly [setting]: "window";
}

export interface Behavior {
  readonly [setting]: "behavior";
}

export function tumbling(options: { duration: Span; origin?: Span | Date }): Window;
export function sliding(
  options: { hop: Span; origin?: Span | Date } & ({ duration: Span } | { ratio: number }),
): Window;
export function session(
  options: { maxGap: Span } | { predicate: (earlier: any, later: any) => boolean },
): Window;
export function intervalsOver<C>(options: {
  at: readonly [Table<C>, Selector<NoInfer<C>>];
  lowerBound: Span;
  upperBound: Span;
  isOuter?: boolean;
}): Window;

export function commonBehavior(options?: { delay?: Span; cutoff?: Span; keepResults?: boolean }): Behavior;
export function exactlyOnceBehavior(options?: { shift?: Span }): Behavior;

/** A one-row table of the time. `every` is `"1m"` if left out. Each item of `clock` replaces one real tick. */
export function utcNow(options?: {
  every?: string;
  clock?: Iterable<Date | string> | AsyncIterable<Date | string>;
}): Table<{ timestampUtc: DatetimeUtc }>;
