// Runs in Node: feeds, subscriptions, files, the clock and stepping.
import assert from "node:assert/strict";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as rw from "rillway";

const { count, sum } = rw.reducers;
const numbers = (items, options) => rw.io.fromIterable(items, { schema: { n: "int" }, ...options });
const changes = (updates) => updates.map(({ row, diff }) => [diff, ...Object.values(row)]);

test("an empty primaryKey is no key", async () => {
  assert.equal((await numbers([{ n: 1 }, { n: 2 }], { primaryKey: [] }).collect()).length, 2);
});

test("each item of an iterable is one epoch, and a key replaces its row", async () => {
  async function* items() {
    yield { k: "a", n: 1 };
    await sleep(5);
    yield [
      { k: "b", n: 2 },
      { k: "a", n: 10 },
    ];
  }
  const t = rw.io.fromIterable(items(), { schema: { k: "string", n: "int" }, primaryKey: ["k"] });
  const total = t.reduce((r) => ({ total: sum(r.n) }));
  assert.deepEqual(changes(await total.collectUpdates()), [
    [1, 1],
    [-1, 1],
    [1, 12],
  ]);
  await assert.rejects(total.collect(), /used up this iterator/);
});

test("a slow listener holds an endless iterable back, and its failure closes it", async () => {
  let [pulled, closed] = [0, false];
  function* endless() {
    try {
      for (;;) yield Array.from({ length: 500 }, () => ({ n: ++pulled }));
    } finally {
      closed = true;
    }
  }
  const onTimeEnd = () => sleep(100).then(() => Promise.reject(new Error("enough")));
  rw.io.subscribe(numbers(endless()), { onTimeEnd });
  await assert.rejects(rw.run(), /enough/);
  await sleep(1);
  assert.ok(pulled < 10_000 && closed, `${pulled} rows were pulled`);
});

test("a bad item stops the run, or under continue is logged", async () => {
  const t = numbers([{ n: 1 }, [{ n: "two" }, { n: 3 }], null]);
  await assert.rejects(t.collect(), /fromIterable, row 2: field "n": expected int, got "two".*run\.test\.js/);
  const logged = [];
  rw.io.null.write(t);
  rw.io.subscribe(rw.errorLog(), { onChange: ({ row }) => logged.push(row.message) });
  await rw.run({ onError: "continue" });
  assert.match(logged.join("\n"), /row 2: field "n".*\n.*row 4: a row is an object, not null/);
  assert.deepEqual(await t.reduce((r) => ({ n: sum(r.n) })).collect({ onError: "continue" }), [{ n: 4 }]);
});

test("a promise or a map is no row", async () => {
  for (const item of [Promise.resolve({ n: 1 }), new Map([["n", 1]])]) {
    const t = rw.io.fromIterable([[item]], { schema: { n: "int?" } });
    await assert.rejects(t.collect(), /a row is an object, not a (Promise|Map)/);
  }
});

test("an iterable's own error fails the run", async () => {
  async function* broken() {
    yield { n: 1 };
    throw new RangeError("the source broke");
  }
  await assert.rejects(numbers(broken()).collect(), RangeError);
});

test("subscribe reports deletions, insertions, the time's end and the run's end, in that order", async () => {
  const t = rw.tableFromMarkdown("n | __time__\n1 | 2\n2 | 4").reduce(() => ({ rows: count() }));
  const heard = [];
  rw.io.subscribe(t, {
    onChange: ({ row, diff }) => heard.push(diff * row.rows),
    onTimeEnd: (time) => heard.push(`t${time}`),
    onEnd: () => heard.push("end"),
  });
  await rw.run();
  assert.deepEqual(heard, [1, "t2", -1, 2, "t4", "end"]);
});

test("unknown run options, and what this host lacks, are refused", async () => {
  const t = numbers([]);
  await assert.rejects(t.collect({ onErorr: "stop" }), /did you mean "onError"/);
  await assert.rejects(t.collect({ persistence: { path: "state" } }), /no persistence/);
  assert.throws(() => rw.io.kafka.read({}, { topic: "t", schema: { n: "int" } }), /no kafka connector/i);
});

