import * as rw from "rillway";
import { generate } from "./generate.js";

// %% markdown
// # Tables that keep up
//
// You say once what a result should be, and Rillway keeps it right while the data changes. This café takes an order
// every second. The takings are not added up again each time: each order touches just one row.

// %% chart
const orders = generate(
  { rate: 1, disorder: 10,
    schema: { t: "float", drink: "string" } },
  ({ t, pick }) => ({
    t,
    drink: pick(["latte", "latte", "mocha", "tea"]),
  }),
);
const menu = rw.tableFromMarkdown(
  `drink | price
   latte | 4
   mocha | 5
   tea   | 3`,
  { primaryKey: ["drink"] },
);
const { sum, count } = rw.reducers;

const takings = orders
  .join(menu, "drink")
  .select((o, m) => ({ ...o, price: m.price }))
  .groupBy("drink")
  .reduce((r) => ({ drink: r.drink, euros: sum(r.price) }));

await takings.print();
await takings.printUpdates();
await menu.print();

// %% markdown
// ## A change is a retraction and an insertion
//
// Only two things ever happen to a table: a row is inserted, **+**, or a row that was there is taken back, **−**.
// Taking one back is called a **retraction**. When a total goes from 8 to 12, the row that says 8 is retracted and a
// row that says 12 is inserted. The Updates view above shows that pair as 8 → 12.
//
// Changes that happen together form an **epoch**, and the timeline at the bottom counts them.
//
// > **Try it.** Pause, and change the price of tea in `menu`: every tea that was ever sold is corrected in one epoch.
// > Delete mocha from the menu, and see its takings retracted. Then drag the timeline back to before you did.
//
// ## A retraction can undo a result
//
// `leader` has one row. When another drink pulls ahead, the old leader is retracted, and whatever reads this table
// hears of it. Nothing downstream is left with a stale answer.

// %%
const leader = takings
  .topK(1, { by: "euros", descending: true })
  .select("drink");

await leader.printUpdates();

// %% markdown
// > **Try it.** Make tea cost 50. Then press **Check from scratch**: it computes everything again from the current
// > rows, and must find what the updates arrived at.
//
// ## A watermark says when to stop waiting
//
// Each order carries the time `t` at which it was placed, but some take seconds to arrive. Counting orders in windows
// of five seconds raises a question: when is a window finished? One more straggler could always come.
//
// The **watermark** is the largest `t` seen so far: the stream's own idea of what time it is. With `cutoff: 1`, a
// window closes when the watermark is a second past its end. Rillway then frees its memory, and an order that still
// comes for it is **late** and is dropped.

// %% time
const perWindow = orders
  .windowBy("t", {
    window: rw.tumbling({ duration: 5 }),
    behavior: rw.commonBehavior({ cutoff: 1 }),
  })
  .reduce((o, w) => ({ from: w.start, orders: count() }));

await perWindow.print();
await orders.printUpdates();

// %% markdown
// > **Try it.** Each dot is an order, and each band a window that is still open. Raise **Disorder**, and more dots
// > land to the right of their band: late. Then set `cutoff` to 10. Windows wait longer, keep more, and lose less.
