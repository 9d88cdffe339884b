// What each connector does across a restart.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";

import { Folder, until } from "../command/support.js";
import { net, records, succeed } from "./support.js";

const RUN = `await rw.run({ persistence: { path: "state" } });`;
const COLLECT = `collect({ persistence: { path: "state" } })`;

/** Copies the folder `in` to `out.jsonl`, and prints each change once it is durable. */
const copy = (options = {}) => `
  const rows = rw.io.csv.read("in/", { schema: { n: "int" }, ...${JSON.stringify(options)} });
  rw.io.jsonlines.write(rows, "out.jsonl");
  rw.io.subscribe(rows, { onChange: ({ row, diff }) => console.log(row.n * diff) }); ${RUN}`;

const changes = (folder) =>
  records(folder.read("out.jsonl"))
    .map(({ n, diff }) => n * diff)
    .sort((a, b) => a - b);

async function killOnce(folder, script, seen) {
  const running = folder.start(script);
  await until(() => running.stdout.split("\n").includes(String(seen)) || running.child.exitCode !== null);
  running.child.kill("SIGKILL");
  assert.equal((await running.ended).code, "SIGKILL", running.stderr);
}

test("watched files that grew, moved, changed or went during the downtime are brought up to date", async (t) => {
  const folder = new Folder(t, {
    "in/grows": "n\n1\n2",
    "in/moves": "n\n3\n",
    "in/changes": "n\n4\n5\n",
    "in/goes": "n\n6\n",
  });
  await killOnce(folder, copy(), 6);
  appendFileSync(`${folder.path}/in/grows`, "0\n7\n");
  renameSync(`${folder.path}/in/moves`, `${folder.path}/in/moved`);
  folder.write("in/changes", "n\n4\n8\n");
  folder.write("in/new", "n\n9\n");
  rmSync(`${folder.path}/in/goes`);
  await killOnce(folder, copy(), 9);
  assert.deepEqual(changes(folder), [-6, -5, 1, 3, 4, 5, 6, 7, 8, 9, 20]);
  rmSync(`${folder.path}/in/grows`);
  await killOnce(folder, copy(), -20);
  assert.deepEqual(net(records(folder.read("out.jsonl"))), ['{"n":3}', '{"n":4}', '{"n":8}', '{"n":9}']);
});

const gzip = gzipSync(`n\n${Array.from({ length: 50_000 }, (_, n) => `${n + 1}\n`).join("")}`);
for (const [name, first, rest, rows] of [
  ["inside.gz", gzip.subarray(0, 60_000), gzip.subarray(60_000), 50_000],
  ["members.gz", gzipSync("n\n1\n2\n"), gzipSync("3\n"), 3],
  ["utf16", Buffer.from("\ufeffn\n1\n2", "utf16le"), Buffer.from("\n3\n", "utf16le"), 3],
]) {
  test(`the file ${name} is read on from where it stood`, async (t) => {
    const folder = new Folder(t, { [`in/${name}`]: first });
    await killOnce(folder, copy({ appendOnly: true }), 1);
    appendFileSync(`${folder.path}/in/${name}`, rest);
    await killOnce(folder, copy({ appendOnly: true }), rows);
    assert.deepEqual(
      changes(folder),
      Array.from({ length: rows }, (_, n) => n + 1),
    );
  });
}

test("static files give only what is new, and one that was replaced is an error", async (t) => {
  const [folder, script] = [new Folder(t, { "in/a": "n\n1\n" }), copy({ mode: "static" })];
  assert.equal(await succeed(folder.start(script)), "1\n");
  assert.equal(await succeed(folder.start(script)), "");
  folder.write("in/b", "n\n2\n");
  assert.equal(await succeed(folder.start(script)), "2\n");
  folder.write("in/a", "n\n3\n");
  assert.match((await folder.run(script)).stderr, /in\/a was replaced or deleted/);
  assert.deepEqual(changes(folder), [1, 2]);
});

