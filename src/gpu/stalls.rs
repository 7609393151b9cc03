//! Counts of the calls that hold a thread up.

use std::cell::Cell;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stalls {
    /// Of pipelines.
    pub compiles: usize,
    /// Waits for all of the device's work.
    pub idles: usize,
}

thread_local!(static STALLS: Cell<Stalls> = Cell::default());

impl std::ops::AddAssign for Stalls {
    fn add_assign(&mut self, more: Self) {
        self.compiles += more.compiles;
        self.idles += more.idles;
    }
}

impl Stalls {
    /// This thread's, since it last asked.
    pub fn take() -> Self {
        STALLS.take()
    }

    pub(super) fn count(add: impl FnOnce(&mut Self)) {
        let mut stalls = STALLS.get();
        add(&mut stalls);
        STALLS.set(stalls);
    }
}
