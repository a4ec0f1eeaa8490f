//! A finished calibration: it can be saved, and turns forecasts into regions and p-values.

use ndarray::{Array2, AsArray};
use serde::{Deserialize, Serialize};

use super::class_score::Purpose;
use super::forecast::are_classes;
use super::shift::slack;
use super::threshold::Sorted;
use super::value_score::residual_intervals;
use super::{Alpha, Forecast, Guarantee, Method, Regions, Sets, Shift, Threshold};
use crate::error::{ConformalError, Result};
use crate::learn::{class_index, flat};

/// The thresholds of one model. One that is read from a file is checked to be whole.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Calibration(pub(super) Parts);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Parts {
    pub method: Method,
    pub alpha: Alpha,
    /// None for a regression.
    pub classes: Vec<f64>,
    pub per_class: bool,
    pub grouped: bool,
    pub shift_weighted: bool,
    pub shift: Option<Shift>,
    /// In rising order of group and then class.
    pub strata: Vec<Stratum>,
}

/// Rows that share a threshold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stratum {
    /// Their group, if there are groups.
    pub group: Option<String>,
    /// Their class, if each has its own threshold.
    pub class: Option<f64>,
    /// The threshold.
    pub threshold: Threshold,
}

impl Calibration {
    /// The score.
    pub fn method(&self) -> &Method {
        &self.0.method
    }

    /// The miss rate.
    pub fn alpha(&self) -> Alpha {
        self.0.alpha
    }

    /// The classes in rising order; none for a regression.
    pub fn classes(&self) -> &[f64] {
        &self.0.classes
    }

    /// The shifts that coverage survives, if any.
    pub fn shift(&self) -> Option<Shift> {
        self.0.shift
    }

    /// Whether forecasts must come with [`Forecast::shift_weights`].
    pub fn needs_shift_weights(&self) -> bool {
        self.0.shift_weighted
    }

    /// The threshold, unless it differs among classes, groups or weights.
    pub fn threshold(&self) -> Option<&Threshold> {
        let single = !(self.0.per_class || self.0.grouped || self.0.shift_weighted);
        self.0.strata.first().filter(|_| single).map(|stratum| &stratum.threshold)
    }

    /// Every threshold, in rising order of group and then class.
    pub fn strata(&self) -> &[Stratum] {
        &self.0.strata
    }

    /// If a threshold is infinite for want of rows, how many calibration rows each stratum needs.
    pub fn rows_needed(&self) -> Option<usize> {
        let mut needed = self.0.alpha.rows_needed();
        // A shift needs some of α to be left once the new row has had its share.
        if self.is_shift_proof() && slack(self.0.alpha, needed as f64) <= 0.0 {
            needed = needed.saturating_add(1);
        }
        let short = |stratum: &Stratum| stratum.threshold.rows() < needed as f64;
        (!self.0.shift_weighted && self.0.strata.iter().any(short)).then_some(needed)
    }

    /// The coverage to expect. With several strata it holds within each of them.
    pub fn guarantee(&self) -> Guarantee {
        let least = Guarantee::at_least(1.0 - self.0.alpha.value());
        let shifts = self.0.shift_weighted || self.is_shift_proof();
        if shifts || !self.0.method.is_tight() {
            return least;
        }
        let uppers = self.0.strata.iter().map(|stratum| stratum.threshold.guarantee().upper);
        let widest = Guarantee { upper: uppers.reduce(f64::max).unwrap_or(1.0), ..least };
        self.threshold().map_or(widest, Threshold::guarantee)
    }

    /// The set or interval of each row. A group that calibration did not see gets everything.
    pub fn predict(&self, forecast: &Forecast) -> Result<Regions> {
        let Parts { method, classes, .. } = &self.0;
        let single = self.threshold().map(Threshold::value);
        if let Some((values, reach)) = forecast.bare_values(method).zip(single)
            && let Some(intervals) = residual_intervals(values, reach)
        {
            return Ok(Regions::Intervals(intervals));
        }
        let table = self.table(forecast)?;
        let threshold = |row: usize, class: usize| {
            let threshold = table.get(forecast, row, class);
            threshold.map_or(f64::INFINITY, |threshold| match &forecast.weights {
                Some(weights) => threshold.at(weights[row]),
                None => threshold.value(),
            })
        };
        if classes.is_empty() {
            return Ok(Regions::Intervals(match single {
                Some(single) => method.intervals(forecast, move |_| single),
                None => method.intervals(forecast, |row| threshold(row, 0)),
            }));
        }
        let (width, mut members) = (classes.len(), vec![false; forecast.values.len()]);
        let admit = |first: usize, scores: &[f64], members: &mut [bool]| {
            let under = |limit: f64, scores: &[f64], members: &mut [bool]| {
                members.iter_mut().zip(scores).for_each(|(member, &score)| *member = score <= limit)
            };
            if let Some(single) = single {
                return under(single, scores, members);
            }
            for (row, (scores, members)) in
                (first..).zip(scores.chunks(width).zip(members.chunks_mut(width)))
            {
                if self.0.per_class {
                    (0..width).for_each(|k| members[k] = scores[k] <= threshold(row, k));
                } else {
                    under(threshold(row, 0), scores, members);
                }
            }
        };
        method.map_class_scores(forecast, Purpose::Predict, (&mut members, width), admit)?;
        Ok(Regions::Sets(Sets::new(classes, members)))
    }

