//! What is drawn over the viewport: the camera's display, handles, the ruler and a person for scale.

use super::crop_box;
use super::docks::Panel;
use super::handles::{Grip, handles, outlines};
use super::panels::{Context, Panels};
use super::pointer::Pointer;
use super::road_tool::{PointGrip, knobs};
use super::theme::{ACCENT, Glyph, icon};
use super::tools::Tool;
use super::widgets::metres;
use crate::editor::Editor;
use crate::landform::Crop;
use crate::sculpt::{Brush, Road, RoadKind};
use crate::stack::{Layer, Recipe};
use crate::terrain::Channel;
use crate::view::{CameraMode, LightKind, Overlay};
use glam::{DVec2, DVec3, Vec3Swizzles};
use imgui::{DrawListMut, Ui};

const WHITE: [f32; 4] = [1.0; 4];
const SHADE: [f32; 4] = [0.0, 0.0, 0.0, 0.55];
/// An outline follows the ground in about this many pieces.
const OUTLINE_PIECES: usize = 160;
const STEEP: [f32; 4] = [1.0, 0.15, 0.1, 1.0];
/// A road's line is drawn in pieces of at least this many pixels, and its grade is written about this far apart.
const PIECE_PIXELS: f32 = 4.0;
const GRADE_PIXELS: f32 = 220.0;
const PERSON_HEIGHT: f64 = 1.8;

struct Pen<'a> {
    ui: &'a Ui,
    draw: DrawListMut<'a>,
    editor: &'a Editor,
    corner: DVec2,
    size: DVec2,
}

