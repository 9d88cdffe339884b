// Runs from start to end: results that are easy to get wrong, failures, Ctrl-C and a watched folder.
import assert from "node:assert/strict";
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Folder, HOSTS, evaluate, until } from "./support.js";

/** The changes of a reducer over `[time, diff, value]`s, as `[time, diff, result]`s. */
const reduced = async (rw, reducer, type, changes) => {
  const rows = changes.map(([time, diff, v]) => ({
    id: String(v),
    v: type === "float" ? Number(v) : v,
    __time__: time,
    __diff__: diff,
  }));
  const table = rw
    .tableFromRows(rows, { schema: { id: "string", v: type } })
    .reduce((r) => ({ v: rw.reducers[reducer](r.v) }));
  const updates = (await table.collectUpdates()).map(({ time, diff, row }) => [
    time,
    diff,
    row.v === Infinity ? "inf" : row.v,
  ]);
  return updates.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
};

/** What becomes of a reducer that fails: under `fillError` alone, and with another use beside that. */
const filled = async (rw) => {
  const table = rw.tableFromRows([{ a: 1 }, { a: 2 }]);
  const fill = (r) => rw.fillError(rw.reducers.unique(r.a), -1);
  const alone = await table.reduce((r) => ({ u: fill(r) })).collect();
  const both = table.reduce((r) => ({ u: fill(r), v: rw.reducers.unique(r.a) }));
  return [alone, await both.collect().catch(({ message }) => message.includes("both 1 and 2"))];
};

/** What `ixRef` makes of keys that are not written in the key's own types. */
const lookedUp = (rw) => {
  const sales = (n) =>
    rw.tableFromRows([{ day: "2025-03-14T00:00:00", shop: 7, n }], {
      schema: { day: "datetime" },
      primaryKey: ["day", "shop"],
    });
  const days = sales(1)
    .updateRows(sales(3))
    .filter((d) => d.n.gt(0));
  const find = (key) =>
    rw
      .tableFromRows([{ shop: 7, name: "7" }])
      .select((r) => ({ n: days.ixRef(key(r), { allowMisses: true }).n }))
      .collect()
      .catch(({ message }) => message);
  const day = "2025-03-14T00:00:00";
  return Promise.all([(r) => [day, r.shop], () => [day, 8], (r) => [day, r.name], () => [day]].map(find));
};

for (const host of Object.keys(HOSTS)) {
  test(`${host}: ixRef reads text as the key's datetime, and refuses what can match no key`, async (t) => {
    const [found, missed, text, short] = await evaluate(t, host, lookedUp);
    assert.deepEqual([found, missed], [[{ n: 3 }], [{ n: null }]]);
    assert.match(text, /key \[datetime, int\]: expected int, got string.*main\.mjs:\d+/s);
    assert.match(short, /key \[datetime, int\]: expected 2 of them, got 1/);
  });

  test(`${host}: an output that is never run gets a warning`, async (t) => {
    const body = `rw.io.csv.write(rw.tableFromRows([{ n: 1 }]), "out.csv");`;
    const forgotten = await new Folder(t).run(body, { host });
    assert.match(forgotten.stderr, /main\.mjs:1 has done nothing, because no `await rw\.run\(\)`/);
    assert.equal((await new Folder(t).run(`${body} await rw.run();`, { host })).stderr, "");
  });

  test(`${host}: fillError catches the failure of a reducer`, async (t) => {
    assert.deepEqual(await evaluate(t, host, filled), [[{ u: -1 }], true]);
  });

  for (const [name, reducer, type, changes, expected] of [
    [
      "the min of 5, 0, 3 is 0",
      "min",
      "int",
      [
        [2, 1, 5],
        [2, 1, 0],
        [2, 1, 3],
      ],
      [[2, 1, 0]],
    ],
    [
      "the empty text is the least",
      "min",
      "string",
      [
        [2, 1, "b"],
        [2, 1, ""],
      ],
      [[2, 1, ""]],
    ],
    [
      "max follows deletions down to no row",
      "max",
      "int",
      [
        [2, 1, 5],
        [2, 1, 9],
        [4, -1, 9],
        [6, -1, 5],
        [8, 1, 2],
      ],
      [
        [2, 1, 9],
        [4, -1, 9],
        [4, 1, 5],
        [6, -1, 5],
        [8, 1, 2],
      ],
    ],
    [
      "a float sum follows a replacement",
      "sum",
      "float",
      [
        [2, 1, 0.5],
        [2, 1, 15.5],
        [4, -1, 15.5],
        [4, 1, 1.25],
      ],
      [
        [2, 1, 16],
        [4, -1, 16],
        [4, 1, 1.75],
      ],
    ],
    [
      "an infinity leaves no trace",
      "sum",
      "float",
      [
        [2, 1, 0.1],
        [4, 1, "Infinity"],
        [6, -1, "Infinity"],
      ],
      [
        [2, 1, 0.1],
        [4, -1, 0.1],
        [4, 1, "inf"],
        [6, -1, "inf"],
        [6, 1, 0.1],
      ],
    ],
  ]) {
    test(`${name} (${host})`, async (t) =>
      assert.deepEqual(await evaluate(t, host, reduced, reducer, type, changes), expected));
  }

  test(`a left join keeps the left id while its match comes and goes (${host})`, async (t) => {
    const [id, updates] = await evaluate(t, host, async (rw) => {
      const left = rw.tableFromRows([{ id: 1, k: 7 }]);
      const right = rw.tableFromRows(
        [1, -1].map((diff) => ({ id: 5, k: 7, __time__: 3 - diff, __diff__: diff })),
      );
      const joined = left.join(right, "k", { how: "left", id: "left" }).select((_, r) => ({ match: r.id }));
      return [(await left.collectUpdates())[0].id, await joined.collectUpdates()];
    });
    assert.deepEqual(new Set(updates.map((update) => update.id)), new Set([id]));
    assert.deepEqual(
      updates.filter(({ diff }) => diff > 0).map(({ row }) => row.match),
      [null, 5, null],
    );
  });

  test(`a watched folder's files come, grow and go (${host})`, async (t) => {
    const folder = new Folder(t, { "in/a.csv": "n\n1\n2\n" });
    const running = folder.start(
      `const total = rw.io.csv.read("in", { schema: { n: "int" } }).reduce((r) => ({ sum: rw.reducers.sum(r.n) }));
       rw.io.subscribe(total, { onChange: ({ row, diff }) => diff > 0 && console.log(row.sum) });
       await rw.run();`,
      { host },
    );
    await until(() => running.stdout === "3\n");
    folder.write("draft", "n\n10\n");
    renameSync(join(folder.path, "draft"), join(folder.path, "in/b.csv"));
    await until(() => running.stdout === "3\n13\n");
    rmSync(join(folder.path, "in/a.csv"));
    await until(() => running.stdout === "3\n13\n10\n");
  });
}