    /// The p-value of each row's target. The row's region holds the target just when this is
    /// above α, and it is at most α with probability at most α.
    pub fn p_values<'a>(&self, forecast: &Forecast, y: impl AsArray<'a, f64>) -> Result<Vec<f64>> {
        let (table, y) = (self.sorted_table(forecast)?, flat(y));
        let mut scores = self.0.method.scores(forecast, &y, Purpose::Predict)?;
        for (row, score) in scores.iter_mut().enumerate() {
            let class = class_index(&self.0.classes, y[row]);
            let class = class.or(self.0.classes.is_empty().then_some(0));
            *score = class.map_or(0.0, |class| table.p_value(forecast, row, class, *score));
        }
        Ok(scores)
    }

    /// [`Self::p_values`] for every row and every one of [`Self::classes`].
    pub fn class_p_values(&self, forecast: &Forecast) -> Result<Array2<f64>> {
        let (method, width) = (&self.0.method, self.0.classes.len());
        if width == 0 {
            return Err(method.not_offered("p-values for classes").into());
        }
        let (table, mut all) = (self.sorted_table(forecast)?, vec![0.0; forecast.values.len()]);
        let rank = |first: usize, scores: &[f64], out: &mut [f64]| {
            for (at, (out, &score)) in out.iter_mut().zip(scores).enumerate() {
                *out = table.p_value(forecast, first + at / width, at % width, score);
            }
        };
        method.map_class_scores(forecast, Purpose::Predict, (&mut all, width), rank)?;
        Ok(Array2::from_shape_vec((forecast.rows, width), all).unwrap_or_default())
    }

    fn is_shift_proof(&self) -> bool {
        self.0.shift.is_some_and(|shift| shift.radius > 0.0)
    }

    /// The thresholds of the forecast's groups, once it is checked to suit this calibration.
    fn table(&self, forecast: &Forecast) -> Result<Table<&Threshold>> {
        let Parts { method, classes, strata, .. } = &self.0;
        forecast.check(method)?;
        if forecast.labels() != classes {
            let (expected, found) = (classes.clone(), forecast.labels().to_vec());
            return Err(ConformalError::OtherClasses { expected, found }.into());
        }
        for (what, wanted, given) in [
            ("groups", self.0.grouped, forecast.groups.is_some()),
            ("shift weights", self.0.shift_weighted, forecast.weights.is_some()),
        ] {
            if wanted != given {
                let needs = ConformalError::Needs { user: "this calibration".into(), what };
                return Err(
                    if wanted { needs } else { ConformalError::NotCalibratedWith(what) }.into()
                );
            }
        }
        let first_of = |name: &String| {
            let first = strata.partition_point(|stratum| stratum.group.as_ref() < Some(name));
            (strata.get(first)?.group.as_ref() == Some(name)).then_some(first)
        };
        let firsts = match &forecast.groups {
            Some(groups) => groups.names.iter().map(first_of).collect(),
            None => vec![Some(0)],
        };
        let cells = strata.iter().map(|stratum| &stratum.threshold).collect();
        Ok(Table { firsts, per_class: self.0.per_class, cells })
    }

    fn sorted_table(&self, forecast: &Forecast) -> Result<Table<Sorted<'_>>> {
        if self.is_shift_proof() {
            let (what, with) = ("p-values".into(), "shift-proof sets");
            return Err(ConformalError::NotOffered { what, with }.into());
        }
        let Table { firsts, per_class, cells } = self.table(forecast)?;
        Ok(Table { firsts, per_class, cells: cells.into_iter().map(Threshold::sorted).collect() })
    }
}

/// Something for each stratum, found by a forecast's row and a class.
struct Table<T> {
    /// The first stratum of each of the forecast's groups.
    firsts: Vec<Option<usize>>,
    per_class: bool,
    cells: Vec<T>,
}

impl<T> Table<T> {
    fn get(&self, forecast: &Forecast, row: usize, class: usize) -> Option<&T> {
        self.cells.get(self.firsts[forecast.group(row)]? + usize::from(self.per_class) * class)
    }
}

impl Table<Sorted<'_>> {
    fn p_value(&self, forecast: &Forecast, row: usize, class: usize, score: f64) -> f64 {
        let weight = forecast.weights.as_ref().map_or(1.0, |weights| weights[row]);
        self.get(forecast, row, class).map_or(1.0, |sorted| sorted.p_value(score, weight))
    }
}

impl TryFrom<Parts> for Calibration {
    type Error = ConformalError;

    fn try_from(parts: Parts) -> Result<Self, ConformalError> {
        let Parts { method, alpha, classes, per_class, grouped, strata, shift, .. } = &parts;
        method.check()?;
        let own: Vec<_> =
            if *per_class { classes.iter().copied().map(Some).collect() } else { vec![None] };
        let laid_out = strata.is_sorted_by_key(|stratum| &stratum.group)
            && (*grouped || !strata.is_empty())
            && strata.chunk_by(|a, b| a.group == b.group).all(|group| {
                group[0].group.is_some() == *grouped
                    && group.iter().map(|stratum| stratum.class).eq(own.iter().copied())
            });
        let sound = |stratum: &Stratum| stratum.threshold.is_sound(*alpha, shift.is_some());
        let checks = [
            (
                are_classes(classes) && method.classifies() != classes.is_empty(),
                "its classes do not suit its method",
            ),
            (laid_out, "it lacks a threshold or has one too many"),
            (strata.iter().all(sound), "a threshold does not match its scores"),
        ];
        match checks.into_iter().find(|check| !check.0) {
            Some((_, fault)) => Err(ConformalError::Damaged(fault)),
            None => Ok(Self(parts)),
        }
    }
}
