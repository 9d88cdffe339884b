// Expressions. Operands may be nullable here, because a null check can rule nulls out in ways that only the
// engine follows; it refuses the rest when the table is built.

import type {
  Accepted,
  Datetime,
  DatetimeUtc,
  Duration,
  IsAny,
  Json,
  NdArray,
  Parse,
  Pointer,
  TypeName,
  TypeOfValue,
} from "./values.js";

declare const type: unique symbol;
declare const narrows: unique symbol;

export interface Typed<out T> {
  readonly [type]: T;
}

type Of<T> = Typed<T | null>;
/** An expression of that type, or a value that stands for one. */
export type Operand<T> = Typed<T | null> | Accepted<T>;
export type Anything = Typed<any> | null | boolean | number | bigint | string | object;
export type TypeOf<V> = IsAny<V> extends true ? any : V extends Typed<infer T> ? T : TypeOfValue<V>;

type Instant = Datetime | DatetimeUtc;
type Same<T> = NonNullable<T>;
type When<T, Kind, Then> = IsAny<T> extends true ? any : Same<T> extends Kind ? Then : never;
type Item<T, K> =
  IsAny<T> extends true
    ? any
    : T extends Json
      ? Json
      : T extends readonly unknown[]
        ? K extends keyof T
          ? Exclude<T[K], undefined>
          : T[number]
        : any;

/** A check that `filter` can use to take the null out of a column's type. */
export interface NotNull<Name> extends Expr<boolean> {
  readonly [narrows]: Name;
}

export interface Column<T, Name> extends Expr<T> {
  isNotNull(): NotNull<Name>;
}

export interface Expr<T = any> extends Typed<T> {
  add(other: When<T, number | string | NdArray, Operand<Same<T>>>): Expr<Same<T>>;
  add(other: When<T, Instant | Duration, Operand<Duration>>): Expr<Same<T>>;
  add<I extends Instant>(this: Of<Duration>, other: Of<I>): Expr<I>;
  sub(other: When<T, number | NdArray, Operand<Same<T>>>): Expr<Same<T>>;
  sub(other: When<T, Instant, Of<Same<T>> | Date | `${number}-${number}-${string}`>): Expr<Duration>;
  sub(other: When<T, Instant | Duration, Operand<Duration>>): Expr<Same<T>>;
  mul(other: When<T, number | string | Duration | NdArray, Operand<number>>): Expr<Same<T>>;
  mul<U extends string | Duration>(this: Of<number>, other: Of<U>): Expr<U>;
  div(other: When<T, number | Duration, Operand<number>>): Expr<Same<T>>;
  div(this: Of<Duration>, other: Operand<Duration>): Expr<number>;
  floorDiv: this["div"];
  mod(other: When<T, number | Duration, Operand<Same<T>>>): Expr<Same<T>>;
  pow(this: Of<number>, other: Operand<number>): Expr<number>;
  neg(this: Of<number | Duration>): Expr<Same<T>>;
  abs(this: Of<number | Duration>): Expr<Same<T>>;
  matmul(this: Of<NdArray>, other: Operand<NdArray>): Expr<NdArray>;

  eq(other: Operand<Same<T>> | null): Expr<boolean>;
  ne(other: Operand<Same<T>> | null): Expr<boolean>;
  lt(other: Operand<Same<T>>): Expr<boolean>;
  le(other: Operand<Same<T>>): Expr<boolean>;
  gt(other: Operand<Same<T>>): Expr<boolean>;
  ge(other: Operand<Same<T>>): Expr<boolean>;
  and(other: When<T, boolean | number, Operand<Same<T>>>): Expr<Same<T>>;
  or(other: When<T, boolean | number, Operand<Same<T>>>): Expr<Same<T>>;
  xor(other: When<T, boolean | number, Operand<Same<T>>>): Expr<Same<T>>;
  not(this: Of<boolean>): Expr<boolean>;
  isNull(): Expr<boolean>;
  isNotNull(): Expr<boolean>;
  isIn(values: readonly (Operand<Same<T>> | null)[] | ReadonlySet<Accepted<T>>): Expr<boolean>;

  cast<const N extends TypeName>(type: N): Expr<Parse<N>>;
  declareType<const N extends TypeName>(type: N): Expr<Parse<N>>;
  at<const K extends Operand<number | string>>(
    this: Of<Json | NdArray | unknown[]>,
    key: K,
  ): Expr<Item<Same<T>, K>>;
  get<const K extends Operand<number | string>, D extends Anything = null>(
    this: Of<Json | NdArray | unknown[]>,
    key: K,
    fallback?: D,
  ): Expr<Same<T> extends Json ? Json : Item<Same<T>, K> | TypeOf<D>>;
  asInt(this: Of<Json>): Expr<number | null>;
  asFloat(this: Of<Json>): Expr<number | null>;
  asString(this: Of<Json>): Expr<string | null>;
  asBool(this: Of<Json>): Expr<boolean | null>;

