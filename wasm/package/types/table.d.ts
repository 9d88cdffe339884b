// Tables. `C` maps each column's name to its type.

import type { Anything, Column, Expr, NotNull, Operand, Typed, TypeOf } from "./expression.js";
import type { Behavior, Window } from "./time.js";
import type {
  Datetime,
  DatetimeUtc,
  Duration,
  Flat,
  IsAny,
  Json,
  NdArray,
  Parse,
  Pointer,
  Row,
  Span,
  TypeName,
  Value,
} from "./values.js";

export type AnyColumns = Record<string, any>;
export type Name<C> = keyof C & string;
/** The row that a callback receives. */
export type Fields<C, Id = Pointer> = { readonly [K in keyof C]: Column<C[K], K> } & {
  readonly $id: Expr<Id>;
};
export type Selector<C, T = any> =
  | { [K in Name<C>]: C[K] extends T ? K : never }[Name<C>]
  | ((row: Fields<C>) => IsAny<T> extends true ? Anything : Operand<T>);
export type Update<R> = { id: string; row: R; time: number; diff: number };

export interface RunOptions {
  onError?: "stop" | "continue";
  /** Once it aborts, the run finishes its epoch, flushes, and ends as if its inputs had. */
  signal?: {
    readonly aborted: boolean;
    addEventListener(type: "abort", listener: () => void): void;
  };
  persistence?: { path: string; mode?: "cache"; interval?: string };
}

type Outputs = Record<string, Anything>;
type Made<O> = Flat<{ [K in keyof O as Exclude<K, "$id">]: TypeOf<O[K]> }>;
type With<C, More> = Flat<{ [K in keyof C as K extends keyof More ? never : K]: C[K] } & More>;
type Nullable<C> = { [K in keyof C]: C[K] | null };
type Widened<C, D> = Flat<{ [K in keyof C]: C[K] | (K extends keyof D ? D[K] : never) }>;
type Selected<C, S> = S extends keyof C ? C[S] : S extends (row: never) => infer V ? TypeOf<V> : null;
type ItemOf<T> = T extends readonly (infer Item)[]
  ? Item
  : T extends NdArray
    ? any
    : T extends null
      ? never
      : T;
type Time = number | Duration | Datetime | DatetimeUtc | null;
type Keys<C, D> = IsAny<C | D> extends true ? string : Name<C> & Name<D>;
type On<C, D> =
  | Keys<C, D>
  | readonly Keys<C, D>[]
  | ((left: Fields<C>, right: Fields<D>) => Typed<boolean> | Typed<boolean>[]);
type How = "inner" | "left" | "right" | "outer";
type Side<C, H, Padded> = [Extract<H, Padded | "outer">] extends [never]
  ? Fields<C>
  : Fields<Nullable<C>, Pointer | null>;
type Silence = { inactiveSince: DatetimeUtc; resumedAt: DatetimeUtc | null };
type Lookup = { optional?: boolean; allowMisses?: boolean };
type Found<C, O> = O extends { optional: true } | { allowMisses: true }
  ? Fields<Nullable<C>, Pointer | null>
  : Fields<C>;
type Times<C, D> = { leftTime: Selector<C, Time>; rightTime: Selector<D, Time>; on?: On<C, D> };

export interface Joined<C, D, H> {
  filter(
    condition: (left: Side<C, H, "right">, right: Side<D, H, "left">) => Operand<boolean>,
  ): Joined<C, D, H>;
  select<O extends Outputs>(
    columns: (left: Side<C, H, "right">, right: Side<D, H, "left">) => O,
  ): Table<Made<O>>;
}

export interface Grouped<C> {
  reduce<O extends Outputs>(columns: (row: Fields<C>) => O): Table<Made<O>>;
}

export interface Windowed<C, T, I> {
  reduce<O extends Outputs>(
    columns: (
      row: Fields<C>,
      window: { instance: Expr<I>; start: Expr<T>; end: Expr<T>; location: Expr<T> },
    ) => O,
  ): Table<Made<O>>;
}

