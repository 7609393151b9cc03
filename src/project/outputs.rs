//! What an export is asked for. A project keeps a list of these, its outputs.

use crate::base::files;
use crate::base::schema::word;
use crate::formats::mesh::MeshFormat;
use crate::formats::write::Format;
use crate::formats::{EXPORT_EXTENSIONS, Engine, Layout};
use crate::landform::rules::Rule;
use crate::terrain::Grid;
use crate::{choice, settings};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

choice! {
    pub enum Map {
        Colour,
        /// One grey image for each material.
        Weights,
        /// Green points north, as OpenGL, Unity and Godot expect, unless the engine is Unreal.
        Normal,
        /// Green points south, as Unreal expects.
        NormalDirectx,
        Slope,
        Occlusion,
        Flow,
        Wear,
        Deposit,
        Strata,
        Curvature,
        /// The mask that protects, or with `where` the share that those rules give.
        Mask,
        Holes,
        /// The depth of the sea, lakes and rivers, which is 0 on dry land.
        Water,
        WaterMask,
        /// The way that water flows in red and green, as in `normal`, and its speed in blue.
        Current,
        /// One grey image for each road.
        Roads,
        /// The lines of roads and rivers and the shores of lakes, as .json or .csv.
        Splines,
        /// Every plant and rock, as .csv or as a .glb with instancing.
        Scatter,
        /// One grey image for each scatter.
        Density,
    }
}

settings! {
    /// Writes the heights, a map or a mesh. The extension chooses the format.
    #[schemars(extend("required" = ["path"]))]
    pub struct Export {
        /// Its name among the project's outputs. Only `output` uses it.
        #[serde(skip_serializing_if = "String::is_empty")]
        #[schemars(length(max = 200), extend("x-hidden" = true))]
        name: String = String::new(),
        /// An output's path starts from the project's folder.
        #[schemars(extend("x-hidden" = true))]
        path: PathBuf = PathBuf::new(),
        /// Resamples to a size that the engine accepts, and writes its weight maps too.
        #[schemars(extend("x-unset" = "None"))]
        engine: Option<Engine> = None,
        /// Writes this map in place of the heights.
        #[schemars(extend("x-unset" = "Heights"))]
        map: Option<Map> = None,
        /// The rules of a `mask` map. They read the finished ground.
        #[serde(rename = "where")]
        #[schemars(length(max = 256), extend("x-hidden" = true))]
        rules: Vec<Rule> = Vec::new(),
        /// The values of black and white.
        #[schemars(inner(range(min = -1e12, max = 1e12)), extend("x-unit" = "m", "examples" = [[0, 500]]))]
        range: Option<[f64; 2]> = None,
        /// The columns and rows to resample to.
        #[schemars(inner(range(min = 2, max = 65_537)), extend("examples" = [[1025, 1025]]))]
        size: Option<[usize; 2]> = None,
        /// The number of files across and down.
        #[schemars(inner(range(min = 1, max = 256)), extend("examples" = [[2, 2]], "x-unset" = "One file"))]
        tiles: Option<[usize; 2]> = None,
        /// How far a mesh may be from any vertex. 0 gives the full grid.
        #[schemars(range(min = 0, max = 1e6), extend("x-soft" = [0.01, 20], "x-unit" = "m"))]
        max_error: Option<f64> = None,
    }
}

impl Map {
    /// Whether it is a set of files beside the name that was given.
    pub fn is_beside(self) -> bool {
        matches!(self, Self::Weights | Self::Roads | Self::Density)
    }

    pub fn usual_extension(self) -> &'static str {
        match self {
            Self::Splines => "json",
            Self::Scatter => "csv",
            _ => "png",
        }
    }
}

impl Export {
    pub fn is_an_engines_heights(&self) -> bool {
        self.engine.is_some() && self.map.is_none()
    }

    /// An output of `map` that lies beside this one of heights, and matches it.
    pub fn map_beside(&self, map: Map) -> Self {
        // A material may be called `water`, and its weights have `_water`.
        let file = format!("{}-{}.{}", crate::base::files::stem(&self.path), word(&map), map.usual_extension());
        let owner = self.name.strip_suffix(" heights").unwrap_or(&self.name);
        Self {
            name: format!("{owner} {}", word(&map)),
            path: self.path.with_file_name(file),
            map: Some(map),
            range: None,
            ..self.clone()
        }
    }

    /// Whether both write the same files.
    pub fn writes_the_files_of(&self, other: &Self) -> bool {
        let set = |export: &Self| export.map.filter(|map| map.is_beside());
        self.path == other.path && set(self) == set(other)
    }

    /// Whether it has a value for each vertex, and so can be cut into tiles.
    pub fn is_raster(&self) -> bool {
        !matches!(self.map, Some(Map::Splines | Map::Scatter)) && MeshFormat::of(&self.path).is_none()
    }

    /// Its grid and tiles for a terrain on `own`. It fails on settings that cannot go together.
    pub fn layout(&self, own: &Grid) -> Result<Layout> {
        let is_known = EXPORT_EXTENSIONS.contains(&files::extension(&self.path).as_str());
        ensure!(is_known, "cannot export {}: use one of .{}", self.path.display(), EXPORT_EXTENSIONS.join(", ."));
        ensure!(self.rules.is_empty() || self.map == Some(Map::Mask), "`where` is for the `mask` map");
        let is_whole =
            (self.tiles.is_none() || self.engine.is_some()) && self.range.is_none() && self.max_error.is_none();
        ensure!(
            is_whole || !matches!(self.map, Some(Map::Splines | Map::Scatter)),
            "splines and scatter are one file of points, so they take no `tiles`, `range` or `max_error`"
        );
        if self.is_raster() {
            let format = Format::of(&self.path)
                .context("a .csv or a .json holds the `map` `splines` or `scatter`; choose one")?;
            ensure!(self.max_error.is_none(), "`max_error` is for meshes: .glb, .obj or .stl");
            if let (Some(engine), None) = (self.engine, self.map) {
                engine.check_format(format)?;
            }
        }
        Layout::new(self.size.map_or(*own, |[columns, rows]| Grid { columns, rows, ..*own }), self.engine, self.tiles)
    }

    /// `NAME_suffix.png` beside its own file.
    pub fn beside(&self, suffix: &str) -> PathBuf {
        let suffix: String = suffix.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
        self.path.with_file_name(format!("{}_{suffix}.png", files::stem(&self.path)))
    }

    /// A file beside its own for each of `names`. No two differ only in case, and none is that of the holes.
    pub fn each_beside<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
        let folded = |path: &Path| path.to_string_lossy().to_lowercase();
        let mut taken = vec![folded(&self.beside("holes"))];
        let mut paths = Vec::new();
        for (index, name) in names.enumerate() {
            let mut name = name.to_owned();
            while taken.contains(&folded(&self.beside(&name))) {
                name = format!("{name}-{index}");
            }
            taken.push(folded(&self.beside(&name)));
            paths.push(self.beside(&name));
        }
        paths
    }
}
