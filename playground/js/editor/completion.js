// Completes the API's names, the cells' variables and the tables' columns, from the text before the cursor.

/** @typedef {{ name: string | null, columns: { name: string, type: string }[] }} Card */
/** @typedef {import("@codemirror/autocomplete").Completion} Completion */

/** The package takes any name here and asks the engine, so these cannot be read off it. @type {Record<string, string>} */
const NAMESPACES = {
  str: `len lower upper title swapCase reversed strip replace count find rfind slice startsWith endsWith removePrefix
    removeSuffix parseInt parseFloat parseBool split contains matches`,
  num: "abs round fillNa",
  dt: `year month day weekday hour minute second millisecond microsecond nanosecond weeks days hours minutes seconds
    milliseconds microseconds nanoseconds floor round timestamp fromTimestamp utcFromTimestamp toDuration strftime strptime
    toUtc toNaiveInTimezone addDurationInTimezone subtractDurationInTimezone subtractDateTimeInTimezone`,
};
/** How far back a statement's start is looked for. */
const LOOK_BACK = 4000;

/** @type {Record<string, string[]>} */
let words = {};
/** @type {{ tables: Card[], variables: string[] }} */
let notebook = { tables: [], variables: [] };

/** @param {string} json */
export function setVocabulary(json) {
  words = JSON.parse(json);
}

/** Keeps the tables that an unfinished line has just made vanish. @param {string} json */
export function setColumns(json) {
  /** @type {typeof notebook} */
  const { tables, variables } = JSON.parse(json);
  const vanished = notebook.tables.filter(({ name }) => name !== null && tables.every((table) => table.name !== name));
  notebook = { tables: [...tables, ...vanished], variables };
}

/** @type {(names: string[] | undefined, detail?: string) => Completion[]} */
const plain = (names = [], detail = undefined) => names.map((label) => ({ label, detail }));

/** The columns of the tables that the statement names come first. @param {string} statement */
function columns(statement) {
  const mentioned = new Set(statement.match(/[\w$]+/g));
  /** @type {Map<string, Completion>} */
  const found = new Map();
  for (const table of notebook.tables) {
    const boost = table.name !== null && mentioned.has(table.name) ? 50 : 0;
    for (const { name, type } of table.columns)
      if (boost || !found.has(name)) found.set(name, { label: name, detail: type, boost });
  }
  return [...found.values()];
}

/** @type {(before: string) => Completion[]} */
function membersAfter(before) {
  const statement = before.slice(before.lastIndexOf(";") + 1);
  const [, owner, name = ""] = /([\w$]\s*\.\s*)?([\w$]+)?\s*$/.exec(before.slice(-200)) ?? [];
  if (name === "rw") return plain(words.rw);
  if (owner && (name === "reducers" || name === "io")) return plain(words[name]);
  if (owner && Object.hasOwn(NAMESPACES, name)) return plain(NAMESPACES[name].split(/\s+/));
  if (owner) return plain(words.expression, "expression");
  if (notebook.tables.some((table) => table.name === name)) return plain(words.table, "table");
  const parameters = [...statement.matchAll(/\(?([\w$, ]{1,80})\)?\s*=>/g)].flatMap(([, list]) => list.split(/[, ]+/));
  if (name !== "" && parameters.includes(name))
    return [...columns(statement), { label: "$id", detail: "pointer", boost: -1 }];
  const isInCallback = statement.split("(").length > statement.split(")").length;
  return isInCallback ? plain(words.expression, "expression") : plain(words.table, "table");
}

/** @param {import("@codemirror/autocomplete").CompletionContext} context */
export function complete({ state, pos, explicit }) {
  const text = state.sliceDoc(Math.max(0, pos - LOOK_BACK), pos);
  const word = /[\w$]*$/.exec(text.slice(-200))?.[0] ?? "";
  const before = text.slice(0, text.length - word.length);
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const offer = (/** @type {Completion[]} */ options) => ({ from: pos - word.length, options, validFor: /^[\w$]*$/ });
  if (line.includes("//") || before.split("`").length % 2 === 0 || /(^|\W)\d+\.$/.test(line)) return null;
  if (line.split('"').length % 2 === 0)
    return line.endsWith('"') ? offer(columns(before.slice(before.lastIndexOf(";") + 1))) : null;
  if (/[^.]\.$/.test(before)) return offer(membersAfter(before.slice(0, -1)));
  return word.length > 1 || explicit ? offer(plain(["rw", "generate", ...notebook.variables])) : null;
}
