//! The handles of a layer in the viewport: a stamp's frame, a lake's place and level, and the outlines of a pad and of rules.

use super::pointer::Pointer;
use crate::base::around;
use crate::editor::{Editor, LayerChange};
use crate::landform::{polygon::contains, rules::RuleSource};
use crate::stack::{Layer, Recipe, Stamp};
use crate::terrain::Survey;
use glam::{DVec2, DVec3, Vec3Swizzles};

/// How far the knob for the height floats over the ground, in pixels.
pub const LIFT_PIXELS: f64 = 46.0;
/// How far out the knob that turns a stamp is, as a share of the way to its edge.
const TURN_REACH: f64 = 1.25;
/// A press that moves less than this, in pixels, only picks.
const SLACK_PIXELS: f64 = 3.0;
/// A lake rises this share as fast as its knob, since a few metres change it much.
const LEVEL_GEARING: f64 = 0.2;
/// With Shift, a turn goes in steps of this many degrees.
const TURN_STEP: f64 = 15.0;

/// Which of a layer's outlines.
#[derive(Clone, Copy, PartialEq)]
pub enum Outline {
    Pad,
    Rule(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Grip {
    Move,
    /// The place on a stamp's edge, from -1 to 1 along each of its axes.
    Scale(DVec2),
    Turn,
    Raise,
    Corner(Outline, usize),
    /// The middle of the side before this corner. Dragging it adds a corner there.
    Side(Outline, usize),
}

pub struct Handle {
    pub grip: Grip,
    /// The point of the ground that it belongs to.
    pub foot: DVec3,
}

impl Handle {
    pub fn pixel(&self, pointer: &Pointer, editor: &Editor) -> Option<DVec2> {
        let lift = if self.grip == Grip::Raise { LIFT_PIXELS } else { 0.0 };
        Some(pointer.pixel_of(self.foot, editor)? - DVec2::Y * lift)
    }
}

/// Each outline that can be dragged, with its corners.
pub fn outlines(layer: &Layer) -> Vec<(Outline, &[[f64; 2]])> {
    let pad = if let Some(Recipe::Pad(pad)) = layer.recipe() { Some((Outline::Pad, &pad.outline[..])) } else { None };
    let drawn =
        layer.rules.iter().enumerate().filter(|(_, rule)| matches!(rule.by, RuleSource::Shape | RuleSource::Gradient));
    pad.into_iter().chain(drawn.map(|(index, rule)| (Outline::Rule(index), &rule.outline[..]))).collect()
}

/// A locked or frozen layer has none.
pub fn handles(layer: &Layer, editor: &Editor) -> Vec<Handle> {
    let mut places: Vec<(Grip, DVec2)> = Vec::new();
    let mut handles = Vec::new();
    match layer.recipe() {
        _ if layer.settings.locked || layer.frozen().is_some() => return Vec::new(),
        Some(Recipe::Stamp(stamp)) => {
            places.extend([Grip::Raise, Grip::Move].map(|grip| (grip, stamp.at.into())));
            places.push((Grip::Turn, stamp.place(DVec2::NEG_Y * TURN_REACH)));
            let edges = around().map(DVec2::from);
            places.extend(edges.filter(|own| *own != DVec2::ZERO).map(|own| (Grip::Scale(own), stamp.place(own))));
        }
        Some(Recipe::Pad(pad)) => {
            let middle = pad.outline.iter().copied().map(DVec2::from).sum::<DVec2>() / pad.outline.len() as f64;
            places.extend([Grip::Raise, Grip::Move].map(|grip| (grip, middle)));
        }
        Some(Recipe::Lake(lake)) => {
            let level = editor.terrain().survey(layer.name()).and_then(Survey::lake_level);
            let foot = DVec3::new(lake.at[0], level.unwrap_or_else(|| editor.height(lake.at.into())), lake.at[1]);
            handles.extend([Grip::Raise, Grip::Move].map(|grip| Handle { grip, foot }));
        }
        _ => {}
    }
    for (outline, corners) in outlines(layer) {
        for (index, corner) in corners.iter().copied().map(DVec2::from).enumerate() {
            places.push((Grip::Corner(outline, index), corner));
            if corners.len() > 2 {
                let before = DVec2::from(corners[(index + corners.len() - 1) % corners.len()]);
                places.push((Grip::Side(outline, index), before.midpoint(corner)));
            }
        }
    }
    handles
        .extend(places.into_iter().map(|(grip, at)| Handle { grip, foot: DVec3::new(at.x, editor.height(at), at.y) }));
    handles
}

/// The area of the stamp, the pad or the lake, if it shows and holds this place.
fn area_at(layer: &Layer, at: DVec2, editor: &Editor) -> Option<f64> {
    let outline = match layer.recipe()? {
        _ if !layer.settings.visible => return None,
        Recipe::Stamp(stamp) => stamp.corners().into(),
        Recipe::Pad(pad) => pad.outline.clone(),
        Recipe::Lake(_) => {
            let shore = editor.terrain().survey(layer.name())?.lines.iter().max_by_key(|line| line.points.len())?;
            shore.points.iter().map(|point| point.at.xz().into()).collect()
        }
        _ => return None,
    };
    let sides = outline.iter().zip(outline.iter().cycle().skip(1));
    let area = sides.map(|(from, to)| DVec2::from(*from).perp_dot((*to).into())).sum::<f64>().abs() / 2.0;
    contains(&outline, at).then_some(area)
}

/// The smallest stamp, pad or lake at a place, since a large one can still be clicked beside it.
pub fn picked(editor: &Editor, at: DVec2) -> Option<&Layer> {
    let found =
        editor.document().stack.layers().iter().rev().filter_map(|layer| Some((area_at(layer, at, editor)?, layer)));
    found.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, layer)| layer)
}

