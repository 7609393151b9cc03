//! The interface with no window: input is injected, and its words are read back from the triangles that it draws.

use crate::rig::Rig;
use glam::Vec2;
use imgui::{Context, MouseButton};
use orogen::ui::{self, Button, Interface, Modifiers, Preferences};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A process can have only one imgui context at a time.
static TURN: Mutex<()> = Mutex::new(());

pub struct Screen {
    pub rig: Rig,
    pub interface: Interface,
    imgui: Context,
    /// By the corner of each one's glyph in the font's atlas.
    letters: HashMap<[u32; 2], char>,
    /// What the last frame drew, each with its middle.
    drawn: Vec<(char, Vec2)>,
    _turn: MutexGuard<'static, ()>,
}

impl Screen {
    /// `size` is in logical pixels.
    pub fn new(rig: Rig, size: [f32; 2], scale: f32, preferences: Preferences) -> Self {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let mut imgui = Context::create();
        ui::prepare(&mut imgui, &preferences.layout);
        ui::load_fonts(&mut imgui, scale.into());
        imgui.io_mut().display_size = size;
        imgui.io_mut().display_framebuffer_scale = [scale; 2];
        let alphabet: String = ('!'..='~').collect();
        imgui.new_frame().get_foreground_draw_list().add_text(
            [0.0; 2],
            [1.0; 4],
            alphabet.replace('A', "\nA").replace('a', "\na"),
        );
        let quads = imgui.render().draw_lists().flat_map(|list| list.vtx_buffer().chunks(4));
        let letters = quads.map(|quad| quad[0].uv.map(f32::to_bits)).zip(alphabet.chars()).collect();
        let interface = Interface::new(preferences, Vec::new(), Arc::new(|| ()));
        let mut screen = Self { rig, interface, imgui, letters, drawn: Vec::new(), _turn };
        screen.settle();
        screen
    }

    pub fn settle(&mut self) {
        for _ in 0..5 {
            self.imgui.io_mut().delta_time = 0.1;
            self.interface.tick(0.0, &mut self.rig.editor);
            self.interface.build(self.imgui.new_frame(), &mut self.rig.editor);
            let corners = self.imgui.render().draw_lists().flat_map(|list| list.vtx_buffer().windows(3));
            let letter = |quad: &[imgui::DrawVert]| {
                Some((
                    *self.letters.get(&quad[0].uv.map(f32::to_bits))?,
                    Vec2::from(quad[0].pos).midpoint(quad[2].pos.into()),
                ))
            };
            self.drawn = corners.filter_map(letter).collect();
            self.interface.listen(&mut self.rig.editor);
            self.interface.preferences.remember_layout(&mut self.imgui);
        }
    }

    /// The middle of each place that shows the whole of `text`, from the top down.
    pub fn places(&self, text: &str) -> Vec<Vec2> {
        let wanted: Vec<char> = text.chars().filter(char::is_ascii_graphic).collect();
        let size = Vec2::from(self.imgui.io().display_size);
        let is_it = |run: &&[(char, Vec2)]| {
            run.iter().zip(&wanted).all(|((letter, at), wanted)| letter == wanted && *at == at.clamp(Vec2::ZERO, size))
        };
        let mut places: Vec<Vec2> =
            self.drawn.windows(wanted.len()).filter(is_it).map(|run| run[run.len() / 2].1).collect();
        places.sort_by(|a, b| a.y.total_cmp(&b.y));
        places
    }

    pub fn shows(&self, text: &str) -> bool {
        !self.places(text).is_empty()
    }

    #[track_caller]
    pub fn find(&self, text: &str) -> Vec2 {
        let all: String = self.drawn.iter().map(|(letter, _)| letter).collect();
        *self.places(text).first().unwrap_or_else(|| panic!("`{text}` is not shown among {all}"))
    }

    pub fn point(&mut self, at: Vec2) {
        self.imgui.io_mut().add_mouse_pos_event(at.into());
        self.interface.pointer_moved(Some(at.as_dvec2()), &mut self.rig.editor);
        self.settle();
    }

    fn button(&mut self, is_down: bool) {
        self.imgui.io_mut().add_mouse_button_event(MouseButton::Left, is_down);
        self.settle();
        self.interface.button(Button::Left, is_down, &mut self.rig.editor);
        self.settle();
    }

    pub fn drag(&mut self, from: Vec2, to: Vec2) {
        self.point(from);
        self.button(true);
        if to != from {
            (1..=4).for_each(|step| self.point(from.lerp(to, step as f32 / 4.0)));
        }
        self.button(false);
    }

    #[track_caller]
    pub fn click(&mut self, text: &str) {
        let at = self.find(text);
        self.drag(at, at);
    }

    /// `key` is named as the table of actions names it.
    pub fn key(&mut self, key: &str) {
        self.interface.pointer.modifiers =
            Modifiers { ctrl: key.contains("Ctrl+"), shift: key.contains("Shift+"), alt: false };
        self.interface.key(key.rsplit('+').next().unwrap(), false, &mut self.rig.editor);
        self.interface.pointer.modifiers = Modifiers::default();
        self.settle();
    }

    /// Finds a command by its name, and does it.
    pub fn search(&mut self, text: &str) {
        self.key("Ctrl+F");
        text.chars().for_each(|letter| self.imgui.io_mut().add_input_character(letter));
        self.settle();
        [true, false].into_iter().for_each(|is_down| self.imgui.io_mut().add_key_event(imgui::Key::Enter, is_down));
        self.settle();
        self.settle();
    }

    pub fn viewport(&self) -> [Vec2; 2] {
        [self.interface.pointer.corner, self.interface.pointer.size].map(|pair| pair.as_vec2())
    }
}
