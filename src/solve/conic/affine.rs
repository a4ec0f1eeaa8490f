//! Affine expressions in the variables of a program, with the usual arithmetic.

use std::iter::Sum;
use std::ops::{Add, Mul, Sub};

/// A constant plus multiples of variables, which may repeat.
#[derive(Debug, Clone, Default)]
pub(super) struct Affine {
    pub terms: Vec<(usize, f64)>,
    pub constant: f64,
}

impl Affine {
    pub fn variable(index: usize) -> Self {
        Self { terms: vec![(index, 1.0)], constant: 0.0 }
    }

    /// Σ factor · expression.
    pub fn combination<'a>(parts: impl IntoIterator<Item = (f64, &'a Self)>) -> Self {
        parts.into_iter().fold(Self::default(), |sum, (factor, part)| sum.plus(factor, part))
    }

    /// The value at a point.
    pub fn at(&self, point: &[f64]) -> f64 {
        self.terms.iter().fold(self.constant, |sum, &(index, factor)| sum + factor * point[index])
    }

    /// The same expression with each variable once, in rising order.
    pub fn collected(mut self) -> Self {
        self.terms.sort_by_key(|term| term.0);
        self.terms.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
            next.0 == kept.0
        });
        self.terms.retain(|term| term.1 != 0.0);
        self
    }

    fn plus(mut self, factor: f64, other: &Self) -> Self {
        self.terms.extend(other.terms.iter().map(|&(index, own)| (index, factor * own)));
        self.constant += factor * other.constant;
        self
    }
}

impl From<f64> for Affine {
    fn from(constant: f64) -> Self {
        Self { terms: Vec::new(), constant }
    }
}

impl From<&Affine> for Affine {
    fn from(expression: &Affine) -> Self {
        expression.clone()
    }
}

impl Sum for Affine {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

macro_rules! arithmetic {
    ($Left:ty) => {
        impl<Right: Into<Affine>> Add<Right> for $Left {
            type Output = Affine;
            fn add(self, right: Right) -> Affine {
                Affine::from(self).plus(1.0, &right.into())
            }
        }

        impl<Right: Into<Affine>> Sub<Right> for $Left {
            type Output = Affine;
            fn sub(self, right: Right) -> Affine {
                Affine::from(self).plus(-1.0, &right.into())
            }
        }

        impl Mul<f64> for $Left {
            type Output = Affine;
            fn mul(self, factor: f64) -> Affine {
                Affine::default().plus(factor, &self)
            }
        }
    };
}
arithmetic!(Affine);
arithmetic!(&Affine);
