// What components need of Node.

import { readFile } from "node:fs/promises";
import { versions } from "node:process";
import { setFlagsFromString } from "node:v8";
import { Script, createContext } from "node:vm";

import { loader } from "./index.js";

// Components made from Python need this part of Wasm, which later versions have by default.
if (versions.node.startsWith("20.")) setFlagsFromString("--experimental-wasm-extended-const");

const context = createContext({});
const script = new Script("run()");

export const load = loader({
  async read(location) {
    const text = String(location);
    if (text.startsWith("data:")) return new Uint8Array(await (await fetch(text)).arrayBuffer());
    return new Uint8Array(await readFile(text.startsWith("file:") ? new URL(text) : text));
  },
  // Only `vm` can stop code that runs on this thread.
  within(run, milliseconds) {
    try {
      return {
        value: script.runInContext(Object.assign(context, { run }), {
          timeout: Math.min(milliseconds, 2 ** 31 - 1),
        }),
      };
    } catch (error) {
      if (Object(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
      throw error;
    }
  },
});
