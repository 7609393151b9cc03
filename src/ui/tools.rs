//! What the left button does in the viewport. A drag begins, ends or aborts one edit.

use super::crop_box::{self, CropDrag};
use super::handles::{self, HandleDrag};
use super::pointer::Pointer;
use super::preferences::Preferences;
use super::road_tool::{LineTool, PointDrag};
use super::rule_owner::RuleOwner;
use crate::base::schema::{Patch, unused_name};
use crate::editor::{Command, Editor, GroundEdit, LayerEdit, LookEdit, Step};
use crate::landform::Crop;
use crate::sculpt::{Brush, Falloff, Road, Stroke};
use crate::stack::Layer;
use crate::terrain::Bounds;
use crate::view::Light;
use glam::{DVec2, DVec3, Vec3Swizzles};
use std::time::Instant;

/// A stamp that is dragged lands many times on each place, so each has this share of the strength.
const DRAGGED_STAMP: f64 = 0.06;
const HELD_DABS_A_SECOND: f64 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    /// Picks stamps and pads, and drags handles.
    Move,
    Brush(Brush),
    Line(LineTool),
    Lake,
    Light,
    Ruler,
    Crop,
}

pub(super) enum Drag {
    /// The pointer is picked against the ground as it was, so the brush does not climb its own hill.
    Stroke {
        ground: Box<Bounds>,
        at: DVec3,
        radius: f64,
        still_since: Instant,
    },
    /// A ramp's or a ruler's two ends.
    Line,
    Point(Box<PointDrag>),
    Handle(Box<HandleDrag>),
    Crop(CropDrag),
}

pub struct Tools {
    pub tool: Tool,
    pub(super) drag: Option<Drag>,
    /// The ends of the ramp being dragged, or of the last measurement.
    pub line: Option<[DVec3; 2]>,
    /// The name of the road that clicks go to.
    pub road: Option<String>,
    /// The point of that road whose knobs are shown.
    pub point: Option<usize>,
    /// The first point of a road that does not exist yet.
    pub first_point: Option<DVec3>,
    /// The layer whose own mask the mask brush paints.
    pub mask_layer: Option<String>,
    /// The material or the scatter whose rules' outlines are dragged, in place of the active layer's.
    pub outlined: Option<RuleOwner>,
    /// While a new stamp follows the pointer: the id of the layer that was active before it.
    pub placing_after: Option<u32>,
    /// The box that a crop would keep.
    pub crop: Crop,
}

impl Default for Tools {
    fn default() -> Self {
        Self {
            tool: Tool::Brush(Brush::Raise),
            drag: None,
            line: None,
            road: None,
            point: None,
            first_point: None,
            mask_layer: None,
            crop: Crop::default(),
            outlined: None,
            placing_after: None,
        }
    }
}

/// To the micrometre, which keeps recordings short.
fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

pub fn point(at: DVec3, pressure: Option<f64>) -> Vec<f64> {
    [at.x, at.z].into_iter().chain(pressure).map(rounded).collect()
}

pub fn radius(editor: &Editor, preferences: &Preferences) -> f64 {
    let grid = editor.terrain().grid();
    rounded(preferences.brush.size * grid.extent().max_element()).max(grid.cell().min_element() / 2.0)
}

/// A stroke through `points` with the user's settings.
pub fn stroke(brush: Brush, editor: &Editor, preferences: &Preferences, points: Vec<Vec<f64>>) -> Stroke {
    let (settings, radius, look) = (&preferences.brush, radius(editor, preferences), &editor.document().look);
    let material = settings
        .stroke
        .material
        .clone()
        .filter(|name| look.material_index(name).is_ok())
        .or(look.materials.first().map(|first| first.name.clone()));
    let scatter = settings
        .stroke
        .scatter
        .clone()
        .filter(|name| look.scatter_index(name).is_ok())
        .or(look.scatters.first().map(|first| first.name.clone()));
    let share = if brush == Brush::Stamp && settings.stamp_paints { DRAGGED_STAMP } else { 1.0 };
    let usual = settings.stroke.falloff == Falloff::default();
    Stroke {
        brush,
        radius,
        strength: brush.strength_for(settings.feel * share, radius),
        points,
        falloff: if usual
            && (settings.stroke.shape.is_some()
                || matches!(brush, Brush::Ramp | Brush::Stamp | Brush::SetHeight | Brush::Flatten))
        {
            Falloff::Plateau
        } else {
            settings.stroke.falloff
        },
        height: if brush == Brush::SetHeight { settings.stroke.height } else { None },
        source: if brush == Brush::Clone { settings.stroke.source } else { None },
        material: if brush == Brush::Paint { material } else { None },
        scatter: if brush == Brush::Plant { scatter } else { None },
        ..settings.stroke.clone()
    }
}

