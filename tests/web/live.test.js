// Live engines: transactions, views, failures and async functions.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as rw from "rillway";

import { randomInts } from "../bench/js/workloads.js";

const { count, latest, sum } = rw.reducers;

function shop(options) {
  const live = rw.live(options);
  const orders = live.input({ schema: { id: "int", customer: "string", amount: "int" }, primaryKey: ["id"] });
  const totals = orders.groupBy("customer").reduce((o) => ({ customer: o.customer, spent: sum(o.amount) }));
  const put = (...rows) => orders.upsert(rows.map(([id, customer, amount]) => ({ id, customer, amount })));
  return { live, orders, totals, put };
}

const cells = (view) => view.rows().map((row) => Object.values(row).join(":"));

test("a transaction is one epoch, and views are current when it returns", () => {
  const { live, orders, totals, put } = shop();
  const [view, heard] = [live.view(totals, { orderBy: "customer" }), []];
  live.subscribe(totals, (changes) => heard.push(changes.map(({ row, diff }) => row.spent * diff)));
  put([1, "ann", 5], [2, "ann", 1]);
  live.transaction(() => {
    put([1, "ann", 6], [1, "ann", 7]);
    orders.delete([{ id: 2 }, { id: 2 }, { id: 99 }]);
    assert.deepEqual(cells(view), ["ann:6"]);
  });
  put([1, "ann", 7]);
  assert.deepEqual([cells(view), heard], [["ann:7"], [[6], [-6, 7]]]);
});

test("rows and arrays keep their identity until they change", () => {
  const { live, orders, put } = shop();
  put([1, "ann", 5], [2, "ann", 6], [3, "bob", 7]);
  const ann = live.view(orders, { where: { customer: "ann" }, orderBy: ["id"] });
  const top = live.view(orders, { orderBy: [["amount", "desc"]], limit: 1 });
  const [before, best, heard] = [ann.rows(), top.rows(), []];
  ann.subscribe((rows) => heard.push(rows));
  put([4, "bob", 1]);
  assert.ok(ann.rows() === before && top.rows() === best && heard.length === 1);
  put([2, "ann", 8]);
  assert.ok(ann.rows() !== before && ann.rows()[0] === before[0] && heard[1] === ann.rows());
  assert.equal(top.rows()[0], ann.rows()[1]);
});

test("random views, opened and closed at any moment, equal a recomputation", () => {
  for (let seed = 1; seed <= 8; seed++) {
    const random = randomInts(seed);
    const { live, orders, totals, put } = shop();
    const checked = orders.select((o) => ({ id: o.id, inverse: rw.lit(1).div(o.amount.add(1)) }));
    const [rows, views, keys] = [new Map(), [], seed % 2 ? 30 : 3000];
    const [spent, guard] = [live.view(totals), live.view(checked)];
    for (let step = 0; step < 150; step++) {
      const batch = Array.from({ length: random(10) ? random(4) : random(keys) }, () => [
        random(keys),
        `c${random(3)}`,
        random(9),
      ]);
      const [gone, fails] = [random(keys), random(8) === 0];
      const write = () => [
        put(...batch),
        orders.delete([{ id: gone }]),
        fails && put([random(keys), "c0", -1]),
      ];
      if (fails) assert.throws(() => live.transaction(write), /zero/);
      else [live.transaction(write), batch.forEach((row) => rows.set(row[0], row)), rows.delete(gone)].pop();
      if (random(4) === 0) views.splice(random(views.length + 1), 1)[0]?.view.dispose();
      if (random(3) === 0) {
        const [customer, sign, offset, limit] = [
          random(2) ? `c${random(4)}` : undefined,
          random(2) * 2 - 1,
          random(3) * 4,
          random(2) ? random(9) : undefined,
        ];
        const options = {
          where: customer && { customer },
          orderBy: [["amount", sign > 0 ? "asc" : "desc"], "id"],
          offset,
          limit,
        };
        views.push({ view: live.view(orders, options), customer, sign, offset, limit });
      }
      for (const { view, customer, sign, offset, limit = Infinity } of views.filter(() => random(2))) {
        const own = [...rows.values()].filter((row) => (customer ?? row[1]) === row[1]);
        const shown = own.sort((a, b) => sign * (a[2] - b[2]) || a[0] - b[0]).slice(offset, offset + limit);
        assert.deepEqual(
          cells(view),
          shown.map((row) => row.join(":")),
          `seed ${seed}, step ${step}`,
        );
      }
      const total = [...rows.values()].reduce((all, row) => all + row[2], 0);
      assert.deepEqual(
        [spent.rows().reduce((all, row) => all + row.spent, 0), guard.rows().length],
        [total, rows.size],
      );
    }
  }
});

