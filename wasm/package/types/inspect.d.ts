import type { Table, Update } from "./table.js";
import type { TypeName } from "./values.js";

type AnyTable = Table<any>;
type AnyRow = Record<string, any>;

export interface InspectOptions {
  onError?: "stop" | "continue";
  /** Lets `edit` change the tables made by `tableFromMarkdown` and `tableFromRows`, which then end only at `end()`. */
  editable?: boolean;
  /** Also reports the updates of every table that these come from, except those inside a loop. */
  ancestors?: boolean;
}

/** One call that made a table. */
export interface TableInfo {
  table: AnyTable;
  /** Such as `"input"`, `"filter"` or `"windowReduce"`. */
  op: string;
  /** `file:line` */
  site: string;
  /** The arguments, as docs/builder-protocol.md describes them. */
  call: Readonly<Record<string, any>>;
  schema: Record<string, TypeName>;
  /** Positions in `Inspection.tables`. */
  inputs: number[];
  /** Whether epochs report its updates. */
  watched: boolean;
  editable: boolean;
}

/** One operator of the optimised plan. Counts are totals since the start. */
export interface Operator {
  id: number;
  kind: string;
  label: string;
  /** The call that it is part of. */
  call: string;
  site: string;
  /** The `id`s of other operators. */
  inputs: number[];
  /** The position in `Inspection.tables` of the table that it is part of. */
  table: number | null;
  rowsIn: number;
  rowsOut: number;
  stateRows: number;
  watermark: number | bigint | string | null;
}

export interface Epoch {
  time: number;
  /** For each watched table that changed: deletions first, then by id. A cell that failed is an `Error`. */
  updates: Map<AnyTable, Update<AnyRow>[]>;
  operators: Operator[];
  /** Totals since the start. */
  errors: number;
  lateRows: number;
  warnings: string[];
}

export interface Inspection {
  /** The given tables and all that they come from, each after its inputs. */
  readonly tables: TableInfo[];
  /** As of the last epoch. */
  readonly operators: Operator[];
  /** Whether there will be no more epochs. */
  readonly done: boolean;
  /** Runs one epoch. Gives null if no input has anything now, and rejects if the run fails. */
  step(): Promise<Epoch | null>;
  /**
   * Changes an editable table in the next epoch: `{ row }` adds a row, `{ id, row }` replaces one and `{ id }`
   * deletes it. A row replaces any with its primary key. Throws if the row does not fit the schema.
   */
  edit(table: AnyTable, change: { id?: string; row?: AnyRow }): void;
  /** Treats the inputs as ended, so that the next steps empty the buffers. */
  end(): void;
  close(): void;
}

/** Starts a run that goes one epoch at a time. */
export function inspect(tables: AnyTable[], options?: InspectOptions): Promise<Inspection>;

/** Sends `print` and `printUpdates` to `show` instead of running them, until it is called without one. */
export function onPrint(show?: (table: AnyTable, updates: boolean) => unknown): void;

export function isTable(value: unknown): value is AnyTable;
