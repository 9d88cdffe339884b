/** A new instance, with a memory of its own. */
export function instantiate(module: WebAssembly.Module): import("./exports.js").Exports;
