//! Faults in the conic solver.

/// A fault in the conic solver.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConicError {
    #[error(
        "this cost has no conic form, which takes a norm or a local metric; use the default solver"
    )]
    NoConicForm,
    #[error(
        "the conic program would have {found} {what}, and the limit is {limit}; use the default solver"
    )]
    TooLarge { what: &'static str, found: usize, limit: usize },
    #[error("the conic program has {expected} variables but the point has {found}")]
    PointSize { expected: usize, found: usize },
    #[error(
        "Clarabel did not converge: its duality gap is {gap:.1e} and must be at most {wanted:.1e}; use the default solver"
    )]
    Unconverged { gap: f64, wanted: f64 },
}