test("a CSV output keeps its one header, also in gzip", async (t) => {
  const folder = new Folder(t, { "in.csv": "n\n1\n" });
  const script = `rw.io.csv.write(rw.io.csv.read("in.csv", { schema: { n: "int" }, mode: "static" }), "out.csv.gz"); ${RUN}`;
  await succeed(folder.start(script));
  appendFileSync(`${folder.path}/in.csv`, "2\n");
  appendFileSync(`${folder.path}/out.csv.gz`, "what a crash left");
  await succeed(folder.start(script));
  assert.equal(
    gunzipSync(readFileSync(`${folder.path}/out.csv.gz`)).toString(),
    "n,time,diff\n1,0,1\n2,1,1\n",
  );
});

test("collect gives all rows after a restart, and collectUpdates all epochs", async (t) => {
  const folder = new Folder(t, { "in.csv": "n\n1\n2\n" });
  const script = `
    const total = rw.io.csv.read("in.csv", { schema: { n: "int" }, mode: "static" }).reduce((r) => ({ n: rw.reducers.sum(r.n) }));
    const updates = await total.collectUpdates({ persistence: { path: "updates" } });
    console.log(JSON.stringify([await total.${COLLECT}, updates.map(({ row, diff }) => row.n * diff)]));`;
  for (const more of ["", "", "4\n"]) {
    appendFileSync(`${folder.path}/in.csv`, more);
    assert.deepEqual(
      JSON.parse(await succeed(folder.start(script))),
      more ? [[{ n: 7 }], [3, -3, 7]] : [[{ n: 3 }], [3]],
    );
  }
});

test("an iterable's known items are skipped, and other ones are never taken for them", async (t) => {
  const folder = new Folder(t);
  const sum = (items, repeats) =>
    folder.run(`
    const rows = rw.io.fromIterable(${JSON.stringify(items)}.map((n) => ({ n })), { schema: { n: "int" }, repeats: ${repeats} });
    console.log((await rows.reduce((r) => ({ n: rw.reducers.sum(r.n) })).${COLLECT})[0].n);`);
  assert.equal((await sum([1, 2, 3])).stdout, "6\n");
  assert.equal((await sum([1, 2, 3, 4])).stdout, "10\n");
  for (const other of [[5], [1, 2], [1, 2, 3, 5, 6]])
    assert.match((await sum(other)).stderr, /did not start with the 4 items.*repeats: false/);
  assert.equal((await sum([5], false)).stdout, "15\n");
});

test("calls that were under way are made again, and finished ones are not", async (t) => {
  const folder = new Folder(t);
  const script = (answers) => `
    const double = (n) => (console.log("called", n), n === 1 || ${answers} ? 2 * n : new Promise((resolve) => setTimeout(resolve, 1e6)));
    const slow = rw.udf(async (n) => double(n), { returns: "int", fullyAsync: true });
    const rows = rw.tableFromRows([{ n: 1 }, { n: 2, __time__: 2 }]).select((r) => ({ n: slow(r.n) })).awaitFutures();
    rw.io.jsonlines.write(rows, "out.jsonl");
    rw.io.subscribe(rows, { onChange: ({ row }) => console.log(row.n) }); ${RUN}`;
  await killOnce(folder, script(false), 2);
  assert.deepEqual((await succeed(folder.start(script(true)))).match(/called \d/g), ["called 2"]);
  assert.deepEqual(changes(folder), [2, 4]);
});

const buffered = (mode, output) => `
  const rows = rw.io.csv.read("in.csv", { schema: { n: "int" }, mode: "${mode}" }).buffer("n", 10);
  ${output}; ${RUN}`;

test("a signal saves the state and leaves the buffers full", async (t) => {
  const [folder, script] = [
    new Folder(t, { "in.csv": "n\n1\n20\n" }),
    buffered("streaming", `rw.io.jsonlines.write(rows, "out.jsonl")`),
  ];
  for (const [more, expected] of [
    ["", [1]],
    ["40\n", [1, 20]],
  ]) {
    appendFileSync(`${folder.path}/in.csv`, more);
    const running = folder.start(script);
    await until(() => changes(folder).length === expected.length);
    running.child.kill("SIGTERM");
    assert.equal((await running.ended).code, 143);
    assert.deepEqual(changes(folder), expected);
  }
});

