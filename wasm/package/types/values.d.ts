// Column types. Most are their JavaScript types. Those that JavaScript holds as text or as nested arrays have a
// marker, so that their methods can be told apart; `Value` turns a marker into what rows hold.

declare const marker: unique symbol;

interface Marked<Name> {
  readonly [marker]: Name;
}

export interface Datetime extends Marked<"datetime"> {}
export interface DatetimeUtc extends Marked<"datetimeUtc"> {}
export interface Duration extends Marked<"duration"> {}
export interface Pointer extends Marked<"pointer"> {}
export interface Json extends Marked<"json"> {}
export interface NdArray extends Marked<"array"> {}

export type JsonValue = null | boolean | number | string | JsonValue[] | { [key: string]: JsonValue };
export type NestedNumbers = (number | NestedNumbers)[];

interface Named {
  /** An int beyond ±2^53 is a bigint at run time. */
  int: number;
  float: number;
  bool: boolean;
  string: string;
  bytes: Uint8Array;
  datetime: Datetime;
  datetimeUtc: DatetimeUtc;
  duration: Duration;
  json: Json;
  any: any;
  pointer: Pointer;
  "array<int>": NdArray;
  "array<float>": NdArray;
}

type Suffix = "" | "?" | "[]" | "[]?" | `?[]${string}` | `[][]${string}` | `[]?[]${string}`;
export type TypeName = `${keyof Named}${Suffix}` | `[${string}` | readonly TypeName[];
export type Schema = { readonly [column: string]: TypeName };

/** The column type that a name such as `"int?"` spells. */
export type Parse<N> = N extends keyof Named
  ? Named[N]
  : N extends `${infer Inner}?`
    ? Parse<Inner> | null
    : N extends `${infer Item}[]`
      ? Parse<Item>[]
      : N extends readonly unknown[]
        ? number extends N["length"]
          ? any
          : { -readonly [I in keyof N]: Parse<N[I]> }
        : any;

export type Flat<T> = { -readonly [K in keyof T]: T[K] } & {};
export type ColumnsOf<S> = Flat<{ [K in keyof S]: Parse<S[K]> }>;
export type IsAny<T> = 0 extends 1 & T ? true : false;

/** What a cell of that type is in a row. */
export type Value<T> =
  IsAny<T> extends true
    ? any
    : T extends Json
      ? JsonValue
      : T extends NdArray
        ? NestedNumbers
        : T extends Marked<string>
          ? string
          : T extends readonly unknown[]
            ? { [I in keyof T]: Value<T[I]> }
            : T;

/** What may be written into a cell of that type. */
export type Accepted<T> =
  IsAny<T> extends true
    ? any
    : T extends number
      ? number | bigint
      : T extends DatetimeUtc
        ? string | Date
        : T extends NdArray
          ? NestedNumbers | ArrayLike<number | bigint>
          : T extends readonly unknown[]
            ? { readonly [I in keyof T]: Accepted<T[I]> }
            : Value<T>;

export type Row<C> = Flat<{ [K in keyof C]: Value<C[K]> }>;

/** A row to write. A column that may be null may be left out. */
export type NewRow<C> = Flat<
  { [K in keyof C as null extends C[K] ? never : K]: Accepted<C[K]> } & {
    [K in keyof C as null extends C[K] ? K : never]?: Accepted<C[K]>;
  }
>;

/** The column type of a JavaScript value. */
export type TypeOfValue<V> =
  IsAny<V> extends true
    ? any
    : V extends number | bigint
      ? number
      : V extends string
        ? string
        : V extends boolean
          ? boolean
          : V extends null | undefined
            ? null
            : V extends Date
              ? DatetimeUtc
              : V extends Uint8Array
                ? Uint8Array
                : V extends readonly (infer Item)[]
                  ? TypeOfValue<Item>[]
                  : Json;

/** A duration such as `"5m"`, or a number where times are numbers. */
export type Span = string | number | bigint;
