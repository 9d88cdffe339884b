"""What a checkpoint every second costs, and how long 10 million keys take to recover."""

import argparse
import json
import shutil
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from folders import Folders
from harness import KIT, lines_file, measure

KEYS = 10_000_000
SUMS = """
import * as rw from "rillway";
const { count, sum } = rw.reducers;
const rows = rw.io.csv.read(rw.args[0], { schema: { key: "int", n: "int" }, mode: "static" });
rw.io.null.write(rows.groupBy("key").reduce((r) => ({ key: r.key, rows: count(), n: sum(r.n) })));
await rw.run();
"""


@dataclass(frozen=True)
class Bench:
    work: Path
    rillway: Path
    repeat: int

    @property
    def state(self) -> Path:
        return self.work / "checkpoints-state"

    def durable(self, script: str, interval: str = "1s") -> str:
        options = {"persistence": {"path": str(self.state), "interval": interval}}
        return script.replace("rw.run()", f"rw.run({json.dumps(options)})")

    def seconds(self, script: str, threads: int, data: Path, *, fresh: bool = True) -> float:
        path, output, log = (self.work / f"checkpoints.{suffix}" for suffix in ("js", "csv", "log"))
        path.write_text(script)
        if fresh:
            shutil.rmtree(self.state, ignore_errors=True)
            output.unlink(missing_ok=True)
        command = [self.rillway, "run", path, f"--threads={threads}", "--", data, output]
        run = measure([str(word) for word in command], log)
        if run.exit_code:
            sys.exit(f"a run failed, see {log}")
        return run.wall

    def saved(self) -> str:
        objects = list((self.state / "checkpoints").iterdir())
        count = max(int(path.stem) for path in objects if path.suffix == ".manifest")
        return f"{count} checkpoints, {sum(path.stat().st_size for path in objects) / 1e6:.0f} MB kept"

    def cost(self, workload: str, data: Path, threads: int) -> None:
        script = (KIT / "rillway" / f"{workload}.js").read_text()
        shutil.copy(KIT / "rillway" / "input.js", self.work)
        ways = (script, self.durable(script, "1h"), self.durable(script))
        rounds = [[self.seconds(way, threads, data) for way in ways] for _ in range(self.repeat)]
        plain, once, often = (statistics.median(times) for times in zip(*rounds, strict=True))
        print(
            f"{workload}, {threads} threads: {often:.2f} s ({self.saved()}); "
            f"{1 - once / often:.0%} less throughput than with one at the end ({once:.2f} s), "
            f"{1 - plain / often:.0%} less than without persistence ({plain:.2f} s)"
        )

    def recovery(self) -> None:
        """Times the whole process, which finds no new input."""
        lines = (f"{key * 2654435761 % 2**32},{key % 1000}" for key in range(KEYS))
        data = lines_file(self.work / f"keys-{KEYS}.csv", "key,n", lines)
        script = self.durable(SUMS)
        self.seconds(script, 2, data)
        for threads in (1, 2):
            times = [self.seconds(script, threads, data, fresh=False) for _ in range(self.repeat)]
            print(f"{KEYS:,} keys, {threads} threads: {statistics.median(times):.2f} s ({self.saved()})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--rillway", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=10, help="large enough for several checkpoints")
    parser.add_argument("--repeat", type=int, default=5)
    args = parser.parse_args()
    bench = Bench(args.work, args.rillway, args.repeat)
    for workload in ("churn", "windows"):
        data = Folders(args.work.resolve(), args.seed, args.scale).input(workload)
        for threads in (1, 2):
            bench.cost(workload, data, threads)
    bench.recovery()


if __name__ == "__main__":
    main()