impl Pen<'_> {
    fn pixel(&self, point: DVec3) -> Option<[f32; 2]> {
        let pixel =
            self.editor.view_state.camera.project(point, self.size).filter(|pixel| pixel.abs().max_element() < 1e5)?;
        Some((pixel + self.corner).as_vec2().into())
    }

    /// A point of the terrain, as it is displayed.
    fn displayed(&self, point: DVec3) -> DVec3 {
        point.with_y(point.y * self.editor.view_state.view.exaggeration)
    }

    fn on_ground(&self, x: f64, z: f64) -> DVec3 {
        DVec3::new(x, self.editor.displayed_height(DVec2::new(x, z)), z)
    }

    fn line(&self, from: DVec3, to: DVec3, colour: [f32; 4]) {
        if let Some((from, to)) = self.pixel(from).zip(self.pixel(to)) {
            self.draw.add_line(from, to, colour).thickness(2.0).build();
        }
    }

    fn dot(&self, point: DVec3, colour: [f32; 4]) {
        if let Some(centre) = self.pixel(point) {
            self.draw.add_circle(centre, 6.5, SHADE).filled(true).build();
            self.draw.add_circle(centre, 4.5, colour).filled(true).build();
        }
    }

    /// A closed line that lies on the ground.
    fn outline(&self, corners: &[[f64; 2]], colour: [f32; 4]) {
        let pieces = (OUTLINE_PIECES / corners.len().max(1)).max(1);
        for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let point = |piece: usize| {
                let at = DVec2::from(*from).lerp((*to).into(), piece as f64 / pieces as f64);
                self.on_ground(at.x, at.y)
            };
            (0..pieces).for_each(|piece| self.line(point(piece), point(piece + 1), colour));
        }
    }

    fn handles(&self, layer: &Layer, pointer: &Pointer) {
        let faint = [ACCENT[0], ACCENT[1], ACCENT[2], 0.7];
        if let Some(Recipe::Stamp(stamp)) = layer.recipe() {
            self.outline(&stamp.corners(), faint);
        }
        outlines(layer).into_iter().for_each(|(_, corners)| self.outline(corners, faint));
        for handle in handles(layer, self.editor) {
            let (glyph, radius) = match handle.grip {
                Grip::Move => (Some(icon::DRAG), 11.0),
                Grip::Turn => (Some(icon::TURN), 11.0),
                Grip::Raise => (Some(icon::RAISE), 11.0),
                Grip::Scale(_) | Grip::Corner(..) => (None, 6.5),
                Grip::Side(..) => (None, 4.5),
            };
            self.knob(handle.pixel(pointer, self.editor), glyph, radius, pointer);
        }
    }

    /// A road's line as it was laid, red where it is too steep, and its points.
    fn road(&self, road: &Road, is_chosen: bool) {
        let colour = if is_chosen { ACCENT } else { WHITE };
        let has_grade = road.kind == RoadKind::Road;
        let lines = self.editor.terrain().survey(&road.name).into_iter().flat_map(|survey| &survey.lines);
        let (mut from, mut grade, mut unlabelled) = (None, 0.0, GRADE_PIXELS / 2.0);
        let mut labels = Vec::new();
        let mut steepest = None;
        for ends in lines.flat_map(|line| line.points.windows(2)) {
            let [start, end] =
                [&ends[0], &ends[1]].map(|point| self.pixel(self.displayed(point.at)).map(glam::Vec2::from));
            from = from.or(start).and_then(|from| end.map(|_| from));
            grade = ends[0].grade_to(&ends[1]).max(grade);
            let Some((start, end)) = from.zip(end).filter(|(start, end)| start.distance(*end) >= PIECE_PIXELS) else {
                continue;
            };
            let is_steep = has_grade && grade > road.grade_limit();
            let (shade, thickness) =
                if is_steep { (STEEP, 3.0) } else { ([colour[0], colour[1], colour[2], 0.6], 1.5) };
            self.draw.add_line(start.to_array(), end.to_array(), shade).thickness(thickness).build();
            unlabelled += start.distance(end);
            if is_chosen && is_steep && steepest.is_none_or(|(_, most)| grade > most) {
                steepest = Some((end + 6.0, grade));
            }
            if is_chosen && has_grade && unlabelled >= GRADE_PIXELS {
                labels.push((end + 6.0, grade));
                unlabelled = 0.0;
            }
            from = Some(end);
            grade = 0.0;
        }
        for (corner, grade) in
            labels.into_iter().chain(steepest).filter(|(corner, _)| f64::from(corner.x) < self.corner.x + self.size.x)
        {
            self.caption(corner.into(), &format!("{grade:.0}%"));
        }
        road.positions(|at| self.editor.height(at))
            .into_iter()
            .for_each(|point| self.dot(self.displayed(point), colour));
    }

    fn knob(&self, pixel: Option<DVec2>, glyph: Option<Glyph>, radius: f32, pointer: &Pointer) {
        let Some(pixel) = pixel.filter(|pixel| pixel.abs().max_element() < 1e5) else { return };
        let centre = (pixel + self.corner).as_vec2();
        let colour = if pointer.grips(Some(pixel)) { WHITE } else { ACCENT };
        self.draw
            .add_circle(centre.to_array(), radius, if glyph.is_some() { [0.1, 0.1, 0.1, 0.85] } else { SHADE })
            .filled(true)
            .build();
        match glyph.map(|glyph| glyph.unicode().to_string()) {
            Some(text) => {
                let corner = centre - glam::Vec2::from(self.ui.calc_text_size(&text)) / 2.0;
                self.draw.add_text(corner.round().to_array(), colour, text);
            }
            None => self.draw.add_circle(centre.to_array(), radius - 2.0, colour).filled(true).build(),
        }
    }

    fn caption(&self, [x, y]: [f32; 2], text: &str) {
        let [width, height] = self.ui.calc_text_size(text);
        let (x, y) = (x.min((self.corner.x + self.size.x) as f32 - width - 18.0), y.max(self.corner.y as f32));
        self.draw.add_rect([x, y], [x + width + 14.0, y + height + 9.0], SHADE).filled(true).rounding(4.0).build();
        self.draw.add_text([(x + 7.0).round(), (y + 4.0).round()], WHITE, text);
    }

    fn person(&self, feet: DVec3) {
        let (up, side) = (
            DVec3::Y * PERSON_HEIGHT * self.editor.view_state.view.exaggeration,
            self.editor.view_state.camera.axes().x_axis * PERSON_HEIGHT,
        );
        let at = |across: f64, high: f64| feet + side * across + up * high;
        for [from, to] in [
            [(-0.09, 0.0), (0.0, 0.48)],
            [(0.09, 0.0), (0.0, 0.48)],
            [(0.0, 0.48), (0.0, 0.87)],
            [(-0.15, 0.5), (0.0, 0.82)],
            [(0.15, 0.5), (0.0, 0.82)],
        ] {
            self.line(at(from.0, from.1), at(to.0, to.1), WHITE);
        }
        if let Some((head, top)) = self.pixel(at(0.0, 0.93)).zip(self.pixel(at(0.0, 1.0))) {
            self.draw.add_circle(head, (head[1] - top[1]).abs().clamp(1.0, 500.0), WHITE).filled(true).build();
            self.caption([top[0] + 14.0, top[1] - 24.0], "1.8 m");
        }
    }
}

