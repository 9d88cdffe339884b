"""The basic and the temporal workloads, but for `components`."""


def pagerank(steps: int) -> str:
    rounds = "".join(
        f""", ranks{step + 1} AS (
            SELECT vertex, (150000 + coalesce(inflow, 0))::BIGINT AS rank
            FROM vertices LEFT JOIN (
                SELECT dst AS vertex, sum(share) AS inflow
                FROM links JOIN (
                    SELECT src, rank * 85 // (degree * 100) AS share
                    FROM ranks{step} JOIN degrees ON vertex = src
                ) USING (src)
                GROUP BY dst
            ) USING (vertex))"""
        for step in range(steps)
    )
    return f"""
        WITH links AS MATERIALIZED (FROM edges),
        degrees AS MATERIALIZED (SELECT src, count(*) AS degree FROM links GROUP BY src),
        vertices AS MATERIALIZED (SELECT src AS vertex FROM degrees UNION SELECT dst FROM links),
        ranks0 AS (SELECT vertex, 1000000 AS rank FROM vertices){rounds}
        FROM ranks{steps}"""


def pairs_within(reach: int, on: str) -> str:
    return f"""
        SELECT l.t AS left_t, r.t AS right_t, l.value + r.value AS total
        FROM (FROM events WHERE side = 0) l JOIN (
            SELECT *, t // {reach} + unnest([-1, 0, 1]) AS near FROM events WHERE side = 1
        ) r ON l.t // {reach} = r.near {on} WHERE abs(r.t - l.t) <= {reach}"""


QUERIES = {
    "wordcount": "SELECT word, count(*) AS count FROM words GROUP BY word",
    "groupby": """
        SELECT key, count(*) AS count, sum(amount * qty) AS total, max(qty) AS max_qty
        FROM sales WHERE qty > 0 GROUP BY key""",
    "join": """
        SELECT region, count(*) AS count, sum(amount) AS total
        FROM orders JOIN customers USING (customer_id) GROUP BY region""",
    "churn": """
        SELECT category, sum(amount) AS total, count(*) AS count, min(amount) AS min_amount
        FROM items JOIN products USING (product_id) GROUP BY category""",
    "windows": """
        SELECT sensor, t - t % 20 - back AS start, count(*) AS count, sum(value) AS total,
            max(value) AS max_value
        FROM events, (VALUES (0), (20), (40)) AS hops(back) GROUP BY ALL""",
    "pagerank": pagerank(steps=5),
    "cutoff": """
        SELECT sensor, t - t % 20 - back AS start, count(*) AS count, sum(value) AS total
        FROM events JOIN (
            SELECT epoch,
                max(max(t)) OVER (ORDER BY epoch ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS seen
            FROM events GROUP BY epoch
        ) USING (epoch), (VALUES (0), (20), (40)) AS hops(back)
        WHERE seen IS NULL OR t - t % 20 - back + 65 > seen GROUP BY ALL""",
    "sessions": """
        SELECT sensor, min(t) AS start, max(t) AS last, count(*) AS count, sum(value) AS total
        FROM (
            SELECT *, count(*) FILTER (gap >= 10000) OVER (PARTITION BY sensor ORDER BY t) AS session
            FROM (SELECT *, t - lag(t) OVER (PARTITION BY sensor ORDER BY t) AS gap FROM events)
        ) GROUP BY sensor, session""",
    "interval": pairs_within(10_000, "AND l.sensor = r.sensor"),
    "asof": """
        SELECT l.t AS left_t, coalesce(r.t, -1) AS right_t, l.value + coalesce(r.value, 0) AS total
        FROM (FROM events WHERE side = 0) l
        ASOF LEFT JOIN (FROM events WHERE side = 1) r ON l.sensor = r.sensor AND l.t >= r.t""",
    "nearby": pairs_within(10, ""),
}