declare const columns: unique symbol;

/** Any table with such columns. Comparing this is much cheaper than comparing all of a table's methods. */
export interface TableOf<out C> {
  readonly [columns]: C;
}

export interface Table<C = AnyColumns> extends TableOf<C> {
  readonly schema: { [K in keyof C]: TypeName };

  collect(options?: RunOptions): Promise<Row<C>[]>;
  collectUpdates(options?: RunOptions): Promise<Update<Row<C>>[]>;
  print(options?: RunOptions & { includeId?: boolean }): Promise<void>;
  printUpdates(options?: RunOptions & { includeId?: boolean }): Promise<void>;

  select<O extends Outputs>(columns: (row: Fields<C>) => O): Table<Made<O>>;
  select<K extends Name<C>>(...names: K[]): Table<Flat<Pick<C, K>>>;
  withColumns<O extends Outputs>(columns: (row: Fields<C>) => O): Table<With<C, Made<O>>>;
  without<K extends Name<C>>(...names: K[]): Table<Flat<Omit<C, K>>>;
  rename<const M extends { [K in keyof C]?: string }>(
    names: M & Record<Exclude<keyof M, keyof C>, never>,
  ): Table<Flat<{ [K in keyof C as K extends keyof M ? M[K] & string : K]: C[K] }>>;
  withPrefix<P extends string>(prefix: P): Table<Flat<{ [K in Name<C> as `${P}${K}`]: C[K] }>>;
  withSuffix<S extends string>(suffix: S): Table<Flat<{ [K in Name<C> as `${K}${S}`]: C[K] }>>;
  castToTypes<const M extends { [K in keyof C]?: TypeName }>(
    types: M & Record<Exclude<keyof M, keyof C>, never>,
  ): Table<With<C, { [K in keyof M]: Parse<M[K]> }>>;

  filter<K extends keyof C>(
    check: (row: Fields<C>) => NotNull<K>,
  ): Table<With<C, { [P in K]: NonNullable<C[P]> }>>;
  filter(condition: Selector<C, boolean>): Table<C>;
  split(condition: Selector<C, boolean>): [yes: Table<C>, no: Table<C>];
  flatten<
    K extends Extract<Selector<C, readonly unknown[] | string | Json | NdArray | null>, string>,
    Origin extends string = never,
  >(
    name: K,
    options?: { originId?: Origin },
  ): Table<With<C, { [P in K]: ItemOf<C[P & keyof C]> } & Record<Origin, Pointer>>>;

  pointerFrom(...values: Anything[]): Expr<Pointer>;
  withId(pointer: Selector<C, Pointer>): Table<C>;
  withIdFrom(...values: Selector<C>[]): Table<C>;
  ix<const O extends Lookup = {}>(pointer: Operand<Pointer>, options?: O): Found<C, O>;
  ixRef<const O extends Lookup = {}>(values: readonly Anything[], options?: O): Found<C, O>;

  zip<D>(other: TableOf<D>): Table<With<C, D>>;
  concat<T extends TableOf<Nullable<C>>[]>(...others: T): Table<Widened<C, ColumnsOfTable<T[number]>>>;
  concatReindex: this["concat"];
  updateRows<D extends Nullable<C>>(other: TableOf<D>): Table<Widened<C, D>>;
  updateCells<D extends Partial<Nullable<C>>>(other: TableOf<D>): Table<Widened<C, D>>;
  difference(other: TableOf<unknown>): Table<C>;
  intersect(...others: TableOf<unknown>[]): Table<C>;
  restrict(other: TableOf<unknown>): Table<C>;

  groupBy(...keys: Selector<C>[]): Grouped<C>;
  groupBy(...keys: [...Selector<C>[], { sortBy?: Selector<C> }]): Grouped<C>;
  reduce<O extends Outputs>(columns: (row: Fields<C>) => O): Table<Made<O>>;
  join<D, H extends How = "inner">(
    other: TableOf<D>,
    on?: On<C, D>,
    options?: { how?: H; id?: "left" | "right" },
  ): Joined<C, D, H>;

