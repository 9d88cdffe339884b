"""NEXMark's queries 0 to 8."""

WINNING_BIDS = """(
    SELECT auction_id, category, seller, expires, max(price) AS final
    FROM auctions JOIN bids ON auction_id = auction AND bids.date_time BETWEEN auctions.date_time AND expires
    GROUP BY ALL)"""

QUERIES = {
    "nexmark0": "SELECT * EXCLUDE epoch FROM bids",
    "nexmark1": "SELECT auction, bidder, price * 0.908::DOUBLE AS price, date_time, extra FROM bids",
    "nexmark2": "SELECT auction, price FROM bids WHERE auction % 123 = 0",
    "nexmark3": """
        SELECT name, city, state, auction_id AS auction FROM auctions JOIN people ON seller = person_id
        WHERE category = 10 AND state IN ('OR', 'ID', 'CA')""",
    "nexmark4": f"SELECT category, avg(final) AS average FROM {WINNING_BIDS} GROUP BY category",
    "nexmark5": """
        SELECT date_time - date_time % 2000 - back AS start, auction, count(*) AS bids
        FROM bids, range(0, 10000, 2000) AS hops(back) GROUP BY start, auction
        QUALIFY count(*) = max(count(*)) OVER (PARTITION BY start)""",
    "nexmark6": f"""
        SELECT seller, avg(final) AS average FROM (
            FROM {WINNING_BIDS}
            QUALIFY row_number() OVER (PARTITION BY seller ORDER BY expires DESC, auction_id DESC) <= 10
        ) GROUP BY seller""",
    "nexmark7": """
        SELECT auction, bidder, price, date_time, extra FROM bids
        WHERE (date_time // 10000, price) IN (
            SELECT (date_time // 10000, max(price)) FROM bids GROUP BY date_time // 10000)""",
    "nexmark8": """
        SELECT person_id AS person, name, people.date_time // 10000 * 10000 AS start
        FROM people SEMI JOIN auctions
            ON seller = person_id AND auctions.date_time // 10000 = people.date_time // 10000""",
}
