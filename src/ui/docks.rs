//! Where the panels are. imgui docks them and remembers their places; its Rust binding stops short of that, so this is the
//! one file of the interface that calls it directly.

use super::theme::{Glyph, icon};
use crate::base::schema::{title, word};
use crate::choice;
use glam::Vec2;
use imgui::{Condition, StyleVar, Ui, sys};
use std::collections::BTreeSet;
use std::ffi::CString;
use std::ptr::{null, null_mut};

/// Any number will do, if it stays the same from run to run.
const SPACE: sys::ImGuiID = 0x4F52_4F47;
const PANEL_WIDTH: f32 = 350.0;
/// In a space this wide the layers have a column of their own, of this width. Otherwise they take this share of the height.
const WIDE_SPACE: f32 = 1400.0;
const LAYER_COLUMN: f32 = 260.0;
const LAYER_SHARE: f32 = 0.34;
/// The first layout is made for a space of at least this size.
const LEAST_SPACE: Vec2 = Vec2::new(780.0, 400.0);

choice! {
    pub enum Panel { Layers, History, Layer, Tool, Land, Materials, Colours, Plants, Water, Light, View, Build, }
}

impl Panel {
    pub fn icon(self) -> Glyph {
        match self {
            Self::Layers => icon::LAYERS,
            Self::History => icon::HISTORY,
            Self::Layer => icon::FILTER,
            Self::Tool => icon::TOOL,
            Self::Land => icon::LAND,
            Self::Materials => icon::MATERIALS,
            Self::Colours => icon::COLOURS,
            Self::Plants => icon::PLANT,
            Self::Water => icon::LAKE,
            Self::Light => icon::SUN,
            Self::View => icon::CAMERA,
            Self::Build => icon::BUILD,
        }
    }

    pub fn label(self) -> String {
        format!("{} {}", self.icon().unicode(), title(&word(&self)))
    }

    /// Whether it is about the stack as a whole, and so is docked apart from the settings.
    pub fn is_a_list(self) -> bool {
        matches!(self, Self::Layers | Self::History)
    }

