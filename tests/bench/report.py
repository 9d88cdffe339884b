"""One table of the engine's figures beside its peers', and the targets that it misses, worst first."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Run
from workloads import WORKLOADS

# How many times as fast as a peer the engine should be.
SPEEDUPS = {"pathway": 10, "dbsp": 2}
# How many times the time of its baseline a variation may take.
SLOWDOWNS = {"large": 12, "wasm": 2, "wasm-large": 2}


@dataclass(frozen=True)
class Case:
    workload: str
    variation: str
    threads: int
    folder: Path
    # By engine. A run that failed or was wrong is None.
    runs: dict[str, Run | None]

    def tables(self) -> list[Any]:
        """The layouts of those that the workload reads."""
        layout = json.loads((self.folder / "layout.json").read_text())
        return [layout[name] for name in WORKLOADS[self.workload].tables or layout]

    def files(self, *, for_pathway: bool = False) -> Iterator[Path]:
        for table in self.tables():
            path = self.folder / table["file"]
            has_copy = for_pathway and "epoch" in table["columns"]
            yield path.with_suffix(f".pathway{path.suffix}") if has_copy else path

    @property
    def baseline(self) -> tuple[str, str]:
        return self.workload, "large" if self.variation == "wasm-large" else "plain"

    def seconds(self, clock: str) -> dict[str, float]:
        return {name: getattr(run, clock) for name, run in self.runs.items() if run}


def misses(case: Case, clock: str, base: float | None) -> Iterator[tuple[float, str]]:
    """Each target that is missed, after the factor by which it is."""
    label, seconds = f"{case.workload} {case.variation}", case.seconds(clock)
    if base and (most := SLOWDOWNS.get(case.variation)) and (ratio := seconds["engine"] / base) > most:
        yield ratio / most, f"{label} takes {ratio:.1f} times its baseline, not {most}"
    for name, least in SPEEDUPS.items():
        if name in seconds and (ratio := seconds[name] / seconds["engine"]) < least:
            yield least / ratio, f"{label} is {ratio:.1f} times as fast as {name}, not {least}"


def summarise(cases: list[Case], clock: str) -> None:
    """`clock` is `wall` or `cpu`."""
    timed = [(case, run) for case in cases if (run := case.runs["engine"])]
    bases = {(case.workload, case.variation): getattr(run, clock) for case, run in timed}
    peers = [*dict.fromkeys(name for case in cases for name in case.runs if name != "engine")]
    print(f"\n{clock} seconds; in brackets, how many times the engine's")
    print(f"{'workload':<22}{'rows':>10}{'MB':>6}{'engine':>8}{'ns/row':>8}{'/base':>8}{'MiB':>6}", end="")
    print("".join(f"{name:>16}" for name in peers))
    for case, run in timed:
        seconds, base = case.seconds(clock), bases.get(case.baseline)
        ours, rows = seconds["engine"], sum(table["rows"] for table in case.tables())
        megabytes = sum(file.stat().st_size for file in case.files()) / 1e6
        growth = f"{ours / base:.1f}x" if base else ""
        theirs = (f"{seconds[p]:.2f} ({seconds[p] / ours:.1f})" if p in seconds else "" for p in peers)
        print(f"{case.workload:<11}{case.variation:<11}{rows:10}{megabytes:6.0f}{ours:8.3f}", end="")
        print(f"{ours * 1e9 / rows:8.0f}{growth:>8}{run.rss_mib:6.0f}{''.join(t.rjust(16) for t in theirs)}")
    missed = [miss for case, _ in timed for miss in misses(case, clock, bases.get(case.baseline))]
    for _, text in sorted(missed, reverse=True):
        print(f"missed: {text}")
