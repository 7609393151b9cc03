//! The commands, in groups by what they do. Each variant is one line of a script.

use super::LayerChange;
use crate::base::schema::Patch;
use crate::editor::Export;
use crate::formats::{Band, Engine, Import};
use crate::landform::{Crop, Erode, Extend, Filter, Flip, Generate, MaskRule, Resize, Rotate};
use crate::sculpt::{Road, Stroke};
use crate::view::ramp::ColourRamp;
use crate::view::scatter::Scatter;
use crate::view::{
    Ambient, Bookmark, CameraMode, Fault, Flight, Light, Material, Preset, Sky, Sun, Surface, Texturing, View, Water,
};
use std::path::PathBuf;

macro_rules! groups {
    ($($group:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(tag = "op", rename_all = "kebab-case", deny_unknown_fields)]
        $group
    )*};
}

groups! {
    /// Replaces the work.
    pub enum Opening {
        /// Starts a flat terrain. Cells are 1 m unless `width` and `length` say otherwise.
        New {
            /// The vertices from west to east. A grid of over 65,537 a side shrinks in proportion.
            columns: usize,
            /// The vertices from north to south.
            rows: usize,
            /// The metres from west to east.
            width: Option<f64>,
            /// The metres from north to south.
            length: Option<f64>,
            /// Shrinks the grid in proportion until it has no more triangles than this. The extent stays.
            max_triangles: Option<u64>,
        },
        Open(Import),
        /// Opens the landscape of that `name`, or the sample. `side` gives it that many columns and rows.
        Sample {
            /// A built-in landscape, such as `mesas`.
            name: Option<String>,
            /// By default it is the landscape's own.
            #[schemars(range(min = 2, max = 16_385))]
            side: Option<usize>,
        },
    }

    /// Writes out a snapshot, and changes nothing.
    pub enum Output {
        /// Saves a project.
        Save {
            /// It must end in `.orogen`.
            path: PathBuf,
        },
        Export(Export),
        Fly(Flight),
        /// Writes every output, or none. Their paths start from the project's folder.
        Build {
            /// Writes only this x and y of each tiled output. Outputs that have no tiles go with `[0, 0]`.
            tile: Option<[usize; 2]>,
        },
        /// Draws until the view is complete, then draws and times `frames` more.
        Render {
            /// A `.png`. With none, no picture is kept.
            path: Option<PathBuf>,
            /// The width and height in pixels. The default is 1600 by 1000.
            #[schemars(inner(range(min = 1, max = 32_768)))]
            size: Option<[usize; 2]>,
            /// The default is 1.
            #[schemars(range(min = 0, max = 1_000_000))]
            frames: Option<usize>,
        },
    }

    /// Reports, and changes nothing.
    pub enum Query {
        /// Reports the grid and the range of heights.
        Info {},
        /// Reports the height at `[x, z]`.
        Height {
            at: [f64; 2],
        },
        /// Reports where a ray meets the terrain.
        Pick {
            /// The `[x, y, z]` where the ray starts.
            origin: [f64; 3],
            /// Of any length but zero.
            direction: [f64; 3],
        },
    }

    /// Decides what later edits work on, and is no undo step itself.
    pub enum Step {
        /// Takes back the last edit.
        Undo {
            /// How many edits. The default is 1.
            #[schemars(range(min = 1, max = 1e9))]
            steps: Option<usize>,
        },
        /// Makes the last undone edit again.
        Redo {
            /// How many edits. The default is 1.
            #[schemars(range(min = 1, max = 1e9))]
            steps: Option<usize>,
        },
        /// Sets how much memory undo may use. The latest step is always kept.
        History {
            #[schemars(range(min = 0, max = 1e9))]
            megabytes: f64,
        },
        /// Makes a layer the one that edits go to.
        SelectLayer {
            name: String,
        },
    }

    /// Changes heights, or a channel over them.
    pub enum GroundEdit {
        Stroke(Stroke),
        Generate(Generate),
        Erode(Erode),
        Filter(Filter),
        Mask(MaskRule),
        /// Works out the flow map anew from the present heights.
        RefreshFlow {},
    }

    /// Changes the grid.
    pub enum GridEdit {
        Resize(Resize),
        Crop(Crop),
        Extend(Extend),
        Flip(Flip),
        Rotate(Rotate),
    }

    /// Changes the stack of layers.
    pub enum LayerEdit {
        /// Adds a road or a river, or changes the one of this name. What is left out stays.
        Road(Patch<Road>),
        /// Adds a layer above the active one, and makes it active.
        AddLayer(Box<LayerChange>),
        /// Changes a layer. What is left out stays.
        SetLayer(Box<LayerChange>),
        /// Turns a live layer into a sculpt layer that adds what it changed.
        BakeLayer {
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
    }

    /// Changes the terrain's appearance.
    pub enum LookEdit {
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
        /// Gives a material another name.
        RenameMaterial {
            name: String,
            #[schemars(length(min = 1, max = 200))]
            to: String,
        },
        /// Moves a material to a place in the list, counted from 0. Of those with rules, later ones lie on top.
        MoveMaterial {
            name: String,
            to: usize,
        },
        Texturing(Patch<Texturing>),
        ColourRamp(Patch<ColourRamp>),
        /// Removes a colour ramp.
        RemoveColourRamp {
            name: String,
        },
        Scatter(Patch<Scatter>),
        /// Removes a kind of plant or rock.
        RemoveScatter {
            name: String,
        },
        /// Gives a kind of plant or rock another name.
        RenameScatter {
            name: String,
            #[schemars(length(min = 1, max = 200))]
            to: String,
        },
        /// Takes back all that the `plant` brush did to a kind, so that only its rules place it.
        ClearPlanting {
            name: String,
        },
        Bookmark(Bookmark),
        /// Removes a bookmark.
        RemoveBookmark {
            name: String,
        },
        /// Fits the height bands to the terrain.
        FitBands {},
        /// Replaces the materials with a ready-made set. Painted materials that the set lacks are kept.
        Preset {
            name: Preset,
        },
        /// Paints a material from a grey image, or from one `channel` of a splat map.
        ImportWeights {
            /// The name of the material to paint.
            material: String,
            /// An image over the whole terrain, in which white is the material alone.
            path: PathBuf,
            /// The channel to read. Orogen's own splat maps need none.
            channel: Option<Band>,
        },
    }

    /// Changes the list of what a build writes.
    pub enum OutputEdit {
        /// Adds an output, or changes the one of this `name`. What is left out stays.
        Output(Patch<Export>),
        /// Removes an output.
        RemoveOutput {
            name: String,
        },
        /// Adds or replaces the outputs that an engine needs of this terrain.
        EngineOutputs {
            engine: Engine,
            /// The heights' file, which the rest lie beside. By default it stays, or is `ENGINE/terrain` and the usual extension.
            path: Option<PathBuf>,
            /// The columns and rows to build at. By default it is the smallest that the engine accepts.
            #[schemars(inner(range(min = 2, max = 65_537)))]
            size: Option<[usize; 2]>,
            /// The number of files across and down.
            #[schemars(inner(range(min = 1, max = 256)))]
            tiles: Option<[usize; 2]>,
            /// The heights of black and white.
            #[schemars(inner(range(min = -1e12, max = 1e12)))]
            range: Option<[f64; 2]>,
        },
    }

    /// Changes how the terrain is seen.
    pub enum Viewing {
        /// Places the camera. With no `eye` and no `target` it frames the terrain.
        Camera {
            /// The `[x, y, z]` that it looks from. By default it stays.
            eye: Option<[f64; 3]>,
            /// The `[x, y, z]` that it looks at. By default it faces as before.
            target: Option<[f64; 3]>,
            /// The default is `orbit`, but a `fov` with no `eye` keeps the present mode.
            mode: Option<CameraMode>,
            /// The vertical field of view, in degrees.
            #[schemars(range(min = 1, max = 170))]
            fov: Option<f64>,
        },
        /// Puts the camera where a bookmark has it.
        GoTo {
            name: String,
        },
        View(Patch<View>),
        /// Makes the next frame meet a fault.
        Fault {
            kind: Fault,
        },
    }
}
