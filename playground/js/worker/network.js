// The sandbox has no network. What the package loads on demand comes through the page, and the rest gets a clear error.

import { fileFromPage } from "./page.js";

const ownFetch = fetch;

globalThis.fetch = async (resource, options) => {
  const url = String(resource);
  if (url.startsWith("data:")) return ownFetch(resource, options);
  const path = /^file:.*?\/(engine\/.*)$/.exec(url)?.[1];
  if (path === undefined)
    throw new TypeError("the playground has no network and no files; drop a file on the page instead");
  return new Response(await fileFromPage(path));
};