    fn id(self) -> CString {
        CString::new(format!("###{}", word(&self))).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Docks {
    /// Those whose contents could be seen in the last frame.
    shown: BTreeSet<Panel>,
    raised: Option<Panel>,
    must_reset: bool,
}

/// The width that the first layout gives to panels, in a space this wide.
pub fn usual_width(space: f32) -> f32 {
    PANEL_WIDTH + if space >= WIDE_SPACE { LAYER_COLUMN } else { 0.0 }
}

impl Docks {
    pub fn is_shown(&self, panel: Panel) -> bool {
        self.shown.contains(&panel)
    }

    /// Brings a panel in front of those that it shares a place with.
    pub fn raise(&mut self, panel: Panel) {
        self.raised = Some(panel);
    }

    /// Whether more frames are needed to put the panels where they are wanted.
    pub fn is_settling(&self) -> bool {
        self.must_reset || self.raised.is_some()
    }

    pub fn reset(&mut self) {
        self.must_reset = true;
    }

    /// Fills the window that is being drawn with the panels' places. Returns the corner and the size of what they leave.
    pub fn space(&mut self, ui: &Ui) -> [Vec2; 2] {
        let size = Vec2::from(ui.window_size());
        let _narrow = [StyleVar::FramePadding([4.0, 4.0]), StyleVar::ItemInnerSpacing([2.0, 4.0])]
            .map(|style| ui.push_style_var(style));
        let flags = (sys::ImGuiDockNodeFlags_PassthruCentralNode | sys::ImGuiDockNodeFlags_NoDockingInCentralNode)
            as i32
            | sys::ImGuiDockNodeFlags_NoWindowMenuButton
            | sys::ImGuiDockNodeFlags_NoCloseButton;
        // SAFETY: `ui` shows that a frame is under way, and the node is read before anything can free it.
        unsafe {
            if std::mem::take(&mut self.must_reset) || sys::igDockBuilderGetNode(SPACE).is_null() {
                self.lay_out(ui, size.max(LEAST_SPACE));
            }
            sys::igDockSpace(SPACE, [0.0; 2].into(), flags, null());
            let centre = sys::igDockBuilderGetCentralNode(SPACE).as_ref();
            centre.map_or([ui.window_pos().into(), size], |node| {
                [node.Pos, node.Size].map(|pair| Vec2::new(pair.x, pair.y))
            })
        }
    }

    fn lay_out(&mut self, _: &Ui, size: Vec2) {
        // SAFETY: a frame is under way, each node is one that was just made, and the names outlive the calls.
        unsafe {
            sys::igDockBuilderRemoveNode(SPACE);
            sys::igDockBuilderAddNode(SPACE, sys::ImGuiDockNodeFlags_DockSpace);
            sys::igDockBuilderSetNodeSize(SPACE, size.to_array().into());
            let (mut centre, mut settings) = (0, 0);
            sys::igDockBuilderSplitNode(SPACE, sys::ImGuiDir_Right, PANEL_WIDTH / size.x, &mut settings, &mut centre);
            let lists = match size.x >= WIDE_SPACE {
                true => sys::igDockBuilderSplitNode(
                    centre,
                    sys::ImGuiDir_Right,
                    LAYER_COLUMN / (size.x - PANEL_WIDTH),
                    null_mut(),
                    null_mut(),
                ),
                false => {
                    sys::igDockBuilderSplitNode(settings, sys::ImGuiDir_Up, LAYER_SHARE, null_mut(), &mut settings)
                }
            };
            for panel in Panel::ALL {
                sys::igDockBuilderDockWindow(panel.id().as_ptr(), if panel.is_a_list() { lists } else { settings });
            }
            sys::igDockBuilderFinish(SPACE);
        }
        self.raised = Some(Panel::Tool);
    }

    /// Begins a panel's window, and returns a token if its contents can be seen. A tab that is behind shows only its icon.
    pub fn begin<'a>(&mut self, ui: &'a Ui, panel: Panel) -> Option<imgui::WindowToken<'a>> {
        let is_named = panel.is_a_list() || self.is_shown(panel);
        let label = if is_named { panel.label() } else { panel.icon().unicode().into() };
        let window =
            ui.window(format!("{label}###{}", word(&panel))).size([PANEL_WIDTH, 480.0], Condition::FirstUseEver);
        let token = window.collapsible(false).focus_on_appearing(false).begin();
        let has_appeared = token.is_some() && self.shown.insert(panel);
        self.shown.retain(|shown| *shown != panel || token.is_some());
        // SAFETY: a frame is under way, so the window that was just begun is live, and so are its node and that node's tabs.
        let is_hovered = unsafe {
            let Some(window) = sys::igFindWindowByName(panel.id().as_ptr()).as_mut() else { return token };
            // When a menu closes, the window that last had the focus gets it back, and with it the front of its tabs.
            if has_appeared {
                sys::igBringWindowToFocusFront(window);
            }
            if self.raised == Some(panel) {
                let focused =
                    (*sys::igGetCurrentContext()).NavWindow.as_ref().and_then(|focused| focused.RootWindow.as_ref());
                match window.DockNode.as_ref().and_then(|node| node.TabBar.as_mut()) {
                    _ if token.is_some() && window.DockNode.as_ref().is_some_and(|node| !node.TabBar.is_null()) => {
                        self.raised = None
                    }
                    // Taking the focus would end a drag or close a menu in the panel that asked.
                    Some(tabs) if focused.is_none_or(|focused| focused.DockNode != window.DockNode) => {
                        tabs.NextSelectedTabId = window.TabId
                    }
                    _ => {
                        sys::igFocusWindow(window);
                        if token.is_some() {
                            self.raised = None;
                        }
                    }
                }
            }
            window.DockTabItemStatusFlags & sys::ImGuiItemStatusFlags_HoveredRect as i32 != 0
        };
        if is_hovered && !is_named && !ui.is_any_item_active() {
            ui.tooltip_text(title(&word(&panel)));
        }
        token
    }
}
