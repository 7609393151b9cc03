//! What the left button does in the viewport. A drag begins, ends or aborts one edit.

use super::{Bench, Pointer, Preferences};
use crate::base::schema::Patch;
use crate::editor::{Command, Editor, unused_name};
use crate::sculpt::{Brush, Falloff, Stroke};
use crate::terrain::{Bounds, Road, RoadKind};
use crate::view::Light;
use glam::{DVec2, DVec3, Vec3Swizzles};
use std::time::Instant;

const HELD_DABS_A_SECOND: f64 = 30.0;
/// How near, in pixels, a click must be to take a road's point.
const GRIP_PIXELS: f64 = 11.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Brush(Brush),
    Road(RoadKind),
    Light,
    Ruler,
}

enum Drag {
    /// The pointer is picked against the ground as it was, so the brush does not climb its own hill.
    Stroke {
        ground: Box<Bounds>,
        at: DVec3,
        radius: f64,
        still_since: Instant,
    },
    /// A ramp's or a ruler's two ends.
    Line,
    Point {
        road: Road,
        index: usize,
    },
}

pub struct Tools {
    pub tool: Tool,
    drag: Option<Drag>,
    /// The displayed ends of the ramp being dragged, or of the last measurement.
    pub line: Option<[DVec3; 2]>,
    /// The name of the road that clicks go to.
    pub road: Option<String>,
    /// The first point of a road that does not exist yet.
    pub first_point: Option<DVec3>,
}

impl Default for Tools {
    fn default() -> Self {
        Self { tool: Tool::Brush(Brush::Raise), drag: None, line: None, road: None, first_point: None }
    }
}

/// To the micrometre, which keeps recordings short.
fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

fn point(at: DVec3, pressure: Option<f64>) -> Vec<f64> {
    [at.x, at.z].into_iter().chain(pressure).map(rounded).collect()
}

pub fn radius(editor: &Editor, preferences: &Preferences) -> f64 {
    let grid = editor.document().terrain.grid();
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
    // A stamp that is dragged lands many times on each place.
    let share = if brush == Brush::Stamp && settings.stamp_paints { 0.06 } else { 1.0 };
    let usual = settings.stroke.falloff == Falloff::default();
    Stroke {
        brush,
        radius,
        strength: brush.strength_for(settings.feel * share, radius),
        points,
        falloff: if usual && matches!(brush, Brush::Ramp | Brush::Stamp | Brush::SetHeight | Brush::Flatten) {
            Falloff::Plateau
        } else {
            settings.stroke.falloff
        },
        height: settings.stroke.height.filter(|_| brush == Brush::SetHeight),
        source: settings.stroke.source.filter(|_| brush == Brush::Clone),
        material: material.filter(|_| brush == Brush::Paint),
        ..settings.stroke.clone()
    }
}

pub fn road_command(old: &Road, new: &Road) -> Command {
    Command::Road(Patch::between(old, new))
}

impl Tools {
    pub fn take_up(&mut self, tool: Tool) {
        *self = Self { tool, ..Self::default() };
    }

    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    /// The road that clicks go to, as it is being dragged or else as it is shown.
    pub fn chosen_road<'a>(&'a self, editor: &'a Editor) -> Option<&'a Road> {
        let terrain = &editor.document().terrain;
        match &self.drag {
            Some(Drag::Point { road, .. }) => Some(road),
            _ => terrain.layers()[terrain.layer_index(self.road.as_ref()?).ok()?].road.as_ref().map(|road| &road.0),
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
            (Some(Drag::Point { road, .. }), _) => Some(road_command(&Road::default(), road)),
            (Some(Drag::Line), Tool::Brush(brush)) => {
                Some(Command::Stroke(stroke(brush, editor, preferences, self.line?.map(|end| point(end, None)).into())))
            }
            (None, Tool::Brush(Brush::Stamp))
                if hovering && !preferences.brush.stamp_paints && !pointer.modifiers.shift =>
            {
                let placed = stroke(Brush::Stamp, editor, preferences, vec![point(pointer.hit(editor)?, None)]);
                Some(Command::Stroke(Stroke {
                    strength: if pointer.modifiers.ctrl { -placed.strength } else { placed.strength },
                    ..placed
                }))
            }
            _ => None,
        }
    }

