//! Camera paths in the window: playing a script's, and recording the user's.

use super::App;
use crate::editor::{FlightReport, Output};
use crate::render::FrameReport;
use crate::view::{Flight, FlightKey};
use anyhow::Result;
use std::collections::VecDeque;

#[derive(Default)]
pub struct Flights {
    waiting: VecDeque<Flight>,
    /// The first of those: the frames that have been steered, and what the finished ones cost. None until the view at its
    /// start is complete.
    progress: Option<(usize, Vec<FrameReport>)>,
    /// Where the camera has been in each frame since it last rested.
    trail: Vec<FlightKey>,
}

impl Flights {
    pub fn add(&mut self, flight: Flight) -> Result<()> {
        flight.check().map(|()| self.waiting.push_back(flight))
    }

    pub fn is_flying(&self) -> bool {
        !self.waiting.is_empty()
    }
}

impl App {
    /// Places the camera for the frame that is about to be drawn.
    pub(super) fn steer_the_flight(&mut self) {
        let (flights, camera) = (&mut self.flights, &mut self.editor.view_state.camera);
        if let Some(flight) = flights.waiting.front() {
            let frame = flights.progress.as_mut().map_or(0, |(steered, _)| std::mem::replace(steered, *steered + 1));
            *camera = flight.camera(frame, camera);
        } else if self.launch.record_camera
            && flights.trail.last() != Some(&FlightKey::of(camera))
            && flights.trail.len() < Flight::MOST_FRAMES
        {
            flights.trail.push(FlightKey::of(camera));
        }
    }

    pub(super) fn watch_the_flight(&mut self, frame: &FrameReport) {
        let Some(flight) = self.flights.waiting.front() else { return };
        let Some((_, frames)) = &mut self.flights.progress else {
            return self.flights.progress = (!frame.drawn.is_partial && self.editor.is_final()).then(Default::default);
        };
        frames.push(frame.clone());
        if frames.len() == flight.frames {
            let report: FlightReport =
                crate::headless::flight_report(frames.iter().map(|frame| (frame.ms(), frame.drawn, frame.stalls)));
            crate::say!("{}", serde_json::json!(report));
            self.interface.tell(
                format!(
                    "the flight's median frame took {:.1} ms, and its worst {:.1} ms",
                    report.p50_ms, report.worst_ms
                ),
                false,
            );
            self.flights.waiting.pop_front();
            self.flights.progress = None;
        }
    }

    /// Writes the camera's last move to the recording.
    pub(super) fn record_the_camera(&mut self) {
        let trail = &mut self.flights.trail;
        if let [_, .., last] = trail[..] {
            let keys = std::mem::replace(trail, vec![last]);
            let size = self.screen.as_ref().map(|screen| {
                (self.interface.pointer.size * screen.window.scale_factor())
                    .as_usizevec2()
                    .max(glam::USizeVec2::ONE)
                    .into()
            });
            self.editor.add_to_recording(
                Output::Fly(Flight { frames: keys.len(), keys, size: size.unwrap_or(Flight::default().size) }).into(),
            );
        }
    }
}
