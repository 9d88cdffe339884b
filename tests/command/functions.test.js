// The options of user functions, in each host. Tests assert that something was not too early, never that it was quick.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Folder, evaluate, serve, until } from "./support.js";

for (const host of ["4 threads", "node"]) {
  test(`capacity holds over all workers and uses (${host})`, async (t) => {
    const most = await evaluate(t, host, async (rw) => {
      let [running, most] = [0, 0];
      const slow = rw.udf(
        async (n) => {
          most = Math.max(most, ++running);
          await new Promise((done) => setTimeout(done, most < 5 ? 200 : 1));
          return (running--, n);
        },
        { returns: "int", capacity: 5 },
      );
      const rows = Array.from({ length: 100 }, (_, n) => ({ n }));
      await rw
        .tableFromRows(rows)
        .select((r) => ({ a: slow(r.n), b: slow(r.n.add(1)) }))
        .collect();
      return most;
    });
    assert.equal(most, 5);
  });

  test(`a rate limit and the pauses of retries are kept (${host})`, async (t) => {
    const [limited, retried] = await evaluate(t, host, async (rw) => {
      const timeOf = async (rows, fails, options) => {
        const start = Date.now();
        const fn = rw.udf(() => {
          if (fails-- > 0) throw new Error("again");
        }, options);
        await rw
          .tableFromRows(Array.from({ length: rows }, (_, n) => ({ n })))
          .select((r) => ({ y: fn(r.n) }))
          .collect();
        return Date.now() - start;
      };
      return [
        await timeOf(9, 0, { rateLimit: { calls: 2, per: "50ms" } }),
        await timeOf(1, 3, {
          retry: { strategy: "exponential", maxRetries: 3, delay: "20ms", backoffFactor: 3, jitter: "5ms" },
        }),
      ];
    });
    assert.ok(limited >= 4 * 50 && retried >= 20 + 60 + 180, `${limited} ms and ${retried} ms`);
  });

  test(`a timeout covers all retries, and not the wait for a turn (${host})`, async (t) => {
    const [message, rows] = await evaluate(t, host, async (rw) => {
      const table = (rows, fn) =>
        rw.tableFromRows(Array.from({ length: rows }, (_, n) => ({ n }))).select((r) => ({ y: fn(r.n) }));
      const failing = rw.udf(() => Promise.reject(new Error("no")), {
        timeout: "50ms",
        retry: { maxRetries: 1e6, delay: "10ms", strategy: "fixed" },
      });
      const busy = rw.udf(
        () => {
          for (const end = Date.now() + 10; Date.now() < end;);
        },
        { timeout: "1s" },
      );
      return [
        await table(1, failing)
          .collect()
          .catch((error) => error.message),
        (await table(120, busy).collect()).length,
      ];
    });
    assert.match(message, /timed out after 50 ms/);
    assert.equal(rows, 120);
  });

  test(`a cache keeps neither failures nor more than it may (${host})`, async (t) => {
    const seen = await evaluate(t, host, async (rw) => {
      const seenWith = async (cache, values, pause = 0) => {
        const seen = [];
        const spy = rw.udf((n) => (seen.push(n), n > 0 ? n : "wrong"), { returns: "int", cache });
        const wait = rw.udf((n) => new Promise((done) => setTimeout(done, pause, n)), { returns: "int" });
        const table = rw.tableFromRows(values.map((n, at) => ({ n, __time__: at })));
        await table.select((r) => ({ y: rw.fillError(spy(wait(r.n)), 0) })).collect();
        return seen;
      };
      return [
        await seenWith("memory", [1, 0, 1, 0]),
        await seenWith({ maxEntries: 2 }, [1, 2, 1, 3, 1, 2]),
        await seenWith({ ttl: "10ms" }, [1, 1], 30),
      ];
    });
    assert.deepEqual(seen, [
      [1, 0, 0],
      [1, 2, 3, 2],
      [1, 1],
    ]);
  });

  test(`a run that must fail does not wait for every row's retries (${host})`, async (t) => {
    const message = await evaluate(t, host, async (rw) => {
      const down = rw.udf(() => Promise.reject(new Error("down")), {
        capacity: 1,
        retry: { delay: "100ms" },
      });
      const table = rw.tableFromRows(Array(10_000).fill({ n: 7 })).select((r) => ({ y: down(r.n) }));
      return table.collect().catch((error) => error.message);
    });
    assert.match(message, /down.*\[7\].*main\.mjs:\d/);
  });

  test(`fullyAsync lets later times go on (${host})`, async (t) => {
    const order = await evaluate(t, host, async (rw) => {
      let release;
      const released = new Promise((resolve) => (release = resolve));
      const fn = rw.udf(async (n) => (n === 1 && (await released), n), { returns: "int", fullyAsync: true });
      const table = rw
        .tableFromRows([1, 2].map((n) => ({ n, __time__: 2 * n })))
        .select((r) => ({ y: fn(r.n) }));
      const order = [];
      rw.io.subscribe(table.awaitFutures(), { onChange: ({ row }) => (order.push(row.y), release()) });
      await rw.run();
      return order;
    });
    assert.deepEqual(order, [2, 1]);
  });

  test(`wrong options and wrong batches are refused (${host})`, async (t) => {
    const messages = await evaluate(t, host, async (rw) => {
      const attempt = async (options, fn = () => []) =>
        rw
          .tableFromRows([{ n: 1 }])
          .select((r) => ({ y: rw.udf(fn, options)(r.n) }))
          .collect();
      const all = [
        { capacty: 1 },
        { retry: { delay: 5 } },
        { rateLimit: { calls: 1 } },
        { cache: "disk" },
        { maxBatchSize: 8 },
      ];
      return Promise.all(all.map((options) => attempt(options).catch((error) => error.message)));
    });
    const expected = [
      /did you mean "capacity"/,
      /retry: .*"delay" must be a duration/,
      /"per"/,
      /persistence/,
      /0 results for 1 row/,
    ];
    expected.forEach((pattern, at) => assert.match(messages[at], pattern));
  });

  test(`calls to a web service overlap (${host})`, async (t) => {
    const waiting = [];
    const server = await serve(t, (request, response) => {
      if (waiting.push(() => response.end(request.url.slice(1))) === 50)
        waiting.forEach((answer) => answer());
    });
    const script = async (rw, url) => {
      const echo = rw.udf(async (n) => (await fetch(`${url}/${n}`)).json(), { returns: "int", capacity: 50 });
      const table = rw.tableFromRows(Array.from({ length: 50 }, (_, n) => ({ n })));
      return table.reduce((r) => ({ sum: rw.reducers.sum(echo(r.n)) })).collect();
    };
    assert.deepEqual(await evaluate(t, host, script, server.url), [{ sum: 1225 }]);
  });
}

