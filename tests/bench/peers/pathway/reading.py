"""Opens a table in the form that the input folder's `layout.json` gives."""

import json
from pathlib import Path
from typing import Any

import pathway as pw
from pathway import this

TYPES = {"BIGINT": int, "DOUBLE": float, "VARCHAR": str}
STAGES = 100


def described(data: Path, name: str) -> Any:
    return json.loads((data / "layout.json").read_text())[name]


def padding(data: Path, name: str) -> dict[str, type]:
    layout = described(data, name)
    return {column: TYPES[layout["columns"][column]] for column in layout["padding"]}


def read(data: Path, name: str, ids: tuple[str, ...] = (), /, **columns: type) -> pw.Table:
    """Read a file natively; only its `*COMMIT*` lines and its end close a batch."""
    layout = described(data, name)
    path, stored, nullable = data / layout["file"], layout["columns"], layout["nullable"]
    if "epoch" in stored:
        path = path.with_suffix(f".pathway{path.suffix}")
    types = columns | {column: int for column in (layout["chained"], "diff") if column in stored}
    schema = pw.schema_builder(
        {
            column: pw.column_definition(
                dtype=kind | None if column in nullable else kind, primary_key=column in ids
            )
            for column, kind in types.items()
        },
        properties=pw.SchemaProperties(append_only=True),
    )
    options = {"schema": schema, "mode": "static", "autocommit_duration_ms": None}
    if layout["nested"]:
        options["json_field_paths"] = {c: f"/payload/record/{c}" for c in types if c != "diff"}
    table = (pw.io.jsonlines if path.suffix == ".jsonl" else pw.io.csv).read(path, **options)
    if ids:
        table = table.stream_to_table(this["diff"] > 0)
    if numbers := [column for column, kind in columns.items() if column in nullable and kind is not str]:
        table = table.with_columns(**{n: pw.coalesce(this[n], columns[n](0)) for n in numbers})
    return (
        lengthen(table, layout["chained"]).select(*map(this.__getitem__, columns))
        if layout["chained"]
        else table
    )


def lengthen(table: pw.Table, column: str) -> pw.Table:
    table = table.with_columns(mark=this[column] % 1009)
    for stage in range(STAGES):
        low, high = table.split(this.mark < 500)
        table = low.with_columns(mark=this.mark + 509).concat(
            high.with_columns(mark=(this.mark - 500) * (stage + 2) % 509)
        )
    return table.filter(this.mark % 10 != 0)
