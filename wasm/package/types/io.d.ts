// Inputs, outputs and runs.

import type { AnyColumns, RunOptions, Table, TableOf, Update } from "./table.js";
import type { ColumnsOf, Flat, NewRow, Row, Schema, TypeOfValue } from "./values.js";

export interface Declared<S> {
  schema: S;
  primaryKey?: readonly (keyof NoInfer<S> & string)[];
}

interface FileOptions<S> extends Declared<S> {
  defaults?: Partial<NewRow<ColumnsOf<NoInfer<S>>>>;
  mode?: "streaming" | "static";
  autocommit?: string;
  appendOnly?: boolean;
  encoding?: string;
  timeColumn?: string;
  diffColumn?: string;
}

interface JsonOptions {
  /** Where a column's cells stand in nested objects: `"user.id"`, or `["user", "id"]`. */
  paths?: Record<string, string | readonly string[]>;
}

interface CsvOptions {
  delimiter?: string;
  decimal?: "." | ",";
  dateOrder?: "dmy" | "mdy";
  skipRows?: number;
  escapeFormulas?: boolean;
}

interface WriteOptions {
  timeColumn?: string;
  diffColumn?: string;
}

type Settings = Record<string, string | number | boolean>;
/** The options of connectors that only the command has are checked when the table is built. */
type Further = { [option: string]: unknown };
type Topics = { topic: string | readonly string[] };
type Inferred<R> = {
  [K in keyof R as Exclude<K, "__time__" | "__diff__">]-?: TypeOfValue<R[K]>;
};
type Timed = { __time__?: number; __diff__?: number };
type Items<R> = Iterable<R | readonly R[]> | AsyncIterable<R | readonly R[]>;

export function tableFromMarkdown<const S extends Schema = {}>(
  text: string,
  options?: { schema?: S; primaryKey?: readonly string[] },
): Table<ColumnsOf<S> & AnyColumns>;

export function tableFromRows<R extends object, const S extends Schema = {}>(
  rows: readonly (R & Partial<NewRow<ColumnsOf<NoInfer<S>>>> & Timed)[],
  options?: {
    schema?: S;
    primaryKey?: readonly ((keyof NoInfer<R> | keyof NoInfer<S>) & string)[];
  },
): Table<Flat<Omit<Inferred<R>, keyof S> & ColumnsOf<S>>>;

export const io: {
  readonly csv: {
    read<const S extends Schema>(path: string, options: FileOptions<S> & CsvOptions): Table<ColumnsOf<S>>;
    write(table: TableOf<unknown>, path: string, options?: WriteOptions & Further): void;
  };
  readonly jsonlines: {
    read<const S extends Schema>(path: string, options: FileOptions<S> & JsonOptions): Table<ColumnsOf<S>>;
    write(table: TableOf<unknown>, path: string, options?: WriteOptions): void;
  };
  readonly plaintext: {
    read<const S extends Schema = { data: "string" }>(
      path: string,
      options?: Partial<FileOptions<S>>,
    ): Table<ColumnsOf<S>>;
    write(table: TableOf<unknown>, path: string, options?: WriteOptions): void;
  };
  readonly parquet: {
    read<const S extends Schema>(path: string, options: Declared<S> & Further): Table<ColumnsOf<S>>;
    write(table: TableOf<unknown>, path: string, options?: WriteOptions): void;
  };
  readonly kafka: {
    read<const S extends Schema>(
      settings: Settings,
      options: Declared<S> & Topics & { format?: string; metadata?: undefined } & Further,
    ): Table<ColumnsOf<S>>;
    /** With `metadata`, or without a schema, the columns are known only when the table is built. */
    read(
      settings: Settings,
      options: Topics & ({ metadata: object } | { schema?: undefined }) & Further,
    ): Table<AnyColumns>;
    write(
      table: TableOf<unknown>,
      settings: Settings,
      options: { topic: string; format?: string } & Further,
    ): void;
  };
  readonly debezium: {
    read<const S extends Schema>(
      settings: Settings,
      options: Declared<S> & Topics & Further,
    ): Table<ColumnsOf<S>>;
  };
  readonly postgres: {
    write<C>(
      table: TableOf<C>,
      url: string,
      tableName: string,
      options?: {
        primaryKey?: readonly (keyof NoInfer<C> & string)[];
        mode?: string;
      } & Further,
    ): void;
  };
  readonly http: {
    read<const S extends Schema>(
      options: Declared<S> & { port: number; route?: string } & JsonOptions & Further,
    ): Table<ColumnsOf<S>>;
  };
  readonly null: { write(table: TableOf<unknown>): void };
  /** Each item is one epoch: a row, or an array of rows. */
  fromIterable<const S extends Schema>(
    items: Items<NewRow<ColumnsOf<NoInfer<S>>>>,
    options: Declared<S> & { repeats?: boolean },
  ): Table<ColumnsOf<S>>;
  /** A callback that returns a promise holds the run back until it settles. */
  subscribe<C>(
    table: TableOf<C>,
    callbacks: {
      onChange?(update: Update<Row<C>>): unknown;
      onTimeEnd?(time: number): unknown;
      onEnd?(): unknown;
    },
  ): void;
};

export function errorLog(): Table<{ message: string; site: string; row: any }>;
export function lateRows(): Table<{ message: string; site: string; row: any }>;

/** Runs the outputs that were declared since the last run. */
export function run(options?: RunOptions): Promise<void>;

/** The script's arguments. */
export const args: readonly string[];