/// Adds a point light above a place on the ground, with a reach that suits the terrain.
fn place_light(ground: DVec3, editor: &mut Editor) {
    let (document, lights) = (editor.document(), &editor.document().look.lights);
    let reach = rounded(document.stack.grid().extent().max_element() / 6.0);
    editor.submit(LookEdit::Light(Patch::of(&Light {
        name: unused_name("Light", |name| lights.iter().any(|light| light.name == name)),
        position: (ground + DVec3::Y * reach / 8.0).to_array().map(rounded),
        range: 2.0 * reach,
        attenuation: [1.0, 0.0, 60.0 / (reach * reach)],
        intensity: 14.0,
        ..Light::default()
    })));
}

impl Tools {
    pub fn take_up(&mut self, tool: Tool) {
        *self = Self { tool, crop: self.crop.clone(), ..Self::default() };
    }

    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    /// The layer whose settings are shown. A road that has just been drawn is that without being the active one.
    pub fn chosen_layer<'a>(&self, editor: &'a Editor) -> &'a Layer {
        let stack = &editor.document().stack;
        self.road.as_ref().and_then(|name| stack.layer(name)).unwrap_or(stack.active_layer())
    }

    /// Makes a layer the active one, and takes up the tool that changes it.
    pub fn choose(&mut self, layer: &Layer, editor: &mut Editor) {
        let has_handles = !handles::handles(layer, editor).is_empty();
        match (layer.road(), self.tool) {
            (Some(road), _) => self.take_up(Tool::Line(LineTool::of(road))),
            _ if has_handles && layer.recipe().is_some() && self.mask_layer.as_deref() != Some(layer.name()) => {
                self.take_up(Tool::Move)
            }
            (_, Tool::Move | Tool::Line(_) | Tool::Lake) if layer.recipe().is_none() => {
                self.take_up(Tool::Brush(Brush::Raise))
            }
            (_, Tool::Line(_) | Tool::Lake) => self.take_up(Tool::Move),
            // The brush must not go on unseen, painting the mask that protects.
            _ if self.mask_layer.as_ref().is_some_and(|name| name != layer.name()) => {
                self.take_up(Tool::Brush(Brush::Raise))
            }
            _ if self.mask_layer.is_some() => {}
            (_, tool) => self.take_up(tool),
        }
        self.road = layer.road().map(|road| road.name.clone());
        if editor.document().stack.active_layer().id != layer.id {
            editor.submit(Step::SelectLayer { name: layer.name().into() });
        }
    }

    /// Takes hold of a handle of the box, or starts a new one.
    fn press_to_crop(&mut self, editor: &Editor, pointer: &Pointer) {
        let pixel = |at: DVec2| pointer.pixel_of(DVec3::new(at.x, editor.height(at), at.y), editor);
        let held = crop_box::handles(&self.crop, editor.terrain().grid()).find(|(_, at)| pointer.grips(pixel(*at)));
        let fresh = || Some(CropDrag::From(pointer.ground(editor)?.xz()));
        self.drag = held.map(|(drag, _)| drag).or_else(fresh).map(Drag::Crop);
    }

    /// The road that clicks go to, as it is being dragged or else as it is shown.
    pub fn chosen_road<'a>(&'a self, editor: &'a Editor) -> Option<&'a Road> {
        match &self.drag {
            Some(Drag::Point(drag)) => Some(&drag.road),
            _ => editor.document().stack.layer(self.road.as_ref()?)?.road(),
        }
    }

    pub fn ring(
        &self,
        editor: &Editor,
        pointer: &Pointer,
        preferences: &Preferences,
        hovering: bool,
    ) -> Option<(DVec2, f64)> {
        match (&self.drag, self.tool) {
            (Some(Drag::Stroke { at, radius, .. }), _) => Some((at.xz(), *radius)),
            (_, Tool::Brush(_)) if hovering => Some((pointer.hit(editor)?.xz(), radius(editor, preferences))),
            _ => None,
        }
    }

    /// The edit to show before it is made.
    pub fn preview(
        &self,
        editor: &Editor,
        pointer: &Pointer,
        preferences: &Preferences,
        hovering: bool,
    ) -> Option<Command> {
        match (&self.drag, self.tool) {
            (Some(Drag::Point(drag)), _) => Some(LayerEdit::Road(Patch::whole(&drag.road)).into()),
            (Some(Drag::Handle(drag)), _) => self.command(drag.change.clone()?),
            (Some(Drag::Line), Tool::Brush(brush)) => Some(
                GroundEdit::Stroke(stroke(brush, editor, preferences, self.line?.map(|end| point(end, None)).into()))
                    .into(),
            ),
            (None, Tool::Move) if hovering => self.placed_stamp(editor, pointer),
            (None, Tool::Brush(Brush::Stamp))
                if hovering && !preferences.brush.stamp_paints && !pointer.modifiers.shift =>
            {
                let placed = stroke(Brush::Stamp, editor, preferences, vec![point(pointer.hit(editor)?, None)]);
                Some(
                    GroundEdit::Stroke(Stroke {
                        strength: if pointer.modifiers.ctrl { -placed.strength } else { placed.strength },
                        ..placed
                    })
                    .into(),
                )
            }
            _ => None,
        }
    }

    pub fn press(&mut self, editor: &mut Editor, pointer: &Pointer, preferences: &mut Preferences) {
        let held = pointer.modifiers;
        match self.tool {
            Tool::Line(tool) => return self.press_line(tool, editor, pointer),
            Tool::Move | Tool::Lake => return self.press_to_move(editor, pointer),
            Tool::Crop => return self.press_to_crop(editor, pointer),
            Tool::Brush(_) | Tool::Light | Tool::Ruler => {}
        }
        let Some(at) = pointer.hit(editor) else { return };
        let ground = at.with_y(at.y / editor.view_state.view.exaggeration);
        let brush = match self.tool {
            Tool::Brush(_) if held.shift => Brush::Blur,
            Tool::Brush(Brush::SetHeight) if held.ctrl => {
                preferences.brush.stroke.height = Some(rounded(ground.y).clamp(-1e5, 1e5));
                return;
            }
            Tool::Brush(Brush::Clone) if held.ctrl || preferences.brush.stroke.source.is_none() => {
                preferences.brush.stroke.source = Some([at.x, at.z].map(rounded));
                return;
            }
            Tool::Brush(Brush::Ramp) | Tool::Ruler => {
                self.line = Some([ground; 2]);
                self.drag = Some(Drag::Line);
                return;
            }
            Tool::Brush(Brush::Stamp) if !preferences.brush.stamp_paints => {
                if let Some(placed) = self.preview(editor, pointer, preferences, true) {
                    editor.submit(placed);
                }
                return;
            }
            Tool::Brush(brush) => brush,
            _ => return place_light(ground, editor),
        };
        let mut stroke = stroke(brush, editor, preferences, vec![point(at, pointer.pressure)]);
        stroke.strength *= if held.ctrl { -1.0 } else { 1.0 };
        stroke.layer = if brush == Brush::Mask { self.mask_layer.clone() } else { None };
        let drag = Drag::Stroke {
            ground: Box::new(editor.bounds().clone()),
            at,
            radius: stroke.radius,
            still_since: Instant::now(),
        };
        editor.begin_stroke(stroke);
        self.drag = editor.is_stroking().then_some(drag);
    }

    pub fn drag(&mut self, editor: &mut Editor, pointer: &Pointer) {
        match (&mut self.drag, pointer.ray(editor)) {
            (Some(Drag::Stroke { ground, at, still_since, .. }), Some(ray)) => {
                // Past the terrain's edge the stroke goes on level, for a little way.
                let (level, reach) =
                    ((at.y - ray.origin.y) / ray.direction.y, editor.terrain().grid().extent().max_element());
                let beside = Some(ray.origin + ray.direction * level)
                    .filter(|beside| level > 0.0 && beside.xz().abs().max_element() < reach);
                if let Some(hit) = editor.pick_displayed(ground, ray).or(beside) {
                    *at = hit;
                    *still_since = Instant::now();
                    editor.extend_stroke(point(hit, pointer.pressure));
                }
            }
            (Some(Drag::Handle(drag)), _) => drag.follow(pointer, editor),
            (Some(Drag::Crop(drag)), _) => {
                if let Some(at) = pointer.ground(editor) {
                    drag.follow(&mut self.crop, at.xz(), editor.terrain().grid());
                }
            }
            (Some(Drag::Line), _) => {
                self.line = self.line.map(|[from, to]| [from, pointer.ground(editor).unwrap_or(to)])
            }
            (Some(Drag::Point(drag)), _) => drag.follow(pointer, editor),
            _ => {}
        }
    }

    pub fn tick(&mut self, editor: &mut Editor) {
        if let Some(Drag::Stroke { still_since, .. }) = &mut self.drag {
            let due = (still_since.elapsed().as_secs_f64() * HELD_DABS_A_SECOND).floor();
            *still_since += std::time::Duration::from_secs_f64(due / HELD_DABS_A_SECOND);
            editor.hold_stroke(due.min(HELD_DABS_A_SECOND / 2.0) as usize);
            editor.apply_stroke();
        }
    }

    pub fn release(&mut self, editor: &mut Editor, preferences: &Preferences) {
        let edit = self.preview(editor, &Pointer::default(), preferences, false);
        let drag = self.drag.take();
        let unmoved = matches!(&drag, Some(Drag::Point(drag)) if Some(&drag.road) == self.chosen_road(editor));
        editor.end_stroke();
        if !unmoved && let Some(edit) = edit {
            editor.submit(edit);
        }
        if self.tool != Tool::Ruler {
            self.line = None;
        }
    }

    pub fn cancel(&mut self, editor: &mut Editor) {
        editor.cancel_stroke();
        let road = if self.is_dragging() { self.road.take() } else { None };
        *self = Self { tool: self.tool, road, ..Self::default() };
    }
}
