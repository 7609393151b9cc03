//! The window's loop. It owns the editor and a replaceable renderer, and sleeps when there is nothing to do.

mod frame;
mod input;

use crate::base::{Progress, files};
use crate::editor::{Command, Editor, Stage, Waker};
use crate::formats::{Import, Picture};
use crate::gpu::{GpuOptions, PresentMode};
use crate::project::recovery::{self, Autosave};
use crate::render::{Offscreen, Presenter};
use crate::ui::{self, Bench, Interface, Preferences};
use crate::view::{Fault, Scene};
use crate::{say, studio};
use anyhow::{Context, Result, anyhow};
use imgui_winit_support::{HiDpiMode, WinitPlatform};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs::File, path::PathBuf};
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

/// A larger file is opened after the window is, with a progress bar.
const QUICK_FILE_BYTES: u64 = 128 << 20;
/// How often a running job's progress is drawn.
const JOB_FRAME: Duration = Duration::from_millis(150);
/// Panels take this many frames to settle after an input.
const SETTLING_FRAMES: usize = 2;

pub struct Launch {
    pub open: Option<Import>,
    pub script: Vec<(usize, Command)>,
    pub size: Option<[usize; 2]>,
    pub record: Option<PathBuf>,
    pub stats: Option<PathBuf>,
    pub present_mode: PresentMode,
    pub gpu: GpuOptions,
}

enum Signal {
    /// Background work has news.
    Wake,
    Interrupt,
}

/// Pictures are drawn off screen, and faults go to the window.
struct WindowStage {
    offscreen: Offscreen,
    faults: Vec<Fault>,
}

impl Stage for WindowStage {
    fn render(
        &mut self,
        scene: &Scene,
        size: [usize; 2],
        frames: usize,
        picture: bool,
    ) -> Result<(serde_json::Value, Option<Picture>)> {
        Stage::render(&mut self.offscreen, scene, size, frames, picture)
    }

    fn fault(&mut self, fault: Fault) {
        self.faults.push(fault);
    }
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
    stage: WindowStage,
    interface: Interface,
    autosave: Option<Autosave>,
    /// What the autosave was last given.
    autosaved: Option<(u64, Option<u64>, Option<PathBuf>)>,
    stats: Option<File>,
    launch: Launch,
    frames_owed: usize,
    /// When the panels were last laid out, the last frame began, and the oldest input not yet shown came.
    laid_out: Instant,
    ticked: Instant,
    input_since: Option<Instant>,
    failure: Option<anyhow::Error>,
}

pub fn run(mut launch: Launch) -> Result<()> {
    // winit panics where a library that it loads is missing.
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| ()));
    let events = std::panic::catch_unwind(|| EventLoop::with_user_event().build());
    std::panic::set_hook(hook);
    let events = events.map_err(|_| {
        anyhow!("a window library is missing; install libxkbcommon (on Debian, libxkbcommon0 and libxkbcommon-x11-0)")
    })?;

    let mut editor = Editor::new(studio::baker(launch.gpu.clone()));
    let mut stage = WindowStage { offscreen: Offscreen::new(launch.gpu.clone()), faults: Vec::new() };
    if let Some(import) = launch.open.as_ref().filter(|import| events.is_err() && !import.path.exists()) {
        anyhow::bail!(
            "cannot open {}: there is no such file; nor is there a display to open a window on",
            import.path.display()
        );
    }
    let events = events.map_err(|error| {
        let cause = error.to_string();
        let cause = cause.rsplit_once(": ").map_or(cause.as_str(), |parts| parts.1).trim_end_matches('.');
        anyhow!("there is no display to open a window on ({cause}); set DISPLAY or WAYLAND_DISPLAY, or work with no window: see `orogen --help`")
    })?;
    let (wake, interrupt) = (events.create_proxy(), events.create_proxy());
    let waker: Waker = Arc::new(move || drop(wake.send_event(Signal::Wake)));

    let leftovers = recovery::folder().map(|folder| recovery::leftovers(&folder)).unwrap_or_default();
    let mut interface = Interface::new(
        Preferences::load(),
        leftovers.into_iter().filter(|work| !work.declined).collect(),
        waker.clone(),
    );
    launch.record.as_deref().map_or(Ok(()), |path| editor.record_to(path))?;
    let stats = launch.stats.as_deref().map(files::create).transpose()?;
    let size = launch.size.map_or(interface.preferences.window, |size| size.map(|side| side as f64));
    editor.aspect = ui::viewport_aspect(size, &interface.preferences);
    let later = begin(&mut launch, &mut editor, &mut stage, &mut interface)?;
    editor.work_in_background(waker);
    later.into_iter().for_each(|open| editor.submit(open, &mut stage));
    let autosave = recovery::folder().and_then(|folder| Autosave::start(&folder));
    let autosave = autosave
        .map_err(|error| interface.tell(format!("unsaved work is not protected from a crash: {error:#}"), true))
        .ok();
    ctrlc::set_handler(move || drop(interrupt.send_event(Signal::Interrupt))).ok();

    let now = Instant::now();
    let mut app = App {
        screen: None,
        editor,
        stage,
        interface,
        autosave,
        autosaved: None,
        stats,
        launch,
        frames_owed: SETTLING_FRAMES,
        laid_out: now,
        ticked: now,
        input_since: None,
        failure: None,
    };
    let ended = events.run_app(&mut app);
    app.editor.end_stroke();
    app.editor.stop_job();
    app.protect_work();
    // Only the user's own choice gives up unsaved work. Any other end leaves it to be recovered.
    app.autosave.take_if(|_| app.interface.quit || !app.editor.is_modified()).into_iter().for_each(Autosave::discard);
    app.interface.preferences.save().unwrap_or_else(|error| say!("note: {error:#}"));
    app.failure.take().map_or(ended.context("the display went away"), Err)
}

