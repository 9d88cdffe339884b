// The command line, and what a script can rely on.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:https";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { Folder, RILLWAY, evaluate, serve } from "./support.js";

const command = (t, ...args) => new Folder(t).spawn([RILLWAY, ...args]).ended;
const run = (t, body, files) => new Folder(t, files).run(body);

test("--help shows examples, and --version the version", async (t) => {
  assert.match((await command(t, "--help")).stdout, /Examples:\n {2}rillway run pipeline.js\n/);
  assert.match((await command(t, "--version")).stdout, /^rillway \d+\.\d+\.\d+\n$/);
});

test("bash completes commands and options", async (t) => {
  const complete = async (...words) => {
    const script = `source <("$0" completions bash); COMP_WORDS=(rillway "$@"); COMP_CWORD=$#
      _rillway rillway "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"; echo "\${COMPREPLY[@]}"`;
    return (await new Folder(t).spawn(["bash", "-c", script, RILLWAY, ...words]).ended).stdout;
  };
  assert.deepEqual([await complete("ex"), await complete("run", "--th")], ["explain\n", "--threads\n"]);
});

test("a wrong command line or a missing script ends with code 2", async (t) => {
  for (const args of [
    ["run"],
    ["run", "absent.js"],
    ["run", "."],
    ["run", "a.js", "--threads", "0"],
    ["walk"],
  ]) {
    const { code, stderr } = await command(t, ...args);
    assert.deepEqual([code, stderr.slice(0, 6)], [2, "error:"]);
  }
});

test("a byte-order mark is skipped, and a wrong import is explained", async (t) => {
  const files = {
    "marked.js": "\ufeff#!/usr/bin/env rillway\nconsole.log(1)",
    "wrong.js": 'import rw from "rillway"',
  };
  const start = (name) => new Folder(t, files).spawn([RILLWAY, "run", name]).ended;
  assert.equal((await start("marked.js")).stdout, "1\n");
  assert.match((await start("wrong.js")).stderr, /no export 'default'; write `import \* as rw`/);
});

test("imports are relative to the importer, and a file is loaded once", async (t) => {
  const folder = new Folder(t, {
    "lib/a.js": 'export { b } from "./deep/b.js"; export const url = import.meta.url;',
    "lib/deep/b.js":
      'import data from "../../data.json" with { type: "json" }; export const b = await { n: data.n };',
    "data.json": '{ "n": 7 }',
  });
  const { stdout } = await folder.run(
    `import { b, url } from "./lib/a.js";
     console.log(b, b === (await import("./lib/../lib/deep/b.js")).b, /^file:.*lib.a.js$/.test(url), rw.args);`,
    { args: ["x y", "--threads"] },
  );
  assert.equal(stdout, "{ n: 7 } true true [ 'x y', '--threads' ]\n");
});

test("console.log shows values as Node does", async (t) => {
  const body = `const loop = { list: [1, "it's", null, 2n], map: new Map([["k", new Set([-0])]]) };
    console.log(loop, new Uint8Array([1]), new Date(0), [[[[1]]]], {}, "text"); console.log("%s is %d%%", "x", 5, 6);`;
  const folder = new Folder(t);
  const [native, node] = [await folder.run(body), await folder.run(body, { host: "node" })];
  assert.equal(native.stdout.replace(/\s+/g, " "), node.stdout.replace(/\s+/g, " "));
});

test("console has table, time and assert", async (t) => {
  const { stdout, stderr } = await run(
    t,
    `console.time(); console.table([{ a: "x" }, { b: 10 }]); console.assert(0, "no"); console.timeEnd();`,
  );
  assert.match(stdout, /^│ \(index\) │ a {3}│ b {2}│\n│ 0 +│ 'x' │ +│\n│ 1 +│ +│ 10 │\ndefault: [\d.]+ms\n$/);
  assert.equal(stderr, "Assertion failed: no\n");
});

test("timers fire in order, after microtasks, and keep the script alive", async (t) => {
  const { stdout } = await run(
    t,
    `setTimeout(console.log, 60, "late");
     clearTimeout(setTimeout(console.log, 1e9, "never"));
     setTimeout(() => { console.log("first"); queueMicrotask(() => console.log("micro")); });
     setTimeout(console.log, 0, "second");
     let ticks = 0;
     const interval = setInterval(() => ++ticks === 3 && (clearInterval(interval), console.warn(ticks)), 1);`,
  );
  assert.equal(stdout, "first\nmicro\nsecond\nlate\n");
});

