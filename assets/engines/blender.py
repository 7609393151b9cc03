"""Makes in Blender 5 each terrain that Orogen built into this folder: its ground, materials, holes, sea and plants.

Run `blender --python orogen_blender.py`, or open this file in Blender's text editor and choose Run Script.
With the bpy module, `python orogen_blender.py` saves the scene as `orogen.blend`, unless that file exists.
Each run adds a new collection, and removes nothing.
"""

import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np

Json = dict[str, Any]
SEA_COLOUR = (0.01, 0.06, 0.12, 1.0)


def own_folder() -> Path:
    path = Path(__file__)
    if not path.is_file():  # The text editor gives the name of its text, and not the file's path.
        path = Path(bpy.path.abspath(bpy.data.texts[path.name].filepath))
    return path.resolve().parent


def add_object(name: str, mesh: Any, collection: Any) -> Any:
    made = bpy.data.objects.new(name, mesh)
    collection.objects.link(made)
    return made


def add_node(tree: Any, kind: str, inputs: dict[Any, Any], **settings: Any) -> Any:
    """Each input is a value, or a socket to link."""
    node = tree.nodes.new(kind)
    node.location = (200 * len(tree.nodes), -60 * len(tree.nodes))
    for name, value in settings.items():
        setattr(node, name, value)
    for name, value in inputs.items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, node.inputs[name])
        else:
            node.inputs[name].default_value = value
    return node


def new_material(name: str) -> Any:
    material = bpy.data.materials.new(name)
    material.node_tree.nodes.clear()
    return material


def add_surface(tree: Any, colour: Any, roughness: float) -> None:
    shader = add_node(tree, "ShaderNodeBsdfPrincipled", {"Base Color": colour, "Roughness": roughness})
    add_node(tree, "ShaderNodeOutputMaterial", {"Surface": shader.outputs[0]})


def load_image(path: Path) -> Any:
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.name = "Non-Color"
    return image


def points_mesh(name: str, points: np.ndarray) -> Any:
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(points))
    mesh.attributes["position"].data.foreach_set("vector", points.astype(np.float32).ravel())
    return mesh


def ground_mesh(folder: Path, terrain: Json, tile: Json) -> Any:
    columns, rows = tile["columns"], tile["rows"]
    row, column = np.divmod(np.arange(columns * rows), columns)
    x = tile["position"][0] + column * terrain["width"] / (terrain["columns"] - 1)
    y = tile["position"][1] - row * terrain["length"] / (terrain["rows"] - 1)
    z = np.fromfile(folder / tile["heights"], "<f4")
    north_west = np.flatnonzero((column < columns - 1) & (row < rows - 1))
    quads = north_west[:, None] + [columns, columns + 1, 1, 0]
    if tile["holes"]:
        image = load_image(folder / tile["holes"])
        pixels = np.empty(columns * rows * 4, np.float32)
        image.pixels.foreach_get(pixels)
        bpy.data.images.remove(image)
        holes = pixels[::4].reshape(rows, columns)[::-1].ravel()
        quads = quads[holes[quads].sum(axis=1) <= 2]
    # These are the triangles that the plants stand on. Blender would split a steep quad the other way.
    triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    used = np.bincount(quads.ravel(), minlength=columns * rows) > 0
    mesh = points_mesh(Path(tile["heights"]).stem, np.column_stack([x, y, z])[used])
    mesh.loops.add(triangles.size)
    mesh.loops.foreach_set("vertex_index", (used.cumsum(dtype=np.int32) - 1)[triangles.ravel()])
    mesh.polygons.add(len(triangles))
    mesh.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    # Each vertex lies at the middle of its pixel.
    uv = np.column_stack([(column + 0.5) / columns, 1 - (row + 0.5) / rows]).astype(np.float32)
    mesh.attributes.new("UVMap", "FLOAT2", "CORNER").data.foreach_set("vector", uv[triangles].ravel())
    return mesh


def ground_material(folder: Path, terrain: Json, tile: Json) -> Any:
    material = new_material(Path(tile["heights"]).stem)
    tree = material.node_tree
    uv = add_node(tree, "ShaderNodeUVMap", {}, uv_map="UVMap").outputs[0]
    total = (0.0, 0.0, 0.0)
    for layer, file in zip(terrain["materials"], tile["weights"]):
        image = load_image(folder / file)
        weight = add_node(tree, "ShaderNodeTexImage", {"Vector": uv}, image=image, extension="EXTEND")
        terms = {0: weight.outputs["Color"], 1: layer["colour"], 2: total}
        total = add_node(tree, "ShaderNodeVectorMath", terms, operation="MULTIPLY_ADD", label=layer["name"]).outputs[0]
    add_surface(tree, total if tile["weights"] else (0.5, 0.5, 0.5, 1.0), 0.9)
    return material


