"""What every benchmark needs: installing, preparing once, and measuring a process."""

import hashlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

KIT = Path(__file__).resolve().parent


def call(*command: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(command, cwd=cwd, check=True, stdout=sys.stderr)


def digest(sources: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(source.read_bytes() for source in sorted(sources))).hexdigest()


def once(stamp: Path, sources: Iterable[Path], prepare: Callable[[], None]) -> None:
    """Call `prepare` unless it has already succeeded for this version of the sources."""
    version = digest(sources)
    if not stamp.exists() or stamp.read_text() != version:
        prepare()
        stamp.write_text(version)


def lines_file(path: Path, header: str, lines: Iterable[str]) -> Path:
    """Write the file unless it is there. A draft keeps an interrupted run from leaving half of it."""
    if not path.exists():
        draft = path.with_suffix(".draft")
        with draft.open("w") as file:
            file.writelines(f"{line}\n" for line in chain([header], lines))
        draft.rename(path)
    return path


def copy_sources(source: Path, target: Path) -> None:
    """Copy changed files only, so that builds stay fresh, and leave the copies writable."""
    for file in filter(Path.is_file, source.rglob("*")):
        copy = target / file.relative_to(source)
        if not copy.exists() or copy.read_bytes() != file.read_bytes():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def python_with(requirements: Path, venv: Path) -> list[str]:
    python = venv / "bin" / "python"

    def install() -> None:
        call(sys.executable, "-m", "venv", venv)
        call(python, "-m", "pip", "install", "--quiet", "-r", requirements)

    once(venv / "installed", [requirements], install)
    return [str(python), "-B"]


def tool(work: Path, script: str) -> list[str]:
    return [*python_with(KIT / "requirements.txt", work / "venv"), str(KIT / script)]


@dataclass(frozen=True)
class Run:
    wall: float
    cpu: float
    rss_mib: float
    load: float
    exit_code: int


def warm(files: Iterable[Path]) -> None:
    """Read the files, so that the next program finds them in memory."""
    for path in files:
        with path.open("rb", buffering=0) as file:
            while file.read(1 << 20):
                pass


def measure(command: list[str], log: Path) -> Run:
    load = os.getloadavg()[0]
    with log.open("w") as file:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=file, stderr=file)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    rss_mib = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(wall, usage.ru_utime + usage.ru_stime, rss_mib, load, process.returncode)
