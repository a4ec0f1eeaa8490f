//! Costs that vary over space.

use super::{Dual, Linear, Settings, Solution};
use crate::error::Result;

/// [`Dual::evaluate`] for a cost that is not a norm.
pub(super) fn evaluate(
    _dual: &Dual,
    _linear: &Linear,
    _multiplier: Option<f64>,
) -> Result<(f64, f64)> {
    todo!()
}

/// A radius near which the best model comes to ignore the features.
pub(super) fn top_radius(_dual: &Dual) -> Result<f64> {
    todo!()
}

pub(super) fn solve(
    _dual: &Dual,
    _settings: &Settings,
    _start: Option<&Solution>,
) -> Result<Solution> {
    todo!()
}
