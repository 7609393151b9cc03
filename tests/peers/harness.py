"""What the jobs share: running programs, reading rasters and recording results."""

import json
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

HERE = Path(__file__).resolve().parent
QUICK_SIDE = 257

Json = dict[str, Any]
T = TypeVar("T")


class Failed(Exception):
    """A program failed, or its output is wrong."""


class Skipped(Exception):
    """A job needs a program that is absent."""


@dataclass
class Result:
    peer: str
    peer_ms: float | None = None
    orogen_ms: float | None = None
    measured: Json = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def check(self, name: str, value: float, low: float = -np.inf, high: float = np.inf) -> None:
        """Records a figure, and a fault unless it lies from `low` to `high`."""
        self.measured[name] = float(value)
        if not low <= value <= high:
            self.faults.append(f"{name} is {value:.6g}, outside {low:.6g} to {high:.6g}")


@dataclass(frozen=True)
class Bench:
    """One job's setting. Programs run in `folder`, which is the job's own."""

    orogen: Path
    peers: Path
    folder: Path
    quick: bool

    def side(self, full: int) -> int:
        return QUICK_SIDE if self.quick else full

    def terrain(self, full: int) -> Path:
        return self.peers / f"t{self.side(full)}.tif"

    def run(self, *command: object, stdin: str = "") -> str:
        words = [str(word) for word in command]
        done = subprocess.run(words, cwd=self.folder, input=stdin, capture_output=True, text=True, check=False)
        if done.returncode:
            output = (done.stdout + done.stderr).strip()[-2000:]
            raise Failed(f"{' '.join(words)} exited with {done.returncode}: {output}")
        return done.stdout

    def script(self, commands: Sequence[Json], *options: str) -> list[Json]:
        """Runs an Orogen script, and returns each command's report."""
        text = "\n".join(json.dumps(command, default=str) for command in commands)
        output = self.run(self.orogen, "run", "-", "--json", *options, stdin=text)
        return [json.loads(line) for line in output.splitlines()]

    def export_small_mesh(self, path: str) -> None:
        """Writes every vertex of an uneven, oblong terrain to `path`, and its heights to `heights.tif`."""
        grid = {"op": "new", "columns": 65, "rows": 33}
        hills = {"op": "generate", "method": "fbm", "wavelength": 32, "height": 8}
        self.script([grid, hills, export("heights.tif"), export(path, max_error=0)])

    def read(self, path: Path | str) -> np.ndarray:
        """A raster's first band, as GDAL reads it."""
        self.run("gdal_translate", "-q", "-b", 1, "-of", "ENVI", "-ot", "Float32", path, "band.raw")
        header = dict(re.findall(r"(\w+) *= *(\d+)", (self.folder / "band.hdr").read_text()))
        return np.fromfile(self.folder / "band.raw", np.float32).reshape(-1, int(header["samples"])).astype(np.float64)


def export(path: str, **options: object) -> Json:
    return {"op": "export", "path": path, **options}


def reports_of(op: str, reports: Sequence[Json]) -> list[Json]:
    return [report for report in reports if report["op"] == op]


def median_ms(reports: Sequence[Json]) -> float:
    return statistics.median(report["ms"] for report in reports)


def timed(work: Callable[[], T], runs: int) -> tuple[float, T]:
    """The median time in milliseconds, and what the last run returned."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        value = work()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times), value
