//! From rows as they come to a certified model: encoding, scaling, cost, radius and fit.
//!
//! A [`Recipe`] holds every choice. As a [`Learner`](crate::Learner) it turns numeric rows into a
//! [`Pipeline`]. From a [`Table`](crate::data::Table) it makes a [`TableModel`], which also knows
//! the columns and classes by name, and is what a model file holds.

mod cost;
mod file;
mod fingerprints;
mod fitted;
mod learn;
mod options;
mod recipe;
mod rows;
mod side_files;
mod stress;
mod table;

pub use cost::FittedCost;
pub use fitted::Pipeline;
pub use options::{CostChoice, FlipChoice, RadiusChoice};
pub use recipe::Recipe;
pub use rows::{Lines, TrainingTable};
pub use table::TableModel;
