// A Wasm component's functions and reducers, as makers of expressions. Each host loads and calls it its own way.

import { applied } from "./expression.js";
import { argument, kindOf, optionsOf } from "./plain.js";
import { Handle } from "./record.js";
import { check, mistake, site } from "./site.js";

/** @typedef {import("./host.d.ts").Plain} Plain */
/** @typedef {{ name: string, kind: string, parameters: any[], returns: any }} Signature */
/** @typedef {{ memoryLimit: number, timeLimit: number, hosts: string[] }} Sandbox */
/** @typedef {{ results: Plain[], faults: [row: number, message: string][] }} Outcome */
/**
 * @typedef {object} Loaded
 * @property {Signature[]} signatures
 * @property {string} digest of the component's bytes, in a host that has a cache on disk
 * @property {(index: number, rows: number, columns: Plain[][], fatal: boolean, atOnce: boolean) => Outcome | Promise<Outcome>} call
 */

/** Each call that waits needs an instance of its own. */
const DEFAULT_CAPACITY = 64;
const ONE_BY_ONE = ["capacity", "timeout", "retry", "rateLimit", "fullyAsync"];

/** What the engine calls in place of a JavaScript function. It takes whole columns. */
export class ComponentFunction {
  /** @param {Loaded} loaded @param {number} index @param {boolean} atOnce whether the caller should not get a promise */
  constructor(loaded, index, atOnce) {
    this.loaded = loaded;
    this.index = index;
    this.atOnce = atOnce;
  }

  /** @param {number} rows @param {Plain[][]} columns @param {boolean} fatal whether a failure ends the run */
  call(rows, columns, fatal) {
    return this.loaded.call(this.index, rows, columns, fatal, this.atOnce);
  }
}

/**
 * @param {(location: string, sandbox: Sandbox, options: Plain) => Loaded | Promise<Loaded>} load
 * @param {unknown} location
 * @param {unknown} given
 */
export async function componentFrom(load, location, given) {
  if (typeof location !== "string" && typeof Object(location).href !== "string") {
    throw mistake(`a component is named by a path or a URL, not ${kindOf(location)}`);
  }
  const options = argument(optionsOf(given));
  /** @type {Sandbox} */
  const sandbox = check({ op: "component", options });
  const here = site();
  let loaded;
  try {
    loaded = await load(String(location), sandbox, options);
  } catch (error) {
    const name = String(location).replace(/^data:.*/s, "in a data: URL");
    throw mistake(
      `cannot load the component ${name}: ${/** @type {Error} */ (error).message}${here && ` (at ${here})`}`,
    );
  }
  const waits = sandbox.hosts.length > 0;
  const members = loaded.signatures.map((signature, index) => {
    if (signature.name === "then") throw mistake('a component cannot have a function named "then"');
    const make = signature.kind.endsWith("reducer") ? reducerOf : functionOf;
    return [signature.name, make(loaded, index, waits)];
  });
  return Object.freeze(Object.fromEntries(members));
}

/** @param {Loaded} loaded @param {number} index @param {boolean} waits */
function reducerOf(loaded, index, waits) {
  const { kind, parameters, returns } = loaded.signatures[index];
  const options = { parameters, returns, ...(kind === "retracting-reducer" && { retract: true }) };
  const head = {
    reducer: "udfReducer",
    function: new Handle(new ComponentFunction(loaded, index, !waits)),
    options,
  };
  return (/** @type {unknown[]} */ ...args) => applied(head, args);
}

/**
 * @param {Loaded} loaded
 * @param {number} index
 * @param {boolean} waits
 * @param {Record<string, unknown>} own the options of `with`
 * @returns {(...args: unknown[]) => unknown}
 */
function functionOf(loaded, index, waits, own = {}) {
  const { name, kind, parameters, returns } = loaded.signatures[index];
  if ("returns" in own) throw mistake(`the type of ${name} comes from its component`);
  const concurrent = waits || ONE_BY_ONE.some((option) => own[option]);
  const options = argument({
    deterministic: kind === "deterministic",
    ...(concurrent && { capacity: DEFAULT_CAPACITY }),
    source: `${loaded.digest} ${name}`,
    ...own,
    parameters,
    returns: own.propagateNull ? `${spelled(returns)}?` : returns,
  });
  check({ op: "function", options });
  const head = {
    function: new Handle(new ComponentFunction(loaded, index, !concurrent && !own.cache)),
    options,
  };
  return Object.assign((/** @type {unknown[]} */ ...args) => applied(head, args), {
    /** @type {(more: unknown) => unknown} */
    with: (more) => functionOf(loaded, index, waits, { ...own, ...optionsOf(more) }),
  });
}

/** @type {(type: unknown) => string} */
const spelled = (type) => (Array.isArray(type) ? `[${type.map(spelled).join(", ")}]` : String(type));
