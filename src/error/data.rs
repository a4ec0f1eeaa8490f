//! Faults in reading, encoding or scaling a file.

use std::path::PathBuf;

use super::Limit;

/// A fault in reading, encoding or scaling a file. Lines count from one, as in an editor.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    #[error("{name}: {fault}")]
    InFile { name: String, fault: Box<DataError> },
    #[error("cannot be read: {0}")]
    Read(std::io::Error),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: std::io::Error },
    #[error("there are no rows of data")]
    Empty,
    #[error("line {line} is not UTF-8 text; save the table as \"CSV UTF-8\"")]
    NotText { line: usize },
    #[error("the quote that opens on line {line} does not close its cell; close it or remove it")]
    OpenQuote { line: usize },
    #[error(
        "line {line} has {found} cell(s) but the table has {expected} columns; mend or remove \
         the line, and put quotes around any text that holds the separator"
    )]
    Ragged { line: usize, expected: usize, found: usize },
    #[error(
        "line {line}: the mark in {text:?} may stand for decimals or thousands; save the file with \
         commas between its cells, decimal points and no thousands separators"
    )]
    AmbiguousMark { line: usize, text: String },
    #[error(
        "line {line}: {text:?} is not a LIBSVM entry, which is index:value with a finite value"
    )]
    SparseEntry { line: usize, text: String },
    #[error("line {line} gives index {index} twice; keep one")]
    RepeatedIndex { line: usize, index: u32 },
    #[error("{found} is past the limit of {} {limit}", limit.value())]
    TooLarge { limit: Limit, found: u64 },
    #[error("out of memory, on asking for {} MB more; use fewer rows or columns", bytes.div_ceil(1 << 20))]
    OutOfMemory { bytes: usize },
    #[error(
        "line {line}, column {} ({name}): {text:?} is not a finite number; correct it, leave it \
         empty if it is missing, or drop the column with --ignore", column + 1
    )]
    BadCell { line: usize, column: usize, name: String, text: String },
    #[error("line {line}, column {} ({name}): expected a finite number but found {text:?}", column + 1)]
    NotNumber { line: usize, column: usize, name: String, text: String },
    #[error("line {line}, column {} ({name}) has no value; fill it in or remove the row", column + 1)]
    MissingValue { line: usize, column: usize, name: String },
    #[error("there is no column {wanted:?}; give a position from 1 to {count} or one of: {known}")]
    NoSuchColumn { wanted: String, count: usize, known: String },
    #[error("the model needs the column {name:?}, but the file has only: {known}")]
    ColumnAbsent { name: String, known: String },
    #[error(
        "the columns cannot be matched by name, and there are {found} where the model was \
         fitted on {expected}, label included; give the same columns in the same order"
    )]
    ColumnCount { expected: usize, found: usize },
    #[error(
        "column {name:?} is given two roles; the label, weights, group and ignored columns must differ"
    )]
    TwoRoles { name: String },
    #[error("no column is left to use as a feature; check the separator, --label and --ignore")]
    NoFeatures,
    #[error("the file has no label column ({name}), which this task needs")]
    NoLabel { name: String },
    #[error(
        "line {line} has no label in column {name:?}; fill it in or remove the row, as labels are never guessed"
    )]
    MissingLabel { line: usize, name: String },
    #[error(
        "the label {name:?} has {distinct} different numbers in {rows} rows, so it looks \
         continuous; use --loss squared for regression, or choose another column with --label"
    )]
    ContinuousLabel { name: String, distinct: usize, rows: usize },
    #[error(
        "the label {name:?} has {distinct} different values in {rows} rows, so it looks like an \
         identifier; choose another column with --label"
    )]
    IdentifierLabel { name: String, distinct: usize, rows: usize },
    #[error(
        "the label {name:?} has one class only, {class:?}; add rows of another class, or choose \
         another column with --label"
    )]
    OneClass { name: String, class: String },
    #[error(
        "line {line}: the label {name:?} is {text:?}, but regression needs a finite number; \
         correct it, or use --loss logistic for classes"
    )]
    TextLabel { line: usize, name: String, text: String },
    #[error("line {line}: the model has no class {text:?}; its classes are: {known}")]
    UnknownClass { line: usize, text: String, known: String },
    #[error("the first line could be a header or a row of data; add a header line above it")]
    HeaderOrData,
    #[error("a LIBSVM file has no named columns; use a delimited file with a header here")]
    NeedsColumns,
    #[error("row {} was asked for, but the table has {rows}", row + 1)]
    NoSuchRow { row: usize, rows: usize },
    #[error("the values of feature {} are too far apart to scale; divide them by a constant", column + 1)]
    Spread { column: usize },
    #[error("row {}, column {} is too large to scale", row + 1, column + 1)]
    Overflow { row: usize, column: usize },
    #[error("the saved encoding of the columns is damaged; fit the model again")]
    DamagedEncoder,
    #[error("the saved scaling is damaged; fit the model again")]
    DamagedScaler,
}
