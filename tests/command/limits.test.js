// Input at a limit works, and input past it, by a little or by a lot, is refused within a cap on memory.
import assert from "node:assert/strict";
import { once } from "node:events";
import { truncateSync } from "node:fs";
import { request } from "node:http";
import { test } from "node:test";

import { Folder, HOSTS, until } from "./support.js";

const MiB = 2 ** 20;
const CAPPED = ["sh", "-c", `ulimit -d ${1.5 * 2 ** 20} && exec "$@"`, "sh"];

function start(folder, host, script, size) {
  const body = `console.log(JSON.stringify(await (${script})(rw, ${size})));`;
  folder.write("main.mjs", `import * as rw from "rillway"; ${body}`);
  return folder.spawn([...CAPPED, ...HOSTS[host]]);
}

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

/** `script` gives `result` at the `limit`. `prepare` writes its file. */
const LIMITS = {
  "the size of a record": {
    limit: 64 * MiB - 1,
    past: [64 * MiB + 1, 4096 * MiB],
    prepare(folder, size) {
      folder.write("in", "x".repeat(Math.min(size, 65 * MiB)) + (size < 65 * MiB ? "\ny\n" : ""));
      if (size > 65 * MiB) truncateSync(`${folder.path}/in`, size);
    },
    script: (rw) =>
      rw.io.plaintext
        .read("in", { mode: "static" })
        .reduce((r) => ({ n: rw.reducers.max(r.data.str.len()) }))
        .collect(),
    result: [{ n: 64 * MiB - 1 }],
    refusal: /the record is longer than 64 MiB/,
  },
  "the depth of JSON in a file": {
    limit: 127,
    past: [128, 10_000_000],
    prepare: (folder, depth) => folder.write("in", `{"v":${nested(depth)}}\n`),
    script: (rw) => rw.io.jsonlines.read("in", { schema: { v: "json" }, mode: "static" }).collect(),
    result: [{ v: JSON.parse(nested(127)) }],
    refusal: /in, line 1, column "v": recursion limit exceeded/,
  },
  "the depth of a value from the script": {
    limit: 128,
    past: [129, 100_000],
    script(rw, depth) {
      let v = [];
      while (--depth > 0) v = [v];
      return rw.io.fromIterable([{ v }], { schema: { v: "json" } }).collect();
    },
    result: [{ v: JSON.parse(nested(128)) }],
    refusal: /nests more than 128 levels/,
  },
  "the items of an object": {
    limit: 3,
    past: [4, 40],
    script(rw, rounds) {
      let table = rw.tableFromRows([{ v: 1 }]);
      const copies = ({ v }) => Object.fromEntries(Array.from({ length: 100 }, (_, at) => [at, v]));
      while (rounds-- > 0) table = table.select((r) => ({ v: rw.makeObject(copies(r)) }));
      return table.select((r) => ({ has: r.v.get("99").isNotNull() })).collect();
    },
    result: [{ has: true }],
    refusal: /a value has more than 16777216 items/,
  },
  "the depth of an expression": {
    limit: 256,
    past: [257, 1e9],
    script(rw, depth) {
      const deepen = (x) => {
        while (--depth > 0) x = x.add(1);
        return x;
      };
      return rw
        .tableFromRows([{ x: 1 }])
        .select((r) => ({ x: deepen(r.x) }))
        .collect();
    },
    result: [{ x: 256 }],
    refusal: /an expression nests more than 256 deep.*main\.mjs:\d+/,
  },
  "the parts of an expression": {
    limit: 15,
    past: [16, 200],
    script(rw, doublings) {
      const double = (x) => {
        while (doublings-- > 0) x = x.add(x);
        return x;
      };
      return rw
        .tableFromRows([{ x: 1 }])
        .select((r) => ({ x: double(r.x) }))
        .collect();
    },
    result: [{ x: 2 ** 15 }],
    refusal: /an expression has more than 100000 parts/,
  },
  "the columns of a file": {
    limit: 4096,
    past: [4097, 100_000],
    prepare(folder, count) {
      const numbers = Array.from({ length: count }, (_, n) => n);
      folder.write("in", `${numbers.map((n) => `c${n}`)}\n${numbers}\n`);
    },
    async script(rw, count) {
      const schema = Object.fromEntries(Array.from({ length: count }, (_, n) => [`c${n}`, "int"]));
      const table = rw.io.csv.read("in", { schema, mode: "static" });
      const joined = table.join(table, "c0").select((left) => ({ ...left }));
      return (await joined.collect())[0].c4095;
    },
    result: 4095,
    refusal: /at most 4096 columns/,
  },
  "the columns of a header, which has only the limit of a record": {
    limit: 200_000,
    past: [],
    prepare(folder, count) {
      const numbers = Array.from({ length: count }, (_, n) => count - 1 - n);
      folder.write("in", `${numbers.map((n) => `C_${n}`)}\n${numbers}\n`);
    },
    async script(rw) {
      const schema = Object.fromEntries(Array.from({ length: 4096 }, (_, n) => [`c${n}`, "int"]));
      return rw.io.csv.read("in", { schema, mode: "static" }).select("c7").collect();
    },
    result: [{ c7: 7 }],
  },
  "the columns of rows that share no name": {
    limit: 4096,
    past: [4097, 200_000],
    script(rw, count) {
      const rows = Array.from({ length: count }, (_, n) => ({ [`c${n}`]: n }));
      return Object.keys(rw.tableFromRows(count > 4096 ? rows : [Object.assign(...rows)]).schema).length;
    },
    result: 4096,
    refusal: /at most 4096 columns/,
  },
  "the columns of a Markdown table": {
    limit: 4096,
    past: [4097, 200_000],
    script(rw, count) {
      const header = Array.from({ length: count }, (_, n) => `c${n}`).join("|");
      return Object.keys(rw.tableFromMarkdown(`${header}\n1`).schema).length;
    },
    result: 4096,
    refusal: /at most 4096 columns/,
  },
  "the columns that a zip makes": {
    limit: 2048,
    past: [2049],
    script(rw, count) {
      const half = rw.tableFromMarkdown(Array.from({ length: count }, (_, n) => `c${n}`).join("|"));
      return Object.keys(half.zip(half.withPrefix("other")).schema).length;
    },
    result: 4096,
    refusal: /at most 4096 columns/,
  },
  "a chain of filters": {
    limit: 5990,
    past: [6000, 10_000],
    script(rw, length) {
      let table = rw.io.fromIterable([{ x: 1 }], { schema: { x: "int" } });
      while (length-- > 0) table = table.filter((r) => r.x.gt(-length));
      return table.collect();
    },
    result: [{ x: 1 }],
    refusal: /more than 6000 operators.*main\.mjs:\d+/,
  },
  "a chain of joins, of two operators each": {
    limit: 2990,
    past: [3000],
    script(rw, length) {
      const ones = rw.tableFromRows([{ x: 1 }]);
      let table = rw.tableFromRows([{ x: 1, __time__: 2 }]);
      while (length-- > 0) table = table.join(ones, "x").select((r) => ({ x: r.x }));
      return table.collect();
    },
    result: [{ x: 1 }],
    refusal: /more than 6000 operators.*main\.mjs:\d+/,
  },
  "the windows of a row": {
    limit: 100_000,
    past: [100_001, 1e15],
    script: (rw, duration) =>
      rw
        .tableFromRows([{ t: 0 }])
        .windowBy("t", { window: rw.sliding({ hop: 1, duration }) })
        .reduce((_, w) => ({ start: w.start }))
        .reduce(() => ({ n: rw.reducers.count() }))
        .collect(),
    result: [{ n: 100_000 }],
    refusal: /more than 100000 windows/,
  },
  "the iterations of a loop without a limit": {
    limit: 9999,
    past: [10_002, 1e15],
    script: (rw, n) =>
      rw
        .iterate(
          (t) => t.select((r) => ({ n: rw.ifElse(r.n.gt(0), r.n.sub(1), 0) })),
          rw.tableFromRows([{ n }]),
        )
        .collect(),
    result: [{ n: 0 }],
    refusal: /not reached a fixed point after 10000 iterations/,
  },
  "the iterations of a loop with a limit": {
    limit: 65_535,
    past: [65_536],
    script: (rw, limit) =>
      rw
        .iterate((t) => t.select((r) => ({ n: r.n.add(1) })), rw.tableFromRows([{ n: 0 }]), { limit })
        .collect(),
    result: [{ n: 65_535 }],
    refusal: /at most 65535 iterations/,
  },
};

