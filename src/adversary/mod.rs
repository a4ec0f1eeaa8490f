//! The worst case for a fitted model.