test("the last flush is not repeated to an output that cannot take it back", async (t) => {
  const folder = new Folder(t, { "in.csv": "n\n1\n" });
  const script = buffered("static", "rw.io.subscribe(rows, { onChange: ({ row }) => console.log(row.n) })");
  assert.equal(await succeed(folder.start(script)), "1\n");
  appendFileSync(`${folder.path}/in.csv`, "30\n");
  assert.equal(await succeed(folder.start(script)), "30\n");
});

const sizes = ({ path }) =>
  readdirSync(`${path}/state/checkpoints`).map((name) => statSync(`${path}/state/checkpoints/${name}`).size);
const bytes = (folder) => sizes(folder).reduce((a, b) => a + b);

test("a checkpoint holds what changed, and old ones are removed", async (t) => {
  const rows = (from, to) =>
    Array.from({ length: to - from }, (_, n) => `${from + n},${(n * 7919) % 1000}\n`).join("");
  const folder = new Folder(t, { "in.csv": `key,n\n${rows(0, 50_000)}` });
  const script = `
    const rows = rw.io.csv.read("in.csv", { schema: { key: "int", n: "int" }, mode: "static" });
    rw.io.null.write(rows.groupBy("key").reduce((r) => ({ n: rw.reducers.sum(r.n) }))); ${RUN}`;

  await succeed(folder.start(script));
  const whole = bytes(folder);
  for (let run = 0; run < 20; run++) {
    appendFileSync(`${folder.path}/in.csv`, rows(run, run + 10));
    await succeed(folder.start(script));
    assert.ok(bytes(folder) < whole * 1.1 && sizes(folder).length < 16, `${sizes(folder)} after ${whole}`);
    if (run === 0) assert.equal(sizes(folder).length, 4, "the lock, the manifest, the whole and the changes");
  }
});

test("a checkpoint holds only the changes of a large group", async (t) => {
  const rows = (from, to, diff) =>
    Array.from({ length: to - from }, (_, n) => `${from + n},${diff}\n`).join("");
  const folder = new Folder(t, { "in.csv": `n,diff\n${rows(0, 20_000, 1)}` });
  const script = `
    const rows = rw.io.csv.read("in.csv", { schema: { n: "int" }, mode: "static", diffColumn: "diff" });
    const totals = rows.reduce((r) => ({ least: rw.reducers.min(r.n), kinds: rw.reducers.countDistinct(r.n) }));
    console.log(JSON.stringify(await totals.${COLLECT}));`;
  await succeed(folder.start(script));
  for (const [from, to] of [
    [0, 10],
    [10, 30],
    [30, 30],
    [30, 15_000],
    [15_000, 15_001],
    [15_001, 15_002],
  ]) {
    const before = bytes(folder);
    appendFileSync(`${folder.path}/in.csv`, rows(from, to, -1));
    assert.deepEqual(JSON.parse(await succeed(folder.start(script))), [{ least: to, kinds: 20_000 - to }]);
    if (to - from < 100) assert.ok(bytes(folder) < before + 2000, `${before} bytes became ${bytes(folder)}`);
  }
});

test("rows that come after a flush which stands revise a window, and are late for a session", async (t) => {
  const runs = async (window) => {
    const folder = new Folder(t, { "in.csv": "t\n" });
    const script = `
      const windows = rw.io.csv.read("in.csv", { schema: { t: "int" }, mode: "static" })
        .windowBy("t", { window: rw.${window}, behavior: rw.exactlyOnceBehavior() })
        .reduce(() => ({ n: rw.reducers.count() }));
      rw.io.subscribe(windows, { onChange: ({ row, diff }) => console.log(diff * row.n) }); ${RUN}`;
    const endings = [];
    for (const rows of ["1\n2\n", "3\n", "4\n"]) {
      appendFileSync(`${folder.path}/in.csv`, rows);
      endings.push(await folder.start(script).ended);
    }
    return endings.map(({ stdout, stderr }) => (stderr.includes("as late") ? `${stdout}late` : stdout));
  };
  assert.deepEqual(await runs("tumbling({ duration: 10 })"), ["2\n", "-2\n3\n", "-3\n4\n"]);
  assert.deepEqual(await runs("session({ maxGap: 3 })"), ["2\n", "late", "late"]);
});
