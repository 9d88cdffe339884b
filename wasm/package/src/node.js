// The package's entry in Node.

import { readFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";

import { instantiate } from "../engine/node.js";
import { install } from "./builder/backend.js";
import { componentFrom } from "./builder/component.js";
import { warnOfIdleOutputs } from "./builder/run.js";
import { backendOn } from "./host/backend.js";
import { files } from "./host/files.js";
import { zoneFrom } from "./host/zones.js";

install(
  backendOn({
    compile: () => new WebAssembly.Module(readFileSync(new URL("../engine/node.wasm", import.meta.url))),
    instantiate,
    pause: setImmediate,
    args: process.argv.slice(process.argv[2] === "--" ? 3 : 2),
    ownFiles: import.meta.url.replace(/[^/]*$/, ""),
    lent: {
      ...files,
      zone: zoneFrom(() => readFileSync(new URL("../engine/zones.json", import.meta.url), "utf8")),
    },
  }),
);
process.once("exit", (code) => code === 0 && warnOfIdleOutputs());

/** @type {(location: unknown, options?: unknown) => Promise<unknown>} */
export const component = (location, options) =>
  componentFrom(
    async (found, sandbox) => (await import("./components/node.js")).load(found, sandbox),
    location,
    options,
  );

export * from "./builder/index.js";
