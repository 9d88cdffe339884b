// Times one case: `-- NAME FOLDER UPDATES` prints the milliseconds of the load and of all the small epochs.
// Without arguments it lists the cases.
import * as rw from "rillway";
import { APPENDED, UPDATED } from "./cases.js";

async function time(name, folder, updates) {
  const options = name in APPENDED ? {} : { primaryKey: ["id"] };
  const table = rw.io.csv.read(`${folder}/${name in APPENDED ? "appended" : "updated"}.csv`, {
    schema: { id: "int", k: "int", t: "int", v: "int", x: "float", s: "string" },
    mode: "static",
    timeColumn: "epoch",
    ...options,
  });
  rw.io.null.write((APPENDED[name] ?? UPDATED[name])(table));

  // The script hears of the epoch after the load and of the last one, and of no other.
  const moments = [];
  const marks = rw.tableFromRows([1, updates].map((epoch) => ({ epoch, __time__: epoch })));
  rw.io.subscribe(marks, { onChange: () => void moments.push(performance.now()) });
  const start = performance.now();
  await rw.run();
  console.log(moments[0] - start, moments[1] - moments[0]);
}

const [name, folder, updates] = rw.args;
if (name) await time(name, folder, Number(updates));
else console.log(Object.keys({ ...UPDATED, ...APPENDED }).join("\n"));
