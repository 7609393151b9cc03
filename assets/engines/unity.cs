// Makes in Unity each terrain that Orogen built under Assets: its tiles, layers, holes, sea and plants.
//
// Put the build's folder under Assets, open a scene, and choose Tools > Import Orogen Terrains. A project may hold only
// one copy of this file, which serves every build. Plants need a .glb importer, such as com.unity.cloud.gltfast.
// Each run replaces the heights, weights, holes and trees of the last, and keeps the layers and prefabs.
//
// This script has not been run in Unity. It was written from the documents of its API.
#if UNITY_EDITOR
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEditor.SceneManagement;
using UnityEngine;
using Object = UnityEngine.Object;

public static class OrogenImport
{
    [Serializable] public class Values { public float width, length, terrain_height; public int resolution, splat_resolution; }
    [Serializable] public class Tile { public string heights, holes; public string[] weights; public float[] position; }
    [Serializable] public class Layer { public string name; public float[] colour; }
    [Serializable] public class Model { public string name, file; }

    [Serializable]
    public class Manifest
    {
        public string name, plants;
        public float width, length, sea_level;
        public bool has_sea;
        public Values values;
        public Tile[] tiles;
        public Layer[] materials;
        public Model[] models;
    }

    const string Ending = ".unity.json";

    [MenuItem("Tools/Import Orogen Terrains")]
    public static void ImportAll()
    {
        AssetDatabase.Refresh();
        var paths = AssetDatabase.GetAllAssetPaths().Where(path => path.StartsWith("Assets/") && path.EndsWith(Ending)).ToArray();
        if (paths.Length == 0) Debug.LogWarning($"Orogen: there is no NAME{Ending} under Assets.");
        foreach (var path in paths) Import(path);
        AssetDatabase.SaveAssets();
        EditorSceneManager.MarkAllScenesDirty();
    }

    static void Import(string path)
    {
        var manifest = JsonUtility.FromJson<Manifest>(File.ReadAllText(path));
        var folder = path.Substring(0, path.LastIndexOf('/') + 1);
        var stem = path.Substring(0, path.Length - Ending.Length);
        var root = GameObject.Find($"/{manifest.name} (Orogen)");
        if (root == null) root = new GameObject($"{manifest.name} (Orogen)");
        var layers = manifest.materials.Select(layer => MakeLayer(stem, layer)).ToArray();
        var models = manifest.models.Where(model => HasModel(folder + model.file)).ToArray();
        var prototypes = models.Select(model => new TreePrototype { prefab = MakePrefab(folder + model.file) }).ToArray();
        var trees = ReadTrees(folder, manifest, models);
        var values = manifest.values;
        for (var index = 0; index < manifest.tiles.Length; index++)
        {
            var tile = manifest.tiles[index];
            // The data must be an asset before it is painted, or its splat maps are not saved.
            var data = Asset(Path.ChangeExtension(folder + tile.heights, "asset"), () => new TerrainData());
            data.heightmapResolution = values.resolution;
            data.size = new Vector3(values.width, values.terrain_height, values.length);
            data.SetHeights(0, 0, ReadHeights(folder + tile.heights, values.resolution));
            data.SetHoles(0, 0, ReadGround(folder, tile.holes, values.resolution - 1));
            data.alphamapResolution = values.splat_resolution;
            data.terrainLayers = layers;
            if (tile.weights.Length > 0) data.SetAlphamaps(0, 0, ReadWeights(folder, tile.weights, values.splat_resolution, layers.Length));
            data.SetTreeInstances(new TreeInstance[0], false);
            data.treePrototypes = prototypes;
            data.SetTreeInstances(trees[index].ToArray(), true);
            EditorUtility.SetDirty(data);
            var ground = Child(root, data.name, () => Terrain.CreateTerrainGameObject(data));
            ground.localPosition = new Vector3(tile.position[0], tile.position[1], tile.position[2]);
            ground.GetComponent<Terrain>().allowAutoConnect = true;
        }
        if (manifest.has_sea) MakeSea(root, stem, manifest);
        Debug.Log($"Orogen: made {manifest.name}. Unity's trees stand upright, so no plant leans.", root);
    }

    static T Asset<T>(string path, Func<T> make) where T : Object
    {
        if (!File.Exists(path)) AssetDatabase.CreateAsset(make(), path);
        return AssetDatabase.LoadAssetAtPath<T>(path);
    }

    static Transform Child(GameObject root, string name, Func<GameObject> make)
    {
        var child = root.transform.Find(name);
        if (child != null) return child;
        child = make().transform;
        child.name = name;
        child.SetParent(root.transform, false);
        return child;
    }

    static TerrainLayer MakeLayer(string stem, Layer layer)
    {
        var path = $"{stem}_{string.Concat(layer.name.Select(letter => char.IsLetterOrDigit(letter) ? letter : '_'))}";
        var texture = Asset(path + "_colour.asset", () => new Texture2D(1, 1, TextureFormat.RGBA32, false));
        // A terrain reads alpha as smoothness.
        texture.SetPixel(0, 0, new Color(layer.colour[0], layer.colour[1], layer.colour[2], 0).gamma);
        texture.Apply();
        EditorUtility.SetDirty(texture);
        return Asset(path + ".terrainlayer", () => new TerrainLayer { diffuseTexture = texture });
    }

