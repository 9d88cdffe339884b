// `fetch`, with whole bodies instead of streams.
import { native } from "./native.js";
import { TextDecoder, bytesOf } from "./text.js";
import { Pairs, URL, URLSearchParams } from "./url.js";

/** @typedef {import("./abort.js").AbortSignal} AbortSignal */

export class Headers extends Pairs {
  /** @param {import("./url.js").PairsInit} init */
  constructor(init = []) {
    super(init, (name) => String(name).toLowerCase());
  }

  /** @override @param {string} name */
  get(name) {
    return this.has(name) ? this.getAll(name).join(", ") : null;
  }
}

export class Response {
  #body;

  /** @param {import("./native.js").Fetched} fetched */
  constructor({ status, statusText, url, headers, body }) {
    this.ok = status >= 200 && status < 300;
    this.status = status;
    this.statusText = statusText;
    this.url = url;
    this.headers = new Headers(headers);
    this.#body = body;
  }

  async bytes() {
    return this.#body;
  }

  async arrayBuffer() {
    return this.#body.buffer;
  }

  async text() {
    return new TextDecoder().decode(this.#body);
  }

  async json() {
    return JSON.parse(await this.text());
  }
}

/** @param {Promise<import("./native.js").Fetched>} request @param {AbortSignal} signal @returns {typeof request} */
function unlessAborted(request, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => (native.abandon(request), reject(signal.reason));
    signal.addEventListener("abort", abort);
    request.finally(() => signal.removeEventListener("abort", abort)).then(resolve, reject);
  });
}

/** A body's bytes, and its type unless the headers give one. @param {unknown} body @param {Headers} headers */
function encode(body, headers) {
  if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) return bytesOf(body);
  const type = body instanceof URLSearchParams ? "application/x-www-form-urlencoded" : "text/plain";
  if (!headers.has("content-type")) headers.set("content-type", `${type};charset=UTF-8`);
  return native.encode(String(body));
}

/**
 * @param {unknown} url
 * @param {{ method?: string, headers?: import("./url.js").PairsInit, body?: unknown, redirect?: string, signal?: AbortSignal }} init
 */
export async function fetch(
  url,
  { method = "GET", headers: given, body = null, redirect = "follow", signal } = {},
) {
  if (signal?.aborted) throw signal.reason;
  if (body !== null && /^(GET|HEAD)$/i.test(method))
    throw new TypeError(`a ${method} request cannot have a body`);
  const headers = new Headers(given);
  const bytes = body === null ? null : encode(body, headers);
  const sent = native.fetch(
    method.toUpperCase(),
    new URL(url).href,
    [...headers],
    bytes,
    redirect === "follow",
  );
  const fetched = await (signal ? unlessAborted(sent, signal) : sent).catch((error) => {
    throw signal?.aborted ? error : new TypeError(`fetch failed: ${error.message}`);
  });
  const response = new Response(fetched);
  if (redirect === "error" && response.status >= 300 && response.headers.has("location")) {
    throw new TypeError("fetch failed: unexpected redirect");
  }
  return response;
}
