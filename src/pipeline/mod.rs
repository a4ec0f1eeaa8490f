//! From rows as they come to a certified model: encoding, scaling, cost, radius and fit.
//!
//! A [`Recipe`] holds every choice. As a [`Learner`](crate::Learner) it turns numeric rows into a
//! [`Pipeline`]. From a [`Table`](crate::data::Table) it makes a [`TableModel`], which also knows
//! the columns and classes by name, and is what a model file holds. A [`SetRecipe`] adds
//! prediction sets.

mod answer;
mod calibrate;
mod cost;
mod file;
mod fitted;
mod learn;
mod options;
mod outside;
mod recipe;
mod refit;
mod rows;
mod set_recipe;
mod side_files;
mod stress;
mod table;

pub use answer::{Answer, PValues};
pub use cost::FittedCost;
pub use fitted::Pipeline;
pub use options::{CostChoice, FlipChoice, RadiusChoice};
pub use outside::{Outside, Said};
pub use recipe::Recipe;
pub use refit::{Refit, Refitted};
pub use rows::{Lines, TrainingTable};
pub use set_recipe::{SetRecipe, SideColumns, Sides};
pub use table::TableModel;
