//! The choices behind prediction sets, and the columns of a file that they draw on.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::conformal::{Alpha, Conformal, Forecast, Method};
use crate::data::Table;
use crate::error::{PipelineError, Result};
use crate::learn::Sample;
use crate::solve::Order;

/// How to calibrate prediction sets or intervals.
#[derive(Debug, Clone)]
pub struct SetRecipe {
    /// The share of rows that may be missed.
    pub alpha: Alpha,
    /// The score. By default it is 1 − p for classes and the residual for numbers.
    pub method: Option<Method>,
    /// Whether to randomise APS or RAPS.
    pub randomise: bool,
    /// Whether coverage must hold within each class.
    pub per_class: bool,
    /// The columns of a table that hold groups and shift weights.
    pub columns: SideColumns,
    /// A radius within which the rows may shift, under the model's own cost.
    pub shift: Option<f64>,
    /// The order of that shift; the model's own by default.
    pub shift_order: Option<Order>,
    /// The seed of every split, and of randomised sets.
    pub seed: u64,
}

impl SetRecipe {
    /// Plain split conformal prediction.
    pub fn new(alpha: Alpha) -> Self {
        Self {
            alpha,
            method: None,
            randomise: false,
            per_class: false,
            columns: SideColumns::default(),
            shift: None,
            shift_order: None,
            seed: 0,
        }
    }

    /// The settings of the conformal methods, unless the choices do not go together.
    pub fn conformal(&self) -> Result<Conformal> {
        if self.shift_order.is_some() && self.shift.is_none() {
            let (choice, unless) = ("an order", "a shift is given");
            return Err(PipelineError::NoEffect { choice, unless }.into());
        }
        if self.shift.is_some() && self.columns != SideColumns::default() {
            return Err(PipelineError::ShiftWithSides.into());
        }
        let method = match (self.method.clone(), self.randomise) {
            (method, false) => method,
            (Some(method), true) => Some(method.randomised(self.seed)?),
            (None, true) => {
                let (choice, unless) = ("randomising", "the method is aps or raps");
                return Err(PipelineError::NoEffect { choice, unless }.into());
            }
        };
        Ok(Conformal::new(self.alpha).method(method).per_class(self.per_class).seed(self.seed))
    }

    /// [`Self::conformal`] for a model of ours, which gives probabilities and no scores.
    pub(super) fn around_model(&self) -> Result<Conformal> {
        if self.method == Some(Method::Given) {
            return Err(PipelineError::NoGivenScores.into());
        }
        self.conformal()
    }

    /// Refuses to split rows with weights. Counts would have to be parted and survey weights must
    /// not be, and either mistake voids the guarantee.
    pub(super) fn check_split(sample: &Sample) -> Result<()> {
        match sample.weights().unwrap_or_default().iter().find(|&&w| w != 0.0 && w != 1.0) {
            Some(&weight) => Err(PipelineError::SplitWithWeights(weight).into()),
            None => Ok(()),
        }
    }

    /// `count` of `rows` rows drawn at random, and the others. The draw is not stratified, since
    /// the guarantee needs calibration rows that are like any new row.
    pub(super) fn split(&self, rows: usize, count: usize) -> Result<(Vec<usize>, Vec<usize>)> {
        if !(1..rows).contains(&count) {
            return Err(PipelineError::CannotSplit { rows, count }.into());
        }
        let mut all: Vec<usize> = (0..rows).collect();
        let (drawn, others) = all.partial_shuffle(&mut ChaCha8Rng::seed_from_u64(self.seed), count);
        drawn.sort_unstable();
        others.sort_unstable();
        Ok((drawn.to_vec(), others.to_vec()))
    }
}

/// The columns that hold [`Sides`], each by its name or its position from one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SideColumns {
    /// The groups.
    pub group: Option<String>,
    /// The shift weights.
    pub shift_weights: Option<String>,
}

impl SideColumns {
    /// What these columns of `table` hold.
    pub fn read(&self, table: &Table) -> Result<Sides> {
        let groups = self.group.as_deref().map(|name| table.words(&name.into()));
        let weights = self.shift_weights.as_deref().map(|name| table.numbers(&name.into()));
        Ok(Sides { groups: groups.transpose()?, shift_weights: weights.transpose()? })
    }

    /// The same columns with positions as names, since later files may have another order.
    pub(super) fn by_name(&self, table: &Table) -> Self {
        let names = table.names();
        let name = |given: &String| {
            let position = given.parse::<usize>().ok().filter(|_| !names.contains(given));
            position
                .and_then(|position| names.get(position.checked_sub(1)?))
                .unwrap_or(given)
                .clone()
        };
        Self {
            group: self.group.as_ref().map(name),
            shift_weights: self.shift_weights.as_ref().map(name),
        }
    }
}

/// What a calibration may need to know about each row, beside its features.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sides {
    /// Each row's group, for coverage within every group.
    pub groups: Option<Vec<String>>,
    /// Each row's likelihood ratio under a known covariate shift.
    pub shift_weights: Option<Vec<f64>>,
}

impl Sides {
    pub(super) fn attach<'a>(&'a self, mut forecast: Forecast<'a>) -> Forecast<'a> {
        if let Some(groups) = &self.groups {
            forecast = forecast.groups(groups);
        }
        if let Some(weights) = &self.shift_weights {
            forecast = forecast.shift_weights(weights);
        }
        forecast
    }

    /// Those of the given rows. A list that is too short stays so, for calibration to refuse.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Clone>(all: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().filter_map(|&row| all.get(row).cloned()).collect()
        }
        Self {
            groups: self.groups.as_deref().map(|all| pick(all, rows)),
            shift_weights: self.shift_weights.as_deref().map(|all| pick(all, rows)),
        }
    }
}
