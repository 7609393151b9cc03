"""Sculpting and drawing against Blender, and Blender's import of Orogen's meshes."""

import json
import statistics
import sys
from dataclasses import dataclass

import numpy as np
from harness import HERE, Bench, Failed, Json, Result, export, median_ms, reports_of


@dataclass(frozen=True)
class Brush:
    orogen: str
    blender: str
    strength: float


# Draw is kept weak so that the surface stays inside the brush's sphere. 0.7 is Smooth's default.
RAISE = Brush("raise", "Draw", 0.05)
BLUR = Brush("blur", "Smooth", 0.7)

# The checks compare the ground before each of this many strokes.
STAGES = 3

MODULE = (sys.executable,)
WINDOW = (
    *("env", "-u", "WAYLAND_DISPLAY", "LIBGL_ALWAYS_SOFTWARE=1"),
    *("xvfb-run", "-a", "-s", "-screen 0 1920x1080x24"),
    *("blender", "--factory-startup", "-noaudio", "-P"),
)


def blender(bench: Bench, launcher: tuple[str, ...], **request: object) -> Json:
    (bench.folder / "request.json").write_text(json.dumps(request))
    bench.run(*launcher, HERE / "in_blender.py")
    return json.loads((bench.folder / "reply.json").read_text())


def reach(side: int, points: list[list[float]]) -> np.ndarray:
    """The distance from each vertex to the nearest point."""
    axis = np.arange(side, dtype=np.float32) - (side - 1) / 2
    nearest = np.full((side, side), np.inf, np.float32)
    for x, y in points:
        np.minimum(nearest, (axis - x) ** 2 + (axis[:, None] - y) ** 2, out=nearest)
    return np.sqrt(nearest)


def roughness(heights: np.ndarray, where: np.ndarray) -> float:
    return float(np.abs(np.diff(heights, 2))[where[:, 1:-1]].mean())


def dab(bench: Bench, brush: Brush, full_radius: int) -> Result:
    """Dabs are 0.2 radii apart on a circle whose radius is a quarter of the side, with no drawing between them."""
    side, dabs = bench.side(1025), 20 if bench.quick else 200
    radius, orbit = full_radius * (side - 1) / 1024, (side - 1) / 4
    angles = np.arange(dabs) * 0.2 * radius / orbit
    centre, circle = [[0.0, 0.0]], (orbit * np.c_[np.cos(angles), np.sin(angles)]).tolist()
    strokes = [centre, *[circle] * 9]  # the lone dab warms caches, and shows what one dab does

    settings = {"radius": radius, "strength": brush.strength}
    peer = blender(bench, MODULE, task="sculpt", side=side, brush=brush.blender, strokes=strokes, **settings)
    script: list[Json] = [
        {"op": "new", "columns": side, "rows": side},
        {"op": "generate", "method": "fbm", "wavelength": 64, "height": 16},
    ]
    for i, points in enumerate(strokes):
        if i < STAGES:
            script.append(export(f"{i}.tif"))
        script.append({"op": "stroke", "brush": brush.orogen, "spacing": 0, "points": points} | settings)
    reports = reports_of("stroke", bench.script(script))[1:]
    result = Result(
        f"{peer['name']} {brush.blender}",
        statistics.median(peer["ms"][1:]) / dabs,
        median_ms(reports) / dabs,
    )

    result.check("orogen_dabs", min(report["dabs"] for report in reports), dabs, dabs)
    from_centre, from_circle = reach(side, centre), reach(side, circle)
    under = from_circle < 0.9 * radius
    stages = {
        "peer": np.load(bench.folder / "stages.npy")[:STAGES],
        "orogen": [bench.read(f"{i}.tif") for i in range(STAGES)],
    }
    for who, (original, before, after) in stages.items():
        moved = before != after
        result.check(f"{who}_radius", from_centre[original != before].max(initial=0), 0.95 * radius, 1.05 * radius)
        result.check(f"{who}_coverage", moved[under].mean(), low=0.99)
        result.check(f"{who}_strays", moved[from_circle > radius + 1].sum(), high=0)
        if brush is RAISE:  # each dab adds the same volume
            by_volume = (after - before).sum() / (before - original).sum()
            result.check(f"{who}_dabs_by_volume", by_volume, 0.9 * dabs, 1.1 * dabs)
        else:
            result.check(f"{who}_roughness_left", roughness(after, under) / roughness(before, under), high=0.9)
    return result


