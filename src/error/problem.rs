//! Faults in stating or solving a robust problem.

/// A fault in stating or solving a robust problem.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProblemError {
    #[error("unknown loss `{0}`; choose logistic, hinge, squared or quantile:T")]
    UnknownLoss(String),
    #[error("unknown solver `{0}`; choose auto or conic")]
    UnknownSolver(String),
    #[error("the order must be 1 or 2, not `{0}`")]
    UnknownOrder(String),
    #[error("the radius must be finite and not negative, and so must its square; found {0:?}")]
    Radius(f64),
    #[error("the flip cost must be above zero, not {0}")]
    FlipCost(f64),
    #[error("a quantile's level must lie strictly between 0 and 1, not {0}")]
    QuantileLevel(f64),
    #[error("the tolerance must lie between 1e-12 and 0.01, not {0}")]
    Tolerance(f64),
    #[error("the multiplier λ must be finite and not negative, not {0}")]
    Multiplier(f64),
    #[error("a coefficient or intercept is {0}; they must be finite")]
    Coefficient(f64),
    #[error("expected {expected} lists of coefficients, each with an intercept, but found {found}")]
    ScoreCount { expected: usize, found: usize },
    #[error("the cost is for {cost} features but the rows have {features}")]
    CostSize { cost: usize, features: usize },
    #[error("the rows hold one class only; a classifier needs at least two")]
    OneClass,
    #[error("classes must be finite, distinct and rising, and a regression has none; found {0:?}")]
    Classes(Vec<f64>),
    #[error("row {} has the class {label}, which the model does not know", row + 1)]
    UnknownClass { row: usize, label: f64 },
    #[error(
        "the targets take {found} values and the limit is {limit} classes; for a number, use the squared loss"
    )]
    TooManyClasses { found: usize, limit: usize },
    #[error("{what} is {found}, and the limit is {limit}")]
    TooLarge { what: &'static str, found: usize, limit: usize },
    #[error(transparent)]
    NotOffered(#[from] NotOffered),
    #[error(
        "the classes are separable, so at radius 0 the loss has no minimum; any radius above 0 has one"
    )]
    Separable,
    #[error("the features or targets are too large to square; scale them")]
    Overflow,
    #[error(
        "the fit did not converge: its duality gap is {gap:.1e} and must be at most {wanted:.1e}"
    )]
    Unconverged { gap: f64, wanted: f64 },
}

/// A combination that has no meaning, or that no solver here handles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotOffered {
    #[error("the squared loss has an unbounded worst case at order 1; use order 2")]
    UnboundedAtOrderOne,
    #[error("the quantile loss is not offered at order 2; use order 1")]
    QuantileAtOrderTwo,
    #[error("the multinomial loss is not offered at order 2; use order 1")]
    MultinomialAtOrderTwo,
    #[error("the hinge loss is for two classes; use the logistic loss for more")]
    HingeWithManyClasses,
    #[error("a flip cost is for two classes only")]
    FlipsWithoutTwoClasses,
    #[error(
        "a cost that varies over space is offered at order 2 only, so not for the quantile or multinomial loss"
    )]
    VaryingCostAtOrderOne,
}
