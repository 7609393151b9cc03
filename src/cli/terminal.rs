//! An editor driven from a terminal: notes and a progress bar on standard error, and Ctrl+C.

use super::args::Input;
use crate::base::{Progress, ms_since};
use crate::editor::{Command, Editor, Opening, Report, describe};
use crate::gpu::GpuOptions;
use crate::headless::HeadlessRenderer;
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use std::io::{IsTerminal, Write};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// A job shorter than this shows no bar.
const QUIET: Duration = Duration::from_millis(300);
/// How long an interrupted job has to clear up. Every writer notices far sooner.
const GRACE: Duration = Duration::from_secs(3);

/// A report, after its command's name and wall time.
#[derive(Serialize)]
pub struct Timed {
    op: String,
    pub ms: f64,
    #[serde(flatten)]
    pub report: Report,
}

/// Results as `--json` prints them.
#[derive(Serialize)]
struct WithNotes<T> {
    #[serde(flatten)]
    results: T,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

pub struct Terminal {
    pub editor: Editor,
    pub headless: Arc<HeadlessRenderer>,
    pub progress: Arc<Progress>,
    /// Keeps notes off standard error.
    pub quiet: bool,
    notes: Vec<String>,
}

impl Terminal {
    pub fn new(gpu: &GpuOptions) -> Self {
        let progress = Arc::new(Progress::default());
        let interrupted = progress.clone();
        ctrlc::set_handler(move || {
            interrupted.cancel();
            std::thread::sleep(GRACE);
            crate::base::files::exit_between_commits(1);
        })
        .ok();
        let headless = HeadlessRenderer::new(gpu);
        Self { editor: Editor::new(headless.clone()), headless, progress, quiet: false, notes: Vec::new() }
    }

    pub fn apply(&mut self, command: impl Into<Command>) -> Result<Timed> {
        let command = &command.into();
        self.progress.reach(0, 1)?;
        let (op, progress) = (command.op(), &self.progress);
        command.idle_fields().into_iter().for_each(|note| progress.note(note));
        let (result, ms) = std::thread::scope(|scope| {
            let (_running, done) = mpsc::channel::<()>();
            if (command.is_long() || op == "stroke") && std::io::stderr().is_terminal() {
                let op = op.clone();
                scope.spawn(move || show_bar(op, progress, &done));
            }
            let start = Instant::now();
            (self.editor.apply(command, progress), ms_since(start))
        });
        self.tell();
        Ok(Timed { op, ms, report: result? })
    }

    pub fn open(&mut self, input: &Input) -> Result<()> {
        self.apply(Opening::Open(input.import.of(&input.path))).map(drop)
    }

    pub fn tell(&mut self) {
        let notes = self.progress.take_notes();
        if self.quiet {
            return;
        }
        for note in notes {
            crate::say!("note: {note}");
            self.notes.push(note);
        }
    }

    /// Prints results as a line for each, or as JSON with the notes since the last report.
    pub fn report(&mut self, results: impl Serialize, json: bool) -> Result<()> {
        let notes = std::mem::take(&mut self.notes);
        if json {
            return print(serde_json::to_value(WithNotes { results, notes })?);
        }
        let mut lines = describe(&results).into_iter().filter(|(name, _)| name != "op" && name != "ms");
        lines.try_for_each(|(name, value)| print(format_args!("{name}: {value}")))
    }
}

fn show_bar(op: String, progress: &Progress, done: &mpsc::Receiver<()>) {
    let running = |pause| done.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout);
    if running(QUIET) {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(1000).with_style(style).with_message(op);
        while running(QUIET / 4) {
            bar.set_position((progress.fraction() * 1000.0) as u64);
        }
        bar.finish_and_clear();
    }
}

/// Writes a line to standard output. A reader that has gone away does not stop the work.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write to standard output"))
        }
        _ => Ok(()),
    }
}
