// User functions and reducers.

import type { Anything, Expr, Typed, TypeOf } from "./expression.js";
import type { Accepted, Duration, IsAny, NdArray, Parse, Pointer, TypeName, Value } from "./values.js";

export interface UdfOptions<N extends TypeName = TypeName> {
  /** `"any"` if left out. */
  returns?: N;
  /** Unless it is set, a result is remembered until its row is deleted. */
  deterministic?: boolean;
  propagateNull?: boolean;
  cache?:
    "memory" | "disk" | { store?: "memory" | "disk"; maxEntries?: number; ttl?: string; version?: string };
  rateLimit?: { calls: number; per: string };
  capacity?: number;
  /** Covers all retries. */
  timeout?: string;
  retry?: {
    strategy?: "exponential" | "fixed";
    maxRetries?: number;
    delay?: string;
    backoffFactor?: number;
    jitter?: string;
  };
  fullyAsync?: boolean;
}

type Eventually<T> = T | PromiseLike<T>;
type Result<N> = Accepted<Parse<N>> | (null extends Parse<N> ? undefined : never);
type Values<A> = { [I in keyof A]: Value<TypeOf<A[I]>> };
/** Marks an argument whose cells the function's parameter would not take. */
type Fitting<A extends unknown[], P extends unknown[], Dropped = never> = {
  [I in keyof A]: I extends keyof P
    ? [Exclude<Value<TypeOf<A[I]>>, Dropped>] extends [P[I]]
      ? A[I]
      : never
    : A[I];
};
type Slots<P> = { [I in keyof P]: Anything };
type Applied<P extends unknown[], T, Dropped = never> = <A extends Slots<P> & unknown[]>(
  ...args: A & Fitting<A, P, Dropped>
) => Expr<T>;
type Untyped<P extends unknown[]> = { [I in keyof P]: unknown extends P[I] ? any : P[I] };

export function udf<const N extends TypeName = "any">(
  fn: (...columns: any[][]) => Eventually<ArrayLike<Result<NoInfer<N>>>>,
  options: UdfOptions<N> & { maxBatchSize: number },
): (...args: Anything[]) => Expr<Parse<N>>;
export function udf<
  F extends (...args: any[]) => Eventually<Result<NoInfer<N>>>,
  const N extends TypeName = "any",
>(
  fn: F,
  options: UdfOptions<N> & { propagateNull: true },
): <A extends Slots<Parameters<F>> & unknown[]>(
  ...args: A & Fitting<A, Untyped<Parameters<F>>, null>
) => Expr<Parse<N> | Extract<TypeOf<A[number]>, null>>;
export function udf<
  F extends (...args: any[]) => Eventually<Result<NoInfer<N>>>,
  const N extends TypeName = "any",
>(fn: F, options?: UdfOptions<N>): Applied<Untyped<Parameters<F>>, Parse<N>>;

export function apply<A extends Anything[]>(fn: (...values: Values<A>) => unknown, ...args: A): Expr<any>;
export function applyWithType<const N extends TypeName, A extends Anything[]>(
  fn: (...values: Values<A>) => Eventually<Result<NoInfer<N>>>,
  returns: N,
  ...args: A
): Expr<Parse<N>>;

export interface ComponentFunction {
  (...args: Anything[]): Expr<any>;
  with(options: Omit<UdfOptions, "returns"> & { maxBatchSize?: number }): ComponentFunction;
}

/** Loads a WebAssembly component. Its functions and reducers bring their own types. */
export function component(
  location: string | URL,
  options?: { memoryLimit?: string; timeLimit?: string; allowHttp?: readonly string[] },
): Promise<Record<string, ComponentFunction>>;

type Pick1 = <V extends Anything>(value: V) => Expr<TypeOf<V>>;
type Summable = number | Duration | NdArray | null;
type Changes = [values: any[], diff: number][];
type Reducer<N> = (...args: Anything[]) => Expr<Parse<N>>;

interface Collecting {
  <V extends Anything>(value: V, options: { skipNulls: true }): Expr<NonNullable<TypeOf<V>>[]>;
  <V extends Anything>(value: V, options?: { skipNulls?: boolean }): Expr<TypeOf<V>[]>;
}

interface Extreme {
  (by: Anything): Expr<Pointer>;
  <V extends Anything>(by: Anything, value: V): Expr<TypeOf<V>>;
}

export const reducers: Readonly<Record<"any" | "earliest" | "latest" | "max" | "min" | "unique", Pick1>> & {
  readonly argmax: Extreme;
  readonly argmin: Extreme;
  readonly count: (value?: Anything) => Expr<number>;
  readonly countDistinct: (...values: [Anything, ...Anything[]]) => Expr<number>;
  readonly sum: <V extends Typed<Summable> | number | bigint>(value: V) => Expr<TypeOf<V>>;
  readonly avg: <V extends Typed<Exclude<Summable, NdArray>> | number>(value: V) => Expr<TypeOf<V>>;
  readonly tuple: Collecting;
  readonly sortedTuple: Collecting;
  readonly ndarray: (value: Typed<number | null>, options?: { skipNulls?: boolean }) => Expr<NdArray>;
  readonly statefulSingle: <const N extends TypeName = "any">(
    next: (state: State<N>, ...values: any[]) => Accepted<Parse<NoInfer<N>>> | null,
    options?: { returns?: N },
  ) => Reducer<N>;
  readonly statefulMany: <const N extends TypeName = "any">(
    next: (state: State<N>, rows: Changes) => Accepted<Parse<NoInfer<N>>> | null,
    options?: { returns?: N },
  ) => Reducer<N>;
  readonly udfReducer: <Accumulator, const N extends TypeName = "any">(
    methods: {
      fromRow(values: any[]): Accumulator;
      update(accumulator: Accumulator, other: Accumulator): Accumulator;
      computeResult(accumulator: Accumulator): Accepted<Parse<NoInfer<N>>>;
      neutral?(): Accumulator;
      retract?(accumulator: Accumulator, other: Accumulator): Accumulator;
    },
    options?: { returns?: N },
  ) => Reducer<N>;
};

type State<N> = IsAny<Parse<N>> extends true ? any : Value<Parse<N>> | null;
