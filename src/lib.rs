//! Models that stay right when the data moves.

pub mod conformal;
pub mod cost;
pub mod data;
pub mod error;
pub mod learn;
pub mod linalg;
pub mod metric;

pub use error::{Error, Result};
