//! Keeping the terrain that is shown in step with the document.
//!
//! After each change, whatever fits in a frame is done at once, in a window by a [`Follower`]. A window leaves the rest
//! to a [`Refiner`]. A script leaves it until something asks for the final result.

use super::follower::{Followed, Follower};
use super::refiner::{News, Refiner};
use super::{Editor, Event};
use crate::base::{Progress, explain};
use crate::project::Overview;
use crate::stack::{Effort, Evaluated, Results, Status};
use crate::terrain::{Bounds, Channel, Terrain};
use crate::view::{Camera, Look, Scene};
use anyhow::Result;
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::Duration;

/// The side of the grid on which whole-map layers are first worked out.
pub const FIRST_DRAFT: usize = 257;
/// An edit waits this long for its follower, so that a light one shows in the same frame.
const PATIENCE: Duration = Duration::from_millis(2);

pub(super) struct Evaluation {
    pub results: Results,
    pub evaluated: Evaluated,
    /// The terrain of `evaluated`, with what the overlay needs.
    displayed: Terrain,
    /// Whether `evaluated` is of the present stack, and not of an earlier one.
    is_current: bool,
    /// Whether the last change was too much to catch up with.
    has_given_up: bool,
    /// While there is one, it will replace the results.
    follower: Option<Follower>,
    refiner: Option<Refiner>,
    turn: Arc<Mutex<()>>,
    stand_in: Option<StandIn>,
}

/// A coarse or earlier terrain that is shown while the real one is made.
struct StandIn {
    terrain: Terrain,
    bounds: Bounds,
    /// Those of a project that is being opened.
    own: Option<(Look, Camera)>,
}

impl Evaluation {
    pub fn new(results: Results, terrain: Terrain) -> Self {
        let displayed = terrain.clone();
        Self {
            results,
            evaluated: Evaluated::of(terrain),
            displayed,
            is_current: false,
            has_given_up: false,
            follower: None,
            refiner: None,
            turn: Arc::default(),
            stand_in: None,
        }
    }

    pub fn is_current(&self) -> bool {
        self.is_current
    }

    /// Takes the results that an edit has left, in place of any that are on their way.
    pub fn take_results(&mut self, results: Results) {
        self.results = results;
        self.follower = None;
    }

    /// Lets go of all results but the surface, since they are about to be made again.
    pub fn outdate(&mut self) {
        self.is_current = false;
        let terrain = &self.evaluated.terrain;
        self.displayed = Terrain::new(*terrain.grid(), terrain.surface().clone());
        self.evaluated = Evaluated::of(self.displayed.clone());
    }
}

/// The overlay of a layer's rules is drawn from the mask's channel.
pub(super) fn displayed(evaluated: &Evaluated, shows_rules: bool) -> Terrain {
    let mut terrain = evaluated.terrain.clone();
    if shows_rules {
        let share = evaluated.shown_rules.clone().unwrap_or_else(|| terrain.grid().ones());
        terrain.channels.insert(Channel::Mask, share);
    }
    terrain
}

impl Editor {
    /// What the stack comes to, as far as that has been worked out.
    pub fn terrain(&self) -> &Terrain {
        &self.evaluation.evaluated.terrain
    }

    /// Whether [`Editor::terrain`] is the final result.
    pub fn is_final(&self) -> bool {
        self.evaluation.is_current && self.evaluation.evaluated.is_final
    }

    /// Whether the worker has shown a draft of the stack as it now is.
    pub fn is_drafted(&self) -> bool {
        let refiner = self.evaluation.refiner.as_ref();
        self.is_final() || refiner.is_some_and(|refiner| refiner.has_drafted && self.is_wanted(refiner))
    }

    /// How a layer stands, if it is not a plain sculpt and it shows.
    pub fn status(&self, id: u32) -> Option<&Status> {
        self.evaluation.evaluated.layers.get(&id)
    }

