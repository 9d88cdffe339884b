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
