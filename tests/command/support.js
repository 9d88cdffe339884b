// Runs a script as a user would, in a folder of its own. `cargo xtask test command` says where the command is.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const RILLWAY = process.env.RILLWAY ?? assert.fail("set RILLWAY to the command's path");

const PATIENCE_MS = 300_000;

/** How each host starts `main.mjs`. */
export const HOSTS = {
  "1 thread": [RILLWAY, "run", "main.mjs", "--threads", "1"],
  "4 threads": [RILLWAY, "run", "main.mjs", "--threads", "4"],
  node: [process.execPath, "main.mjs"],
};

export class Folder {
  constructor(test, files = {}) {
    this.test = test;
    this.path = mkdtempSync(join(tmpdir(), "rillway-"));
    symlinkSync(join(ROOT, "node_modules"), join(this.path, "node_modules"));
    test.after(() => rmSync(this.path, { recursive: true, force: true }));
    for (const [name, text] of Object.entries(files)) this.write(name, text);
  }

  write(name, text) {
    mkdirSync(dirname(join(this.path, name)), { recursive: true });
    writeFileSync(join(this.path, name), text);
  }

  read(name) {
    return existsSync(join(this.path, name)) ? readFileSync(join(this.path, name), "utf8") : "";
  }

  /** Starts a program. `ended` gives its code and output. */
  spawn([program, ...args], patience = PATIENCE_MS) {
    const child = spawn(program, args, { cwd: this.path, timeout: patience, killSignal: "SIGKILL" });
    this.test.after(() => child.kill("SIGKILL"));
    const running = { child, stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"])
      child[stream].setEncoding("utf8").on("data", (text) => (running[stream] += text));
    running.ended = once(child, "close").then(([code, signal]) => ({ ...running, code: code ?? signal }));
    return running;
  }

  /** `body` starts on the script's first line. */
  start(body, { host = "4 threads", args = [], patience } = {}) {
    this.write("main.mjs", `import * as rw from "rillway"; ${body}`);
    return this.spawn([...HOSTS[host], "--", ...args], patience);
  }

  run(body, options) {
    return this.start(body, options).ended;
  }

  /** Runs `fn(rw, ...values)` in a host, and gives its result. It cannot use the test's variables. */
  async evaluate(host, fn, ...values) {
    const body = `console.log(JSON.stringify(await (${fn})(rw, ...${JSON.stringify(values)})));`;
    const { code, stdout, stderr } = await this.run(body, { host });
    assert.equal(code, 0, stderr);
    return JSON.parse(stdout);
  }
}

export const evaluate = (test, ...call) => new Folder(test).evaluate(...call);

export async function until(condition) {
  for (const end = Date.now() + PATIENCE_MS; !condition(); await sleep(10)) {
    assert.ok(Date.now() < end, `never true: ${condition}`);
  }
}

/** A server on loopback, for one test. `handle` gets the request, the response and the request's body. */
export async function serve(test, handle) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(request);
    handle(request, response, Buffer.concat(await request.toArray()).toString());
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 2048 }), "listening");
  test.after(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, requests };
}
