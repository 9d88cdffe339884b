import { memo, useEffect, useState } from "react";
import { useView } from "rillway/react";

import { ISSUES, type Issue, addIssue, issues, live, projects, randomIssue, workload } from "./tracker.js";

const PAGE = 20;

export function App() {
  const [project, setProject] = useState("API");
  const counts = useView(() => live.view(projects, { orderBy: ["project"] }), []);
  const current = counts.find((row) => row.project === project);
  return (
    <>
      <nav>
        <h1>Issues</h1>
        {counts.map((row) => (
          <button key={row.project} aria-pressed={row === current} onClick={() => setProject(row.project)}>
            {row.project} <span>{row.open.toLocaleString("en")}</span>
          </button>
        ))}
        <Colleagues />
      </nav>
      {current && <Project key={project} {...current} />}
    </>
  );
}

function Project({ project, open: openCount, all }: { project: string; open: number; all: number }) {
  const [{ open, page }, show] = useState({ open: true, page: 0 });
  const rows = useView(
    () =>
      live.view(issues, {
        where: { project, open },
        orderBy: [["id", "desc"]],
        limit: PAGE,
        offset: page * PAGE,
      }),
    [project, open, page],
  );
  const teams = useView(() => live.view(workload, { where: { project }, orderBy: ["team"] }), [project]);
  const pages = Math.ceil((open ? openCount : all - openCount) / PAGE);
  return (
    <main>
      <h2>{project}</h2>
      <p>
        Open points: {teams.map(({ team, points }) => `${team} ${points.toLocaleString("en")}`).join(" · ")}
      </p>
      <form action={(form) => addIssue(project, String(form.get("title")))}>
        <input name="title" aria-label="Title" placeholder="A new issue" required /> <button>Add</button>
      </form>
      <header>
        <button aria-pressed={open} onClick={() => show({ open: true, page: 0 })}>
          {openCount} open
        </button>
        <button aria-pressed={!open} onClick={() => show({ open: false, page: 0 })}>
          {all - openCount} closed
        </button>
        <span>
          Page {page + 1} of {pages}
        </span>
        <button disabled={page === 0} onClick={() => show({ open, page: page - 1 })}>
          Previous
        </button>
        <button disabled={page + 1 >= pages} onClick={() => show({ open, page: page + 1 })}>
          Next
        </button>
      </header>
      <ul>
        {rows.map((issue) => (
          <IssueRow key={issue.id} issue={issue} />
        ))}
      </ul>
    </main>
  );
}

// An unchanged row is the same object, so `memo` skips it.
const IssueRow = memo(({ issue }: { issue: Issue }) => (
  <li>
    <span>#{issue.id}</span>
    <b>{issue.title}</b>
    <span>
      {issue.team}, {issue.points} pt
    </span>
    <button onClick={() => issues.upsert([{ ...issue, open: !issue.open }])}>
      {issue.open ? "Close" : "Reopen"}
    </button>
  </li>
));

function Colleagues() {
  const [busy, setBusy] = useState(false);
  useEffect(() => {
    if (!busy) return;
    const edit = () =>
      issues.upsert(Array.from({ length: 500 }, () => randomIssue(1 + Math.floor(Math.random() * ISSUES))));
    const timer = setInterval(edit, 50);
    return () => clearInterval(timer);
  }, [busy]);
  return (
    <label>
      <input type="checkbox" checked={busy} onChange={() => setBusy(!busy)} /> 10,000 edits a second
    </label>
  );
}
