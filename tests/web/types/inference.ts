// Checked by tsc and never run. Each @ts-expect-error is a failure that must stay one.
import * as rw from "rillway";
import { useView } from "rillway/react";

type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function rows<Expected>(): <T>(
  table: T,
  ...same: Equal<rw.RowOf<T>, Expected> extends true ? [] : [never]
) => void;

const { argmax, avg, count, max, sum, tuple } = rw.reducers;
const live = rw.live();
const orders = live.input({
  schema: {
    id: "int",
    customer: "string",
    amount: "float",
    note: "string?",
    at: "datetime",
    tags: "string[]",
  },
  primaryKey: ["id"],
});
const people = rw.io.csv.read("people.csv", {
  schema: { name: "string", age: "int", pair: ["int", "bool?"] },
});

rows<{ name: string; age: number; pair: [number, boolean | null] }>()(people);
rows<{ a: number; b: string | null }>()(
  rw.tableFromRows([
    { a: 1, b: "x", __time__: 2 },
    { a: 2, b: null, __time__: 4 },
  ]),
);
rows<{ id: number; note: string | null }>()(orders.select("id", "note"));
rows<{ note: string }>()(orders.filter((o) => o.note.isNotNull()).select("note"));
rows<{ tags: string }>()(orders.flatten("tags").select("tags"));
rows<{ who: string; age: number }>()(people.without("pair").rename({ name: "who" }));
rows<{ p_age: string }>()(people.select("age").castToTypes({ age: "string" }).withPrefix("p_"));
rows<{ name: string; age: boolean }>()(people.without("pair").select((p) => ({ ...p, age: p.age.ge(18) })));
rows<{ text: string; year: number; since: string; first: number; filled: string; one: number }>()(
  orders.select((o) => ({
    text: o.customer.str.upper().add("!"),
    year: o.at.add("24h").dt.year(),
    since: o.at.sub(o.at),
    first: rw.makeTuple(o.id, o.customer).at(0),
    filled: rw.coalesce(o.note, "none"),
    one: 1,
  })),
);

const totals = orders
  .groupBy("customer")
  .reduce((o) => ({ customer: o.customer, spent: sum(o.amount), n: count() }));
rows<{ customer: string; spent: number; n: number }>()(totals);
rows<{ mean: number; last: string | null; ids: number[]; best: string }>()(
  orders.reduce((o) => ({
    mean: avg(o.amount),
    last: max(o.note),
    ids: tuple(o.id),
    best: argmax(o.amount, o.customer),
  })),
);
rows<{ start: string; who: string }>()(
  orders
    .windowBy("at", { window: rw.tumbling({ duration: "1h" }), instance: "customer" })
    .reduce((_, w) => ({ start: w.start, who: w.instance })),
);

const on = (o: rw.Fields<{ customer: string }>, p: rw.Fields<{ name: string }>) => o.customer.eq(p.name);
rows<{ id: number; age: number }>()(orders.join(people, on).select((o, p) => ({ id: o.id, age: p.age })));
rows<{ id: number; age: number | null }>()(
  orders.join(people, on, { how: "left" }).select((o, p) => ({ id: o.id, age: p.age })),
);
rows<{ id: number | null; age: number }>()(
  orders.join(people, on, { how: "right" }).select((o, p) => ({ id: o.id, age: p.age })),
);
rows<{ id: number | null; n: number | null }>()(
  orders.join(totals, "customer", { how: "outer" }).select((o, t) => ({ id: o.id, n: t.n })),
);
rows<{ age: number | null }>()(
  orders.select((o) => ({ age: people.ixRef([o.customer], { allowMisses: true }).age })),
);
rows<{ age: number }>()(
  rw.iterate((t) => t.withColumns((p) => ({ age: p.age.floorDiv(2) })), people.select("age")),
);

const shout = rw.udf((text: string) => text.length, { returns: "int" });
const safe = rw.udf((text: string) => text.length, { returns: "int", propagateNull: true });
rows<{ a: number; b: number | null; c: string }>()(
  orders.select((o) => ({
    a: shout(o.customer),
    b: safe(o.note),
    c: rw.applyWithType((n) => n.toFixed(), "string", o.id),
  })),
);
rw.tableFromMarkdown("a | b")
  .filter((r) => r.a.str.len().gt(r.b))
  .groupBy("a")
  .reduce((r) => ({ n: sum(r.b.add(1)) }));

const shown = useView(
  () => live.view(totals, { where: { customer: "ann" }, orderBy: [["spent", "desc"], "n"] }),
  [],
);
shown[0].spent satisfies number;
orders.upsert([{ id: 1n, customer: "ann", amount: 1, at: "2020-01-01T00:00:00", tags: [] }]);
orders.delete([{ id: 1 }]);

// @ts-expect-error: no such type
rw.io.csv.read("x", { schema: { a: "integer" } });
// @ts-expect-error: the key is no column
live.input({ schema: { a: "int" }, primaryKey: ["b"] });
// @ts-expect-error: no such column
orders.select((o) => ({ a: o.amont }));
// @ts-expect-error: no such column
orders.groupBy("client");
// @ts-expect-error: it is gone after select
orders.select("id").filter((o) => o.amount.gt(1));
// @ts-expect-error: a number plus text
orders.select((o) => ({ a: o.amount.add(o.customer) }));
// @ts-expect-error: text compared with a number
orders.filter((o) => o.customer.gt(1));
// @ts-expect-error: a number has no string methods
orders.select((o) => ({ a: o.id.str.len() }));
// @ts-expect-error: the condition is not a bool
orders.filter((o) => o.amount);
// @ts-expect-error: JavaScript's operator
orders.filter((o) => o.amount > 1);
// @ts-expect-error: a sum of text
orders.reduce((o) => ({ a: sum(o.customer) }));
// @ts-expect-error: the sides share no such column
orders.join(people, "customer");
// @ts-expect-error: the keys differ in type
orders.join(people, (o, p) => o.id.eq(p.name));
// @ts-expect-error: the function takes text
orders.select((o) => ({ a: shout(o.id) }));
// @ts-expect-error: the function takes no null
orders.select((o) => ({ a: shout(o.note) }));
// @ts-expect-error: the function returns text
rw.udf(() => "one", { returns: "int" });
// @ts-expect-error: a field is missing
orders.upsert([{ id: 1 }]);
// @ts-expect-error: a key of the wrong type
orders.delete([{ id: "1" }]);
// @ts-expect-error: an input without a key cannot delete
live.input({ schema: { a: "int" } }).delete([]);
// @ts-expect-error: where takes the column's type
live.view(totals, { where: { n: "one" } });
// @ts-expect-error: no such column
live.view(totals, { orderBy: ["amount"] });
// @ts-expect-error: a transaction is synchronous
live.transaction(async () => {});
// @ts-expect-error: the check itself can fail
rows<{ age: string }>()(people.select("age"));
