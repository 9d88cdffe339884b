// Finds the user's line in a stack trace, so that mistakes point there and not into the builder.

import { backend } from "./backend.js";

/**
 * The `file:line` of one line of a stack trace. V8 and QuickJS write `at name (file:1:2)` or `at file:1:2`;
 * Firefox and Safari write `name@file:1:2`.
 * @param {string} frame
 * @returns {string | undefined}
 */
function placeOf(frame) {
  const match = /^\s+at (?:async )?(?:[^(]* \((.+)\)|(.+))$/.exec(frame) ?? /^[^@]*@(.+)$/.exec(frame);
  const place = match?.[1] ?? match?.[2] ?? "";
  return /^(.+?:\d+)(?::\d+)?$/.exec(place.replace(/^eval at .*, /, ""))?.[1];
}

/**
 * @param {string} stack
 * @param {string} ownFiles
 * @returns {{ site: string, frames: string[] }} the user's first frame as `file:line`, and all from it on
 */
export function userFrames(stack, ownFiles) {
  const lines = stack.split("\n");
  for (let at = 0; at < lines.length; at++) {
    const place = lines[at].includes(ownFiles) ? undefined : placeOf(lines[at]);
    if (place !== undefined) return { site: place.replace(/^file:\/\//, ""), frames: lines.slice(at) };
  }
  return { site: "", frames: [] };
}

/** By default a trace has ten frames, which may all be the builder's. */
function stack() {
  const limit = Reflect.get(Error, "stackTraceLimit");
  Reflect.set(Error, "stackTraceLimit", 30);
  const error = new Error();
  Reflect.set(Error, "stackTraceLimit", limit);
  return error.stack ?? "";
}

/** The user's `file:line`, or "" where a bundler has put the user's code and ours in one file. */
export function site() {
  return userFrames(stack(), backend.ownFiles).site;
}

/**
 * An error whose message and stack both start from the user's line.
 * @param {string} message
 */
export function mistake(message) {
  const here = stack();
  const { site, frames } = userFrames(here, backend.ownFiles);
  const error = new Error(
    site === "" || /\(at .+:\d+\)$/.test(message) ? message : `${message} (at ${site})`,
  );
  if (site !== "") error.stack = (here.startsWith("Error\n") ? `${error}\n` : "") + frames.join("\n");
  return error;
}

/**
 * Asks the engine about a call, and throws its objection at the user's line.
 * @param {Record<string, any>} call
 * @param {any[]} shapes
 */
export function check(call, shapes = []) {
  try {
    return backend.check(call, shapes);
  } catch (error) {
    throw mistake(/** @type {Error} */ (error).message);
  }
}

/**
 * @param {string} what such as "column"
 * @param {string} name
 * @param {string[]} valid
 */
export function unknown(what, name, valid) {
  return mistake(`unknown ${what} ${JSON.stringify(name)}; ${check({ op: "nearest", name, valid })}`);
}
