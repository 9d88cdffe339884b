"""The inputs of the basic and the temporal workloads."""

import string
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from workloads import FIRST_EPOCH

from inputs.draws import Scaled

Columns = Sequence[NDArray[Any]]


def lines(columns: Columns) -> Iterable[str]:
    template = ",".join(["%s"] * len(columns)) + "\n"
    return map(template.__mod__, zip(*(column.tolist() for column in columns), strict=True))


def write_table(path: Path, header: str, columns: Columns) -> None:
    with path.open("w") as file:
        file.write(header + "\n")
        file.writelines(lines(columns))


def write_stream(path: Path, header: str, epochs: Sequence[Columns]) -> None:
    with path.open("w") as file:
        file.write(f"epoch,{header}\n")
        for index, columns in enumerate(epochs):
            file.writelines(lines([np.full(len(columns[0]), FIRST_EPOCH + 2 * index), *columns]))


def words(rng: Generator, count: int, length: int) -> NDArray[np.object_]:
    found: set[str] = set()
    letters = np.array(list(string.ascii_lowercase))
    while len(found) < count:
        found.update(map("".join, rng.choice(letters, (count - len(found), length)).tolist()))
    return rng.permutation(np.array(sorted(found), dtype=object))


def wordcount(out: Path, rng: Generator, scaled: Scaled) -> None:
    records = '{"word": "' + words(rng, 5_000, 7) + '"}\n'
    (out / "words.jsonl").write_text("".join(rng.choice(records, scaled(5_000_000))))


def groupby(out: Path, rng: Generator, scaled: Scaled) -> None:
    rows = scaled(3_000_000)
    key = rng.integers(scaled(500_000), size=rows)
    category = rng.choice(words(rng, 100, 8), rows)
    amount = rng.integers(1, 100_000, rows) / 100
    qty = rng.integers(-1, 19, rows)
    write_table(out / "sales.csv", "key,category,amount,qty", [key, category, amount, qty])


def join(out: Path, rng: Generator, scaled: Scaled) -> None:
    customers, orders = scaled(200_000), scaled(2_000_000)
    write_table(
        out / "customers.csv",
        "customer_id,name,region",
        [rng.permutation(customers), words(rng, customers, 10), rng.choice(words(rng, 50, 8), customers)],
    )
    write_table(
        out / "orders.csv",
        "order_id,customer_id,amount",
        [np.arange(orders), rng.integers(customers, size=orders), rng.integers(1, 100_000, orders)],
    )


def churn(out: Path, rng: Generator, scaled: Scaled) -> None:
    products, live, updates = 10_000, scaled(200_000), scaled(500)
    write_table(
        out / "products.csv", "product_id,category", [np.arange(products), rng.permutation(products) % 1_000]
    )

    def draw(ids: NDArray[np.int64]) -> NDArray[np.int64]:
        ones = np.ones_like(ids)
        return np.stack([ids, rng.integers(products, size=len(ids)), rng.integers(1, 10**6, len(ids)), ones])

    items = draw(np.arange(live))
    changes = [items.copy()]
    for _ in range(1_000):
        ids = rng.choice(live, updates, replace=False)
        old, new = items[:, ids], draw(ids)
        old[-1] = -1
        items[:, ids] = new
        changes.append(np.stack([old, new], axis=2).reshape(4, -1))
    write_stream(out / "items.csv", "item_id,product_id,amount,diff", [list(epoch) for epoch in changes])


def windows(out: Path, rng: Generator, scaled: Scaled) -> None:
    rows, sensors = scaled(10_000), scaled(1_000)
    epochs = [
        [
            rng.integers(sensors, size=rows),
            100 + 20 * index + np.arange(rows) * 20 // rows - rng.integers(30, size=rows),
            rng.integers(1_000, size=rows),
        ]
        for index in range(200)
    ]
    write_stream(out / "events.csv", "sensor,t,value", epochs)


def pagerank(out: Path, rng: Generator, scaled: Scaled) -> None:
    names, edges = rng.permutation(scaled(100_000)), scaled(1_000_000)
    src, dst = (names[(rng.random(edges) ** skew * len(names)).astype(np.int64)] for skew in (2, 3))
    write_table(out / "edges.csv", "src,dst", [src, dst])


def components(out: Path, rng: Generator, scaled: Scaled) -> None:
    vertices = max(scaled(150_000), 1_500)
    drawn: set[tuple[int, int]] = set()

    def new_edges(count: int) -> list[tuple[int, int]]:
        edges: list[tuple[int, int]] = []
        while len(edges) < count:
            for u, v in np.sort(rng.integers(vertices, size=(count - len(edges), 2))).tolist():
                if u != v and (u, v) not in drawn:
                    drawn.add((u, v))
                    edges.append((u, v))
        return edges

    live = new_edges(vertices * 4 // 3)
    changes = [[(u, v, 1) for u, v in live]]
    for index in range(100):
        removed = [live.pop(rng.integers(len(live))) for _ in range(10)]
        # One insertion brings a new vertex, so that every epoch changes the result.
        added = [*new_edges(9), (int(rng.integers(vertices)), vertices + index)]
        live += added
        changes.append([(u, v, -1) for u, v in removed] + [(u, v, 1) for u, v in added])
    epochs = [list(np.array(epoch).T) for epoch in changes]
    write_stream(out / "edges.csv", "u,v,diff", epochs)


def two_sided(rows: int, keys: int, step: int) -> Callable[[Path, Generator, Scaled], None]:
    """100 epochs of events on the sides 0 and 1. Times are distinct, and `step` apart on average."""

    def write(out: Path, rng: Generator, scaled: Scaled) -> None:
        size = scaled(rows // 100)
        times = np.arange(100 * size) * step + rng.integers(step, size=100 * size)
        arrivals = times + rng.integers(size * step * 3 // 2, size=len(times))
        epochs = [
            [rng.integers(2, size=size), rng.integers(keys, size=size), t, rng.integers(1_000, size=size)]
            for t in times[np.argsort(arrivals, kind="stable")].reshape(100, size)
        ]
        write_stream(out / "events.csv", "side,sensor,t,value", epochs)

    return write


GENERATORS = {f.__name__: f for f in (wordcount, groupby, join, churn, windows, pagerank, components)} | {
    "sessions": two_sided(200_000, 1_000, 10),
    "interval": two_sided(1_000_000, 1_000, 10),
    "asof": two_sided(300_000, 1_000, 10),
    "nearby": two_sided(1_000_000, 1, 10),
}