/** Prints what it calls the function on, and then the results. */
const cached = (factor, cache, body = "n * factor") => `
  const factor = ${factor};
  const fn = rw.udf((n) => (console.log("call", n), ${body}), { returns: "int", cache: ${JSON.stringify(cache)} });
  const table = rw.io.csv.read("in.csv", { schema: { n: "int" }, mode: "static" }).select((r) => ({ y: fn(r.n) }));
  const rows = await table.collect({ persistence: { path: "state", mode: "cache" } });
  console.log(rows.map((row) => row.y).sort().join());`;

test("a disk cache survives a restart, but no change to what the function could see", async (t) => {
  const folder = new Folder(t, { "in.csv": "n\n1\n" });
  const printed = async (...script) => (await folder.run(cached(...script))).stdout;
  assert.equal(await printed(2, "disk"), "call 1\n2\n");
  folder.write("in.csv", "n\n1\n2\n");
  assert.equal(await printed(2, "disk"), "call 2\n2,4\n");
  assert.equal(await printed(2, "disk"), "2,4\n");
  assert.match(await printed(3, "disk"), /^(call \d\n){2}3,6\n$/);
});

test("with a version, a disk cache survives edits around the function", async (t) => {
  const folder = new Folder(t, { "in.csv": "n\n1\n" });
  const printed = async (factor, version, body) =>
    (await folder.run(cached(factor, { store: "disk", version }, body))).stdout;
  assert.equal(await printed("2", "a"), "call 1\n2\n");
  assert.equal(await printed("1 + 1", "a"), "2\n");
  assert.equal(await printed("3", "b"), "call 1\n3\n");
  assert.equal(await printed("3", "b", "-n"), "call 1\n-1\n");
});

