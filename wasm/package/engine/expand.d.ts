export function instantiate(module: WebAssembly.Module): { expand(compressed: Uint8Array): Uint8Array<ArrayBuffer> };
/** The module. */
export const base64: string;
