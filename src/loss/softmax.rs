//! The multinomial loss, which needs a score for each class and so has no single deficit.

use ndarray::Array2;

use crate::linalg::simd::{Isa, Lanes, Real, dispatch};

/// Turns scores, one line for each class and one column for each row, into probabilities.
/// Returns ln Σ exp(score) for each row.
pub(crate) fn normalise(scores: &mut Array2<f64>) -> Vec<f64> {
    let mut totals = vec![0.0; scores.ncols()];
    if let Some(scores) = scores.as_slice_mut().filter(|scores| !scores.is_empty()) {
        dispatch!(|isa| normalise_lanes(isa, scores, &mut totals));
    }
    totals
}

#[inline(always)]
fn normalise_lanes<S: Isa>(isa: S, scores: &mut [f64], totals: &mut [f64]) {
    let rows = totals.len();
    for at in (0..rows).step_by(S::WIDTH) {
        let mut top = Lanes::zero(isa).splat(f64::NEG_INFINITY);
        for line in scores.chunks_exact(rows) {
            top = top.max(Lanes::load_partial(isa, &line[at..]));
        }
        let mut sum = Lanes::zero(isa);
        for line in scores.chunks_exact_mut(rows) {
            let odds = (Lanes::load_partial(isa, &line[at..]) - top).exp();
            odds.store_partial(&mut line[at..]);
            sum = sum + odds;
        }
        let share = sum.recip();
        for line in scores.chunks_exact_mut(rows) {
            (Lanes::load_partial(isa, &line[at..]) * share).store_partial(&mut line[at..]);
        }
        (top + sum.ln()).store_partial(&mut totals[at..]);
    }
}
