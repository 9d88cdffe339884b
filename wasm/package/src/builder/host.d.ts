// What the builder needs of a host. A host converts values and carries messages between the builder and
// `rillway-session`; it need not know what any message means.

/**
 * All that crosses to Rust's `Value`. A whole number within ±2^53 is an int, and an int beyond that is a
 * bigint. Objects hold own keys only, of which `__proto__` may be one.
 */
export type Plain =
  null | boolean | number | bigint | string | Uint8Array | Plain[] | { [key: string]: Plain };

/** To Rust's `Request`. Columns are of one length. */
export interface Request {
  kind: string;
  target: number;
  detail: Plain;
  columns: Plain[][];
}

/** From Rust's `Event`. Each cell is `Type::plain` of its value, or an `Error` for `Value::Error`. */
export interface Event {
  kind: string;
  target: number;
  detail: any;
  columns: any[][];
}

/** One run on the host's workers: Rust's `Session`. */
export interface Run {
  /** Resolves once there are events; the last of a run is `done`. Rejects with the cause of a failure. */
  next(): Promise<Event[]>;
  /** May be called while `next` is pending, which then has to poll the session again. */
  send(request: Request): void;
  /** Ends the workers if they still run, and frees the run. Always called, once. */
  close(): void;
}

/** An engine that works on the script's thread, within `send`: Rust's `Live`. */
export interface Engine {
  send(request: Request): Event[];
  /**
   * A faster way to send the named fields of rows as a request's columns, for a request that has no events. It
   * may decline any rows, and must decline all that are not objects of plain fields.
   */
  sendRows?(request: Request, rows: unknown[], names: string[]): boolean;
  /** Hears of a large write before its pieces come. */
  expect?(cells: number): void;
  close(): void;
}

/** Whatever fails throws an `Error` whose message is Rust's `Error`, as `Display` writes it. */
export interface Backend {
  args: string[];
  /** The start of the builder's own file names in stack traces. */
  ownFiles: string;
  check(call: Plain, shapes: Plain[]): any;
  /** `handles` holds what the program knows by number, for a host that calls components by itself. */
  start(program: Plain, handles: Map<number, unknown>): Run;
  engine(): Engine;
  /** Calls back once, unless the result is called first. */
  timer(callback: () => void, milliseconds: number): () => void;
  /** Each writes one line. */
  print(text: string): void;
  warn(text: string): void;
}
