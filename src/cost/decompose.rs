//! From a matrix Λ that a user gives to its factor: what is a fault, and what is only rounding.

use ndarray::{Array2, ArrayView2};

use super::Factor;
use crate::error::{CostError, Result};
use crate::linalg::eigen::Eigen;
use crate::linalg::vector::{dot, largest, length, scale};

/// A negative eigenvalue within this share of the largest is rounding, and counts as zero.
const NEGLIGIBLE: f64 = 1e-12;
/// Past this ratio between diagonal entries, small eigenvalues need more than a plain solver.
const GRADED: f64 = 1e4;
const MAX_SWEEPS: usize = 60;

pub(super) fn of_diagonal(entries: &[f64]) -> Result<Factor> {
    if let Some(row) = entries.iter().position(|entry| !entry.is_finite()) {
        return Err(CostError::Entry { row, column: row, value: entries[row] }.into());
    }
    check_definite(entries)?;
    Factor::diagonal(entries.iter().map(|entry| entry.max(0.0).sqrt()).collect())
}

pub(super) fn of_matrix(matrix: ArrayView2<f64>) -> Result<Factor> {
    check_symmetric(matrix)?;
    let diagonal = matrix.diag().to_vec();
    if matrix.indexed_iter().all(|((i, j), &entry)| i == j || entry == 0.0) {
        return of_diagonal(&diagonal);
    }
    let matrix = &matrix * 0.5 + &matrix.t() * 0.5;
    let top = largest(&diagonal);
    if diagonal.iter().any(|&entry| entry > 0.0 && entry * GRADED < top)
        && let Some(factor) = of_graded(&matrix)?
    {
        return Ok(factor);
    }
    let eigen = Eigen::new(matrix.view())?;
    check_definite(&eigen.values)?;
    let (axes, roots) = positive_part(&eigen).unzip();
    Factor::spectral(0.0, axes, roots)
}

fn check_symmetric(matrix: ArrayView2<f64>) -> Result<()> {
    let (rows, columns) = matrix.dim();
    if rows != columns {
        return Err(CostError::NotSquare { rows, columns }.into());
    }
    if let Some(((row, column), &value)) = matrix.indexed_iter().find(|cell| !cell.1.is_finite()) {
        return Err(CostError::Entry { row, column, value }.into());
    }
    let sizes: Vec<f64> = matrix.diag().iter().map(|entry| entry.abs().sqrt()).collect();
    let noise = f64::EPSILON * largest(&sizes).powi(2);
    for ((row, column), &value) in matrix.indexed_iter() {
        let mirror = matrix[[column, row]];
        // Wide enough for a matrix that came from inverting an ill-conditioned covariance.
        if (value - mirror).abs() > 1e-8 * sizes[row] * sizes[column] + noise {
            return Err(CostError::Asymmetric { row, column, value, mirror }.into());
        }
    }
    Ok(())
}

fn check_definite(eigenvalues: &[f64]) -> Result<()> {
    let least = eigenvalues.iter().copied().fold(0.0, f64::min);
    if least < -NEGLIGIBLE * largest(eigenvalues) {
        return Err(CostError::Indefinite(least).into());
    }
    Ok(())
}

/// The axes whose eigenvalues stand clear of rounding, each with the root of its eigenvalue.
fn positive_part(eigen: &Eigen) -> impl Iterator<Item = (Vec<f64>, f64)> {
    // A negative eigenvalue shows how much noise the entries carry.
    let noise = eigen.rounding().max(-2.0 * eigen.values[0]);
    let kept = eigen.values.iter().enumerate().filter(move |&(_, &value)| value > noise);
    kept.map(|(k, value)| (eigen.vector(k), value.sqrt()))
}

/// The factor of a matrix whose features have very different units, with each eigenvalue right
/// to its own size. There is none if the small entries are noise.
///
/// Rank is judged at a unit diagonal, which gives Λ = Σ ggᵀ. Rotating pairs of the g until all
/// are at right angles keeps that sum, and never mixes one feature's entries with another's.
fn of_graded(matrix: &Array2<f64>) -> Result<Option<Factor>> {
    let sizes = matrix.diag().mapv(|entry| entry.abs().sqrt());
    let balanced = Array2::from_shape_fn(matrix.dim(), |(i, j)| match matrix[[i, j]] {
        0.0 => 0.0,
        entry => entry / sizes[i] / sizes[j],
    });
    if balanced.iter().any(|entry| entry.abs() > 2.0) {
        return Ok(None);
    }
    let eigen = Eigen::new(balanced.view())?;
    if check_definite(&eigen.values).is_err() {
        return Ok(None);
    }
    let term = |(axis, root): (Vec<f64>, f64)| -> Vec<f64> {
        axis.iter().zip(&sizes).map(|(entry, size)| entry * size * root).collect()
    };
    let mut terms: Vec<Vec<f64>> = positive_part(&eigen).map(term).collect();
    if !(0..MAX_SWEEPS).any(|_| !rotate_pairs(&mut terms)) {
        return Err(CostError::Eigenvalues { side: sizes.len() }.into());
    }
    let roots: Vec<f64> = terms.iter().map(|term| length(term)).collect();
    terms.iter_mut().zip(&roots).for_each(|(term, root)| scale(term, root.recip()));
    Factor::spectral(0.0, terms, roots).map(Some)
}

/// One sweep of one-sided Jacobi rotations. Says whether any pair needed one.
fn rotate_pairs(terms: &mut [Vec<f64>]) -> bool {
    let mut rotated = false;
    for last in 1..terms.len() {
        let (earlier, rest) = terms.split_at_mut(last);
        let b = &mut rest[0];
        for a in earlier {
            let (aa, bb, ab) = (dot(a, a), dot(b, b), dot(a, b));
            if ab.abs() > 1e-14 * aa.sqrt() * bb.sqrt() {
                let (sin, cos) = (0.5 * (2.0 * ab / (bb - aa)).atan()).sin_cos();
                for (a, b) in a.iter_mut().zip(b.iter_mut()) {
                    (*a, *b) = (cos * *a - sin * *b, sin * *a + cos * *b);
                }
                rotated = true;
            }
        }
    }
    rotated
}
