// Figures of views and engines. It runs in Node and in a page; `memory` gives the bytes in use, if they are known.
import * as rw from "rillway";

import { makeIssues, makeUpdates, randomInts } from "../js/workloads.js";
import { ISSUES } from "./adapter.js";

/** The mean, because a browser's clock is too coarse for one call. */
function meanMicros(times, work) {
  const start = performance.now();
  for (let time = 0; time < times; time++) work(time);
  return (((performance.now() - start) * 1000) / times).toFixed(1);
}

export async function views(memory) {
  const random = randomInts(1);
  const rows = makeIssues(100_000, random);
  const live = rw.live();
  const issues = live.input(ISSUES);
  issues.insert(rows);
  const open = (projectId) => {
    const view = live.view(issues, { where: { projectId }, orderBy: [["points", "desc"]] });
    view.subscribe(() => {});
    return view;
  };
  const figures = { "first view on 100,000 rows, µs": meanMicros(1, open) };
  for (let project = 1; project < 500; project++) open(project);
  figures["one more view of 100 rows, among 500, µs"] = meanMicros(500, (n) => open(500 + n).dispose());
  const updates = Array.from({ length: 20_000 }, () => makeUpdates(rows, 1, random)[0].after);
  figures["one-row update, 500 views with listeners, µs"] = meanMicros(updates.length, (n) =>
    issues.upsert([updates[n]]),
  );

  const growth = async (name, times, work) => {
    meanMicros(times / 10, work);
    const before = await memory?.();
    figures[`${name}, µs each`] = meanMicros(times, work);
    if (memory) figures[`${name}, MiB gained`] = (((await memory()) - before) / 2 ** 20).toFixed(2);
  };
  await growth("10,000 views opened and disposed", 10_000, (n) => open(n % 1000).dispose());
  await growth("1,000 engines opened and disposed", 1000, () => {
    const engine = rw.live();
    const input = engine.input(ISSUES);
    engine.view(input).subscribe(() => {});
    input.insert(rows.slice(0, 100));
    engine.dispose();
  });
  live.dispose();
  return figures;
}
