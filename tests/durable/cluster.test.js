// Processes that find each other through a hosts file, on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { test } from "node:test";

import { Folder, RILLWAY, until } from "../command/support.js";
import { net, records, succeed } from "./support.js";

const SECRET = "0123456789abcdef";
const SUMS = `import * as rw from "rillway";
  const rows = rw.io.csv.read("in.csv", { schema: { key: "int", n: "int" }, mode: rw.args[0] ?? "streaming" });
  const sums = rows.groupBy("key").reduce((r) => ({ key: r.key, n: rw.reducers.sum(r.n) }));
  const total = sums.reduce((r) => ({ n: rw.reducers.sum(rw.applyWithType((n) => n, "int", r.n)) }));
  rw.io.jsonlines.write(total, "out.jsonl");
  rw.io.subscribe(total, { onChange: ({ row }) => console.log(row.n) });
  await rw.run({ persistence: { path: "state" } });`;

const ROWS = Array.from({ length: 100 }, (_, key) => `${key},1\n`).join("");

async function cluster(t, processes) {
  const servers = Array.from({ length: processes }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  const hosts = `# the cluster\n${ports.map((port) => `127.0.0.1:${port}\n`).join("")}`;
  const folder = new Folder(t, {
    hosts,
    "main.mjs": SUMS,
    "other.mjs": `${SUMS} `,
    "in.csv": `key,n\n${ROWS}`,
  });
  const start = (index, { script = "main.mjs", secret = SECRET, args = [] } = {}) =>
    folder.spawn([
      "env",
      `RILLWAY_SECRET=${secret}`,
      RILLWAY,
      "run",
      script,
      "--threads",
      "2",
      "--process",
      `${index}`,
      "--hosts",
      "hosts",
      "--",
      ...args,
    ]);
  return { folder, ports, start, startAll: (options) => ports.map((_, index) => start(index, options)) };
}

for (const [victim, signal, cause] of [
  [2, "SIGKILL", /lost process 2 \(127.0.0.1:\d+\): its connection closed/],
  [0, "SIGKILL", /lost process 0 .*: its connection closed/],
  [1, "SIGSTOP", /lost process 1 .*: it was silent for 5 s/],
]) {
  test(`${signal} for process ${victim} stops the rest with the cause, and a restart resumes`, async (t) => {
    const { folder, startAll } = await cluster(t, 3);
    const all = startAll();
    await until(() => all[0].stdout.includes("100"));
    all[victim].child.kill(signal);
    appendFileSync(`${folder.path}/in.csv`, ROWS);
    for (const { code, stderr } of await Promise.all(all.toSpliced(victim, 1).map(({ ended }) => ended))) {
      assert.equal(code, 1);
      assert.match(stderr, cause);
    }
    all[victim].child.kill("SIGKILL");
    await all[victim].ended;
    const again = startAll();
    await until(() => again[0].stdout.includes("200"));
    again[0].child.kill("SIGTERM");
    for (const { ended } of again) assert.equal((await ended).code, 143);
    assert.deepEqual(net(records(folder.read("out.jsonl"))), ['{"n":200}']);
  });
}

test("a peer without the secret is refused, and the cluster waits on for the right one", async (t) => {
  const { ports, start } = await cluster(t, 2);
  const first = start(0, { args: ["static"] });
  const stranger = await start(1, { secret: "fedcba9876543210" }).ended;
  assert.equal(stranger.code, 1);
  assert.match(stranger.stderr, /process 0 .* has another RILLWAY_SECRET/);
  const told = await connect(ports[0], "127.0.0.1").end("x".repeat(48)).toArray();
  assert.deepEqual(Buffer.concat(told).subarray(16), Buffer.alloc(32), "a challenge, and no proof");
  await succeed(start(1));
  assert.equal(await succeed(first), "100\n");
  assert.match(first.stderr, /refused 127.0.0.1:\d+, which does not know RILLWAY_SECRET/);
});

test("another script is refused on both sides", async (t) => {
  const { folder, start } = await cluster(t, 2);
  for (const { code, stderr } of await Promise.all([
    start(0).ended,
    start(1, { script: "other.mjs" }).ended,
  ])) {
    assert.equal(code, 1);
    assert.match(stderr, /was given another script/);
  }
  assert.equal(folder.read("out.jsonl"), "");
});

test("processes that see different folders commit no checkpoint", async (t) => {
  const { folder, start } = await cluster(t, 2);
  const elsewhere = new Folder(t, { hosts: folder.read("hosts"), "main.mjs": SUMS });
  elsewhere.spawn([
    "env",
    `RILLWAY_SECRET=${SECRET}`,
    RILLWAY,
    "run",
    "main.mjs",
    "--process",
    "1",
    "--hosts",
    "hosts",
  ]);
  assert.match((await start(0).ended).stderr, /process 1 sees another state than process 0; use a shared/);
});

test("mistakes in the hosts file are named, and only loopback goes without a secret", async (t) => {
  const { folder, ports, start } = await cluster(t, 1);
  for (const [hosts, index, message] of [
    [`0.0.0.0:${ports[0]}\n127.0.0.1:1\n`, 0, /set RILLWAY_SECRET/],
    ["127.0.0.1:1\nlocalhost\n", 0, /hosts, line 2: expected host:port/],
    ["127.0.0.1:1\n127.0.0.1:1\n", 0, /line 2: .* is listed twice/],
    ["127.0.0.1:1\n", 1, /there is no process 1/],
  ]) {
    folder.write("hosts", hosts);
    const { code, stderr } = await start(index, { secret: "" }).ended;
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});