/// Opens the first terrain and runs the script. Returns an `open` that is too slow to wait for.
fn begin(
    launch: &mut Launch,
    editor: &mut Editor,
    stage: &mut WindowStage,
    interface: &mut Interface,
) -> Result<Option<Command>> {
    let slow = |import: &mut Import| {
        launch.script.is_empty() && import.path.metadata().is_ok_and(|file| file.len() > QUICK_FILE_BYTES)
    };
    if let Some(import) = launch.open.take_if(slow) {
        return Ok(Some(Command::Open(import)));
    }
    let opens = matches!(launch.script.first(), Some((_, Command::New { .. } | Command::Open(_) | Command::Sample {})));
    launch.open.iter().for_each(|import| interface.preferences.remember(import));
    let first = launch.open.take().map(Command::Open).or((!opens).then_some(Command::Sample {}));
    let progress = Arc::new(Progress::default());
    first.map(|command| editor.apply(&command, stage, &progress)).transpose()?;
    for (number, command) in std::mem::take(&mut launch.script) {
        editor.apply(&command, stage, &progress).with_context(|| format!("line {number}"))?;
    }
    for note in progress.take_notes() {
        say!("note: {note}");
        interface.tell(note, false);
    }
    Ok(None)
}

impl App {
    fn open_screen(&mut self, events: &ActiveEventLoop) -> Result<Screen> {
        let given = self.launch.size.map(|[width, height]| Size::from(PhysicalSize::new(width as u32, height as u32)));
        let size = given.unwrap_or(LogicalSize::<f64>::from(self.interface.preferences.window).into());
        let title = self.title();
        let window = Arc::new(
            events
                .create_window(Window::default_attributes().with_title(&title).with_inner_size(size))
                .context("cannot open a window")?,
        );
        let mut imgui = imgui::Context::create();
        ui::prepare(&mut imgui);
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
        autosave.failure().into_iter().for_each(|failure| self.interface.tell(failure, true));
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
        match event {
            WindowEvent::RedrawRequested => {
                // The system's own request is owed too, in case no image can be had just now.
                self.frames_owed = self.frames_owed.max(1);
                self.draw().unwrap_or_else(|error| self.fail(error, events));
            }
            event => self.handle(id, event),
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if self.interface.listen(&mut Bench { editor: &mut self.editor, stage: &mut self.stage }) {
            self.frames_owed = SETTLING_FRAMES;
        }
        self.protect_work();
        let title = self.title();
        let Some(screen) = self.screen.as_mut().filter(|_| !self.interface.quit) else { return events.exit() };
        if screen.title != title {
            screen.window.set_title(&title);
            screen.title = title;
        }
        self.stage.faults.drain(..).for_each(|fault| screen.presenter.inject(fault));
        let (now, resting) = (Instant::now(), screen.presenter.resting_until());
        let visible = !screen.hidden && screen.presenter.has_area() && resting.is_none();
        let next_job_frame = self.editor.job().filter(|_| visible).map(|_| self.ticked + JOB_FRAME);
        let continuous = self.interface.instruments.continuous && self.interface.preferences.show_profiler;
        let moving = continuous || self.interface.is_moving(&self.editor) || screen.presenter.is_unsettled();
        if visible && (moving || self.frames_owed > 0 || next_job_frame.is_some_and(|due| due <= now)) {
            screen.window.request_redraw();
        } else if screen.presenter.has_unfinished() {
            self.report_frames(true);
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
        self.report_frames(true);
        // The surface must go while the display's connection is still there.
        if let Some(screen) = self.screen.take().filter(|_| self.launch.size.is_none()) {
            let size: [f64; 2] = screen.window.inner_size().to_logical::<f64>(screen.window.scale_factor()).into();
            self.interface.preferences.window = size.map(|side| side.max(480.0));
        }
    }
}
