"""The basic and the temporal workloads."""

from pathlib import Path

import pathway as pw
from pathway import reducers, this
from reading import read


def wordcount(data: Path) -> pw.Table:
    counts = read(data, "words", word=str).groupby(this.word).reduce(this.word, count=reducers.count())
    # Its CSV writer would spell a null as None.
    return counts.with_columns(word=pw.coalesce(this.word, ""))


def groupby(data: Path) -> pw.Table:
    sales = read(data, "sales", key=int, amount=float, qty=int)
    return (
        sales.filter(this.qty > 0)
        .groupby(this.key)
        .reduce(
            this.key,
            count=reducers.count(),
            total=reducers.sum(this.amount * this.qty),
            max_qty=reducers.max(this.qty),
        )
    )


def join(data: Path) -> pw.Table:
    orders = read(data, "orders", customer_id=int, amount=int)
    customers = read(data, "customers", customer_id=int, region=str)
    return (
        orders.join(customers, orders.customer_id == customers.customer_id)
        .select(customers.region, orders.amount)
        .groupby(this.region)
        .reduce(this.region, count=reducers.count(), total=reducers.sum(this.amount))
    )


def churn(data: Path) -> pw.Table:
    items = read(data, "items", ("item_id",), item_id=int, product_id=int, amount=int)
    products = read(data, "products", product_id=int, category=int)
    return (
        items.join(products, items.product_id == products.product_id)
        .select(products.category, items.amount)
        .groupby(this.category)
        .reduce(
            this.category,
            total=reducers.sum(this.amount),
            count=reducers.count(),
            min_amount=reducers.min(this.amount),
        )
    )


def windows(data: Path) -> pw.Table:
    events = read(data, "events", sensor=int, t=int, value=int)
    return events.windowby(
        events.t, window=pw.temporal.sliding(hop=20, duration=60), instance=events.sensor
    ).reduce(
        sensor=this._pw_instance,
        start=this._pw_window_start,
        count=reducers.count(),
        total=reducers.sum(this.value),
        max_value=reducers.max(this.value),
    )


def pagerank(data: Path) -> pw.Table:
    edges = read(data, "edges", src=int, dst=int)
    sources = edges.groupby(this.src).reduce(vertex=this.src, degree=reducers.count())
    vertices = edges.groupby(this.dst).reduce(vertex=this.dst, degree=0).update_rows(sources)
    links = edges.select(u=vertices.pointer_from(this.src), v=vertices.pointer_from(this.dst))
    base = vertices.with_columns(rank=150_000)
    ranks = vertices.with_columns(rank=1_000_000)
    for _ in range(5):
        shares = ranks.filter(this.degree > 0).select(share=this.rank * 85 // (this.degree * 100))
        inflows = (
            links.select(links.v, share=shares.ix(links.u).share)
            .groupby(id=this.v)
            .reduce(rank=reducers.sum(this.share) + 150_000)
        )
        ranks = base.update_cells(inflows.promise_universe_is_subset_of(base))
    return ranks.select(this.vertex, this.rank)


def components(data: Path) -> pw.Table:
    edges = read(data, "edges", ("u", "v"), u=int, v=int)
    arcs = edges.select(this.u, this.v).concat_reindex(edges.select(u=this.v, v=this.u))
    seeds = arcs.groupby(this.u).reduce(vertex=this.u, label=this.u)

    def spread(labels: pw.Table, arcs: pw.Table, seeds: pw.Table) -> pw.Table:
        offers = arcs.join(labels, arcs.u == labels.vertex).select(vertex=arcs.v, label=labels.label)
        pw.universes.promise_are_pairwise_disjoint(offers, seeds)
        return offers.concat(seeds).groupby(this.vertex).reduce(this.vertex, label=reducers.min(this.label))

    return pw.iterate(spread, labels=pw.iterate_universe(seeds), arcs=arcs, seeds=seeds)


def cutoff(data: Path) -> pw.Table:
    events = read(data, "events", sensor=int, t=int, value=int)
    return events.windowby(
        events.t,
        window=pw.temporal.sliding(hop=20, duration=60),
        instance=events.sensor,
        behavior=pw.temporal.common_behavior(delay=50, cutoff=5),
    ).reduce(
        sensor=this._pw_instance,
        start=this._pw_window_start,
        count=reducers.count(),
        total=reducers.sum(this.value),
    )


def sessions(data: Path) -> pw.Table:
    events = read(data, "events", sensor=int, t=int, value=int)
    return events.windowby(
        events.t, window=pw.temporal.session(max_gap=10_000), instance=events.sensor
    ).reduce(
        sensor=this._pw_instance,
        start=this._pw_window_start,
        last=this._pw_window_end,
        count=reducers.count(),
        total=reducers.sum(this.value),
    )


def sides(data: Path) -> tuple[pw.Table, pw.Table]:
    events = read(data, "events", side=int, sensor=int, t=int, value=int)
    return events.filter(this.side == 0), events.filter(this.side == 1)


def interval(data: Path) -> pw.Table:
    left, right = sides(data)
    return left.interval_join(
        right, left.t, right.t, pw.temporal.interval(-10_000, 10_000), left.sensor == right.sensor
    ).select(left_t=left.t, right_t=right.t, total=left.value + right.value)


def asof(data: Path) -> pw.Table:
    left, right = sides(data)
    return left.asof_join(right, left.t, right.t, left.sensor == right.sensor, how=pw.JoinMode.LEFT).select(
        left_t=left.t, right_t=pw.coalesce(right.t, -1), total=left.value + pw.coalesce(right.value, 0)
    )


def nearby(data: Path) -> pw.Table:
    left, right = sides(data)
    return left.interval_join(right, left.t, right.t, pw.temporal.interval(-10, 10)).select(
        left_t=left.t, right_t=right.t, total=left.value + right.value
    )


WORKLOADS = (
    wordcount,
    groupby,
    join,
    churn,
    windows,
    pagerank,
    components,
    cutoff,
    sessions,
    interval,
    asof,
    nearby,
)
