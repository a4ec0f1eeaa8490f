//! The feature maps that come with the crate.

use super::FeatureMap;

/// Φ(x) = x, under which an [`Embedded`](super::Embedded) cost is the plain Mahalanobis one.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct IdentityMap;

/// Φ(x) = (x, x²): the features and then their squares, as in Blanchet et al.'s DRO-NL.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Squares;

impl FeatureMap for IdentityMap {
    fn features(&self, width: usize) -> usize {
        width
    }

    fn apply(&self, x: &[f64], features: &mut [f64]) {
        features.iter_mut().zip(x).for_each(|(feature, x)| *feature = *x);
    }

    fn pull_back(&self, _x: &[f64], v: &[f64], out: &mut [f64]) {
        self.apply(v, out);
    }
}

impl FeatureMap for Squares {
    fn features(&self, width: usize) -> usize {
        width.saturating_mul(2)
    }

    fn apply(&self, x: &[f64], features: &mut [f64]) {
        let (linear, squares) = features.split_at_mut(features.len() / 2);
        for ((linear, square), x) in linear.iter_mut().zip(squares).zip(x) {
            (*linear, *square) = (*x, x * x);
        }
    }

    fn pull_back(&self, x: &[f64], v: &[f64], out: &mut [f64]) {
        let (linear, squares) = v.split_at(v.len() / 2);
        for (((out, x), linear), square) in out.iter_mut().zip(x).zip(linear).zip(squares) {
            *out = linear + 2.0 * x * square;
        }
    }
}