  readonly str: Only<T, string, StringMethods>;
  readonly num: Only<T, number, NumberMethods<T>>;
  readonly dt: Only<T, Instant, DatetimeMethods<Same<T>>> &
    Only<T, Duration, DurationMethods> &
    Only<T, number, TimestampMethods> &
    Only<T, string, { strptime: Strptime }>;
}

type Only<T, Kind, Methods> = IsAny<T> extends true ? Methods : [Same<T>] extends [Kind] ? Methods : unknown;
type Text = Operand<string>;
type Int = Operand<number>;
type Unit = "s" | "ms" | "us" | "ns";

interface Parser<T, Options = {}> {
  (options?: Options & { optional?: false }): Expr<T>;
  (options: Options & { optional: boolean }): Expr<T | null>;
}

interface StringMethods extends Record<
  "lower" | "upper" | "title" | "swapCase" | "reversed",
  () => Expr<string>
> {
  len(): Expr<number>;
  strip(characters?: Text): Expr<string>;
  replace(old: Text, replacement: Text, count?: Int): Expr<string>;
  count(part: Text, start?: Int | null, end?: Int | null): Expr<number>;
  find(part: Text, start?: Int | null, end?: Int | null): Expr<number>;
  rfind(part: Text, start?: Int | null, end?: Int | null): Expr<number>;
  slice(start: Int, end?: Int): Expr<string>;
  startsWith(prefix: Text): Expr<boolean>;
  endsWith(suffix: Text): Expr<boolean>;
  removePrefix(prefix: Text): Expr<string>;
  removeSuffix(suffix: Text): Expr<string>;
  split(separator: Text): Expr<string[]>;
  contains(part: Text): Expr<boolean>;
  matches(pattern: Text): Expr<boolean>;
  parseInt: Parser<number>;
  parseFloat: Parser<number>;
  parseBool: Parser<boolean, { trueValues?: readonly string[]; falseValues?: readonly string[] }>;
}

interface NumberMethods<T> {
  abs(): Expr<Same<T>>;
  round(decimals?: Int): Expr<Same<T>>;
  fillNa(value: Int): Expr<number>;
}

type Part =
  "year" | "month" | "day" | "weekday" | "hour" | "minute" | "second" | `${"milli" | "micro" | "nano"}second`;

interface DatetimeMethods<T> extends Record<Part, () => Expr<number>> {
  timestamp(unit?: Unit): Expr<number>;
  strftime(format: Text): Expr<string>;
  floor(duration: Operand<Duration>): Expr<T>;
  round(duration: Operand<Duration>): Expr<T>;
  toUtc(zone: Text): Expr<DatetimeUtc>;
  toNaiveInTimezone(zone: Text): Expr<Datetime>;
  addDurationInTimezone(duration: Operand<Duration>, zone: Text): Expr<Datetime>;
  subtractDurationInTimezone(duration: Operand<Duration>, zone: Text): Expr<Datetime>;
  subtractDateTimeInTimezone(other: Operand<Datetime>, zone: Text): Expr<Duration>;
}

type DurationMethods = Record<`${Exclude<Part, "year" | "month" | "weekday"> | "week"}s`, () => Expr<number>>;

interface TimestampMethods {
  fromTimestamp(unit: Unit): Expr<Datetime>;
  utcFromTimestamp(unit: Unit): Expr<DatetimeUtc>;
  toDuration(unit: Text): Expr<Duration>;
}

interface Strptime {
  (format: `${string}%${"z" | ":z" | "Z"}${string}`): Expr<DatetimeUtc>;
  (format: Text, containsTimezone: true): Expr<DatetimeUtc>;
  (format: Text, containsTimezone?: false): Expr<Datetime>;
}

/** Text among datetimes, durations, pointers or JSON is read as one of those. */
type Common<T> = [Extract<T, Instant | Duration | Pointer | Json>] extends [never] ? T : Exclude<T, string>;

export function lit<V extends Anything>(value: V): Expr<TypeOfValue<V>>;
export function lit<const N extends TypeName>(value: Accepted<Parse<N>>, type: N): Expr<Parse<N>>;
export function ifElse<A extends Anything, B extends Anything>(
  condition: Operand<boolean>,
  then: A,
  otherwise: B,
): Expr<Common<TypeOf<A> | TypeOf<B>>>;
export function coalesce<A extends Anything[], Last extends Anything>(
  ...values: [...A, Last]
): Expr<Common<Same<TypeOf<A[number]>> | TypeOf<Last>>>;
declare function require_<V extends Anything>(value: V, ...present: Anything[]): Expr<TypeOf<V> | null>;
export { require_ as require };
export function unwrap<V extends Anything>(value: V): Expr<Same<TypeOf<V>>>;
export function fillError<A extends Anything, B extends Anything>(
  value: A,
  fallback: B,
): Expr<Common<TypeOf<A> | TypeOf<B>>>;
export function makeTuple<A extends Anything[]>(...items: A): Expr<{ [I in keyof A]: TypeOf<A[I]> }>;
export function makeObject(fields: Record<string, Anything>): Expr<Json>;
