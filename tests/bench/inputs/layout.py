"""An input folder's `layout.json`, which tells every engine how its tables are stored, and those files."""

import json
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

# These two say when and how a row changes, and are not among its values.
MARKS = ("epoch", "diff")


@dataclass
class Table:
    file: str
    # DuckDB's type for each column of the file, in order.
    columns: dict[str, str]
    rows: int
    # Whether the values lie under `payload.record` in a JSON object.
    nested: bool = False
    # The columns that have nulls. Readers take a null number as 0, and keep null text.
    nullable: list[str] = field(default_factory=list)
    # The columns that only widen the table.
    padding: list[str] = field(default_factory=list)
    # The column from which readers start the long plan.
    chained: str | None = None
    quoted: bool = False

    @property
    def values(self) -> list[str]:
        return [name for name in self.columns if name not in MARKS]

    @property
    def marks(self) -> list[str]:
        return [name for name in self.columns if name in MARKS]


Layout = dict[str, Table]


def load(folder: Path) -> Layout:
    return {name: Table(**table) for name, table in json.loads((folder / "layout.json").read_text()).items()}


def save(folder: Path, layout: Layout) -> None:
    (folder / "layout.json").write_text(json.dumps({name: asdict(table) for name, table in layout.items()}))


def describe(file: Path) -> Table:
    """The layout of a file that a generator wrote."""
    types = ["BIGINT", "DOUBLE", "DATE", "VARCHAR"]
    rows = (
        duckdb.read_csv(file, auto_type_candidates=types) if file.suffix == ".csv" else duckdb.read_json(file)
    )
    columns = dict(zip(rows.columns, map(str, rows.types), strict=True))
    return Table(file.name, columns, len(rows))


def scan(folder: Path, table: Table) -> str:
    """A query for a table's rows as they are in its file."""
    path = str(folder / table.file).replace("'", "''")
    if table.file.endswith(".csv"):
        return f"FROM read_csv('{path}', header = true, auto_detect = false, columns = {table.columns})"
    if not table.nested:
        return f"FROM read_ndjson('{path}', columns = {table.columns})"
    record = ", ".join(f"{name} {table.columns[name]}" for name in table.values)
    columns = dict.fromkeys(table.marks, "BIGINT") | {"payload": f"STRUCT(record STRUCT({record}))"}
    cells = ", ".join(name if name in MARKS else f"payload.record.{name}" for name in table.columns)
    return f"SELECT {cells} FROM read_ndjson('{path}', columns = {columns})"


def write(db: DuckDBPyConnection, query: str, table: Table, path: Path) -> None:
    """Write the rows of a query in a table's format."""
    rows = db.sql(query)
    if table.nested:
        source = (
            "{'service': 'shop', 'zone': {'name': 'north', 'rack': 12}, 'tags': ['live', 'v2']} AS source"
        )
        record = ", ".join(f"'{name}': {name}" for name in table.values)
        marks = [name for name in table.marks if name in rows.columns]
        rows = rows.project(
            ", ".join([*marks, source, f"{{'version': 2, 'record': {{{record}}}}} AS payload"])
        )
    options = (
        "FORMAT json" if table.file.endswith(".jsonl") else "FORMAT csv" + ", FORCE_QUOTE *" * table.quoted
    )
    rows.create_view("written")
    db.execute(f"COPY written TO ? ({options})", [str(path)])


def write_for_pathway(folder: Path, name: str, table: Table, ids: tuple[str, ...]) -> None:
    """Copy a stream into the form that Pathway's reader commits epoch by epoch. An update is one line."""
    db = duckdb.connect()
    db.sql(scan(folder, table)).create(name)
    if ids:
        replaced = f"SELECT min(rowid) FROM {name} GROUP BY epoch, {', '.join(ids)} HAVING count(*) = 2"
        db.execute(f"DELETE FROM {name} WHERE diff < 0 AND rowid IN ({replaced})")
    path = folder / table.file
    unmarked = path.with_suffix(".unmarked")
    write(db, f"SELECT * EXCLUDE epoch FROM {name}", table, unmarked)
    with unmarked.open("rb") as lines, path.with_suffix(f".pathway{path.suffix}").open("wb") as file:
        if path.suffix == ".csv":
            file.write(next(lines))
        for (count,) in db.sql(f"SELECT count(*) FROM {name} GROUP BY epoch ORDER BY epoch").fetchall():
            file.writelines(islice(lines, count))
            file.write(b"*COMMIT*\n")
    unmarked.unlink()