test("a bad record on one worker ends the run with its cause, and the next run works", async (t) => {
  const rows = Array.from({ length: 200_000 }, (_, n) => (n === 150_000 ? "oops" : n));
  const folder = new Folder(t, { "in.csv": `n\n${rows.join("\n")}\n` });
  const { code, stdout } = await folder.run(`
    rw.io.csv.write(rw.io.csv.read("in.csv", { schema: { n: "int" }, mode: "static" }), "out.csv");
    await rw.run().catch((error) => console.log(error.message));
    console.log(await rw.tableFromRows([{ n: 1 }]).collect());`);
  assert.match(stdout, /^.*in\.csv.*150002.*oops.*\n\[ { n: 1 } \]\n$/);
  assert.deepEqual([code, folder.read("out.csv")], [0, "n,time,diff\n"]);
});

for (const [signal, code] of [
  ["SIGINT", 130],
  ["SIGTERM", 143],
]) {
  test(`${signal} finishes the epoch and flushes`, async (t) => {
    const folder = new Folder(t, { "in/a.csv": "t\n1\n" });
    const running = folder.start(`
      const slow = rw.udf((t) => (console.log("called"), new Promise((done) => setTimeout(done, 300, t))), { returns: "int" });
      const held = rw.io.csv.read("in", { schema: { t: "int" } }).select((r) => ({ t: slow(r.t) })).buffer("t", 100);
      rw.io.csv.write(held, "out.csv");
      setInterval(() => {}, 1000);
      await rw.run();
      console.log("after");`);
    await until(() => running.stdout !== "");
    running.child.kill(signal);
    const ended = await running.ended;
    assert.deepEqual([ended.code, ended.stdout], [code, "called\nafter\n"]);
    assert.match(folder.read("out.csv"), /^t,time,diff\n1,\d+,1\n$/);
  });
}

for (const host of ["4 threads", "node"]) {
  test(`an abort signal flushes and ends a run (${host})`, async (t) => {
    const folder = new Folder(t, { "in/a.csv": "t\n1\n" });
    const script = async (rw) => {
      const [rows, stop] = [rw.io.csv.read("in", { schema: { t: "int" } }), new AbortController()];
      rw.io.csv.write(rows.buffer("t", 100), "out.csv");
      rw.io.subscribe(rows, { onChange: () => stop.abort() });
      await rw.run({ signal: stop.signal });
      return rw.io.csv.read("none", { schema: { t: "int" } }).collect({ signal: stop.signal });
    };
    mkdirSync(join(folder.path, "none"));
    assert.deepEqual(await folder.evaluate(host, script), []);
    assert.match(folder.read("out.csv"), /^t,time,diff\n1,\d+,1\n$/);
  });
}

test("a second Ctrl-C ends a run that cannot finish its epoch", async (t) => {
  const running = new Folder(t).start(`
    const stuck = () => { console.log("stuck"); for (;;); };
    await rw.tableFromRows([{ n: 1 }]).select((r) => ({ y: rw.apply(stuck, r.n) })).print();`);
  await until(() => running.stdout !== "");
  await until(() => !running.child.kill("SIGINT"));
  assert.equal((await running.ended).code, 130);
});

test("an endless run stops when nobody reads its output", async (t) => {
  const running = new Folder(t).start(`
    function* numbers() { for (let n = 0; ; n++) yield { n }; }
    rw.io.subscribe(rw.io.fromIterable(numbers(), { schema: { n: "int" } }), { onChange: ({ row }) => console.log(row.n) });
    await rw.run();`);
  await until(() => running.stdout !== "");
  running.child.stdout.destroy();
  const { code, stderr } = await running.ended;
  assert.deepEqual([code, stderr], [141, ""]);
});

test("hundreds of runs can follow and overlap each other", async (t) => {
  const sums = await evaluate(t, "4 threads", async (rw) => {
    const run = async (n) =>
      (
        await rw
          .tableFromRows([{ n }, { n }])
          .reduce((r) => ({ n: rw.reducers.sum(r.n) }))
          .collect()
      )[0].n;
    const all = [];
    for (let n = 0; n < 300; n += 3) all.push(...(await Promise.all([n, n + 1, n + 2].map(run))));
    return all;
  });
  assert.deepEqual(
    sums,
    Array.from({ length: 300 }, (_, n) => 2 * n),
  );
});
