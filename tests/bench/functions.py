"""What a user function adds to each row, in Rillway and in Pathway, and how long a trivial pipeline takes."""

import argparse
import functools
import sys
from dataclasses import dataclass
from pathlib import Path

from engines import pathway
from harness import KIT, lines_file, measure

PROBE = KIT.parent / "components" / "probe" / "probe.wasm"
ASYNC_CALLS = 10_000


@dataclass(frozen=True)
class Bench:
    work: Path
    rillway: Path
    repeat: int

    def data(self, rows: int) -> Path:
        lines = (f"{n},word{n % 9973:04}" for n in range(rows))
        return lines_file(self.work / f"functions-{rows}.csv", "n,word", lines)

    def timed(self, before: list[str], rows: int, after: list[str], repeat: int) -> tuple[float, int]:
        """The best wall time, and the total that the program wrote."""
        output, log = self.work / "functions.csv", self.work / "functions.log"
        runs = [measure([*before, str(self.data(rows)), str(output), *after], log) for _ in range(repeat)]
        if any(run.exit_code for run in runs):
            sys.exit(f"a run failed, see {log}")
        changes = [line.replace('"', "").split(",") for line in output.read_text().splitlines()[1:]]
        return min(run.wall for run in runs), sum(int(total) * int(diff) for total, _, diff in changes)

    def ours(self, name: str, rows: int, threads: int = 1) -> tuple[float, int]:
        script = KIT / "functions" / "pipeline.js"
        command = [str(self.rillway), "run", str(script), f"--threads={threads}", "--", name]
        return self.timed(command, rows, [str(PROBE)], self.repeat)

    def peer(self, name: str, rows: int) -> tuple[float, int]:
        python = pathway(self.work)[:-1]
        return self.timed([*python, str(KIT / "functions" / "peer.py"), name], rows, [], 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--rillway", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeat", type=int, default=5, help="report the best of this many runs")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.work.resolve(), args.rillway, args.repeat)
    ours, peer = functools.cache(bench.ours), functools.cache(bench.peer)

    def peer_seconds(name: str, rows: int) -> float:
        seconds, total = peer(name.split()[1], rows)
        if total != ours(name, rows)[1]:
            sys.exit(f"{name}: Rillway's total is not Pathway's")
        return seconds

    print(f"{'ns added to a row':<20}{'Rillway':>9}{'Pathway':>9}")
    for name in ("component int", "component string", "component heavy", "inline int", "inline string"):
        base = "none string" if "string" in name else "none int"
        few = args.rows // 10 if "heavy" in name else args.rows
        added = (ours(name, args.rows)[0] - ours(base, args.rows)[0]) / args.rows
        added_by_peer = (peer_seconds(name, few) - peer(base, few)[0]) / few
        print(f"{name:<20}{added * 1e9:9.1f}{added_by_peer * 1e9:9.0f}", flush=True)
    one, two = ours("component heavy", args.rows)[0], ours("component heavy", args.rows, 2)[0]
    print(f"component heavy on two threads: {one / two:.2f} times as fast")
    waited, peer_waited = ours("inline async", ASYNC_CALLS)[0], peer_seconds("inline async", ASYNC_CALLS)
    print(f"{ASYNC_CALLS} calls of 50 ms at capacity 1000: {waited:.2f} s, Pathway {peer_waited:.2f} s")
    print(f"one row, whole process: {ours('none int', 1, 2)[0] * 1e3:.1f} ms", end="")
    print(f", with a component {ours('component int', 1, 2)[0] * 1e3:.1f} ms", end="")
    print(f", Pathway {peer('none int', 1)[0] * 1e3:.0f} ms")


if __name__ == "__main__":
    main()
