"""The same functions in Pathway. Usage: peer.py NAME INPUT OUTPUT"""

import asyncio
import sys

import pathway as pw


def increment(n: int) -> int:
    return n + 1


def shout(word: str) -> str:
    return word.upper()


def collatz(n: int) -> int:
    n, steps = n + 1, 0
    while n > 1:
        n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
    return steps


async def wait(n: int) -> int:
    await asyncio.sleep(0.05)
    return n + 1


def main() -> None:
    name, source, output = sys.argv[1:]
    schema = pw.schema_from_types(n=int, word=str)
    rows = pw.io.csv.read(source, schema=schema, mode="static", autocommit_duration_ms=None)
    functions = {
        "none int": rows.n + 1,
        "none string": rows.word.str.len(),
        "int": pw.udf(increment, deterministic=True)(rows.n),
        "string": pw.udf(shout, deterministic=True)(rows.word).str.len(),
        "heavy": pw.udf(collatz, deterministic=True)(rows.n),
        "async": pw.udf(wait, executor=pw.udfs.async_executor(capacity=1000))(rows.n),
    }
    pw.io.csv.write(rows.select(y=functions[name]).reduce(total=pw.reducers.sum(pw.this.y)), output)
    pw.run(monitoring_level=pw.MonitoringLevel.NONE, default_logging=False)


if __name__ == "__main__":
    main()
