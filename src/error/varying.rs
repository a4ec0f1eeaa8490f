//! Faults in solving with a cost that varies over space.

/// A fault in solving with a cost that varies over space.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VaryingError {
    #[error(
        "the cost's matrix at row {} is singular or indefinite, so some move from there is free; make it positive definite, as a finite condition number does",
        row + 1
    )]
    Singular { row: usize },
    #[error(
        "the cost's matrix at row {} is not a finite, symmetric matrix of side {side}",
        row + 1
    )]
    Matrix { row: usize, side: usize },
    #[error(
        "the cost of a move from row {} is {value}; it must be zero for no move, and otherwise a number that is not negative",
        row + 1
    )]
    Value { row: usize, value: f64 },
    #[error("the cost's gradient is NaN on a move from row {}; it must be a number wherever the cost is finite", row + 1)]
    Gradient { row: usize },
    #[error(
        "the worst case is unbounded: row {} gains more than it pays however far it moves; the cost must grow faster than the loss in every direction",
        row + 1
    )]
    Unbounded { row: usize },
    #[error(
        "the search for the worst move of row {} stalled; check that the cost is smooth and that its gradient is right",
        row + 1
    )]
    Stalled { row: usize },
    #[error(
        "the fit did not converge: its loss may still fall by {fall:.1e}, which must be at most {wanted:.1e}"
    )]
    Unconverged { fall: f64, wanted: f64 },
}
