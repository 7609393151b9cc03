//! The one table that feeds the menus, the keys, the tool bar, the search and the page of shortcuts.

use super::docks::Panel;
use super::panels::Addition;
use super::road_tool::LineTool;
use super::theme::{Glyph, icon};
use super::tools::Tool;
use crate::landform::{Erosion, FilterMethod, Generator};
use crate::sculpt::Brush;
use crate::view::{CameraMode, DrawMode, Fault};

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    New,
    Open,
    Recover,
    Save,
    SaveAs,
    Export,
    ExportAgain,
    Build,
    Screenshot,
    Quit,
    Undo,
    Redo,
    Cancel,
    Radius(f64),
    Strength(f64),
    Frame,
    Camera(CameraMode),
    Mode(DrawMode),
    Sun(bool),
    Clay,
    Contours,
    Grid,
    Display,
    Person,
    Profiler,
    Inject(Fault),
    Shortcuts,
    Use(Tool, Glyph),
    Add(Addition),
    Show(Panel),
    ResetPanels,
    Search,
    Bookmark,
    NextBookmark,
    Flat,
}

/// The entries of this menu are shown in the profiler, and not on the menu bar.
pub const PROFILER_MENU: &str = "Profiler";

pub struct Entry {
    pub menu: &'static str,
    pub label: &'static str,
    pub keys: &'static [&'static str],
    pub action: Action,
    /// Whether it starts a group.
    pub parted: bool,
}

macro_rules! table {
    ($($menu:literal { $($([$parted:tt])? $label:literal, [$($key:literal),*], $action:expr;)* })*) => {
        pub const MENUS: &[&str] = &[$($menu),*];
        pub const ENTRIES: &[Entry] = &[$($(
            Entry { menu: $menu, label: $label, keys: &[$($key),*], action: $action, parted: !stringify!($($parted)?).is_empty() },
        )*)*];
    };
}

const fn brush(brush: Brush, icon: Glyph) -> Action {
    Action::Use(Tool::Brush(brush), icon)
}

