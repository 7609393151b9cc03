//! The window's loop. It owns the editor and a replaceable renderer, and sleeps when there is nothing to do.

mod flights;
mod frame;
mod input;
mod launch;
mod pen;

pub use launch::{Launch, run};

use crate::editor::{Editor, WorkStamp};
use crate::formats::Picture;
use crate::headless::HeadlessRenderer;
use crate::project::recovery::Autosave;
use crate::render::{Activity, Presenter, Shaders};
use crate::say;
use crate::ui::{self, Interface};
use anyhow::{Context, Result};
use imgui_winit_support::{HiDpiMode, WinitPlatform};
use std::fs::File;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::{Icon, Window, WindowId};

/// How often a running job's progress is drawn.
const JOB_FRAME: Duration = Duration::from_millis(150);
/// Panels take this many frames to settle after an input.
const SETTLING_FRAMES: usize = 2;

enum Signal {
    /// Background work has news.
    Wake,
    Interrupt,
}

/// What exists once the window does.
struct Screen {
    presenter: Presenter,
    platform: WinitPlatform,
    imgui: imgui::Context,
    window: Arc<Window>,
    title: String,
    hidden: bool,
}

struct App {
    screen: Option<Screen>,
    editor: Editor,
    headless: Arc<HeadlessRenderer>,
    interface: Interface,
    pen: pen::Pen,
    flights: flights::Flights,
    autosave: Option<Autosave>,
    /// What the autosave was last given.
    autosaved: Option<WorkStamp>,
    stats: Option<File>,
    /// What each change to the folder of `--shaders` compiles to.
    shaders: Option<Receiver<Result<Shaders>>>,
    launch: Launch,
    frames_owed: usize,
    /// When the panels were last laid out, the last frame began, and the oldest input not yet shown came.
    laid_out: Instant,
    ticked: Instant,
    input_since: Option<Instant>,
    failure: Option<anyhow::Error>,
}

impl App {
    fn open_screen(&mut self, events: &ActiveEventLoop) -> Result<Screen> {
        let given = self.launch.size.map(|[width, height]| Size::from(PhysicalSize::new(width as u32, height as u32)));
        let size = given.unwrap_or(LogicalSize::<f64>::from(self.interface.preferences.window).into());
        let title = self.title();
        let attributes =
            Window::default_attributes().with_title(&title).with_inner_size(size).with_window_icon(Some(icon()?));
        // A desktop finds the window's icon by this name.
        #[cfg(all(unix, not(target_os = "macos")))]
        let attributes =
            winit::platform::wayland::WindowAttributesExtWayland::with_name(attributes, "orogen", "orogen");
        let window = Arc::new(events.create_window(attributes).context("cannot open a window")?);
        let mut imgui = imgui::Context::create();
        ui::prepare(&mut imgui, &self.interface.preferences.layout);
        let mut platform = WinitPlatform::new(&mut imgui);
        platform.attach_window(imgui.io_mut(), &window, HiDpiMode::Default);
        ui::load_fonts(&mut imgui, window.scale_factor());
        let presenter = Presenter::new(window.clone(), self.launch.gpu.clone(), self.launch.present_mode, &mut imgui)?;
        if presenter.mode() != self.launch.present_mode {
            say!("note: this display does not offer that present mode, so frames are presented with fifo");
        }
        Ok(Screen { presenter, platform, imgui, window, title, hidden: false })
    }

    fn title(&self) -> String {
        format!("{}{} - Orogen", self.editor.name().replace('\0', ""), if self.editor.is_modified() { "*" } else { "" })
    }

    fn fail(&mut self, error: anyhow::Error, events: &ActiveEventLoop) {
        self.failure = Some(error);
        events.exit();
    }

    fn protect_work(&mut self) {
        let Some(autosave) = &self.autosave else { return };
        if self.autosaved.replace(self.editor.work_stamp()) != self.autosaved {
            autosave.offer(self.editor.work());
        }
        if let Some(failure) = autosave.failure() {
            self.interface.tell(failure, true);
        }
    }
}

