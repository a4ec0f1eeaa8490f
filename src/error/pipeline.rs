//! Faults in choosing a radius, or in a saved model.

/// A fault in choosing a radius, or in a saved model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PipelineError {
    #[error("cross-validation needs at least 2 folds, not {0}")]
    FoldCount(usize),
    #[error(
        "class {label} has one row, which leaves none to hold out; add rows, or give the radius"
    )]
    LoneClass { label: f64 },
    #[error("one row cannot be divided into folds; add rows, or give the radius")]
    TooFewRows,
    #[error("the folds were made for {expected} rows, not for these {found}")]
    OtherSample { expected: usize, found: usize },
}
