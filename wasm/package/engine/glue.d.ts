// The other files of this folder are built by `cargo xtask wasm`. This one declares what wasm/src exports.

export interface Host {
  files: unknown;
  deliver(numbers: Float64Array, text: string, others: unknown[]): void;
  panicked(message: string): void;
}

export interface Exports {
  attach(host: Host): void;
  check(call: unknown, shapes: unknown[]): unknown;
  startRun(program: unknown, seed: bigint): void;
  startLive(seed: bigint): void;
  send(numbers: Float64Array, text: string, others: unknown[] | undefined, now: number): void;
  advance(now: number): number;
  close(): void;
}

/** A new instance, with a memory of its own. */
export function instantiate(module: WebAssembly.Module): Exports;
