//! Faults in a transport cost, or in learning one.

/// A fault in a transport cost, or in learning one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CostError {
    #[error("an ℓq cost needs q from 1 to infinity, not {0}")]
    Exponent(f64),
    #[error("the cost has no features; it needs at least one")]
    Empty,
    #[error("the cost matrix has {rows} rows and {columns} columns; it must be square")]
    NotSquare { rows: usize, columns: usize },
    #[error("row {}, column {} of the cost matrix is {value}; entries must be finite", row + 1, column + 1)]
    Entry { row: usize, column: usize, value: f64 },
    #[error(
        "the cost matrix is not symmetric: row {}, column {} is {value}, and its mirror image is {mirror}",
        row + 1, column + 1
    )]
    Asymmetric { row: usize, column: usize, value: f64, mirror: f64 },
    #[error(
        "the cost matrix has the negative eigenvalue {0:e}, so some moves would cost less than nothing; it must be positive semidefinite"
    )]
    Indefinite(f64),
    #[error("a cost's factor has the eigenvalue {0:e}; each must be 0 or from 1e-150 to 1e150")]
    Root(f64),
    #[error("a cost's factor has {axes} axes but {roots} eigenvalues")]
    AxisCount { axes: usize, roots: usize },
    #[error(
        "axis {} of a cost's factor is wrong: axes must have the same size and unit length, and be at right angles",
        axis + 1
    )]
    Axis { axis: usize },
    #[error("a full cost matrix of side {side} is past the limit of {limit}; use fewer features")]
    MatrixSize { side: usize, limit: usize },
    #[error("the feature map gives {features} features, but the cost matrix has side {side}")]
    MapSize { features: usize, side: usize },
    #[error(
        "a local cost on {width} features needs a matrix of at least that rank, not {rank}; learn it with a finite condition number"
    )]
    LocalRank { width: usize, rank: usize },
    #[error("the eigenvalues of a matrix of side {side} did not converge; scale the features")]
    Eigenvalues { side: usize },
    #[error("the largest condition number must be from 1 to {limit:e}, or infinite, not {value}")]
    Condition { value: f64, limit: f64 },
    #[error("the number of neighbours must be from 1 to {limit}, not {count}")]
    NeighbourCount { count: usize, limit: usize },
    #[error("the distance between similar targets must be finite and not negative, not {0}")]
    Tolerance(f64),
    #[error("pair {} names row {}, but there are {rows} rows", pair + 1, row.saturating_add(1))]
    PairRow { pair: usize, row: usize, rows: usize },
    #[error("no listed pair with weight is similar; a cost is learned from both kinds")]
    NoSimilarPair,
    #[error(
        "no two different rows make a dissimilar pair, so no cost can be learned; give rows with different targets, or use a fixed cost, such as l2"
    )]
    NoDissimilarPair,
    #[error(
        "{rows} rows have {classes} different targets, too many to be classes; for regression, count near targets as similar"
    )]
    NotClasses { rows: usize, classes: usize },
    #[error(
        "cannot learn a cost from {rows} rows by {columns} columns: the smaller must be at most {side}, and with more columns than rows their product at most {cells}; use a fixed cost"
    )]
    TooLarge { rows: usize, columns: usize, side: usize, cells: usize },
    #[error("the squares of the features overflow; scale the features")]
    Overflow,
    #[error(
        "learning the cost stopped at the ratio {ratio} with a gap of {gap:e}; lower the condition number"
    )]
    Unconverged { ratio: f64, gap: f64 },
}
