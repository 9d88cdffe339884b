// `fetch`, with whole bodies instead of streams.
import { native } from "./native.js";
import { TextDecoder, bytesOf } from "./text.js";
import { Pairs, URL, URLSearchParams } from "./url.js";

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

/** What aborts the requests that wait on each signal. @type {WeakMap<AbortSignal, Set<(reason: unknown) => void>>} */
const waiting = new WeakMap();

export class AbortSignal {
  aborted = false;
  /** @type {unknown} */
  reason;
  /** Watched only while a request waits, so that a signal keeps no script alive. */
  deadline = Infinity;

  /** @param {number} milliseconds */
  static timeout(milliseconds) {
    return Object.assign(new AbortSignal(), { deadline: Date.now() + milliseconds });
  }
}

export class AbortController {
  signal = new AbortSignal();

  /** @param {unknown} reason */
  abort(reason = named("AbortError", "This operation was aborted")) {
    if (!this.signal.aborted) Object.assign(this.signal, { aborted: true, reason });
    for (const abort of waiting.get(this.signal) ?? []) abort(reason);
  }
}

/** @param {string} name @param {string} message */
const named = (name, message) => Object.assign(new Error(message), { name });

/** @param {Promise<import("./native.js").Fetched>} request @param {AbortSignal} signal @returns {typeof request} */
function unlessAborted(request, signal) {
  const aborts = waiting.get(signal) ?? new Set();
  return new Promise((resolve, reject) => {
    const stopWatching = () => (aborts.delete(abort), cancel?.());
    const abort = (/** @type {unknown} */ reason) => (
      stopWatching(),
      native.abandon(request),
      reject(reason)
    );
    const timeOut = () => abort(named("TimeoutError", "The operation was aborted due to timeout"));
    const cancel =
      signal.deadline < Infinity ? native.timer(timeOut, signal.deadline - Date.now()) : undefined;
    waiting.set(signal, aborts.add(abort));
    request.finally(stopWatching).then(resolve, reject);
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
    throw signal?.aborted || error.name === "TimeoutError"
      ? error
      : new TypeError(`fetch failed: ${error.message}`);
  });
  const response = new Response(fetched);
  if (redirect === "error" && response.status >= 300 && response.headers.has("location")) {
    throw new TypeError("fetch failed: unexpected redirect");
  }
  return response;
}
