// The chunk splitter of chunks.js, for a stream without an end: it keeps only the recent steps.
import * as rw from "rillway";

const LATENESS = 4;
const LONGEST_CHUNK = 4;

const steps = rw.io.csv.read("examples/data/steps.csv", {
  schema: { step: "int", starts: "bool" },
  mode: "static",
  timeColumn: "arrival",
});

// A step is forgotten only when no step that is still accepted can belong to its chunk.
const recent = steps
  .ignoreLate("step", LATENESS)
  .forget("step", LATENESS + LONGEST_CHUNK, { markForgettingRecords: true });

const linked = recent.zip(recent.sort("step")).withColumns((s) => ({ head: rw.ifElse(s.starts, s.step, null) }));
const chunks = rw
  .iterate((t) => t.withColumns((s) => ({ head: rw.coalesce(s.head, t.ix(s.prev, { optional: true }).head) })), linked)
  .groupBy("head")
  .reduce((s) => ({ chunk: rw.reducers.sortedTuple(s.step) }))
  // Forgetting has emptied the state above. This keeps it from deleting the finished chunks too.
  .filterOutResultsOfForgetting();

await chunks.printUpdates({ includeId: false });
