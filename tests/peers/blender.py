"""Runs a build's Blender script, and checks the evaluated scene against the files that its manifests name.

    blender.py FOLDER

It needs a Python that has bpy, and exits with 1 if a check fails.
"""

import csv
import json
import runpy
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree

Json = dict[str, Any]
# What was measured, the error, and the largest that passes.
Check = tuple[str, float, float]
# Of each kind of plant, about this many have their turn and their footing checked. All have their place checked.
SAMPLE = 5000


def array(items: Any, name: str, width: int, dtype: type = np.float32) -> np.ndarray:
    values: np.ndarray = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width)


def worst(errors: Any) -> float:
    return float(np.abs(errors).max(initial=0))


def grey(path: Path) -> np.ndarray:
    """From 0 to 1, north row first."""
    bpy.utils.expose_bundled_modules()
    import OpenImageIO  # It comes with bpy, and gives a file's samples with no colour management.

    return OpenImageIO.ImageBuf(str(path)).get_pixels(OpenImageIO.FLOAT)[:, :, 0]


def sample(image: Any, uv: np.ndarray) -> np.ndarray:
    """Linearly, and with its edges extended."""
    if image.colorspace_settings.name != "Non-Color":
        raise ValueError(f"{image.name} would be read as a colour")
    width, height = image.size
    pixels = np.empty(width * height * 4, np.float32)
    image.pixels.foreach_get(pixels)
    values = pixels[::4].reshape(height, width)
    at = np.clip(uv * [width, height] - 0.5, 0, [width - 1, height - 1])
    first = np.minimum(at.astype(int), [width - 2, height - 2])
    (x, y), (u, v) = first.T, (at - first).T
    lower = values[y, x] * (1 - u) + values[y, x + 1] * u
    upper = values[y + 1, x] * (1 - u) + values[y + 1, x + 1] * u
    return (lower * (1 - v) + upper * v)[:, None]


def shade(socket: Any, mesh: Any, weights: list[np.ndarray]) -> np.ndarray:
    """What a shader's input is at each face's corners. It adds each image's samples to `weights`, the last first."""
    if not socket.is_linked:
        return np.array(socket.default_value[:3])
    node = socket.links[0].from_node
    if node.type == "BSDF_PRINCIPLED":
        return shade(node.inputs["Base Color"], mesh, weights)
    if node.type == "UVMAP":
        return array(mesh.uv_layers[node.uv_map].uv, "vector", 2)
    if node.type == "TEX_IMAGE" and (node.interpolation, node.extension) == ("Linear", "EXTEND"):
        weights.append(sample(node.image, shade(node.inputs["Vector"], mesh, weights)))
        return weights[-1]
    if node.type == "VECT_MATH" and node.operation == "MULTIPLY_ADD":
        a, b, c = (shade(term, mesh, weights) for term in node.inputs[:3])
        return a * b + c
    raise ValueError(f"the node {node.name} is not understood")


def positions(shown: Any) -> np.ndarray:
    matrix = np.array(shown.matrix_world)
    return array(shown.data.vertices, "co", 3) @ matrix[:3, :3].T + matrix[:3, 3]


def check_tile(folder: Path, terrain: Json, tile: Json, shown: Any, slack: float) -> Iterator[Check]:
    mesh, points, shape = shown.data, positions(shown), (tile["rows"], tile["columns"])
    extent = np.array([terrain["width"], -terrain["length"]])
    cell = extent / [terrain["columns"] - 1, terrain["rows"] - 1]
    places = (points[:, :2] + extent / 2) / cell - [tile["column"], tile["row"]]
    column, row = places.round().astype(int).T
    yield "vertices off the grid, m", worst((places - places.round()) * cell), slack
    heights = np.fromfile(folder / tile["heights"], "<f4").reshape(shape)
    yield "heights, m", worst(points[:, 2] - heights[row, column]), 0
    yield "faces that look down", int((array(mesh.polygons, "normal", 3)[:, 2] <= 0).sum()), 0

    corners = array(mesh.loops, "vertex_index", 1, np.int32).ravel()
    column, row = column[corners], row[corners]
    holes = grey(folder / tile["holes"]) if tile["holes"] else np.zeros(shape)
    is_ground = holes[:-1, :-1] + holes[:-1, 1:] + holes[1:, :-1] + holes[1:, 1:] <= 2
    faces = np.zeros(is_ground.shape, int)
    np.add.at(faces, (row.reshape(-1, 3).min(axis=1), column.reshape(-1, 3).min(axis=1)), 1)
    yield f"wrong cells, with {(~is_ground).sum()} holes", int((faces != 2 * is_ground).sum()), 0

    sampled: list[np.ndarray] = []
    output = mesh.materials[0].node_tree.get_output_node("ALL")
    colour = shade(output.inputs["Surface"], mesh, sampled)
    weights = [grey(folder / file)[row, column, None] for file in tile["weights"]]
    if weights:
        errors = [worst(got - wanted) for got, wanted in zip(reversed(sampled), weights, strict=True)]
        yield "weights, of 255", 255 * max(errors), 0.5
        mixed = sum(weight * layer["colour"] for weight, layer in zip(weights, terrain["materials"], strict=True))
        yield "colour", worst(colour - mixed), 0.002


