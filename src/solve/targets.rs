//! Targets and weights in the form that the solvers read.

use std::borrow::Cow;

use ndarray::Array2;

use super::worst_case::mean_worst;
use crate::error::{ProblemError, Result};
use crate::learn::{Sample, class_index};
use crate::linalg::vector::total;
use crate::loss::{DeficitLoss, Loss, softmax, with_loss};

/// What each row should predict, and how much it counts.
#[derive(Debug, Clone)]
pub(crate) struct Targets {
    /// The classes in rising order; none for a regression.
    pub classes: Vec<f64>,
    /// Each row's target: a number, ±1 for two classes, or the index of one of more.
    pub values: Vec<f64>,
    /// Each row's share of the weight.
    pub masses: Vec<f64>,
}

impl Targets {
    /// The targets of `sample` among `classes`, which are empty for a regression.
    pub fn new(sample: &Sample, classes: Vec<f64>) -> Result<Self> {
        let (y, masses) = (sample.y(), sample.masses());
        let values = match classes[..] {
            [] => y.to_vec(),
            [low, high] => {
                y.iter().map(|&label| f64::from(label == high) - f64::from(label == low)).collect()
            }
            _ => y.iter().map(|&label| class_index(&classes, label).unwrap_or(0) as f64).collect(),
        };
        let known = |row: usize| match classes.len() {
            0 => true,
            2 => values[row] != 0.0,
            _ => classes[values[row] as usize] == y[row],
        };
        match (0..y.len()).find(|&row| !known(row) && masses[row] > 0.0) {
            Some(row) => Err(ProblemError::UnknownClass { row, label: y[row] }.into()),
            None => Ok(Self { classes, values, masses }),
        }
    }

    /// How many scores a model of this many classes has.
    pub fn score_count(classes: usize) -> usize {
        if classes > 2 { classes } else { 1 }
    }

    pub fn is_multinomial(&self) -> bool {
        self.classes.len() > 2
    }

    /// How far each row's deficit falls as its single score rises by one.
    pub fn signs(&self) -> Cow<'_, [f64]> {
        if self.classes.is_empty() {
            vec![1.0; self.values.len()].into()
        } else {
            (&self.values).into()
        }
    }

    /// Two classes as two rows, the negative first, each with the mass of its class.
    pub fn merged(&self) -> Self {
        let mass = |sign: f64| {
            let rows = self.values.iter().zip(&self.masses);
            total(rows.map(|(value, mass)| mass * (sign * value).max(0.0)))
        };
        Self {
            classes: self.classes.clone(),
            values: vec![-1.0, 1.0],
            masses: vec![mass(-1.0), mass(1.0)],
        }
    }

    /// Turns each row's single score into its deficit.
    pub fn deficits(&self, mut scores: Vec<f64>) -> Vec<f64> {
        let regression = self.classes.is_empty();
        for (score, target) in scores.iter_mut().zip(&self.values) {
            *score = if regression { target - *score } else { -target * *score };
        }
        scores
    }

    /// The best single score that ignores the features.
    pub fn best_constant(&self, loss: Loss) -> f64 {
        with_loss!(loss, |loss| loss.best_constant(&self.values, &self.masses))
    }

    /// The mean cross-entropy of a line of scores for each class. They become probabilities.
    pub fn cross_entropy(&self, scores: &mut Array2<f64>) -> f64 {
        let own: Vec<f64> = self
            .values
            .iter()
            .enumerate()
            .map(|(row, &class)| scores[[class as usize, row]])
            .collect();
        let losses =
            softmax::normalise(scores).into_iter().zip(own).map(|(total, own)| total - own);
        losses.zip(&self.masses).map(|(loss, mass)| loss * mass).sum()
    }

    /// The mean loss of these scores, one line for each.
    pub fn mean_loss(&self, loss: Loss, mut scores: Array2<f64>) -> f64 {
        if self.is_multinomial() {
            return self.cross_entropy(&mut scores);
        }
        mean_worst(
            loss,
            &self.deficits(scores.into_raw_vec_and_offset().0),
            &self.masses,
            0.0,
            None,
        )
    }
}
