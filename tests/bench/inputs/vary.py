"""The variations. Each changes any data set's tables, which are in DuckDB, or only their layout.

What is random depends on a row's values alone, so that a deletion still names the row that was inserted.
"""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection
from workloads import FIRST_EPOCH, Dataset

from inputs import layout
from inputs.layout import Layout

COLUMNS = 100
SINGLE_ROWS = 20_000


@dataclass
class Data:
    db: DuckDBPyConnection
    dataset: Dataset
    tables: Layout
    # A query for each table that has to be written anew.
    rewritten: dict[str, str]

    def row_hash(self, name: str) -> str:
        """The same for a row's insertion and its deletion."""
        return f"hash({', '.join(self.tables[name].values)})" if name in self.dataset.ids else "hash(rowid)"

    def replace(self, name: str, cells: dict[str, str]) -> None:
        if cells:
            replaced = ", ".join(f"{cell} AS {column}" for column, cell in cells.items())
            self.rewritten[name] = f"SELECT * REPLACE ({replaced}) FROM {name}"

    def wrap_text(self, before: str, after: str) -> None:
        for name, table in self.tables.items():
            texts = [
                c for c, kind in table.columns.items() if kind == "VARCHAR" and c not in self.dataset.codes
            ]
            self.replace(name, {column: f"'{before}' || {column} || '{after}'" for column in texts})


def hot(data: Data) -> None:
    """Nine rows in ten have the smallest key."""
    assert data.dataset.key
    name, key = data.dataset.key
    [(smallest,)] = data.db.sql(f"SELECT min({key}) FROM {name}").fetchall()
    data.replace(name, {key: f"if({data.row_hash(name)} % 10 > 0, {smallest!r}, {key})"})


def distinct(data: Data) -> None:
    """Each row has a key of its own, and its own copy of the row that the key referred to."""
    assert data.dataset.key
    name, key = data.dataset.key
    table = data.tables[name]
    first = f"min(rowid) OVER (PARTITION BY {data.row_hash(name)})" if name in data.dataset.ids else "rowid"
    # A prime factor scatters the keys, and gives none twice.
    number = f"{first} * 15485863 % {table.rows}"
    fresh = f"{key} || ({number})" if table.columns[key] == "VARCHAR" else number
    data.db.execute(f"CREATE TABLE keyed AS SELECT *, {fresh} AS fresh FROM {name} ORDER BY rowid")
    data.rewritten[name] = f"SELECT * EXCLUDE fresh REPLACE (fresh AS {key}) FROM keyed"
    if data.dataset.refers:
        other, column = data.dataset.refers
        data.rewritten[other] = f"""
            SELECT {other}.* REPLACE (fresh AS {column})
            FROM {other} JOIN (SELECT DISTINCT {key} AS old, fresh FROM keyed) ON {column} = old
            ORDER BY {other}.rowid, fresh"""


def strings(data: Data) -> None:
    """Text grows by 98 bytes, so that all values share their first 47."""
    data.wrap_text("Größenänderung данных 数据流引擎 ", " προϊόν été データ 🙂 fin de l’été")


def wide(data: Data) -> None:
    """Integers, floats and text, half before and half after a table's own columns, make it 100 wide."""
    kinds = [
        ("BIGINT", "({} % 100000)::BIGINT"),
        ("DOUBLE", "{} % 10000 / 100"),
        ("VARCHAR", "'w' || {} % 1000"),
    ]
    for name, table in data.tables.items():
        types, cells = {}, []
        for index in range(COLUMNS - len(table.values)):
            types[f"pad{index}"], cell = kinds[index % len(kinds)]
            cells.append(f"{cell.format(f'hash(xor(row_hash, {index}))')} AS pad{index}")
        table.padding = [*types]
        half = len(cells) // 2
        rows = f"SELECT *, {data.row_hash(name)} AS row_hash FROM {name}"
        data.rewritten[name] = (
            f"SELECT {', '.join([*cells[:half], *table.columns, *cells[half:]])} FROM ({rows})"
        )
        table.columns = dict([*types.items()][:half]) | table.columns | types


def nulls(data: Data) -> None:
    """Seven values in ten are missing from the columns that a workload can do without."""
    for name, table in data.tables.items():
        table.nullable = [column for column in table.columns if column in data.dataset.nullable]
        kept = f"hash(xor({data.row_hash(name)}, hash('{{}}'))) % 10 < 3"
        data.replace(
            name, {column: f"if({kept.format(column)}, {column}, NULL)" for column in table.nullable}
        )


def quoted(data: Data) -> None:
    """Every cell is in quotes, and text holds a comma and quotes of its own."""
    data.wrap_text("", ', 12" "new"')
    for name, table in data.tables.items():
        table.quoted = True
        data.rewritten.setdefault(name, f"FROM {name}")


def nested(data: Data) -> None:
    """A row is two levels down in a JSON object, beside an object that nobody reads."""
    for name, table in data.tables.items():
        table.file, table.nested = f"{name}.jsonl", True
        data.rewritten[name] = f"FROM {name}"


def trickle(data: Data) -> None:
    """After the first epoch, each of the next 20,000 rows is an epoch of its own, and the stream ends."""
    streams = [name for name, table in data.tables.items() if "epoch" in table.columns]
    later = " UNION ALL ".join(
        f"""SELECT '{name}' AS stream, rowid AS line, epoch AS old,
                cume_dist() OVER (PARTITION BY epoch ORDER BY rowid) AS place
            FROM {name} WHERE epoch > {FIRST_EPOCH}"""
        for name in streams
    )
    data.db.execute(f"""
        CREATE TABLE turns AS SELECT stream, line, row_number() OVER (ORDER BY old, place, stream) AS turn
        FROM ({later}) QUALIFY turn <= {SINGLE_ROWS}""")
    for name in streams:
        data.rewritten[name] = f"""
            SELECT {name}.* REPLACE ({FIRST_EPOCH} + 2 * coalesce(turn, 0) AS epoch)
            FROM {name} LEFT JOIN (FROM turns WHERE stream = '{name}') ON line = {name}.rowid
            WHERE turn IS NOT NULL OR epoch = {FIRST_EPOCH} ORDER BY {name}.rowid"""


def plan(data: Data) -> None:
    """Readers send one table through 500 operators, which `reference/tables.py` defines."""
    assert data.dataset.chained
    name, column = data.dataset.chained
    data.tables[name].chained = column


REWRITES: dict[str, Callable[[Data], None]] = {
    f.__name__: f for f in (hot, distinct, strings, wide, nulls, quoted, nested, trickle, plan)
}


def vary(variation: str, dataset: Dataset, plain: Path, out: Path) -> None:
    data = Data(duckdb.connect(), dataset, layout.load(plain), {})
    for name, table in data.tables.items():
        data.db.sql(layout.scan(plain, table)).create(name)
    REWRITES[variation](data)
    for name, table in data.tables.items():
        if query := data.rewritten.get(name):
            table.rows = len(data.db.sql(query))
            layout.write(data.db, query, table, out / table.file)
        else:
            shutil.copyfile(plain / table.file, out / table.file)
    layout.save(out, data.tables)
