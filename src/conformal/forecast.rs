//! Predictions from any source, with whatever else a method needs to know about their rows.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;

use ndarray::{AsArray, Ix2};

use super::{Estimate, Method};
use crate::error::{ConformalError, Result};
use crate::learn::{Predictions, flat};
use crate::linalg::Matrix;
use crate::linalg::vector::dot;

/// What a model says about some rows. It borrows its numbers where it can, and converts from
/// [`Predictions`]. The numbers are checked when they are used.
#[derive(Debug, Clone, Default)]
pub struct Forecast<'a> {
    pub(super) rows: usize,
    /// The classes; none for a regression.
    pub(super) labels: Option<Cow<'a, [f64]>>,
    /// A row after another of probabilities, or for each row a number or its lower quantile.
    pub(super) values: Cow<'a, [f64]>,
    pub(super) uppers: Option<Cow<'a, [f64]>>,
    pub(super) spreads: Option<Cow<'a, [f64]>>,
    pub(super) counts: Option<Cow<'a, [f64]>>,
    pub(super) weights: Option<Cow<'a, [f64]>>,
    pub(super) groups: Option<Groups>,
}

/// The groups' names, and the place of each row's group among them.
#[derive(Debug, Clone)]
pub(super) struct Groups {
    pub names: Vec<String>,
    pub places: Vec<usize>,
}

impl<'a> Forecast<'a> {
    /// A predicted number for each row.
    pub fn values(values: impl AsArray<'a, f64>) -> Self {
        let values = flat(values);
        Self { rows: values.len(), values, ..Self::default() }
    }

    /// A low and a high predicted quantile for each row. They may cross.
    pub fn quantiles(lowers: impl AsArray<'a, f64>, uppers: impl AsArray<'a, f64>) -> Self {
        Self { uppers: Some(flat(uppers)), ..Self::values(lowers) }
    }

    /// A probability for each row and each of `labels`, which rise. Under [`Method::Given`] or a
    /// score of your own, they may be any numbers.
    pub fn classes(labels: &'a [f64], probabilities: impl AsArray<'a, f64, Ix2>) -> Self {
        let table = probabilities.into();
        let labels = Some(labels.into());
        Self { rows: table.nrows(), labels, values: flat(table), ..Self::default() }
    }

    /// Adds how far each row's target tends to lie from its prediction, on any one scale.
    pub fn spreads(self, spreads: impl AsArray<'a, f64>) -> Self {
        Self { spreads: Some(flat(spreads)), ..self }
    }

    /// Adds each row's group, so that coverage holds within every group.
    pub fn groups<G: Ord + Display>(self, groups: impl IntoIterator<Item = G>) -> Self {
        let (mut known, mut names) = (BTreeMap::new(), Vec::new());
        let place = |group: G| {
            *known.entry(group).or_insert_with_key(|group| {
                names.push(group.to_string());
                names.len() - 1
            })
        };
        let places = groups.into_iter().map(place).collect();
        Self { groups: Some(Groups { names, places }), ..self }
    }

    /// Adds, for a known covariate shift, each row's density among future rows over its density
    /// among calibration rows. Calibration and prediction both need them, on the same scale.
    pub fn shift_weights(self, weights: impl AsArray<'a, f64>) -> Self {
        Self { weights: Some(flat(weights)), ..self }
    }

