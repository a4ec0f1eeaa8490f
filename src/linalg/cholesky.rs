//! Solving with a matrix that is positive definite, or would be but for rounding.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::{MatMut, Par};
use ndarray::Array2;

use super::vector::{add_scaled, dot};

/// The factor of a symmetric matrix, scaled to a unit diagonal.
pub(crate) struct Cholesky {
    /// Row j holds column j of the factor, from the diagonal on.
    factor: Vec<f64>,
    scales: Vec<f64>,
}

impl Cholesky {
    /// Factors `matrix`, adding to its diagonal as little as lets that succeed.
    /// Only a matrix that is far from definite, or not finite, has no factor.
    pub fn new(matrix: &Array2<f64>) -> Option<Self> {
        let side = matrix.nrows();
        let inverse_root = |&entry: &f64| if entry > 0.0 { entry.sqrt().recip() } else { 0.0 };
        let scales: Vec<f64> = matrix.diag().iter().map(inverse_root).collect();
        let scratch = cholesky_in_place_scratch::<f64>(side, Par::Seq, Default::default());
        let mut scratch = MemBuffer::new(scratch);
        let (entries, mut factor) = (matrix.as_slice()?, vec![0.0; side * side]);
        for jitter in [2e-16, 4e-15, 1e-13, 1e-11, 1e-8, 1e-4] {
            for (j, scale) in scales.iter().enumerate() {
                let line = j * side + j..(j + 1) * side;
                let scaled = entries[line.clone()].iter().zip(&scales[j..]);
                for (out, (entry, other)) in factor[line].iter_mut().zip(scaled) {
                    *out = entry * scale * other;
                }
                factor[j * side + j] = 1.0 + jitter;
            }
            let view = MatMut::from_column_major_slice_mut(&mut factor, side, side);
            let stack = MemStack::new(&mut scratch);
            if cholesky_in_place(view, Default::default(), Par::Seq, stack, Default::default())
                .is_ok()
            {
                return Some(Self { factor, scales });
            }
        }
        None
    }

    /// The least share of a diagonal entry that the columns before it do not explain. Relative
    /// errors in the matrix matter once they near it.
    pub fn least_pivot(&self) -> f64 {
        let pivots = self.factor.iter().step_by(self.scales.len() + 1);
        pivots.fold(1.0, |least, root| f64::min(least, root * root))
    }

    /// Overwrites `v` with the solution of `matrix · x = v`.
    pub fn solve(&self, v: &mut [f64]) {
        let side = self.scales.len();
        let column =
            |j: usize| (self.factor[j * side + j], &self.factor[j * side + j + 1..(j + 1) * side]);
        let rescale =
            |v: &mut [f64]| v.iter_mut().zip(&self.scales).for_each(|(x, scale)| *x *= scale);
        rescale(v);
        for j in 0..side {
            let (pivot, below) = column(j);
            let solved = v[j] / pivot;
            v[j] = solved;
            add_scaled(&mut v[j + 1..], -solved, below);
        }
        for j in (0..side).rev() {
            let (pivot, below) = column(j);
            v[j] = (v[j] - dot(below, &v[j + 1..])) / pivot;
        }
        rescale(v);
    }
}
