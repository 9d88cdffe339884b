// A seed's pipeline, as JSON: a list of tables, each an input or a step over earlier tables.
import { Random } from "./random.js";
import { STEPS, anyStep, register, sizeAfter } from "./steps/catalog.js";
import * as errors from "./steps/errors.js";
import * as joins from "./steps/joins.js";
import * as nested from "./steps/nested.js";
import * as order from "./steps/order.js";
import * as reducers from "./steps/reducers.js";
import * as rows from "./steps/rows.js";
import * as temporalJoins from "./steps/temporal_joins.js";
import * as windows from "./steps/windows.js";

register(errors, joins, nested, order, reducers, rows, temporalJoins, windows);

/** One seed in this many has inputs of several batches. */
const LARGE_EVERY = 500;

/**
 * `edits` has deletions and updates, `upserts` replaces rows by key, and `appends` and `static` only insert.
 * Event times drift forward, with stragglers.
 */
function anyInput(random, epochs, large) {
  const kind = random.pick("edits", "edits", "edits", "upserts", "appends", "appends", "static");
  const [changes, live, most] = [[], new Map(), large ? 6000 : 6];
  const anyRow = (time) => ({
    k: random.int(0, large ? 2000 : 3),
    t: large ? 300 * time + random.int(-900, 300) : 2 * time + random.int(random.oneIn(4) ? -14 : -3, 4),
    v: random.oneIn(3) ? null : random.int(-2, 6),
    x: random.int(-8, 12) / 4,
    s: random.pick("", "a", "b", "ab", "é"),
  });
  for (let time = 2; time <= (kind === "static" ? 2 : 2 * epochs); time += 2) {
    for (let left = random.int(time === 2 ? 1 : 0, most); left > 0; left--) {
      const key = ["edits", "upserts"].includes(kind) ? random.int(0, 2 * most) : changes.length;
      const [old, fresh, column] = [live.get(key), anyRow(time), random.pick("k", "t", "v", "x", "s")];
      if (old && kind === "edits") changes.push({ key, time, diff: -1, row: old });
      live.delete(key);
      if (old && kind === "edits" && random.oneIn(3)) continue;
      live.set(key, old && random.oneIn(2) ? { ...old, [column]: fresh[column] } : fresh);
      changes.push({ key, time, diff: 1, row: live.get(key) });
    }
  }
  return { kind, changes };
}

export const isAppendOnly = ({ kind }) => kind === "appends" || kind === "static";

export function generate(seed) {
  const random = new Random(seed);
  const large = seed % LARGE_EVERY === LARGE_EVERY - 1;
  const epochs = random.int(2, large ? 3 : 6);
  const tables = Array.from({ length: random.int(1, 3) }, () => anyInput(random, epochs, large));
  const facts = tables.map((input) => ({ appendOnly: isAppendOnly(input), size: input.changes.length }));
  for (let left = random.int(1, 6); left > 0; left--) {
    const readable = facts.map((_, at) => at).filter((at) => !facts[at].repeatsIds);
    const both = [random.oneIn(4) ? random.pick(...readable) : readable.at(-1), random.pick(...readable)];
    const chosen = anyStep(random, (step, options) => {
      const size = step.size?.(...both.slice(0, step.arity ?? 1).map((at) => facts[at].size), options) ?? 0;
      const slow = large && step.isLoop && !step.size;
      return size <= (large ? 50000 : 300) && !slow && (facts[both[0]].appendOnly || !step.needsAppendOnly?.(options));
    });
    const [step, { options }] = [STEPS[chosen.name], chosen];
    const inputs = both.slice(0, step.arity ?? 1);
    tables.push({ ...chosen, inputs });
    facts.push({
      appendOnly: inputs.every((at) => facts[at].appendOnly) && step.keepsAppendOnly?.(options),
      repeatsIds: step.repeatsIds?.(options, facts[inputs[0]]),
      size: sizeAfter(
        chosen,
        inputs.map((at) => facts[at].size),
      ),
    });
  }
  // The columns that the outputs read. The others can be pruned.
  const columns = random.oneIn(2) ? ["k", "t", "v", "x", "s"] : ["k", "t", "v", "x", "s"].filter(() => random.oneIn(2));
  return { tables, columns: columns.length ? columns : ["k"], large, logs: random.oneIn(4) };
}
