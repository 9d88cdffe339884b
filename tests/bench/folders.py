"""Where each input lies under the work directory. It is generated when first asked for."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import KIT, call, once, tool
from workloads import VARIATIONS, WORKLOADS

GENERATOR = [KIT / "gen.py", KIT / "workloads.py", *KIT.glob("inputs/*.py")]


@dataclass(frozen=True)
class Folders:
    work: Path
    seed: int
    scale: float

    def input(self, workload: str, variation: str = "plain") -> Path:
        dataset, scale = WORKLOADS[workload].dataset, self.scale * VARIATIONS[variation].size
        plain = self.work / "data" / f"{dataset}-seed{self.seed}-scale{scale:g}"
        self.generate(dataset, plain, f"--seed={self.seed}", f"--scale={scale}")
        if not VARIATIONS[variation].rewrites:
            return plain
        varied = plain.with_name(f"{plain.name}-{variation}")
        self.generate(dataset, varied, "--vary", variation, plain)
        return varied

    def generate(self, dataset: str, folder: Path, *options: str | Path) -> None:
        def afresh() -> None:
            shutil.rmtree(folder, ignore_errors=True)
            call(*tool(self.work, "gen.py"), dataset, folder, *options)

        once(folder / "generated", GENERATOR, afresh)

    def add_pathway_streams(self, workload: str, folder: Path) -> None:
        command = [*tool(self.work, "gen.py"), WORKLOADS[workload].dataset, str(folder), "--pathway"]
        once(folder / "generated-for-pathway", GENERATOR, lambda: call(*command))
