"""Tables after TPC-H's distributions, at a scale factor of 0.1, and a stream of its two refresh functions.

The first epoch loads the orders. Each later one inserts new orders and deletes as many of the oldest, all
with their line items. No query here reads `part` or `partsupp`, so they are left out.
"""

from pathlib import Path

from workloads import FIRST_EPOCH

from inputs.draws import Scaled, connect, prose

REFRESHES = 100
REGIONS = {
    "AFRICA": ["ALGERIA", "ETHIOPIA", "KENYA", "MOROCCO", "MOZAMBIQUE"],
    "AMERICA": ["ARGENTINA", "BRAZIL", "CANADA", "PERU", "UNITED STATES"],
    "ASIA": ["INDIA", "INDONESIA", "JAPAN", "CHINA", "VIETNAM"],
    "EUROPE": ["FRANCE", "GERMANY", "ROMANIA", "RUSSIA", "UNITED KINGDOM"],
    "MIDDLE EAST": ["EGYPT", "IRAN", "IRAQ", "JORDAN", "SAUDI ARABIA"],
}
SEGMENTS = ["AUTOMOBILE", "BUILDING", "FURNITURE", "MACHINERY", "HOUSEHOLD"]
PRIORITIES = ["1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"]
INSTRUCTIONS = ["DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"]
MODES = ["REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"]
TODAY = "DATE '1995-06-17'"
MONEY = "DECIMAL(12, 2)"


def places() -> dict[str, str]:
    nations = [nation for region in REGIONS.values() for nation in region]
    return {
        "region": f"""
            SELECT n AS r_regionkey, {[*REGIONS]}[n + 1] AS r_name, {prose("n", "region", 12)} AS r_comment
            FROM range(5) AS numbers(n)""",
        "nation": f"""
            SELECT n AS n_nationkey, {nations}[n + 1] AS n_name, n // 5 AS n_regionkey,
                {prose("n", "nation", 12)} AS n_comment
            FROM range(25) AS numbers(n)""",
    }


def firms(kind: str, prefix: str, key: str, count: int, more: str = "") -> str:
    # The first customer is the key of the variation `hot`, and has to be in the region of query 5.
    return f"""
        SELECT n AS {prefix}_{key}, printf('{kind}#%09d', n) AS {prefix}_name,
            draw(n, '{kind} number', 999) || ' ' || {prose("n", f"{kind} street", 4)} AS {prefix}_address,
            if(n = 1, 10, draw(n, '{kind} nation', 25)) AS {prefix}_nationkey,
            concat_ws('-', {prefix}_nationkey + 10, digits(n, 'a', 3), digits(n, 'b', 3), digits(n, 'c', 4))
                AS {prefix}_phone,
            ((draw(n, '{kind} balance', 1099999) - 99999) / 100)::{MONEY} AS {prefix}_acctbal, {more}
            {prose("n", kind, 14)} AS {prefix}_comment
        FROM range(1, {count + 1}) AS numbers(n)"""


def order_changes(loaded: int, step: int) -> str:
    """Each insertion and deletion of an order, in turn. Keys use 8 of every 32 numbers."""
    return f"""
        SELECT *, n // 8 * 32 + n % 8 + 1 AS orderkey,
            DATE '1992-01-01' + draw(n, 'date', 2406)::INT AS ordered
        FROM (
            SELECT if(n < {loaded}, 0, 1 + (n - {loaded}) // {step}) * 2 + {FIRST_EPOCH} AS epoch, n,
                1 AS diff
            FROM range({loaded + REFRESHES * step}) AS numbers(n)
            UNION ALL
            SELECT (1 + n // {step}) * 2 + {FIRST_EPOCH}, n, -1
            FROM range({REFRESHES * step}) AS numbers(n))"""


def line_changes(parts: int, suppliers: int) -> str:
    return f"""
        SELECT *, n * 8 + line AS m, 1 + draw(m, 'part', {parts}) AS part,
            (part + draw(m, 'supplier', 4) * ({suppliers} // 4 + (part - 1) // {suppliers})) % {suppliers} + 1
                AS supplier,
            1 + draw(m, 'quantity', 50) AS quantity,
            (quantity * (90000 + part // 10 % 20001 + 100 * (part % 1000)) / 100)::{MONEY} AS price,
            (draw(m, 'discount', 11) / 100)::{MONEY} AS discount, (draw(m, 'tax', 9) / 100)::{MONEY} AS tax,
            ordered + 1 + draw(m, 'shipped', 121)::INT AS shipped,
            shipped + 1 + draw(m, 'received', 30)::INT AS received, if(shipped > {TODAY}, 'O', 'F') AS status
        FROM (SELECT *, unnest(range(1, 2 + draw(n, 'lines', 7))) AS line FROM changes)
        ORDER BY epoch, diff DESC, n, line"""


def orders(customers: int, clerks: int) -> str:
    # Every third customer orders nothing.
    return f"""
        SELECT epoch, orderkey AS o_orderkey, 1 + draw(n, 'customer', {max(1, customers * 2 // 3)}) * 3 // 2
                AS o_custkey,
            status AS o_orderstatus, total AS o_totalprice, ordered AS o_orderdate,
            pick(n, 'priority', {PRIORITIES}) AS o_orderpriority,
            printf('Clerk#%09d', 1 + draw(n, 'clerk', {clerks})) AS o_clerk, 0 AS o_shippriority,
            {prose("n", "order", 10)} AS o_comment, diff
        FROM (
            SELECT epoch, n, diff, orderkey, ordered,
                if(min(status) = max(status), min(status), 'P') AS status,
                sum(price * (1 + tax) * (1 - discount))::{MONEY} AS total
            FROM lines GROUP BY ALL)
        ORDER BY epoch, diff DESC, n"""


LINEITEM = f"""
    SELECT epoch, orderkey AS l_orderkey, part AS l_partkey, supplier AS l_suppkey, line AS l_linenumber,
        quantity AS l_quantity, price AS l_extendedprice, discount AS l_discount, tax AS l_tax,
        if(received > {TODAY}, 'N', pick(m, 'returned', ['R', 'A'])) AS l_returnflag, status AS l_linestatus,
        shipped AS l_shipdate, ordered + 30 + draw(m, 'committed', 61)::INT AS l_commitdate,
        received AS l_receiptdate, pick(m, 'instruction', {INSTRUCTIONS}) AS l_shipinstruct,
        pick(m, 'mode', {MODES}) AS l_shipmode, {prose("m", "line", 6)} AS l_comment, diff
    FROM lines"""


def write(out: Path, seed: int, scaled: Scaled) -> None:
    customers, suppliers = scaled(15_000), scaled(1_000)
    db = connect(seed)
    db.sql(order_changes(scaled(150_000), scaled(500))).create_view("changes")
    db.sql(line_changes(scaled(20_000), suppliers)).create("lines")
    segment = f"if(n = 1, 'BUILDING', pick(n, 'segment', {SEGMENTS})) AS c_mktsegment,"
    tables = places() | {
        "supplier": firms("Supplier", "s", "suppkey", suppliers),
        "customer": firms("Customer", "c", "custkey", customers, segment),
        "orders": orders(customers, scaled(100)),
        "lineitem": LINEITEM,
    }
    for name, query in tables.items():
        db.sql(query).write_csv(str(out / f"{name}.csv"))
