// Makes a failing pipeline as small as it can be, and shows it.

/** Without table `gone`. Its readers read its first input instead, so an input can go only if it has none. */
function withoutTable(program, gone) {
  const { tables } = program;
  const heir = tables[gone].inputs?.[0];
  if (heir === undefined && tables.some(({ inputs }) => inputs?.includes(gone))) return undefined;
  const renumbered = (at) => (at === gone ? heir : at > gone ? at - 1 : at);
  const rest = tables.filter((_, at) => at !== gone);
  return {
    ...program,
    tables: rest.map((table) => (table.inputs ? { ...table, inputs: table.inputs.map(renumbered) } : table)),
  };
}

function* smaller(program) {
  const { tables } = program;
  const changed = (at, fields) => ({
    ...program,
    tables: tables.map((table, other) => (other === at ? { ...table, ...fields } : table)),
  });
  for (let at = tables.length - 1; at >= 0; at--) {
    const { changes, options } = tables[at];
    if (tables.length > 1) yield withoutTable(program, at);
    for (const gone of options?.body?.length > 1 ? options.body : []) {
      yield changed(at, { options: { ...options, body: options.body.filter((step) => step !== gone) } });
    }
    if (options?.limit > 1) yield changed(at, { options: { ...options, limit: options.limit - 1 } });
    const keys = [...new Set(changes?.map(({ key }) => key))];
    for (let count = keys.length; count >= Math.max(1, keys.length / 32); count >>= 1) {
      for (let start = 0; start < keys.length; start += count) {
        const gone = new Set(keys.slice(start, start + count));
        yield changed(at, { changes: changes.filter(({ key }) => !gone.has(key)) });
      }
    }
    if (changes?.length) yield changed(at, { changes: changes.slice(0, -1) });
  }
}

export async function shrink(program, stillFails) {
  for (const candidate of smaller(program)) {
    if (candidate && (await stillFails(candidate))) return shrink(candidate, stillFails);
  }
  return program;
}

export function show({ tables, columns }) {
  const change = ({ key, time, diff, row }) => `      time ${time} diff ${diff} key ${key} ${JSON.stringify(row)}`;
  const lines = tables.flatMap(({ name, inputs, options, kind, changes }, at) =>
    name
      ? [`  ${at}: ${name}(${inputs.join(", ")}) ${JSON.stringify(options)}`]
      : [`  ${at}: ${kind}`, ...changes.slice(0, 40).map(change)],
  );
  return [...lines, `  the outputs read ${columns.join(", ")}`].join("\n");
}
