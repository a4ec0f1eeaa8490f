//! Where work runs, so that small jobs are quick, long ones can be interrupted, and a fork is safe.
//!
//! Rayon's global pool is never started: a forked child would inherit it without its threads, and
//! wait for them for ever. A small job runs on the caller's thread. A large one goes to a pool
//! that belongs to that thread, as an OpenMP team does, while the caller watches for signals.

use std::cell::RefCell;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use wdro::learn::Progress;

use crate::fault::{Fault, Outcome};

/// Below this many multiply-adds a pass, waking other threads costs more than they save.
const SMALL_WORK: usize = 1 << 20;
/// The work of a job that cannot be told from its size.
pub const LONG: usize = usize::MAX;
/// The longest that a signal waits. A job that ends wakes its caller at once.
const SIGNAL_CHECK: Duration = Duration::from_millis(20);

/// Zero until it is set or first read.
static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static TEAM: RefCell<Option<Team>> = const { RefCell::new(None) };
}

/// A pool, and the process in which its threads live.
struct Team {
    pool: Rc<ThreadPool>,
    process: u32,
}

impl Drop for Team {
    fn drop(&mut self) {
        // Stopping the pool takes locks that a thread of the parent may have held at the fork.
        if self.process != std::process::id() {
            std::mem::forget(self.pool.clone());
        }
    }
}

/// The number of threads that a large job uses.
#[pyfunction]
pub fn get_num_threads() -> usize {
    if THREADS.load(Relaxed) == 0 {
        // joblib and Dask set OMP_NUM_THREADS in their workers, to share out the cores.
        let asked = ["RAYON_NUM_THREADS", "OMP_NUM_THREADS"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok()?.parse::<NonZero<usize>>().ok());
        let count = asked.or_else(|| std::thread::available_parallelism().ok());
        THREADS.store(count.map_or(1, NonZero::get), Relaxed);
    }
    THREADS.load(Relaxed)
}

/// Sets the number of threads that a large job uses. Results do not depend on it.
///
/// `None` restores the default: RAYON_NUM_THREADS, or OMP_NUM_THREADS, or one for each core.
#[pyfunction]
pub fn set_num_threads(count: Option<i64>) -> Outcome<()> {
    const MOST: i64 = 1024;
    if let Some(count) = count.filter(|count| !(1..=MOST).contains(count)) {
        return Err(Fault::value(format!("the threads must number from 1 to {MOST}, not {count}")));
    }
    THREADS.store(count.unwrap_or(0) as usize, Relaxed);
    Ok(())
}

/// Makes this thread a pool of one, so that whatever it asks of rayon it does itself.
pub fn work_alone() -> PyResult<()> {
    if rayon::current_thread_index().is_none() {
        std::mem::forget(build(ThreadPoolBuilder::new().num_threads(1).use_current_thread())?);
    }
    Ok(())
}

/// Runs `job`, which takes about `work` multiply-adds a pass, without the GIL.
pub fn run<T: Send>(
    py: Python,
    work: usize,
    job: impl FnOnce() -> wdro::Result<T> + Send,
) -> Outcome<T> {
    run_watched(py, work, &Progress::default(), job)
}

/// [`run`], with `progress` cancelled if a signal's handler raises, as that of Ctrl-C does.
pub fn run_watched<T: Send>(
    py: Python,
    work: usize,
    progress: &Progress,
    job: impl FnOnce() -> wdro::Result<T> + Send,
) -> Outcome<T> {
    if work < SMALL_WORK {
        work_alone()?;
        return Ok(py.detach(job)?);
    }
    py.detach(|| {
        let (sender, receiver) = sync_channel(1);
        // The scope waits for the job, cancelled or not, and passes on any panic.
        pool()?.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(job())));
            loop {
                match receiver.recv_timeout(SIGNAL_CHECK) {
                    Ok(result) => return Ok(result?),
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(wdro::Error::Cancelled.into());
                    }
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| progress.cancel())?,
                }
            }
        })
    })
}

fn pool() -> PyResult<Rc<ThreadPool>> {
    let (process, threads) = (std::process::id(), get_num_threads());
    TEAM.with_borrow_mut(|team| {
        team.take_if(|team| team.process != process || team.pool.current_num_threads() != threads);
        if let Some(team) = team {
            return Ok(team.pool.clone());
        }
        let pool = Rc::new(build(ThreadPoolBuilder::new().num_threads(threads))?);
        Ok(team.insert(Team { pool, process }).pool.clone())
    })
}

fn build(builder: ThreadPoolBuilder) -> PyResult<ThreadPool> {
    builder.build().map_err(|error| PyOSError::new_err(format!("cannot start threads: {error}")))
}
