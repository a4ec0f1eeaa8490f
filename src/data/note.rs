//! What was done to a file on its way to a matrix, for the user to check.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One thing that reading or encoding did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "note", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's line explains its fields")]
pub enum Note {
    /// So many lines above the table were passed over.
    TitleLines { count: usize },
    /// A row of words under the header of numeric columns was passed over.
    UnitsRow,
    /// A last row that adds up or averages the others was passed over.
    TotalsRow,
    /// The first row was taken as data.
    NoHeader,
    /// Commas within numbers were read as decimal marks.
    DecimalComma,
    /// The first line counted the rows of two classes, and gave them their labels.
    CountedClasses { signal: usize, background: usize },
    /// So many columns were used as the numbers that they hold.
    Numbers { count: usize },
    /// A text column became indicators, for all but its `rare` categories.
    Indicators { column: String, categories: usize, rare: usize },
    /// So many missing values took the training rows' mean.
    Imputed { column: String, count: usize },
    /// So many values were of no category that has an indicator.
    UnseenCategories { column: String, count: usize },
    /// So many LIBSVM entries had an index outside the training file's, and were left out.
    UnseenIndices { count: usize },
    /// A LIBSVM file seems to count its indices from `first`, which the training file did not.
    OtherFirstIndex { first: u32 },
    /// A feature numbers the rows, and gives the label away if they are sorted by it.
    Counter { column: String },
    /// A column is not among the features.
    Unused { column: String, reason: Unused },
}

/// Why a column is not among the features.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unused {
    /// It holds the weights.
    Weights,
    /// The user asked to ignore it.
    Ignored,
    /// It numbers or names the rows.
    Index,
    /// Its texts hardly repeat.
    FreeText,
    /// It has the same text in every row.
    Constant,
    /// It has no values.
    Empty,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let some = |count: &usize, noun: &str| {
            format!("{count} {noun}{}", if *count == 1 { "" } else { "s" })
        };
        // A name must not break the line or steer the terminal.
        let shown = |name: &str| name.replace(char::is_control, " ");
        match self {
            Self::TitleLines { count } => {
                write!(f, "skipped {} above the table", some(count, "line"))
            }
            Self::UnitsRow => write!(f, "skipped a row of units below the header"),
            Self::TotalsRow => write!(f, "skipped a row of totals below the table"),
            Self::NoHeader => write!(f, "no header: columns go by position"),
            Self::DecimalComma => write!(f, "commas in numbers read as decimal marks"),
            Self::CountedClasses { signal, background } => write!(
                f,
                "labels from the first line: {signal} rows of signal, then {background} of background"
            ),
            Self::Numbers { count } => write!(f, "{} used as numbers", some(count, "column")),
            Self::Indicators { column, categories, rare } => {
                write!(f, "{}: text, indicators for {}", shown(column), some(categories, "value"))?;
                if *rare > 0 { write!(f, " and none for {rare} rarer") } else { Ok(()) }
            }
            Self::Imputed { column, count } => {
                let values = some(count, "missing value");
                write!(f, "{}: {values} filled with the training mean", shown(column))
            }
            Self::UnseenCategories { column, count } => {
                let values = some(count, "value");
                write!(f, "{}: {values} not seen in training, treated as missing", shown(column))
            }
            Self::UnseenIndices { count } => {
                write!(f, "left out {} with an index not seen in training", some(count, "value"))
            }
            Self::OtherFirstIndex { first } => write!(
                f,
                "the indices seem to start at {first}, unlike those of the training file; if so, \
                 every feature is shifted by one, and the file must be renumbered"
            ),
            Self::Counter { column } => write!(
                f,
                "{}: counts the rows; unless it is a measurement, drop it with --ignore",
                shown(column)
            ),
            Self::Unused { column, reason } => write!(f, "{}: {reason}", shown(column)),
        }
    }
}

impl fmt::Display for Unused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Weights => "the weights",
            Self::Ignored => "ignored",
            Self::Index => "dropped, as it identifies the rows",
            Self::FreeText => {
                "dropped, as its text hardly repeats (identifiers, dates or free text)"
            }
            Self::Constant => "dropped, as its text is the same in every row",
            Self::Empty => "dropped, as it has no values",
        })
    }
}
