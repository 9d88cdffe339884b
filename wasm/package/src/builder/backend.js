// The one place where the builder meets its host.

/** @type {import("./host.d.ts").Backend} */
export let backend;

/** The script's arguments. @type {string[]} */
export const args = [];

/** @param {import("./host.d.ts").Backend} host */
export function install(host) {
  backend = host;
  for (const argument of host.args) args.push(argument);
}