def read_plants(path: Path) -> dict[str, list[list[float]]]:
    kinds = defaultdict(list)
    with open(path, encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        for name, *numbers in rows:
            is_guarded = name.startswith(tuple("'" + sign for sign in "=+-@\t\r"))
            kinds[name[1:] if is_guarded else name].append([float(number) for number in numbers])
    return kinds


def has_mesh(model: Any) -> bool:
    if isinstance(model, bpy.types.Collection):
        return any(part.type == "MESH" for part in model.all_objects)
    return any(has_mesh(part) for part in model.instance_references())


def check_plants(table: np.ndarray, shown: Any, grounds: list[Any], slack: float) -> Iterator[Check]:
    geometry = shown.evaluated_geometry()
    cloud = geometry.instances_pointcloud()
    matrices = array(cloud.attributes["instance_transform"].data, "value", 16).reshape(-1, 4, 4).transpose(0, 2, 1)
    yield f"missing of {len(table)}", abs(len(matrices) - len(table)), 0
    if len(matrices) != len(table):
        return
    yield "has no model", not has_mesh(geometry), 0
    yield "places, m", worst(matrices[:, :3, 3] - table[:, :3]), slack
    turns, gaps, over_holes = [], [], 0
    step = max(1, len(table) // SAMPLE)
    for matrix, (_, _, _, yaw, scale, *up) in zip(matrices[::step], table[::step]):
        lean = Vector((0, 0, 1)).cross(Vector(up).normalized())
        tilt = Matrix.Rotation(np.arctan2(lean.length, Vector(up).normalized().z), 3, lean)
        turns.append(worst(matrix[:3, :3] / scale - np.array(tilt @ Matrix.Rotation(yaw, 3, "Z"))))
        above = Vector(matrix[:3, 3]) + Vector((0, 0, 100))
        hits = [ground.ray_cast(above, (0, 0, -1))[0] for ground in grounds]
        heights = [hit.z for hit in hits if hit is not None]
        gaps += [matrix[2, 3] - height for height in heights]
        over_holes += not heights
    yield "turn and scale", worst(turns), 1e-4
    yield "feet from the ground, m", worst(gaps), 10 * slack
    # A hole's rim is whole cells here, so a plant just outside the hole may have lost its cell.
    yield "share with no ground below", over_holes / len(turns), 0.01


def check_terrain(folder: Path, terrain: Json) -> Iterator[Check]:
    graph = bpy.context.evaluated_depsgraph_get()
    objects = list(bpy.data.collections[terrain["name"]].objects)
    slack = 1e-4 + 1e-7 * max(terrain["width"], terrain["length"])  # Positions are 32-bit floats.
    tiles = [objects.pop(0).evaluated_get(graph) for _ in terrain["tiles"]]
    for tile, shown in zip(terrain["tiles"], tiles):
        for what, error, limit in check_tile(folder, terrain, tile, shown, slack):
            yield f"{tile['heights']}: {what}", error, limit
    if terrain["has_sea"]:
        yield "sea level, m", worst(positions(objects.pop(0))[:, 2] - terrain["sea_level"]), slack
    kinds = read_plants(folder / terrain["plants"]) if terrain["plants"] else {}
    names = [model["name"] for model in terrain["models"] if model["name"] in kinds]
    yield "kinds of plant that are missing", abs(len(kinds) - len(objects)), 0
    grounds = [BVHTree.FromObject(tile.original, graph) for tile in tiles if kinds and tile.data.polygons]
    for name, plants in zip(names, objects):
        for what, error, limit in check_plants(np.array(kinds[name]), plants.evaluated_get(graph), grounds, slack):
            yield f"{name}: {what}", error, limit


def main(folder: Path) -> int:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    start = time.perf_counter()
    runpy.run_path(str(folder / "orogen_blender.py"))["main"]()
    bpy.context.evaluated_depsgraph_get()
    print(f"made in {time.perf_counter() - start:.1f} s")
    failures = 0
    for path in sorted(folder.glob("*.blender.json")):
        for what, error, limit in check_terrain(folder, json.loads(path.read_text(encoding="utf-8"))):
            passes = error <= limit
            failures += not passes
            print(f"{'ok  ' if passes else 'FAIL'} {what}: {error:.3g} (at most {limit:.3g})")
    return 1 if failures else 0


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve()))
