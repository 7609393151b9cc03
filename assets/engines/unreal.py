"""Sets up in Unreal 5 each terrain that Orogen built into this folder: scale, place, materials, holes, sea and plants.

Enable the Python Editor Script Plugin, open a level, and choose this file in Tools > Execute Python Script.
Python cannot create a landscape or its layer infos, so the Output Log says what is left for you; then run it again.
Each run replaces the weights, sea and plants of the last, and keeps the material and models in /Game/Orogen.

This script has not been run in Unreal. It was written from the documents of its API.
"""

import csv
import json
import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import unreal

Json = dict[str, Any]
FOLDER = Path(__file__).resolve().parent
HOLES_LAYER = "__LANDSCAPE_VISIBILITY__"
actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
tools = unreal.AssetToolsHelpers.get_asset_tools()
assets = unreal.EditorAssetLibrary
graph = unreal.MaterialEditingLibrary
rendering = unreal.RenderingLibrary


def ask(terrain: Json, step: str) -> None:
    unreal.log_warning(f"Orogen, {terrain['name']}: {step}")


def asset_name(text: str) -> str:
    return re.sub(r"\W", "_", text)


def content(terrain: Json) -> str:
    return f"/Game/Orogen/{asset_name(terrain['name'])}"


def configure(target: Any, **properties: Any) -> Any:
    for name, value in properties.items():
        target.set_editor_property(name, value)
    return target


def ground_material(terrain: Json) -> Any:
    if assets.does_asset_exist(f"{content(terrain)}/M_Ground"):
        return assets.load_asset(f"{content(terrain)}/M_Ground")
    material = tools.create_asset("M_Ground", content(terrain), unreal.Material, unreal.MaterialFactoryNew())
    layers = []
    for own in terrain["materials"]:
        layer = configure(unreal.LayerBlendInput(), blend_type=unreal.LandscapeLayerBlendType.LB_WEIGHT_BLEND)
        layers.append(configure(layer, layer_name=own["name"], const_layer_input=unreal.Vector(*own["colour"])))
    blend = graph.create_material_expression(material, unreal.MaterialExpressionLandscapeLayerBlend, -400, 0)
    graph.connect_material_property(configure(blend, layers=layers), "", unreal.MaterialProperty.MP_BASE_COLOR)
    mask = graph.create_material_expression(material, unreal.MaterialExpressionLandscapeVisibilityMask, -400, 400)
    graph.connect_material_property(mask, "", unreal.MaterialProperty.MP_OPACITY_MASK)
    graph.recompile_material(configure(material, blend_mode=unreal.BlendMode.BLEND_MASKED))
    assets.save_loaded_asset(material)
    return material


def paint(landscape: Any, terrain: Json, layer: str, files: list[str]) -> None:
    """Joins the tiles' `files` in a render target, which is all that a landscape takes from a script."""
    world = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_editor_world()
    rgba = unreal.TextureRenderTargetFormat.RTF_RGBA8
    target = configure(
        rendering.create_render_target2d(world, terrain["columns"], terrain["rows"], rgba), target_gamma=1
    )
    textures = [rendering.import_file_as_texture2d(world, str(FOLDER / file)) for file in files]
    for texture in textures:
        configure(texture, srgb=False, filter=unreal.TextureFilter.TF_NEAREST)
        configure(texture, compression_settings=unreal.TextureCompressionSettings.TC_VECTOR_DISPLACEMENTMAP)
    canvas, _, context = rendering.begin_draw_canvas_to_render_target(world, target)
    whole = [unreal.Vector2D(0, 0), unreal.Vector2D(1, 1)]
    for tile, texture in zip(terrain["tiles"], textures):
        place = [unreal.Vector2D(tile["column"], tile["row"]), unreal.Vector2D(tile["columns"], tile["rows"])]
        canvas.draw_texture(texture, *place, *whole, unreal.LinearColor(1, 1, 1, 1), unreal.BlendMode.BLEND_OPAQUE)
    rendering.end_draw_canvas_to_render_target(world, context)
    if not landscape.landscape_import_weightmap_from_render_target(target, layer):
        ask(terrain, f"give the layer {layer} a layer info in Landscape mode > Paint, and run this again.")
        ask(terrain, f"If that fails, import {files[0]} into it in Landscape mode > Manage > Import.")
    rendering.release_render_target2d(target)


