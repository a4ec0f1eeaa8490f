//! An axis of a chart: its range, its ticks and their labels.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use wdro::diagnostics::round_down;

use super::text::plain;

/// How values are laid out and written.
#[derive(Clone, PartialEq)]
pub enum Scale {
    Linear,
    Logarithmic,
    /// Shares, written as percentages.
    Percent,
    /// Ticks at whole numbers only.
    Whole,
    /// These names at 0, −1, −2, …, so that they read downwards.
    Names(Vec<String>),
}

#[derive(Clone)]
pub struct Axis {
    pub title: String,
    pub scale: Scale,
    pub low: f64,
    pub high: f64,
}

impl Axis {
    pub fn new(title: impl Into<String>, scale: Scale, low: f64, high: f64) -> Self {
        Self { title: title.into(), scale, low, high }
    }

    /// An axis that holds the finite `values`, with a margin at any end but zero.
    pub fn over(
        title: impl Into<String>,
        scale: Scale,
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        let is_log = scale == Scale::Logarithmic;
        let places = values.into_iter().map(|value| if is_log { value.ln() } else { value });
        let ends = places.filter(|place| place.is_finite()).map(|place| (place, place));
        let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let margin = match high - low {
            width if width > 1e-9 * high.abs() => 0.05 * width,
            _ if high == 0.0 => 1.0,
            _ => 0.1 * high.abs(),
        };
        let (low, high) = match is_log {
            true => ((low - margin).exp(), (high + margin).exp()),
            false => (if low == 0.0 { low } else { low - margin }, high + margin),
        };
        Self::new(title, scale, low, high)
    }

    pub fn names(title: &str, names: Vec<String>) -> Self {
        let count = names.len() as f64;
        Self::new(title, Scale::Names(names), 0.3 - count, 0.7)
    }

    pub fn ticks(&self) -> Vec<f64> {
        let multiples = |low: f64, high: f64, least: f64| {
            let step = round_down((high - low) / 3.0).max(least);
            let all = (0..10).map(move |k| ((low / step).ceil() + f64::from(k)) * step);
            all.filter(move |&tick| tick <= high + 1e-9 * step)
        };
        let (low, high) = (self.low, self.high);
        match &self.scale {
            Scale::Names(names) => (0..names.len()).map(|place| -(place as f64)).collect(),
            Scale::Logarithmic if high > 100.0 * low => {
                multiples(low.log10(), high.log10(), 1.0).map(|power| 10f64.powf(power)).collect()
            }
            Scale::Logarithmic if high > 5.0 * low => {
                let falling = |&tick: &f64| Some(round_down(0.9 * tick));
                let ticks = std::iter::successors(Some(round_down(high)), falling);
                ticks.take_while(|&tick| tick >= low).take(10).collect()
            }
            Scale::Whole => multiples(low, high, 1.0).collect(),
            Scale::Percent => multiples(low, high.min(1.0), 0.0).collect(),
            _ => multiples(low, high, 0.0).collect(),
        }
    }

    pub fn label(&self, tick: f64) -> String {
        match &self.scale {
            Scale::Names(names) => names[-tick as usize].clone(),
            Scale::Percent => plain(100.0 * tick) + "%",
            _ => plain(tick),
        }
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    /// A value off the axis, even an infinite one, is drawn at its end.
    fn map(&self, &value: &f64, (start, end): (i32, i32)) -> i32 {
        let share = match self.scale {
            Scale::Logarithmic => (value / self.low).ln() / (self.high / self.low).ln(),
            _ => (value - self.low) / (self.high - self.low),
        };
        start + (share.clamp(0.0, 1.0) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks() }
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}
