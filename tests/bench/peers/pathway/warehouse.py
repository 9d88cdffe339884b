"""TPC-H's queries. Each declares only the columns that it uses, and compares dates as text.

Money is summed as integers: Pathway's quick sum of floats misses an epoch that deletes as many rows as it
inserts.
"""

from pathlib import Path

import pathway as pw
from pathway import reducers, this
from reading import read

PRICE, DISCOUNT, TAX = (
    pw.cast(int, x * 100 + 0.5) for x in (this.l_extendedprice, this.l_discount, this.l_tax)
)
# In hundredths of a cent.
REVENUE = PRICE * (100 - DISCOUNT)


def read_lines(data: Path, **columns: type) -> pw.Table:
    ids = ("l_orderkey", "l_linenumber")
    return read(
        data, "lineitem", ids, **dict.fromkeys(ids, int), l_extendedprice=float, l_discount=float, **columns
    )


def read_orders(data: Path, **columns: type) -> pw.Table:
    return read(data, "orders", ("o_orderkey",), o_orderkey=int, o_custkey=int, o_orderdate=str, **columns)


def tpch1(data: Path) -> pw.Table:
    return (
        read_lines(data, l_quantity=int, l_tax=float, l_returnflag=str, l_linestatus=str, l_shipdate=str)
        .filter(this.l_shipdate <= "1998-09-02")
        .groupby(this.l_returnflag, this.l_linestatus)
        .reduce(
            this.l_returnflag,
            this.l_linestatus,
            sum_qty=reducers.sum(this.l_quantity),
            sum_base_price=reducers.sum(PRICE) / 1e2,
            sum_disc_price=reducers.sum(REVENUE) / 1e4,
            sum_charge=reducers.sum(REVENUE * (100 + TAX)) / 1e6,
            discounts=reducers.sum(DISCOUNT) / 1e2,
            rows=reducers.count(),
        )
        .with_columns(
            avg_qty=this.sum_qty / this.rows,
            avg_price=this.sum_base_price / this.rows,
            avg_disc=this.discounts / this.rows,
            count_order=this.rows,
        )
        .without(this.discounts, this.rows)
    )


def tpch3(data: Path) -> pw.Table:
    Ranked = tuple[tuple[float, str, int, int], ...]

    def first_ten(orders: Ranked) -> Ranked:
        return orders[:10]

    builders = read(data, "customer", c_custkey=int, c_mktsegment=str).filter(this.c_mktsegment == "BUILDING")
    early = read_orders(data, o_shippriority=int).filter(this.o_orderdate < "1995-03-15")
    lines = read_lines(data, l_shipdate=str).filter(this.l_shipdate > "1995-03-15")
    kept = (this.o_orderdate, this.o_orderkey, this.o_shippriority)
    orders = early.join(builders, early.o_custkey == builders.c_custkey).select(*kept)
    return (
        orders.join(lines, orders.o_orderkey == lines.l_orderkey)
        .select(*kept, revenue=REVENUE)
        .groupby(*kept)
        .reduce(order=pw.make_tuple(-reducers.sum(this.revenue) / 1e4, *kept))
        .reduce(orders=reducers.sorted_tuple(this.order))
        .select(order=pw.apply(first_ten, this.orders))
        .flatten(this.order)
        .select(
            o_orderkey=this.order[2],
            revenue=-this.order[0],
            o_orderdate=this.order[1],
            o_shippriority=this.order[3],
        )
    )


def tpch5(data: Path) -> pw.Table:
    asia = read(data, "region", r_regionkey=int, r_name=str).filter(this.r_name == "ASIA")
    nations = read(data, "nation", n_nationkey=int, n_name=str, n_regionkey=int)
    customers = read(data, "customer", c_custkey=int, c_nationkey=int)
    suppliers = read(data, "supplier", s_suppkey=int, s_nationkey=int)
    orders = read_orders(data).filter((this.o_orderdate >= "1994-01-01") & (this.o_orderdate < "1995-01-01"))
    left, right, nation = pw.left, pw.right, (this.n_nationkey, this.n_name)
    return (
        nations.join(asia, left.n_regionkey == right.r_regionkey)
        .select(*nation)
        .join(customers, left.n_nationkey == right.c_nationkey)
        .select(*nation, right.c_custkey)
        .join(orders, left.c_custkey == right.o_custkey)
        .select(*nation, right.o_orderkey)
        .join(read_lines(data, l_suppkey=int), left.o_orderkey == right.l_orderkey)
        .select(*nation, right.l_suppkey, revenue=REVENUE)
        .join(suppliers, left.l_suppkey == right.s_suppkey, left.n_nationkey == right.s_nationkey)
        .select(this.n_name, this.revenue)
        .groupby(this.n_name)
        .reduce(this.n_name, revenue=reducers.sum(this.revenue) / 1e4)
    )


def tpch6(data: Path) -> pw.Table:
    in_1994 = (this.l_shipdate >= "1994-01-01") & (this.l_shipdate < "1995-01-01")
    return (
        read_lines(data, l_quantity=int, l_shipdate=str)
        .filter(in_1994 & (this.l_discount >= 0.05) & (this.l_discount <= 0.07) & (this.l_quantity < 24))
        .reduce(revenue=reducers.sum(PRICE * DISCOUNT) / 1e4)
    )


WORKLOADS = (tpch1, tpch3, tpch5, tpch6)