    /// Whether that layer's result is still to come.
    pub fn is_working_on(&self, id: u32) -> bool {
        let is_pending = !self.evaluation.is_current || self.status(id).is_none_or(|status| status.kept.is_none());
        is_pending && self.evaluation.refiner.as_ref().is_some_and(|refiner| !refiner.has_failed)
    }

    /// The bytes that results take, beside the document's own.
    pub fn result_bytes(&self) -> usize {
        self.evaluation.results.bytes_apart_from(&self.document().stack)
    }

    /// What the window shows.
    pub fn scene(&self) -> Scene<'_> {
        let Evaluation { displayed, stand_in, .. } = &self.evaluation;
        let scene = super::scene(displayed, &self.bounds, &self.shown().look, &self.view_state);
        match stand_in {
            Some(StandIn { terrain, bounds, own: Some((look, camera)) }) => {
                Scene { terrain, bounds, look, camera, ..scene }
            }
            Some(StandIn { terrain, bounds, own: None }) => Scene { terrain, bounds, ..scene },
            None => scene,
        }
    }

    /// Works out the final result here and now.
    pub fn finish(&mut self, progress: &Progress) -> Result<()> {
        if !self.is_final() {
            self.evaluation.outdate();
            self.evaluate(Effort::Final, progress)?;
            self.direct_the_refiner();
        }
        Ok(())
    }

    /// The id of the layer whose rules the overlay shows.
    pub(super) fn rules_shown(&self) -> Option<u32> {
        self.view_state.view.shows_layer_rules().then(|| self.shown().stack.active_layer().id)
    }

    /// Catches up with any change.
    pub(super) fn refresh(&mut self) {
        // What follows from a dab was worked out with it.
        if self.is_stroking() {
            return self.refresh_here(Effort::Local);
        }
        let Some(waker) = self.waker() else { return self.refresh_here(Effort::Frame) };
        self.evaluation.is_current = false;
        if let Some(follower) = &mut self.evaluation.follower {
            follower.is_outdated = true;
        } else {
            let (stack, results) = (self.shown().stack.clone(), self.evaluation.results.clone());
            self.evaluation.follower = Some(Follower::start(stack, self.rules_shown(), results, waker));
            self.take_in_the_follower(PATIENCE);
        }
        self.await_a_new_grid();
    }

    /// Catches up on this thread.
    pub(super) fn refresh_here(&mut self, effort: Effort) {
        // The refiner or `finish` meets any error again, and reports it.
        self.evaluation.is_current = self.evaluate(effort, &Progress::default()).is_ok();
        self.evaluation.has_given_up = !self.evaluation.is_current;
        self.await_a_new_grid();
        self.direct_the_refiner();
    }

    /// Returns whether it has ended, with a later change still to catch up with.
    fn take_in_the_follower(&mut self, patience: Duration) -> bool {
        let Some(follower) = &self.evaluation.follower else { return false };
        let Some(Followed { results, evaluated }) = follower.wait(patience) else { return false };
        let is_outdated = follower.is_outdated;
        self.evaluation.take_results(results);
        self.evaluation.has_given_up = evaluated.is_none();
        if let Some(evaluated) = evaluated {
            self.evaluation.is_current = !is_outdated;
            self.show(evaluated);
        }
        self.direct_the_refiner();
        is_outdated
    }

    /// Until the first result on another grid comes, the terrain is level and the last picture stands in for it.
    fn await_a_new_grid(&mut self) {
        let grid = *self.shown().stack.grid();
        if grid == *self.terrain().grid() {
            return;
        }
        let level = Terrain::new(grid, grid.zeros());
        let bounds = std::mem::replace(&mut self.bounds, Bounds::new(level.surface()));
        let terrain = std::mem::replace(&mut self.evaluation.displayed, level.clone());
        self.evaluation.stand_in.get_or_insert(StandIn { terrain, bounds, own: None });
        self.evaluation.evaluated = Evaluated::of(level);
    }

    fn evaluate(&mut self, effort: Effort, progress: &Progress) -> Result<()> {
        self.evaluation.follower = None;
        let rules_of = self.rules_shown();
        let stack = &self.provisional.as_ref().map_or(&self.state.document, |held| &held.document).stack;
        let evaluated = self.evaluation.results.evaluate(stack, effort, rules_of, progress)?;
        self.evaluation.is_current = true;
        self.show(evaluated);
        Ok(())
    }

    fn show(&mut self, evaluated: Evaluated) {
        self.evaluation.displayed = displayed(&evaluated, self.rules_shown().is_some());
        self.bounds.refresh(evaluated.terrain.surface());
        self.evaluation.evaluated = evaluated;
        self.settle();
    }

    fn is_wanted(&self, refiner: &Refiner) -> bool {
        refiner.rules_of == self.rules_shown() && refiner.stack.has_the_ground_of(&self.shown().stack)
    }

    fn direct_the_refiner(&mut self) {
        let stack = &self.shown().stack;
        // A coarse terrain would hide what the brush does, and a job that needs the result works it out itself.
        let must_wait = (self.is_stroking() && Refiner::stands_in_for(stack)) || self.is_editing();
        if self.is_final() || must_wait {
            self.evaluation.refiner = None;
            self.evaluation.stand_in.take_if(|stand_in| stand_in.own.is_none());
            return;
        }
        // During a drag, a first draft that gave way to every move would never be seen.
        let is_dragging = self.is_stroking() || self.provisional.is_some();
        let may_go_on = |refiner: &Refiner| self.is_wanted(refiner) || (is_dragging && !refiner.has_drafted);
        if !self.evaluation.refiner.as_ref().is_some_and(may_go_on)
            && let Some(waker) = self.waker()
        {
            let Evaluation { results, turn, .. } = &self.evaluation;
            self.evaluation.refiner =
                Some(Refiner::start(stack.clone(), self.rules_shown(), results.clone(), turn.clone(), waker));
        }
    }

    /// Takes in what the follower and the refiner have made.
    pub(super) fn poll_evaluation(&mut self) {
        let is_outdated = self.take_in_the_follower(Duration::ZERO);
        let has_news = self.evaluation.follower.is_none() && self.take_in_the_refiner();
        if is_outdated || has_news {
            self.refresh();
        }
    }

    /// Returns whether it had news.
    fn take_in_the_refiner(&mut self) -> bool {
        let is_wanted = self.evaluation.refiner.as_ref().is_some_and(|refiner| self.is_wanted(refiner));
        match self.evaluation.refiner.as_mut().and_then(Refiner::news) {
            None => return false,
            Some(News::Level(level)) => {
                let (results, evaluated) = *level;
                self.evaluation.results = results;
                self.evaluation.stand_in.take_if(|stand_in| stand_in.own.is_none());
                if evaluated.is_final {
                    self.evaluation.refiner = None;
                }
                // A draft from earlier in a drag would jump back, until the follower had laid it over the new ground.
                if is_wanted || self.evaluation.has_given_up {
                    self.show(evaluated);
                }
            }
            Some(News::StandIn(evaluated)) => {
                let terrain = displayed(&evaluated, self.rules_shown().is_some());
                self.evaluation.stand_in = Some(StandIn { bounds: Bounds::new(terrain.surface()), terrain, own: None });
            }
            Some(News::Failed(error)) => {
                self.evaluation.stand_in = None;
                self.announce(Event::Failed(format!("the layers could not be worked out: {}", explain(&error))));
            }
        }
        true
    }

    /// Shows a project's overview while the rest of it is read, or with none stops doing so.
    pub(super) fn show_overview(&mut self, overview: Option<Overview>) {
        self.evaluation.stand_in.take_if(|stand_in| stand_in.own.is_some());
        if let Some(Overview { terrain, look, camera }) = overview {
            self.evaluation.stand_in =
                Some(StandIn { bounds: Bounds::new(terrain.surface()), terrain, own: Some((look, camera)) });
        }
    }
}
