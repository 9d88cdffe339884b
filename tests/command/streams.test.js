// Standard input and output as a pipeline's files.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Folder, HOSTS } from "./support.js";

const COPY = `import * as rw from "rillway";
  console.log("before");
  rw.io.csv.write(rw.io.csv.read("/dev/stdin", { schema: { n: "int" }, mode: "static" }), "/dev/stdout");
  await rw.run();
  console.log("after");`;

const shell = (folder, line, host) => folder.spawn(["sh", "-c", line, "sh", ...HOSTS[host]]).ended;

for (const host of Object.keys(HOSTS)) {
  test(`${host}: rows come from a pipe, and share a redirected output with the script`, async (t) => {
    const folder = new Folder(t, { "main.mjs": COPY, "in.csv": "n\n7\n" });
    const { code, stderr } = await shell(folder, 'cat in.csv | "$@" > out', host);
    assert.equal(code, 0, stderr);
    assert.equal(folder.read("out"), "before\nn,time,diff\n7,0,1\nafter\n");
  });
}

test("a writer whose pipe is closed ends the command quietly", async (t) => {
  const folder = new Folder(t, { "main.mjs": COPY, "in.csv": `n\n${"7\n".repeat(200_000)}` });
  const { stderr } = await shell(folder, '{ "$@" < in.csv; echo $? >&2; } | head -n 3', "1 thread");
  assert.equal(stderr, "141\n");
});

test("with persistence, what a closed pipe did not take goes to the next one", async (t) => {
  const script = `import * as rw from "rillway";
    rw.io.csv.write(rw.io.csv.read("in.csv", { schema: { n: "int" }, mode: "static" }), "/dev/stdout");
    await rw.run({ persistence: { path: "state" } });`;
  const folder = new Folder(t, { "main.mjs": script, "in.csv": `n\n${"7\n".repeat(200_000)}` });
  const counted = async () => Number((await shell(folder, '"$@" | wc -l', "1 thread")).stdout);
  await shell(folder, '"$@" | head -n 3', "1 thread");
  assert.equal(await counted(), 200_001);
  folder.write("in.csv", `${folder.read("in.csv")}8\n`);
  assert.match((await shell(folder, '"$@" | tail -n 1', "1 thread")).stdout, /^8,/);
});

test("a folder for persistence inside an input is refused", async (t) => {
  const { code, stderr } = await new Folder(t, { "in/a": "x\n" }).run(`
    rw.io.null.write(rw.io.plaintext.read("in"));
    await rw.run({ persistence: { path: "in/state" } });`);
  assert.match(stderr, /reads in\/state as part of in; choose another path/);
  assert.equal(code, 1);
});
