// Updates and deletions over a fixed set of keys, through every kind of state, in a run and in a live engine.
// No text, amount or id of a row's content comes twice, so whatever outlives its row adds up. `-- SECONDS`.
import * as rw from "rillway";

const { argmax, count, countDistinct, max, min, sum } = rw.reducers;
const [KEYS, TEAMS, ROWS_PER_EPOCH, PAUSE_MS] = [5000, 200, 25, 100];
const schema = { name: "string", n: "int", team: "string", note: "string", amount: "float", kept: "bool" };

let state = 1;
const below = (bound) => (state = (state * 48271) % 2147483647) % bound;

function change() {
  const n = below(KEYS);
  const [team, note] = [`équipe ${below(TEAMS)}`, `note ${state} ${"x".repeat(below(80))}`];
  return { name: `a member with the number ${n}`, n, team, note, amount: state / 1000, kept: below(4) > 0 };
}

function results(members) {
  const stamp = rw.udf((note) => `${Math.random()} ${note}`, { returns: "string" });
  const stamped = members.withColumns((m) => ({ stamp: stamp(m.note) }));
  const teams = stamped.groupBy("team").reduce((m) => ({
    team: m.team,
    size: count(),
    total: sum(m.amount),
    least: min(m.amount),
    last: max(m.stamp),
    best: argmax(m.amount, m.name),
    notes: countDistinct(m.note),
  }));
  const shares = stamped
    .join(teams, "team", { how: "left" })
    .select((m, t) => ({ name: m.name, stamp: m.stamp, best: t.best }));
  const seeds = members.select((m) => ({ n: m.n, label: m.note }));
  const labels = rw.iterate(
    (known) =>
      members
        .join(known, (m, k) => m.n.floorDiv(8).eq(k.n))
        .select((m, k) => ({ n: m.n, label: k.label }))
        .concatReindex(seeds)
        .groupBy("n")
        .reduce((offer) => ({ n: offer.n, label: min(offer.label) })),
    seeds,
  );
  const byNote = members.groupBy("note").reduce((m) => ({ note: m.note, size: count() }));
  const top = members.topK(3, { by: "amount", instance: "team" });
  return [teams, shares, labels, byNote, top, members.sort("note", { instance: "team" })];
}

const live = rw.live();
const input = live.input({ schema, primaryKey: ["name"] });
for (const table of results(input)) live.view(table, { limit: 10 }).subscribe(() => {});

async function* epochs(seconds) {
  let changes = 0;
  for (const end = Date.now() + seconds * 1000; Date.now() < end; changes += ROWS_PER_EPOCH) {
    const rows = Array.from({ length: ROWS_PER_EPOCH }, change);
    live.transaction(() => rows.forEach((row) => (row.kept ? input.upsert([row]) : input.delete([row]))));
    yield rows;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  console.log(changes);
}

const fed = rw.io.fromIterable(epochs(Number(rw.args[0])), { schema, primaryKey: ["name"] });
for (const table of results(fed.filter("kept"))) rw.io.subscribe(table, { onChange() {} });
await rw.run();
live.dispose();