    pub fn press(&mut self, bench: &mut Bench, pointer: &Pointer, preferences: &mut Preferences) {
        let (editor, held) = (&*bench.editor, pointer.modifiers);
        if let Tool::Road(kind) = self.tool {
            return self.press_road(kind, bench, pointer);
        }
        let Some(at) = pointer.hit(editor) else { return };
        let height = at.y / editor.desk.view.exaggeration;
        let brush = match self.tool {
            Tool::Brush(_) if held.shift => Brush::Blur,
            Tool::Brush(Brush::SetHeight) if held.ctrl => {
                return preferences.brush.stroke.height = Some(rounded(height).clamp(-1e5, 1e5));
            }
            Tool::Brush(Brush::Clone) if held.ctrl || preferences.brush.stroke.source.is_none() => {
                return preferences.brush.stroke.source = Some([at.x, at.z].map(rounded));
            }
            Tool::Brush(Brush::Ramp) | Tool::Ruler => {
                return (self.drag, self.line) = (Some(Drag::Line), Some([at; 2]));
            }
            Tool::Brush(Brush::Stamp) if !preferences.brush.stamp_paints => {
                return self
                    .preview(editor, pointer, preferences, true)
                    .into_iter()
                    .for_each(|placed| bench.submit(placed));
            }
            Tool::Brush(brush) => brush,
            _ => {
                let (lights, reach) = (
                    &editor.document().look.lights,
                    rounded(editor.document().terrain.grid().extent().max_element() / 6.0),
                );
                let name = unused_name("Light", |name| lights.iter().any(|light| light.name == name));
                let (position, attenuation) =
                    ([at.x, height + reach / 8.0, at.z].map(rounded), [1.0, 0.0, 60.0 / (reach * reach)]);
                let light =
                    Light { name, position, range: 2.0 * reach, attenuation, intensity: 14.0, ..Light::default() };
                return bench.submit(Command::Light(Patch::between(&Light::default(), &light)));
            }
        };
        let mut stroke = stroke(brush, editor, preferences, vec![point(at, pointer.pressure)]);
        stroke.strength *= if held.ctrl { -1.0 } else { 1.0 };
        let drag = Drag::Stroke {
            ground: Box::new(editor.bounds().clone()),
            at,
            radius: stroke.radius,
            still_since: Instant::now(),
        };
        bench.editor.begin_stroke(stroke);
        self.drag = bench.editor.is_stroking().then_some(drag);
    }

