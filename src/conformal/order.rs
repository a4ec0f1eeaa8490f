//! Order statistics without sorting. No value here is NaN.

use crate::linalg::simd::dispatch;

/// The value that `rank` others precede in rising order. `rank` is below the length.
pub(super) fn nth(values: &[f64], rank: usize) -> f64 {
    if values.len() < 2048 {
        return select(values, rank);
    }
    // A thin sample brackets the answer, and one pass keeps the few values in the bracket.
    let stride = (values.len() as f64).cbrt() as usize | 1;
    let sample: Vec<f64> = values.iter().step_by(stride).copied().collect();
    let (centre, last) = (rank / stride, sample.len() - 1);
    let reach = 4 + (3.0 * (centre as f64 * (1.0 - centre as f64 / last as f64)).sqrt()) as usize;
    let pivot = |at: usize| nth(&sample, at);
    let (low, high) = (pivot(centre.saturating_sub(reach)), pivot(last.min(centre + reach)));

    let (below, pool) = dispatch!(|_isa| bracket(values, low, high));
    match rank.checked_sub(below) {
        Some(rank) if rank < pool.len() && 2 * pool.len() < values.len() => nth(&pool, rank),
        _ => select(values, rank),
    }
}

/// [`nth`] on integers that sort as the values do, since those compare faster.
fn select(values: &[f64], rank: usize) -> f64 {
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let mut keys: Vec<i64> = values.iter().map(|value| flip(value.to_bits() as i64)).collect();
    f64::from_bits(flip(*keys.select_nth_unstable(rank).1) as u64)
}

/// How many values lie below `low`, and those from there to `high`.
#[inline(always)]
fn bracket(values: &[f64], low: f64, high: f64) -> (usize, Vec<f64>) {
    let ((blocks, rest), mut pool) = (values.as_chunks::<64>(), Vec::with_capacity(1024));
    let mut below = rest.iter().filter(|&&value| value < low).count();
    pool.extend(rest.iter().filter(|&&value| low <= value && value <= high));
    for block in blocks {
        // A mask, so that the comparisons run on vectors and only the few kept values branch.
        let mut kept = 0u64;
        for (bit, &value) in block.iter().enumerate() {
            kept |= u64::from((low <= value) & (value <= high)) << bit;
            below += usize::from(value < low);
        }
        while kept != 0 {
            pool.push(block[kept.trailing_zeros() as usize]);
            kept &= kept - 1;
        }
    }
    (below, pool)
}

/// The least of the (value, weight) pairs' values that has at most `spare` weight above it;
/// infinite if `spare` is negative.
pub(super) fn upper_quantile(mut pairs: &mut [(f64, f64)], mut spare: f64) -> f64 {
    let mut best = f64::INFINITY;
    while spare >= 0.0 && !pairs.is_empty() {
        let (lower, middle, upper) =
            pairs.select_nth_unstable_by(pairs.len() / 2, |a, b| a.0.total_cmp(&b.0));
        let above: f64 = upper.iter().map(|pair| pair.1).sum();
        if above > spare {
            pairs = upper;
        } else {
            (best, spare, pairs) = (middle.0, spare - above - middle.1, lower);
        }
    }
    best
}

/// The weight of each pair and all those after it, and then zero.
pub(super) fn tails(pairs: &[(f64, f64)]) -> Vec<f64> {
    let mut tails = vec![0.0; pairs.len() + 1];
    for (i, pair) in pairs.iter().enumerate().rev() {
        tails[i] = tails[i + 1] + pair.1;
    }
    tails
}

/// The least point of a range at which a test holds that keeps holding up to `high`.
pub(super) fn least(mut low: f64, mut high: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..64 {
        let middle = low.midpoint(high);
        *(if holds(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selection_agrees_with_sorting_on_periodic_and_tied_values() {
        let patterns: [fn(usize) -> f64; 4] =
            [|i| (i as f64).sin(), |i| (i % 21) as f64, |i| -(i as f64), |_| 1.0];
        for (pattern, size) in patterns.into_iter().flat_map(|p| [(p, 7), (p, 4096), (p, 10_000)]) {
            let values: Vec<f64> = (0..size).map(pattern).collect();
            let mut sorted = values.clone();
            sorted.sort_by(f64::total_cmp);
            for rank in [0, 1, size / 2, size * 9 / 10, size - 1] {
                let mut pairs: Vec<_> = values.iter().map(|&value| (value, 1.0)).collect();
                assert_eq!(nth(&values, rank), sorted[rank]);
                assert_eq!(upper_quantile(&mut pairs, (size - 1 - rank) as f64), sorted[rank]);
            }
        }
    }
}