test("a growing file is read on, and written out", async (context) => {
  const folder = mkdtempSync(join(tmpdir(), "rillway-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const [from, to] = [join(folder, "in.csv"), join(folder, "out/total.jsonl")];
  writeFileSync(from, "n\n1\n2\n");
  const total = rw.io.csv
    .read(from, { schema: { n: "int" }, autocommit: "10ms" })
    .reduce((r) => ({ total: sum(r.n) }));
  rw.io.jsonlines.write(total, to);
  const onChange = ({ row, diff }) => {
    if (row.total === 7) throw new Error("complete");
    if (diff > 0) appendFileSync(from, "4\n");
  };
  rw.io.subscribe(total, { onChange });
  await assert.rejects(rw.run(), /complete/);
  const written = readFileSync(to, "utf8").trim().split("\n").map(JSON.parse);
  assert.deepEqual(
    written.map(({ total, diff }) => total * diff),
    [3, -3, 7],
  );
});

test("the clock ticks, and a test can supply it", async () => {
  const supplied = await rw.utcNow({ clock: [new Date(0), "1970-01-01T00:01:00Z"] }).collectUpdates();
  assert.deepEqual(changes(supplied), [
    [1, "1970-01-01T00:00:00Z"],
    [-1, "1970-01-01T00:00:00Z"],
    [1, "1970-01-01T00:01:00Z"],
  ]);
  const ticks = [];
  const onChange = ({ row, diff }) =>
    assert.ok(diff < 0 || ticks.push(Date.parse(row.timestampUtc)) < 3, "three ticks");
  rw.io.subscribe(rw.utcNow({ every: "20ms" }), { onChange });
  await assert.rejects(rw.run(), /three ticks/);
  assert.ok(ticks[2] - ticks[0] >= 40 && Math.abs(ticks[2] - Date.now()) < 60_000, String(ticks));
});

test("an inspection goes one epoch at a time, and shows the operators", async () => {
  const events = rw.tableFromMarkdown("t | __time__\n1 | 2\n9 | 4");
  const held = events.buffer("t", 5);
  const run = await rw.inspect([held], { ancestors: true });
  assert.deepEqual(
    run.tables.map(({ op, inputs }) => [op, inputs]),
    [
      ["input", []],
      ["buffer", [0]],
    ],
  );
  const gate = ({ operators }) =>
    operators
      .filter((operator) => operator.watermark !== null)
      .map((o) => [o.table, o.watermark, o.stateRows]);
  const first = await run.step();
  assert.deepEqual(
    [first.time, changes(first.updates.get(events)), first.updates.has(held)],
    [2, [[1, 1]], false],
  );
  assert.deepEqual(gate(first), [[1, 1, 1]]);
  assert.deepEqual(changes((await run.step()).updates.get(held)), [[1, 1]]);
  assert.deepEqual(changes((await run.step()).updates.get(held)), [[1, 9]]);
  assert.deepEqual([await run.step(), run.done], [null, true]);
});

test("edits go in between the recorded epochs, and keep the ids", async () => {
  const t = rw.tableFromMarkdown("id | n | __time__\n1 | 10 | 2\n2 | 20 | 6");
  const total = t.reduce((r) => ({ total: sum(r.n) }));
  const first = total.select(() => ({ n: t.ixRef([1], { allowMisses: true }).n }));
  const run = await rw.inspect([t, total, first], { editable: true });
  const now = async (table) => changes((await run.step()).updates.get(table)).at(-1)[1];
  const [{ id }] = (await run.step()).updates.get(t);
  run.edit(t, { row: { id: 1, n: 11 } });
  assert.equal(await now(first), 11);
  assert.throws(() => run.edit(t, { row: { id: 3, n: "x" } }), /field "n"/);
  assert.equal(await now(total), 31);
  assert.deepEqual([await run.step(), run.done], [null, false]);
  run.edit(t, { id });
  assert.equal(await now(total), 20);
  run.end();
  assert.deepEqual([await run.step(), run.done], [null, true]);
});