for (const [name, body, code, message] of [
  ["a syntax error", "\nlet = = 1;", 1, /^SyntaxError: .*\n\s+at main.mjs:2/],
  ["an exception", "\n\nnull.x;", 1, /^TypeError: .*\n\s+at .*main.mjs:3/],
  ["an exception in a timer", "setTimeout(() => { throw 42; });", 1, /^Uncaught 42/],
  [
    "an unhandled rejection",
    "Promise.reject(new Error('lost')); setTimeout(() => {}, 1e6);",
    1,
    /^Error: lost/,
  ],
  ["endless recursion", "const f = () => 1 + f(); f();", 1, /^RangeError: Maximum call stack/],
  ["a missing file", 'import "./absent.js";', 1, /cannot import ".\/absent.js" from main.mjs/],
  ["an npm package", 'import "lodash";', 1, /imports only "rillway" and files/],
  [
    "a misspelt column",
    "\nrw.tableFromRows([{ price: 1 }])\n  .filter((r) => r.prise.gt(0));",
    1,
    /"price".*main.mjs:3/,
  ],
  [
    "a failing row",
    "const t = rw.tableFromRows([{ n: 0 }]);\nconst q = t.select((r) => ({ q: r.n.floorDiv(r.n) }));\nawait q.print();",
    1,
    /zero.*\(at main.mjs:2\)/,
  ],
  ["a promise that nothing settles", "await new Promise(() => {});", 13, /can never finish/],
  [
    "a function that never answers",
    "await rw.tableFromRows([{ n: 0 }]).select((r) => ({ y: rw.apply(() => new Promise(() => {}), r.n) })).print();",
    13,
    /can never finish/,
  ],
]) {
  test(`${name} is reported`, async (t) => {
    const ended = await run(t, body);
    assert.match(ended.stderr, message);
    assert.doesNotMatch(ended.stderr, /rillway:/);
    assert.equal(ended.code, code);
  });
}

test("explain shows each plan, and touches no file", async (t) => {
  const folder = new Folder(t, {
    "p.js": `import * as rw from "rillway";
      const t = rw.io.csv.read("in.csv", { schema: { k: "string", unused: "int" } });
      rw.io.csv.write(t.groupBy("k").reduce((r) => ({ k: r.k, n: rw.reducers.count() })), "out.csv");
      await rw.run();`,
    "in.csv": "k,unused\na,1\n",
    "out.csv": "precious",
  });
  const { code, stdout } = await folder.spawn([RILLWAY, "explain", "p.js"]).ended;
  assert.match(stdout, /in\.csv[^]*reduce[^]*out\.csv/i);
  assert.deepEqual([code, folder.read("out.csv")], [0, "precious"]);
});

for (const host of ["1 thread", "node"]) {
  test(`fetch sends, follows redirects and fails as usual (${host})`, async (t) => {
    const other = await serve(t, ({ method, url, headers }, response, body) =>
      response.end(JSON.stringify([method, url, headers.authorization ?? null, body])),
    );
    const server = await serve(t, (request, response) => {
      if (request.url === "/drop") request.socket.destroy();
      else if (request.url !== "/slow")
        response.writeHead(Number(request.url.slice(1)), { location: `${other.url}/a b` }).end();
    });
    const script = async (rw, base, direct) => {
      const init = { method: "POST", body: "ü", headers: { Authorization: "secret" } };
      const url = new URL("/q", direct);
      url.searchParams.set("name", "a&b c");
      const missing = await fetch(`${base}/404`);
      return [
        ...(await Promise.all(
          [url, `${base}/302`, `${base}/307`].map(async (to) => (await fetch(to, init)).json()),
        )),
        [missing.ok, missing.status, missing.statusText, missing.headers.has("Location")],
        await fetch(`${base}/drop`).catch((error) => error.name),
        await fetch(`${base}/slow`, { signal: AbortSignal.timeout(20) }).catch((error) => error.name),
      ];
    };
    assert.deepEqual(await evaluate(t, host, script, server.url, other.url), [
      ["POST", "/q?name=a%26b+c", "secret", "ü"],
      ["GET", "/a%20b", null, ""],
      ["POST", "/a%20b", null, "ü"],
      [false, 404, "Not Found", true],
      "TypeError",
      "TimeoutError",
    ]);
  });
}

test("fetch speaks HTTPS to a server that the machine trusts, and to no other", async (t) => {
  const folder = new Folder(t);
  for (const name of ["server", "other"]) {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout ${name}.key`;
    const extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    const words = `openssl req -x509 ${key} -out ${name}.crt -subj /CN=${name} ${extensions}`.split(" ");
    assert.equal((await folder.spawn(words).ended).code, 0);
  }
  const identity = { key: folder.read("server.key"), cert: folder.read("server.crt") };
  const server = createServer(identity, (_, response) =>
    response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("secret")),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  folder.write(
    "p.js",
    `console.log(await (await fetch("https://127.0.0.1:${server.address().port}")).text());`,
  );
  const trusting = (file) => folder.spawn(["env", `SSL_CERT_FILE=${file}`, RILLWAY, "run", "p.js"]).ended;
  assert.equal((await trusting("server.crt")).stdout, "secret\n");
  assert.match((await trusting("other.crt")).stderr, /fetch failed: https:.*invalid peer certificate/);
});

test("fetch refuses a body that unpacks to more than its limit", async (t) => {
  const packed = gzipSync(Buffer.alloc(2 ** 28 + 1), { level: 1 });
  const { url } = await serve(t, (_, response) =>
    response.writeHead(200, { "content-encoding": "gzip" }).end(packed),
  );
  assert.match((await run(t, `await fetch("${url}");`)).stderr, /body is larger than 268435456 bytes/);
});
