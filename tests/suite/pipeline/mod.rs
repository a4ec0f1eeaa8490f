//! Tests.
mod folds;
mod radius;
