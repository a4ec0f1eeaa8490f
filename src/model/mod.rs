//! Estimators and fitted linear models, for a given cost and radius. Nothing is scaled here.

mod estimator;
mod fitted;

pub use estimator::{Estimator, RadiusPath};
pub use fitted::LinearModel;
