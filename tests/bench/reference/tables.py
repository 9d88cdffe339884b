"""An input folder's tables as the workloads see them, whatever their variation."""

from pathlib import Path

from duckdb import DuckDBPyConnection
from inputs import layout
from inputs.layout import Layout, Table
from workloads import WORKLOADS

STAGES = 100


def passes_long_plan(mark: int) -> bool:
    """A stage is five operators: two filters, a new mark behind each, and their union."""
    for stage in range(STAGES):
        mark = mark + 509 if mark < 500 else (mark - 500) * (stage + 2) % 509
    return mark % 10 != 0


def rows(folder: Path, table: Table) -> str:
    """A query for every change in a table's file. The padding comes last."""
    numbers = [name for name in table.nullable if table.columns[name] != "VARCHAR"]
    own = [name for name in table.columns if name not in table.padding]
    cells = [f"coalesce({name}, 0) AS {name}" if name in numbers else name for name in own] + table.padding
    query = f"SELECT {', '.join(cells)} FROM ({layout.scan(folder, table)})"
    if table.chained:
        query += f" WHERE {[passes_long_plan(mark) for mark in range(1009)]}[1 + {table.chained} % 1009]"
    return query


def used(workload: str, folder: Path) -> Layout:
    tables = layout.load(folder)
    return {name: tables[name] for name in WORKLOADS[workload].tables or tables}


def show_epoch(db: DuckDBPyConnection, name: str, table: Table, ids: tuple[str, ...], epoch: int) -> None:
    """Make `name` a view of the rows that the changes in `NAME_log` leave once an epoch is committed."""
    log = f"FROM {name}_log WHERE epoch <= {epoch}" if "epoch" in table.columns else f"FROM {name}_log"
    if ids:
        log += f" AND diff > 0 AND rowid IN (SELECT max(rowid) {log} GROUP BY {', '.join(ids)})"
    db.execute(f"CREATE OR REPLACE VIEW {name} AS {log}")
