//! What a click does with the road or the river tool in hand.

use super::pointer::Pointer;
use super::tools::{Drag, Tools, point};
use crate::base::schema::{Patch, title, word};
use crate::editor::{Editor, LayerEdit};

use crate::project::Document;
use crate::sculpt::{Road, RoadKind};
use glam::{DVec2, DVec3, Vec3Swizzles};

impl Tools {
    /// Takes hold of a point, removes one with Ctrl, or adds one.
    pub(super) fn press_road(&mut self, kind: RoadKind, editor: &mut Editor, pointer: &Pointer) {
        let (mut road, index) = match (gripped(editor, pointer), pointer.ground(editor)) {
            (Some(grip), _) => grip,
            (None, None) => return,
            (None, Some(at)) => {
                let begun = self.first_point.map(|first| new_road(kind, first, editor.document()));
                let Some(mut road) = self.chosen_road(editor).cloned().or(begun) else {
                    return self.first_point = Some(at);
                };
                let index = place_for(&road, at.xz());
                road.points.insert(index, point(at, None));
                return self.hold(road, index);
            }
        };
        if !pointer.modifiers.ctrl {
            return self.hold(road, index);
        }
        self.road = Some(road.name.clone());
        self.first_point = None;
        road.points.remove(index);
        editor.submit(match road.points.len() {
            ..2 => LayerEdit::RemoveLayer { name: road.name },
            _ => LayerEdit::Road(Patch::whole(&road)),
        });
    }

    fn hold(&mut self, road: Road, index: usize) {
        self.road = Some(road.name.clone());
        self.first_point = None;
        self.drag = Some(Drag::Point { road, index });
    }
}

/// The uppermost road that has a point under the pointer, and that point.
fn gripped(editor: &Editor, pointer: &Pointer) -> Option<(Road, usize)> {
    let near = |point: DVec3| pointer.grips(pointer.pixel_of(point, editor));
    let grip = |road: &Road| Some((road.clone(), road.positions(|at| editor.height(at)).into_iter().position(near)?));
    editor.document().stack.roads().rev().find_map(grip)
}

/// Where a point at `at` lengthens the road least. The far end is preferred, and a click goes between two points only
/// if it is nearly on their line.
fn place_for(road: &Road, at: DVec2) -> usize {
    let places: Vec<DVec2> = road.positions(|_| 0.0).into_iter().map(|point| point.xz()).collect();
    let place = |index: usize| places.get(index).copied();
    let detour = |index: usize| match (place(index.wrapping_sub(1)), place(index)) {
        (Some(before), Some(after)) => 12.0 * (before.distance(at) + after.distance(at) - before.distance(after)),
        (Some(last), None) => last.distance(at),
        (None, first) => 3.0 * first.map_or(0.0, |first| first.distance(at)),
    };
    (0..=road.points.len()).rev().min_by(|a, b| detour(*a).total_cmp(&detour(*b))).unwrap_or(0)
}

/// A road of one point, wide enough to show on the grid.
fn new_road(kind: RoadKind, first: DVec3, Document { stack, look, .. }: &Document) -> Road {
    let width = (stack.grid().cell().max_element() * 3.0).max(6.0).round();
    Road {
        kind,
        name: stack.unused_name(&title(&word(&kind))),
        width,
        shoulder: 2.0 * width,
        hug: if kind == RoadKind::Road { 1.0 } else { 0.0 },
        depth: (width / 3.0).min(1e4),
        material: ["dirt", "sand"].into_iter().find(|name| look.material_index(name).is_ok()).map(Into::into),
        points: vec![point(first, None)],
    }
}
