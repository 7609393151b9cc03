"""Erosion, hydrology, noise and meshing against the libraries that specialise in them, and the Khronos glTF validator."""

import json
import os
import shutil
from importlib.metadata import version

import fastscapelib as fs
import numpy as np
import pyfastnoisesimd as fns
from harness import HERE, Bench, Failed, Json, Result, Skipped, export, median_ms, reports_of, timed
from mesh_error import true_error
from pydelatin import Delatin

STEPS, ERODIBILITY, YEARS = 4, 2e-5, 1000.0


def fastscape(original: np.ndarray, routing: list[object]) -> tuple[float, float]:
    """The milliseconds of a step, and the mean cut of all the steps."""
    heights, area = original.copy(), np.empty_like(original)
    grid = fs.RasterGrid(list(heights.shape), [1.0, 1.0], fs.NodeStatus.FIXED_VALUE)
    graph = fs.FlowGraph(grid, routing)
    eroder = fs.SPLEroder(graph, ERODIBILITY, 0.5, 1.0)

    def step() -> None:
        graph.update_routes(heights)
        graph.accumulate(area, 1.0)
        heights[:] -= eroder.erode(heights, area, YEARS)

    ms, _ = timed(step, STEPS)
    if not np.isclose(area.sum() - area[1:-1, 1:-1].sum(), area.size, rtol=0.02):
        raise Failed("fastscapelib's water did not all reach the border")
    return ms, (original - heights).mean()


def stream_power(bench: Bench) -> Result:
    """dh/dt = -K A^0.5 S with fixed borders and no uplift. A step routes through depressions, accumulates and cuts.

    The time is that of fastscapelib's priority flood. Its spanning tree takes other routes through depressions, and
    so cuts another amount there. Orogen's cut is set against both.
    """
    terrain = bench.terrain(1025)
    original = bench.read(terrain)
    _, tree_cut = fastscape(original, [fs.SingleFlowRouter(), fs.MSTSinkResolver()])
    peer_ms, flood_cut = fastscape(original, [fs.PFloodSinkResolver(), fs.SingleFlowRouter()])
    erode = {"op": "erode", "method": "stream-power", "steps": STEPS, "erodibility": ERODIBILITY, "years": YEARS}
    _, report, _ = bench.script([{"op": "open", "path": terrain}, erode, export("eroded.tif")])
    result = Result(f"fastscapelib {version('fastscapelib')}", peer_ms, report["ms"] / STEPS)

    cut = (original - bench.read("eroded.tif")).mean()
    result.measured |= {"peer_mean_cut_m": flood_cut, "peer_tree_mean_cut_m": tree_cut, "orogen_mean_cut_m": cut}
    result.check("cut_over_peer_tree", cut / tree_cut, 0.95, 1.05)
    if not bench.quick:  # on the small terrain, fastscapelib's own two cuts are 11% apart
        result.check("cut_over_peer", cut / flood_cut, 0.95, 1.05)
    return result


def whole_erosion(bench: Bench, method: str) -> Result:
    """All of an erosion with its default settings, against one step of fastscapelib."""
    terrain = bench.terrain(2049)
    original = bench.read(terrain)
    peer_ms, _ = fastscape(original, [fs.PFloodSinkResolver(), fs.SingleFlowRouter()])
    erode = {"op": "erode", "method": method}
    _, report, _ = bench.script([{"op": "open", "path": terrain}, erode, export("eroded.tif")])
    result = Result(f"fastscapelib {version('fastscapelib')}, one step", peer_ms, report["ms"])
    change = np.abs(original - bench.read("eroded.tif")).mean()
    result.check("mean_change_over_relief", change / np.ptp(original), 1e-5, 0.2)
    return result


def topotoolbox(bench: Bench, task: str) -> tuple[Result, np.ndarray]:
    """It needs a newer NumPy than Blender does, so it runs in a Python of its own."""
    python = bench.peers / "hydrology" / "bin" / "python"
    reply = json.loads(bench.run(python, HERE / "in_topotoolbox.py", task, bench.terrain(4097)))
    return Result(reply["name"], reply["ms"]), np.load(bench.folder / "peer.npy")


def fill(bench: Bench) -> Result:
    """TopoToolbox leaves each hollow level. Orogen also tilts it by the least that lets water cross."""
    result, peer = topotoolbox(bench, "fill")
    runs = [{"op": "undo"}, {"op": "filter", "method": "fill"}] * 3
    reports = bench.script([{"op": "open", "path": bench.terrain(4097)}, *runs[1:], export("filled.tif")])
    result.orogen_ms = median_ms(reports_of("filter", reports))
    result.check("difference_over_relief", np.abs(bench.read("filled.tif") - peer).max() / np.ptp(peer), high=1e-3)
    return result


