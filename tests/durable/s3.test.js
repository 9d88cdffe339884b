// Checkpoints in a bucket, against a mock on loopback. The command needs its feature "s3".
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";

import { Folder, HOSTS, until } from "../command/support.js";
import { net, records } from "./support.js";

const MODIFIED = new Date(0);

/** The requests that the store makes, with S3's conditional writes. */
async function bucket(t) {
  const objects = new Map();
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://bucket");
    const [key, body] = [pathname.replace(/^\/bucket\/?/, ""), Buffer.concat(await request.toArray())];
    const { "if-match": ifMatch, "if-none-match": ifAbsent } = request.headers;
    if (searchParams.has("list-type")) {
      const listed = [...objects].filter(([key]) => key.startsWith(searchParams.get("prefix")));
      const entry = ([key, { body }]) =>
        `<Contents><Key>${key}</Key><Size>${body.length}</Size><LastModified>${MODIFIED.toISOString()}</LastModified></Contents>`;
      return response.end(`<ListBucketResult>${listed.map(entry).join("")}</ListBucketResult>`);
    } else if (searchParams.has("delete")) {
      const keys = String(body).match(/<Key>.*?<\/Key>/g);
      for (const key of keys) objects.delete(key.slice(5, -6));
      return response.end(
        `<DeleteResult>${keys.map((key) => `<Deleted>${key}</Deleted>`).join("")}</DeleteResult>`,
      );
    } else if (request.method === "PUT") {
      if ((ifAbsent && objects.has(key)) || (ifMatch && ifMatch !== objects.get(key)?.etag))
        return response.writeHead(412).end();
      objects.set(key, { body, etag: `"${randomUUID()}"` });
      return response.writeHead(200, { etag: objects.get(key).etag }).end();
    }
    const found = objects.get(key);
    if (!found) return response.writeHead(404).end();
    response
      .writeHead(200, {
        etag: found.etag,
        "last-modified": MODIFIED.toUTCString(),
        "content-length": found.body.length,
      })
      .end(found.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const endpoint = `AWS_ENDPOINT=http://127.0.0.1:${server.address().port}`;
  return {
    objects,
    settings: [endpoint, "AWS_ALLOW_HTTP=true", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test"],
  };
}

const SCRIPT = `import * as rw from "rillway";
  const rows = rw.io.csv.read("in.csv", { schema: { n: "int" }, mode: rw.args[0] });
  const total = rows.reduce((r) => ({ n: rw.reducers.sum(r.n) }));
  rw.io.jsonlines.write(total, "out.jsonl");
  rw.io.subscribe(total, { onChange: ({ row }) => console.log(row.n) });
  await rw.run({ persistence: { path: "s3://bucket/some/prefix" } });`;

test("a bucket holds the checkpoints, and its lease admits one run at a time", async (t) => {
  const [{ objects, settings }, folder] = [
    await bucket(t),
    new Folder(t, { "main.mjs": SCRIPT, "in.csv": "n\n1\n2\n3\n" }),
  ];
  const start = (mode) => folder.spawn(["env", "-i", ...settings, ...HOSTS["1 thread"], "--", mode]);
  const first = start("streaming");
  await until(() => first.stdout.includes("6") || first.stderr);
  assert.match(
    (await start("streaming").ended).stderr,
    /another run is using s3:\/\/bucket\/some\/prefix/,
    first.stderr,
  );

  first.child.kill("SIGKILL");
  appendFileSync(`${folder.path}/in.csv`, "4\n");
  const second = start("streaming");
  await until(() => second.stdout.includes("10") || second.stderr);
  second.child.kill("SIGTERM");
  assert.equal((await second.ended).code, 143, second.stderr);
  assert.deepEqual(net(records(folder.read("out.jsonl"))), ['{"n":10}']);
  const others = [...objects.keys()].filter((key) => !key.endsWith(".part"));
  assert.match(others.join(), /^some\/prefix\/checkpoints\/\d+\.manifest$/);
});
