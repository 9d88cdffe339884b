// What happens to input and output files between two runs.
import assert from "node:assert/strict";
import { appendFileSync, copyFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import test from "node:test";

import { Folder } from "../command/support.js";
import { net, records, succeed } from "./support.js";

const PERSISTENCE = `{ persistence: { path: "state" } }`;

/** Gives the table of all runs so far, as "a1 b2". */
function reader(t, files, path, options = {}) {
  const folder = new Folder(t, files);
  const all = { schema: { k: "string", v: "int" }, mode: "static", appendOnly: true, ...options };
  const script = `
    rw.io.jsonlines.write(rw.io.csv.read("${path}", ${JSON.stringify(all)}), "out.jsonl");
    await rw.run(${PERSISTENCE});`;
  const start = () => folder.start(script);
  const read = async () => {
    await succeed(start());
    const rows = net(records(folder.read("out.jsonl"))).map((row) => JSON.parse(row));
    return rows.map(({ k, v }) => k + v).join(" ");
  };
  return { at: (name) => `${folder.path}/${name}`, start, read };
}

test("files that are replaced by longer copies give only their new rows", async (t) => {
  const { at, read } = reader(t, { "in/a.csv": "k,v\n", "in/b.csv": "k,v\nb,1\n" }, "in");
  assert.equal(await read(), "b1");
  // The second copy tends to get the inode that the first has freed.
  for (const [name, text] of Object.entries({ a: "k,v\na,2\n", b: "k,v\nb,1\nb,2\n" })) {
    writeFileSync(at("in/.copy"), text);
    renameSync(at("in/.copy"), at(`in/${name}.csv`));
  }
  assert.equal(await read(), "a2 b1 b2");
});

test("a new file is not taken for one that was deleted", async (t) => {
  const { at, read } = reader(t, { "in/mon.csv": "k,v\na,1\n" }, "in/*.csv");
  assert.equal(await read(), "a1");
  rmSync(at("in/mon.csv"));
  writeFileSync(at("in/tue.csv"), "k,v\na,1\nb,2\n");
  assert.equal(await read(), "a1 a1 b2");
  rmSync(at("in/tue.csv"));
  assert.equal(await read(), "a1 a1 b2");
});

test("the end of a log that was rotated out of the path is read", async (t) => {
  const { at, read } = reader(t, { "a.csv": "k,v\na,1\n" }, "a.csv");
  assert.equal(await read(), "a1");
  appendFileSync(at("a.csv"), "b,2\n");
  renameSync(at("a.csv"), at("a.csv.1"));
  writeFileSync(at("a.csv"), "k,v\nc,3\n");
  assert.equal(await read(), "a1 b2 c3");
  appendFileSync(at("a.csv"), "d,4\n");
  assert.equal(await read(), "a1 b2 c3 d4");
});

test("the parts of a log that was rotated several times are read oldest first", async (t) => {
  const { at, read } = reader(t, { "in/a.csv": "k,v\na,1\n" }, "in", { primaryKey: ["k"] });
  assert.equal(await read(), "a1");
  renameSync(at("in/a.csv"), at("in/a.csv.3"));
  writeFileSync(at("in/a.csv.2"), "k,v\na,2\nb,2\n");
  writeFileSync(at("in/a.csv.1"), "k,v\na,3\nb,3\n");
  writeFileSync(at("in/a.csv"), "k,v\na,4\n");
  assert.equal(await read(), "a4 b3");
});

test("so are the copies of one that was emptied each time", async (t) => {
  const { at, read } = reader(t, { "in/a.csv": "k,v\na,1\n" }, "in", { primaryKey: ["k"] });
  assert.equal(await read(), "a1");
  for (const part of [3, 2, 1]) writeFileSync(at(`in/a.csv.${part}`), `k,v\na,${4 - part}\nb,${4 - part}\n`);
  writeFileSync(at("in/a.csv"), "k,v\na,4\n");
  assert.equal(await read(), "a4 b3");
});

test("a file is known again after a run that brought no rows, and in a copy of its folder", async (t) => {
  const { at, read } = reader(t, { "a.csv": "k,v\na,1\n" }, "a.csv*");
  const replaceByCopy = (name) => {
    copyFileSync(at(name), at("copy"));
    renameSync(at("copy"), at(name));
  };
  assert.equal(await read(), "a1");
  replaceByCopy("a.csv");
  assert.equal(await read(), "a1");
  renameSync(at("a.csv"), at("a.csv.old"));
  writeFileSync(at("a.csv"), "k,v\nb,2\n");
  assert.equal(await read(), "a1 b2");
  renameSync(at("a.csv"), at("a.csv.1"));
  replaceByCopy("a.csv.1");
  assert.equal(await read(), "a1 b2");
});

test("a last line that grows after it was read is an error", async (t) => {
  const { at, read, start } = reader(t, { "a.csv": "k,v\na,1" }, "a.csv");
  assert.equal(await read(), "a1");
  appendFileSync(at("a.csv"), "\nb,2");
  assert.equal(await read(), "a1 b2");
  appendFileSync(at("a.csv"), "5\n");
  assert.match((await start().ended).stderr, /line 4: the line before was read while it had no ending/);
});

test("an output is not continued under another header", async (t) => {
  for (const name of ["out.csv", "out.csv.gz"]) {
    const folder = new Folder(t, { "in.csv": "n\n1\n" });
    const script = (delimiter) => `
      const rows = rw.io.csv.read("in.csv", { schema: { n: "int" }, mode: "static" });
      rw.io.csv.write(rows, "${name}", { delimiter: "${delimiter}" });
      await rw.run(${PERSISTENCE});`;
    await succeed(folder.start(script(",")));
    assert.match((await folder.start(script(";")).ended).stderr, /was begun with another header/);
    await succeed(folder.start(script(",")));
  }
});
