// Components that behave, in each host. `cargo xtask test components` builds them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Folder, HOSTS, RILLWAY, ROOT, evaluate } from "../command/support.js";

const PROBE = `${ROOT}tests/components/probe/probe.wasm`;
const example = (name) => `${ROOT}udf-sdk/examples/${name}.wasm`;

for (const host of Object.keys(HOSTS)) {
  for (const options of [{}, { cache: "memory" }, { timeout: "1m" }, { maxBatchSize: 2 }]) {
    test(`every type crosses both ways with ${JSON.stringify(options)} (${host})`, async (t) => {
      const script = async (rw, path, options) => {
        const { simple, later, nested, constant } = await rw.component(path);
        const schema = {
          n: "int",
          text: "string",
          bytes: "bytes",
          at: "datetime",
          by: "duration",
          list: "int?[]?",
          json: "json",
        };
        const rest = { bytes: new Uint8Array([0, 255]), at: "2020-01-31T23:59:59.5", by: "PT0.5S" };
        const rows = [
          {
            n: 2n ** 62n,
            text: "é😀",
            list: [1, null],
            json: { big: 2n ** 60n + 1n, x: [0.1, "1234567890123456"] },
            ...rest,
          },
          { n: -1, text: "", list: null, json: null, ...rest },
        ];
        const table = rw.tableFromRows(rows, { schema }).select((r) => ({
          simple: simple.with(options)(r.n.gt(0), r.n, 3, r.text, r.bytes),
          later: later.with(options)(r.at, rw.lit("2020-01-01T00:00:00Z", "datetimeUtc"), r.by),
          nested: nested.with(options)(r.list, r.json),
          constant: constant.with(options)(),
        }));
        const shown = (_, value) =>
          typeof value === "bigint" ? `${value}n` : value instanceof Uint8Array ? [...value] : value;
        return (await table.collect()).map((row) => JSON.stringify(Object.values(row), shown)).sort();
      };
      const later = ["2020-02-01T00:00:00", "2020-01-01T00:00:00.5Z", "PT1S"];
      assert.deepEqual(
        (await evaluate(t, host, script, PROBE, options)).map((row) => JSON.parse(row)),
        [
          [[false, -1, 3, "", [0, 255]], later, [null, null], "same"],
          [
            [true, "4611686018427387904n", 3, "é😀", [0, 255]],
            later,
            [[1, null], { big: "1152921504606846977n", x: [0.1, "1234567890123456"] }],
            "same",
          ],
        ],
      );
    });
  }

  test(`types and options are checked at the user's line (${host})`, async (t) => {
    const script = async (rw, path) => {
      const { increment, heaviest } = await rw.component(path);
      const table = rw.tableFromRows([
        { n: 1, text: "a" },
        { n: null, text: "b" },
      ]);
      const attempts = [
        () => table.select((r) => ({ y: increment(r.text) })),
        () => table.select((r) => ({ y: increment(r.n) })),
        () => table.select(() => ({ y: increment(1, 2) })),
        () => table.reduce((r) => ({ y: heaviest(r.text, r.text) })),
        () => increment.with({ cahce: "memory" }),
        () => rw.component(path, { memoryLimit: 64 }),
        () => rw.component(path, { allowHttp: ["https://example.com/"] }),
        () => rw.component("absent.wasm"),
        () => rw.component("main.mjs"),
      ];
      const messages = await Promise.all(
        attempts.map((attempt) =>
          (async () => attempt())().then(
            () => "",
            (error) => error.message,
          ),
        ),
      );
      const nullable = table.select((r) => ({ y: increment.with({ propagateNull: true })(r.n) }));
      return [messages, nullable.schema, (await nullable.collect()).map((row) => row.y).sort()];
    };
    const [messages, schema, values] = await evaluate(t, host, script, PROBE);
    const expected = [
      /int.*string|string.*int/,
      /int\?/,
      /argument/,
      /float/,
      /"cache"/,
      /"64MiB"/,
      /allowHttp/,
      /absent.wasm/,
      /not a Wasm component/,
    ];
    expected.forEach((pattern, at) => assert.match(messages[at], pattern));
    for (const message of messages) assert.match(message, /main\.mjs:\d+\)$/);
    assert.deepEqual([schema, values], [{ y: "int?" }, [2, null]]);
  });

  test(`reducers follow deletions, with and without retract (${host})`, async (t) => {
    const script = async (rw, ...paths) => {
      const [{ heaviest }, { variance }] = await Promise.all(paths.map((path) => rw.component(path)));
      const table = rw.tableFromMarkdown(`
        id | kg | __time__ | __diff__
        a  | 1  | 2        | 1
        b  | 3  | 4        | 1
        c  | 8  | 6        | 1
        c  | 8  | 8        | -1`);
      const updates = await table
        .reduce((r) => ({ name: heaviest(r.id, r.kg), variance: variance(r.kg) }))
        .collectUpdates();
      return updates.filter(({ diff }) => diff > 0).map(({ row }) => [row.name, row.variance]);
    };
    assert.deepEqual(await evaluate(t, host, script, PROBE, example("geo/geo")), [
      ["a", null],
      ["b", 2],
      ["c", 13],
      ["b", 2],
    ]);
  });

  test(`the examples in Rust work, from a path or a data URL (${host})`, async (t) => {
    const script = async (rw, ...locations) => {
      const [geo, web] = await Promise.all(locations.map((location) => rw.component(location)));
      return rw
        .tableFromRows([{ url: "https://me@Example.com:8/a//b?c" }])
        .select((r) => ({
          km: geo.haversine(0, 0, 0, 180).num.round(1),
          z: geo.normalQuantile(0.975).num.round(5),
          host: web.urlHost(r.url),
          path: web.pathSegments(r.url),
        }))
        .collect();
    };
    const inlined = `data:application/wasm;base64,${readFileSync(example("geo/geo"), "base64")}`;
    assert.deepEqual(await evaluate(t, host, script, inlined, example("web/web")), [
      { km: 20015.1, z: 1.95996, host: "example.com", path: ["a", "b"] },
    ]);
  });

  test(`a live view is current when its transaction returns (${host})`, async (t) => {
    const script = async (rw, path) => {
      const [{ shout }, live] = [await rw.component(path), rw.live()];
      const words = live.input({ schema: { word: "string" }, primaryKey: ["word"] });
      const view = live.view(words.select((r) => ({ loud: shout(r.word) })));
      words.insert([{ word: "hey" }]);
      return view.rows();
    };
    assert.deepEqual(await evaluate(t, host, script, PROBE), [{ loud: "HEY" }]);
  });
}

