"""What the kit runs: each workload, the data set that it reads, and the variations of that data."""

from dataclasses import dataclass, field

FIRST_EPOCH = 2

# A table's name and one of its columns.
Column = tuple[str, str]


@dataclass(frozen=True)
class Dataset:
    """What the variations have to know about a generator's tables."""

    # What the workloads group or join by, and the column that it refers to.
    key: Column | None = None
    refers: Column | None = None
    # The integer that a long plan starts from.
    chained: Column | None = None
    nullable: tuple[str, ...] = ()
    # Text that a query compares with a literal, and that no variation may change.
    codes: tuple[str, ...] = ()
    # What identifies a row, in the tables that have deletions.
    ids: dict[str, tuple[str, ...]] = field(default_factory=dict)
    has_text: bool = False
    is_stream: bool = True


SENSORS = Dataset(key=("events", "sensor"), chained=("events", "t"), nullable=("value",))
# With one hot sensor the pairs would grow as the square of the input, and with distinct ones there are none.
PAIRS = Dataset(chained=("events", "t"), nullable=("value",))

DATASETS = {
    "wordcount": Dataset(key=("words", "word"), nullable=("word",), has_text=True, is_stream=False),
    "groupby": Dataset(
        key=("sales", "key"),
        chained=("sales", "key"),
        nullable=("category", "amount"),
        has_text=True,
        is_stream=False,
    ),
    "join": Dataset(
        key=("orders", "customer_id"),
        refers=("customers", "customer_id"),
        chained=("orders", "customer_id"),
        nullable=("amount", "name", "region"),
        has_text=True,
        is_stream=False,
    ),
    "churn": Dataset(
        key=("items", "product_id"),
        refers=("products", "product_id"),
        chained=("items", "product_id"),
        nullable=("amount",),
        ids={"items": ("item_id",)},
    ),
    "windows": SENSORS,
    "pagerank": Dataset(key=("edges", "src"), chained=("edges", "src"), is_stream=False),
    "components": Dataset(chained=("edges", "u"), ids={"edges": ("u", "v")}),
    "sessions": SENSORS,
    "interval": PAIRS,
    "asof": SENSORS,
    "nearby": PAIRS,
    "bids": Dataset(
        key=("bids", "auction"),
        refers=("auctions", "auction_id"),
        chained=("bids", "auction"),
        nullable=("bidder", "channel", "url", "extra", "description", "reserve"),
        has_text=True,
    ),
    "sellers": Dataset(
        key=("auctions", "seller"),
        refers=("people", "person_id"),
        chained=("auctions", "seller"),
        nullable=("name", "email", "credit_card", "city", "extra", "description", "reserve"),
        codes=("state",),
        has_text=True,
    ),
    "tpch": Dataset(
        key=("orders", "o_custkey"),
        refers=("customer", "c_custkey"),
        chained=("lineitem", "l_orderkey"),
        nullable=("l_discount", "l_tax", "l_linestatus", "l_shipmode", "l_comment", "o_clerk", "o_comment"),
        codes=("c_mktsegment", "r_name"),
        ids={"orders": ("o_orderkey",), "lineitem": ("l_orderkey", "l_linenumber")},
        has_text=True,
    ),
}


@dataclass(frozen=True)
class Workload:
    dataset: str
    # The tables that it reads, if not all.
    tables: tuple[str, ...] = ()
    # Whether it groups or joins by its data set's key.
    keyed: bool = True


BASIC = ("wordcount", "groupby", "join", "churn", "windows", "pagerank", "components")
TEMPORAL = ("cutoff", "sessions", "interval", "asof", "nearby")
NEXMARK = {
    "nexmark0": Workload("bids", ("bids",), keyed=False),
    "nexmark1": Workload("bids", ("bids",), keyed=False),
    "nexmark2": Workload("bids", ("bids",), keyed=False),
    "nexmark3": Workload("sellers"),
    "nexmark4": Workload("bids"),
    "nexmark5": Workload("bids", ("bids",)),
    "nexmark6": Workload("bids"),
    "nexmark7": Workload("bids", ("bids",), keyed=False),
    "nexmark8": Workload("sellers"),
}
TPCH = {
    "tpch1": Workload("tpch", ("lineitem",), keyed=False),
    "tpch3": Workload("tpch", ("customer", "orders", "lineitem")),
    "tpch5": Workload("tpch"),
    "tpch6": Workload("tpch", ("lineitem",), keyed=False),
}
WORKLOADS = {name: Workload("windows" if name == "cutoff" else name) for name in BASIC + TEMPORAL}
WORKLOADS |= NEXMARK | TPCH

# Names that stand for several workloads.
SUITES = {
    "basic": BASIC,
    "temporal": TEMPORAL,
    "nexmark": (*NEXMARK,),
    "tpch": (*TPCH,),
    "all": (*WORKLOADS,),
}


@dataclass(frozen=True)
class Variation:
    # Multiplies the scale. Where a variation makes a row cost far more, there are fewer.
    size: float = 1
    # Whether `inputs/vary.py` has a function of this name that changes the data.
    rewrites: bool = True
    # Whether Rillway runs in Node, which has one thread, in place of the command.
    in_node: bool = False


VARIATIONS = {
    "plain": Variation(rewrites=False),
    "wasm": Variation(rewrites=False, in_node=True),
    "large": Variation(size=10, rewrites=False),
    "wasm-large": Variation(size=10, rewrites=False, in_node=True),
    "hot": Variation(),
    "distinct": Variation(),
    "strings": Variation(),
    "wide": Variation(size=0.1),
    "nulls": Variation(),
    "quoted": Variation(),
    "nested": Variation(),
    "trickle": Variation(size=0.1),
    "plan": Variation(size=0.05),
}


def applies(variation: str, workload: str) -> bool:
    dataset = DATASETS[WORKLOADS[workload].dataset]
    keyed = WORKLOADS[workload].keyed and dataset.key is not None
    return {
        "hot": keyed,
        "distinct": keyed,
        "strings": dataset.has_text,
        "nulls": bool(dataset.nullable),
        "quoted": workload != "wordcount",  # Its input is JSON.
        "trickle": dataset.is_stream,
        "plan": dataset.chained is not None,
    }.get(variation, True)