    /// Takes a point, deletes one with Ctrl, or adds one where it lengthens the road least.
    fn press_road(&mut self, kind: RoadKind, bench: &mut Bench, pointer: &Pointer) {
        let editor = &*bench.editor;
        let (terrain, stretch) = (&editor.document().terrain, editor.desk.view.exaggeration);
        let near = |point: &Vec<f64>| {
            let pixel = editor
                .desk
                .camera
                .project(DVec3::new(point[0], point[1] * stretch, point[point.len() - 1]), pointer.size);
            pixel.zip(pointer.at).is_some_and(|(pixel, at)| pixel.distance(at) < GRIP_PIXELS)
        };
        let mut roads = terrain.layers().iter().rev().filter_map(|layer| Some(&layer.road.as_ref()?.0));
        if let Some((mut road, index)) = roads.find_map(|road| Some((road.clone(), road.points.iter().position(near)?)))
        {
            (self.road, self.first_point) = (Some(road.name.clone()), None);
            if !pointer.modifiers.ctrl {
                return self.drag = Some(Drag::Point { road, index });
            }
            road.points.remove(index);
            return bench.submit(if road.points.len() < 2 {
                Command::RemoveLayer { name: road.name }
            } else {
                road_command(&Road::default(), &road)
            });
        }
        let Some(at) = pointer.hit(editor) else { return };
        let (road, index) = match (self.chosen_road(editor).cloned(), self.first_point) {
            (Some(mut road), _) => {
                let place =
                    |index: usize| road.points.get(index).map(|point| DVec2::new(point[0], point[point.len() - 1]));
                let detour = |index: usize| match (place(index.wrapping_sub(1)), place(index)) {
                    // A click goes between two points only if it is nearly on their line.
                    (Some(before), Some(after)) => {
                        12.0 * (before.distance(at.xz()) + after.distance(at.xz()) - before.distance(after))
                    }
                    (Some(last), None) => last.distance(at.xz()),
                    (_, first) => 3.0 * first.map_or(0.0, |first| first.distance(at.xz())),
                };
                let index = (0..=road.points.len()).min_by(|a, b| detour(*a).total_cmp(&detour(*b))).unwrap_or(0);
                road.points.insert(index, point(at, None));
                (road, index)
            }
            (None, Some(first)) => {
                let name = unused_name(if kind == RoadKind::Road { "Road" } else { "River" }, |name| {
                    terrain.layer_index(name).is_ok()
                });
                let width = (terrain.grid().cell().max_element() * 3.0).max(6.0).round();
                let material = ["dirt", "sand"]
                    .into_iter()
                    .find(|name| editor.document().look.material_index(name).is_ok())
                    .map(Into::into);
                (
                    Road {
                        kind,
                        name,
                        width,
                        shoulder: 2.0 * width,
                        depth: (width / 3.0).min(1e4),
                        material,
                        points: vec![point(first, None), point(at, None)],
                    },
                    1,
                )
            }
            (None, None) => return self.first_point = Some(at),
        };
        (self.road, self.first_point, self.drag) = (Some(road.name.clone()), None, Some(Drag::Point { road, index }));
    }

    pub fn drag(&mut self, editor: &mut Editor, pointer: &Pointer) {
        match (&mut self.drag, pointer.ray(editor)) {
            (Some(Drag::Stroke { ground, at, still_since, .. }), Some(ray)) => {
                // Past the terrain's edge the stroke goes on level, for a little way.
                let (level, reach) =
                    ((at.y - ray.origin.y) / ray.direction.y, editor.document().terrain.grid().extent().max_element());
                let beside = Some(ray.origin + ray.direction * level)
                    .filter(|beside| level > 0.0 && beside.xz().abs().max_element() < reach);
                if let Some(hit) = editor.pick_displayed(ground, ray).or(beside) {
                    (*at, *still_since) = (hit, Instant::now());
                    editor.feed_stroke(|stroker| stroker.add(point(hit, pointer.pressure)));
                }
            }
            (Some(Drag::Line), _) => self.line = self.line.map(|[from, to]| [from, pointer.hit(editor).unwrap_or(to)]),
            (Some(Drag::Point { road, index }), _) => {
                pointer.hit(editor).into_iter().for_each(|at| road.points[*index] = point(at, None))
            }
            _ => {}
        }
    }

    pub fn tick(&mut self, editor: &mut Editor) {
        if let Some(Drag::Stroke { still_since, .. }) = &mut self.drag {
            let due = (still_since.elapsed().as_secs_f64() * HELD_DABS_A_SECOND).floor();
            *still_since += std::time::Duration::from_secs_f64(due / HELD_DABS_A_SECOND);
            // Dabs that take longer than their own time must not pile up without end.
            editor.feed_stroke(|stroker| stroker.hold(due.min(HELD_DABS_A_SECOND / 2.0) as usize));
            editor.apply_stroke();
        }
    }

    pub fn release(&mut self, bench: &mut Bench, preferences: &Preferences) {
        let edit = self.preview(bench.editor, &Pointer::default(), preferences, false);
        let drag = self.drag.take();
        let unmoved = matches!(&drag, Some(Drag::Point { road, .. }) if Some(road) == self.chosen_road(bench.editor));
        bench.editor.end_stroke();
        edit.filter(|_| !unmoved).into_iter().for_each(|edit| bench.submit(edit));
        self.line.take_if(|_| self.tool != Tool::Ruler);
    }

    pub fn cancel(&mut self, editor: &mut Editor) {
        editor.cancel_stroke();
        let road = self.road.take().filter(|_| self.drag.is_some());
        *self = Self { tool: self.tool, road, ..Self::default() };
    }
}
