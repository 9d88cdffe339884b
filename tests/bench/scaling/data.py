"""Write the inputs of the scaling benchmarks. Usage: data.py tables|events FOLDER ROWS UPDATES"""

import sys
from pathlib import Path

import duckdb


def draw(name: str, limit: int) -> str:
    """A number below `limit` that depends on the row's number `n` alone."""
    return f"(hash(hash(n) || '{name}') % {limit})::BIGINT"


def write(query: str, path: Path) -> None:
    duckdb.connect().sql(query).write_csv(str(path))


def tables(folder: Path, rows: int, updates: int) -> None:
    """Epoch 0 is the load, in no order of time. Each later one has one row."""
    late = f"n >= {rows}"
    # A prime factor scatters the rows over the slots of time, and gives none twice.
    slot = f"n * if({late}, 104729, 7919) % {rows}"
    for name, late_id in (("updated", draw("id", rows)), ("appended", "n")):
        query = f"""
            SELECT if({late}, n - {rows} + 1, 0) AS epoch, if({late}, {late_id}, n) AS id,
                {draw("k", max(1, rows // 10))} AS k,
                {slot} * 100 + if({late}, 90 + n // {rows} % 10, {draw("t", 90)}) AS t,
                {draw("v", 1000)} AS v, {draw("x", 10_000)} / 100 AS x, 'w' || {draw("s", 100_000)} AS s
            FROM range({rows + updates}) AS numbers(n)"""
        write(query, folder / f"{name}.csv")


def events(folder: Path, rows: int) -> None:
    """Epochs of 10,000 events. Each block of 1,500 times is scrambled, so some come an epoch late."""
    query = f"""
        SELECT n // 10000 AS epoch, hash(n) % 2 AS side, hash(n) // 2 % 1000 AS sensor,
            n - n % 1500 + n * 7919 % 1500 AS t, hash(n) // 2000 % 1000 AS value
        FROM range({rows}) AS numbers(n)"""
    write(query, folder / "events.csv")


def main() -> None:
    kind, folder, rows, updates = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    if kind == "tables":
        tables(Path(folder), int(rows), int(updates))
    else:
        events(Path(folder), int(rows))


if __name__ == "__main__":
    main()
