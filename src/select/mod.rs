//! Choosing the radius from the rows: folds, cross-validation, and a rule that needs neither.

mod curve;
mod folds;
mod prior;
mod quality;
mod rwpi;
mod validate;

pub use curve::{Curve, CurvePoint};
pub use folds::{Folds, Strata};
pub use quality::Quality;
pub use rwpi::rwpi_radius;
pub use validate::{CrossValidation, Trial};
