//! Faults in choosing a radius, or in a saved model.

use std::path::PathBuf;

use super::{DataError, Error};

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
    #[error("the grid of radii needs from 2 to {limit} points, not {found}")]
    GridSize { found: usize, limit: usize },
    #[error(
        "the rwpi radius is offered for least squares, and for two-class logistic regression at order 1 without flips, under a norm; use cv or a number"
    )]
    RwpiNotOffered,
    #[error("unknown {what} `{found}`; choose {choices}")]
    UnknownChoice { what: &'static str, found: String, choices: &'static str },
    #[error("{choice} has no effect unless {unless}; leave it out")]
    NoEffect { choice: &'static str, unless: &'static str },
    #[error(
        "a cost that varies over space cannot be learned from {rows} rows by {columns} columns; use a norm"
    )]
    TooWideToVary { rows: usize, columns: usize },
    #[error(
        "class {name:?} has one row, which leaves none to hold out; add rows, or give the radius"
    )]
    LoneNamedClass { name: String },
    #[error("line {line}: the {what} is {value}; it must be {wanted}")]
    ValueOnLine { line: usize, what: &'static str, value: f64, wanted: &'static str },
    #[error(
        "line {line}: no row of class {name:?} counted in the fit, so the model cannot score it"
    )]
    ClassNotFitted { line: usize, name: String },
    #[error("line {line}: the value of {name:?} is too large to scale; correct it")]
    OverflowOnLine { line: usize, name: String },
    #[error(
        "line {line} is no pair; give two row numbers, counted from 1 below any header, and then similar or dissimilar"
    )]
    PairLine { line: usize },
    #[error("there is a coefficient for {name:?}, but the rows have no such feature")]
    UnknownFeature { name: String },
    #[error(
        "there are {found} coefficients a line for {features} features; name them in a header, or give one for each feature and then the intercept"
    )]
    CoefficientCount { found: usize, features: usize },
    #[error(
        "the worst-case rows lie too far out to be given in the original units; use a smaller radius, or order 2"
    )]
    TooFarToUnscale,
    #[error("the share of rows for calibration must lie strictly between 0 and 1, not {0}")]
    CalibrationShare(f64),
    #[error(
        "rows with weights such as {0} cannot be split at random without voiding the guarantee; \
         write counted rows out, or keep the training rows and the calibration rows in separate files"
    )]
    SplitWithWeights(f64),
    #[error("setting {count} of {rows} rows aside leaves one side with none; add rows")]
    CannotSplit { rows: usize, count: usize },
    #[error("shift-proof sets cannot be used with groups or shift weights; choose one")]
    ShiftWithSides,
    #[error("shift-proof sets need a model and its cost, and predictions alone have neither")]
    ShiftWithoutModel,
    #[error("the method `given` is for a table of scores; choose lac, aps, raps or margin")]
    NoGivenScores,
    #[error("{0} cannot be used with full conformal prediction, CV+ or jackknife+")]
    NotWithRefits(&'static str),
    #[error("p-values need a calibrated model; calibrate it first")]
    NotCalibrated,
    #[error(
        "no column holds predictions; name them prediction (perhaps with spread), lower and upper, probability_CLASS or score_CLASS for each class, or score"
    )]
    NoPredictions,
    #[error("the model's parts disagree on its features or classes")]
    OtherEncoder,
    #[error("this is not a model file; `wdro fit DATA -o MODEL` writes one")]
    NotAModel,
    #[error(
        "the model file has version {found}, and this wdro reads version {known}; upgrade wdro, or fit the model again"
    )]
    ModelVersion { found: u64, known: u64 },
    #[error("the model file is damaged ({0}); fit the model again")]
    DamagedModel(String),
    #[error("{}: {fault}", path.display())]
    InFile { path: PathBuf, fault: Box<Error> },
}

impl Error {
    /// The same fault, said to lie in the file at `path`, unless it names a file already.
    pub fn in_file(self, path: impl Into<PathBuf>) -> Self {
        match self {
            Self::Data(DataError::InFile { .. } | DataError::Write { .. })
            | Self::Pipeline(PipelineError::InFile { .. }) => self,
            _ => PipelineError::InFile { path: path.into(), fault: self.into() }.into(),
        }
    }
}
