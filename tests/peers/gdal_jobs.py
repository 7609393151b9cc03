"""Whole processes against GDAL's command-line tools. GDAL reads both outputs, and NumPy gives the exact values."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from harness import Bench, Result

WHITE = 65535
INTERIOR = np.s_[1:-1, 1:-1]


def source(bench: Bench) -> tuple[Path, np.ndarray]:
    path = bench.terrain(4097)
    return path, bench.read(path)


def race(bench: Bench, extension: str, gdal: Sequence[object], convert: Sequence[object]) -> Result:
    """Times GDAL's command as it writes `peer.EXTENSION`, then `orogen convert` as it writes `orogen.EXTENSION`."""
    commands = [*gdal, f"peer.{extension}"], [bench.orogen, "convert", *convert, f"orogen.{extension}"]
    options = "-N", "--style=none", "--warmup=1", f"--runs={2 if bench.quick else 5}", "--export-json=times.json"
    bench.run("hyperfine", *options, *(shlex.join(map(str, command)) for command in commands))
    peer, orogen = json.loads((bench.folder / "times.json").read_text())["results"]
    return Result(bench.run("gdal_translate", "--version").split(",")[0], 1e3 * peer["median"], 1e3 * orogen["median"])


def tiff_to_png(bench: Bench) -> Result:
    """The time is set against GDAL's fastest compression, and the size against its default."""
    path, z = source(bench)
    low, high = z.min(), z.max()
    gdal = ["gdal_translate", "-q", "-of", "PNG", "-ot", "UInt16", "-scale", low, high, 0, WHITE, path]
    result = race(bench, "png", [*gdal, "-co", "ZLEVEL=1"], [path, "--out-range", low, high])
    result.peer += " level 1"
    bench.run(*gdal, "default.png")
    size = {stem: (bench.folder / f"{stem}.png").stat().st_size for stem in ("default", "peer", "orogen")}
    result.measured |= {"peer_default_bytes": size["default"], "peer_bytes": size["peer"]}
    result.check("orogen_bytes", size["orogen"], high=1.15 * size["default"])
    exact = (z - low) / (high - low) * WHITE
    for who in "peer", "orogen":
        result.check(f"{who}_error_levels", np.abs(bench.read(f"{who}.png") - exact).max(), high=0.51)
    return result


def png_to_tiff(bench: Bench) -> Result:
    path, z = source(bench)
    low, high, png = z.min(), z.max(), path.with_suffix(".png")
    gdal = ["gdal_translate", "-q", "-ot", "Float32", "-scale", 0, WHITE, low, high, png]
    result = race(bench, "tif", gdal, [png, "--range", low, high])
    for who in "peer", "orogen":
        result.check(
            f"{who}_error_levels", np.abs(bench.read(f"{who}.tif") - z).max() / (high - low) * WHITE, high=0.52
        )
    return result


def to_float_tiff(bench: Bench, name: str, options: str) -> Result:
    """From a file that GDAL wrote with these options."""
    bench.run("gdal_translate", "-q", *options.split(), source(bench)[0], name)
    result = race(bench, "tif", ["gdal_translate", "-q", "-ot", "Float32", name], [name])
    result.check("error_m", np.abs(bench.read("orogen.tif") - bench.read("peer.tif")).max(), high=1e-4)
    return result


def shrink_rows(z: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Rows at the evenly spaced `centres`, by a Catmull-Rom kernel that is widened to their spacing of at most 2."""
    rows = np.floor(centres).astype(int) + np.arange(-3, 5)[:, None]
    x = np.minimum(np.abs(rows - centres) / (centres[1] - centres[0]), 2)
    weights = np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, ((-0.5 * x + 2.5) * x - 4) * x + 2)
    weights /= weights.sum(axis=0)
    out = np.zeros((len(centres), z.shape[1]))
    for row, weight in zip(rows, weights):
        out += weight[:, None] * z[row]
    return out


def resample(bench: Bench) -> Result:
    """GDAL maps the edges of pixels to edges, and Orogen maps corner vertices to corners."""
    path, z = source(bench)
    half = len(z) // 2 + 1
    gdal = ["gdal_translate", "-q", "-r", "cubic", "-outsize", half, half, path]
    result = race(bench, "tif", gdal, [path, "--resize", f"{half}x{half}"])
    inner = slice(3, -3)  # each has its own rule for the border
    index = np.arange(half)[inner]
    for who, centres in ("peer", (index + 0.5) * len(z) / half - 0.5), ("orogen", index * 2.0):
        # Orogen also keeps the overshoot within the source's range.
        exact = shrink_rows(shrink_rows(z, centres).T.copy(), centres).T
        error = bench.read(f"{who}.tif")[inner, inner].clip(z.min(), z.max()) - exact.clip(z.min(), z.max())
        result.check(f"{who}_error_m", np.abs(error).max(), high=2e-3)
    return result


def slope(bench: Bench) -> Result:
    """GDAL uses Horn's formula, and Orogen central differences."""
    path, z = source(bench)
    result = race(bench, "tif", ["gdaldem", "slope", "-q", path], [path, "--map", "slope"])
    dx, dy = (z[:, 2:] - z[:, :-2]) / 2, (z[2:] - z[:-2]) / 2
    horn = np.hypot(dx[:-2] + 2 * dx[1:-1] + dx[2:], dy[:, :-2] + 2 * dy[:, 1:-1] + dy[:, 2:]) / 4
    for who, gradient in ("peer", horn), ("orogen", np.hypot(dx[1:-1], dy[:, 1:-1])):
        error = bench.read(f"{who}.tif")[INTERIOR] - np.degrees(np.arctan(gradient))
        result.check(f"{who}_error_degrees", np.abs(error).max(), high=0.01)
    return result
