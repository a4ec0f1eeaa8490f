//! Weighted rows sorted into bins, and how sure a share of them is.

/// The normal quantile of a two-sided 90% interval.
const Z: f64 = 1.644_853_626_951_472_2;

/// A share of some rows, each counting as its weight.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Proportion {
    /// The share.
    pub share: f64,
    /// The number of rows, or their total weight.
    pub rows: f64,
}

impl Proportion {
    /// Wilson's 90% interval, which keeps a width at shares of 0 and 1.
    pub fn interval(self) -> (f64, f64) {
        let Self { share, rows } = self;
        let centre = share * rows + Z * Z / 2.0;
        let reach = Z * ((share * (1.0 - share)).max(0.0) * rows + Z * Z / 4.0).sqrt();
        let end = |count: f64| (count / (rows + Z * Z)).clamp(0.0, 1.0);
        (end(centre - reach), end(centre + reach))
    }
}

/// The values between two ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bin {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// Their share of all the weight.
    pub share: f64,
}

/// Values with their weights in `count` equal bins from `low` to `high`. The outer two bins also
/// hold whatever lies beyond them.
pub fn histogram(
    values: impl IntoIterator<Item = (f64, f64)>,
    (low, high): (f64, f64),
    count: usize,
) -> Vec<Bin> {
    let mut weights = vec![0.0; count.max(1)];
    let count = weights.len();
    for (value, weight) in values {
        weights[place((value - low) / (high - low), count)] += weight;
    }
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let edge = |k: usize| low + (high - low) * k as f64 / count as f64;
    (0..count).map(|k| Bin { low: edge(k), high: edge(k + 1), share: weights[k] / total }).collect()
}

/// Which of `count` equal parts of the unit interval holds `fraction`, or is nearest to it.
pub(super) fn place(fraction: f64, count: usize) -> usize {
    ((fraction * count as f64) as usize).min(count - 1)
}

/// Sorts rows of (value, event, weight) into up to `count` groups of about equal weight, and gives
/// each group's mean value and share of events. Equal values stay together.
pub fn rates_by_rank(
    rows: impl IntoIterator<Item = (f64, bool, f64)>,
    count: usize,
) -> Vec<(f64, Proportion)> {
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let total: f64 = rows.iter().map(|row| row.2).sum();
    let (mut groups, mut below) = (Groups::new(count), 0.0);
    for ties in rows.chunk_by(|a, b| a.0 == b.0) {
        let weight: f64 = ties.iter().map(|row| row.2).sum();
        ties.iter().for_each(|&row| groups.add((below + weight / 2.0) / total, row));
        below += weight;
    }
    groups.rates()
}

/// For each part of the unit interval: the weight of its rows, of their values and of their events.
pub(super) struct Groups(Vec<[f64; 3]>);

impl Groups {
    pub fn new(count: usize) -> Self {
        Self(vec![[0.0; 3]; count.max(1)])
    }

    pub fn add(&mut self, fraction: f64, (value, event, weight): (f64, bool, f64)) {
        let group = place(fraction, self.0.len());
        let [rows, values, events] = &mut self.0[group];
        *rows += weight;
        *values += weight * value;
        *events += weight * f64::from(event);
    }

    /// The mean value and the share of events in each group that has weight.
    pub fn rates(self) -> Vec<(f64, Proportion)> {
        let rate = |[rows, values, events]: [f64; 3]| {
            (rows > 0.0).then(|| (values / rows, Proportion { share: events / rows, rows }))
        };
        self.0.into_iter().filter_map(rate).collect()
    }
}