test("a bad row names its field and leaves the engine as it was", () => {
  const { live, orders, put } = shop();
  const view = live.view(orders);
  const many = Array.from({ length: 5000 }, (_, id) => [id, "ann", id === 4321 ? 0.5 : 1]);
  assert.throws(() => put(...many), /row 4322: field "amount": expected int, got 0\.5.*live\.test\.js/);
  assert.throws(() => orders.upsert([{ id: 1, amount: 1 }]), /field "customer": expected string, got null/);
  assert.throws(() => orders.delete([{}]), /field "id"/);
  assert.throws(
    () => live.transaction(() => [put([1, "ann", 1]), assert.fail("changed my mind")]),
    /my mind/,
  );
  assert.throws(() => live.transaction(async () => put([1, "ann", 1])), /cannot be async/);
  live.transaction(() => [put([2, "bob", 2]), assert.throws(() => put(...many))]);
  assert.deepEqual(cells(view), ["2:bob:2"]);
  assert.throws(() => live.view(orders, { where: { custmer: "ann" } }), /did you mean "customer"/);
  assert.throws(() => live.view(orders, { where: { customer: undefined } }), /is undefined/);
});

test("a run-time error is undone before anything is published", () => {
  const { live, orders, totals, put } = shop();
  put([1, "ann", 5]);
  const heard = [];
  const views = [totals, orders.select((o) => ({ q: rw.lit(10).floorDiv(o.amount) }))].map((table) =>
    live.view(table),
  );
  const before = views.map((view) => view.rows());
  live.subscribe(totals, (changes) => heard.push(changes));
  assert.throws(() => put([1, "ann", 0], [2, "bob", 1]), /zero/);
  assert.ok(views.every((view, at) => view.rows() === before[at]) && heard.length === 1);
  put([1, "ann", 2]);
  assert.deepEqual([...views, live.view(orders)].map(cells), [["ann:2"], ["5"], ["1:ann:2"]]);
  assert.throws(() => live.view(orders.select((o) => ({ q: o.id.mod(o.amount.sub(2)) }))), /zero/);
});

test("an undone write leaves the results of functions as they were", () => {
  const { live, orders, put } = shop();
  let [calls, heard] = [0, 0];
  const stamp = rw.udf(() => ++calls, { returns: "int" });
  const view = live.view(orders.select((o) => ({ stamp: stamp(o.customer), amount: o.amount })));
  live.view(orders.select((o) => ({ q: rw.lit(1).div(o.amount) })));
  put([1, "ann", 1]);
  view.subscribe(() => heard++);
  for (const customer of ["ann", "bob", "ann"]) assert.throws(() => put([1, customer, 0]), /zero/);
  assert.deepEqual([cells(view), heard], [["1:1"], 1]);
  put([1, "ann", 2]);
  assert.deepEqual(cells(view), [`${calls}:2`]);
  assert.ok(calls > 1);
});

test("the error log, which would stay empty, is refused", () => {
  assert.throws(() => rw.live().view(rw.errorLog()), /cannot see into the others/);
});

