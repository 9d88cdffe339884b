// Wasm components in Node and browsers, on the script's thread. This module is loaded when the first one is.
//
// As in the native host, rows cross in chunks, and a chunk that fails runs again row by row on a new instance.
// A component cannot wait here, so a request ends its instance; the row then runs again, with the answer.

import { answer, refusal } from "./http.js";
import { parseType, read, write } from "./layers.js";
import { transpile } from "./transpile.js";

/** @typedef {import("../builder/component.js").Outcome} Outcome */
/** @typedef {import("../builder/component.js").Sandbox} Sandbox */
/** @typedef {import("../builder/component.js").Signature} Signature */
/** @typedef {import("./layers.js").Type} Type */
/** @typedef {{ index: number, name: string, inputs: Type[], output: Type, spelling: string, chunkRows: number }} Callee */
/**
 * @typedef {object} Platform
 * @property {(location: string | URL) => Promise<Uint8Array<ArrayBuffer>>} read
 * @property {<T>(run: () => T, milliseconds: number) => { value: T } | undefined} within gives nothing if time ran out
 */

const CHUNK_MS = 20;
/** How long the rows after a fatal failure may delay it. */
const GRACE_MS = 2000;
const MAX_MESSAGE_LENGTH = 1000;
/** How a component's file starts; a core module has 1 for 13. */
const MAGIC = [0, 0x61, 0x73, 0x6d, 13];

/** @type {(platform: Platform) => (location: string, sandbox: Sandbox) => ReturnType<typeof load>} */
export const loader = (platform) => (location, sandbox) => load(platform, location, sandbox);

/**
 * @param {Platform} platform
 * @param {string} location
 * @param {Sandbox} sandbox
 * @returns {Promise<import("../builder/component.js").Loaded>}
 */
async function load(platform, location, sandbox) {
  const bytes = await platform.read(location);
  if (MAGIC.some((byte, at) => bytes[at] !== byte))
    throw new Error("it is not a Wasm component; `rillway udf build` makes one");
  const runner = new Runner(
    await transpile(bytes, sandbox.memoryLimit, platform.read),
    sandbox,
    platform.within,
  );
  /** @type {Signature[]} */
  const signatures = runner.run((exports) => exports.describe());
  const callees = signatures.map(calleeOf);
  const call = (sandbox.hosts.length > 0 ? runner.callWithHttp : runner.call).bind(runner);
  return {
    signatures,
    digest: "",
    call: (index, rows, columns, fatal) => call(callees[index], rows, columns, fatal),
  };
}

/** @param {Signature} signature @param {number} index @returns {Callee} */
function calleeOf({ name, kind, parameters, returns }, index) {
  const reduces = kind.endsWith("reducer");
  const inputs = reduces ? ["bytes[]", `[[${parameters}], int][]`] : parameters;
  const spelling = reduces ? `[bytes, ${returns}]` : returns;
  return { index, name, inputs: inputs.map(parseType), output: parseType(spelling), spelling, chunkRows: 1 };
}

class Runner {
  /** @type {{ exports: any, memories: WebAssembly.Memory[] } | undefined} */
  #instance;
  /** What a trap alone would not say. @type {string | undefined} */
  #cause;
  /** The answers to the requests that the running row will make first. @type {import("./http.js").Answer[]} */
  #answers = [];
  /** The request that ended the last instance. @type {import("./http.js").Request | undefined} */
  #request;

  /** @param {Awaited<ReturnType<typeof transpile>>} instantiate @param {Sandbox} sandbox @param {Platform["within"]} within */
  constructor(instantiate, sandbox, within) {
    this.instantiate = instantiate;
    this.sandbox = sandbox;
    this.within = within;
  }

