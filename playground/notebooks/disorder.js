import * as rw from "rillway";

// %% markdown
// # Say what, not how
//
// A machine reports numbered steps, and some of them start a new job. We want the steps of each job. The catch: step
// 4, which starts the second job, arrives after steps 5 and 6.

// %%
const steps = rw.tableFromMarkdown(`
  step | starts | __time__
  1    | True   | 2
  2    | False  | 2
  3    | False  | 4
  5    | False  | 6
  6    | False  | 8
  4    | True   | 10
  7    | True   | 12
  8    | False  | 14
  9    | True   | 16
  10   | False  | 18
  11   | False  | 20
  12   | True   | 22
  13   | False  | 24
`);

await steps.print();

// %% markdown
// ## How: keep the state by hand
//
// The obvious program keeps a list of jobs, and appends each step to the last one. It assumes that steps come in
// order. So it files 5 and 6 under the first job, and has no way to know better when 4 turns up.

// %%
const append = rw.reducers.statefulMany(
  (state, changes) => {
    const jobs = state ?? [];
    const rows = changes.map(([values]) => values);
    rows.sort((a, b) => a[0] - b[0]);
    for (const [step, starts] of rows) {
      if (starts || jobs.length === 0) jobs.push([]);
      jobs.at(-1).push(step);
    }
    return jobs;
  },
  { returns: "int[][]" },
);
const byHand = steps
  .reduce((s) => ({ job: append(s.step, s.starts) }))
  .flatten("job");

await byHand.print();

// %% markdown
// ## What: state the rule
//
// A step that starts a job is its own *head*. Any other step has the head of the step before it. This rule says
// nothing about arrival, so no order of arrival can break it. When 4 comes, Rillway retracts what it has to.

// %%
function jobsOf(table) {
  const linked = table
    .zip(table.sort("step"))
    .withColumns((s) => ({
      head: rw.ifElse(s.starts, s.step, null),
    }));
  const inherit = (t) =>
    t.withColumns((s) => ({
      head: rw.coalesce(
        s.head,
        t.ix(s.prev, { optional: true }).head,
      ),
    }));
  return rw
    .iterate(inherit, linked)
    .groupBy("head")
    .reduce((s) => ({ job: rw.reducers.sortedTuple(s.step) }));
}
const byRule = jobsOf(steps);

await byRule.print();
await byRule.printUpdates();

// %% markdown
// > **Try it.** Step through times 8 and 10 and compare the two. Then change a step's `starts`, or delete one. The rule
// > copes; the hand-kept state does not even notice that it is a deletion.
//
// ## Forgetting, for a stream without an end
//
// The rule keeps every step, in case a late one comes. If steps are at most 3 late and jobs at most 3 long, older ones
// can go. `ignoreLate` turns away what is later than promised, `forget` retracts old rows to free their memory, and
// `filterOutResultsOfForgetting` keeps those retractions from deleting finished jobs.

// %% time
const fresh = steps
  .ignoreLate("step", 3)
  .forget("step", 6, { markForgettingRecords: true });
const bounded = jobsOf(fresh).filterOutResultsOfForgetting();

await fresh.print();
await bounded.print();

// %% markdown
// > **Try it.** In the dataflow, compare what the two `sort` nodes keep. Remove `.filterOutResultsOfForgetting()`, and
// > old jobs fall apart as their steps are forgotten.