for (const host of ["4 threads", "node"]) {
  test(`the example in Python works (${host})`, async (t) => {
    const script = async (rw, path) => {
      const { similarity } = await rw.component(path);
      return rw
        .tableFromRows([{ word: "café" }])
        .select((r) => ({ ratio: similarity(r.word, "cafe") }))
        .collect();
    };
    assert.deepEqual(await evaluate(t, host, script, example("python/similarity")), [{ ratio: 0.75 }]);
  });
}

test("udf new, build and inspect make a component that runs", async (t) => {
  const folder = new Folder(t);
  const udf = (...args) => folder.spawn([RILLWAY, "udf", ...args], 900_000).ended;
  assert.equal((await udf("new", "my-words")).code, 0);
  assert.match((await udf("new", "my-words")).stderr, /cannot create my-words/);
  // With the repository's versions, what is already compiled serves here too.
  folder.write("my-words/Cargo.lock", readFileSync(`${ROOT}Cargo.lock`));
  const built = await udf("build", "my-words");
  assert.equal(built.stdout, "my-words/my_words.wasm\n", built.stderr);
  assert.equal(
    (await udf("inspect", "my-words/my_words.wasm")).stdout,
    "greet(string) -> string  deterministic\n",
  );
  const script = async (rw) => {
    const { greet } = await rw.component("./my-words/my_words.wasm");
    return rw
      .tableFromRows([{ name: "you" }])
      .select((r) => ({ text: greet(r.name) }))
      .collect();
  };
  assert.deepEqual(await folder.evaluate("1 thread", script), [{ text: "Hello, you!" }]);
});
