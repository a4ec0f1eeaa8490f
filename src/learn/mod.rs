//! What folds and conformal sets need from a model: to be fitted again, and to predict.

mod distinct;
mod progress;
mod sample;

use ndarray::{Array1, Array2};

pub(crate) use distinct::Distinct;
pub use progress::Progress;
pub use sample::Sample;
pub(crate) use sample::{class_index, flat};

use crate::error::Result;
use crate::linalg::Matrix;

/// Turns weighted rows into a predictor.
pub trait Learner: Sync {
    /// What a fit returns.
    type Model: Predictor;

    /// Fits `sample`. A `start` from similar rows may save time, and must not change the answer.
    fn learn(&self, sample: &Sample, start: Option<&Self::Model>) -> Result<Self::Model>;
}

/// A fitted model.
pub trait Predictor: Send + Sync {
    /// One prediction for each row of `x`.
    fn predict(&self, x: &Matrix) -> Result<Predictions>;
}

/// What a model says about some rows.
#[derive(Debug, Clone, PartialEq)]
pub enum Predictions {
    /// A number for each row.
    Values(Array1<f64>),
    /// A probability for each row and class.
    Classes {
        /// The classes, in rising order.
        labels: Vec<f64>,
        /// One row for each input row, one column for each of `labels`.
        probabilities: Array2<f64>,
    },
}

impl Predictions {
    /// The predicted number, or the likeliest class, for each row. The first class wins a tie.
    pub fn point(&self) -> Array1<f64> {
        match self {
            Self::Values(values) => values.clone(),
            Self::Classes { labels, probabilities } => {
                let likeliest = |row: ndarray::ArrayView1<f64>| {
                    let best = labels
                        .iter()
                        .zip(row)
                        .reduce(|best, next| if next.1 > best.1 { next } else { best });
                    best.map_or(f64::NAN, |(&label, _)| label)
                };
                probabilities.rows().into_iter().map(likeliest).collect()
            }
        }
    }
}
