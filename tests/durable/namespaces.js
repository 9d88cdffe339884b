// Three hosts on a network of their own, and a disk that fills up. It needs Linux, iproute2 and the right to
// make user namespaces, so it is run by hand: RILLWAY=… node --test tests/durable/namespaces.js
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { Folder, until } from "../command/support.js";
import { assertSameFiles, distinctChanges, inputs, pipeline, succeed } from "./support.js";

const PERSISTENCE = { path: "state", interval: "100ms" };

/** Keeps namespaces open. Gives its process id, and the start of a command that runs in them. */
async function namespace(folder, kind, ...unshare) {
  const holder = folder.spawn([...unshare, kind, "sh", "-c", "echo; exec sleep infinity"], 600_000);
  await until(() => holder.stdout || holder.stderr);
  assert.equal(holder.stderr, "");
  const enter = ["nsenter", `--target=${holder.child.pid}`, "--user", "--preserve-credentials", kind];
  return {
    pid: holder.child.pid,
    enter,
    sh: (script) => execFileSync(enter[0], [...enter.slice(1), "sh", "-ec", script]),
  };
}

test("three hosts survive a kill and two partitions", async (t) => {
  const folder = new Folder(t, {
    ...inputs(7, 300, 20),
    hosts: "10.9.0.1:7000\n10.9.0.2:7000\n10.9.0.3:7000\n",
  });
  const expected = await succeed(folder.spawn(pipeline("expected", null)));
  const hub = await namespace(folder, "--net", "unshare", "--map-root-user");
  hub.sh("ip link add name hub type bridge; ip link set dev hub up");
  const hosts = [];
  for (const index of [0, 1, 2]) {
    hosts.push(await namespace(folder, "--net", ...hub.enter, "unshare"));
    hub.sh(
      `ip link add name port${index} type veth peer name eth0 netns ${hosts[index].pid}; ip link set dev port${index} master hub up`,
    );
    hosts[index].sh(`ip address add 10.9.0.${index + 1}/24 dev eth0; ip link set dev eth0 up`);
  }
  const start = (threads) =>
    hosts.map(({ enter }, index) => {
      const options = ["--threads", threads, "--process", `${index}`, "--hosts", "hosts"];
      return folder.spawn([
        ...enter,
        "env",
        "RILLWAY_SECRET=0123456789abcdef",
        ...pipeline("out", PERSISTENCE, options),
      ]);
    });
  const isolate = (state) =>
    hub.sh(`for port in port1 port2; do ip link set dev $port type bridge_slave isolated ${state}; done`);
  let printed = "";
  for (const [name, harm, mend, cause] of [
    ["kill", (all) => all[1].child.kill("SIGKILL"), () => {}, /lost process 1 .*closed/],
    [
      "process 2 cut off",
      () => hub.sh("ip link set dev port2 nomaster"),
      () => hub.sh("ip link set dev port2 master hub"),
      /silent for 5 s/,
    ],
    [
      "processes 1 and 2 parted",
      () => isolate("on"),
      () => isolate("off"),
      /process [12] lost process [12] .*silent/,
    ],
  ]) {
    const all = start("2");
    await until(() => all[0].stdout.length > 20_000 || all[0].child.exitCode !== null);
    harm(all);
    const began = Date.now();
    for (const { code, stderr } of await Promise.all(all.map(({ ended }) => ended))) {
      if (code !== "SIGKILL") assert.match(stderr, cause);
      assert.notEqual(code, 0);
    }
    t.diagnostic(`${name}: all had stopped after ${Date.now() - began} ms`);
    printed += all[0].stdout;
    mend();
  }
  printed += (await Promise.all(start("1").map(succeed)))[0];
  assertSameFiles(folder, "out", "expected");
  assert.deepEqual(distinctChanges(printed), distinctChanges(expected));
});

test("a full disk stops the run, which resumes once there is room", async (t) => {
  const folder = new Folder(t, { ...inputs(8, 20, 20), "state/.keep": "" });
  const [disk, state] = [
    await namespace(folder, "--mount", "unshare", "--map-root-user"),
    `${folder.path}/state`,
  ];
  const run = () =>
    folder.spawn([...disk.enter, "env", `--chdir=${folder.path}`, ...pipeline("out", PERSISTENCE)]);
  const checkpoint = () => String(disk.sh(`cd ${state}/checkpoints; cksum *`));
  disk.sh(`mount -t tmpfs -o size=8m tmpfs ${state}`);
  await succeed(run());
  const before = checkpoint();
  for (const [name, text] of Object.entries(inputs(8, 40, 20))) folder.write(name, text);
  disk.sh(`! cat /dev/zero 2>&1 > ${state}/ballast`);
  assert.match((await run().ended).stderr, /cannot write a checkpoint to state: .*No space left on device/);
  assert.equal(checkpoint(), before);
  disk.sh(`rm ${state}/ballast`);
  await succeed(run());
  await succeed(folder.spawn(pipeline("expected", null)));
  assertSameFiles(folder, "out", "expected");
});
