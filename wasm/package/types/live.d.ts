// Live engines.

import type { Name, Table, TableOf } from "./table.js";
import type { Accepted, ColumnsOf, NewRow, Row, Schema } from "./values.js";

export interface Input<C> extends Table<C> {
  insert(rows: readonly NewRow<C>[]): void;
}

export interface KeyedInput<C, Key extends keyof C> extends Input<C> {
  /** A row replaces the one with its key, as it does in `insert`. */
  upsert(rows: readonly NewRow<C>[]): void;
  /** A key that is not there is passed over. */
  delete(keys: readonly (NewRow<Pick<C, Key>> & Partial<NewRow<C>>)[]): void;
}

export interface ViewOptions<C> {
  where?: { [K in keyof C]?: Accepted<C[K]> };
  orderBy?: Name<C> | readonly (Name<C> | readonly [Name<C>, "asc" | "desc"])[];
  limit?: number;
  offset?: number;
}

export interface View<R> {
  /** The same array until something changes. Unchanged rows keep their identity. */
  readonly rows: () => readonly R[];
  /** Calls the listener now and after each change, and returns what stops that. */
  readonly subscribe: (listener: (rows: readonly R[]) => void) => () => void;
  readonly dispose: () => void;
}

export interface Live {
  input<const S extends Schema, const Key extends keyof S & string>(options: {
    schema: S;
    primaryKey: readonly Key[];
  }): KeyedInput<ColumnsOf<S>, Key & keyof ColumnsOf<S>>;
  input<const S extends Schema>(options: { schema: S }): Input<ColumnsOf<S>>;
  view<C>(table: TableOf<C>, options?: ViewOptions<NoInfer<C>>): View<Row<C>>;
  /** Calls the listener once for each epoch that changes the table, and first with the rows that it has already. */
  subscribe<C>(
    table: TableOf<C>,
    listener: (changes: { row: Row<C>; diff: number }[], time: number) => void,
  ): () => void;
  /** One epoch. Views are current when it returns; if it throws, nothing is applied. */
  transaction<T>(writes: () => T extends PromiseLike<unknown> ? never : T): T;
  /** Resolves when no async function is at work, and rejects if one has failed. */
  settled(): Promise<void>;
  dispose(): void;
}

/** An independent engine. */
export function live(options?: { onError?: "stop" | "continue" }): Live;
