//! The cost ‖v‖² = vᵀΛv, under which some directions are dearer to move in than others.

use ndarray::{Array1, Array2, ArrayView1, AsArray, Ix2};
use serde::{Deserialize, Serialize};

use super::factor::{Diagonal, Spectral};
use super::{Factor, Norm, Structure, TransportCost, cost_of_norm, decompose};
use crate::error::{CostError, Error, Result};
use crate::linalg::Matrix;
use crate::linalg::eigen::{multiply, stack};

/// The Mahalanobis distance of a positive semidefinite matrix Λ.
///
/// Λ may be singular. Moves in its null space are then free, and a robust model ignores them.
///
/// ```
/// use ndarray::array;
/// use wdro::cost::{Mahalanobis, TransportCost};
///
/// let cost = Mahalanobis::new(&array![[2.0, 1.0], [1.0, 2.0]])?;
/// assert!((cost.squared_distance(&[0.0, 0.0], &[1.0, 1.0]) - 6.0).abs() < 1e-12);
/// # Ok::<(), wdro::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Factor")]
pub struct Mahalanobis(Factor);

impl Mahalanobis {
    /// The largest side at which Λ is taken or given as a full matrix.
    pub(crate) const MAX_MATRIX_SIDE: usize = 10_000;

    /// The cost of a symmetric matrix Λ. Eigenvalues that are only rounding become exactly zero.
    pub fn new<'a>(matrix: impl AsArray<'a, f64, Ix2>) -> Result<Self> {
        let matrix = matrix.into();
        check_side(matrix.nrows())?;
        decompose::of_matrix(matrix).map(Self)
    }

    /// The cost of the diagonal Λ with these entries.
    pub fn from_diagonal<'a>(entries: impl AsArray<'a, f64>) -> Result<Self> {
        decompose::of_diagonal(&entries.into().to_vec()).map(Self)
    }

    /// The cost of Λ = W². [`Factor::Identity`] has no size, and is refused: that cost is
    /// [`Euclidean`](super::Euclidean).
    pub fn from_factor(factor: Factor) -> Result<Self> {
        factor.dimension().ok_or(CostError::Empty)?;
        Ok(Self(factor))
    }

    /// The square root of Λ.
    pub fn factor(&self) -> &Factor {
        &self.0
    }

    /// The number of features, which is the side of Λ.
    pub(crate) fn side(&self) -> usize {
        self.0.dimension().unwrap_or(0)
    }

    /// Λ in full, unless its side is past 10,000.
    pub fn matrix(&self) -> Result<Array2<f64>> {
        check_side(self.side())?;
        let mut matrix = Array2::zeros((self.side(), self.side()));
        if let Factor::Spectral(spectral) = &self.0 {
            let (axes, extras) = (stack(&spectral.axes, self.side()), spectral.extras());

            let weighted = Array2::from_shape_fn(axes.dim(), |(k, j)| extras[k] * axes[[k, j]]);
            let product = multiply(axes.t(), weighted.view());
            matrix = Array2::from_shape_fn(product.dim(), |(i, j)| product[[i.max(j), i.min(j)]]);
        }
        matrix.diag_mut().assign(&self.diagonal());
        Ok(matrix)
    }

    /// The diagonal of Λ: the squared distance of a unit move in each feature alone.
    pub fn diagonal(&self) -> Array1<f64> {
        match &self.0 {
            Factor::Identity => Array1::ones(self.side()),
            Factor::Diagonal(Diagonal(roots)) => roots.iter().map(|root| root * root).collect(),
            Factor::Spectral(spectral) => {
                let mut diagonal = Array1::from_elem(self.side(), spectral.across());
                for (axis, extra) in spectral.axes.iter().zip(spectral.extras()) {
                    diagonal.zip_mut_with(&ArrayView1::from(axis), |sum, a| *sum += extra * a * a);
                }
                diagonal
            }
        }
    }

    /// The eigenvalues of Λ, largest first.
    pub fn spectrum(&self) -> Array1<f64> {
        let mut values = match &self.0 {
            Factor::Spectral(spectral) => {
                let along = spectral.roots.iter().map(|root| root * root);
                along.chain(std::iter::repeat(spectral.across())).take(self.side()).collect()
            }
            _ => self.diagonal().to_vec(),
        };
        values.sort_by(|a, b| b.total_cmp(a));
        values.into()
    }

    /// Each row x as Wx, which makes this cost the Euclidean distance between the rows.
    pub fn embed(&self, x: &Matrix) -> Result<Array2<f64>> {
        x.check_width(self.side())?;
        x.check_finite()?;
        let mut rows = x.to_array()?;
        self.0.apply_to_rows(&mut rows, self.side());
        Ok(rows)
    }

    pub(crate) fn norm(&self) -> Norm<'_> {
        Norm::Quadratic(&self.0)
    }
}
cost_of_norm!(Mahalanobis);

impl TryFrom<Factor> for Mahalanobis {
    type Error = Error;

    fn try_from(factor: Factor) -> Result<Self> {
        Self::from_factor(factor)
    }
}

impl Spectral {
    /// The eigenvalue of Λ across the axes, or zero if they leave no room.
    fn across(&self) -> f64 {
        if self.axes.len() < self.axes[0].len() { self.base * self.base } else { 0.0 }
    }

    /// What each axis adds to [`Self::across`].
    fn extras(&self) -> Vec<f64> {
        self.roots.iter().map(|root| root * root - self.across()).collect()
    }
}

fn check_side(side: usize) -> Result<()> {
    let limit = Mahalanobis::MAX_MATRIX_SIDE;
    if side > limit { Err(CostError::MatrixSize { side, limit }.into()) } else { Ok(()) }
}
