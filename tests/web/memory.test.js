// Memory: it comes back, it can be large, and its end harms one engine alone.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

const SETUP = `
  import * as rw from "rillway";
  const open = () => {
    const live = rw.live();
    return [live, live.input({ schema: { id: "int", text: "string" }, primaryKey: ["id"] })];
  };
  const wasmMiB = () => (gc(), gc(), process.memoryUsage().external / 2 ** 20);
`;

/** What a script prints, in a process of its own. */
function printed(script, ...flags) {
  const args = ["--expose-gc", ...flags, "--input-type=module", "--eval", SETUP + script];
  return JSON.parse(execFileSync(process.execPath, args, { cwd: import.meta.dirname, encoding: "utf8" }));
}

test("running out of memory is a clear error in that engine alone", () => {
  const [first, later, other] = printed(
    `const [[live, full], [otherLive, other]] = [open(), open()];
    const failure = (work) => { try { for (let id = 0; ; id++) work(id); } catch (error) { return error.message; } };
    const first = failure((id) => full.upsert([{ id, text: "x".repeat(100_000) }]));
    const later = failure(() => live.view(full));
    live.dispose();
    other.upsert([{ id: 1, text: "fine" }]);
    console.log(JSON.stringify([first, later, otherLive.view(other).rows()]));`,
    "--wasm-max-mem-pages=1024",
  );
  assert.match(first, /ran out of memory/);
  assert.match(later, /ran out of memory/);
  assert.deepEqual(other, [{ id: 1, text: "fine" }]);
});

test("memory past 2 GiB works", () => {
  const [size, last] = printed(`
    const [live, input] = open();
    const text = "é".repeat(2 ** 20);
    for (let id = 0; id < 1050; id++) input.upsert([{ id, text }]);
    const small = live.input({ schema: { text: "string" } });
    const view = live.view(small);
    small.insert([{ text: text + text + "😀" }]);
    console.log(JSON.stringify([wasmMiB(), view.rows()[0].text === text + text + "😀"]));`);
  assert.ok(size > 2048 && last, `${size} MiB`);
});

test("disposed views and engines leave nothing behind", () => {
  const growth = printed(`
    const [live, input] = open();
    input.upsert(Array.from({ length: 1000 }, (_, id) => ({ id, text: "t" + (id % 10) })));
    const [one, toString] = [input.filter((r) => r.id.eq(0)), () => "a long function ".repeat(500)];
    const churn = (from) => {
      for (let n = from; n < from + 3000; n++) live.view(input, { where: { text: "t" + n }, orderBy: "id" }).dispose();
      for (let n = from; n < from + 300; n++) live.view(input.filter((r) => r.id.gt(n))).dispose();
      const called = () => one.select((r) => ({ y: rw.udf(Object.assign((id) => id, { toString }), { deterministic: true })(r.id) }));
      for (let n = 0; n < 300; n++) live.view(called()).dispose();
      for (let n = 0; n < 100; n++) open()[0].dispose();
      return wasmMiB() + process.memoryUsage().heapUsed / 2 ** 20;
    };
    const before = churn(0);
    console.log([1, 2, 3].map((round) => churn(round * 3000)).at(-1) - before);`);
  assert.ok(growth < 2, `${growth} MiB`);
});
