// Splits a stream of steps into chunks, each of which begins at a flagged step. The steps arrive out of order:
// 14 and 15 come after 16. Only the second of the two ways below gets the chunks right.
import * as rw from "rillway";

const steps = rw.io.csv.read("examples/data/steps.csv", {
  schema: { step: "int", starts: "bool" },
  mode: "static",
  timeColumn: "arrival",
});

// By state: keep the open chunk, and hand it over when the next one begins. A chunk that has been handed over
// cannot take a late step.
const gather = rw.reducers.statefulMany(
  (state, changes) => {
    let open = state?.[0] ?? [];
    const closed = [];
    for (const [step, starts] of changes.map(([values]) => values).sort((a, b) => a[0] - b[0])) {
      if (starts && open.length > 0) closed.push(open);
      open = starts ? [step] : [...open, step];
    }
    return [open, closed];
  },
  { returns: ["int[]", "int[][]"] },
);
const byState = steps
  .reduce((s) => ({ state: gather(s.step, s.starts) }))
  .select((r) => ({ chunk: r.state.at(1) }))
  .flatten("chunk")
  .removeRetractions()
  .withIdFrom("chunk");

// By rule: a step's head is the step itself if it is flagged, and else the head of the step before it.
// The engine repairs the chunks that a late step touches.
const linked = steps.zip(steps.sort("step")).withColumns((s) => ({ head: rw.ifElse(s.starts, s.step, null) }));
const byRule = rw
  .iterate((t) => t.withColumns((s) => ({ head: rw.coalesce(s.head, t.ix(s.prev, { optional: true }).head) })), linked)
  .groupBy("head")
  .reduce((s) => ({ chunk: rw.reducers.sortedTuple(s.step) }));

console.log("By state, wrong after the disorder:");
await byState.print({ includeId: false });
console.log("\nBy rule:");
await byRule.print({ includeId: false });
