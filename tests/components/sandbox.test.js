// Components that misbehave: the row at fault gets an error, and the other rows their results.
import assert from "node:assert/strict";
import { test } from "node:test";

import { HOSTS, ROOT, evaluate, serve } from "../command/support.js";

const PROBE = `${ROOT}tests/components/probe/probe.wasm`;

/** Calls a function on each value. Gives the results, with null for an error, and the errors' messages. */
const results = async (rw, path, sandbox, name, values) => {
  const fn = (await rw.component(path, sandbox))[name];
  const table = rw
    .tableFromRows(values.map((x, at) => ({ at, x })))
    .select((r) => ({ at: r.at, y: fn(r.x) }));
  const [cells, messages] = [values.map(() => null), []];
  rw.io.subscribe(table.removeErrors(), { onChange: ({ row }) => void (cells[row.at] = row.y) });
  rw.io.subscribe(rw.errorLog(), { onChange: ({ row }) => void messages.push(row.message) });
  await rw.run({ onError: "continue" });
  return [cells, messages.sort()];
};

for (const host of Object.keys(HOSTS)) {
  for (const [name, message, sandbox = {}] of [
    ["refuses", /refuses: not that one/],
    ["panics", /panics: panicked at .*lib\.rs:\d+:\d+: 13 is unlucky/],
    ["traps", /it trapped.*unreachable/],
    ["loops", /its time limit of 500 ms/, { timeLimit: "500ms" }],
    ["hoards", /its memory limit of 16777216 bytes/, { memoryLimit: "16MiB" }],
    ["hoards", /its memory limit of 268435456 bytes/],
    ["recurses", /recursed too deeply/],
    ["wrongType", /its reply is not one int for each row/],
    ["wrongLength", /its reply is not one int for each row/],
    ["wrongRow", /its reply is not one int for each row/],
  ]) {
    test(`${name} fails its own row alone, with ${JSON.stringify(sandbox)} (${host})`, async (t) => {
      const values = Array.from({ length: 400 }, (_, at) => 213 - at);
      const [cells, messages] = await evaluate(t, host, results, PROBE, sandbox, name, values);
      assert.deepEqual(
        cells,
        values.map((x) => (x === 13 ? null : x)),
      );
      assert.equal(messages.length, 1);
      assert.match(messages[0], message);
    });
  }
}

for (const host of ["4 threads", "node"]) {
  test(`without a grant there are no files and no network (${host})`, async (t) => {
    const server = await serve(t, (_, response) => response.end("reached"));
    assert.deepEqual((await evaluate(t, host, results, PROBE, {}, "readFile", ["main.mjs"]))[0], [null]);
    const [cells, messages] = await evaluate(t, host, results, PROBE, {}, "get", [server.url]);
    assert.deepEqual([cells, server.requests.length], [[null], 0]);
    assert.match(messages[0], /allowHttp does not grant 127\.0\.0\.1:\d+/);
  });

  test(`a grant holds across redirects (${host})`, async (t) => {
    const stranger = await serve(t, (_, response) => response.end("stranger"));
    const friend = await serve(t, (_, response) => response.end("friend"));
    const granted = await serve(t, ({ url }, response) => {
      const location = {
        "/stranger": stranger.url,
        "/friend": friend.url,
        "/here": "end",
        "/circle": "/circle",
      }[url];
      response.writeHead(location ? 302 : 200, location && { location }).end("granted");
    });
    const urls = ["here", "friend", "stranger", "circle"].map((path) => `${granted.url}/${path}`);
    urls.push(stranger.url, `http://${granted.host}@${stranger.host}/`);
    const [cells, messages] = await evaluate(
      t,
      host,
      results,
      PROBE,
      { allowHttp: [granted.host, friend.host] },
      "get",
      urls,
    );
    assert.deepEqual([cells, stranger.requests.length], [["granted", "friend", null, null, null, null], 0]);
    assert.match(messages.join(), /does not grant.*more than 20 redirects/);
  });

  test(`requests run concurrently (${host})`, async (t) => {
    const waiting = [];
    const server = await serve(t, (request, response) => {
      if (waiting.push(() => response.end(request.url)) === 20) waiting.forEach((answer) => answer());
    });
    const paths = Array.from({ length: 20 }, (_, n) => `/${n}`);
    const sandbox = { allowHttp: ["127.0.0.1"], timeLimit: "1m" };
    assert.deepEqual(
      await evaluate(
        t,
        host,
        results,
        PROBE,
        sandbox,
        "get",
        paths.map((path) => server.url + path),
      ),
      [paths, []],
    );
  });

  test(`a silent server and an endless body meet the limits (${host})`, async (t) => {
    const server = await serve(t, ({ url }, response) => {
      const pour = () => response.write(Buffer.alloc(1 << 20), (error) => error || pour());
      if (url === "/endless") pour();
    });
    const failure = async (path, limits) =>
      (
        await evaluate(t, host, results, PROBE, { allowHttp: [server.host], ...limits }, "get", [
          server.url + path,
        ])
      )[1].join();
    assert.match(await failure("/silent", { timeLimit: "300ms" }), /time limit|timeout/);
    assert.match(
      await failure("/endless", { memoryLimit: "8MiB", timeLimit: "1m" }),
      /larger than.* 8388608/,
    );
  });
}

for (const host of ["4 threads", "node"]) {
  test(`a run that must fail does not wait for every row to time out (${host})`, async (t) => {
    const script = async (rw, path) => {
      const { loops } = await rw.component(path, { timeLimit: "200ms" });
      const table = rw.tableFromRows(Array(100_000).fill({ x: 13 })).select((r) => ({ y: loops(r.x) }));
      return table.collect().catch((error) => error.message);
    };
    assert.match(await evaluate(t, host, script, PROBE), /time limit of 200 ms.*\[13\].*main\.mjs:3/);
  });
}
