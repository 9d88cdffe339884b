// Inputs for pipeline.js, and what its outputs must be.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";

import { RILLWAY, ROOT } from "../command/support.js";
import { Random } from "../random/random.js";

export const GEO = `${ROOT}udf-sdk/examples/geo/geo.wasm`;

/** The files of the first `epochs` epochs. More epochs only add to their ends. */
export function inputs(seed, epochs, rowsPerEpoch) {
  const random = new Random(seed);
  const lines = {
    items: ["key,shop,amount,epoch,diff"],
    shops: ["shop,city,epoch"],
    events: ["shop,t,value,epoch"],
    edges: ["from,to,epoch,diff"],
  };
  const live = { items: new Map(), edges: new Map() };
  const toggle = (name, key, row, epoch) => {
    const old = live[name].get(key);
    lines[name].push(`${old ?? row},${epoch},${old ? -1 : 1}`);
    if (!live[name].delete(key)) live[name].set(key, row);
  };
  const shop = () => random.int(0, rowsPerEpoch);
  for (let epoch = 2; epoch <= 2 * epochs; epoch += 2) {
    lines.shops.push(`${shop()},city ${random.int(0, 5)},${epoch}`);
    for (let left = rowsPerEpoch; left > 0; left--) {
      const key = random.int(0, 20 * rowsPerEpoch);
      toggle("items", key, `${key},${shop()},${random.int(0, 999)}`, epoch);
      lines.events.push(`${shop()},${3 * epoch + random.int(-25, 5)},${random.int(0, 9999) / 10},${epoch}`);
    }
    const from = random.int(0, 6);
    const edge = `${from},${(from + random.int(1, 2)) % 7}`;
    toggle("edges", edge, edge, epoch);
  }
  return Object.fromEntries(
    Object.entries(lines).map(([name, rows]) => [`in/${name}.csv`, `${rows.join("\n")}\n`]),
  );
}

export function pipeline(out, persistence, options = [], component = GEO) {
  const args = [out, JSON.stringify(persistence), ...(component ? [component] : [])];
  return [RILLWAY, "run", `${ROOT}tests/durable/pipeline.js`, ...options, "--", ...args];
}

export async function succeed(running) {
  const { code, stdout, stderr } = await running.ended;
  assert.equal(code, 0, stderr);
  return stdout;
}

export const records = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** The rows that changes add up to, as sorted JSON. No row may be deleted before it is there. */
export function net(changes) {
  const counts = new Map();
  for (const { time, diff, ...row } of changes.toSorted((a, b) => a.time - b.time || b.diff - a.diff)) {
    const text = JSON.stringify(row);
    counts.set(text, (counts.get(text) ?? 0) + diff);
    assert.ok(counts.get(text) >= 0, `${text} is deleted at ${time}, but is not there`);
  }
  return [...counts].flatMap(([text, count]) => Array(count).fill(text)).sort();
}

/** Every file in `out` has the lines of its namesake in `expected`, apart from random numbers, which must net. */
export function assertSameFiles(folder, out, expected) {
  for (const name of readdirSync(`${folder.path}/${expected}`)) {
    const [got, wanted] = [out, expected].map((path) => folder.read(`${path}/${name}`));
    const lines = (text) =>
      text
        .replace(/"luck":[^,]*/g, "")
        .split("\n")
        .sort();
    assert.ok(wanted.length > 0, `${name} is empty`);
    assert.equal(net(records(got)).length, net(records(wanted)).length, name);
    assert.deepEqual(lines(got), lines(wanted), name);
  }
}

/** What `subscribe` printed, each change once. */
export const distinctChanges = (printed) =>
  [...new Set(printed.split("\n").filter((line) => line.startsWith("{")))].sort();
