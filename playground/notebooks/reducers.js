import * as rw from "rillway";

// %% markdown
// # Every reducer
//
// A reducer turns the rows of a group into one value. Most can also let go of a row, so they stay right when one is
// corrected or deleted. Here scores come in, Ada's is corrected at time 8, and Dev's is struck out at time 10.

// %%
const scores = rw.tableFromMarkdown(`
  id | team | player | points | __time__ | __diff__
  1  | red  | Ada    | 7      | 2        | 1
  2  | blue | Bo     | 4      | 2        | 1
  3  | red  | Cy     | 3      | 4        | 1
  4  | blue | Dev    | 9      | 6        | 1
  1  | red  | Ada    | 7      | 8        | -1
  1  | red  | Ada    | 2      | 8        | 1
  4  | blue | Dev    | 9      | 10       | -1
  5  | blue | Eli    | 4      | 12       | 1
`);
const r = rw.reducers;
const teams = scores.groupBy("team");

await scores.print();

// %% markdown
// ## Running totals
//
// `count`, `sum` and `avg` keep a number or two for each group, and subtract what is retracted. `countDistinct` keeps
// a count for each value.

// %%
const totals = teams.reduce((s) => ({
  team: s.team,
  count: r.count(),
  sum: r.sum(s.points),
  avg: r.avg(s.points),
  distinct: r.countDistinct(s.points),
}));

await totals.print();

// %% markdown
// ## Extremes
//
// `min` and `max` keep every value, because deleting the best uncovers the next. `argmin` and `argmax` give another
// column of that row.
//
// > **Try it.** Delete a team's best score, and see who is uncovered. Delete all of a team's scores: its row goes
// > too, rather than show a count of 0.

// %%
const extremes = teams.reduce((s) => ({
  team: s.team,
  min: r.min(s.points),
  max: r.max(s.points),
  worst: r.argmin(s.points, s.player),
  best: r.argmax(s.points, s.player),
}));

await extremes.print();

// %% markdown
// ## One value, or all of them
//
// `any` picks a value, the same one in every run. `unique` insists that there is only one. `tuple` and `ndarray`
// collect the values in the order of `sortBy`, and `sortedTuple` in their own.

// %%
const picked = teams.reduce((s) => ({
  unique: r.unique(s.team),
  any: r.any(s.player),
}));
const collected = scores
  .groupBy("team", { sortBy: "player" })
  .reduce((s) => ({
    tuple: r.tuple(s.player),
    ndarray: r.ndarray(s.points),
    sortedTuple: r.sortedTuple(s.points),
  }));

await picked.print();
await collected.print();

// %% markdown
// ## Reducers that remember the order
//
// `earliest`, `latest` and `statefulSingle` follow the order of arrival, so a deletion has no meaning for them and is
// an error. They get the scores as a log, in which nothing is ever taken back.

// %%
const trail = r.statefulSingle(
  (text, player) => (text ?? "") + player[0],
  { returns: "string" },
);
const arrivals = scores
  .toStream()
  .filter("isUpsert")
  .groupBy("team")
  .reduce((s) => ({
    team: s.team,
    earliest: r.earliest(s.player),
    latest: r.latest(s.player),
    initials: trail(s.player),
  }));

await arrivals.print();

// %% markdown
// ## Your own
//
// `udfReducer` builds a reducer from a way to merge two partial results; with `retract` it can also take one out.
// `statefulMany` sees each epoch's changes, with their signs.

// %%
const squares = r.udfReducer(
  {
    fromRow: ([points]) => points ** 2,
    update: (total, other) => total + other,
    retract: (total, other) => total - other,
    computeResult: (total) => total,
  },
  { returns: "int" },
);
const takenBack = r.statefulMany(
  (n, changes) =>
    (n ?? 0) + changes.filter(([, d]) => d < 0).length,
  { returns: "int" },
);
const custom = teams.reduce((s) => ({
  team: s.team,
  squares: squares(s.points),
  retractions: takenBack(s.points),
}));

await custom.print();

// %% markdown
// > **Try it.** Change a score, and watch `retractions` go up. Then press **Check from scratch** to see which of
// > these tables follow from the current rows alone.