table! {
    "File" {
        "New…", ["Ctrl+N"], Action::New;
        "Open…", ["Ctrl+O"], Action::Open;
        "Recover unsaved work…", [], Action::Recover;
        [-] "Save", ["Ctrl+S"], Action::Save;
        "Save as…", ["Ctrl+Shift+S"], Action::SaveAs;
        [-] "Export…", ["Ctrl+E"], Action::Export;
        "Export again", ["Ctrl+Shift+E"], Action::ExportAgain;
        "Outputs…", ["Ctrl+Shift+B"], Action::Show(Panel::Build);
        "Build", ["Ctrl+B"], Action::Build;
        "Screenshot…", ["F12"], Action::Screenshot;
        [-] "Quit", ["Ctrl+Q"], Action::Quit;
    }
    "Edit" {
        "Undo", ["Ctrl+Z"], Action::Undo;
        "Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], Action::Redo;
        "Cancel", ["Esc"], Action::Cancel;
        [-] "Smaller brush", ["["], Action::Radius(1.0 / 1.2);
        "Larger brush", ["]"], Action::Radius(1.2);
        "Weaker brush", ["-"], Action::Strength(1.0 / 1.25);
        "Stronger brush", ["="], Action::Strength(1.25);
    }
    "Add" {
        "Sculpt layer", [], Action::Add(Addition::Sculpt);
        [-] "Island", [], Action::Add(Addition::Generator(Generator::Island));
        "Mountains", [], Action::Add(Addition::Generator(Generator::Mountains));
        "Hills", [], Action::Add(Addition::Generator(Generator::Hills));
        "Canyon", [], Action::Add(Addition::Generator(Generator::Canyon));
        "Dunes", [], Action::Add(Addition::Generator(Generator::Dunes));
        "Stamp: one mountain or other landform", [], Action::Add(Addition::Stamp);
        [-] "Erosion", [], Action::Add(Addition::Erosion(Erosion::Natural));
        "Glacial erosion", [], Action::Add(Addition::Erosion(Erosion::Glacial));
        "Coastal erosion", [], Action::Add(Addition::Erosion(Erosion::Coastal));
        "Fine detail", [], Action::Add(Addition::Erosion(Erosion::Detail));
        "Terraces", [], Action::Add(Addition::Filter(FilterMethod::Terrace));
        "Remap by a curve", [], Action::Add(Addition::Filter(FilterMethod::Remap));
        "Faded edges", [], Action::Add(Addition::Filter(FilterMethod::Falloff));
        [-] "Sea", [], Action::Add(Addition::Sea);
        "Rivers", [], Action::Add(Addition::Rivers);
        "Pad: a level site", [], Action::Add(Addition::Pad);
        [-] "Forest of conifer trees", [], Action::Add(Addition::Plants("conifer"));
        "Forest of broadleaf trees", [], Action::Add(Addition::Plants("broadleaf"));
        "Bushes", [], Action::Add(Addition::Plants("bush"));
        "Grass", [], Action::Add(Addition::Plants("grass"));
        "Rocks", [], Action::Add(Addition::Plants("rock"));
    }
    "Tools" {
        "Raise", ["1"], brush(Brush::Raise, icon::RAISE);
        "Lower", ["2"], brush(Brush::Lower, icon::LOWER);
        "Blur", ["3"], brush(Brush::Blur, icon::BLUR);
        "Sharpen", ["Shift+3"], brush(Brush::Sharpen, icon::SHARPEN);
        "Smooth", ["4"], brush(Brush::Smooth, icon::SMOOTH);
        "Extrude", ["Shift+4"], brush(Brush::Extrude, icon::EXTRUDE);
        [-] "Flatten", ["5"], brush(Brush::Flatten, icon::FLATTEN);
        "Set height", ["Shift+5"], brush(Brush::SetHeight, icon::SET_HEIGHT);
        "Ramp", ["6"], brush(Brush::Ramp, icon::RAMP);
        "Terrace", ["Shift+6"], brush(Brush::Terrace, icon::TERRACE);
        [-] "Noise", ["7"], brush(Brush::Noise, icon::NOISE);
        "Erode", ["8"], brush(Brush::Erode, icon::ERODE);
        "Stamp", ["9"], brush(Brush::Stamp, icon::STAMP);
        "Clone", ["0"], brush(Brush::Clone, icon::CLONE);
        [-] "Paint", ["P"], brush(Brush::Paint, icon::PAINT);
        "Plant", ["Shift+P"], brush(Brush::Plant, icon::PLANT);
        "Mask", ["M"], brush(Brush::Mask, icon::MASK);
        "Erase layer", ["X"], brush(Brush::Erase, icon::ERASE);
        "Hole", ["H"], brush(Brush::Hole, icon::HOLE);
        [-] "Road", ["R"], Action::Use(Tool::Line(LineTool::Road), icon::ROAD);
        "Find a route", ["T"], Action::Use(Tool::Line(LineTool::Route), icon::ROUTE);
        "River", ["Shift+R"], Action::Use(Tool::Line(LineTool::River), icon::RIVER);
        "Lake", ["Shift+L"], Action::Use(Tool::Lake, icon::LAKE);
        "Place a light", ["L"], Action::Use(Tool::Light, icon::LIGHT);
        "Ruler", ["U"], Action::Use(Tool::Ruler, icon::RULER);
        "Crop", ["Shift+C"], Action::Use(Tool::Crop, icon::CROP);
        [-] "Move", ["V"], Action::Use(Tool::Move, icon::MOVE);
    }
    "View" {
        "Frame the terrain", ["F"], Action::Frame;
        [-] "Orbit camera", ["F6"], Action::Camera(CameraMode::Orbit);
        "Fly camera", ["F7"], Action::Camera(CameraMode::Fly);
        "Drive camera: at eye level", ["F8"], Action::Camera(CameraMode::Drive);
        "Top view", ["F9"], Action::Camera(CameraMode::Top);
        [-] "Bookmark this view", ["Shift+B"], Action::Bookmark;
        "Next bookmark", ["B"], Action::NextBookmark;
        [-] "Wireframe", ["F1"], Action::Mode(DrawMode::Wireframe);
        "Solid", ["F2"], Action::Mode(DrawMode::Solid);
        "Points", ["F3"], Action::Mode(DrawMode::Points);
        [-] "Sun on", ["F4"], Action::Sun(true);
        "Sun off", ["F5"], Action::Sun(false);
        [-] "Clay", ["K"], Action::Clay;
        "Flat map", ["Shift+K"], Action::Flat;
        "Contours", ["O"], Action::Contours;
        "Grid", ["G"], Action::Grid;
        "Camera display", ["I"], Action::Display;
        "Person for scale", ["J"], Action::Person;
    }
    "Panels" {
        "Layers", [], Action::Show(Panel::Layers);
        "History", [], Action::Show(Panel::History);
        "Layer", [], Action::Show(Panel::Layer);
        "Tool", [], Action::Show(Panel::Tool);
        "Land", [], Action::Show(Panel::Land);
        "Materials", [], Action::Show(Panel::Materials);
        "Colours", [], Action::Show(Panel::Colours);
        "Plants", [], Action::Show(Panel::Plants);
        "Water", [], Action::Show(Panel::Water);
        "Light", [], Action::Show(Panel::Light);
        "View", [], Action::Show(Panel::View);
        "Build", [], Action::Show(Panel::Build);
        [-] "Profiler", ["F10"], Action::Profiler;
        [-] "Reset the panels", [], Action::ResetPanels;
    }
    "Profiler" {
        "Inject out of date", ["Ctrl+Shift+1"], Action::Inject(Fault::OutOfDate);
        "Inject suboptimal", ["Ctrl+Shift+2"], Action::Inject(Fault::Suboptimal);
        "Inject zero extent", ["Ctrl+Shift+3"], Action::Inject(Fault::ZeroExtent);
        "Inject surface lost", ["Ctrl+Shift+4"], Action::Inject(Fault::SurfaceLost);
        "Inject device lost", ["Ctrl+Shift+5"], Action::Inject(Fault::DeviceLost);
        "Inject out of memory", ["Ctrl+Shift+6"], Action::Inject(Fault::OutOfMemory);
    }
    "Help" {
        "Find a command…", ["Ctrl+F"], Action::Search;
        "Shortcuts", ["Shift+F1"], Action::Shortcuts;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_has_two_meanings_and_the_manual_lists_each() {
        let manual = include_str!("../../docs/tools.md");
        let keys: Vec<&str> = ENTRIES.iter().flat_map(|entry| entry.keys).copied().collect();
        for (index, key) in keys.iter().enumerate() {
            assert!(!keys[..index].contains(key), "{key} is bound twice");
            assert!(manual.contains(&format!("`{key}`")), "{key} is not in the manual");
        }
    }

    #[test]
    fn every_brush_is_a_tool() {
        for brush in Brush::ALL {
            assert!(
                ENTRIES.iter().any(|entry| matches!(entry.action, Action::Use(Tool::Brush(own), _) if own == *brush)),
                "{brush:?}"
            );
        }
    }
}
