//! The exchange of cuts for the logistic loss at order 2, which has no finite conic form.
//!
//! A row's supremum is the largest of ℓ(e + 2aτ) − a²τ over a in [0, 1], and each fixed a is two
//! exponential cones. A few of them give a relaxation. Adding the best a of each row that it
//! underrates, and solving again, closes the gap in a few rounds.

use super::losses::RowTerms;
use crate::linalg::vector::dot;
use crate::loss::Loss;

/// The mean amount by which a relaxation may underrate the rows and count as exact.
const TOLERANCE: f64 = 1e-7;

/// One move that a row may make.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cut {
    pub flipped: bool,
    /// The a above.
    pub slope: f64,
}

impl Cut {
    pub const STAY: Self = Self { flipped: false, slope: 0.0 };
}

/// Adds to each row's `cuts` its best move at `point`, where that matters. Returns whether any did.
pub(super) fn tighten(
    cuts: &mut [Vec<Cut>],
    rows: &[RowTerms],
    masses: &[f64],
    point: &[f64],
) -> bool {
    let (misses, best): (Vec<f64>, Vec<Cut>) =
        rows.iter().zip(&*cuts).map(|(row, cuts)| best_cut(row, cuts, point)).unzip();
    let mean_miss = dot(&misses, masses);
    if mean_miss <= TOLERANCE || mean_miss.is_nan() {
        return false;
    }
    for ((cuts, miss), best) in cuts.iter_mut().zip(misses).zip(best) {
        cuts.extend((miss > 0.1 * mean_miss).then_some(best));
    }
    true
}

/// How much a row's best move beats those in `cuts`, and that move.
fn best_cut(row: &RowTerms, cuts: &[Cut], point: &[f64]) -> (f64, Cut) {
    let tau = row.tau.at(point).max(0.0);
    let (mut known, mut best) = (0.0_f64, (0.0, Cut::STAY));
    for flipped in [false, true] {
        let Some((deficit, charge)) = row.side(flipped) else { continue };
        let (deficit, charge) = (deficit.at(point), charge.at(point));
        let value = |a: f64| Loss::Logistic.plain(deficit + 2.0 * a * tau).value - a * a * tau;
        let values = cuts.iter().filter(|cut| cut.flipped == flipped).map(|cut| value(cut.slope));
        known = known.max(values.fold(deficit + tau, f64::max) - charge);
        let worst = Loss::Logistic.worst(deficit, tau);
        if worst.value - charge > best.0 {
            best = (worst.value - charge, Cut { flipped, slope: worst.slope });
        }
    }
    ((best.0 - known).max(0.0), best.1)
}
