//! Whether things that a model gives a probability of p happen a share p of the time.

use super::Proportion;
use super::bins::Groups;
use crate::learn::{Predictions, Sample};

/// Forecasts in equal bands of probability, beside what happened.
#[derive(Debug, Clone, PartialEq)]
pub struct Reliability {
    /// For each band that has rows, rising: the mean forecast, and the share that came true.
    pub bands: Vec<(f64, Proportion)>,
}

impl Reliability {
    /// Sorts rows of (probability, whether it came true, weight) into `bands` bands.
    pub fn new(forecasts: impl IntoIterator<Item = (f64, bool, f64)>, bands: usize) -> Self {
        let mut groups = Groups::new(bands);
        forecasts.into_iter().for_each(|forecast| groups.add(forecast.0, forecast));
        Self { bands: groups.rates() }
    }

    /// The forecasts to judge a classifier by: that of the second of two classes, and among more
    /// that of the likeliest. A regression has none.
    pub fn forecasts(predictions: &Predictions, sample: &Sample) -> Vec<(f64, bool, f64)> {
        let Predictions::Classes { labels, probabilities } = predictions else { return Vec::new() };
        let rows = probabilities.rows().into_iter().zip(sample.y()).enumerate();
        let forecasts = rows.filter_map(|(row, (line, &target))| {
            let candidates = labels.iter().zip(line).skip(usize::from(labels.len() == 2));
            let (&label, &probability) =
                candidates.reduce(|best, next| if next.1 > best.1 { next } else { best })?;
            Some((probability, label == target, sample.weight(row)))
        });
        forecasts.collect()
    }

    /// The expected calibration error: the mean distance between a row's band's forecast and
    /// its share.
    pub fn error(&self) -> f64 {
        let total: f64 = self.bands.iter().map(|band| band.1.rows).sum();
        let miss = |(forecast, found): &(f64, Proportion)| {
            (forecast - found.share).abs() * found.rows / total
        };
        self.bands.iter().map(miss).sum()
    }
}
