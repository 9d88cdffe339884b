import * as rw from "rillway";
import { generate } from "./generate.js";

// %% markdown
// # A live dashboard
//
// Requests reach three services, a little out of order. Every twenty seconds, search has a bad spell. Each panel below
// is a table, and costs only as much as its changes.

// %% chart updates
const requests = generate(
  { rate: 50, disorder: 2,
    schema: { t: "float", service: "string", ms: "int" } },
  ({ t, pick, random }) => {
    const service = pick(["cart", "home", "home", "search"]);
    const isSlow = service === "search" && t % 20 > 12;
    const usual = { cart: 60, home: 30, search: 90 }[service];
    const ms = usual * (0.5 + random()) * (isSlow ? 3 : 1);
    return { t, service, ms: Math.round(ms) };
  },
);
const { avg, count, max } = rw.reducers;

const latency = requests
  .windowBy("t", {
    window: rw.tumbling({ duration: 2 }),
    instance: "service",
    behavior: rw.commonBehavior({ cutoff: 2 }),
  })
  .reduce((r, w) => ({
    second: w.start,
    service: w.instance,
    meanMs: avg(r.ms),
  }));

await latency.print();
await requests.print();

// %% markdown
// > **Try it.** Push **Rate** to 100k a second. The page stays quick, and the cutoff keeps `latency` from
// > holding more than a few seconds of requests.
//
// ## Alerts that clear themselves
//
// An alert is a row: a service whose newest window is over its budget. When that stops being true, the row is
// retracted. No code has to remember to clear it.

// %%
const budgets = rw.tableFromMarkdown(
  `service | limitMs
   cart    | 100
   home    | 50
   search  | 150`,
  { primaryKey: ["service"] },
);
const alerts = latency
  .topK(1, {
    by: "second",
    descending: true,
    instance: "service",
  })
  .join(budgets, "service", { id: "right" })
  .filter((now, b) => now.meanMs.gt(b.limitMs))
  .select((now, b) => ({ ...b, meanMs: now.meanMs }));

await budgets.print();
await alerts.print();

// %% markdown
// > **Try it.** Lower the budget of `home` to 20, and an alert is there in the same epoch.
//
// ## Since the start

// %% chart
const traffic = requests.groupBy("service").reduce((r) => ({
  service: r.service,
  worstMs: max(r.ms),
  requests: count(),
}));

await traffic.print();
