// Paths that only epochs of many rows take, against a recomputation at every epoch.
import assert from "node:assert/strict";
import { test } from "node:test";

import { HOSTS, evaluate } from "./support.js";

/** Seeded changes to rows `{ n, k, t }`, as `rw.tableFromRows` takes them. */
function changes(seed, { keys, deletes }) {
  let state = seed;
  const below = (bound) => (state = (state * 48271) % 2147483647) % bound;
  const [all, live] = [[], []];
  for (let time = 2; time <= 8; time += 2) {
    for (let count = deletes ? below((live.length >> 1) + 1) : 0; count > 0; count--) {
      all.push({ ...live.splice(below(live.length), 1)[0], __time__: time, __diff__: -1 });
    }
    for (let count = 0; count < 300; count++) {
      live.push({ n: all.length, k: below(keys), t: below(60) - 30 });
      all.push({ ...live.at(-1), __time__: time, __diff__: 1 });
    }
  }
  return all;
}

/** How many times each text is there by `time`, from `[time, diff, text]`s. */
function tally(updates, time) {
  const counts = new Map();
  for (const [at, diff, text] of updates) if (at <= time) counts.set(text, (counts.get(text) ?? 0) + diff);
  return new Map([...counts].filter(([, count]) => count !== 0));
}

const windowCounts = async (rw, rows, window) => {
  const counts = rw
    .tableFromRows(rows)
    .windowBy("t", { window: rw.sliding(window), instance: "k" })
    .reduce((_, w) => ({ k: w.instance, start: w.start, n: rw.reducers.count() }));
  return (await counts.collectUpdates()).map(({ time, diff, row }) => [
    time,
    diff * row.n,
    `${row.k} ${row.start}`,
  ]);
};

const pairs = async (rw, left, right) => {
  const joined = rw
    .tableFromRows(left)
    .join(rw.tableFromRows(right), "k", { how: "left" })
    .select((l, r) => ({ l: l.n, r: r.n }));
  return (await joined.collectUpdates()).map(({ time, diff, row }) => [time, diff, `${row.l} ${row.r}`]);
};

/** How many distinct results a counter gives for each window's rows, and for a join's. */
const counted = async (rw) => {
  let calls = 0;
  const [next, { countDistinct }] = [rw.udf(() => ++calls, { returns: "int" }), rw.reducers];
  const same = (length) => rw.tableFromRows(Array.from({ length }, () => ({ t: 1, k: 1 })));
  const windows = same(300)
    .windowBy("t", { window: rw.sliding({ hop: 10, duration: 20 }) })
    .reduce((r) => ({ n: countDistinct(next(r.k)) }));
  const joined = same(100)
    .join(same(30), "k")
    .select((l) => ({ v: next(l.t) }))
    .reduce((r) => ({ n: countDistinct(r.v) }));
  return [...(await windows.collect()), ...(await joined.collect())].map(({ n }) => n);
};

for (const host of Object.keys(HOSTS)) {
  test(`${host}: a function that is not deterministic is called for each of several equal rows`, async (t) => {
    assert.deepEqual(await evaluate(t, host, counted), [300, 300, 3000]);
  });

  test(`${host}: sliding windows count rows that travel as one`, async (t) => {
    for (const [keys, window] of [
      [2, { hop: 10, duration: 30 }],
      [2, { hop: 10, duration: 30, origin: -13 }],
      [2, { hop: 10, duration: 25 }],
      [500, { hop: 10, duration: 30 }],
    ]) {
      const rows = changes(keys, { keys, deletes: true });
      const starts = Array.from({ length: 12 }, (_, hops) => (window.origin ?? -60) + hops * window.hop);
      const expected = rows.flatMap((row) =>
        starts
          .filter((start) => start <= row.t && row.t < start + window.duration)
          .map((start) => [row.__time__, row.__diff__, `${row.k} ${start}`]),
      );
      const updates = await evaluate(t, host, windowCounts, rows, window);
      for (const time of [2, 4, 6, 8]) assert.deepEqual(tally(updates, time), tally(expected, time));
    }
  });

  test(`${host}: a join of growing tables finds each pair once`, async (t) => {
    const [left, right] = [1, 2].map((seed) => changes(seed, { keys: 200, deletes: false }));
    const updates = await evaluate(t, host, pairs, left, right);
    for (const time of [2, 4, 6, 8]) {
      const [lefts, rights] = [left, right].map((rows) => rows.filter((row) => row.__time__ <= time));
      const expected = lefts.flatMap((l) => {
        const matches = rights.filter((r) => r.k === l.k);
        return (matches.length > 0 ? matches : [{ n: null }]).map((r) => [time, 1, `${l.n} ${r.n}`]);
      });
      assert.deepEqual(tally(updates, time), tally(expected, time));
    }
  });
}
