//! Everything that can go wrong, each fault with the value that caused it.
//!
//! Fields count rows and columns from zero; messages count them from one.

#![allow(missing_docs, reason = "each variant's message is its documentation")]

mod adversary;
mod conformal;
mod conic;
mod cost;
mod data;
mod experiment;
mod limit;
mod pipeline;
mod problem;
mod varying;

pub use adversary::AdversaryError;
pub use conformal::ConformalError;
pub use conic::ConicError;
pub use cost::CostError;
pub use data::DataError;
pub use experiment::ExperimentError;
pub use limit::Limit;
pub use pipeline::PipelineError;
pub use problem::{NotOffered, ProblemError};
pub use varying::VaryingError;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any failure of this crate.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("there are no rows")]
    NoRows,
    #[error("there are {rows} rows but {found} targets")]
    TargetCount { rows: usize, found: usize },
    #[error("there are {rows} rows but {found} weights")]
    WeightCount { rows: usize, found: usize },
    #[error("expected {expected} features but found {found}")]
    Width { expected: usize, found: usize },
    #[error("row {}, column {} is {value}; features must be finite", row + 1, column + 1)]
    NotFinite { row: usize, column: usize, value: f64 },
    #[error("the target of row {} is {value}; targets must be finite", row + 1)]
    Target { row: usize, value: f64 },
    #[error("the weight of row {} is {value:?}; weights must be finite and not negative, and below 1e300", row + 1)]
    Weight { row: usize, value: f64 },
    #[error("every weight is zero, or too small to tell from it")]
    ZeroWeights,
    #[error("sparse row {} has bounds or columns that are out of order or out of range", row + 1)]
    SparseLayout { row: usize },
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Cost(#[from] CostError),
    #[error(transparent)]
    Problem(#[from] ProblemError),
    #[error(transparent)]
    Conformal(#[from] ConformalError),
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    #[error(transparent)]
    Adversary(#[from] AdversaryError),
    #[error(transparent)]
    Varying(#[from] VaryingError),
    #[error(transparent)]
    Conic(#[from] ConicError),
}

impl From<NotOffered> for Error {
    fn from(combination: NotOffered) -> Self {
        Self::Problem(combination.into())
    }
}
