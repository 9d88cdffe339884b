// Runs one pipeline in several ways, which must all agree.
import * as rw from "rillway";
import { isAppendOnly } from "./generate.js";
import { STEPS, twinOf } from "./steps/catalog.js";
import { SCHEMA } from "./steps/common.js";
import { END, consolidate, linesOf, rowsAt, timesOf, upTo, withoutIds } from "./streams.js";

class Mismatch extends Error {
  constructor(what, got, expected) {
    const only = (lines, others, label) =>
      lines
        .filter((line) => !others.has(line))
        .slice(0, 8)
        .map((line) => `  ${label} ${line}`);
    super(
      [what, ...only(got, new Set(expected), "unexpected"), ...only(expected, new Set(got), "missing   ")].join("\n"),
    );
  }
}

function expectSame(what, ...streams) {
  const [got, expected] = streams.map(linesOf);
  if (got.join() !== expected.join()) throw new Mismatch(what, got, expected);
}

function inputOf({ kind, changes }) {
  const rows = changes.map(({ key, time, diff, row }) => ({
    key,
    ...row,
    __time__: time,
    ...(kind === "edits" && { __diff__: diff }),
  }));
  const options = { schema: { key: "int", ...SCHEMA }, primaryKey: isAppendOnly({ kind }) ? undefined : ["key"] };
  return rw.tableFromRows(rows, options).without("key");
}

/** An input's rows at `time`, all at once and with the ids that they had. */
function snapshotOf(updates, time) {
  return rw
    .tableFromRows(
      rowsAt(updates, time).map(({ id, ...row }) => ({ ...row, was: id })),
      { schema: { ...SCHEMA, was: "pointer" } },
    )
    .withId("was")
    .without("was");
}

function inputTwin({ changes }) {
  const rows = new Map();
  return changes.flatMap(({ key, time, diff, row }) => {
    const old = rows.get(key);
    rows.set(key, diff > 0 ? row : undefined);
    return [...(old ? [{ time, diff: -1, row: old }] : []), ...(diff > 0 ? [{ time, diff, row }] : [])];
  });
}

const FILLERS = { k: -91, t: -92, v: -93, x: -94, s: "error" };

export class Pipeline {
  constructor({ tables, columns }) {
    Object.assign(this, { tables, columns });
    const steps = tables.filter(({ name }) => name);
    this.outputs = tables.map((_, at) => at).filter((at) => !steps.some(({ inputs }) => inputs.includes(at)));
    this.times = timesOf(tables.flatMap(({ changes }) => changes ?? []));
    this.options = { onError: steps.some(({ name }) => STEPS[name].fails) ? "continue" : "stop" };
  }

  /** Whether `holds` for the table's step or for one that it is made from. */
  after(at, holds) {
    const { name, options, inputs } = this.tables[at];
    return Boolean(name) && (holds(STEPS[name], options) || inputs.some((input) => this.after(input, holds)));
  }

  mayRepeatIds(at) {
    return this.after(at, (step, options) => step.repeatsIds?.(options, {}));
  }

  holdsErrors(at) {
    return this.after(at, (step) => step.leavesErrors);
  }

  build({ plainly, input = inputOf }) {
    const built = [];
    for (const table of this.tables) {
      const step = STEPS[table.name];
      if (step)
        built.push(
          ((plainly && step.buildPlainly) || step.build)(...table.inputs.map((at) => built[at]), table.options),
        );
      else built.push(input(table, built.length));
    }
    return built;
  }

  shown(built, at, columns) {
    if (!this.holdsErrors(at)) return built[at].select(...columns);
    return built[at].select((r) =>
      Object.fromEntries(columns.map((name) => [name, rw.fillError(r[name], FILLERS[name])])),
    );
  }

  /** The updates of the `watched` tables, by their numbers. */
  async run(built, watched, columns, optimize) {
    const [streams, ends] = [[], this.times.at(-1) ?? 0];
    for (const at of watched) {
      streams[at] = [];
      const onChange = ({ id, row, time, diff }) =>
        streams[at].push({ time: time > ends ? END : time, diff, row: { ...row, id } });
      rw.io.subscribe(this.shown(built, at, columns), { onChange });
    }
    // Buffers empty after the last epoch, which would be an earlier one if no output read the input that ends last.
    rw.io.null.write(rw.tableFromRows([{ last: true, __time__: ends }]));
    await rw.run({ ...this.options, optimize });
    return streams;
  }
}

