//! A quadratic form Λ held as its symmetric root W, so that Λ = W² needs no inverse.
//!
//! With z = Wx and w = Wv, the Mahalanobis problem in (x, w) is the Euclidean one in (z, v).

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::linalg::vector::{add_scaled, dot, scale};

/// The symmetric square root of a positive semidefinite matrix.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Factor {
    /// The identity, of any size.
    Identity,
    /// A diagonal matrix, by its entries.
    Diagonal(Vec<f64>),
    /// A multiple of the identity except along some axes. With as many axes as features this is
    /// any dense matrix; with few, wide data needs no square one.
    Spectral {
        /// The eigenvalue across all the axes.
        base: f64,
        /// Eigenvectors of unit length, at right angles to each other.
        axes: Vec<Vec<f64>>,
        /// The eigenvalue along each axis.
        roots: Vec<f64>,
    },
}

impl Factor {
    /// The side of the matrix, unless any will do.
    pub fn dimension(&self) -> Option<usize> {
        match self {
            Self::Identity => None,
            Self::Diagonal(roots) => Some(roots.len()),
            Self::Spectral { axes, .. } => axes.first().map(Vec::len),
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

    /// v ← f(W)v, where f acts on the eigenvalues.
    pub(crate) fn apply_function(&self, v: &mut [f64], f: impl Fn(f64) -> f64) {
        match self {
            Self::Identity => scale(v, f(1.0)),
            Self::Diagonal(roots) => v.iter_mut().zip(roots).for_each(|(x, &root)| *x *= f(root)),
            Self::Spectral { base, axes, roots } => {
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
        for mut row in rows.rows_mut() {
            if let Some(row) = row.as_slice_mut() {
                self.apply(&mut row[..width]);
            }
        }
    }
}
