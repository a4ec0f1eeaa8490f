//! Folds, the choice of radius, recipes and the model file.

mod file;
mod folds;
mod radius;
mod recipe;
