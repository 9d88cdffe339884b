// Drives the built site, whose folder is in PLAYGROUND, as a reader would. It is served from a sub-path.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { deflateSync } from "node:zlib";

import { launch, serve } from "../../tests/web/browser.js";

const PATIENCE_MS = 20_000;
export const LAPTOP = { viewport: { width: 1440, height: 900 } };
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/** Waits until `read` gives what is expected, or text that matches it. */
export async function becomes(read, expected) {
  for (const end = Date.now() + PATIENCE_MS; ; await sleep(25)) {
    const actual = await read();
    try {
      return expected instanceof RegExp ? assert.match(String(actual), expected) : assert.deepEqual(actual, expected);
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

/** What `rillway run` prints for a script that is alone in its folder. */
export function runNatively(script) {
  const folder = mkdtempSync(join(tmpdir(), "rillway-playground-"));
  try {
    writeFileSync(join(folder, "notebook.js"), script);
    return execFileSync(process.env.RILLWAY, ["run", "notebook.js"], { cwd: folder, encoding: "utf8", stdio: "pipe" });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export const linkTo = (...cells) =>
  `#shared=${deflateSync(cells.map((cell) => (cell.startsWith("// %%") ? cell : `// %%\n${cell}`)).join("\n")).toString("base64url")}`;

class Table {
  constructor(root) {
    this.root = root;
  }

  button = (name) => this.root.getByRole("button", { name, exact: true });

  #read = (selector, cells) =>
    this.root.locator(selector).evaluateAll(
      (lines, cells) =>
        lines.map((line) =>
          [...line.querySelectorAll(cells)]
            .map((cell) => cell.textContent)
            .join(" ")
            .trim(),
        ),
      cells,
    );

  /** The current rows in sight, each as its cells with spaces between. */
  rows = () => this.#read(".lines tr:not(.removed)", "td:not(.sign, .slack, .actions)");
  /** With their times and signs. */
  lines = () => this.#read(".lines tr", "td:not(.slack, .actions)");

  async #submit(cells) {
    for (const [name, value] of Object.entries(cells))
      await this.root.getByLabel(name, { exact: true }).fill(String(value));
    await this.root.page().keyboard.press("Enter");
  }

  async add(cells) {
    await this.button("Add a row").click();
    await this.#submit(cells);
  }

  async change(text, cells) {
    await this.root.getByRole("row", { name: text }).getByRole("button", { name: "Change this row" }).click();
    await this.#submit(cells);
  }

  delete = (text) =>
    this.root.getByRole("row", { name: text }).getByRole("button", { name: "Delete this row" }).click();
}

export class Reader {
  constructor(page, site) {
    this.page = page;
    this.site = site;
  }

  visit = (fragment = "") => this.page.goto(this.site + fragment);
  button = (name) => this.page.getByRole("button", { name, exact: true });
  table = (name, nth = 0) =>
    new Table(
      this.page
        .locator("main")
        .getByRole("region", { name: `Table ${name}`, exact: true })
        .nth(nth),
    );
  chosenTable = () => new Table(this.page.locator(".chosen .table"));
  cell = (nth) => this.page.locator(".cell").nth(nth);
  editor = (nth) => this.cell(nth).locator(".cm-content");
  texts = (selector) => () => this.page.locator(selector).allTextContents();
  readout = this.texts(".readout");
  problems = this.texts(".problem");
  notice = this.texts(".toast p");
  epoch = async () => Number(/Epoch (\d+)/.exec(await this.readout())?.[1] ?? 0);
  hurry = () => this.page.getByLabel("Speed").selectOption("20");

  /** Opens a notebook of these cells, paused at its first epoch. */
  async open(...cells) {
    await this.visit(linkTo(...cells));
    await this.button("Run this notebook").click();
    await this.page.getByRole("button", { name: /^(Pause|Replay)$/ }).click();
    await becomes(this.readout, /Epoch \d+ of \d+(?!\d|running)/);
    await this.page.getByLabel("Epoch", { exact: true }).press("Home");
  }

  async playToEnd() {
    await this.hurry();
    await becomes(this.readout, /Epoch [1-9]/);
    if (await this.button("Play").isVisible()) await this.button("Play").click();
    await becomes(this.readout, /waiting for edits/);
  }

  async write(nth, text) {
    await this.editor(nth).fill(text);
    await this.page.keyboard.press("Shift+Enter");
  }

  async cellAction(nth, name) {
    await this.cell(nth).hover();
    await this.cell(nth).getByRole("button", { name }).click();
  }

  async drop(name, content) {
    const dataTransfer = await this.page.evaluateHandle(
      ([name, base64]) => {
        const carried = new DataTransfer();
        carried.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name));
        return carried;
      },
      [name, Buffer.from(content).toString("base64")],
    );
    await this.page.dispatchEvent("main", "drop", { dataTransfer });
  }

  async download(button) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), button.click()]);
    return { name: download.suggestedFilename(), text: readFileSync(await download.path(), "utf8") };
  }

  async anotherTab() {
    return new Reader(await this.page.context().newPage(), this.site);
  }
}

/** Gives a `test` whose body gets a reader with a new profile. An error on the page or a request elsewhere fails it. */
export function readerTests() {
  let browser, server;
  before(async () => ([browser, server] = [await launch(), await serve(dirname(process.env.PLAYGROUND))]));
  after(() => Promise.all([browser.close(), server.close()]));
  return (name, body, device = LAPTOP) =>
    test(name, async () => {
      const site = `${server.url}/${basename(process.env.PLAYGROUND)}/`;
      const [context, faults] = [await browser.newContext(device), []];
      context.setDefaultTimeout(PATIENCE_MS);
      context.on("weberror", (error) => faults.push(error.error()));
      context.on(
        "request",
        (request) =>
          /^(blob|data):/.test(request.url()) || request.url().startsWith(site) || faults.push(request.url()),
      );
      try {
        await body(new Reader(await context.newPage(), site));
        assert.deepEqual(faults, []);
      } finally {
        await context.close();
      }
    });
}
