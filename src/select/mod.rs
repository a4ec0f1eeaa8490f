//! Choosing the radius from the rows: folds, cross-validation, and a rule that needs neither.

mod distinct;
mod folds;

pub use folds::{Folds, Strata};