pub fn draw(context: &Context, panels: &Panels, is_hovering: bool, frame_rate: f64) {
    let (ui, editor) = (context.ui, &*context.editor);
    let pen = Pen {
        ui,
        draw: ui.get_background_draw_list(),
        editor,
        corner: context.pointer.corner,
        size: context.pointer.size,
    };
    let (document, tools) = (editor.document(), &*context.tools);
    if let Tool::Line(_) = tools.tool {
        let chosen = tools.chosen_road(editor);
        for road in editor.shown().stack.roads() {
            pen.road(road, chosen.is_some_and(|chosen| chosen.name == road.name));
        }
        for (grip, pixel) in
            chosen.zip(tools.point).into_iter().flat_map(|(road, index)| knobs(road, index, &context.pointer, editor))
        {
            let glyph = match grip {
                PointGrip::Place | PointGrip::Height => icon::RAISE,
                PointGrip::Width => icon::WIDEN,
                PointGrip::Bank => icon::TURN,
            };
            pen.knob(Some(pixel), Some(glyph), 11.0, &context.pointer);
        }
        if let Some(first) = tools.first_point {
            pen.dot(pen.displayed(first), ACCENT);
        }
    }
    if matches!(tools.tool, Tool::Move | Tool::Lake) {
        pen.handles(&tools.handled(editor.shown()), &context.pointer);
    }
    if is_hovering
        && !tools.is_dragging()
        && let Some(hit) = context.pointer.hit(editor)
    {
        let advice = match tools.tool {
            Tool::Lake => Some(super::adding::lake_advice(hit.xz(), editor)),
            _ => tools.placed_stamp(editor, &context.pointer).map(|_| "Click to put it down"),
        };
        if let Some((advice, [x, y])) = advice.zip(pen.pixel(hit)) {
            pen.caption([x + 16.0, y + 16.0], advice);
        }
    }
    let grid = editor.terrain().grid();
    if tools.tool == Tool::Crop || (context.docks.is_shown(Panel::Land) && tools.crop != Crop::default()) {
        let [low, high] = tools.crop.corners(grid);
        pen.outline(&[[low.x, low.y], [high.x, low.y], [high.x, high.y], [low.x, high.y]], ACCENT);
    }
    if tools.tool == Tool::Crop {
        for (_, at) in crop_box::handles(&tools.crop, grid) {
            pen.knob(
                context.pointer.pixel_of(DVec3::new(at.x, editor.height(at), at.y), editor),
                None,
                6.5,
                &context.pointer,
            );
        }
    }
    if let Some([from, to]) = tools.line {
        let (run, rise) = (from.xz().distance(to.xz()), to.y - from.y);
        let [from, to] = [from, to].map(|end| pen.displayed(end));
        pen.line(from, to, WHITE);
        pen.dot(from, ACCENT);
        pen.dot(to, ACCENT);
        let text = format!(
            "{} across, {} {}, {:.1}°",
            metres(run),
            metres(rise.abs()),
            if rise < 0.0 { "down" } else { "up" },
            rise.abs().atan2(run).to_degrees()
        );
        if let Some([x, y]) = pen.pixel(to) {
            pen.caption([x + 14.0, y - 30.0], &text);
        }
    }
    if tools.tool == Tool::Brush(Brush::Clone)
        && let Some([x, z]) = context.preferences.brush.stroke.source
    {
        pen.dot(pen.on_ground(x, z), WHITE);
    }
    let lights = &editor.shown().look.lights;
    for light in lights.iter().filter(|light| {
        light.kind != LightKind::Directional && (tools.tool == Tool::Light || context.docks.is_shown(Panel::Light))
    }) {
        let position = pen.displayed(light.position.into());
        pen.line(position, pen.on_ground(position.x, position.z), [1.0, 1.0, 1.0, 0.35]);
        let chosen = lights.get(panels.light.chosen) == Some(light);
        pen.dot(
            position,
            if chosen {
                ACCENT
            } else if light.on {
                [1.0, 0.9, 0.5, 1.0]
            } else {
                SHADE
            },
        );
    }
    if context.preferences.show_person
        && is_hovering
        && let Some(feet) = context.pointer.hit(editor)
    {
        pen.person(feet);
    }
    let keys = match editor.view_state.camera.mode {
        CameraMode::Drive => Some("W A S D move, a right drag looks around, F6 leaves the ground"),
        CameraMode::Fly => Some("W A S D move, Q and E go down and up, a right drag looks around, F6 orbits again"),
        CameraMode::Orbit | CameraMode::Top => None,
    };
    if let Some(key) = overlay_key(editor).or(keys.map(Into::into)) {
        pen.caption((pen.corner + DVec2::new(pen.size.x, pen.size.y - 34.0)).as_vec2().into(), &key);
    }
    if context.preferences.show_display {
        let (camera, switch) = (&editor.view_state.camera, |on: bool| if on { "on" } else { "off" });
        let [x, y, z] = camera.eye.map(metres);
        let lit = lights.iter().filter(|light| light.on).count();
        let lighting = format!(
            "Sun {}   Ambient {}   Lights {lit} of {}",
            switch(editor.view_state.view.sun),
            switch(document.look.ambient.on),
            lights.len()
        );
        let text = format!(
            "{:?}   Heading {:.0}°   Pitch {:.0}°   {:.0} fps\nx {x}   y {y}   z {z}\n{lighting}",
            camera.mode, camera.heading, camera.pitch, frame_rate
        );
        pen.caption((pen.corner + 8.0).as_vec2().into(), &text);
    }
}

