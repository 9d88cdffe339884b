"""Random values in SQL. Each depends only on the seed, a row's number and a name, so on no order of work."""

from collections.abc import Callable

import duckdb
from duckdb import DuckDBPyConnection

# Gives a size at the chosen scale from the size at scale 1.
Scaled = Callable[[int], int]

VOCABULARY = """
    about after amber antique blue bold boxed brass bright careful classic clean copper daily early even
    express final fine framed gentle green heavy idle large light little maple mint modern oak old pending
    plain polished quick quiet rare regular round rustic signed silent silver slow small special steel sturdy
    used vintage walnut warm woven"""


def connect(seed: int) -> DuckDBPyConnection:
    db = duckdb.connect()
    db.execute(f"""
        CREATE MACRO draw(n, name, bound) AS
            (hash(xor(hash(n), hash(name || {seed}))) % bound::UBIGINT)::BIGINT;
        CREATE MACRO pick(n, name, choices) AS choices[1 + draw(n, name, len(choices))];
        CREATE MACRO word(n, name) AS pick(n, name, {VOCABULARY.split()});
        CREATE MACRO digits(n, name, width) AS lpad(draw(n, name, 10 ** width)::VARCHAR, width, '0')""")
    return db


def prose(n: str, name: str, words: int) -> str:
    """Text of half to all that many words."""
    parts = (
        f"if({2 * index} < {words} + draw({n}, '{name}', {words}), word({n}, '{name}{index}'), NULL)"
        for index in range(words)
    )
    return f"concat_ws(' ', {', '.join(parts)})"