test("only a table that depends on history is lost, and only by its own failure", () => {
  const { live, orders, put } = shop();
  const last = live.view(orders.reduce((o) => ({ id: latest(o.id) })));
  const inverse = live.view(orders.select((o) => ({ q: rw.lit(1).div(o.amount) })));
  put([1, "ann", 1]);
  assert.throws(() => put([2, "ann", 0]), /zero/);
  assert.deepEqual(cells(last), ["1"]);
  assert.throws(() => orders.delete([{ id: 1 }]), /deletion/);
  assert.throws(last.rows, /cannot undo/);
  put([3, "ann", 1]);
  assert.deepEqual(cells(inverse), ["1", "1"]);
});

test("an input without a key needs its views first", () => {
  const live = rw.live();
  const clicks = live.input({ schema: { page: "string" } });
  const view = live.view(clicks.reduce(() => ({ n: count() })));
  clicks.insert([{ page: "a" }, { page: "a" }]);
  assert.deepEqual(view.rows(), [{ n: 2 }]);
  assert.throws(() => live.view(clicks), /before the first write/);
  assert.throws(() => clicks.delete([{ page: "a" }]), /needs an input with a primaryKey/);
  assert.throws(() => rw.live().view(clicks), /another live engine/);
});

test("values survive whole", () => {
  const live = rw.live();
  const schema = JSON.parse(
    '{ "id": "int", "text": "string?", "__proto__": "json", "bytes": "bytes?", "x": "float" }',
  );
  const input = live.input({ schema, primaryKey: ["id"] });
  const rows = [
    {
      id: -(2n ** 63n),
      text: "\ufeff😀\0é",
      ["__proto__"]: { ["__proto__"]: [2n ** 60n] },
      bytes: Uint8Array.of(0, 255),
      x: NaN,
    },
    { id: 2 ** 53, text: null, ["__proto__"]: "😀", bytes: null, x: -Infinity },
    { id: 2n ** 53n + 1n, text: "", ["__proto__"]: null, bytes: null, x: 0.1 },
  ];
  for (const batch of [rows, rows.slice(0, 1)]) input.upsert(batch);
  assert.deepEqual(live.view(input, { orderBy: "id" }).rows(), rows);
});

test("listeners may write, all hear of epochs in order, and one that throws stops no other", () => {
  const { live, orders, put } = shop();
  const heard = [];
  live.subscribe(orders, ([{ row }]) => row.id < 3 && put([row.id + 1, "ann", 0]));
  live.subscribe(orders, ([{ row }]) => assert.notEqual(row.id, 2));
  live.subscribe(orders, ([{ row }], time) => heard.push([row.id, time]));
  assert.throws(() => put([1, "ann", 0]), assert.AssertionError);
  assert.deepEqual(heard, [
    [1, 1],
    [2, 2],
    [3, 3],
  ]);
});

test("listeners that set each other off without end are stopped", () => {
  const { live, orders, put } = shop();
  live.subscribe(orders, (changes) => put([1, "ann", changes.at(-1).row.amount + 1]));
  assert.throws(() => put([1, "ann", 0]), /10000 times/);
});

test("a plain function is synchronous, and an async one holds back only its own views", async () => {
  const { live, orders, put } = shop();
  let attempts = 0;
  const flaky = async (n) => (await sleep(2), ++attempts === 1 ? assert.fail() : n * 10);
  const slow = rw.udf(flaky, { returns: "int", retry: { strategy: "fixed", delay: "2ms" } });
  const now = live.view(orders.select((o) => ({ n: rw.applyWithType((n) => n + 1, "int", o.amount) })));
  const [later, heard] = [live.view(orders.select((o) => ({ n: slow(o.amount) }))), []];
  later.subscribe((rows) => heard.push(rows.map((row) => row.n).join()));
  put([1, "ann", 1]);
  put([1, "ann", 2]);
  assert.deepEqual([cells(now), cells(later)], [["3"], []]);
  await live.settled();
  assert.deepEqual(heard, ["", "10", "20"]);
});

