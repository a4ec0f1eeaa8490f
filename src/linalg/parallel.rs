//! Sharing rows among threads so that the result does not depend on their number.
//!
//! The cuts depend on the size of the job alone, and partial results come back in order.

use rayon::prelude::*;

use super::simd::MAX_WIDTH;

/// Multiply-adds that repay handing a part to another thread.
const PART_WORK: usize = 100_000;
const MAX_PARTS: usize = 16;

/// How many of `rows` go into one part of a job of `work` multiply-adds, of which each part
/// returns `output` numbers.
pub(crate) fn part_rows(rows: usize, work: usize, output: usize) -> usize {
    // Adding the parts up must stay cheap beside computing them, and so must storing them.
    let affordable = (work / (64 * output.max(1))).min((1 << 22) / output.max(1)).max(2);
    let parts = (work / PART_WORK).min(affordable).clamp(1, MAX_PARTS);
    let power_of_two = 1 << parts.ilog2();
    rows.div_ceil(power_of_two).max(1).next_multiple_of(MAX_WIDTH)
}

/// `job` on each part, on threads if there are several.
pub(crate) fn map<P: Send, T: Send>(
    parts: impl IntoIterator<Item = P>,
    job: impl Fn(P) -> T + Sync,
) -> Vec<T> {
    let parts: Vec<P> = parts.into_iter().collect();
    if parts.len() > 1 && rayon::current_num_threads() > 1 {
        parts.into_par_iter().map(&job).collect()
    } else {
        parts.into_iter().map(job).collect()
    }
}

/// Runs a job of many parallel steps, each of `work` multiply-adds, from inside the pool.
/// A step started from outside costs two thread wake-ups.
pub(crate) fn enter<T: Send>(work: usize, job: impl FnOnce() -> T + Send) -> T {
    if work >= 2 * PART_WORK && rayon::current_num_threads() > 1 {
        rayon::scope(|_| job())
    } else {
        job()
    }
}

/// The consecutive ranges of at most `step` that make up `whole`.
pub(crate) fn ranges(
    whole: std::ops::Range<usize>,
    step: usize,
) -> impl Iterator<Item = std::ops::Range<usize>> {
    let end = whole.end;
    whole.step_by(step).map(move |start| start..end.min(start + step))
}

/// The sum of the parts' vectors.
pub(crate) fn sum(parts: impl IntoIterator<Item = Vec<f64>>) -> Vec<f64> {
    let add = |mut total: Vec<f64>, part: Vec<f64>| {
        super::vector::add_scaled(&mut total, 1.0, &part);
        total
    };
    parts.into_iter().reduce(add).unwrap_or_default()
}
