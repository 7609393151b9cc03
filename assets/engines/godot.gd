# Makes in Godot 4 each terrain that Orogen built into this folder: its regions, textures, holes, sea and plants.
#
# Enable the Terrain3D 1.0 add-on, put the build's folder in the project, and open a 3D scene. Open this file in the
# script editor, choose File > Run, and save the scene. Each run replaces the regions and plants of the last, and keeps
# the textures and meshes.
#
# This script has not been run in Godot. It was written from the documents and the source of Terrain3D.
@tool
extends EditorScript

const ENDING := ".godot.json"
const SEA_COLOUR := Color(0.1, 0.27, 0.38)
# A plant is drawn up to this many times its own size away.
const REACH := 150.0

var folder: String


func _run() -> void:
	folder = get_script().resource_path.get_base_dir()
	var root := EditorInterface.get_edited_scene_root()
	if root == null:
		push_error("Orogen: open a 3D scene first.")
		return
	var count := 0
	for file in DirAccess.get_files_at(folder):
		if file.ends_with(ENDING):
			var manifest: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(folder.path_join(file)))
			make_terrain(root, manifest, folder.path_join(file.trim_suffix(ENDING) + "_terrain"))
			count += 1
	if count == 0:
		push_error("Orogen: %s has no NAME%s; keep this script beside the files of its build." % [folder, ENDING])


func make_terrain(root: Node, manifest: Dictionary, directory: String) -> void:
	DirAccess.make_dir_recursive_absolute(directory)
	var terrain: Terrain3D = child(root, manifest["name"] + " terrain", func(): return Terrain3D.new())
	terrain.data_directory = directory
	terrain.material.world_background = Terrain3DMaterial.NONE
	import_regions(terrain, manifest)
	add_textures(terrain.assets, manifest["materials"])
	terrain.material.show_checkered = false
	if manifest["plants"] != "":
		add_plants(terrain, manifest)
	if manifest["has_sea"]:
		add_sea(root, manifest)
	terrain.data.save_directory(directory)
	ResourceSaver.save(terrain.assets, directory.path_join("assets.tres"))
	terrain.assets.take_over_path(directory.path_join("assets.tres"))
	EditorInterface.mark_scene_as_unsaved()
	print("Orogen: made %s. Save the scene to keep it." % manifest["name"])


# The node of an earlier run, or else a new one.
func child(root: Node, title: String, make: Callable) -> Node:
	var node := root.get_node_or_null(NodePath(title.validate_node_name()))
	if node == null:
		node = make.call()
		node.name = title.validate_node_name()
		root.add_child(node)
		node.owner = root
	return node


func import_regions(terrain: Terrain3D, manifest: Dictionary) -> void:
	for region in terrain.data.get_regions_active():
		terrain.data.remove_region(region, false)
	terrain.data.save_directory(terrain.data_directory)
	var spacing: float = manifest["values"]["vertex_spacing"]
	terrain.change_region_size(int(manifest["values"]["region_size"]))
	# Terrain3D rounds a place down to a region, which is exact only while a cell is 1 m.
	terrain.vertex_spacing = 1.0
	for tile in manifest["tiles"]:
		var images: Array[Image] = [load_map(tile["heights"], manifest, tile), null, null]
		if not tile["weights"].is_empty():
			images[Terrain3DRegion.TYPE_CONTROL] = load_map(tile["weights"][0], manifest, tile)
		var corner := Vector3(tile["position"][0], 0, tile["position"][1]) / spacing
		terrain.data.import_images(images, corner.round(), 0.0, 1.0)
	terrain.vertex_spacing = spacing
	terrain.data.calc_height_range(true)


# Only an .r16 uses the range and the size.
func load_map(file: String, manifest: Dictionary, tile: Dictionary) -> Image:
	var span := Vector2(manifest["low"], manifest["high"])
	var size := Vector2i(int(tile["columns"]), int(tile["rows"]))
	return Terrain3DUtil.load_image(folder.path_join(file), ResourceLoader.CACHE_MODE_IGNORE, span, size)


func plain_texture(colour: Color) -> ImageTexture:
	var image := Image.create_empty(16, 16, true, Image.FORMAT_RGBA8)
	image.fill(colour)
	return ImageTexture.create_from_image(image)


func add_textures(assets: Terrain3DAssets, materials: Array) -> void:
	for id in materials.size():
		if id < assets.get_texture_count() and assets.get_texture(id).name == materials[id]["name"]:
			continue
		var colour: Array = materials[id]["colour"]
		var texture := Terrain3DTextureAsset.new()
		texture.id = id
		texture.name = materials[id]["name"]
		# The first alpha is the height for blending, and the second is the roughness.
		texture.albedo_texture = plain_texture(Color(colour[0], colour[1], colour[2], 0.5).linear_to_srgb())
		texture.normal_texture = plain_texture(Color(0.5, 0.5, 1.0, 0.9))
		assets.set_texture(id, texture)


func add_mesh(assets: Terrain3DAssets, id: int, model: Dictionary) -> void:
	if id < assets.get_mesh_count() and assets.get_mesh_asset(id).name == model["name"]:
		return
	var mesh := Terrain3DMeshAsset.new()
	mesh.id = id
	mesh.scene_file = load(folder.path_join(model["file"]))
	mesh.name = model["name"]
	mesh.lod0_range = REACH * mesh.get_mesh(0).get_aabb().get_longest_axis_size()
	assets.set_mesh_asset(id, mesh)


# Each name in the table, and its transforms.
func read_plants(path: String) -> Dictionary:
	var kinds := {}
	var file := FileAccess.open(path, FileAccess.READ)
	file.get_line()
	while file.get_position() < file.get_length():
		var cells := file.get_csv_line()
		var place := Vector3(cells[1].to_float(), cells[2].to_float(), cells[3].to_float())
		var up := Vector3(cells[6].to_float(), cells[7].to_float(), cells[8].to_float()).normalized()
		var turn := Quaternion(Vector3.UP, up) * Quaternion(Vector3.UP, cells[4].to_float())
		kinds.get_or_add(cells[0], []).append(Transform3D(Basis(turn) * cells[5].to_float(), place))
	return kinds


func add_plants(terrain: Terrain3D, manifest: Dictionary) -> void:
	var kinds := read_plants(folder.path_join(manifest["plants"]))
	for id in manifest["models"].size():
		var model: Dictionary = manifest["models"][id]
		add_mesh(terrain.assets, id, model)
		var transforms: Array[Transform3D] = []
		# The table has a ' before a name that a spreadsheet would run.
		transforms.assign(kinds.get(model["name"], kinds.get("'" + model["name"], [])))
		terrain.instancer.add_transforms(id, transforms)


func add_sea(root: Node, manifest: Dictionary) -> void:
	var sea: MeshInstance3D = child(root, manifest["name"] + " sea", func(): return MeshInstance3D.new())
	var material := StandardMaterial3D.new()
	material.albedo_color = SEA_COLOUR
	material.roughness = 0.1
	var plane := PlaneMesh.new()
	plane.size = Vector2(manifest["width"], manifest["length"])
	plane.material = material
	sea.mesh = plane
	var corner: Array = manifest["values"]["import_position"]
	sea.position = Vector3(corner[0] + plane.size.x / 2, manifest["sea_level"], corner[1] + plane.size.y / 2)
