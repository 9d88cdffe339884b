// Steps that fail on some rows, which a run with onError: "continue" turns into values.
import * as rw from "rillway";
import { groups } from "../streams.js";
import { typed } from "./common.js";

const quotient = (r) => r.t.floorDiv(r.k);
const quotientTwin = (r) => Math.floor(r.t / r.k);

const throwing = rw.udf(
  (t, k) => {
    if (k === 0) throw new Error("no quotient");
    return quotientTwin({ t, k });
  },
  { returns: "int" },
);

const anySource = (random) => ({ thrown: random.oneIn(3) });
const failing = (a, column, { thrown }) =>
  a.withColumns((r) => ({
    [column]: (thrown ? throwing(r.t, r.k) : quotient(r)).cast(column === "v" ? "int?" : "int"),
  }));

/** Leaves its errors for the steps after it. */
export const fail = {
  fails: true,
  leavesErrors: true,
  weight: 3,
  choose: (random) => ({ ...anySource(random), column: random.pick("v", "v", "t", "k") }),
  build: (a, p) => failing(a, p.column, p),
  keepsAppendOnly: () => true,
};

export const removeErrors = {
  fails: true,
  choose: anySource,
  build: (a, p) =>
    failing(a, "v", p)
      .removeErrors()
      .withColumns(() => ({ v: rw.lit(null, "int?") })),
  rows: (a) => a.filter((r) => r.k !== 0).map((r) => ({ ...r, v: null })),
  keepsAppendOnly: () => true,
};

export const failInFilter = {
  fails: true,
  build: (a) => a.filter((r) => quotient(r).lt(9)),
  rows: (a) => a.filter((r) => r.k !== 0 && quotientTwin(r) < 9),
  keepsAppendOnly: () => true,
};

export const failInAggregate = {
  fails: true,
  choose: (random) => ({ ...anySource(random), reducer: random.pick("sum", "min", "max") }),
  build: (a, p) =>
    failing(a, "v", p)
      .groupBy("s")
      .reduce((r) => ({ s: r.s, v: rw.reducers[p.reducer](r.v), k: rw.reducers.unique(r.k), t: rw.reducers.count() }))
      .select((r) => typed({ ...r, k: rw.fillError(r.k, 5), v: rw.fillError(r.v, -99), x: 0 })),
  rows: (a, { reducer }) =>
    groups(a, (r) => r.s).map((rows) => {
      const values = rows.map(quotientTwin);
      const v = reducer === "sum" ? values.reduce((sum, value) => sum + value) : Math[reducer](...values);
      const k = rows.every((r) => r.k === rows[0].k) ? rows[0].k : 5;
      return { k, t: rows.length, v: rows.some((r) => r.k === 0) ? -99 : v, x: 0, s: rows[0].s };
    }),
};