  sort(
    key: Selector<C>,
    options?: { instance?: Selector<C> },
  ): Table<{ prev: Pointer | null; next: Pointer | null }>;
  diff<K extends Name<C>>(
    time: Selector<C>,
    ...names: K[] | [...K[], { instance?: Selector<C> }]
  ): Table<
    Flat<{
      [P in K as `diff_${P}`]: (NonNullable<C[P]> extends number ? number : Duration) | null;
    }>
  >;
  interpolate(time: Selector<C>, ...names: Name<C>[]): Table<C>;
  deduplicate<const V extends Selector<C>>(options: {
    value: V;
    instance?: Selector<C>;
    acceptor: (current: Value<Selected<C, V>>, previous: Value<Selected<C, V>>) => boolean;
    orderBy?: Selector<C>;
    keep?: "all";
  }): Table<C>;
  topK(
    k: number,
    options: { by: Selector<C>; descending?: boolean; instance?: Selector<C> },
  ): Table<With<C, { rank: number }>>;

  toStream<U extends string = "isUpsert">(options?: { upsertColumn?: U }): Table<With<C, Record<U, boolean>>>;
  streamToTable(isUpsert: Selector<C, boolean>): Table<C>;
  removeRetractions(): Table<C>;
  removeErrors(): Table<C>;
  awaitFutures(): Table<C>;

  windowBy<const T extends Selector<C, Time>, const I extends Selector<C> | undefined = undefined>(
    time: T,
    options: { window: Window; instance?: I | Selector<C>; behavior?: Behavior },
  ): Windowed<C, Selected<C, T>, I extends undefined ? any : Selected<C, I>>;
  intervalJoin<D, H extends How = "inner">(
    other: TableOf<D>,
    options: Times<C, D> & { lowerBound: Span; upperBound: Span; how?: H; behavior?: Behavior },
  ): Joined<C, D, H>;
  windowJoin<D, H extends How = "inner">(
    other: TableOf<D>,
    options: Times<C, D> & { window: Window; how?: H },
  ): Joined<C, D, H>;
  asofJoin<D, H extends How = "left">(
    other: TableOf<D>,
    options: Times<C, D> & { how?: H; direction?: "backward" | "forward" | "nearest"; behavior?: Behavior },
  ): Joined<C, D, H>;
  asofNowJoin<D, H extends "inner" | "left" = "inner">(
    other: TableOf<D>,
    on?: On<C, D>,
    options?: { how?: H; id?: "left" },
  ): Joined<C, D, H>;

  forget(time: Selector<C, Time>, threshold: Span, options?: { markForgettingRecords?: boolean }): Table<C>;
  filterOutResultsOfForgetting(options?: { ensureConsistency?: boolean }): Table<C>;
  buffer(time: Selector<C, Time>, threshold: Span): Table<C>;
  ignoreLate(time: Selector<C, Time>, threshold: Span): Table<C>;
  /** `clock` stands in for `rw.utcNow({ every: "1s" })`. */
  inactivityDetection<const I extends Selector<C> = never>(options: {
    after: string;
    instance?: I;
    clock?: TableOf<{ timestampUtc: DatetimeUtc }>;
  }): Table<Flat<([I] extends [never] ? {} : { instance: Selected<C, I> }) & Silence>>;
}

export type ColumnsOfTable<T> = T extends TableOf<infer C> ? C : never;
/** The rows of a table, as in `RowOf<typeof totals>`. */
export type RowOf<T> = Row<ColumnsOfTable<T>>;

export function iterate<C>(
  step: (table: Table<C>) => TableOf<NoInfer<C>>,
  start: TableOf<C>,
  options?: { limit?: number },
): Table<C>;
export function iterate<T extends Record<string, TableOf<unknown>>>(
  step: (tables: T) => { [K in keyof T]: TableOf<ColumnsOfTable<T[K]>> },
  start: T,
  options?: { limit?: number },
): T;
