// The builder's own rules. What the engine makes of the calls is the conformance suite's business.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as rw from "rillway";

import { userFrames } from "../../wasm/package/src/builder/site.js";

const sample = () => rw.tableFromRows([{ a: 1, b: 2, flag: true }]);
const lineHere = () => new Error().stack.split("\n")[2].match(/:(\d+):\d+\)?$/)[1];

test("a mistake names the user's line, the column and the nearest name", () => {
  const t = rw.tableFromRows([{ amount: 1 }]);
  for (const [build, line, message] of [
    [() => t.select((r) => ({ x: r.amont })), lineHere(), /unknown column "amont"; did you mean "amount"\?/],
    [() => t.filter((r) => r.amount.add("x").gt(0)), lineHere(), /int.*string/],
    [() => t.topK(1, { by: "amount", desending: true }), lineHere(), /did you mean "descending"/],
    [() => t.reduce(() => ({ n: rw.reducers.count })), lineHere(), /parentheses/],
    [() => rw.udf(String, { return: "int" }), lineHere(), /did you mean "returns"/],
    [() => rw.io.subscribe(t, { onchange() {} }), lineHere(), /did you mean "onChange"/],
  ]) {
    assert.throws(build, (error) => {
      assert.match(error.message, message);
      assert.ok(error.message.endsWith(`builder.test.js:${line})`), error.message);
      assert.match(error.stack.split("\n")[1], new RegExp(`builder.test.js:${line}:`));
      return true;
    });
  }
});

test("the user's line is found in each engine's stack traces", () => {
  const stacks = {
    v8: "Error\n    at site (https://cdn/rw/site.js:3:1)\n    at Array.map (<anonymous>)\n    at async go (https://app/a b.js:12:7)",
    v8TopLevel: "Error\n    at https://cdn/rw/site.js:3:1\n    at https://app/a b.js:12:7",
    v8Eval: "Error\n    at eval (eval at run (https://app/page.js:1:1), https://app/a b.js:12:7)",
    quickJs:
      "    at site (https://cdn/rw/site.js:3:1)\n    at map (native)\n    at <anonymous> (https://app/a b.js:12:7)\n",
    firefox: "site@https://cdn/rw/site.js:3:1\nasync*go/<@https://app/a b.js:12:7\n",
    safari: "site@https://cdn/rw/site.js:3:1\nmap@[native code]\nmodule code@https://app/a b.js:12:7",
  };
  for (const [engine, stack] of Object.entries(stacks)) {
    assert.equal(userFrames(stack, "https://cdn/rw/").site, "https://app/a b.js:12", engine);
  }
});

test("an operator is caught even where its column is in the result", () => {
  assert.throws(() => sample().select((r) => ({ a: r.a, isOne: r.a === 1 })), /\.eq\(\) for ===/);
  assert.throws(() => sample().withColumns((r) => ({ text: `${r.a}` })), /cast\("string"\)/);
  assert.throws(() => sample().filter((r) => !r.flag), /\.not\(\) for !/);
  assert.throws(() => sample().select((r) => ({ pair: [r.a, r.b] })), /makeTuple/);
  assert.throws(() => sample().select(async (r) => ({ ...r })), /must return an object/);
});

test("a row is refused outside its callback", () => {
  let row, column;
  sample().select((r) => ({ a: (column = (row = r).a) }));
  assert.throws(() => row.a, /only in the callback that received it/);
  assert.throws(() => sample().select(() => ({ a: column.add(1) })), /only in the callback/);
  assert.throws(
    () => sample().filter((outer) => sample().filter((inner) => inner.a.eq(outer.a))),
    /only in the callback/,
  );
});

test("expressions work up to their limits and are refused beyond", async () => {
  const grown = (times, grow) =>
    sample().select((r) => ({ x: Array.from({ length: times }).reduce(grow, r.a) }));
  assert.deepEqual(await grown(255, (x) => x.add(1)).collect(), [{ x: 256 }]);
  assert.throws(() => grown(256, (x) => x.add(1)), /nests more than 256 deep/);
  assert.throws(() => grown(60, (x) => x.add(x)), /more than 100000 parts/);
});

test("a long chain of tables needs no deep stack", async () => {
  let t = sample().select("a");
  for (let step = 0; step < 5000; step++)
    t = step % 2 ? t.filter((r) => r.a.gt(0)) : t.select((r) => ({ a: r.a.add(1) }));
  assert.deepEqual(await t.collect(), [{ a: 2501 }]);
});

test("values that are not plain are refused, and cycles end", () => {
  const cycle = {};
  cycle.self = cycle;
  const unfolding = Array.from({ length: 100 }).reduce((inner) => [inner, inner], 0);
  for (const [x, message] of [
    [cycle, /nests more than 128/],
    [unfolding, /more than 4194304 parts/],
    [new Map(), /a Map cannot be a value/],
    [2n ** 63n, /64 bits/],
    ["\ud83d", /surrogate/],
  ]) {
    assert.throws(() => rw.tableFromRows([{ x }]), message);
  }
});

test("a column named __proto__ is only a name", async () => {
  const rows = JSON.parse('[{ "__proto__": { "__proto__": 1 }, "constructor": 2 }, { "__proto__": null }]');
  const t = rw
    .tableFromRows(rows)
    .withColumns((r) => ({ copy: r.__proto__ }))
    .filter((r) => r.constructor.isNotNull());
  assert.deepEqual(Object.keys(t.schema), ["__proto__", "constructor", "copy"]);
  const [row] = await t.collect();
  assert.equal(JSON.stringify(row), '{"__proto__":{"__proto__":1},"constructor":2,"copy":{"__proto__":1}}');
  assert.equal(Object.getPrototypeOf(row), Object.prototype);
});

test("a Date makes a datetimeUtc column", async () => {
  const t = rw.tableFromRows([{ n: 1, at: new Date(1500) }]);
  assert.deepEqual(Object.entries(t.schema), [
    ["n", "int"],
    ["at", "datetimeUtc"],
  ]);
  assert.deepEqual(await t.collect(), [{ n: 1, at: "1970-01-01T00:00:01.5Z" }]);
});
