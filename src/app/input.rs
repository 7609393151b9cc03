//! The window's events, handed to the panels and the tools.

use super::{App, SETTLING_FRAMES};
use crate::gpu::RebuildLevel;
use crate::ui::{self, Button, Modifiers};
use glam::DVec2;
use std::time::Instant;
use winit::event::{ElementState, Event, KeyEvent, MouseButton, MouseScrollDelta, TouchPhase, WindowEvent};
use winit::keyboard::{Key, KeyCode, NamedKey, PhysicalKey};
use winit::window::WindowId;

const PIXELS_A_NOTCH: f64 = 40.0;

/// A key's name in the table of actions. Latin letters go by what they type, and the rest by where they are.
fn key_name(event: &KeyEvent) -> Option<String> {
    match (&event.logical_key, event.physical_key) {
        (Key::Named(NamedKey::Escape), _) => Some("Esc".into()),
        (Key::Character(text), _) if text.chars().all(|c| c.is_ascii_alphabetic()) => Some(text.to_uppercase()),
        (_, PhysicalKey::Code(code)) => Some(match code {
            KeyCode::BracketLeft => "[".into(),
            KeyCode::BracketRight => "]".into(),
            KeyCode::Minus | KeyCode::NumpadSubtract => "-".into(),
            KeyCode::Equal | KeyCode::NumpadAdd => "=".into(),
            code => format!("{code:?}").trim_start_matches("Digit").trim_start_matches("Key").into(),
        }),
        _ => None,
    }
}

impl App {
    pub(super) fn handle(&mut self, window_id: WindowId, event: WindowEvent) {
        let Some(screen) = &mut self.screen else { return };
        match event {
            WindowEvent::AxisMotion { axis, value, .. } => {
                let pressure = &mut self.interface.pointer.pressure;
                *pressure = self.pen.moved(axis, value).or(*pressure);
                return;
            }
            // The panels' back end would take each of a touchpad's small steps for a whole notch.
            WindowEvent::MouseWheel { device_id, delta: MouseScrollDelta::PixelDelta(pixels), phase } => {
                let delta =
                    MouseScrollDelta::LineDelta((pixels.x / PIXELS_A_NOTCH) as f32, (pixels.y / PIXELS_A_NOTCH) as f32);
                return self.handle(window_id, WindowEvent::MouseWheel { device_id, delta, phase });
            }
            WindowEvent::MouseInput { state: ElementState::Pressed, button: MouseButton::Left, .. }
                if !self.pen.is_touching() =>
            {
                self.interface.pointer.pressure = self.pen.pressed(&screen.window);
            }
            WindowEvent::Moved(_)
            | WindowEvent::KeyboardInput {
                is_synthetic: true,
                event: KeyEvent { state: ElementState::Pressed, .. },
                ..
            } => return,
            WindowEvent::Touch(touch) => {
                // A pen is a mouse with pressure.
                let Some(pressure) = self.pen.touched(touch) else { return };
                self.interface.pointer.pressure = pressure;
                self.handle(
                    window_id,
                    WindowEvent::CursorMoved { device_id: touch.device_id, position: touch.location },
                );
                if touch.phase != TouchPhase::Moved {
                    let state =
                        if touch.phase == TouchPhase::Started { ElementState::Pressed } else { ElementState::Released };
                    self.handle(
                        window_id,
                        WindowEvent::MouseInput { device_id: touch.device_id, state, button: MouseButton::Left },
                    );
                }
                self.interface.pointer.pressure = None;
                return;
            }
            _ => {}
        }
        self.frames_owed = SETTLING_FRAMES;
        let (scale, typing) = (screen.window.scale_factor(), screen.imgui.io().want_text_input);
        let mut for_panels = event.clone();
        if let WindowEvent::KeyboardInput { event: KeyEvent { text: Some(text), .. }, .. } = &mut for_panels
            && text == ","
            && ui::is_typing_a_fraction()
        {
            *text = ".".into();
        }
        screen.platform.handle_event::<()>(
            screen.imgui.io_mut(),
            &screen.window,
            &Event::WindowEvent { window_id, event: for_panels },
        );
        if matches!(
            event,
            WindowEvent::CursorMoved { .. }
                | WindowEvent::MouseInput { .. }
                | WindowEvent::MouseWheel { .. }
                | WindowEvent::KeyboardInput { .. }
        ) {
            self.input_since.get_or_insert_with(Instant::now);
        }
        // Whether a panel takes a click or a key must not depend on how slow frames are, so the panels catch up at once.
        let is_discrete = matches!(
            event,
            WindowEvent::MouseInput { .. } | WindowEvent::MouseWheel { .. } | WindowEvent::KeyboardInput { .. }
        );
        if is_discrete {
            self.catch_up();
        }
        let (Some(screen), interface) = (&mut self.screen, &mut self.interface) else { return };
        let editor = &mut self.editor;
        match event {
            WindowEvent::CloseRequested => {
                interface.close_requested(editor);
                screen.window.set_minimized(false);
            }
            WindowEvent::Resized(_) => screen.presenter.owe(RebuildLevel::Swapchain, "resize"),
            WindowEvent::ScaleFactorChanged { scale_factor, .. } => {
                ui::load_fonts(&mut screen.imgui, scale_factor);
                screen.presenter.fonts_changed();
                // On macOS a surface keeps the scale that it was made with.
                screen.presenter.owe(RebuildLevel::Surface, "scale factor");
            }
            WindowEvent::Occluded(hidden) => {
                if hidden {
                    interface.let_go(editor);
                } else if screen.hidden {
                    screen.presenter.owe(RebuildLevel::Swapchain, "restore");
                }
                screen.hidden = hidden;
            }
            WindowEvent::Focused(false) => interface.let_go(editor),
            WindowEvent::DroppedFile(path) => interface.file_dropped(path, editor),
            WindowEvent::ModifiersChanged(held) => {
                let held = held.state();
                interface.pointer.modifiers = Modifiers {
                    ctrl: held.control_key() || held.super_key(),
                    shift: held.shift_key(),
                    alt: held.alt_key(),
                };
            }
            WindowEvent::CursorMoved { position, .. } => {
                interface.pointer_moved(Some(DVec2::new(position.x, position.y) / scale), editor)
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, notches), .. } => {
                interface.wheel(notches.into(), editor)
            }

            WindowEvent::MouseInput { state, button, .. } => {
                let button = match button {
                    MouseButton::Left => Button::Left,
                    MouseButton::Middle => Button::Middle,
                    MouseButton::Right => Button::Right,
                    _ => return,
                };
                interface.button(button, state.is_pressed(), editor);
            }
            WindowEvent::KeyboardInput { event, .. } => {
                if let PhysicalKey::Code(code) = event.physical_key {
                    interface.steer(code, event.state.is_pressed() && !typing);
                }
                if let Some(name) =
                    key_name(&event).filter(|name| event.state.is_pressed() && (!typing || name == "Esc"))
                {
                    interface.key(&name, event.repeat, editor);
                    self.catch_up();
                }
            }
            _ => {}
        }
    }

    /// imgui takes one change of each input a frame, so a move and a click need two.
    fn catch_up(&mut self) {
        (0..SETTLING_FRAMES).for_each(|_| self.lay_out(None));
    }
}
