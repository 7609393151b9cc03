//! Everything that can be asked of the editor. Panels, keys, the command line and scripts all build these.

use super::Export;
use crate::base::schema::{self, Patch};
use crate::formats::Import;
use crate::landform::{Crop, Erode, Extend, Filter, Flip, Generate, MaskRule, Resize, Rotate};
use crate::sculpt::Stroke;
use crate::terrain::{LayerSettings, Road};
use crate::view::{Ambient, CameraMode, Fault, Light, Material, Preset, Sky, Sun, Surface, Texturing, View, Water};
use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::PathBuf;

/// One line of a script.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Command {
    /// Starts a flat terrain. Cells are 1 m unless `width` and `length` say otherwise.
    New {
        columns: usize,
        rows: usize,
        width: Option<f64>,
        length: Option<f64>,
        max_triangles: Option<u64>,
    },
    Open(Import),
    /// Opens the sample landscape.
    Sample {},
    /// Saves a project.
    Save {
        path: PathBuf,
    },
    Export(Export),
    /// Reports the grid and the range of heights.
    Info {},
    /// Reports the height at `[x, z]`.
    Height {
        at: [f64; 2],
    },
    /// Reports where a ray meets the terrain.
    Pick {
        origin: [f64; 3],
        direction: [f64; 3],
    },
    /// Takes back the last edit.
    Undo {},
    /// Makes the last undone edit again.
    Redo {},
    /// Sets how much memory undo may use. The latest step is always kept.
    History {
        #[schemars(range(min = 0, max = 1e9))]
        megabytes: f64,
    },

    Stroke(Stroke),
    Generate(Generate),
    Erode(Erode),
    Filter(Filter),
    Mask(MaskRule),
    Resize(Resize),
    Crop(Crop),
    Extend(Extend),
    Flip(Flip),
    Rotate(Rotate),
    /// Works out the flow map anew from the present heights.
    RefreshFlow {},
    /// Adds a road or a river, or changes the one of this name. What is left out stays.
    Road(Patch<Road>),

    /// Adds an empty layer above the active one, and makes it active.
    AddLayer {
        #[schemars(length(min = 1, max = 200))]
        name: String,
    },
    /// Changes a layer. What is left out stays.
    SetLayer(Patch<LayerSettings>),
    /// Makes a layer the one that edits go to.
    SelectLayer {
        name: String,
    },
    /// Gives a layer another name.
    RenameLayer {
        name: String,
        #[schemars(length(min = 1, max = 200))]
        to: String,
    },
    /// Moves a layer to a place in the stack, counted from 0 at the bottom.
    MoveLayer {
        name: String,
        to: usize,
    },
    /// Copies a layer, and makes the copy active.
    DuplicateLayer {
        name: String,
    },
    /// Merges a layer into the one below it.
    MergeLayer {
        name: String,
    },
    /// Removes a layer, a road or a river.
    RemoveLayer {
        name: String,
    },

    Sun(Patch<Sun>),
    Ambient(Patch<Ambient>),
    Surface(Patch<Surface>),
    Light(Patch<Light>),
    /// Removes a light.
    RemoveLight {
        name: String,
    },
    Sky(Patch<Sky>),
    Water(Patch<Water>),
    Material(Patch<Material>),
    /// Removes a material and its paint.
    RemoveMaterial {
        name: String,
    },
    Texturing(Patch<Texturing>),
    /// Fits the height bands to the terrain.
    FitBands {},
    /// Replaces the materials with a ready-made set. Painted materials that the set lacks are kept.
    Preset {
        name: Preset,
    },
    /// Paints a material from a grey image.
    ImportWeights {
        material: String,
        path: PathBuf,
    },

    /// Places the camera. With no `eye` and no `target` it frames the terrain.
    Camera {
        eye: Option<[f64; 3]>,
        target: Option<[f64; 3]>,
        mode: Option<CameraMode>,
        /// The vertical field of view, in degrees.
        #[schemars(range(min = 1, max = 170))]
        fov: Option<f64>,
    },
    View(Patch<View>),
    /// Draws until the view is complete, then draws and times `frames` more.
    Render {
        path: Option<PathBuf>,
        #[schemars(inner(range(min = 1, max = 32_768)))]
        size: Option<[usize; 2]>,
        #[schemars(range(min = 0, max = 1_000_000))]
        frames: Option<usize>,
    },
    /// Makes the next frame meet a fault.
    Fault {
        kind: Fault,
    },
}

