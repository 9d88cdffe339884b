// The module "rillway": the builder, on the native engine.
import { install } from "../builder/backend.js";
import { ComponentFunction, componentFrom } from "../builder/component.js";
import { native } from "./native.js";

/** @typedef {import("../builder/host.js").Backend} Backend */

/** The engine's number for each loaded component. @type {WeakMap<object, number>} */
const numbers = new WeakMap();

/** @type {Parameters<typeof componentFrom>[0]} */
function load(location, _, options) {
  if (!native.loadComponent) throw new Error("this rillway was built without components");
  const { number, digest, signatures } = native.loadComponent(location, options);
  /** @type {import("../builder/component.js").Loaded} */
  const loaded = { digest, signatures, call: (...call) => native.callComponent(number, ...call) };
  numbers.set(loaded, number);
  return loaded;
}

/** @type {(location: unknown, options?: unknown) => Promise<unknown>} */
export const component = (location, options) => componentFrom(load, location, options);

/** @type {Backend["start"]} */
function start(program, handles) {
  const ofComponents = [...handles].flatMap(([id, fn]) =>
    fn instanceof ComponentFunction && fn.atOnce ? [[id, Number(numbers.get(fn.loaded)), fn.index]] : [],
  );
  const run = native.start(program, ofComponents);
  return {
    next: () => native.next(run),
    send: (request) => native.send(run, request),
    close: () => native.close(run),
  };
}

/** Prints the plan, and ends without rows. @type {Backend["start"]} */
function explain(program) {
  native.print(native.explain(program).trimEnd());
  return {
    next: async () => [{ kind: "done", target: 0, detail: null, columns: [] }],
    send() {},
    close() {},
  };
}

install({
  args: native.args,
  ownFiles: "rillway:",
  check: native.check,
  start: native.explains ? explain : start,
  engine() {
    let send = native.live();
    return { send: (request) => send(request), close: () => void (send = () => []) };
  },
  timer: native.timer,
  print: native.explains ? () => {} : native.print,
  warn: (text) => native.warn(`warning: ${text}`),
});

export * from "../builder/index.js";
