// The package's entry in Node.

import { readFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";

import { install } from "./builder/backend.js";
import { backendOn } from "./host/backend.js";
import { files } from "./host/files.js";

install(
  backendOn({
    compile: () => new WebAssembly.Module(readFileSync(new URL("../engine/rillway.wasm", import.meta.url))),
    pause: setImmediate,
    args: process.argv.slice(process.argv[2] === "--" ? 3 : 2),
    ownFiles: import.meta.url.replace(/[^/]*$/, ""),
    files,
  }),
);

export * from "./builder/index.js";
