// Turns a cell's text into a function, and finds the names by which cells depend on each other.

import { parse, tokTypes } from "acorn";

/** @type {(pattern: import("acorn").Pattern | null) => string[]} */
function namesIn(pattern) {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ObjectPattern":
      return pattern.properties.flatMap((part) => namesIn(part.type === "RestElement" ? part : part.value));
    case "ArrayPattern":
      return pattern.elements.flatMap(namesIn);
    case "RestElement":
      return namesIn(pattern.argument);
    case "AssignmentPattern":
      return namesIn(pattern.left);
    default:
      return [];
  }
}

/** @type {(statement: import("acorn").Program["body"][number]) => string[]} */
function declaredBy(statement) {
  if (/^(Import|Export)/.test(statement.type)) {
    throw Object.assign(new SyntaxError("a cell cannot import or export; rw is already there"), {
      loc: statement.loc?.start,
    });
  }
  if (statement.type === "VariableDeclaration") return statement.declarations.flatMap(({ id }) => namesIn(id));
  return statement.type === "FunctionDeclaration" || statement.type === "ClassDeclaration" ? [statement.id.name] : [];
}

/**
 * A syntax error has its line in `loc`. `mentions` may hold too much, which costs only a needless rerun.
 * @param {string} source
 */
export function analyse(source) {
  /** @type {Set<string>} */
  const mentions = new Set();
  let isProperty = false;
  /** @param {import("acorn").Token} token */
  const onToken = ({ type, start, end }) => {
    if (type === tokTypes.name && !isProperty) mentions.add(source.slice(start, end));
    isProperty = type === tokTypes.dot;
  };
  const { body } = parse(source, { ecmaVersion: "latest", sourceType: "module", locations: true, onToken });
  const lines = new Map(
    body.flatMap((statement) => declaredBy(statement).map((name) => [name, statement.loc?.start.line])),
  );
  return { declares: [...lines.keys()], lines, mentions };
}

/**
 * Runs a cell with the properties of `scope` as its variables, and gives those that it declares. They are
 * accessors, so that a `let` is one variable for all cells, as it is in the exported module.
 * @param {string} source which `analyse` has accepted
 * @param {string[]} declares
 * @param {object} scope
 * @param {string} file its name in stack traces
 * @returns {Promise<Record<string, unknown>>}
 */
export function execute(source, declares, scope, file) {
  const accessors = declares.map(
    (name) => `get ${name}() { return ${name}; }, set ${name}(_${name}) { ${name} = _${name}; }`,
  );
  const body = `async () => { "use strict"; ${source}\n;return { ${accessors} }; }`;
  // eslint-disable-next-line no-eval -- running the notebook's code is this worker's job
  return (0, eval)(`(function () { with (arguments[0]) return ${body} })\n//# sourceURL=${file}`)(scope)();
}