    /// Adds how many calibration rows each row stands for, as in [`crate::Sample::weights`].
    pub fn counts(self, counts: Option<&'a [f64]>) -> Self {
        Self { counts: counts.map(Cow::Borrowed), ..self }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub(super) fn labels(&self) -> &[f64] {
        self.labels.as_deref().unwrap_or_default()
    }

    /// The plainest method that uses all that is here.
    pub(super) fn default_method(&self) -> Method {
        match (&self.labels, &self.uppers, &self.spreads) {
            (Some(_), ..) => Method::Lac,
            (_, Some(_), _) => Method::Quantile,
            (.., Some(_)) => Method::Studentised,
            _ => Method::Residual,
        }
    }

    /// The predicted numbers, if they are all that is here and `method` scores their residuals.
    pub(super) fn bare_values(&self, method: &Method) -> Option<&[f64]> {
        let others = [&self.labels, &self.uppers, &self.spreads, &self.counts, &self.weights];
        let bare = others.iter().all(|other| other.is_none()) && self.groups.is_none();
        (bare && *method == Method::Residual).then_some(&self.values)
    }

    pub(super) fn estimate(&self, row: usize) -> Estimate {
        let lower = self.values[row];
        let upper = self.uppers.as_ref().map_or(lower, |uppers| uppers[row]);
        let spread = self.spreads.as_ref().map_or(1.0, |spreads| spreads[row]);
        Estimate { value: lower.midpoint(upper), spread, lower, upper }
    }

    pub(super) fn group(&self, row: usize) -> usize {
        self.groups.as_ref().map_or(0, |groups| groups.places[row])
    }

    /// Refuses numbers that `method` cannot score.
    pub(super) fn check(&self, method: &Method) -> Result<()> {
        method.check()?;
        let needs = |what| Err(ConformalError::Needs { user: method.title(), what }.into());
        match (method, &self.labels) {
            (_, None) if method.classifies() => return needs("a probability for each class"),
            (_, Some(_)) if !method.classifies() => return needs("predicted numbers, not classes"),
            (_, Some(labels)) => self.check_classes(labels, method.reads_probabilities())?,
            (Method::Studentised, _) if self.spreads.is_none() => return needs("spreads"),
            (Method::Quantile, _) if self.uppers.is_none() => return needs("two quantiles a row"),
            _ => check_finite("prediction", &self.values)?,
        }
        if let Some(uppers) = &self.uppers {
            check_count("upper quantiles", self.rows, uppers.len())?;
            check_finite("upper quantile", uppers)?;
        }
        if let Some(spreads) = &self.spreads {
            check_count("spreads", self.rows, spreads.len())?;
            let positive = |spread| (spread > 0.0) & (spread < f64::INFINITY);
            check_each("spread", "finite and above zero", spreads, 1, positive)?;
        }
        if let Some(groups) = &self.groups {
            check_count("groups", self.rows, groups.places.len())?;
        }
        check_weights("counts", self.rows, self.counts.as_deref())?;
        check_weights("shift weights", self.rows, self.weights.as_deref())
    }

    fn check_classes(&self, labels: &[f64], probabilities: bool) -> Result<()> {
        let width = labels.len();
        if !are_classes(labels) || width == 0 || self.values.len() != self.rows * width {
            let columns = self.values.len() / self.rows.max(1);
            return Err(ConformalError::Labels { labels: labels.to_vec(), columns }.into());
        }
        if probabilities {
            // Single precision leaves a probability this far out of range.
            let share = |p| (0.0..=1.0 + 1e-6).contains(&p);
            check_each("probability", "between 0 and 1", &self.values, width, share)
        } else {
            check_each("score", "a number", &self.values, width, |score| !score.is_nan())
        }
    }
}

impl<'a> From<&'a Predictions> for Forecast<'a> {
    fn from(predictions: &'a Predictions) -> Self {
        match predictions {
            Predictions::Values(values) => Self::values(values),
            Predictions::Classes { labels, probabilities } => Self::classes(labels, probabilities),
        }
    }
}

/// Whether `labels` are finite, distinct and rising.
pub(super) fn are_classes(labels: &[f64]) -> bool {
    labels.is_sorted_by(|a, b| a < b) && labels.iter().all(|label| label.is_finite())
}

pub(super) fn check_count(what: &'static str, rows: usize, found: usize) -> Result<()> {
    if found == rows { Ok(()) } else { Err(ConformalError::Count { what, rows, found }.into()) }
}

pub(super) fn check_targets(rows: usize, y: &[f64]) -> Result<()> {
    check_count("targets", rows, y.len())?;
    check_finite("target", y)
}

pub(super) fn check_weights(what: &'static str, rows: usize, given: Option<&[f64]>) -> Result<()> {
    let Some(weights) = given else { return Ok(()) };
    check_count(what, rows, weights.len())?;
    let valid = |weight| (0.0..=1e100).contains(&weight);
    check_each("weight", "between 0 and 1e100", weights, 1, valid)
}

/// Refuses NaN, and turns infinities into the largest finite scores, which a file can hold.
pub(super) fn check_numbers(scores: &mut [f64]) -> Result<()> {
    if dot(scores, scores).is_finite() {
        return Ok(());
    }
    if let Some(row) = scores.iter().position(|score| score.is_nan()) {
        return Err(ConformalError::NanScore { row }.into());
    }
    scores.iter_mut().for_each(|score| *score = score.clamp(f64::MIN, f64::MAX));
    Ok(())
}

fn check_finite(what: &'static str, values: &[f64]) -> Result<()> {
    if dot(values, values).is_finite() {
        return Ok(());
    }
    check_each(what, "finite", values, 1, f64::is_finite)
}

fn check_each(
    what: &'static str,
    wanted: &'static str,
    values: &[f64],
    width: usize,
    valid: impl Fn(f64) -> bool,
) -> Result<()> {
    // Without an early exit, the usual case runs on vectors.
    if values.iter().fold(true, |all, &value| all & valid(value)) {
        return Ok(());
    }
    let at = values.iter().position(|&value| !valid(value)).unwrap_or(0);
    Err(ConformalError::Value { what, row: at / width, value: values[at], wanted }.into())
}

/// A model's predictions for `x`, checked to be one a row.
pub(super) fn predict(model: &impl crate::learn::Predictor, x: &Matrix) -> Result<Predictions> {
    let predictions = model.predict(x)?;
    check_count("predictions", x.rows(), Forecast::from(&predictions).rows)?;
    Ok(predictions)
}
