// The same files in a browser, where every limit holds but that of time.
import assert from "node:assert/strict";
import { test } from "node:test";

import { ROOT, serve as serveMock } from "../command/support.js";
import { launch, serve } from "../web/browser.js";

test("a component runs in a page, and jco is loaded only for it", async (t) => {
  const [browser, site] = [await launch(), await serve(ROOT)];
  t.after(() => (site.close(), browser.close()));
  const service = await serveMock(t, ({ url }, response) =>
    response
      .writeHead(url === "/moved" ? 302 : 200, { "access-control-allow-origin": "*", location: "/" })
      .end("answer"),
  );
  const page = await browser.newPage();
  const requested = [];
  page.on("request", (request) => requested.push(request.url()));
  await page.goto(`${site.url}/package.json`);
  await page.evaluate(async () => void (globalThis.rw = await import("/wasm/package/src/browser.js")));
  assert.deepEqual(
    requested.filter((url) => /jco|components\//.test(url)),
    [],
  );

  const [misbehaved, fetched] = await page.evaluate(
    async ({ host, url }) => {
      const { rw } = globalThis;
      const results = async (fn, fallback, ...values) => {
        const table = rw.tableFromRows(values.map((x, at) => ({ x, __time__: at })));
        return (await table.select((r) => ({ y: rw.fillError(fn(r.x), fallback) })).collectUpdates()).map(
          ({ row }) => row.y,
        );
      };
      const probe = await rw.component("/tests/components/probe/probe.wasm", { memoryLimit: "16MiB" });
      const granted = await rw.component("/tests/components/probe/probe.wasm", { allowHttp: [host] });
      return [
        await Promise.all(
          ["panics", "traps", "hoards", "recurses", "wrongLength"].map((name) =>
            results(probe[name], -1, 12, 13, 14),
          ),
        ),
        [
          await results(granted.get, "refused", url, `${url}/moved`),
          await results(probe.get, "refused", url),
        ],
      ];
    },
    { host: service.host, url: service.url },
  );
  assert.deepEqual(misbehaved, Array(5).fill([12, -1, 14]));
  assert.deepEqual(fetched, [["answer", "refused"], ["refused"]]);
});