/// What the overlay's colours mean, as `shaders/overlays.glsl` draws them.
fn overlay_key(editor: &Editor) -> Option<String> {
    let scene = editor.scene();
    let (lacks, [low, high]) =
        (|channel| scene.terrain.channel(channel).is_none(), scene.look.texturing.range.map(metres));
    Some(match scene.view.overlay {
        Overlay::None => return None,
        Overlay::Slope => "Slope: blue 0°, green 25°, red 60°".into(),
        Overlay::Height => format!("Height: blue {low}, red {high}"),
        Overlay::Curvature => "Curvature: red on ridges, blue in valleys".into(),
        Overlay::Flow if lacks(Channel::Flow) => "There is no flow map yet; erosion or the Land panel makes one".into(),
        Overlay::Flow => "Flow: bluer where more ground drains through".into(),
        Overlay::Wear | Overlay::Deposit if lacks(Channel::Wear) => "Nothing has been eroded yet".into(),
        Overlay::Wear => "Wear: redder where erosion cut deeper".into(),
        Overlay::Deposit => "Deposit: greener where erosion left more".into(),
        Overlay::Material => format!(
            "Material: redder where there is more {}",
            scene.view.material.as_ref().unwrap_or(&scene.look.materials[0].name)
        ),
        Overlay::Rules if scene.view.shows_layer_rules() => "Rules: redder where the active layer applies more".into(),
        Overlay::Rules => "Rules: redder where they apply more".into(),
    })
}
