import type { Loaded, Signature } from "../builder/component.js";
import type { Event, Plain, Request } from "../builder/host.js";

/** The functions that `src/script` gives to the modules in this folder. */
export interface Native {
  args: string[];
  /** Whether the command is `rillway explain`. */
  explains: boolean;
  check(call: Plain, shapes: Plain[]): any;
  explain(program: Plain): string;
  /** Workers call the functions listed as `[function, component, index]` themselves. */
  start(program: Plain, ofComponents: number[][]): number;
  next(run: number): Promise<Event[]>;
  send(run: number, request: Request): void;
  close(run: number): void;
  /** A live engine, which is freed with the function. */
  live(): (request: Request) => Event[];

  loadComponent?(
    location: string,
    options: Plain,
  ): { number: number; digest: string; signatures: Signature[] };
  callComponent(component: number, ...call: Parameters<Loaded["call"]>): ReturnType<Loaded["call"]>;

  print(text: string): void;
  warn(text: string): void;
  timer(callback: () => void, milliseconds: number): () => void;
  encode(text: string): Uint8Array;
  decode(bytes: Uint8Array): string;
  parseUrl(text: string, base: string | undefined): Record<string, string>;
  parseQuery(query: string): string[][];
  formatQuery(pairs: string[][]): string;
  fetch(
    method: string,
    url: string,
    headers: string[][],
    body: Uint8Array | null,
    follow: boolean,
  ): Promise<Fetched>;
  /** Cancels the request behind this promise of `fetch`, which is then never settled. */
  abandon(request: Promise<Fetched>): void;
}

export interface Fetched {
  status: number;
  statusText: string;
  url: string;
  headers: string[][];
  body: Uint8Array;
}

export const native: Native;
