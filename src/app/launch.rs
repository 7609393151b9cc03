//! Starting the editor, and ending it without losing work.

use super::{App, SETTLING_FRAMES, Signal};
use crate::base::{Progress, files};
use crate::editor::{Command, Editor, Opening, Output, Waker};
use crate::formats::Import;
use crate::gpu::{GpuOptions, PresentMode};
use crate::headless::HeadlessRenderer;
use crate::project::recovery::{self, Autosave};
use crate::say;
use crate::ui::{self, Interface, Preferences};
use anyhow::{Context, Result, anyhow};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;
use winit::event_loop::EventLoop;

/// A larger file is opened after the window is, with a progress bar.
const QUICK_FILE_BYTES: u64 = 128 << 20;

pub struct Launch {
    pub open: Option<Import>,
    pub script: Vec<(usize, Command)>,
    pub size: Option<[usize; 2]>,
    pub record: Option<PathBuf>,
    pub record_camera: bool,
    pub stats: Option<PathBuf>,
    pub present_mode: PresentMode,
    pub gpu: GpuOptions,
}

/// A double click on Windows opens a console too, and closing that would end the editor. A shell's console is kept.
#[cfg(windows)]
fn leave_own_console() {
    use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList};
    let mut processes = [0; 2];
    // SAFETY: the list has the room that is claimed for it, and nothing holds a handle of the console.
    unsafe {
        if GetConsoleProcessList(processes.as_mut_ptr(), 2) == 1 {
            FreeConsole();
        }
    }
}

pub fn run(launch: Launch) -> Result<()> {
    #[cfg(windows)]
    leave_own_console();
    let events = event_loop().map_err(|error| match launch.open.as_ref().filter(|import| !import.path.exists()) {
        Some(import) => error.context(format!("cannot open {}: there is no such file", import.path.display())),
        None => error,
    })?;
    // The window and the device take long enough to open that the first frame then finds these ready.
    std::thread::spawn(crate::view::ground_textures::make_ground_textures);
    let (wake, interrupt) = (events.create_proxy(), events.create_proxy());
    let mut app = App::new(launch, Arc::new(move || drop(wake.send_event(Signal::Wake))))?;
    ctrlc::set_handler(move || drop(interrupt.send_event(Signal::Interrupt))).ok();
    let ended = events.run_app(&mut app);
    app.close();
    app.failure.map_or(Ok(()), Err)?;
    ended.context("the display went away")
}

fn event_loop() -> Result<EventLoop<Signal>> {
    // winit panics where a library that it loads is missing.
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| ()));
    let built = std::panic::catch_unwind(|| {
        let mut builder = EventLoop::with_user_event();
        // The default menu's Quit would take Cmd+Q, and end the process with no question.
        #[cfg(target_os = "macos")]
        winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
        builder.build()
    });
    std::panic::set_hook(hook);
    let missing = "a window library is missing; install libxkbcommon (on Debian, libxkbcommon0 and libxkbcommon-x11-0)";
    built.ok().context(missing)?.map_err(|error| {
        let cause = error.to_string();
        let cause = cause.rsplit_once(": ").map_or(cause.as_str(), |parts| parts.1).trim_end_matches('.');
        anyhow!(
            "there is no display to open a window on ({cause}); set DISPLAY or WAYLAND_DISPLAY, or work with no \
             window: see `orogen --help`"
        )
    })
}

impl App {
    fn new(launch: Launch, waker: Waker) -> Result<Self> {
        let leftovers = recovery::folder().map(|folder| recovery::leftovers(&folder)).unwrap_or_default();
        let offered = leftovers.into_iter().filter(|work| !work.declined).collect();
        let (headless, now) = (HeadlessRenderer::new(&launch.gpu), Instant::now());
        let (preferences, damage) = Preferences::load();
        let wake = waker.clone();
        let mut app = Self {
            shaders: launch.gpu.shaders.clone().map(|folder| crate::render::Shaders::watch(folder, move || wake())),
            screen: None,
            editor: Editor::new(headless.clone()),
            headless,
            interface: Interface::new(preferences, offered, waker.clone()),
            autosave: None,
            pen: Default::default(),
            flights: Default::default(),
            autosaved: None,
            stats: launch.stats.as_deref().map(files::create).transpose()?,
            launch,
            frames_owed: SETTLING_FRAMES,
            laid_out: now,
            ticked: now,
            input_since: None,
            failure: None,
        };
        if let Some(damage) = damage {
            app.interface.tell(damage, true);
        }
        if let Some(path) = &app.launch.record {
            app.editor.record_to(path)?;
        }
        let size = app.launch.size.map_or(app.interface.preferences.window, |size| size.map(|side| side as f64));
        app.editor.aspect = ui::viewport_aspect(size);
        app.editor.work_in_background(waker);
        app.begin()?;
        match recovery::folder().and_then(|folder| Autosave::start(&folder)) {
            Ok(autosave) => app.autosave = Some(autosave),
            Err(error) => app.interface.tell(recovery::unprotected(&error), true),
        }
        Ok(app)
    }

    /// Opens the first terrain and runs the script.
    fn begin(&mut self) -> Result<()> {
        let (open, script) = (self.launch.open.take(), std::mem::take(&mut self.launch.script));
        let progress = Arc::new(Progress::default());
        let is_large = |import: &Import| import.path.metadata().is_ok_and(|file| file.len() > QUICK_FILE_BYTES);
        match (open, script.first()) {
            (Some(import), None) if is_large(&import) => self.editor.submit(Opening::Open(import)),
            (Some(import), _) => {
                self.interface.preferences.remember(&import);
                self.editor.open_drafted(Opening::Open(import), &progress)?;
            }
            (None, Some((_, Command::Opening(_)))) => {}
            (None, _) => {
                self.editor.open_drafted(Opening::Sample { name: None, side: None }, &progress)?;
            }
        }
        for (number, command) in script {
            let done = match &command {
                Command::Output(Output::Fly(flight)) => {
                    command.checked().and_then(|_| self.flights.add(flight.clone()))
                }
                _ => self.editor.apply(&command, &progress).map(drop),
            };
            done.with_context(|| format!("line {number}"))?;
        }
        for note in progress.take_notes() {
            say!("note: {note}");
            self.interface.tell(note, false);
        }
        Ok(())
    }

    /// It may be called twice.
    pub(super) fn close(&mut self) {
        self.editor.finish_strokes();
        self.editor.stop_job();
        self.protect_work();
        // Only the user's own choice gives up unsaved work. Any other end leaves it to be recovered.
        if (self.interface.quit || !self.editor.is_modified())
            && let Some(autosave) = self.autosave.take()
        {
            autosave.discard();
        }
        // Dropping it waits for its last write.
        self.autosave = None;
        self.interface.preferences.save().unwrap_or_else(|error| say!("note: {error:#}"));
    }
}
