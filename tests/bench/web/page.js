// The workloads of ../js, timed in a page.
import { EXPECTED, WORKLOADS, makeIssues, makeUpdates, makeUsers, randomInts } from "../js/workloads.js";

/** The milliseconds of the load, or the mean of a transaction. Throws on a wrong result. */
export async function measure(open, name) {
  const { query, issues: size, transactions, size: rows } = WORKLOADS[name];
  const random = randomInts(1);
  const [users, issues, emitted] = [makeUsers(), makeIssues(size, random), []];
  const pipeline = await open(query, (row, diff) => emitted.push(row, diff));
  const timed = (items, work) => {
    const start = performance.now();
    items.forEach(work);
    return (performance.now() - start) / items.length;
  };
  let milliseconds = timed([issues], () => pipeline.load(issues, users));
  for (const count of transactions ? [transactions / 20, transactions] : []) {
    milliseconds = timed(
      Array.from({ length: count }, () => makeUpdates(issues, rows, random)),
      (updates) => pipeline.update(updates),
    );
  }
  const copies = new Map();
  for (const row of EXPECTED[query](issues, users)) emitted.push(row, -1);
  for (let at = 0; at < emitted.length; at += 2) {
    const key = JSON.stringify(emitted[at], Object.keys(emitted[at]).sort());
    copies.set(key, (copies.get(key) ?? 0) + emitted[at + 1]);
  }
  if ([...copies.values()].some((count) => count !== 0)) throw new Error(`a wrong result in ${name}`);
  return milliseconds.toPrecision(3);
}
