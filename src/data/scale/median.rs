//! Weighted medians in linear time.
//!
//! Where exactly half the weight lies on each side of a gap, the median is its midpoint, so that
//! whole weights act as repeated values.

/// Room to work in, kept from one column to the next. Values are held as integers that sort alike.
#[derive(Default)]
pub(super) struct Room {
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

impl Room {
    /// The median of one or more values.
    pub fn plain(&mut self, values: impl Iterator<Item = f64>) -> f64 {
        self.keys.clear();
        self.keys.extend(values.map(key));
        let count = self.keys.len();
        let (smaller, &mut high, _) = self.keys.select_nth_unstable(count / 2);
        let low = if count.is_multiple_of(2) { smaller.iter().copied().max() } else { None };
        value(low.unwrap_or(high)).midpoint(value(high))
    }

    /// The median of one or more values, whose weights are above zero and add up to `total`.
    pub fn weighted(&mut self, entries: impl Iterator<Item = (f64, f64)>, total: f64) -> f64 {
        self.weighted.clear();
        entries.for_each(|(value, weight)| self.weighted.push((key(value), weight)));
        // Rounding must not decide whether the weight splits evenly.
        let slack = total * 1e-11;
        let (mut start, mut end, mut below) = (0, self.weighted.len(), 0.0);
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
        let high = self.weighted.get(end).filter(|_| splits_evenly).map_or(low, |next| next.0);
        value(low).midpoint(value(high))
    }

    /// A range that very likely holds the median of the column that `sample` was drawn from.
    pub fn bracket(&mut self, sample: impl Iterator<Item = f64>) -> Bracket {
        self.keys.clear();
        self.keys.extend(sample.map(key));
        // Three standard deviations of the median's rank in the sample.
        let (middle, margin) = (self.keys.len() / 2, 3 * self.keys.len().isqrt() / 2);
        let (mut low, mut high) = (f64::MIN, f64::MAX);
        if middle > margin {
            let (smaller, upper, _) = self.keys.select_nth_unstable(middle + margin);
            (low, high) = (value(*smaller.select_nth_unstable(middle - margin).1), value(*upper));
        }
        Bracket { low, high, weights: [0.0; 5], inside: Vec::new() }
    }
}

/// A column cut down to its values strictly within a range, and the weight of the others.
#[derive(Clone)]
pub(super) struct Bracket {
    low: f64,
    high: f64,
    /// Below the range, at its low end, inside it, at its high end, and above it.
    weights: [f64; 5],
    inside: Vec<(f64, f64)>,
}

impl Bracket {
    #[inline(always)]
    pub fn add(&mut self, x: f64, weight: f64) {
        let past_low = usize::from(x > self.low);
        let place = usize::from(x >= self.low)
            + past_low
            + (past_low & usize::from(x >= self.high))
            + usize::from(x > self.high);
        self.weights[place] += weight;
        if place == 2 {
            self.inside.push((x, weight));
        }
    }

    /// Values whose median is the column's, or is infinite if the range has missed it.
    pub fn entries(&self) -> impl Iterator<Item = (f64, f64)> {
        let [below, low, _, high, above] = self.weights;
        let ends =
            [(-f64::INFINITY, below), (self.low, low), (self.high, high), (f64::INFINITY, above)];
        ends.into_iter().filter(|end| end.1 > 0.0).chain(self.inside.iter().copied())
    }
}
