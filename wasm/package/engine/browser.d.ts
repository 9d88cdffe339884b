export { instantiate } from "./node.js";
/** The module, compressed. */
export const base64: string;