  #host = {
    panicked: (/** @type {string} */ message) => void (this.#cause ??= message.slice(0, MAX_MESSAGE_LENGTH)),
    fetch: (/** @type {import("./http.js").Request} */ request) => {
      const refused = URL.canParse(request.url)
        ? refusal(new URL(request.url), this.sandbox.hosts)
        : "not a URL";
      if (refused) return { tag: "err", val: refused };
      if (this.#answers.length > 0) return this.#answers.shift();
      this.#request = request;
      throw new WebAssembly.RuntimeError("it made a request outside a function");
    },
  };

  /** Runs the component's code under its limits. A failure drops the instance. @template T @param {(exports: any) => T} use */
  run(use) {
    const { memoryLimit, timeLimit } = this.sandbox;
    let instance = this.#instance;
    this.#instance = this.#cause = this.#request = undefined;
    let done;
    try {
      done = this.within(
        () => use((instance ??= this.instantiate({ "rillway:udf/host": this.#host })).exports),
        timeLimit,
      );
    } catch (cause) {
      const { message } = /** @type {Error} */ (cause);
      const isFull = instance?.memories.some(({ buffer }) => buffer.byteLength > memoryLimit / 2);
      const trap = /call stack|recursion/.test(message) ? "it recursed too deeply" : `it trapped: ${message}`;
      throw new Error(
        this.#cause ?? (isFull ? `${trap}, near its memory limit of ${memoryLimit} bytes` : trap),
        { cause },
      );
    }
    if (!done) throw new Error(`it passed its time limit of ${timeLimit} ms`);
    this.#instance = instance;
    return done.value;
  }

  /** Each row's result, or an Error. @param {Callee} callee @param {number} rows @param {any[][]} columns */
  #callOnce({ index, inputs, output, spelling }, rows, columns) {
    const layers = inputs.flatMap((type, at) => write(type, columns[at]));
    const { results, failures } = this.run((exports) => exports.call(index, rows, layers));
    try {
      const cells = read(output, rows - failures.length, results).values();
      let failed = 0;
      const all = Array.from({ length: rows }, (_, row) =>
        failures[failed]?.row === row ? new Error(failures[failed++].message) : cells.next().value,
      );
      if (results.length > 0 || failed < failures.length) throw new TypeError("more than was asked for");
      return all;
    } catch (cause) {
      this.#instance = undefined;
      throw new Error(`its reply is not one ${spelling} for each row`, { cause });
    }
  }

  /** @param {Callee} callee @param {number} rows @param {any[][]} columns @param {boolean} fatal */
  call(callee, rows, columns, fatal) {
    const began = performance.now();
    /** @type {unknown[][]} */
    const chunks = [];
    for (let at = 0, singlyUntil = 0; at < rows;) {
      const [size, started] = [at < singlyUntil ? 1 : callee.chunkRows, performance.now()];
      const end = Math.min(rows, at + size);
      try {
        chunks.push(
          this.#callOnce(
            callee,
            end - at,
            columns.map((cells) => cells.slice(at, end)),
          ),
        );
      } catch (error) {
        if (end - at > 1) {
          [singlyUntil, callee.chunkRows] = [end, 1];
          continue;
        }
        chunks.push([error]);
        if (fatal && performance.now() > began + GRACE_MS) break;
      }
      if (end - at === size && at >= singlyUntil) {
        const fitting = Math.min(CHUNK_MS, this.sandbox.timeLimit / 8) / (performance.now() - started);
        callee.chunkRows = Math.max(1, Math.floor(size * Math.min(fitting, 4)));
      }
      at = end;
    }
    return outcomeOf(callee, chunks.flat());
  }

  /** @param {Callee} callee @param {number} rows @param {any[][]} columns */
  async callWithHttp(callee, rows, columns) {
    const cells = [];
    for (let row = 0; row < rows; row++)
      cells.push(
        ...(await this.#replay(
          callee,
          columns.map((all) => [all[row]]),
        )),
      );
    return outcomeOf(callee, cells);
  }

  /** @param {Callee} callee @param {any[][]} row */
  async #replay(callee, row) {
    const signal = AbortSignal.timeout(Math.min(this.sandbox.timeLimit, 2 ** 31 - 1));
    for (const answers = []; !signal.aborted;) {
      // Only a new instance is sure to make the same requests again.
      [this.#instance, this.#answers] = [undefined, [...answers]];
      try {
        return this.#callOnce(callee, 1, row);
      } catch (error) {
        if (!this.#request) return [error];
        answers.push(await answer(this.#request, this.sandbox, signal));
      }
    }
    return [new Error(`it passed its time limit of ${this.sandbox.timeLimit} ms`)];
  }
}

/** @param {Callee} callee @param {any[]} cells @returns {Outcome} */
function outcomeOf({ name }, cells) {
  /** @type {Outcome["faults"]} */
  const faults = [];
  const results = cells.map((cell, row) => {
    if (!(cell instanceof Error)) return cell;
    faults.push([row, `${name}: ${cell.message}`]);
    return null;
  });
  return { results, faults };
}
