// Turns a component into core modules and JavaScript, with jco. `cargo xtask` copies jco into the package.

import { instantiate as instantiateJco } from "../../engine/jco/index.js";
import { withMemoryLimit } from "./memory.js";

const JCO_NAME = "js-component-bindgen-component";

/** Written out, because bundlers follow only literal URLs. @type {Record<string, URL>} */
const JCO_MODULES = {
  [`${JCO_NAME}.core.wasm`]: new URL("../../engine/jco/core.wasm", import.meta.url),
  [`${JCO_NAME}.core2.wasm`]: new URL("../../engine/jco/core2.wasm", import.meta.url),
  [`${JCO_NAME}.core3.wasm`]: new URL("../../engine/jco/core3.wasm", import.meta.url),
  [`${JCO_NAME}.core4.wasm`]: new URL("../../engine/jco/core4.wasm", import.meta.url),
};

/** Of WASI, transpiling uses only these. The rest of what jco imports has to exist, but is never called. */
const WASI = {
  getEnvironment: () => [],
  getRandomBytes: (/** @type {bigint} */ length) => new Uint8Array(Number(length)),
};
const anyInterface = new Proxy(WASI, { get: (known, name) => Reflect.get(known, name) ?? class {} });

/** @type {Map<string, Promise<WebAssembly.Module>>} */
const compiled = new Map();

/**
 * Gives a function that makes an instance on these imports, and tells its memories.
 * @param {Uint8Array} bytes
 * @param {number} memoryLimit
 * @param {import("./index.js").Platform["read"]} read
 * @returns {Promise<(imports: object) => { exports: any, memories: WebAssembly.Memory[] }>}
 */
export async function transpile(bytes, memoryLimit, read) {
  /** @param {string} name */
  const jcoModule = (name) => {
    if (!compiled.has(name)) compiled.set(name, read(JCO_MODULES[name]).then(WebAssembly.compile));
    return compiled.get(name);
  };
  const jco = await instantiateJco(jcoModule, new Proxy({}, { get: () => anyInterface }));
  const options = {
    name: "udf",
    instantiation: { tag: "sync" },
    noTypescript: true,
    noNodejsCompat: true,
    base64Cutoff: 0,
  };
  const { files, imports, exports } = jco.generate(bytes, options);
  const foreign = imports.find((name) => !name.startsWith("rillway:udf/"));
  if (foreign || !["describe", "call"].every((wanted) => exports.some(([name]) => name === wanted))) {
    throw new Error(
      `it does not keep to the interface rillway:udf@0.1.0${foreign ? `: it imports ${foreign}` : ""}`,
    );
  }
  const modules = new Map();
  let glue = "";
  for (const [name, file] of files) {
    if (name.endsWith(".js")) glue = new TextDecoder().decode(file);
    else modules.set(name, await WebAssembly.compile(withMemoryLimit(file, memoryLimit)));
  }
  const { instantiate } = await import(
    /* @vite-ignore */ /* webpackIgnore: true */ `data:text/javascript,${encodeURIComponent(glue)}`
  );
  return (imports) => {
    /** @type {WebAssembly.Memory[]} */
    const memories = [];
    /** @param {WebAssembly.Module} module @param {WebAssembly.Imports} wired */
    const instantiateCore = (module, wired) => {
      const instance = new WebAssembly.Instance(module, wired);
      memories.push(...Object.values(instance.exports).filter((item) => item instanceof WebAssembly.Memory));
      return instance;
    };
    return {
      exports: instantiate((/** @type {string} */ name) => modules.get(name), imports, instantiateCore),
      memories,
    };
  };
}