def frame(bench: Bench) -> Result:
    """Each draws the whole terrain on llvmpipe at the size of Blender's viewport: Blender from above, Orogen aslant."""
    terrain = bench.terrain(2049)
    np.save(bench.folder / "heights.npy", bench.read(terrain))
    peer = blender(bench, WINDOW, task="frame", heights="heights.npy", frames=3)
    if "llvmpipe" not in peer["renderer"]:
        raise Failed(f"Blender drew with {peer['renderer']}, not llvmpipe")
    clay, render = {"op": "view", "shading": "clay"}, {"op": "render", "size": peer["size"]}
    script: list[Json] = [
        {"op": "open", "path": terrain},
        clay,
        render | {"path": "orogen_with.png", "frames": 9},
        {"op": "new", "columns": 2, "rows": 2},
        clay,
        render | {"path": "orogen_without.png"},
    ]
    report = reports_of("render", bench.script(script, "--gpu", "llvmpipe"))[0]
    result = Result(f"{peer['name']} viewport", peer["ms"], report["frame_ms"])
    result.measured |= {
        "size": "{}x{}".format(*peer["size"]),
        "peer_triangles": 2 * (bench.side(2049) - 1) ** 2,
        "orogen_triangles": report["triangles"],
    }
    for who, stem in ("peer", "blender"), ("orogen", "orogen"):
        changed = np.abs(bench.read(f"{stem}_with.png") - bench.read(f"{stem}_without.png")) > 4
        result.check(f"{who}_pixels_changed", changed.mean(), low=0.1)
    return result


def imports(bench: Bench, extension: str) -> Result:
    """Blender's axes are X east, Y north and Z up. An STL file is a closed solid, and the others are surfaces."""
    path = f"terrain.{extension}"
    bench.export_small_mesh(path)
    heights = bench.read("heights.tif")
    mesh = blender(bench, MODULE, task="load", path=path)
    vertices, triangles = np.array(mesh["vertices"]), np.array(mesh["triangles"])
    result = Result(mesh["name"])

    columns = np.rint(vertices[:, 0] - vertices[:, 0].min()).astype(int)
    rows = np.rint(vertices[:, 1].max() - vertices[:, 1]).astype(int)
    if (rows.max() + 1, columns.max() + 1) != heights.shape:
        raise Failed(f"the mesh measures {np.ptp(vertices, axis=0)} in Blender")
    top = np.full(heights.shape, -np.inf)
    np.maximum.at(top, (rows, columns), vertices[:, 2])
    result.check("height_error_m", np.ptp(top - heights), high=1e-3)  # a solid may be lifted onto its base

    a, b, c = vertices[triangles.T]
    normals = np.cross(b - a, c - a)
    agreement = (np.reshape(mesh["corner_normals"], (-1, 3, 3)) * normals[:, None]).sum(axis=2)
    result.check("normals_against_winding", (agreement <= 0).sum(), high=0)
    if extension == "stl":
        edges = {(face[i - 1], face[i]) for face in mesh["triangles"] for i in range(3)}
        result.check("unpaired_edges", triangles.size - sum(edge[::-1] in edges for edge in edges), high=0)
        result.check("volume_m3", (a * normals).sum() / 6, low=1)
    else:
        result.check("faces_not_up", (normals[:, 2] <= 0).sum(), high=0)
    return result
