//! Faults in calibrating or using prediction sets.

/// A fault in calibrating or using prediction sets.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConformalError {
    #[error("alpha must be a decimal strictly between 0 and 1, such as 0.1, not `{0}`")]
    Alpha(String),
    #[error("alpha `{0}` is past the limit of 19 significant digits and 38 decimal places")]
    AlphaDigits(String),
    #[error(
        "unknown conformal method `{0}`; choose residual, studentised or quantile for numbers, and lac, aps, raps, margin or given for classes"
    )]
    UnknownMethod(String),
    #[error("the penalty of RAPS must be finite and not negative, not {0}")]
    Penalty(f64),
    #[error("the {what} must lie strictly between 0 and 1, not {value}")]
    Share { what: &'static str, value: f64 },
    #[error("there are {rows} rows but {found} {what}")]
    Count { what: &'static str, rows: usize, found: usize },
    #[error("the {what} of row {} is {value:?}; it must be {wanted}", row + 1)]
    Value { what: &'static str, row: usize, value: f64, wanted: &'static str },
    #[error("the score of row {} is NaN; scores must be numbers", row + 1)]
    NanScore { row: usize },
    #[error("{columns} columns need as many finite, distinct and rising classes, not {labels:?}")]
    Labels { labels: Vec<f64>, columns: usize },
    #[error("the predictions are for the classes {found:?}, but {expected:?} were expected")]
    OtherClasses { expected: Vec<f64>, found: Vec<f64> },
    #[error("{user} needs {what}")]
    Needs { user: String, what: &'static str },
    #[error("the calibration was made without {0}; calibrate with them, or leave them out")]
    NotCalibratedWith(&'static str),
    #[error("{what} cannot be used with {with}")]
    NotOffered { what: String, with: &'static str },
    #[error("shift-proof sets need a cost that is a norm; this model's cost varies over space")]
    ShiftWithoutNorm,
    #[error(
        "the model depends on a direction in which its cost lets rows move for free, so no set survives a shift"
    )]
    FreeShift,
    #[error(
        "{shared} of these {rows} rows were used to fit the model, which voids the guarantee; calibrate on other rows"
    )]
    TrainingRows { shared: usize, rows: usize },
    #[error("the calibration is damaged: {0}")]
    Damaged(&'static str),
}
