//! The design matrix, dense or sparse, and the few kernels that a fit spends its time in.

mod cholesky;
mod dense;
pub(crate) mod eigen;
mod gram;
mod matrix;
mod panels;
pub(crate) mod parallel;
pub(crate) mod simd;
pub(crate) mod vector;

pub(crate) use cholesky::Cholesky;
pub use matrix::{Matrix, Row};
