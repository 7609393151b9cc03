//! What the window's thread did from one present to the next. Every moment belongs to exactly one activity.

use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    /// With no event to handle.
    Asleep,
    Input,
    /// Taking in what jobs, strokes and the evaluator have finished, and offering work to the autosave.
    Results,
    Camera,
    Panels,
    /// Choosing patches, packing pages, placing plants and recording.
    Recording,
    /// For a frame's slot, an image, or a frame that must finish before it is presented.
    Waiting,
    Presenting,
    Rebuilding,
}

impl Activity {
    pub const ALL: [Self; 9] = [
        Self::Asleep,
        Self::Input,
        Self::Results,
        Self::Camera,
        Self::Panels,
        Self::Recording,
        Self::Waiting,
        Self::Presenting,
        Self::Rebuilding,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Asleep => "asleep",
            Self::Input => "input",
            Self::Results => "results",
            Self::Camera => "camera and dabs",
            Self::Panels => "panels",
            Self::Recording => "recording",
            Self::Waiting => "waiting",
            Self::Presenting => "presenting",
            Self::Rebuilding => "rebuilding",
        }
    }

    /// Whether it is the editor's own work, and not the driver's or a wait.
    pub fn is_work(self) -> bool {
        matches!(self, Self::Input | Self::Results | Self::Camera | Self::Panels | Self::Recording)
    }
}

/// The time between two presents.
#[derive(Clone, Debug, Default)]
pub struct Interval {
    spent_ms: [f64; Activity::ALL.len()],
    /// The longest stretch in which no input could be taken.
    pub longest_ms: f64,
    /// The same, counting only the editor's own work.
    pub longest_work_ms: f64,
}

impl Interval {
    pub fn of(&self, activity: Activity) -> f64 {
        self.spent_ms[activity as usize]
    }

    /// The activities that took any time.
    pub fn parts(&self) -> impl Iterator<Item = (Activity, f64)> {
        Activity::ALL.into_iter().zip(self.spent_ms).filter(|(_, ms)| *ms > 0.0)
    }

    pub fn ms(&self) -> f64 {
        self.spent_ms.iter().sum()
    }
}

pub struct Timeline {
    marked: Instant,
    busy_ms: f64,
    working_ms: f64,
    interval: Interval,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { marked: Instant::now(), busy_ms: 0.0, working_ms: 0.0, interval: Interval::default() }
    }
}

impl Timeline {
    /// Gives the time since the last mark to `activity`.
    pub fn mark(&mut self, activity: Activity) {
        let now = Instant::now();
        let ms = (now - std::mem::replace(&mut self.marked, now)).as_secs_f64() * 1e3;
        self.interval.spent_ms[activity as usize] += ms;
        self.busy_ms = if activity == Activity::Asleep { 0.0 } else { self.busy_ms + ms };
        self.interval.longest_ms = self.interval.longest_ms.max(self.busy_ms);
        match activity {
            Activity::Asleep => self.working_ms = 0.0,
            _ if activity.is_work() => self.working_ms += ms,
            _ => {}
        }
        self.interval.longest_work_ms = self.interval.longest_work_ms.max(self.working_ms);
    }

    /// Ends an interval at the last mark.
    pub fn take(&mut self) -> Interval {
        std::mem::take(&mut self.interval)
    }
}
