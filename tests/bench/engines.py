"""The peers: how each is installed, and which workloads and variations it has."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import KIT, call, copy_sources, python_with, tool
from workloads import BASIC, VARIATIONS, WORKLOADS

ARGUMENTS = ("{workload}", "{input}", "{output}", "{threads}")

# Rillway in Node, with the command's pipelines.
WASM = ["node", "--no-warnings", str(KIT / "rillway" / "{workload}.js"), "{input}", "{output}"]

DBSP_QUERIES = (
    "nexmark1",
    "nexmark3",
    "nexmark4",
    "nexmark5",
    "nexmark7",
    "nexmark8",
    "tpch1",
    "tpch3",
    "tpch5",
    "tpch6",
)


def pathway(work: Path) -> list[str]:
    source = KIT / "peers" / "pathway"
    return [*python_with(source / "requirements.txt", work / "venv-pathway"), str(source / "main.py")]


def rust(work: Path, name: str) -> list[str]:
    for folder in ("common", name):
        copy_sources(KIT / "peers" / folder, work / "build" / folder)
    crate = work / "build" / name
    call("cargo", "build", "--release", "--quiet", "--target-dir", "target", cwd=crate)
    return [str(crate / "target" / "release" / f"bench-{name}")]


@dataclass(frozen=True)
class Peer:
    set_up: Callable[[Path], list[str]]
    workloads: tuple[str, ...]
    variations: tuple[str, ...] = ("plain",)


NATIVE = tuple(name for name, variation in VARIATIONS.items() if not variation.in_node)
PEERS = {
    "pathway": Peer(pathway, (*WORKLOADS,), tuple(name for name in NATIVE if name != "large")),
    "dd": Peer(lambda work: rust(work, "dd"), BASIC),
    "dd-prio": Peer(lambda work: ["env", "SMALL_LABELS_FIRST=1", *rust(work, "dd")], ("components",)),
    "dbsp": Peer(lambda work: rust(work, "dbsp"), BASIC[:-1] + DBSP_QUERIES, NATIVE),
    "duckdb": Peer(lambda work: tool(work, "queries.py"), ("wordcount", "groupby", "join", "pagerank")),
}
