"""How Rillway's costs change with size: `operators` times each one, and `memory` follows long streams."""

import argparse
import subprocess
import sys
from pathlib import Path

from harness import KIT, Run, call, measure, once, tool

SCALING = KIT / "scaling"
UPDATES = 10_000


def generate(work: Path, kind: str, rows: int) -> Path:
    folder = work / "data" / f"{kind}-{rows}"
    command = [*tool(work, "scaling/data.py"), kind, str(folder), str(rows), str(UPDATES)]
    once(folder / "generated", [SCALING / "data.py"], lambda: call(*command))
    return folder


def rillway(args: argparse.Namespace, script: str, *arguments: str | Path) -> tuple[Run, str]:
    log = args.work / "out" / "scale.log"
    log.parent.mkdir(exist_ok=True)
    command = [args.rillway, "run", SCALING / script, "--threads", args.threads, "--", *arguments]
    run = measure(list(map(str, command)), log)
    if run.exit_code != 0:
        sys.exit(f"{arguments[0]} failed:\n{log.read_text()}")
    return run, log.read_text()


def operators(args: argparse.Namespace) -> None:
    sizes = args.rows or [10_000, 1_000_000]
    folders = [generate(args.work, "tables", rows) for rows in sizes]
    names = subprocess.check_output([args.rillway, "run", SCALING / "operators.js"], text=True).split()
    print(f"{'rows':<24}" + "".join(f"{rows:>30,}" for rows in sizes))
    print(f"{'case':<24}" + f"{'load ns/row':>13}{'update µs':>11}{'MiB':>6}" * len(sizes))
    for name in (name for name in names if not args.case or {name, name.split("/")[0]} & {*args.case}):
        line = f"{name:<24}"
        for rows, folder in zip(sizes, folders, strict=True):
            run, printed = rillway(args, "operators.js", name, folder, str(UPDATES))
            load, updates = map(float, printed.splitlines()[-1].split())
            line += f"{load * 1e6 / rows:13.0f}{updates * 1e3 / (UPDATES - 1):11.1f}{run.rss_mib:6.0f}"
        print(line, flush=True)


def memory(args: argparse.Namespace) -> None:
    sizes = args.rows or [10_000_000, 100_000_000]
    files = [generate(args.work, "events", rows) / "events.csv" for rows in sizes]
    print(f"{'events':<12}" + "".join(f"{rows:>20,}" for rows in sizes))
    print(f"{'case':<12}" + f"{'CPU s':>10}{'RSS MiB':>10}" * len(sizes) + f"{'growth':>10}")
    for name in args.case or ("windows", "interval", "asof", "chunks"):
        runs = [rillway(args, "endless.js", name, file)[0] for file in files]
        figures = "".join(f"{run.cpu:10.1f}{run.rss_mib:10.1f}" for run in runs)
        print(f"{name:<12}{figures}{runs[-1].rss_mib / runs[0].rss_mib - 1:10.0%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=("operators", "memory"))
    parser.add_argument("--work", type=Path, required=True, help="directory for installs and data")
    parser.add_argument("--rillway", required=True, help="the command to measure")
    parser.add_argument("--case", nargs="+", help="names, or families such as reduce; default: all")
    parser.add_argument("--rows", nargs="+", type=int, help="the sizes to compare")
    parser.add_argument("--threads", default="1")
    args = parser.parse_args()
    args.work = args.work.resolve()
    args.work.mkdir(parents=True, exist_ok=True)
    (operators if args.suite == "operators" else memory)(args)


if __name__ == "__main__":
    main()
