// Every operator's state survives restarts: random pipelines are stopped after each epoch, and resumed on
// other numbers of workers. SEEDS="FIRST COUNT" runs others than the quick set.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";

import { Folder, RILLWAY, ROOT } from "../command/support.js";

const SEEDS = (process.env.SEEDS ?? "0 100").split(" ");
const STAGES = [
  ["4", "--threads", "2"],
  ["6", "--threads", "3"],
  ["8", "--threads", "1"],
  ["10", "--processes", "2", "--threads", "2"],
  ["12", "--threads", "2"],
  ["Infinity", "--threads", "3"],
];

test("random pipelines give the same output when they are resumed after each epoch", async (t) => {
  const folder = new Folder(t);
  const run = async (stage, ...options) => {
    const command = [RILLWAY, "run", `${ROOT}tests/durable/stages.js`, ...options, "--", ...SEEDS, stage];
    const { code, stdout, stderr } = await folder.spawn(command, 2000 * SEEDS[1]).ended;
    assert.equal(code, 0, stderr.slice(-2000));
    return Number(stdout);
  };
  const epochs = await run("plain", "--threads", "1");
  let last;
  for (const stage of STAGES) last = await run(...stage);
  assert.ok(last < epochs / 2, `the last stage ran ${last} of ${epochs} epochs`);
  const lines = (path) => folder.read(path).split("\n").sort().join("\n");
  const differing = readdirSync(`${folder.path}/plain`).filter(
    (name) => lines(`plain/${name}`) !== lines(`resumed/${name}`),
  );
  for (const name of differing)
    assert.equal(
      lines(`resumed/${name}`),
      lines(`plain/${name}`),
      differing.length > 1 ? differing.join(" ") : undefined,
    );
});
