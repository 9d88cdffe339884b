// A component's HTTP requests, to the hosts that were granted.

/** @typedef {{ method: string, url: string, headers: [string, string][], body: Uint8Array<ArrayBuffer> }} Request */
/** @typedef {{ tag: "ok", val: object } | { tag: "err", val: string }} Answer */

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
/** A redirect to another origin must not learn them. */
const SECRET_HEADERS = /^(authorization|cookie|proxy-authorization)$/i;

/**
 * @param {Request} request
 * @param {import("../builder/component.js").Sandbox} sandbox
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function answer(request, sandbox, signal) {
  try {
    return { tag: "ok", val: await send(request, sandbox, signal) };
  } catch (error) {
    return { tag: "err", val: /** @type {Error} */ (error).message };
  }
}

/** Says why a URL is out of bounds, if it is. @param {URL} url @param {string[]} hosts */
export function refusal({ protocol, hostname, port }, hosts) {
  if (!/^https?:$/.test(protocol)) return `only http and https are supported, not ${protocol.slice(0, -1)}`;
  const withPort = `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
  return hosts.includes(hostname) || hosts.includes(withPort)
    ? undefined
    : `allowHttp does not grant ${withPort}`;
}

/** @param {Request} request @param {import("../builder/component.js").Sandbox} sandbox @param {AbortSignal} signal */
async function send({ method, headers, body, ...request }, { hosts, memoryLimit }, signal) {
  let url = new URL(request.url);
  method = method.toUpperCase();
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const refused = refusal(url, hosts);
    if (refused) throw new Error(refused);
    const sent = ["GET", "HEAD"].includes(method) ? null : body;
    const response = await fetch(url, {
      method,
      headers,
      body: sent,
      signal,
      redirect: "manual",
      credentials: "omit",
    });
    if (response.type === "opaqueredirect")
      throw new Error("a browser hides where a redirect leads, so it is not followed");
    const [{ status }, location] = [response, response.headers.get("location")];
    if (location === null || !REDIRECTS.includes(status)) {
      return { status, headers: [...response.headers], body: await bodyOf(response, memoryLimit) };
    }
    await response.body?.cancel();
    const next = new URL(location, url);
    if (next.origin !== url.origin) headers = headers.filter(([name]) => !SECRET_HEADERS.test(name));
    if (status === 303 ? method !== "HEAD" : status < 303 && method === "POST") {
      [method, headers] = ["GET", headers.filter(([name]) => !/^content-/i.test(name))];
    }
    url = next;
  }
  throw new Error(`more than ${MAX_REDIRECTS} redirects`);
}

/** @param {Response} response @param {number} limit */
async function bodyOf(response, limit) {
  let size = 0;
  const counter = new TransformStream({
    transform(chunk, out) {
      if ((size += chunk.length) > limit) throw new Error(`the response body is larger than ${limit} bytes`);
      out.enqueue(chunk);
    },
  });
  return new Uint8Array(await new Response(response.body?.pipeThrough(counter)).arrayBuffer());
}
