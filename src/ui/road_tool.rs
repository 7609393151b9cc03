//! What a click does with the road, the route or the river tool in hand, and the handles of their points.

use super::handles::{LIFT_PIXELS, centimetres, rise_of};
use super::pointer::Pointer;
use super::tools::{Drag, Tools, point};
use crate::base::schema::Patch;
use crate::editor::{Editor, LayerEdit, LookEdit};
use crate::project::Document;
use crate::sculpt::{Road, RoadKind, polyline};
use crate::terrain::MAX_MATERIALS;
use crate::view::Material;
use glam::{DVec2, DVec3, Vec3Swizzles};

/// How far to the side of a point its knobs for the width and the bank are, beyond the edge, in pixels.
const SIDE_PIXELS: f64 = 30.0;
/// A new point goes after the last, unless a detour between two or a start before the first is this many times shorter.
const BETWEEN_PENALTY: f64 = 12.0;
const BEFORE_PENALTY: f64 = 3.0;
const DEGREES_A_PIXEL: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineTool {
    Road,
    Route,
    River,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PointGrip {
    Place,
    Height,
    Width,
    Bank,
}

/// A point of a road that is held.
pub struct PointDrag {
    pub road: Road,
    /// As it was at the press.
    before: Road,
    index: usize,
    grip: PointGrip,
    position: DVec3,
    pressed_at: DVec2,
}

impl LineTool {
    pub fn of(road: &Road) -> Self {
        match road.kind {
            RoadKind::River => Self::River,
            RoadKind::Road if road.route => Self::Route,
            RoadKind::Road => Self::Road,
        }
    }
}

/// The pixels from a point of a road to a place one metre to its right.
fn rightward(positions: &[DVec3], index: usize, pointer: &Pointer, editor: &Editor) -> Option<DVec2> {
    let places: Vec<DVec2> = positions.iter().map(|position| position.xz()).collect();
    let right = polyline::heading(&places, index).perp();
    let beside = positions[index] + DVec3::new(right.x, 0.0, right.y);
    Some(pointer.pixel_of(beside, editor)? - pointer.pixel_of(positions[index], editor)?)
}

/// The knobs of one point, each with its pixel.
pub fn knobs(road: &Road, index: usize, pointer: &Pointer, editor: &Editor) -> Vec<(PointGrip, DVec2)> {
    let positions = road.positions(|at| editor.height(at));
    let Some(middle) = positions.get(index).and_then(|position| pointer.pixel_of(*position, editor)) else {
        return Vec::new();
    };
    let right = rightward(&positions, index, pointer, editor).unwrap_or(DVec2::X);
    let side = right * road.width_at(index) / 2.0 + right.normalize_or(DVec2::X) * SIDE_PIXELS;
    let mut knobs = vec![(PointGrip::Height, middle - DVec2::Y * LIFT_PIXELS), (PointGrip::Width, middle + side)];
    if road.kind == RoadKind::Road {
        knobs.push((PointGrip::Bank, middle - side));
    }
    knobs
}

impl PointDrag {
    pub fn follow(&mut self, pointer: &Pointer, editor: &Editor) {
        let Some(moved) = pointer.at.map(|at| at - self.pressed_at) else { return };
        let (index, before) = (self.index, &self.before);
        match self.grip {
            PointGrip::Place => {
                let Some(at) = pointer.hit(editor) else { return };
                let own = &mut self.road.points[index];
                let last = own.len() - 1;
                [own[0], own[last]] = [at.x, at.z].map(centimetres);
            }
            PointGrip::Height => {
                let height = self.position.y + rise_of(moved, self.position, pointer, editor);
                self.road.set_height(index, Some(centimetres(height).clamp(-1e5, 1e5)));
            }
            PointGrip::Width => {
                let Some(right) = rightward(&before.positions(|at| editor.height(at)), index, pointer, editor) else {
                    return;
                };
                let width = before.width_at(index) + 2.0 * moved.dot(right) / right.length_squared().max(1e-9);
                self.road.set_width(index, Some(centimetres(width).clamp(0.5, 1e6)));
            }
            // Its knob is on the left, so lifting it lowers the right side.
            PointGrip::Bank => {
                self.road.set_bank(index, (before.bank_at(index) + moved.y * DEGREES_A_PIXEL).clamp(-45.0, 45.0))
            }
        }
    }
}

impl Tools {
    /// Takes hold of a point or a knob, removes a point with Ctrl, or adds one.
    pub(super) fn press_line(&mut self, tool: LineTool, editor: &mut Editor, pointer: &Pointer) {
        if let Some((road, index)) = self.chosen_road(editor).cloned().zip(self.point)
            && let Some((grip, _)) =
                knobs(&road, index, pointer, editor).into_iter().find(|knob| pointer.grips(Some(knob.1)))
        {
            return self.hold(road, index, grip, editor, pointer);
        }
        let (mut road, index) = match (gripped(editor, pointer), pointer.ground(editor)) {
            (Some(grip), _) => grip,
            (None, None) => return,
            (None, Some(at)) => {
                let begun = self.first_point.map(|first| new_road(tool, first, editor.document()));
                let Some(mut road) = self.chosen_road(editor).cloned().or(begun) else {
                    provide_surfacing(tool, editor);
                    self.first_point = Some(at);
                    return;
                };
                let index = place_for(&road, at.xz());
                road.insert_point(index, point(at, None));
                return self.hold(road, index, PointGrip::Place, editor, pointer);
            }
        };
        if !pointer.modifiers.ctrl {
            return self.hold(road, index, PointGrip::Place, editor, pointer);
        }
        self.road = Some(road.name.clone());
        self.point = None;
        self.first_point = None;
        road.remove_point(index);
        editor.submit(match road.points.len() {
            ..2 => LayerEdit::RemoveLayer { name: road.name },
            _ => LayerEdit::Road(Patch::whole(&road)),
        });
    }

    fn hold(&mut self, road: Road, index: usize, grip: PointGrip, editor: &Editor, pointer: &Pointer) {
        self.road = Some(road.name.clone());
        self.point = Some(index);
        self.first_point = None;
        let position = road.positions(|at| editor.height(at))[index];
        let pressed_at = pointer.at.unwrap_or_default();
        self.drag =
            Some(Drag::Point(Box::new(PointDrag { before: road.clone(), road, index, grip, position, pressed_at })));
    }
}

/// The uppermost road that has a point under the pointer, and that point.
fn gripped(editor: &Editor, pointer: &Pointer) -> Option<(Road, usize)> {
    let near = |point: DVec3| pointer.grips(pointer.pixel_of(point, editor));
    let grip = |road: &Road| {
        let index = road.positions(|at| editor.height(at)).into_iter().position(near)?;
        Some((road.clone(), index))
    };
    editor.document().stack.roads().rev().find_map(grip)
}

/// Where a point at `at` lengthens the road least. The far end is preferred, and a click goes between two points only
/// if it is nearly on their line.
fn place_for(road: &Road, at: DVec2) -> usize {
    let places: Vec<DVec2> = road.positions(|_| 0.0).into_iter().map(|point| point.xz()).collect();
    let place = |index: usize| places.get(index).copied();
    let detour = |index: usize| match (place(index.wrapping_sub(1)), place(index)) {
        (Some(before), Some(after)) => {
            BETWEEN_PENALTY * (before.distance(at) + after.distance(at) - before.distance(after))
        }
        (Some(last), None) => last.distance(at),
        (None, first) => BEFORE_PENALTY * first.map_or(0.0, |first| first.distance(at)),
    };
    (0..=road.points.len()).rev().min_by(|a, b| detour(*a).total_cmp(&detour(*b))).unwrap_or(0)
}

/// Adds dirt to materials that have nothing that a road is made of.
fn provide_surfacing(tool: LineTool, editor: &mut Editor) {
    let materials = &editor.document().look.materials;
    let is_lacking = materials.iter().all(|material| material.texture != "dirt" && material.name != "dirt");
    if tool != LineTool::River && is_lacking && materials.len() < MAX_MATERIALS {
        editor.submit(LookEdit::Material(Patch::of(&Material::default())));
    }
}

/// A road of one point, wide enough to show on the grid.
fn new_road(tool: LineTool, first: DVec3, Document { stack, look, .. }: &Document) -> Road {
    let cell = stack.grid().cell().max_element();
    let surfacing = look.materials.iter().filter(|material| ["dirt", "sand"].contains(&material.texture.as_str()));
    let road = Road {
        name: stack.unused_name("Road"),
        width: (1.5 * cell).clamp(7.0, 1e6).round(),
        hug: 1.0,
        material: surfacing.min_by_key(|material| &material.texture).map(|material| material.name.clone()),
        points: vec![point(first, None)],
        ..Road::default()
    };
    match tool {
        LineTool::Road => road,
        LineTool::Route => Road { route: true, max_grade: Some(road.grade_limit()), ..road },
        LineTool::River => Road {
            kind: RoadKind::River,
            name: stack.unused_name("River"),
            width: (2.0 * road.width).min(1e6),
            depth: road.width.sqrt().round(),
            hug: 0.0,
            ..road
        },
    }
}
