//! Undo and redo. A step is a whole document, which costs only the tiles that it does not share with the next.
//! Nothing that can be worked out again is part of one.

use crate::project::Document;
use std::collections::VecDeque;

const DEFAULT_BUDGET: usize = 2 << 30;
/// What a step costs beside its tiles.
const OVERHEAD: usize = 16 << 10;

/// A document, and a number that no other state of it has.
#[derive(Clone)]
pub struct State {
    pub document: Document,
    pub revision: u64,
}

struct Step {
    label: String,
    /// The state on the far side of the step.
    state: State,
    bytes: usize,
}

pub struct History {
    done: VecDeque<Step>,
    undone: Vec<Step>,
    budget: usize,
    bytes: usize,
}

impl Default for History {
    fn default() -> Self {
        Self { done: VecDeque::new(), undone: Vec::new(), budget: DEFAULT_BUDGET, bytes: 0 }
    }
}

impl History {
    /// Records the step from `before` to `after`.
    pub fn push(&mut self, label: String, before: State, after: &Document) {
        let bytes = OVERHEAD + before.document.bytes_apart_from(after);
        self.bytes = self.bytes + bytes - self.undone.drain(..).map(|step| step.bytes).sum::<usize>();
        self.done.push_back(Step { label, state: before, bytes });
        self.set_budget(self.budget);
    }

    pub fn set_budget(&mut self, bytes: usize) {
        self.budget = bytes;
        while self.bytes > self.budget && self.done.len() > 1 {
            self.bytes -= self.done.pop_front().map_or(0, |step| step.bytes);
        }
    }

    /// Returns whether there was a step to take back.
    pub fn undo(&mut self, current: &mut State) -> bool {
        self.done.pop_back().map(|step| self.undone.push(step.crossed(current))).is_some()
    }

    pub fn redo(&mut self, current: &mut State) -> bool {
        self.undone.pop().map(|step| self.done.push_back(step.crossed(current))).is_some()
    }

    pub fn clear(&mut self) {
        *self = Self { budget: self.budget, ..Self::default() };
    }

    /// Every step, oldest first. The first [`History::done`] of them are in effect.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.done.iter().chain(self.undone.iter().rev()).map(|step| step.label.as_str())
    }

    pub fn done(&self) -> usize {
        self.done.len()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Step {
    fn crossed(mut self, current: &mut State) -> Self {
        std::mem::swap(&mut self.state, current);
        self
    }
}
