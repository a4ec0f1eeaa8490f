//! Faults in finding a model's worst case.

/// A fault in finding a model's worst case.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AdversaryError {
    #[error(
        "the model leans on a direction in which moves are free, so its worst-case loss is infinite; use a cost that charges for every move"
    )]
    Unbounded,
    #[error("the worst-case rows at radius {0} lie too far out to compute; use a smaller radius")]
    TooFar(f64),
}
