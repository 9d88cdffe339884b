// Kills pipeline.js at random instants until it gets to its end, and compares with a run that was left alone.
// KILLS sets the least number of kills, and SEED the first seed.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { test } from "node:test";

import { Folder } from "../command/support.js";
import { Random } from "../random/random.js";
import { assertSameFiles, distinctChanges, inputs, pipeline, succeed } from "./support.js";

const [KILLS, SEED] = [process.env.KILLS ?? 20, process.env.SEED ?? 0].map(Number);
const WORKERS = [
  "--threads 1",
  "--threads 2",
  "--threads 3",
  "--processes 2 --threads 1",
  "--processes 2 --threads 2",
];

/** Whether a kill has left objects that are newer than any manifest. */
function isHalfWritten(folder) {
  const objects = `${folder.path}/state/checkpoints/`;
  const written = (name) => statSync(objects + name, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const names = written("") ? readdirSync(objects).filter((name) => name !== "lock") : [];
  const newest = (names) => Math.max(0, ...names.map(written));
  return newest(names) > newest(names.filter((name) => name.endsWith(".manifest")));
}

async function round(t, seed, kills) {
  const [random, folder] = [new Random(seed), new Folder(t, inputs(seed, 200, 20))];
  const expected = await succeed(folder.spawn(pipeline("expected", null, ["--threads", "1"])));
  let printed = "";
  // Lives get longer, so that a slow machine gets to the end too.
  for (let longest = 60; ; longest += 10) {
    const persistence = { path: "state", interval: random.pick("0s", "0s", "10ms") };
    const running = folder.spawn(pipeline("out", persistence, random.pick(...WORKERS).split(" ")));
    const delay = random.int(0, longest);
    running.child.stdout.once("data", () => setTimeout(() => running.child.kill("SIGKILL"), delay));
    const { code, stdout, stderr } = await running.ended;
    printed += stdout.slice(0, stdout.lastIndexOf("\n") + 1);
    if (code === 0) break;
    assert.equal(code, "SIGKILL", stderr);
    kills[
      isHalfWritten(folder) && stdout.includes("running")
        ? "checkpoint"
        : stdout.includes("running")
          ? "epoch"
          : "recovery"
    ]++;
  }
  assertSameFiles(folder, "out", "expected");
  assert.deepEqual(distinctChanges(printed), distinctChanges(expected));
}

test("no kill changes the output", async (t) => {
  const kills = { recovery: 0, checkpoint: 0, epoch: 0 };
  for (let seed = SEED; kills.recovery + kills.checkpoint + kills.epoch < KILLS; seed++) {
    await round(t, seed, kills).catch((cause) => Promise.reject(new Error(`seed ${seed}`, { cause })));
  }
  t.diagnostic(`kills during: ${JSON.stringify(kills)}`);
});