def flow(bench: Bench) -> Result:
    """Routing through hollows, and accumulating. Each takes its own way across them."""
    result, peer = topotoolbox(bench, "flow")
    runs = [{"op": "refresh-flow"}] * 3
    reports = bench.script([{"op": "open", "path": bench.terrain(4097)}, *runs, export("flow.tif", map="flow")])
    result.orogen_ms = median_ms(reports_of("refresh-flow", reports))
    result.check("largest_catchment_over_peer", bench.read("flow.tif").max() / peer.max(), 0.9, 1.1)
    return result


def fbm(bench: Bench) -> Result:
    """Eight octaves on every core. FastNoiseSIMD has only 3D noise, so it fills one slice."""
    side, runs, octaves, gain = bench.side(4097), 7, 8, 0.5
    wavelength = (side - 1) / 4
    noise = fns.Noise(seed=1, numWorkers=len(os.sched_getaffinity(0)))
    noise.noiseType, noise.frequency = fns.NoiseType.PerlinFractal, 1 / wavelength
    noise.fractal.fractalType = fns.FractalType.FBM
    noise.fractal.octaves, noise.fractal.lacunarity, noise.fractal.gain = octaves, 2.0, gain
    padded = -(-side // 16) * 16  # rows are a multiple of the vector width
    peer_ms, values = timed(lambda: noise.genAsGrid([side, 1, padded])[:, 0, :side], runs)

    generate: Json = {
        "op": "generate",
        "method": "fbm",
        "octaves": octaves,
        "wavelength": wavelength,
        "roughness": gain,
    }
    # Each run gives back the memory of the one before, as the peer's do.
    seeds = [line for seed in range(runs) for line in ({"op": "undo"}, generate | {"seed": seed})][1:]
    reports = bench.script([{"op": "new", "columns": side, "rows": side}, *seeds, export("noise.tif")])
    result = Result(f"FastNoiseSIMD {fns.extension.SIMD_LEVEL}", peer_ms, median_ms(reports[1:-1:2]))
    for who, z in ("peer", values), ("orogen", bench.read("noise.tif")):
        # A row or a column that was left unfilled is level.
        result.check(f"{who}_least_deviation", min(z.std(axis=0).min(), z.std(axis=1).min()) / np.ptp(z), low=0.005)
    return result


def mesh(bench: Bench) -> Result:
    """Orogen's time includes writing an OBJ file. Delatin writes nothing."""
    max_error, runs = 1.0, 3
    terrain = bench.terrain(2049)
    heights = bench.read(terrain).astype(np.float32)
    last = len(heights) - 1
    peer_ms, peer = timed(lambda: Delatin(heights, max_error=max_error), runs)
    reports = bench.script([{"op": "open", "path": terrain}, *[export("mesh.obj", max_error=max_error)] * runs])
    result = Result(f"pydelatin {version('pydelatin')}", peer_ms, median_ms(reports[1:]))

    lines = [line.split() for line in (bench.folder / "mesh.obj").read_text().splitlines()]
    x, y, z = np.array([line[1:] for line in lines if line[:1] == ["v"]], float).T
    faces = np.array([[int(word.split("/")[0]) - 1 for word in line[1:]] for line in lines if line[:1] == ["f"]])
    east, north, up = peer.vertices.T
    for who, cells, height, triangles, most in (
        ("peer", np.c_[east, last - north], up, peer.triangles, np.inf),
        ("orogen", np.c_[x, z] + last / 2, y, faces, 1.05 * len(peer.triangles)),
    ):
        error = true_error(heights, np.rint(cells).astype(np.int64), height, triangles).max()
        result.check(f"{who}_true_error_m", error, high=max_error + 1e-3)  # heights are rounded to 32 bits
        result.check(f"{who}_triangles", len(triangles), high=most)
    return result


def gltf_validator(bench: Bench) -> Result:
    modules = bench.peers / "node_modules"
    if not shutil.which("node") or not (modules / "gltf-validator").is_dir():
        raise Skipped("the Khronos validator needs Node.js 26 and npm")
    bench.export_small_mesh("terrain.glb")
    report = json.loads(bench.run("env", f"NODE_PATH={modules}", "node", HERE / "validate_gltf.js", "terrain.glb"))
    return Result(f"Khronos validator {report.pop('validator')}", measured=report)
