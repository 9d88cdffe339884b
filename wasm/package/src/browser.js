// The package's entry in a page or a worker. It has no top-level await, which some bundles cannot hold.

import { base64, instantiate } from "../engine/browser.js";
import { install } from "./builder/backend.js";
import { componentFrom } from "./builder/component.js";
import { backendOn } from "./host/backend.js";
import { bytesOf } from "./host/base64.js";
import { expand } from "./host/expand.js";
import { zoneFrom } from "./host/zones.js";

const compile = () => new WebAssembly.Module(expand(bytesOf(base64)));

/** Unlike a timer's, a message's turn is not delayed, not even in a hidden tab. */
function pause() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = () => resolve(port1.close())));
}

/** It blocks, because building a table and a live engine's transaction cannot wait. */
function loadZones() {
  const request = new XMLHttpRequest();
  request.open("GET", new URL("../engine/zones.json", import.meta.url), false);
  request.send();
  if (request.status !== 200) throw new Error(`status ${request.status}`);
  return request.responseText;
}

const ownFiles = String(import.meta.url).replace(/[^/]*$/, "") || "rillway";
install(backendOn({ compile, instantiate, pause, args: [], ownFiles, lent: { zone: zoneFrom(loadZones) } }));

/** @type {(location: unknown, options?: unknown) => Promise<unknown>} */
export const component = (location, options) =>
  componentFrom(
    async (found, sandbox) => (await import("./components/browser.js")).load(found, sandbox),
    location,
    options,
  );

export * from "./builder/index.js";
