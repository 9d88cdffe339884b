// Pipelines in TypeScript, under the command.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Folder, RILLWAY } from "./support.js";

const LIBRARY = `import type { Table } from "rillway";
export interface Order {
  price: number;
}
export function share<T extends Order>(
  orders: Table<T>,
  parts: number,
) {
  return orders.select((o) => ({ share: o.price.floorDiv(parts as number) }));
}`;

const run = (t, body) =>
  new Folder(t, {
    "lib/orders.ts": LIBRARY,
    "main.ts": `import * as rw from "rillway";
      import { type Order, share } from "./lib/orders.ts";
      const rows: Order[] = [{ price: 12 }] satisfies readonly { "é": never }[];
      ${body}`,
  }).spawn([RILLWAY, "run", "main.ts"]).ended;

test("a pipeline and its imports may have types", async (t) => {
  const { stdout, stderr } = await run(t, "console.log(await share(rw.tableFromRows(rows), 4)!.collect());");
  assert.deepEqual([stdout, stderr], ["[ { share: 3 } ]\n", ""]);
});

for (const [name, body, message] of [
  ["a failing row", "await share(rw.tableFromRows(rows), 0).print();", /zero.*\(at lib\/orders.ts:9\)/],
  ["an exception", "type A = {\n};\n(null as A).x;", /^TypeError: .*\n\s+at .*main.ts:6/],
  ["a syntax error", "\nlet a: = 1;", /^SyntaxError: .*\(at main.ts:5\)/],
  ["an enum", "\n\nenum Side { Buy }", /^SyntaxError: .*enum.*\(at main.ts:6\)/],
]) {
  test(`${name} in TypeScript is reported at its line`, async (t) => {
    const { code, stderr } = await run(t, body);
    assert.match(stderr, message);
    assert.equal(code, 1);
  });
}
