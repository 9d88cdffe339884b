import * as rw from "rillway";

const { count } = rw.reducers;
const [input, output] = rw.args;

const words = rw.io.jsonlines.read(`${input}/words.jsonl`, { schema: { word: "string" }, mode: "static" });
const counts = words.groupBy("word").reduce((w) => ({ word: w.word, count: count() }));

rw.io.csv.write(counts, output);
await rw.run();
