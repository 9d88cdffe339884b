// Rillway in the JavaScript suite, through its public interface.
import * as rw from "rillway";

const { count, sum } = rw.reducers;

const totals = (table, key) =>
  table.groupBy(key).reduce((r) => ({ [key]: r[key], total: sum(r.points), count: count() }));

const QUERIES = {
  projectTotals: (issues) => totals(issues.filter("open"), "projectId"),
  issueOwners: (issues, users) =>
    issues
      .join(users, "userId")
      .select((i, u) => ({ id: i.id, title: i.title, points: i.points, name: u.name })),
  teamTotals: (issues, users) =>
    totals(
      issues.join(users, "userId").select((i, u) => ({ team: u.team, points: i.points })),
      "team",
    ),
};

export const ISSUES = {
  schema: { id: "int", userId: "int", projectId: "int", title: "string", points: "int", open: "bool" },
  primaryKey: ["id"],
};

export function open(query, emit) {
  const live = rw.live();
  const issues = live.input(ISSUES);
  const users = live.input({
    schema: { userId: "int", name: "string", team: "string" },
    primaryKey: ["userId"],
  });
  live.subscribe(QUERIES[query](issues, users), (changes) => {
    for (const { row, diff } of changes) emit(row, diff);
  });
  return {
    load(issueRows, userRows) {
      live.transaction(() => {
        users.insert(userRows);
        issues.insert(issueRows);
      });
    },
    update(updates) {
      issues.upsert(updates.map(({ after }) => after));
    },
  };
}
