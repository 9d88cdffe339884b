// UTF-8, to and from bytes.
import { native } from "./native.js";

/** @param {ArrayBuffer | ArrayBufferView} data */
export const bytesOf = (data) =>
  ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);

export class TextEncoder {
  encode(text = "") {
    return native.encode(String(text));
  }
}

export class TextDecoder {
  constructor(encoding = "utf-8", { fatal = false } = {}) {
    if (!/^utf-?8$/i.test(encoding) || fatal)
      throw new RangeError("this TextDecoder reads only utf-8, and is not fatal");
  }

  /** @param {ArrayBuffer | ArrayBufferView} data */
  decode(data = new Uint8Array(), { stream = false } = {}) {
    if (stream) throw new RangeError("this TextDecoder reads only whole texts");
    return native.decode(bytesOf(data)).replace(/^\uFEFF/, "");
  }
}
