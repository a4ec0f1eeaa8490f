//! Watching long work, and stopping it, from outside the library.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Result};

/// A shared count of steps and a stop switch. Give a clone to the work and keep one to read.
#[derive(Clone, Default)]
pub struct Progress(Arc<State>);

#[derive(Default)]
struct State {
    done: AtomicU64,
    planned: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// The steps finished and the steps planned so far.
    pub fn steps(&self) -> (u64, u64) {
        (self.0.done.load(Relaxed), self.0.planned.load(Relaxed))
    }

    /// Makes the work end soon with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    pub(crate) fn plan(&self, steps: usize) {
        self.0.planned.fetch_add(steps as u64, Relaxed);
    }

    pub(crate) fn advance(&self, steps: usize) -> Result<()> {
        self.0.done.fetch_add(steps as u64, Relaxed);
        self.check()
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Progress").field(&self.steps()).finish()
    }
}
