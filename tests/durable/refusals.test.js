// State that cannot be used is refused with what to do, and nothing is overwritten.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { test } from "node:test";

import { Folder, HOSTS, until } from "../command/support.js";
import { succeed } from "./support.js";

const OBJECTS = "state/checkpoints";

const script = ({
  filter = "r.n.gt(0)",
  reducer = "sum",
  mode = "static",
  persistence = { path: "state" },
} = {}) => `
  const rows = rw.io.csv.read("in.csv", { schema: { n: "int" }, mode: "${mode}" }).filter((r) => ${filter});
  rw.io.csv.write(rows.reduce((r) => ({ n: rw.reducers.${reducer}(r.n) })), "out.csv");
  await rw.run({ persistence: ${JSON.stringify(persistence)} });`;

/** A folder with a checkpoint, and more input since. */
async function saved(t) {
  const folder = new Folder(t, { "in.csv": "n\n1\n2\n" });
  await succeed(folder.start(script()));
  appendFileSync(`${folder.path}/in.csv`, "4\n");
  return folder;
}

const objects = (folder) => readdirSync(`${folder.path}/${OBJECTS}`).map((name) => `${OBJECTS}/${name}`);
const contents = (folder) => [...objects(folder), "out.csv"].map((path) => [path, folder.read(path)]);

async function assertRefused(folder, body, message) {
  const before = contents(folder);
  const { code, stderr } = await folder.run(body);
  assert.equal(code, 1);
  assert.match(stderr, message);
  assert.deepEqual(contents(folder), before);
}

async function assertResumes(folder) {
  await succeed(folder.start(script()));
  assert.deepEqual(folder.read("out.csv").split("\n").sort(), [
    "",
    "3,0,1",
    "3,1,-1",
    "7,1,1",
    "n,time,diff",
  ]);
}

test("another pipeline is refused with what changed, and moved lines are no change", async (t) => {
  const folder = await saved(t);
  await assertRefused(
    folder,
    script({ reducer: "max" }),
    /different pipeline.*saved: .*sum.*now: .*max.*remove state/s,
  );
  await assertRefused(folder, script({ filter: "r.n.gt(1)" }), /different pipeline.*saved: .*0.*now: .*1/s);
  await succeed(folder.start(`\n\n${script()}`));
  await assertResumes(folder);
});

test("a deterministic function may not change, and another one may", async (t) => {
  for (const deterministic of [true, false]) {
    const filter = (limit) =>
      `rw.udf((n) => n > ${limit}, { returns: "bool", deterministic: ${deterministic} })(r.n)`;
    const folder = new Folder(t, { "in.csv": "n\n1\n" });
    await succeed(folder.start(script({ filter: filter(0) })));
    if (deterministic)
      await assertRefused(folder, script({ filter: filter(1) }), /different pipeline.*saved: call/s);
    else await succeed(folder.start(script({ filter: filter(1) })));
  }
});

for (const suffix of [".manifest", ".part"]) {
  for (const [harm, apply] of Object.entries({
    "has a wrong bit": (bytes) => bytes.map((byte, at) => (at === bytes.length >> 1 ? byte ^ 1 : byte)),
    "is cut short": (bytes) => bytes.subarray(0, -1),
    "is empty": () => "",
  })) {
    test(`a ${suffix} that ${harm} is refused`, async (t) => {
      const folder = await saved(t);
      const path = objects(folder).find((path) => path.endsWith(suffix));
      folder.write(path, apply(readFileSync(`${folder.path}/${path}`)));
      await assertRefused(folder, script(), /is damaged: checkpoints\/.* fails its checksum.*backup/);
    });
  }
}

test("a checkpoint in another format is refused", async (t) => {
  const folder = await saved(t);
  const path = objects(folder).find((path) => path.endsWith(".manifest"));
  const original = readFileSync(`${folder.path}/${path}`);
  // The magic word, the version 1000, fields that this version cannot read, and the XXH3 of all that.
  folder.write(path, Buffer.from("RILLWAY\n\xe8\x03\0\0fields\xa0\x46\x5a\xf2\xa9\x7c\xc4\xc7", "latin1"));
  await assertRefused(
    folder,
    script(),
    /has format 1000, and this version .* reads format \d+\. Nothing was changed/,
  );
  folder.write(path, original);
  await assertResumes(folder);
});

test("a missing part is refused", async (t) => {
  const folder = await saved(t);
  rmSync(`${folder.path}/${objects(folder).find((path) => path.endsWith(".part"))}`);
  await assertRefused(folder, script(), /is damaged: .*part is missing/);
});

test("a half-written checkpoint is ignored and removed", async (t) => {
  const folder = await saved(t);
  const litter = ["0123.part", "4567.part#1", "00000000000000000002.manifest#1"].map(
    (name) => `${OBJECTS}/${name}`,
  );
  for (const path of litter) folder.write(path, "half");
  await assertResumes(folder);
  assert.deepEqual(
    objects(folder).filter((path) => litter.includes(path)),
    [],
  );
});

test("an output that was changed since is not cut", async (t) => {
  const folder = await saved(t);
  folder.write("out.csv", "something else that is longer than the output\n");
  await assertRefused(folder, script(), /out.csv no longer starts with the 18 bytes/);
});

test("a second process on the same path is refused", async (t) => {
  const folder = new Folder(t, { "in.csv": "n\n1\n" });
  folder.start(script({ mode: "streaming" }));
  await until(() => folder.read("out.csv") && objects(folder).some((path) => path.endsWith(".manifest")));
  await assertRefused(folder, script({ mode: "streaming" }), /another run is using state/);
});

test("a checkpoint that does not fit on the disk is an error, and the last one stays", async (t) => {
  const folder = await saved(t);
  const before = contents(folder).slice(0, -1);
  // No file may grow past 100 bytes, which the output stays under and a manifest does not.
  const limited = ["sh", "-c", `trap "" XFSZ; exec prlimit --fsize=100 "$@"`, "sh", ...HOSTS["1 thread"]];
  const { code, stderr } = await folder.spawn(limited).ended;
  assert.equal(code, 1);
  assert.match(stderr, /cannot write a checkpoint to state: .*The last one is intact/);
  for (const [path, text] of before) assert.equal(folder.read(path), text);
  await assertResumes(folder);
});

test("mistakes in the option are named", async (t) => {
  const folder = new Folder(t, { "in.csv": "n\n" });
  for (const [persistence, message] of [
    [{}, /"path" is missing/],
    [{ path: "" }, /"path" must be a folder or an S3 URL/],
    [{ path: "in.csv" }, /cannot open in.csv/],
    [{ path: "ftp://127.0.0.1/state" }, /expected a folder, or a URL such as s3:/],
    [{ path: "state", intervall: "1s" }, /did you mean "interval"/],
  ]) {
    assert.match((await folder.run(script({ persistence }))).stderr, message);
  }
});
