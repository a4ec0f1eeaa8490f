//! The adversary of a fitted model, checked with nothing but the cost and the model's own loss.

mod error_rates;
pub mod problems;
mod rows;