impl Command {
    /// The schema of the command called `op`.
    pub fn schema_of(op: &str) -> Option<&'static Value> {
        schema::of::<Self>()["oneOf"].as_array()?.iter().find(|variant| variant["properties"]["op"]["const"] == op)
    }

    /// Its name in scripts.
    pub fn op(&self) -> String {
        serde_json::to_value(self).ok().and_then(|line| line["op"].as_str().map(str::to_owned)).unwrap_or_default()
    }

    /// Checks its ranges, and returns it as a script's line holds it.
    pub fn checked(&self) -> Result<Value> {
        let mut value = serde_json::to_value(self)?;
        let schema = value["op"].as_str().and_then(Self::schema_of).unwrap_or(&Value::Null);
        schema::check_value("", &value, schema)?;
        // A patch means something by a default value. Elsewhere defaults are clutter.
        let is_patch = matches!(self, Self::Road(_) | Self::SetLayer(_) | Self::View(_)) || self.is_look();
        if let Some(fields) = value.as_object_mut().filter(|_| !is_patch) {
            let required =
                |name: &str| schema["required"].as_array().is_some_and(|names| names.iter().any(|known| known == name));
            fields.retain(|name, value| required(name) || *value != schema["properties"][name]["default"]);
        }
        Ok(value)
    }

    /// A note for each field that is set, but that the chosen method does not use.
    pub fn idle_fields(&self) -> Vec<String> {
        let line = match self {
            Self::Erode(_) | Self::Filter(_) | Self::Mask(_) => self.checked().unwrap_or_default(),
            _ => return Vec::new(),
        };
        let schema = Self::schema_of(&self.op()).unwrap_or(&Value::Null);
        let method = line.get("method").unwrap_or(&line["by"]);
        let is_idle = |name: &&String| {
            schema["properties"][name]["x-for"].as_array().is_some_and(|users| !users.contains(method))
        };
        let names = line.as_object().into_iter().flat_map(|fields| fields.keys());
        names
            .filter(is_idle)
            .map(|name| format!("`{name}` has no effect on `{}`", method.as_str().unwrap_or_default()))
            .collect()
    }

    /// Whether it changes only the terrain's appearance.
    fn is_look(&self) -> bool {
        use Command::*;
        matches!(
            self,
            Sun(_)
                | Ambient(_)
                | Surface(_)
                | Light(_)
                | RemoveLight { .. }
                | Sky(_)
                | Water(_)
                | Material(_)
                | Texturing(_)
                | FitBands {}
        )
    }

    /// Whether it reads a file or works through the whole terrain, so that a window must not wait for it.
    pub fn is_long(&self) -> bool {
        use Command::*;
        match self {
            Open(_) | Save { .. } | Export(_) | Render { .. } | ImportWeights { .. } => true,
            MergeLayer { .. } | RefreshFlow {} => true,
            Generate(_) | Erode(_) | Filter(_) | Mask(_) | Resize(_) | Crop(_) | Extend(_) | Flip(_) | Rotate(_) => {
                true
            }
            Sky(patch) => patch.sets("images"),
            Material(patch) => patch.sets("texture"),
            Texturing(patch) => patch.sets("drape"),
            _ => false,
        }
    }

    /// Whether it writes out a snapshot, and changes nothing.
    pub fn is_output(&self) -> bool {
        self.is_long() && !self.is_edit()
    }

    /// Whether it changes the document, and so belongs in a recording.
    pub fn is_edit(&self) -> bool {
        use Command::*;
        !matches!(
            self,
            Save { .. }
                | Export(_)
                | Info {}
                | Height { .. }
                | Pick { .. }
                | Camera { .. }
                | View(_)
                | Render { .. }
                | Fault { .. }
        )
    }
}
