//! Prediction sets.