/// A handle that is held.
pub struct HandleDrag {
    /// As it was at the press.
    layer: Layer,
    handle: Handle,
    pressed_at: DVec2,
    /// The place under the pointer at the press.
    start: DVec2,
    /// The height under the handle at the press.
    ground: f64,
    pub change: Option<LayerChange>,
}

impl HandleDrag {
    pub fn begin(layer: &Layer, handle: Handle, pointer: &Pointer, editor: &Editor) -> Option<Self> {
        let mut drag = Self {
            layer: layer.clone(),
            start: handle.foot.xz(),
            ground: editor.height(handle.foot.xz()),
            handle,
            pressed_at: pointer.at?,
            change: None,
        };
        drag.start = drag.level_hit(pointer, editor).unwrap_or(drag.start);
        Some(drag)
    }

    /// The ground moves under a drag, so the pointer is followed on the level at which it took hold.
    fn level_hit(&self, pointer: &Pointer, editor: &Editor) -> Option<DVec2> {
        let ray = pointer.ray(editor)?;
        let distance = (self.handle.foot.y * editor.view_state.view.exaggeration - ray.origin.y) / ray.direction.y;
        let reach = 2.0 * editor.terrain().grid().extent();
        (distance > 0.0 && distance.is_finite())
            .then(|| (ray.origin + ray.direction * distance).xz().clamp(-reach, reach))
    }

