//! Models that stay right when the data moves.

pub mod adversary;
pub mod conformal;
pub mod cost;
pub mod data;
pub mod diagnostics;
pub mod error;
pub mod experiment;
pub mod learn;
pub mod linalg;
#[cfg(feature = "linfa")]
pub mod linfa;
mod loss;
pub mod metric;
mod model;
pub mod pipeline;
pub mod select;
pub mod solve;

pub use cost::Euclidean;
pub use error::{Error, Result};
pub use learn::{Learner, Predictions, Predictor, Sample};
pub use linalg::Matrix;
pub use loss::Loss;
pub use model::{Estimator, LinearModel, RadiusPath};
pub use solve::{Ball, Certificate, Order, Solver};