impl ApplicationHandler<Signal> for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.screen.is_none() {
            match self.open_screen(events) {
                Ok(screen) => self.screen = Some(screen),
                Err(error) => self.fail(error, events),
            }
        }
    }

    fn user_event(&mut self, events: &ActiveEventLoop, signal: Signal) {
        match signal {
            Signal::Wake => self.frames_owed = SETTLING_FRAMES,
            Signal::Interrupt => events.exit(),
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        self.mark(Activity::Asleep);
        match event {
            WindowEvent::RedrawRequested => {
                // The system's own request is owed too, in case no image can be had just now.
                self.frames_owed = self.frames_owed.max(1);
                self.draw().unwrap_or_else(|error| self.fail(error, events));
            }
            event => {
                self.handle(id, event);
                self.mark(Activity::Input);
            }
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.mark(Activity::Asleep);
        self.report_frames();
        if self.interface.listen(&mut self.editor) {
            self.frames_owed = SETTLING_FRAMES;
        }
        self.protect_work();
        let title = self.title();
        if self.interface.quit {
            return events.exit();
        }
        let Some(screen) = &mut self.screen else { return events.exit() };
        if screen.title != title {
            screen.window.set_title(&title);
            screen.title = title;
        }
        for compiled in self.shaders.iter().flat_map(Receiver::try_iter) {
            self.interface.shader_error = compiled.as_ref().err().map(ToString::to_string);
            if let Ok(shaders) = compiled {
                screen.presenter.set_shaders(shaders);
            }
        }

        screen.presenter.inject(self.headless.take_faults());
        let (now, resting) = (Instant::now(), screen.presenter.resting_until());
        let visible = !screen.hidden && screen.presenter.has_area() && resting.is_none();
        let next_job_frame = (visible && self.editor.job().is_some()).then(|| self.ticked + JOB_FRAME);
        let moving =
            self.interface.is_moving(&self.editor) || screen.presenter.is_unsettled() || self.flights.is_flying();
        let is_unfinished = screen.presenter.has_unfinished();
        screen.presenter.timeline.mark(Activity::Results);
        let is_due = visible && (moving || self.frames_owed > 0 || next_job_frame.is_some_and(|due| due <= now));
        if is_due {
            screen.window.request_redraw();
        }
        // No redraw may come, on a hidden window, and the frames under way must still be seen to.
        if is_unfinished && (!is_due || screen.presenter.must_present()) {
            screen.presenter.wait(false);
            return events.set_control_flow(ControlFlow::Poll);
        }
        if !is_due {
            self.record_the_camera();
        }
        // A hidden window on Wayland is never redrawn, so a deadline that has passed must move on.
        let next_job_frame = next_job_frame.map(|due| if due <= now { now + JOB_FRAME } else { due });
        // A driver's thread shares the X connection, and what it reads from there does not wake this loop. So for a moment
        // after a frame the loop looks for itself.
        let look_again = (now < self.ticked + 8 * JOB_FRAME).then_some(now + JOB_FRAME);
        events.set_control_flow(
            resting.or(next_job_frame).or(look_again).map_or(ControlFlow::Wait, ControlFlow::WaitUntil),
        );
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(screen) = &mut self.screen {
            screen.presenter.wait(true);
        }
        self.report_frames();
        self.record_the_camera();
        if let Some(screen) = &mut self.screen {
            self.interface.preferences.remember_layout(&mut screen.imgui);
        }
        // The surface must go while the display's connection is still there.
        if let Some(screen) = self.screen.take()
            && self.launch.size.is_none()
        {
            let size: [f64; 2] = screen.window.inner_size().to_logical::<f64>(screen.window.scale_factor()).into();
            self.interface.preferences.window = size.map(|side| side.max(480.0));
        }
        // On macOS, quitting from the Dock or logging out ends the process before the loop returns.
        self.close();
    }
}

/// `scripts/pictures` makes it from the downloads' icon.
fn icon() -> Result<Icon> {
    let picture = Picture::decode(include_bytes!("../../assets/icon.png"), "icon.png".as_ref())?;
    Ok(Icon::from_rgba(picture.pixels.into_flattened(), picture.width as u32, picture.height as u32)?)
}
