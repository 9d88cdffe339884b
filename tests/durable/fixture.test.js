// A checkpoint that an earlier build wrote must still resume. If this fails, users' checkpoints are refused or
// misread: undo the change, or raise VERSION in engine/host/src/checkpoint/manifest.rs and run this once with
// UPDATE_FIXTURE=1.
import { cpSync, rmSync } from "node:fs";
import { test } from "node:test";

import { Folder, ROOT } from "../command/support.js";
import { assertSameFiles, inputs, pipeline, succeed } from "./support.js";

const FIXTURE = `${ROOT}tests/durable/fixture`;
const run = (folder, out, persistence) =>
  succeed(folder.spawn(pipeline(out, persistence, ["--threads", "2"], null)));

test("the stored checkpoint resumes", async (t) => {
  if (process.env.UPDATE_FIXTURE) {
    const first = new Folder(t, inputs(1, 12, 4));
    await run(first, "out", { path: "state", interval: "1h" });
    rmSync(FIXTURE, { recursive: true, force: true });
    for (const name of ["state", "out"])
      cpSync(`${first.path}/${name}`, `${FIXTURE}/${name}`, { recursive: true });
  }
  const folder = new Folder(t, inputs(1, 30, 4));
  cpSync(FIXTURE, folder.path, { recursive: true });
  await run(folder, "out", { path: "state" });
  await run(folder, "expected", null);
  assertSameFiles(folder, "out", "expected");
});
