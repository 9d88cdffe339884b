// What wasm/src exports. Apart from such declarations, this folder is built by `cargo xtask wasm`.

export interface Host {
  zone(name: string): Uint8Array;
  deliver(numbers: Float64Array, text: string, others: unknown[]): void;
  panicked(message: string): void;
}

export interface Exports {
  attach(host: Host): void;
  check(call: unknown, shapes: unknown[]): unknown;
  startRun(program: unknown, seed: bigint): void;
  startLive(seed: bigint): void;
  send(numbers: Float64Array, text: Uint8Array, others: unknown[] | undefined, now: number): void;
  expect(cells: number): void;
  advance(now: number): number;
  close(): void;
}
