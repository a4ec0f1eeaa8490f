//! The dual as a conic program, solved by Clarabel.

use super::{Dual, Settings, Solution};
use crate::error::Result;

/// Solves `dual` with Clarabel. `refine` runs our own solver from a given point, and its lower
/// bound is the one that Clarabel's answer is judged against.
pub(super) fn solve(
    _dual: &Dual,
    _settings: &Settings,
    _refine: &mut dyn FnMut(Option<&Solution>) -> Result<Solution>,
) -> Result<Solution> {
    todo!()
}