    pub fn follow(&mut self, pointer: &Pointer, editor: &Editor) {
        let Some(moved) = pointer.at.map(|at| at - self.pressed_at) else { return };
        if self.change.is_none() && moved.length() < SLACK_PIXELS {
            return;
        }
        let rise = rise_of(moved, self.handle.foot, pointer, editor);
        let shift = match self.level_hit(pointer, editor) {
            Some(hit) => hit - self.start,
            None if self.handle.grip == Grip::Raise => DVec2::ZERO,
            None => return,
        };
        let place = self.handle.foot.xz() + shift;
        let mut layer = self.layer.clone();
        match (self.handle.grip, layer.recipe_mut()) {
            (Grip::Corner(outline, index), _) => corners(&mut layer, outline)[index] = tidy(place),
            (Grip::Side(outline, index), _) => corners(&mut layer, outline).insert(index, tidy(place)),
            (grip, Some(Recipe::Stamp(stamp))) => drag_stamp(stamp, grip, shift, place, rise, pointer.modifiers.shift),
            (Grip::Raise, Some(Recipe::Pad(pad))) => {
                pad.height = Some(height(pad.height.unwrap_or(self.handle.foot.y) + rise))
            }
            (Grip::Raise, Some(Recipe::Lake(lake))) => {
                let level = height(self.handle.foot.y + LEVEL_GEARING * rise);
                if lake.level.is_some() || lake.dam.is_none() {
                    lake.level = Some(level);
                    lake.depth = None;
                } else {
                    lake.depth = Some(centimetres(level - self.ground).clamp(0.01, 1e5));
                }
            }
            (_, Some(Recipe::Lake(lake))) => lake.at = tidy(DVec2::from(lake.at) + shift),
            (_, Some(Recipe::Pad(pad))) => {
                pad.outline.iter_mut().for_each(|corner| *corner = tidy(DVec2::from(*corner) + shift))
            }
            _ => {}
        }
        self.change = Some(LayerChange::between(&self.layer, &layer));
    }
}

/// The metres that `foot` goes up when its knob is `moved` by these pixels.
pub fn rise_of(moved: DVec2, foot: DVec3, pointer: &Pointer, editor: &Editor) -> f64 {
    let camera = &editor.view_state.camera;
    let metres_a_pixel = camera.metres_a_pixel(foot, pointer.size.y);
    -moved.y * metres_a_pixel / editor.view_state.view.exaggeration
}

/// What takes a corner out of its outline, if that leaves a polygon.
pub fn without_corner(layer: &Layer, outline: Outline, index: usize) -> Option<LayerChange> {
    let mut changed = layer.clone();
    let corners = corners(&mut changed, outline);
    corners.remove(index);
    (corners.len() >= 3).then(|| LayerChange::between(layer, &changed))
}

fn corners(layer: &mut Layer, outline: Outline) -> &mut Vec<[f64; 2]> {
    match (outline, &mut layer.content) {
        (Outline::Pad, crate::stack::Content::Live { recipe: Recipe::Pad(pad), .. }) => &mut pad.outline,
        (Outline::Rule(index), _) => &mut layer.rules[index].outline,
        (Outline::Pad, _) => unreachable!("only a pad's handles name its outline"),
    }
}

/// With `is_even`, a turn goes in steps and a corner keeps the proportions.
fn drag_stamp(stamp: &mut Stamp, grip: Grip, shift: DVec2, place: DVec2, rise: f64, is_even: bool) {
    let outward = place - DVec2::from(stamp.at);
    match grip {
        Grip::Scale(edge) => {
            let (size, is_dragged) = (DVec2::from(stamp.size), edge.cmpne(DVec2::ZERO));
            let scale = DVec2::select(is_dragged, 2.0 * (stamp.turn().transpose() * outward).abs() / size, DVec2::ONE);
            let scale = if is_even { DVec2::splat(scale.dot(edge.abs()) / edge.abs().element_sum()) } else { scale };
            stamp.size = tidy((size * scale).max(DVec2::splat(0.01)));
        }
        Grip::Turn => {
            let degrees = outward.x.atan2(-outward.y).to_degrees();
            let step = if is_even { TURN_STEP } else { 0.1 };
            stamp.rotation = centimetres((degrees / step).round() * step);
        }
        Grip::Raise => stamp.height = height(stamp.height + rise),
        _ => stamp.at = tidy(DVec2::from(stamp.at) + shift),
    }
}

pub fn centimetres(metres: f64) -> f64 {
    (metres * 100.0).round() / 100.0
}

fn height(metres: f64) -> f64 {
    centimetres(metres).clamp(-1e5, 1e5)
}

fn tidy(place: DVec2) -> [f64; 2] {
    place.to_array().map(centimetres)
}