def sea_mesh(terrain: Json) -> Any:
    x, y, z = terrain["width"] / 2, terrain["length"] / 2, terrain["sea_level"]
    mesh = bpy.data.meshes.new("Sea")
    mesh.from_pydata([(-x, -y, z), (x, -y, z), (x, y, z), (-x, y, z)], [], [(0, 1, 2, 3)])
    material = new_material("Sea")
    material.diffuse_color = SEA_COLOUR
    add_surface(material.node_tree, SEA_COLOUR, 0.1)
    mesh.materials.append(material)
    return mesh


def load_model(path: Path) -> Any:
    """A collection that is in no scene, so that only its instances show."""
    earlier = set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=str(path))
    model = bpy.data.collections.new(path.stem)
    for part in set(bpy.data.objects) - earlier:
        for collection in part.users_collection:
            collection.objects.unlink(part)
        model.objects.link(part)
    return model


def instancer(model: Any) -> Any:
    tree = bpy.data.node_groups.new(model.name, "GeometryNodeTree")
    tree.interface.new_socket("Points", in_out="INPUT", socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Plants", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    sources = {
        "Points": add_node(tree, "NodeGroupInput", {}),
        "Instance": add_node(tree, "GeometryNodeCollectionInfo", {"Collection": model}),
        "Rotation": add_node(tree, "GeometryNodeInputNamedAttribute", {"Name": "rotation"}, data_type="QUATERNION"),
        "Scale": add_node(tree, "GeometryNodeInputNamedAttribute", {"Name": "scale"}, data_type="FLOAT"),
    }
    plants = add_node(tree, "GeometryNodeInstanceOnPoints", {name: node.outputs[0] for name, node in sources.items()})
    add_node(tree, "NodeGroupOutput", {0: plants.outputs[0]})
    return tree


def plants_mesh(name: str, table: np.ndarray) -> Any:
    yaw, scale, east, north, up = table[:, 4:].T
    cos, sin = np.cos(yaw / 2), np.sin(yaw / 2)
    # The quaternion of the yaw, and then of the shortest turn from upright.
    turn = np.column_stack([(1 + up) * cos, east * sin - north * cos, east * cos + north * sin, (1 + up) * sin])
    turn /= np.linalg.norm(turn, axis=1, keepdims=True)
    mesh = points_mesh(name, table[:, 1:4])
    mesh.attributes.new("rotation", "QUATERNION", "POINT").data.foreach_set("value", turn.astype(np.float32).ravel())
    mesh.attributes.new("scale", "FLOAT", "POINT").data.foreach_set("value", scale.astype(np.float32))
    return mesh


def add_plants(folder: Path, terrain: Json, collection: Any) -> None:
    names = [model["name"] for model in terrain["models"]]
    # The table has a ' before a name that a spreadsheet would run.
    kinds = {("'" + name if name[:1] in "=+-@\t\r" else name): kind for kind, name in enumerate(names)}
    with open(folder / terrain["plants"], encoding="utf-8", newline="") as file:
        options: Json = {"delimiter": ",", "quotechar": '"', "comments": None, "skiprows": 1, "usecols": range(9)}
        table = np.loadtxt(file, converters={0: lambda cell: kinds.get(cell, -1)}, ndmin=2, encoding=None, **options)
    for kind, model in enumerate(terrain["models"]):
        rows = table[table[:, 0] == kind]
        if len(rows):
            plants = add_object(model["name"], plants_mesh(model["name"], rows), collection)
            plants.modifiers.new("Plants", "NODES").node_group = instancer(load_model(folder / model["file"]))


def see_as_far_as(distance: float) -> None:
    for screen in bpy.data.screens:
        for area in screen.areas:
            if area.type == "VIEW_3D":
                view = area.spaces.active
                view.clip_end = max(view.clip_end, distance)
                view.clip_start = max(view.clip_start, distance / 100_000)


def main() -> None:
    folder = own_folder()
    manifests = sorted(folder.glob("*.blender.json"))
    if not manifests:
        raise FileNotFoundError(f"{folder} has no NAME.blender.json; keep this script beside the files of its build")
    for path in manifests:
        terrain = json.loads(path.read_text(encoding="utf-8"))
        collection = bpy.data.collections.new(terrain["name"])
        bpy.context.scene.collection.children.link(collection)
        for tile in terrain["tiles"]:
            mesh = ground_mesh(folder, terrain, tile)
            mesh.materials.append(ground_material(folder, terrain, tile))
            add_object(mesh.name, mesh, collection)
        if terrain["has_sea"]:
            add_object("Sea", sea_mesh(terrain), collection)
        if terrain["plants"]:
            add_plants(folder, terrain, collection)
        see_as_far_as(4 * max(terrain["width"], terrain["length"]))
        print(f"Orogen: made {collection.name}")


if __name__ == "__main__":
    main()
    if not bpy.app.binary_path:  # The bpy module has no window to leave the scene in.
        scene = own_folder() / "orogen.blend"
        if scene.exists():
            raise FileExistsError(f"{scene} was left as it is; move it away and run this again")
        bpy.ops.wm.save_as_mainfile(filepath=str(scene))
