// The rules of time zones. They would add a fifth to a page's download, so they are loaded at their first use.

import { bytesOf } from "./base64.js";

/** Each zone's names in lower case, and its rules. @type {{ all?: [string[], string][] }} */
export const zones = {};

/** @param {() => string} load gives the text of engine/zones.json */
export const zoneFrom = (load) => (/** @type {string} */ name) => {
  try {
    zones.all ??= JSON.parse(load());
  } catch (error) {
    throw `the time zones cannot be loaded (${error}); import "rillway/zones" to bundle them`;
  }
  return bytesOf(zones.all?.find(([names]) => names.includes(name.toLowerCase()))?.[1] ?? "");
};
