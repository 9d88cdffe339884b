// The sandbox has no network. What the package loads on demand comes through the page, and the rest gets a clear error.

import { fileFromPage } from "./page.js";

/** @import { Cell } from "./types.js" */

const ownFetch = fetch;
/** @type {string | undefined} */
let zones;

globalThis.fetch = async (resource, options) => {
  const url = String(resource);
  if (url.startsWith("data:")) return ownFetch(resource, options);
  const path = /^file:.*?\/(engine\/.*)$/.exec(url)?.[1];
  if (path === undefined) throw new TypeError("the playground has no network and no files; drop a file on the page instead");
  return new Response(await fileFromPage(path));
};

/** The package asks for the time zones with a blocking request, which no message from the page could answer. */
class ZonesRequest {
  status = 0;
  responseText = "";

  /** @param {string} _method @param {unknown} url */
  open(_method, url) {
    if (zones !== undefined && String(url).endsWith("/engine/zones.json")) [this.status, this.responseText] = [200, zones];
  }

  send() {}
}
Object.assign(globalThis, { XMLHttpRequest: ZonesRequest });

/** So they are loaded beforehand, if a cell may need them. @param {Cell[]} cells */
export async function loadZonesFor(cells) {
  if (zones !== undefined || !cells.some(({ source }) => /\.(toUtc|\w+InTimezone|strptime)\b/.test(source))) return;
  zones = new TextDecoder().decode(await fileFromPage("engine/zones.json"));
}