for (const [name, { limit, past, prepare, script, result, refusal }] of Object.entries(LIMITS)) {
  for (const host of ["1 thread", "node"]) {
    test(`${name} (${host})`, async (t) => {
      const folder = new Folder(t);
      // A method's text is no expression.
      const source = String(script).replace(/^(async )?script\(/, "$1function (");
      const run = (size) => (prepare?.(folder, size), start(folder, host, source, size).ended);
      const within = await run(limit);
      assert.equal(within.code, 0, within.stderr);
      assert.deepEqual(JSON.parse(within.stdout), result);
      for (const size of past) {
        const { code, stderr } = await run(size);
        assert.match(stderr, refusal, `at ${size}: ${stderr.slice(-1000)}`);
        assert.equal(code, 1);
      }
    });
  }
}

test("the size of a request, which only the command takes", async (t) => {
  const script = (rw) => {
    const rows = rw.io.http.read({ port: 0, schema: { v: "string" } });
    const lengths = rows.select((r) => ({ n: r.v.str.len() }));
    rw.io.subscribe(lengths, { onChange: ({ row }) => console.log(row.n) });
    return rw.run();
  };
  const running = start(new Folder(t), "1 thread", script, 0);
  await until(() => /http:\S+\n/.test(running.stderr));
  const [url] = /http:\S+/.exec(running.stderr);
  /** Sends the head alone if there is no body, so that a refusal cannot meet a sender that is still writing. */
  const post = async (size, body) => {
    const sent = request(url, { method: "POST", headers: { "content-length": size }, agent: false });
    sent.on("error", () => {}).flushHeaders();
    if (body) sent.end(body);
    const [response] = await once(sent, "response");
    return `${response.statusCode} ${Buffer.concat(await response.toArray())}`.trim();
  };
  for (const size of [16 * MiB + 1, 2 ** 40]) assert.equal(await post(size), "413 a body has at most 16 MiB");
  assert.equal(await post(16 * MiB, `{"v":"${"x".repeat(16 * MiB - 8)}"}`), "202 rows taken: 1");
  await until(() => running.stdout === `${16 * MiB - 8}\n`);
});
