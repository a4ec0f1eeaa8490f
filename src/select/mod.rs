//! Folds and the radius.
