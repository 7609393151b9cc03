//! What is drawn over the viewport: the camera's display, handles, the ruler and a person for scale.

use super::Interface;
use super::theme::ACCENT;
use super::tools::Tool;
use super::widgets::metres;
use crate::editor::Editor;
use crate::sculpt::{Brush, centreline};
use crate::terrain::Channel;
use crate::view::{LightKind, Overlay};
use glam::{DVec2, DVec3, Vec3Swizzles};
use imgui::{DrawListMut, Ui};

const WHITE: [f32; 4] = [1.0; 4];
const SHADE: [f32; 4] = [0.0, 0.0, 0.0, 0.55];
const PERSON_HEIGHT: f64 = 1.8;

struct Canvas<'a> {
    ui: &'a Ui,
    draw: DrawListMut<'a>,
    editor: &'a Editor,
    corner: DVec2,
    size: DVec2,
}

impl Canvas<'_> {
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

impl Interface {
    pub(super) fn gizmos(&self, ui: &Ui, editor: &Editor) {
        let canvas = Canvas {
            ui,
            draw: ui.get_background_draw_list(),
            editor,
            corner: self.pointer.corner,
            size: self.pointer.size,
        };
        let (document, tools) = (editor.document(), &self.tools);
        if let Tool::Road(_) = tools.tool {
            let chosen = tools.chosen_road(editor);
            for stored in editor.shown().stack.roads() {
                let colour = if chosen.is_some_and(|chosen| chosen.name == stored.name) { ACCENT } else { WHITE };
                let positions = stored.positions(|at| editor.height(at));
                let line = centreline(&positions, document.stack.grid().extent().max_element() / 150.0);
                for pair in line.windows(2) {
                    canvas.line(
                        canvas.displayed(pair[0]),
                        canvas.displayed(pair[1]),
                        [colour[0], colour[1], colour[2], 0.5],
                    );
                }
                for point in positions {
                    canvas.dot(canvas.displayed(point), colour);
                }
            }
            if let Some(first) = tools.first_point {
                canvas.dot(canvas.displayed(first), ACCENT);
            }
        }
        if let Some([from, to]) = tools.line {
            let (run, rise) = (from.xz().distance(to.xz()), to.y - from.y);
            let [from, to] = [from, to].map(|end| canvas.displayed(end));
            canvas.line(from, to, WHITE);
            canvas.dot(from, ACCENT);
            canvas.dot(to, ACCENT);
            let text = format!(
                "{} across, {} {}, {:.1}°",
                metres(run),
                metres(rise.abs()),
                if rise < 0.0 { "down" } else { "up" },
                rise.abs().atan2(run).to_degrees()
            );
            if let Some([x, y]) = canvas.pixel(to) {
                canvas.caption([x + 14.0, y - 30.0], &text);
            }
        }
        if let Some([x, z]) = self.preferences.brush.stroke.source.filter(|_| tools.tool == Tool::Brush(Brush::Clone)) {
            canvas.dot(canvas.on_ground(x, z), WHITE);
        }
        let lights = &editor.shown().look.lights;
        for light in lights.iter().filter(|light| {
            light.kind != LightKind::Directional && (tools.tool == Tool::Light || self.preferences.tab == 3)
        }) {
            let position = canvas.displayed(light.position.into());
            canvas.line(position, canvas.on_ground(position.x, position.z), [1.0, 1.0, 1.0, 0.35]);
            let chosen = lights.get(self.chosen[1]) == Some(light);
            canvas.dot(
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
        if let Some(feet) = self.pointer.hit(editor).filter(|_| self.preferences.show_person && self.over_viewport) {
            canvas.person(feet);
        }
        if let Some(key) = overlay_key(editor) {
            canvas.caption((canvas.corner + DVec2::new(canvas.size.x, canvas.size.y - 34.0)).as_vec2().into(), &key);
        }
        if self.preferences.show_display {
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
                camera.mode,
                camera.heading,
                camera.pitch,
                self.instruments.frame_rate()
            );
            canvas.caption((canvas.corner + 8.0).as_vec2().into(), &text);
        }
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
        Overlay::Flow if lacks(Channel::Flow) => "There is no flow map yet; the Land tab's Erode page makes one".into(),
        Overlay::Flow => "Flow: bluer where more ground drains through".into(),
        Overlay::Wear | Overlay::Deposit if lacks(Channel::Wear) => "Nothing has been eroded yet".into(),
        Overlay::Wear => "Wear: redder where erosion cut deeper".into(),
        Overlay::Deposit => "Deposit: greener where erosion left more".into(),
        Overlay::Rules => "Rules: redder where the active layer applies more".into(),
    })
}
