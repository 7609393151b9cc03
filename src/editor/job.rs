//! Work that runs on another thread, on a snapshot.

use super::{JobContext, RenderBackend};
use crate::base::Progress;
use crate::project::Overview;
use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, channel};

/// Calls back into the window's loop from any thread.
pub type Waker = Arc<dyn Fn() + Send + Sync>;
pub type Task<T> = Box<dyn FnOnce(&JobContext) -> Result<T> + Send>;

/// Starts `work` on threads of its own, so that its tasks cannot queue up in front of those that a frame waits for.
pub fn in_own_pool(work: impl FnOnce() + Send + 'static) {
    std::thread::spawn(move || match rayon::ThreadPoolBuilder::new().build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    });
}

pub struct Job<T> {
    pub progress: Arc<Progress>,
    glimpse: Arc<Mutex<Option<Overview>>>,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> Job<T> {
    pub fn spawn(task: Task<T>, backend: Arc<dyn RenderBackend>, waker: Waker) -> Self {
        let progress = Arc::new(Progress::default());
        let glimpse = Arc::new(Mutex::new(None));
        let (sender, result) = channel();
        let (slot, wake) = (glimpse.clone(), waker.clone());
        let show = move |overview| {
            *slot.lock() = Some(overview);
            wake();
        };
        let context =
            JobContext { progress: progress.clone(), backend, show: Some(Box::new(show)), is_interactive: true };
        in_own_pool(move || {
            sender.send(task(&context)).ok();
            waker();
        });
        Self { progress, glimpse, result }
    }

    /// The latest picture of the work in progress, once.
    pub fn glimpse(&self) -> Option<Overview> {
        self.glimpse.lock().take()
    }

    pub fn result(&self) -> Option<Result<T>> {
        match self.result.try_recv() {
            Err(TryRecvError::Empty) => None,
            other => Some(
                other.unwrap_or_else(|_| Err(anyhow!("the job stopped on an internal fault; nothing was changed"))),
            ),
        }
    }

    /// Cancels it and waits, so that it leaves no half-written file.
    pub fn stop(self) {
        self.progress.cancel();
        self.result.recv().ok();
    }
}
