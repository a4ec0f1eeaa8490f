//! Weighted medians in linear time.
//!
//! Where exactly half the weight lies on each side of a gap, the median is its midpoint, so that
//! whole weights act as repeated values.

/// Longer columns are first narrowed to the values near a sample's median.
const LONG: usize = 2048;

/// Room to work in, kept from one column to the next. Values are held as integers that sort alike.
#[derive(Default)]
pub(super) struct Medians {
    keys: Vec<i64>,
    weighted: Vec<(i64, f64)>,
}

/// Its own inverse.
fn reorder(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

fn key(value: f64) -> i64 {
    reorder(value.to_bits() as i64)
}

fn value(key: i64) -> f64 {
    f64::from_bits(reorder(key) as u64)
}

impl Medians {
    /// The median of some values, whose weights are above zero and add up to `total`.
    pub fn find(&mut self, values: &[f64], weights: Option<&[f64]>, total: f64) -> f64 {
        let (low, high) = match weights {
            None => self.unweighted(values),
            // The zeros of a sparse column come first, and mostly settle it.
            Some(weights) if weights[0] > 0.500_001 * total => return values[0],
            Some(weights) => self.weighted(values, weights, total),
        };
        value(low).midpoint(value(high))
    }

    fn unweighted(&mut self, values: &[f64]) -> (i64, i64) {
        let (lower, upper) = ((values.len() - 1) / 2, values.len() / 2);
        let mut below = 0;
        let narrowed = values.len() >= LONG && {
            below = self.narrow(values);
            below <= lower && upper < below + self.keys.len()
        };
        if !narrowed {
            below = 0;
            self.keys.clear();
            self.keys.extend(values.iter().map(|&value| key(value)));
        }
        let (smaller, &mut high, _) = self.keys.select_nth_unstable(upper - below);
        let low = if lower < upper { smaller.iter().copied().max() } else { None };
        (low.unwrap_or(high), high)
    }

    /// Keeps the values in a range that very likely holds the median, and counts those below it.
    fn narrow(&mut self, values: &[f64]) -> usize {
        let stride = (values.len() as f64).cbrt() as usize | 1;
        self.keys.clear();
        self.keys.extend(values.iter().step_by(stride).map(|&value| key(value)));
        // Three standard deviations of the median's rank in the sample.
        let (middle, margin) = (self.keys.len() / 2, 3 * self.keys.len().isqrt() / 2);
        let (smaller, &mut high, _) = self.keys.select_nth_unstable(middle + margin);
        let low = *smaller.select_nth_unstable(middle - margin).1;

        self.keys.resize(values.len(), 0);
        let (mut below, mut kept) = (0, 0);
        for &value in values {
            // No branch, as none could be predicted.
            let key = key(value);
            self.keys[kept] = key;
            kept += usize::from(key.wrapping_sub(low) as u64 <= high.wrapping_sub(low) as u64);
            below += usize::from(key < low);
        }
        self.keys.truncate(kept);
        below
    }

    fn weighted(&mut self, values: &[f64], weights: &[f64], total: f64) -> (i64, i64) {
        self.weighted.clear();
        self.weighted
            .extend(values.iter().zip(weights).map(|(&value, &weight)| (key(value), weight)));
        // Rounding must not decide whether the weight splits evenly.
        let slack = total * 1e-11;
        let (mut start, mut end, mut below) = (0, values.len(), 0.0);
        // Narrows to the first value at which the running weight reaches half.
        while end - start > 1 {
            let half = (end - start) / 2;
            let (smaller, ..) =
                self.weighted[start..end].select_nth_unstable_by_key(half, |entry| entry.0);
            let reached = below + smaller.iter().map(|entry| entry.1).sum::<f64>();
            if reached >= total / 2.0 - slack {
                end = start + half;
            } else {
                (start, below) = (start + half, reached);
            }
        }
        let (low, weight) = self.weighted[start];
        let splits_evenly = below + weight <= total / 2.0 + slack;
        // Each selection left the smallest of the later values at its cut.
        (low, self.weighted.get(end).filter(|_| splits_evenly).map_or(low, |next| next.0))
    }
}
