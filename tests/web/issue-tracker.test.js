// The React example in Chromium. Vite's dev server runs it under StrictMode.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { createServer } from "vite";

import { launch } from "./browser.js";

test("lists and counts follow what the user does, and no view is left open", async (context) => {
  const root = join(import.meta.dirname, "../../examples/issue-tracker");
  const cacheDir = join(root, "../../node_modules/.vite");
  const vite = await createServer({
    root,
    cacheDir,
    logLevel: "warn",
    server: { host: "127.0.0.1", port: 0 },
  });
  const browser = await launch();
  context.after(() => Promise.all([browser.close(), vite.close()]));
  const [page, errors] = [await browser.newPage(), []];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  await page.goto((await vite.listen()).resolvedUrls.local[0]);

  const button = (name) => page.getByRole("button", { name, exact: true });
  const count = async (kind) => parseInt(await button(new RegExp(`^\\d+ ${kind}$`)).textContent());
  const first = page.getByRole("listitem").first();
  await first.waitFor();
  await page.evaluate(async () => {
    const { live } = await import("/src/tracker.ts");
    const open = live.view.bind(live);
    window.views = new Set();
    live.view = (...args) => {
      const view = open(...args);
      window.views.add(view);
      return { ...view, dispose: () => window.views.delete(view) && view.dispose() };
    };
  });

  await button(/^Docs/).click();
  const [open, closed] = [await count("open"), await count("closed")];
  assert.equal(open + closed, 12_500);
  await page.getByLabel("Title").fill("<b>Proofread</b> 😀");
  await button("Add").click();
  await button(`${open + 1} open`).waitFor();
  assert.match(await first.textContent(), /^#100001<b>Proofread<\/b> 😀/);
  await first.getByRole("button").click();
  await button(`${closed + 1} closed`).click();
  assert.match(await first.textContent(), /^#100001.*Reopen$/);

  const last = parseInt((await page.getByRole("listitem").last().textContent()).slice(1));
  await button("Next").click();
  assert.ok(parseInt((await first.textContent()).slice(1)) < last);
  assert.equal(await page.getByRole("listitem").count(), 20);

  await page.getByLabel("10,000 edits a second").check();
  await button(`${open} open`).waitFor({ state: "detached" });
  await page.waitForFunction(() => window.views.size === 2);
  assert.deepEqual(errors, []);
});
