import * as rw from "rillway";
import { read } from "./input.js";

const { count } = rw.reducers;
const [, output] = rw.args;

const words = read("words", { word: "string" });
const counts = words.groupBy("word").reduce((w) => ({ word: w.word, count: count() }));

rw.io.csv.write(counts, output);
await rw.run();
