//! Costs that are a norm of the move, and the steepness of a model under one.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::{Factor, Norm, Structure, TransportCost};
use crate::error::{CostError, Result};
use crate::linalg::vector::{largest, length, norm, scale};

/// The ordinary distance.
#[derive(Debug, Clone, Copy, Default)]
pub struct Euclidean;

/// The ℓq distance. The penalty that it implies is the dual norm, so ℓ∞ gives sparse models.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct LqNorm {
    /// 1/q, which is finite for every q.
    inverse_exponent: f64,
}

impl LqNorm {
    /// The sum of the coordinates' moves.
    pub const L1: Self = Self { inverse_exponent: 1.0 };
    /// The largest of the coordinates' moves.
    pub const LINF: Self = Self { inverse_exponent: 0.0 };

    /// The ℓq distance, for q from 1 to infinity.
    pub fn new(q: f64) -> Result<Self> {
        if q >= 1.0 {
            Ok(Self { inverse_exponent: q.recip() })
        } else {
            Err(CostError::Exponent(q).into())
        }
    }

    /// q.
    pub(crate) fn exponent(self) -> f64 {
        self.inverse_exponent.recip()
    }

    /// The p with 1/p + 1/q = 1.
    pub(crate) fn dual_exponent(self) -> f64 {
        (1.0 - self.inverse_exponent).recip()
    }
}

impl Norm<'_> {
    /// The length of a move.
    pub(crate) fn length(self, step: &[f64]) -> f64 {
        match self {
            Self::Quadratic(factor) => {
                let mut image = step.to_vec();
                factor.apply(&mut image);
                length(&image)
            }
            Self::Lq(lq) => norm(step, lq.exponent()),
        }
    }

    /// The dual norm: how far a move of length one can change the score w·x. It is infinite if
    /// a free move changes the score.
    pub(crate) fn slope(self, w: &[f64]) -> f64 {
        self.slope_beside(w, || length(w))
    }

    /// The slope of the difference of two classes' scores. Where they nearly coincide, its
    /// rounding is that of all the `coefficients`.
    pub(crate) fn slope_between(self, coefficients: ArrayView2<f64>, [j, k]: [usize; 2]) -> f64 {
        let gap = (&coefficients.row(j) - &coefficients.row(k)).to_vec();
        self.slope_beside(&gap, || coefficients.pow2().sum().sqrt())
    }

    /// [`Self::slope`], where a lean on free moves is mere rounding if it is tiny beside `size`.
    fn slope_beside(self, w: &[f64], size: impl FnOnce() -> f64) -> f64 {
        match self {
            Self::Quadratic(Factor::Identity) => length(w),
            Self::Quadratic(factor) => {
                let (mut free, mut paid) = (w.to_vec(), w.to_vec());
                factor.apply_function(&mut free, |root| f64::from(root == 0.0));
                factor.apply_inverse(&mut paid);
                let lean = length(&free);
                if lean > 0.0 && lean > 1e-9 * size() { f64::INFINITY } else { length(&paid) }
            }
            Self::Lq(lq) => norm(w, lq.dual_exponent()),
        }
    }

    /// A move of length one that raises the score w·x by [`Self::slope`], which must be finite.
    pub(crate) fn steepest_move(self, w: &[f64]) -> Vec<f64> {
        match self {
            Self::Quadratic(factor) => {
                let mut step = w.to_vec();
                factor
                    .apply_function(&mut step, |root| if root > 0.0 { root.powi(-2) } else { 0.0 });
                scale(
                    &mut step,
                    self.slope_beside(w, || f64::INFINITY).max(f64::MIN_POSITIVE).recip(),
                );
                step
            }
            Self::Lq(lq) => norm_gradient(w, lq.dual_exponent()),
        }
    }

    /// [`TransportCost::squared_distance`] under this norm.
    pub(crate) fn squared_distance(self, from: &[f64], to: &[f64]) -> f64 {
        self.length(&difference(from, to)).powi(2)
    }

    /// [`TransportCost::gradient`] under this norm.
    pub(crate) fn gradient(self, from: &[f64], to: &[f64], gradient: &mut [f64]) {
        let mut step = difference(from, to);
        match self {
            Self::Quadratic(factor) => factor.apply_function(&mut step, |root| 2.0 * root * root),
            Self::Lq(lq) => {
                let length = self.length(&step);
                step = norm_gradient(&step, lq.exponent());
                scale(&mut step, 2.0 * length);
            }
        }
        gradient.iter_mut().zip(step).for_each(|(out, value)| *out = value);
    }
}

fn difference(from: &[f64], to: &[f64]) -> Vec<f64> {
    to.iter().zip(from).map(|(to, from)| to - from).collect()
}

/// A subgradient of the ℓp norm at `v`.
fn norm_gradient(v: &[f64], p: f64) -> Vec<f64> {
    let (top, total) = (largest(v), norm(v, p));
    let ties = v.iter().filter(|x| x.abs() == top).count() as f64;
    let magnitude = |x: f64| match (x == 0.0, p == f64::INFINITY) {
        (true, _) => 0.0,
        (_, true) => f64::from(x == top) / ties,
        _ => (x / total).powf(p - 1.0),
    };
    v.iter().map(|&x| magnitude(x.abs()).copysign(x)).collect()
}

/// Implements [`TransportCost`] for a type whose `norm` method says which norm it is.
macro_rules! cost_of_norm {
    ($Cost:ty) => {
        impl TransportCost for $Cost {
            fn squared_distance(&self, from: &[f64], to: &[f64]) -> f64 {
                self.norm().squared_distance(from, to)
            }

            fn gradient(&self, from: &[f64], to: &[f64], gradient: &mut [f64]) {
                self.norm().gradient(from, to, gradient);
            }

            fn structure(&self) -> Structure<'_> {
                Structure::Norm(self.norm())
            }
        }
    };
}
pub(crate) use cost_of_norm;

impl Euclidean {
    fn norm(&self) -> Norm<'_> {
        Norm::Quadratic(&Factor::Identity)
    }
}
cost_of_norm!(Euclidean);

impl LqNorm {
    fn norm(&self) -> Norm<'_> {
        if self.exponent() == 2.0 { Euclidean.norm() } else { Norm::Lq(*self) }
    }
}
cost_of_norm!(LqNorm);
