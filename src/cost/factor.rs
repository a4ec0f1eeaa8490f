//! A quadratic form Λ held as its symmetric root W, so that Λ = W² needs no inverse.
//!
//! With z = Wx and w = Wv, the Mahalanobis problem in (x, w) is the Euclidean one in (z, v).

use ndarray::{Array2, aview1, s};
use serde::{Deserialize, Serialize};

use crate::error::{CostError, Error, Result};
use crate::linalg::eigen::{multiply, stack};
use crate::linalg::vector::{add_scaled, dot, scale};

/// The symmetric square root of a positive semidefinite matrix.
///
/// Its constructors check their input, and so does loading one, so every value is valid.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", try_from = "Unchecked")]
pub enum Factor {
    /// The identity, of any size.
    Identity,
    /// A diagonal matrix, from [`Factor::diagonal`].
    Diagonal(Diagonal),
    /// A multiple of the identity except along some axes, from [`Factor::spectral`].
    Spectral(Spectral),
}

/// The entries of a diagonal factor.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Diagonal(pub(crate) Vec<f64>);

/// The arguments of [`Factor::spectral`].
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Spectral {
    pub(crate) base: f64,
    pub(crate) axes: Vec<Vec<f64>>,
    pub(crate) roots: Vec<f64>,
}

/// A factor as a file gives it.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Unchecked {
    Identity,
    Diagonal(Vec<f64>),
    Spectral { base: f64, axes: Vec<Vec<f64>>, roots: Vec<f64> },
}

impl TryFrom<Unchecked> for Factor {
    type Error = Error;

    fn try_from(factor: Unchecked) -> Result<Self> {
        match factor {
            Unchecked::Identity => Ok(Self::Identity),
            Unchecked::Diagonal(roots) => Self::diagonal(roots),
            Unchecked::Spectral { base, axes, roots } => Self::spectral(base, axes, roots),
        }
    }
}

/// Refuses an empty list, and a root that is negative or whose square or inverse square overflows.
fn check_roots(roots: &[f64]) -> Result<()> {
    match roots.iter().find(|&&root| root != 0.0 && !(1e-150..=1e150).contains(&root)) {
        Some(&root) => Err(CostError::Root(root).into()),
        None if roots.is_empty() => Err(CostError::Empty.into()),
        None => Ok(()),
    }
}

impl Factor {
    /// The diagonal matrix of `roots`, which are the square roots of the diagonal of Λ.
    pub fn diagonal(roots: Vec<f64>) -> Result<Self> {
        check_roots(&roots)?;
        Ok(Self::Diagonal(Diagonal(roots)))
    }

    /// The matrix with the eigenvalue `roots[k]` along `axes[k]`, and `base` across them all.
    ///
    /// The axes have unit length and are at right angles, to ten digits. With as many axes as
    /// features this is any dense matrix; with few, wide data needs no square one.
    pub fn spectral(base: f64, axes: Vec<Vec<f64>>, roots: Vec<f64>) -> Result<Self> {
        if axes.len() != roots.len() {
            return Err(CostError::AxisCount { axes: axes.len(), roots: roots.len() }.into());
        }
        check_roots(&roots)?;
        check_roots(&[base])?;
        let fits = |k: usize| {
            let error = |j: usize| dot(&axes[j], &axes[k]) - f64::from(j == k);
            axes[k].len() == axes[0].len() && (0..=k).all(|j| error(j).abs() <= 1e-10)
        };
        match (0..axes.len()).find(|&k| !fits(k)) {
            Some(axis) => Err(CostError::Axis { axis }.into()),
            None => Ok(Self::Spectral(Spectral { base, axes, roots })),
        }
    }

    /// The side of the matrix, unless any will do.
    pub(crate) fn dimension(&self) -> Option<usize> {
        match self {
            Self::Identity => None,
            Self::Diagonal(Diagonal(roots)) => Some(roots.len()),
            Self::Spectral(Spectral { axes, .. }) => axes.first().map(Vec::len),
        }
    }

    /// v ← Wv.
    pub(crate) fn apply(&self, v: &mut [f64]) {
        self.apply_function(v, |root| root);
    }

    /// v ← W⁺v, which drops the part of v that W maps to zero.
    pub(crate) fn apply_inverse(&self, v: &mut [f64]) {
        self.apply_function(v, |root| if root > 0.0 { root.recip() } else { 0.0 });
    }

    /// v ← f(W)v, where f acts on the eigenvalues. A v of the wrong size becomes NaN.
    pub(crate) fn apply_function(&self, v: &mut [f64], f: impl Fn(f64) -> f64) {
        match self {
            Self::Identity => scale(v, f(1.0)),
            _ if self.dimension() != Some(v.len()) => v.fill(f64::NAN),
            Self::Diagonal(Diagonal(roots)) => {
                v.iter_mut().zip(roots).for_each(|(x, &root)| *x *= f(root))
            }
            Self::Spectral(Spectral { base, axes, roots }) => {
                let along: Vec<f64> = axes.iter().map(|axis| dot(axis, v)).collect();
                // With a full set of axes nothing lies across them but rounding.
                let across = if axes.len() < v.len() { f(*base) } else { 0.0 };
                scale(v, across);
                for ((axis, &root), along) in axes.iter().zip(roots).zip(along) {
                    add_scaled(v, (f(root) - across) * along, axis);
                }
            }
        }
    }

    /// Applies W to the first `width` entries of each row.
    pub(crate) fn apply_to_rows(&self, rows: &mut Array2<f64>, width: usize) {
        // With a full set of axes, two matrix products beat a pass over the axes for each row.
        if let Self::Spectral(Spectral { axes, roots, .. }) = self
            && axes.len() == width
            && self.dimension() == Some(width)
        {
            let (axes, mut leading) = (stack(axes, width), rows.slice_mut(s![.., ..width]));
            let along = multiply(leading.as_standard_layout().view(), axes.t()) * aview1(roots);
            return leading.assign(&multiply(along.view(), axes.view()));
        }
        for mut row in rows.rows_mut() {
            if let Some(row) = row.as_slice_mut() {
                self.apply(&mut row[..width]);
            }
        }
    }
}
