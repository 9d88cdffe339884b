// Node's file system, in the form that wasm/src/bin/node.rs asks for.

import fs from "node:fs";
import { dirname } from "node:path";

/** @param {fs.BigIntStats | undefined} stats */
function numbersOf(stats) {
  if (stats === undefined) return new BigInt64Array();
  const kind = stats.isFile() ? 0n : stats.isDirectory() ? 1n : 2n;
  return BigInt64Array.of(kind, stats.dev, stats.ino, stats.size, stats.mtimeNs);
}

/** @type {Record<string, number | undefined>} */
const STANDARD = { "/dev/stdout": 1, "/dev/fd/1": 1, "/dev/stderr": 2, "/dev/fd/2": 2 };

export const files = {
  /** @param {string} path */
  stat: (path) => numbersOf(fs.statSync(path, { bigint: true, throwIfNoEntry: false })),
  /** @param {number} file */
  statOpen: (file) => numbersOf(fs.fstatSync(file, { bigint: true })),
  /** @param {string} folder */
  list: (folder) => fs.readdirSync(folder),
  /** @param {string} path */
  realPath: (path) => fs.realpathSync(path),
  /** @param {string} path */
  open: (path) => fs.openSync(path, "r"),
  /** @param {string} path */
  create(path) {
    // Opened anew, a file that the shell has redirected to would have two offsets, and be written over.
    const standard = STANDARD[path];
    if (typeof standard === "number" && fs.fstatSync(standard).isFile()) return standard;
    fs.mkdirSync(dirname(path), { recursive: true });
    return fs.openSync(path, "a");
  },
  /** @type {(file: number, buffer: Uint8Array, offset: number) => number} */
  read(file, buffer, offset) {
    try {
      return fs.readSync(file, buffer, 0, buffer.length, offset);
    } catch (error) {
      // A pipe is read once, from start to end.
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ESPIPE") throw error;
      return fs.readSync(file, buffer);
    }
  },
  /** @type {(file: number, bytes: Uint8Array) => void} */
  append: (file, bytes) => fs.appendFileSync(file, bytes),
  /** @type {(file: number, size: number) => void} */
  truncate: (file, size) => fs.ftruncateSync(file, size),
  /** @param {number} file */
  close: (file) => void (file > 2 && fs.closeSync(file)),
};
