"""NEXMark's auction site: of every 50 events one is a person, three are auctions and 46 are bids.

The stream has 100 epochs of one second each, and times are milliseconds since 1970.
"""

from pathlib import Path

from workloads import FIRST_EPOCH

from inputs.draws import Scaled, connect, prose

EPOCHS = 100
START = 1_735_689_600_000
OPEN_AUCTIONS, ACTIVE_PEOPLE = 100, 1_000
FIRST_NAMES = ["Peter", "Paul", "Luke", "John", "Saul", "Vicky", "Kate", "Julie", "Sarah", "Deiter", "Walter"]
LAST_NAMES = ["Shultz", "Abrams", "Spencer", "White", "Bartels", "Walton", "Smith", "Jones", "Noris"]
CITIES = ["Phoenix", "Los Angeles", "San Francisco", "Boise", "Portland", "Bend", "Redmond", "Seattle"]
STATES = ["AZ", "CA", "ID", "OR", "WA", "WY"]
CHANNELS = ["Google", "Facebook", "Baidu", "Apple"]


def events(rounds: int, first: int, count: int) -> str:
    """One kind of event, which has `count` places from `first` in each round of 50. `n` numbers them."""
    return f"""(
        SELECT n, n // {count} AS round,
            (round * 50 + {first} + n % {count}) * {EPOCHS * 20} // {rounds} AS ms,
            {FIRST_EPOCH} + ms // 1000 * 2 AS epoch, {START} + ms AS date_time
        FROM range({rounds * count}) AS numbers(n))"""


def recent(name: str, newest: str, among: int, hot_in_four: int) -> str:
    """A recent id: often the hot one, which changes with every hundredth."""
    cold = f"greatest(0, {newest} - draw(n, '{name}', {among}))"
    return f"if(draw(n, 'hot {name}', 4) < {hot_in_four}, ({newest}) // 100 * 100, {cold})"


def price(name: str) -> str:
    """Cents, from one dollar to a million, with each order of magnitude as likely."""
    return f"round(10 ** (2 + draw(n, '{name}', 6000000) / 1e6))::BIGINT"


def people(rounds: int) -> str:
    # The first person is the key of the variation `hot`, and has to pass the filter of query 3.
    return f"""
        SELECT epoch, n AS person_id,
            pick(n, 'first', {FIRST_NAMES}) || ' ' || pick(n, 'last', {LAST_NAMES}) AS name,
            word(n, 'user') || n || '@' || word(n, 'host') || '.example' AS email,
            concat_ws(' ', {", ".join(f"digits(n, 'card{part}', 4)" for part in range(4))}) AS credit_card,
            pick(n, 'city', {CITIES}) AS city, if(n = 0, 'OR', pick(n, 'state', {STATES})) AS state,
            date_time, {prose("n", "person", 12)} AS extra
        FROM {events(rounds, 0, 1)}"""


def auctions(rounds: int) -> str:
    # On average an auction lasts until `OPEN_AUCTIONS` more have begun.
    longest = max(1, 2 * OPEN_AUCTIONS * EPOCHS * 1000 // (3 * rounds))
    return f"""
        SELECT epoch, n AS auction_id, {prose("n", "item", 3)} AS item_name,
            {prose("n", "about", 14)} AS description,
            {price("initial")} AS initial_bid, initial_bid + {price("reserve")} AS reserve, date_time,
            date_time + 1 + draw(n, 'length', {longest}) AS expires,
            {recent("seller", "round", ACTIVE_PEOPLE, 3)} AS seller, 10 + draw(n, 'category', 5) AS category,
            {prose("n", "auction", 8)} AS extra
        FROM {events(rounds, 1, 3)}"""


def bids(rounds: int) -> str:
    return f"""
        SELECT epoch, {recent("auction", "round * 3 + 2", OPEN_AUCTIONS, 2)} AS auction,
            {recent("bidder", "round", ACTIVE_PEOPLE, 3)} AS bidder, {price("bid")} AS price,
            if(draw(n, 'known', 2) = 0, pick(n, 'channel', {CHANNELS}), 'channel-' || digits(n, 'other', 4))
                AS channel,
            'https://auctions.example/' || word(n, 'path') || '/item.htm?query=' || digits(n, 'query', 5)
                AS url,
            date_time, {prose("n", "bid", 6)} AS extra
        FROM {events(rounds, 4, 46)}"""


def write_bids(out: Path, seed: int, scaled: Scaled) -> None:
    """The auctions and bids among a million events."""
    for table in (auctions, bids):
        connect(seed).sql(table(scaled(20_000))).write_csv(str(out / f"{table.__name__}.csv"))


def write_sellers(out: Path, seed: int, scaled: Scaled) -> None:
    """The people and auctions among ten million events."""
    for table in (people, auctions):
        connect(seed).sql(table(scaled(200_000))).write_csv(str(out / f"{table.__name__}.csv"))
