// Update streams in plain JavaScript. An update is { time, diff, row }, and a row may hold its id.
// Epochs have even times; the odd one after an epoch is the half step of marked forgetting.

/** The epoch that empties the buffers. */
export const END = 1000;

const textOf = (row) => JSON.stringify([row.k, row.t, row.v, row.x, row.s, row.id]);

export const compare = (a, b) => (a === b ? 0 : a === null ? -1 : b === null ? 1 : a < b ? -1 : 1);

/** Rows in the order of a key, and then of their ids. */
export const ordered = (rows, key) => [...rows].sort((a, b) => compare(key(a), key(b)) || compare(a.id, b.id));

export function groups(items, key) {
  const found = new Map();
  for (const item of items) {
    const name = JSON.stringify(key(item));
    if (!found.has(name)) found.set(name, []);
    found.get(name).push(item);
  }
  return [...found.values()];
}

export function consolidate(updates) {
  const net = new Map();
  for (const { time, diff, row } of updates) {
    const name = time + textOf(row);
    net.set(name, { time, diff: diff + (net.get(name)?.diff ?? 0), row });
  }
  return [...net.values()].filter(({ diff }) => diff !== 0);
}

export const timesOf = (updates) => [...new Set(updates.map(({ time }) => time))].sort((a, b) => a - b);

/** The updates up to a time, as if they had all come at time 0. */
export const upTo = (updates, last) =>
  consolidate(updates.filter(({ time }) => time <= last).map((update) => ({ ...update, time: 0 })));

export const rowsAt = (updates, time) => upTo(updates, time).flatMap(({ diff, row }) => Array(diff).fill(row));

export const withoutIds = (updates) =>
  consolidate(updates.map(({ time, diff, row }) => ({ time, diff, row: { ...row, id: undefined } })));

/** The stream of a function of whole tables, which is called anew at each time. */
export function recompute(inputs, compute) {
  let before = [];
  const changes = timesOf(inputs.flat()).flatMap((time) => {
    const gone = before;
    before = compute(...inputs.map((input) => rowsAt(input, time)));
    return [...gone.map((row) => ({ time, diff: -1, row })), ...before.map((row) => ({ time, diff: 1, row }))];
  });
  return consolidate(changes);
}

/** One line for each update, in an order that depends on nothing else. */
export const linesOf = (updates) => updates.map(({ time, diff, row }) => `${time} ${diff} ${textOf(row)}`).sort();
