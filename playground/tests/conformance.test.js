import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

import { readerTests } from "./support.js";

const SUITE = fileURLToPath(new URL("../../tests/conformance/run.js", import.meta.url));

readerTests()("the conformance suite passes as a cell", async (reader) => {
  const bundle = await build({ entryPoints: [SUITE], bundle: true, globalName: "suite", write: false });
  await reader.open("");
  await reader.drop("suite.js", `${bundle.outputFiles[0].text}\nawait suite.run(rw);`);
  await reader.page
    .locator(".log", { hasText: /\d+ failed/ })
    .or(reader.page.locator(".problem"))
    .waitFor({ timeout: 120_000 });
  assert.match(String(await reader.texts(".log, .problem")()), /^[1-9]\d\d+ passed, 0 failed$/);
});
