//! The matrix algebra that both solvers share.

use faer::linalg::solvers::{DenseSolveCore, Llt, Solve};
use faer::{MatMut, MatRef, Side};
use ndarray::{Array2, s};

use super::table::Table;
use crate::linalg::vector::{add_scaled, dot};
use crate::linalg::{Cholesky, Matrix};

/// A factored symmetric matrix that is positive definite by more than rounding.
pub(super) struct Definite(Llt<f64>);

impl Definite {
    pub fn new(entries: &[f64], side: usize) -> Option<Self> {
        let factor = MatRef::from_column_major_slice(entries, side, side).llt(Side::Lower).ok()?;
        let is_clear = |j: usize| factor.L()[(j, j)].powi(2) > 1e-12 * entries[j * side + j];
        (0..side).all(is_clear).then_some(Self(factor))
    }

    /// The inverse, row after row.
    pub fn inverse(&self) -> Vec<f64> {
        let inverse = self.0.inverse();
        (0..inverse.ncols()).map(|j| inverse.col_as_slice(j)).collect::<Vec<_>>().concat()
    }

    /// The inverse times `v`.
    pub fn solve(&self, v: &[f64]) -> Vec<f64> {
        let mut solved = v.to_vec();
        self.0.solve_in_place(MatMut::from_column_major_slice_mut(&mut solved, v.len(), 1));
        solved
    }
}

/// The product of a square matrix, row after row, and `v`.
pub(super) fn product(entries: &[f64], v: &[f64]) -> Vec<f64> {
    entries.chunks(v.len()).map(|row| dot(row, v)).collect()
}

/// A sum of weighted outer products of vectors in (w, b, λ), gathered for one Gram product.
#[derive(Default)]
pub(super) struct Squares {
    lines: Vec<f64>,
    weights: Vec<f64>,
}

impl Squares {
    pub fn push(&mut self, weight: f64, line: &[f64]) {
        if weight > 0.0 {
            self.lines.extend_from_slice(line);
            self.weights.push(weight);
        }
    }

    pub fn sum(self, side: usize) -> Array2<f64> {
        match Array2::from_shape_vec((self.weights.len(), side), self.lines) {
            Ok(lines) if !lines.is_empty() => {
                Matrix::from(lines).gram(&self.weights).slice(s![..side, ..side]).to_owned()
            }
            _ => Array2::zeros((side, side)),
        }
    }
}

/// Adds the Hessian of wᵀBw/(2λ) at `unknowns`, where B is `matrix`.
pub(super) fn add_perspective(hessian: &mut Array2<f64>, matrix: &[f64], unknowns: &[f64]) {
    let last = unknowns.len() - 1;
    let (weights, multiplier) = (&unknowns[..last - 1], unknowns[last]);
    let image = product(matrix, weights);
    for (j, row) in matrix.chunks(weights.len()).enumerate() {
        if let Some(out) = hessian.row_mut(j).as_slice_mut() {
            add_scaled(out, multiplier.recip(), row);
        }
        hessian[[j, last]] -= image[j] / (multiplier * multiplier);
        hessian[[last, j]] -= image[j] / (multiplier * multiplier);
    }
    hessian[[last, last]] += dot(&image, weights) / multiplier.powi(3);
}

/// A factored Hessian in (w, b, λ), which leaves the intercept alone if the model has none.
pub(super) struct Newton(Cholesky);

impl Newton {
    pub fn new(table: &Table, mut hessian: Array2<f64>) -> Option<Self> {
        if !table.dual.intercept {
            hessian[[table.width, table.width]] = 0.0;
        }
        Cholesky::new(&hessian).map(Self)
    }

    /// The step that cancels `gradient`.
    pub fn direction(&self, gradient: &[f64]) -> Option<Vec<f64>> {
        let mut direction: Vec<f64> = gradient.iter().map(|x| -x).collect();
        self.0.solve(&mut direction);
        direction.iter().all(|x| x.is_finite()).then_some(direction)
    }
}
