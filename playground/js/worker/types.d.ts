import type * as rw from "rillway";

export type Inspection = Awaited<ReturnType<typeof rw.inspect>>;
export type TableInfo = Inspection["tables"][number];
export type Epoch = NonNullable<Awaited<ReturnType<Inspection["step"]>>>;
export type Table = TableInfo["table"];
export type Row = Record<string, any>;
export type Update = { id: string; row: Row; diff: number };

/** A deletion and an insertion with one id are one change. */
export type Change = { id: string; old?: Row; row?: Row };

/** A code cell, as the page sends it. */
export type Cell = { id: number; source: string };

/** What is wrong in a cell. Lines count from 1. */
export type Problem = { cell: number; line: number | null; message: string };

/** What a part of the page wants to see of a table. */
export type Watch = { table: number; mode: "rows" | "updates" | "chart" | "time"; first: number; count: number };

/** A new row, changed cells, or a deletion. */
export type Edit = { id: string | null; cells: [name: string, text: string][] | null };
