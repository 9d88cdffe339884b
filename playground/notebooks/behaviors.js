import * as rw from "rillway";

// %% markdown
// # When is a window done?
//
// Eight clicks happened at time `t`, and arrived at `__time__`. We count them in windows of ten. The **watermark**,
// the largest `t` so far, is the only clock there is. A **behavior** says what a window does as that clock passes it.
//
// With a `cutoff`, a window closes once the watermark is that far past its end. Click `g` arrives too late for its own.

// %% time rows
const clicks = rw.tableFromMarkdown(`
  click | t  | __time__
  a     | 2  | 2
  b     | 7  | 4
  c     | 11 | 6
  d     | 9  | 8
  e     | 16 | 10
  f     | 23 | 12
  g     | 4  | 14
  h     | 27 | 16
`);
const countWith = (behavior) =>
  clicks
    .windowBy("t", {
      window: rw.tumbling({ duration: 10 }),
      behavior,
    })
    .reduce((c, w) => ({
      from: w.start,
      clicks: rw.reducers.sortedTuple(c.click),
    }));

const cutOff = countWith(rw.commonBehavior({ cutoff: 3 }));

await cutOff.print();
await cutOff.print();

// %% markdown
// > **Try it.** Drag click `d` to the right until it leaves its band: it misses its window. Drag `g` to
// > the left to rescue it. The arrow keys move a dot too, and the code follows.
//
// ## No behavior: always right, never done
//
// Without a behavior nothing is late. `g` corrects the first window long after the others, at the price of keeping
// every window for ever.

// %%
const patient = countWith(undefined);

await patient.printUpdates();

// %% markdown
// ## Delay: fewer corrections
//
// A `delay` holds a window's rows until the watermark is that far past its start. The first answer comes later, and is
// corrected less often. Held rows are the hollow dots.

// %% time
const delayed = countWith(rw.commonBehavior({ delay: 8 }));

await delayed.print();

// %% markdown
// ## Exactly once: one answer, never retracted
//
// For an email or an invoice, a correction is no use. This holds all of a window's rows until it closes, and then
// answers once.

// %% time
const once = countWith(rw.exactlyOnceBehavior());

await once.print();
await once.printUpdates();

// %% markdown
// > **Try it.** The last window is still held, since no later click has moved the watermark past it. Add a row to
// > `clicks` below with `t` 31, or press **End input**.
//
// ## Only what is recent
//
// With `keepResults: false`, a closed window's result is retracted too, which leaves a table of the open ones.

// %%
const recent = countWith(
  rw.commonBehavior({ cutoff: 3, keepResults: false }),
);

await recent.print();
await clicks.print();