function narrowed(updates, columns) {
  const pick = (row) => Object.fromEntries([...columns, "id"].map((name) => [name, row[name]]));
  return consolidate(updates.map((update) => ({ ...update, row: pick(update.row) })));
}

/** Each id is text, and at each time has one row or none. */
function expectDistinctIds(at, updates) {
  const counts = new Map();
  for (const { time, diff, row } of [...updates].sort((a, b) => a.time - b.time || a.diff - b.diff)) {
    const count = (counts.get(row.id) ?? 0) + diff;
    if (typeof row.id !== "string" || count < 0 || count > 1)
      throw new Error(`table ${at} has ${count} rows with the id ${row.id} at time ${time}`);
    counts.set(row.id, count);
  }
}

/** Every table is watched, so that each twin gets the true input of its step. Gives their updates. */
async function checkSlowly(pipeline, streams, withTwins) {
  const { tables, outputs, columns } = pipeline;
  const slow = await pipeline.run(
    pipeline.build({ plainly: true }),
    tables.map((_, at) => at),
    Object.keys(SCHEMA),
    false,
  );
  for (const [at, table] of tables.entries()) {
    const twin = withTwins && table.name && !pipeline.holdsErrors(at) && twinOf(table);
    if (!pipeline.mayRepeatIds(at)) expectDistinctIds(at, slow[at]);
    if (!table.name) expectSame(`input ${at} is not as given`, withoutIds(slow[at]), withoutIds(inputTwin(table)));
    if (twin)
      expectSame(
        `table ${at} differs from its twin`,
        withoutIds(slow[at]),
        withoutIds(twin(table.inputs.map((input) => slow[input]))),
      );
  }
  for (const at of outputs)
    expectSame(`table ${at} differs from its plain, unoptimised self`, streams[at], narrowed(slow[at], columns));
  return slow;
}

async function checkFromScratch(pipeline, streams, watched) {
  const timeless = pipeline.outputs.filter((at) => !pipeline.after(at, (step, options) => step.history?.(options)));
  for (const time of timeless.length ? pipeline.times : []) {
    const fresh = await pipeline.run(
      pipeline.build({ input: (_, at) => snapshotOf(watched[at], time) }),
      timeless,
      pipeline.columns,
      true,
    );
    for (const at of timeless)
      expectSame(
        `table ${at} differs from a run from scratch at time ${time}`,
        upTo(streams[at], time),
        upTo(fresh[at], END),
      );
  }
}

/** `collect` reads no ids, so the plan may do without them. */
async function checkWithoutIds(pipeline, built, streams) {
  const at = pipeline.outputs.at(-1);
  const expected = withoutIds(upTo(streams[at], END));
  if (pipeline.mayRepeatIds(at)) return;
  const rows = await pipeline.shown(built, at, pipeline.columns).collect(pipeline.options);
  expectSame(
    `table ${at} differs when it is collected`,
    consolidate(rows.map((row) => ({ time: 0, diff: 1, row }))),
    expected,
  );
}

/** Gives the pipeline's updates as text, ids included. If `thorough`, it throws when they are wrong. */
export async function check(program, thorough) {
  const pipeline = new Pipeline(program);
  const built = pipeline.build({});
  const logged = [];
  for (const log of program.logs ? [rw.errorLog(), rw.lateRows()] : []) {
    const onChange = ({ row, time, diff }) => logged.push(`${time} ${diff} ${row.message} ${JSON.stringify(row.row)}`);
    rw.io.subscribe(log, { onChange });
  }
  const streams = await pipeline.run(built, pipeline.outputs, program.columns, true);
  if (thorough) {
    const watched = await checkSlowly(pipeline, streams, !program.large);
    await checkFromScratch(pipeline, streams, watched);
    await checkWithoutIds(pipeline, built, streams);
  }
  const lines = pipeline.outputs.flatMap((at) => [`table ${at}`, ...linesOf(streams[at])]);
  return [...lines, ...logged.sort()].join("\n");
}
