import * as rw from "rillway";

// %% markdown
// # Your own functions
//
// Where expressions end, a function of yours takes over. What you tell Rillway about it decides how often it runs.
// The functions below log each call, so you can count. Parcel 1 is cancelled at time 8.

// %%
const parcels = rw.tableFromMarkdown(`
  id | city   | lat  | lon  | __time__ | __diff__
  1  | Oslo   | 59.9 | 10.8 | 2        | 1
  2  | Lisbon | 38.7 | -9.1 | 4        | 1
  3  | Oslo   | 59.9 | 10.8 | 6        | 1
  1  | Oslo   | 59.9 | 10.8 | 8        | -1
`);

await parcels.print();

// %% markdown
// ## Remembered, or called again
//
// To retract a row, Rillway has to say exactly what it said before. So by default it remembers each result until its
// row is deleted: even a random code comes back the same. Promise that a function is `deterministic`, and it keeps
// nothing and calls again for the retraction.

// %%
const randomCode = rw.udf(
  (city) => {
    console.log("randomCode", city);
    return Math.floor(Math.random() * 9000) + 1000;
  },
  { returns: "int" },
);
const shout = rw.udf(
  (city) => {
    console.log("shout", city);
    return city.toUpperCase();
  },
  { returns: "string", deterministic: true },
);
const labels = parcels.select((p) => ({
  city: shout(p.city),
  code: randomCode(p.city),
}));

await labels.printUpdates();

// %% markdown
// > **Try it.** Mark `randomCode` as deterministic too. That is a lie, and at time 8 the retraction names a code that
// > was never inserted.
//
// ## Slow, flaky and cached
//
// A function may be `async`. Its epoch waits for it, so results never show half an update. `capacity` limits the calls
// in flight, `retry` tries again after a failure, and `cache` asks only once for the same arguments: Oslo is looked up
// for parcel 1, and not for parcel 3.

// %%
let tries = 0;
const lookUpDays = rw.udf(
  async (city) => {
    await new Promise((done) => setTimeout(done, 100));
    const isBusy = ++tries % 3 === 2;
    console.log("look up", city, isBusy ? "failed" : "ok");
    if (isBusy) throw new Error("the service is busy");
    return city.length - 2;
  },
  {
    returns: "int",
    cache: "memory",
    capacity: 4,
    timeout: "5s",
    retry: { strategy: "fixed", maxRetries: 3, delay: "50ms" },
  },
);
const deliveries = parcels.select((p) => ({
  city: p.city,
  days: lookUpDays(p.city),
}));

await deliveries.print();

// %% markdown
// > **Try it.** Add a parcel to Lisbon, and one to a new city: only the second is looked up. Remove the `retry` line,
// > and a failure becomes an error in one cell while the other rows go on.
//
// ## A component
//
// A Wasm component brings functions from another language, with their types. This one is written in Rust. It runs in a
// sandbox of its own, and gets whole columns at a time.

// %% chart
const geo = await rw.component(
  "udf-sdk/examples/geo/geo.wasm",
);
const fromBerlin = parcels.select((p) => ({
  city: p.city,
  km: geo.haversine(52.5, 13.4, p.lat, p.lon),
}));

await fromBerlin.print();

// %% markdown
// > **Try it.** Build your own with `rillway udf build`, and drop the `.wasm` file on this page.
