//! The worker that catches up with an edit, as far as that takes about a frame. The rest is the refiner's.

use super::Waker;
use crate::base::{Progress, Workers};
use crate::stack::{Effort, Evaluated, Results, Stack};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

static FOLLOWERS: Workers = Workers::new("edits");

pub struct Followed {
    pub results: Results,
    /// None if it gave up.
    pub evaluated: Option<Evaluated>,
}

pub struct Follower {
    /// Whether there has been another change since it started.
    pub is_outdated: bool,
    done: Receiver<Followed>,
}

impl Follower {
    pub fn start(stack: Stack, rules_of: Option<u32>, mut results: Results, waker: Waker) -> Self {
        let (sender, done) = channel();
        FOLLOWERS.spawn(move || {
            let _span = tracing::info_span!("follow").entered();
            // The refiner meets any error again, and reports it.
            let evaluated = results.evaluate_to_show(&stack, Effort::Frame, rules_of, &Progress::default()).ok();
            sender.send(Followed { results, evaluated }).ok();
            waker();
        });
        Self { is_outdated: false, done }
    }

    /// What it made, if it ends within `patience`.
    pub fn wait(&self, patience: Duration) -> Option<Followed> {
        match self.done.recv_timeout(patience) {
            Ok(followed) => Some(followed),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Followed { results: Results::default(), evaluated: None }),
        }
    }
}
