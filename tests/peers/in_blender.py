"""Blender's side of the jobs. It reads `request.json` and writes `reply.json` in the working directory.

It runs with the bpy module or, for `frame`, which needs a window, as `blender -P in_blender.py`.
One cell is one Blender unit.
"""

import json
import os
import sys
import traceback
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))  # `blender -P` leaves it out
from harness import Json, timed


def array(items: Any, name: str, dtype: type = np.float32) -> np.ndarray:
    """A property of three numbers, with a row for each item."""
    values: np.ndarray = np.empty(len(items) * 3, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, 3)


def viewport() -> Any:
    """A context in which operators act on the 3D view."""
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    region = next(region for region in area.regions if region.type == "WINDOW")
    return bpy.context.temp_override(window=window, area=area, region=region)


def clear_scene() -> None:
    for item in list(bpy.data.objects):
        bpy.data.objects.remove(item)


def look_down(side: int) -> None:
    space = bpy.context.space_data
    space.clip_start, space.clip_end = 1, 10 * side
    view = space.region_3d
    view.view_perspective, view.view_rotation = "ORTHO", (1, 0, 0, 0)
    view.view_location, view.view_distance = (0, 0, 0), 1.4 * side
    if not bpy.app.background:  # crashes without a window
        view.update()


def start_sculpting(heights: np.ndarray) -> Any:
    """Puts a quad grid alone in the scene, in sculpt mode and seen from above, and returns its mesh."""
    n = len(heights)
    y, x = np.mgrid[:n, :n].astype(np.float32) - (n - 1) / 2
    corner = np.arange(n * n, dtype=np.int32).reshape(n, n)[:-1, :-1].reshape(-1, 1)
    loops = (corner + np.array([0, 1, n + 1, n], np.int32)).ravel()
    mesh = bpy.data.meshes.new("grid")
    mesh.vertices.add(n * n)
    mesh.loops.add(loops.size)
    mesh.polygons.add(corner.size)
    mesh.vertices.foreach_set("co", np.dstack([x, y, heights.astype(np.float32)]).ravel())
    mesh.loops.foreach_set("vertex_index", loops)
    mesh.polygons.foreach_set("loop_start", np.arange(0, loops.size, 4, dtype=np.int32))
    if bpy.app.version < (3, 6):
        mesh.polygons.foreach_set("loop_total", np.full(corner.size, 4, np.int32))
    mesh.update(calc_edges=True)
    clear_scene()
    grid = bpy.data.objects.new("grid", mesh)
    bpy.context.scene.collection.objects.link(grid)
    bpy.context.view_layer.objects.active = grid
    look_down(n)
    bpy.ops.ed.undo_push()  # background mode has no undo stack until this
    bpy.ops.object.mode_set(mode="SCULPT")
    return mesh


def choose_brush(name: str, radius: float, strength: float) -> None:
    bpy.ops.brush.asset_activate(
        asset_library_type="ESSENTIALS",
        relative_asset_identifier="brushes/essentials_brushes-mesh_sculpt.blend/Brush/" + name,
    )
    settings = bpy.context.tool_settings.sculpt
    settings.unified_paint_settings.use_unified_size = False
    settings.unified_paint_settings.use_unified_strength = False
    settings.brush.strength = strength
    settings.brush.use_locked_size = "SCENE"
    settings.brush.unprojected_size = 2 * radius


def stroke(points: list[list[float]]) -> float:
    """Milliseconds for one stroke with a dab at each point."""
    region, view = bpy.context.region, bpy.context.region_data
    pen = {"name": "", "pressure": 1, "size": 50, "x_tilt": 0, "y_tilt": 0}
    dabs = []
    for i, (x, y) in enumerate(points):
        clip = np.array(view.perspective_matrix) @ (x, y, 0, 1)
        pixel = tuple((clip[:2] / clip[3] + 1) / 2 * (region.width, region.height))
        dabs.append(pen | {"location": (x, y, 0), "mouse": pixel, "mouse_event": pixel, "time": i, "is_start": i == 0})
    return timed(partial(bpy.ops.sculpt.brush_stroke, stroke=dabs), 1)[0]


def sculpt(side: int, brush: str, radius: float, strength: float, strokes: list[list[list[float]]]) -> Json:
    """Times each stroke, and saves the heights before each as `stages.npy`."""
    # The roughness gives smoothing something to remove.
    mesh = start_sculpting(np.random.default_rng(1).uniform(-0.25, 0.25, (side, side)))
    choose_brush(brush, radius, strength)
    stages, times = [], []
    for points in strokes:
        stages.append(array(mesh.vertices, "co")[:, 2].reshape(side, side))
        times.append(stroke(points))
    np.save("stages.npy", stages)
    return {"ms": times}


def redraw() -> None:
    """Also clears the context, so what follows needs `viewport` again."""
    with viewport():
        bpy.ops.wm.redraw_timer(type="DRAW_SWAP", iterations=1)


def frame(heights: str, frames: int) -> Json:
    """Times the viewport, and saves pictures of the window without and with the terrain."""
    import gpu

    region = bpy.context.region
    terrain = np.load(heights)
    look_down(len(terrain))
    redraw()
    bpy.ops.screen.screenshot(filepath=os.path.abspath("blender_without.png"))
    with viewport():
        start_sculpting(terrain[::-1])
    redraw()  # compiles shaders and fills the vertex buffers
    ms, _ = timed(redraw, frames)
    bpy.ops.screen.screenshot(filepath=os.path.abspath("blender_with.png"))
    return {"ms": ms, "renderer": gpu.platform.renderer_get(), "size": [region.width, region.height]}


def load(path: str) -> Json:
    """Imports a mesh with the default settings, and returns it in world space."""
    importers = {".glb": bpy.ops.import_scene.gltf, ".obj": bpy.ops.wm.obj_import, ".stl": bpy.ops.wm.stl_import}
    clear_scene()
    importers[Path(path).suffix](filepath=os.path.abspath(path))
    bpy.context.view_layer.update()
    (item,) = (item for item in bpy.data.objects if item.type == "MESH")
    matrix, mesh = np.array(item.matrix_world), item.data
    return {
        "vertices": (array(mesh.vertices, "co") @ matrix[:3, :3].T + matrix[:3, 3]).tolist(),
        "triangles": array(mesh.polygons, "vertices", np.int32).tolist(),
        "corner_normals": (array(mesh.corner_normals, "vector") @ np.linalg.inv(matrix[:3, :3])).tolist(),
    }


def main() -> None:
    status = 1
    try:
        request = json.loads(Path("request.json").read_text())
        tasks: Json = {"sculpt": sculpt, "frame": frame, "load": load}
        with viewport():
            reply = tasks[request.pop("task")](**request)
        Path("reply.json").write_text(json.dumps(reply | {"name": f"Blender {bpy.app.version_string}"}))
        status = 0
    except Exception:  # noqa: BLE001
        traceback.print_exc()
    os._exit(status)  # Blender would keep its window open, and drop the status


if bpy.app.background:
    main()
else:
    bpy.context.preferences.view.show_splash = False
    bpy.app.timers.register(main, first_interval=1)