test("two functions cannot share a disk cache", async (t) => {
  const { code, stderr } = await new Folder(t).run(`
    const times = (k) => rw.udf((v) => v * k, { returns: "int", cache: { store: "disk", version: "1" } });
    const both = rw.tableFromRows([{ v: 5 }]).select((r) => ({ a: times(2)(r.v), b: times(3)(r.v) }));
    await both.collect({ persistence: { path: "cache", mode: "cache" } });`);
  assert.equal(code, 1);
  assert.match(stderr, /same text and version/);
});

test("a disk cache drops its oldest and its expired entries", async (t) => {
  const folder = new Folder(t);
  const printed = async (n, cache) => (
    folder.write("in.csv", `n\n${n}\n`),
    (await folder.run(cached(1, { store: "disk", ...cache }))).stdout
  );
  for (const [n, calls] of [
    [1, true],
    [2, true],
    [1, false],
    [3, true],
    [2, false],
    [1, true],
  ]) {
    assert.equal((await printed(n, { maxEntries: 2 })).includes("call"), calls);
  }
  for (let run = 0; run < 2; run++) assert.equal(await printed(1, { ttl: "1ms" }), "call 1\n1\n");
});

test("a disk cache gives back every type, and keeps two closures apart", async (t) => {
  const folder = new Folder(t);
  const script = async (rw) => {
    const values = {
      int: 2n ** 62n,
      float: NaN,
      bytes: new Uint8Array([1]),
      duration: "PT1S",
      json: { a: [null, 0.5] },
      "float[]": [1],
      "int?": null,
    };
    let calls = 0;
    const constant = ([returns, value]) => [
      returns,
      rw.udf(() => (calls++, value), { returns, cache: "disk" })(),
    ];
    const table = rw
      .tableFromRows([{ n: 1 }])
      .select(() =>
        Object.fromEntries([...Object.entries(values).map(constant), ["other", constant(["int", 5])[1]]]),
      );
    const [row] = await table.collect({ persistence: { path: "state", mode: "cache" } });
    return [
      calls,
      Object.values(row).map((value) =>
        value?.constructor === Object ? JSON.stringify(value) : String(value),
      ),
    ];
  };
  const row = ["4611686018427387904", "NaN", "1", "PT1S", '{"a":[null,0.5]}', "1", "null", "5"];
  assert.deepEqual(await folder.evaluate("4 threads", script), [8, row]);
  assert.deepEqual(await folder.evaluate("4 threads", script), [0, row]);
});

test("a disk cache refuses a second process, and outlives a kill", async (t) => {
  const folder = new Folder(t, { "in.csv": "n\n1\n" });
  const script = `
    const fn = rw.udf((n) => (console.log("call"), n), { cache: "disk" });
    rw.io.subscribe(rw.io.csv.read("in.csv", { schema: { n: "int" } }).select((r) => ({ y: fn(r.n) })), { onChange: () => console.log("row") });
    await rw.run({ persistence: { path: "state", mode: "cache" } });`;
  const first = folder.start(script);
  await until(() => first.stdout === "call\nrow\n");
  assert.match((await folder.run(script)).stderr, /another process is using state/);
  first.child.kill("SIGKILL");
  await first.ended;
  const second = folder.start(script);
  await until(() => second.stdout !== "");
  assert.equal(second.stdout, "row\n");
});
