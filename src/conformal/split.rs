//! Split conformal prediction: from predictions for held-out rows to a calibration.

use std::borrow::Cow;

use ndarray::AsArray;

use super::calibration::Parts;
use super::class_score::Purpose;
use super::{Alpha, Calibration, Forecast, Method, Stratum, Threshold};
use crate::error::{ConformalError, ProblemError, Result};
use crate::learn::{Progress, class_index, flat};

/// The choices that define conformal prediction, apart from the rows.
#[derive(Debug, Clone)]
pub struct Conformal {
    pub(super) alpha: Alpha,
    pub(super) method: Option<Method>,
    pub(super) per_class: bool,
    pub(super) seed: u64,
    pub(super) progress: Progress,
}

impl Conformal {
    /// Regions that miss a share `alpha` of the rows at most.
    pub fn new(alpha: Alpha) -> Self {
        Self { alpha, method: None, per_class: false, seed: 0, progress: Progress::default() }
    }

    /// The score. Unless it is set, it is [`Method::Lac`] for classes, and for numbers the one
    /// that uses the forecast's quantiles or spreads, or else [`Method::Residual`].
    pub fn method(self, method: impl Into<Option<Method>>) -> Self {
        Self { method: method.into(), ..self }
    }

    /// Whether each class gets its own threshold, so that coverage holds within every class.
    pub fn per_class(self, per_class: bool) -> Self {
        Self { per_class, ..self }
    }

    /// Seeds the folds of CV+, and the choice of rows that tune a shift-proof threshold.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Lets another thread watch or cancel the methods that refit.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Calibrates on the forecast for rows that the model has not seen, and their targets.
    pub fn calibrate<'a>(
        &self,
        forecast: &Forecast,
        y: impl AsArray<'a, f64>,
    ) -> Result<Calibration> {
        Ok(Calibration(self.parts(forecast, &flat(y))?))
    }

    pub(super) fn parts(&self, forecast: &Forecast, y: &[f64]) -> Result<Parts> {
        let method = self.method.clone().unwrap_or_else(|| forecast.default_method());
        if self.per_class && !method.classifies() {
            return Err(method.not_offered("per-class calibration").into());
        }
        let scores = method.scores(forecast, y, Purpose::Calibrate)?;
        let weights = match (&forecast.counts, &forecast.weights) {
            (Some(counts), Some(weights)) => {
                Some(counts.iter().zip(&**weights).map(|(a, b)| a * b).collect())
            }
            (counts, weights) => counts.as_deref().or(weights.as_deref()).map(Cow::Borrowed),
        };
        let strata = if self.per_class || forecast.groups.is_some() {
            self.strata(forecast, y, &scores, weights.as_deref())
        } else {
            let threshold = Threshold::of(self.alpha, scores, weights.as_deref());
            vec![Stratum { group: None, class: None, threshold }]
        };
        let parts = Parts {
            method,
            alpha: self.alpha,
            classes: forecast.labels().to_vec(),
            per_class: self.per_class,
            grouped: forecast.groups.is_some(),
            shift_weighted: forecast.weights.is_some(),
            shift: None,
            strata,
        };
        // A class that the model lacks is a miss like any other, until the misses exceed α.
        let out_of_reach = |Stratum { threshold, .. }: &Stratum| {
            threshold.value().is_infinite() && self.alpha.spare(threshold.rows()) >= 0.0
        };
        if parts.method.classifies() && (self.per_class || parts.strata.iter().any(out_of_reach)) {
            let counted = |row: usize| weights.as_ref().is_none_or(|weights| weights[row] > 0.0);
            let unknown = |&row: &usize| class_index(&parts.classes, y[row]).is_none();
            if let Some(row) = (0..y.len()).filter(unknown).find(|&row| counted(row)) {
                return Err(ProblemError::UnknownClass { row, label: y[row] }.into());
            }
        }
        Ok(parts)
    }

    /// A threshold for each group, and for each class in it if they have their own.
    fn strata(
        &self,
        forecast: &Forecast,
        y: &[f64],
        scores: &[f64],
        weights: Option<&[f64]>,
    ) -> Vec<Stratum> {
        let (labels, names) = (forecast.labels(), forecast.groups.as_ref().map(|all| &all.names));
        let width = if self.per_class { labels.len() } else { 1 };
        let mut cells = vec![(Vec::new(), Vec::new()); names.map_or(1, Vec::len) * width];
        for (row, &score) in scores.iter().enumerate() {
            let class = if self.per_class { class_index(labels, y[row]) } else { Some(0) };
            if let Some(class) = class {
                let cell = &mut cells[forecast.group(row) * width + class];
                cell.0.push(score);
                cell.1.extend(weights.map(|weights| weights[row]));
            }
        }
        let stratum = |(at, (scores, own)): (usize, (Vec<f64>, Vec<f64>))| Stratum {
            group: names.map(|names| names[at / width].clone()),
            class: self.per_class.then(|| labels[at % width]),
            threshold: Threshold::of(self.alpha, scores, weights.map(|_| &*own)),
        };
        let mut strata: Vec<Stratum> = cells.into_iter().enumerate().map(stratum).collect();
        strata.sort_by(|a, b| a.group.cmp(&b.group));
        strata
    }

    /// Refuses per-class thresholds for a method that has one threshold.
    pub(super) fn check_marginal(&self, with: &'static str) -> Result<()> {
        if self.per_class {
            let what = "per-class calibration".into();
            return Err(ConformalError::NotOffered { what, with }.into());
        }
        Ok(())
    }

    /// The method for a learner that gives predictions and nothing else.
    pub(super) fn method_for(&self, forecast: &Forecast, with: &'static str) -> Result<Method> {
        self.check_marginal(with)?;
        let method = self.method.clone().unwrap_or_else(|| forecast.default_method());
        if !method.classifies() && method != Method::Residual {
            return Err(method.not_offered(with).into());
        }
        forecast.check(&method)?;
        Ok(method)
    }
}
