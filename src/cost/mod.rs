//! What it costs the adversary to move a row.
//!
//! A [`TransportCost`] gives a squared distance and its gradient. One whose [`Structure`] is a
//! norm or a local metric is solved exactly and certified; any other goes to the general solver.

mod decompose;
mod embedded;
mod factor;
mod mahalanobis;
mod maps;
mod norm;

use std::fmt::Debug;

use ndarray::Array2;

pub(crate) use embedded::pulled_metric;
pub use embedded::{Embedded, Linearised};
pub use factor::Factor;
pub use mahalanobis::Mahalanobis;
pub use maps::{IdentityMap, Squares};
pub(crate) use norm::cost_of_norm;
pub use norm::{Euclidean, LqNorm};

use crate::error::{Limit, Result};
use crate::linalg::Matrix;

/// A distance between feature vectors. Order 1 charges the distance, and order 2 its square.
pub trait TransportCost: Debug + Send + Sync {
    /// The squared distance from `from` to `to`. Unlike the distance, it can be smooth at zero.
    fn squared_distance(&self, from: &[f64], to: &[f64]) -> f64;

    /// Writes the gradient of [`Self::squared_distance`] with respect to `to`.
    fn gradient(&self, from: &[f64], to: &[f64], gradient: &mut [f64]);

    /// What a solver may assume about this cost.
    fn structure(&self) -> Structure<'_> {
        Structure::General
    }

    /// The number of features that this cost is for, unless it suits any.
    fn dimension(&self) -> Option<usize> {
        match self.structure() {
            Structure::Norm(Norm::Quadratic(factor)) => factor.dimension(),
            _ => None,
        }
    }
}

/// The forms of cost that a solver can exploit.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Structure<'a> {
    /// A norm of the move, the same everywhere.
    Norm(Norm<'a>),
    /// A quadratic form that depends on where the row starts.
    Local(&'a dyn LocalMetric),
    /// A norm of the move that the row makes in a space of features.
    Embedded(&'a dyn FeatureMap, &'a Factor),
    /// Nothing but the value and the gradient.
    General,
}

/// A norm, or a seminorm, of moves.
#[derive(Debug, Clone, Copy)]
pub enum Norm<'a> {
    /// ‖v‖² = vᵀΛv, with Λ given by its factor.
    Quadratic(&'a Factor),
    /// The ℓq norm.
    Lq(LqNorm),
}

/// A positive definite matrix A(x), which charges (u − x)ᵀA(x)(u − x) for a move from x to u.
pub trait LocalMetric: Debug + Send + Sync {
    /// A(x).
    fn matrix(&self, x: &[f64]) -> Array2<f64>;
}

/// A smooth map Φ from a row to the features in which its moves are measured.
pub trait FeatureMap: Debug + Send + Sync {
    /// How many features a row of `width` values has.
    fn features(&self, width: usize) -> usize;

    /// Writes Φ(x).
    fn apply(&self, x: &[f64], features: &mut [f64]);

    /// Writes Jᵀv, where J is the Jacobian of Φ at `x`.
    fn pull_back(&self, x: &[f64], v: &[f64], out: &mut [f64]);

    /// Φ of each row, to learn a metric on.
    fn map_rows(&self, x: &Matrix) -> Result<Array2<f64>> {
        x.check_finite()?;
        Limit::Cells.check(x.rows().saturating_mul(self.features(x.columns())))?;
        let x = x.to_dense();
        let mut mapped = Array2::zeros((x.nrows(), self.features(x.ncols())));
        for (row, mut out) in x.rows().into_iter().zip(mapped.rows_mut()) {
            if let (Some(row), Some(out)) = (row.as_slice(), out.as_slice_mut()) {
                self.apply(row, out);
            }
        }
        Ok(mapped)
    }
}
