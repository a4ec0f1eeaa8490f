//! Faults in calibrating or using prediction sets.

/// A fault in calibrating or using prediction sets.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConformalError {}
