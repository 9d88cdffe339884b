// The data, and the queries that the page shows.
import * as rw from "rillway";

const { count, sum } = rw.reducers;

export const ISSUES = 100_000;
const PROJECTS = ["API", "Billing", "Docs", "Editor", "Mobile", "Search", "Sync", "Website"];
const TEAMS = ["Core", "Design", "Growth", "Platform", "Support"];
const VERBS = ["Fix", "Speed up", "Document", "Simplify", "Test", "Translate"];
const NOUNS = [
  "the export",
  "sign-in",
  "the date picker",
  "notifications",
  "the sidebar",
  "uploads",
  "invoices",
];

export const live = rw.live();

export const issues = live.input({
  schema: { id: "int", project: "string", title: "string", team: "string", points: "int", open: "bool" },
  primaryKey: ["id"],
});

export type Issue = rw.RowOf<typeof issues>;

const openIssues = issues.filter("open");
export const projects = issues
  .groupBy("project")
  .reduce((i) => ({ project: i.project, open: sum(i.open.cast("int")), all: count() }));
export const workload = openIssues
  .groupBy("project", "team")
  .reduce((i) => ({ project: i.project, team: i.team, points: sum(i.points) }));

const pick = <T>(items: T[]) => items[Math.floor(Math.random() * items.length)];

export const randomIssue = (id: number): Issue => ({
  id,
  project: PROJECTS[id % PROJECTS.length],
  title: `${pick(VERBS)} ${pick(NOUNS)}`,
  team: pick(TEAMS),
  points: pick([1, 2, 3, 5, 8, 13]),
  open: Math.random() < 0.6,
});

let lastId = ISSUES;

export function addIssue(project: string, title: string) {
  issues.insert([{ ...randomIssue(++lastId), project, title, open: true }]);
}

issues.insert(Array.from({ length: ISSUES }, (_, n) => randomIssue(n + 1)));