    static void MakeSea(GameObject root, string stem, Manifest manifest)
    {
        var sea = Child(root, "Sea", () => GameObject.CreatePrimitive(PrimitiveType.Plane));
        sea.localPosition = new Vector3(0, manifest.sea_level, 0);
        sea.localScale = new Vector3(manifest.width / 10, 1, manifest.length / 10); // The plane is 10 m a side.
        sea.GetComponent<Collider>().enabled = false;
        var shown = sea.GetComponent<Renderer>();
        shown.sharedMaterial = Asset(stem + "_sea.mat", () => new Material(shown.sharedMaterial) { color = new Color(0.1f, 0.27f, 0.38f) });
    }

    static bool HasModel(string path)
    {
        var isImported = AssetDatabase.LoadAssetAtPath<GameObject>(path) != null;
        if (!isImported) Debug.LogWarning($"Orogen: to plant {path}, add the package com.unity.cloud.gltfast and import again.");
        return isImported;
    }

    // A terrain turns only those trees that have a LOD group.
    static GameObject MakePrefab(string model)
    {
        var path = Path.ChangeExtension(model, "prefab");
        if (File.Exists(path)) return AssetDatabase.LoadAssetAtPath<GameObject>(path);
        var root = new GameObject(Path.GetFileNameWithoutExtension(model));
        PrefabUtility.InstantiatePrefab(AssetDatabase.LoadAssetAtPath<GameObject>(model), root.transform);
        var group = root.AddComponent<LODGroup>();
        group.SetLODs(new[] { new LOD(0.005f, root.GetComponentsInChildren<Renderer>()) });
        group.RecalculateBounds();
        var prefab = PrefabUtility.SaveAsPrefabAsset(root, path);
        Object.DestroyImmediate(root);
        return prefab;
    }

    static float[,] ReadHeights(string path, int side)
    {
        var bytes = File.ReadAllBytes(path);
        var heights = new float[side, side];
        for (var at = 0; at < side * side; at++) heights[at / side, at % side] = BitConverter.ToUInt16(bytes, 2 * at) / 65536f;
        return heights;
    }

    // South row first, as a terrain takes them. The file is read because the imported texture is compressed.
    static Color32[] ReadPixels(string path)
    {
        var texture = new Texture2D(1, 1, TextureFormat.RGBA32, false, true);
        if (!texture.LoadImage(File.ReadAllBytes(path))) throw new IOException($"{path} is not an image");
        var pixels = texture.GetPixels32();
        Object.DestroyImmediate(texture);
        return pixels;
    }

    static bool[,] ReadGround(string folder, string file, int side)
    {
        var pixels = file == "" ? null : ReadPixels(folder + file);
        var isGround = new bool[side, side];
        for (var at = 0; at < side * side; at++) isGround[at / side, at % side] = pixels == null || pixels[at].r > 127;
        return isGround;
    }

    static float[,,] ReadWeights(string folder, string[] files, int side, int layers)
    {
        var splats = files.Select(file => ReadPixels(folder + file)).ToArray();
        var weights = new float[side, side, layers];
        for (var layer = 0; layer < layers; layer++)
        {
            for (var at = 0; at < side * side; at++) weights[at / side, at % side, layer] = splats[layer / 4][at][layer % 4] / 255f;
        }
        return weights;
    }

    // A name as the table has it: guarded if a spreadsheet would run it, and quoted if a reader would split it.
    static string Cell(string name)
    {
        var guarded = name.IndexOfAny("=+-@\t\r".ToCharArray()) == 0 ? "'" + name : name;
        return name.IndexOfAny(",;\"\n\r".ToCharArray()) < 0 ? guarded : "\"" + guarded.Replace("\"", "\"\"") + "\"";
    }

    // A list for each tile. The tiles run in rows from the north-west.
    static List<TreeInstance>[] ReadTrees(string folder, Manifest manifest, Model[] models)
    {
        var trees = manifest.tiles.Select(tile => new List<TreeInstance>()).ToArray();
        if (manifest.plants == "") return trees;
        var across = Mathf.RoundToInt(manifest.width / manifest.values.width);
        var down = trees.Length / across;
        var starts = models.Select(model => Cell(model.name) + ",").ToList();
        foreach (var line in File.ReadLines(folder + manifest.plants).Skip(1))
        {
            var kind = starts.FindIndex(start => line.StartsWith(start, StringComparison.Ordinal));
            if (kind < 0) continue;
            // share_x, share_z, x, y, z, yaw, scale, up_x, up_y, up_z
            var numbers = Array.ConvertAll(line.Substring(starts[kind].Length).Split(','), cell => float.Parse(cell, CultureInfo.InvariantCulture));
            var east = Math.Min((int)(numbers[0] * across), across - 1);
            var north = Math.Min((int)(numbers[1] * down), down - 1);
            trees[(down - 1 - north) * across + east].Add(new TreeInstance
            {
                prototypeIndex = kind,
                position = new Vector3(numbers[0] * across - east, 0, numbers[1] * down - north),
                // Unity's importers mirror a .glb in X and the table is mirrored in Z, which differ by half a turn.
                rotation = Mathf.Repeat(numbers[5] + Mathf.PI, 2 * Mathf.PI),
                widthScale = numbers[6],
                heightScale = numbers[6],
                color = Color.white,
                lightmapColor = Color.white,
            });
        }
        return trees;
    }
}
#endif