def set_up_landscape(terrain: Json, candidates: list[Any]) -> None:
    values, tiles, material = terrain["values"], terrain["tiles"], ground_material(terrain)
    location = [*tiles[0]["position"], values["z_location"]]
    scale = [values["x_scale"], values["y_scale"], values["z_scale"]]
    labelled = [actor for actor in actors.get_all_level_actors() if actor.get_actor_label() == terrain["name"]]
    landscape = next((actor for actor in labelled + candidates if isinstance(actor, unreal.Landscape)), None)
    unreal.log(f"Orogen, {terrain['name']}: its north-west corner is at {location}, and its scale is {scale}.")
    if landscape is None:
        ask(terrain, f"in Landscape mode > Manage > New, choose Import from File and {FOLDER / tiles[0]['heights']}.")
        layout = "{section_size} quads a section, {sections_per_component} a component, and {components} components"
        ask(terrain, f"Check that it has {layout.format(**values)}, and press Import.")
        ask(terrain, f"Then label the landscape {terrain['name']} (or, for one terrain, select it) and run this again.")
        return
    landscape.set_actor_label(terrain["name"])
    configure(landscape.root_component, relative_location=unreal.Vector(*location))
    configure(landscape.root_component, relative_scale3d=unreal.Vector(*scale))
    if landscape.get_editor_property("landscape_material") is None:
        configure(landscape, landscape_material=material)
    for index, layer in enumerate(terrain["materials"][: len(tiles[0]["weights"])]):
        paint(landscape, terrain, layer["name"], [tile["weights"][index] for tile in tiles])
    if tiles[0]["holes"]:
        paint(landscape, terrain, HOLES_LAYER, [tile["holes"] for tile in tiles])
        ask(terrain, f"if no holes show, import {tiles[0]['holes']} into the Visibility layer in Manage > Import.")
    ask(terrain, "a layer that does not show needs a layer info, from Landscape mode > Paint; then run this again.")
    ask(terrain, "after a new build, import the heights again in Landscape mode > Manage > Import.")


def spawn(kind: Any, label: str, tag: str) -> Any:
    actor = actors.spawn_actor_from_class(kind, unreal.Vector(0, 0, 0))
    actor.set_actor_label(label)
    return configure(actor, tags=[tag])


def add_sea(terrain: Json) -> None:
    sea = spawn(unreal.StaticMeshActor, f"{terrain['name']} sea", content(terrain))
    sea.static_mesh_component.set_static_mesh(unreal.load_asset("/Engine/BasicShapes/Plane"))  # It is 1 m a side.
    sea.set_actor_location(unreal.Vector(0, 0, 100 * terrain["sea_level"]), False, False)
    sea.set_actor_scale3d(unreal.Vector(terrain["width"], terrain["length"], 1))
    ask(terrain, "the sea is a bare plane; give it a material.")


def load_meshes(terrain: Json, model: Json) -> list[Any]:
    folder = f"{content(terrain)}/{asset_name(Path(model['file']).stem)}"
    if not assets.does_directory_have_assets(folder):
        task = configure(unreal.AssetImportTask(), filename=str(FOLDER / model["file"]), destination_path=folder)
        tools.import_asset_tasks([configure(task, automated=True, save=True)])
    loaded = [assets.load_asset(path) for path in assets.list_assets(folder)]
    return [asset for asset in loaded if isinstance(asset, unreal.StaticMesh)]


def transform(numbers: list[str]) -> Any:
    x, y, z, yaw, scale, east, south, up = map(float, numbers)
    cos, sin = math.cos(math.radians(yaw / 2)), math.sin(math.radians(yaw / 2))
    # The quaternion of the yaw, and then of the shortest turn from upright.
    parts = [east * sin - south * cos, east * cos + south * sin, (1 + up) * sin, (1 + up) * cos]
    turn = unreal.Quat(*(part / math.hypot(*parts) for part in parts))
    return unreal.Transform(unreal.Vector(x, y, z), turn.rotator(), unreal.Vector(scale, scale, scale))


def add_plants(terrain: Json) -> None:
    kinds = defaultdict(list)
    with open(FOLDER / terrain["plants"], encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        for _, name, *numbers in rows:
            kinds[name].append(transform(numbers))
    subobjects = unreal.get_engine_subsystem(unreal.SubobjectDataSubsystem)
    instanced = unreal.HierarchicalInstancedStaticMeshComponent
    for model in terrain["models"]:
        # The table has a ' before a name that a spreadsheet would run.
        transforms = kinds[model["name"]] or kinds["'" + model["name"]]
        meshes = load_meshes(terrain, model)
        if not meshes:
            ask(terrain, f"{model['file']} gave no mesh; enable the Interchange plugins and run this again.")
        for mesh in meshes:
            actor = spawn(unreal.Actor, f"{terrain['name']} {model['name']}", content(terrain))
            root = subobjects.k2_gather_subobject_data_for_instance(actor)[0]
            subobjects.add_new_subobject(unreal.AddNewSubobjectParams(parent_handle=root, new_class=instanced))
            component = actor.get_components_by_class(instanced)[0]
            component.set_collision_profile_name("NoCollision")
            component.set_static_mesh(mesh)
            component.add_instances(transforms, False, True)


def main() -> None:
    manifests = sorted(FOLDER.glob("*.unreal.json"))
    if not manifests:
        raise FileNotFoundError(f"{FOLDER} has no NAME.unreal.json; keep this script beside the files of its build")
    selected = list(actors.get_selected_level_actors()) if len(manifests) == 1 else []
    for path in manifests:
        terrain = json.loads(path.read_text(encoding="utf-8"))
        set_up_landscape(terrain, selected)
        for actor in actors.get_all_level_actors():
            if actor.actor_has_tag(content(terrain)):
                actors.destroy_actor(actor)
        if terrain["has_sea"]:
            add_sea(terrain)
        if terrain["plants"]:
            add_plants(terrain)


if __name__ == "__main__":
    main()