test("an undone transaction never shows in an async view, and a late failure rejects settled", async () => {
  const { live, orders, put } = shop();
  const check = rw.udf(async (n) => (n > 5 ? assert.fail("too much") : n), { returns: "int" });
  const [view, heard] = [live.view(orders.select((o) => ({ n: check(o.amount) }))), []];
  view.subscribe(() => heard.push(cells(view).join()));
  live.view(orders.select((o) => ({ q: rw.lit(1).div(o.amount) })));
  assert.throws(() => put([1, "ann", 0]), /zero/);
  put([1, "ann", 4]);
  await live.settled();
  assert.deepEqual(heard, ["", "4"]);
  put([1, "ann", 6]);
  await assert.rejects(live.settled(), /too much/);
  put([1, "ann", 5]);
  await live.settled();
  assert.deepEqual(cells(view), ["5"]);
});

test("a view can join an inline table, loop, and follow the clock", async () => {
  const { live, orders, put } = shop();
  const towns = rw.tableFromMarkdown("customer | town\nann | Ely");
  const halved = rw.iterate((t) => t.withColumns((o) => ({ amount: o.amount.floorDiv(2) })), orders, {
    limit: 2,
  });
  const view = live.view(
    halved.join(towns, "customer").select((o, t) => ({ town: t.town, amount: o.amount })),
  );
  put([1, "ann", 40]);
  assert.deepEqual(cells(view), ["Ely:10"]);
  const clock = live.view(rw.utcNow({ every: "5ms" }));
  const first = clock.rows();
  await new Promise((resolve) => clock.subscribe((rows) => rows !== first && resolve()));
  live.dispose();
  assert.throws(view.rows, /disposed/);
  assert.throws(() => put([1, "ann", 1]), /disposed/);
});

test("a reducer that retracts gets over a write that it has refused", () => {
  const { live, orders, put } = shop();
  const checked = ([amount]) => (amount < 0 ? assert.fail("negative") : amount);
  const total = rw.reducers.udfReducer(
    { fromRow: checked, update: (a, b) => a + b, retract: (a, b) => a - b, computeResult: (a) => a },
    { returns: "int" },
  );
  const heard = [];
  live
    .view(orders.reduce((o) => ({ total: total(o.amount) })))
    .subscribe((rows) => heard.push(rows[0]?.total));
  put([1, "ann", 1]);
  assert.throws(() => put([1, "ann", 2], [2, "bob", -1]), /negative/);
  put([3, "bob", 5]);
  assert.deepEqual(heard, [undefined, 1, 6]);
});

test("a listener that writes in its first call hears of that afterwards", () => {
  const { live, orders, put } = shop();
  const heard = [];
  live.view(orders, { limit: Number.MAX_SAFE_INTEGER }).subscribe((rows) => {
    if (rows.length === 0) put([1, "ann", 1]);
    heard.push(rows.length);
  });
  assert.deepEqual(heard, [0, 1]);
});

test("settled waits for the calls that a listener sets off", async () => {
  const { live, orders, put } = shop();
  const slow = rw.udf((n) => sleep(1, n), { returns: "int" });
  const echoes = live.input({ schema: { n: "int" } });
  const view = live.view(echoes.select((e) => ({ n: slow(e.n) })));
  live.subscribe(
    orders.select((o) => ({ n: slow(o.amount) })),
    (changes) => echoes.insert(changes.map(({ row }) => row)),
  );
  put([1, "ann", 7]);
  await live.settled();
  assert.deepEqual(cells(view), ["7"]);
});

test("a disposed view's queued calls are dropped, unless another waits for them", async () => {
  for (const cache of [{}, { cache: "memory" }]) {
    const { live, orders, put } = shop();
    let calls = 0;
    const slow = rw.udf((n) => sleep(1, n, void calls++), { returns: "int", capacity: 1, ...cache });
    put(...Array.from({ length: 50 }, (_, id) => [id, "ann", id]));
    const all = live.view(orders.select((o) => ({ n: slow(o.amount) })));
    const one = live.view(orders.filter((o) => o.id.eq(30)).select((o) => ({ n: slow(o.amount) })));
    all.dispose();
    await live.settled();
    assert.deepEqual([cells(one), calls], [["30"], 2]);
  }
});
