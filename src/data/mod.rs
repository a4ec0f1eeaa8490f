//! From the files that people have to the numbers that a fit needs.
//!
//! A [`Table`] is a parsed file. An [`Encoder`] learns from training rows how its columns become
//! features, and a [`Scaler`] puts those on one scale. Both are saved with a model, so that
//! later files are treated alike.
//!
//! ```
//! use wdro::data::{Encoder, Roles, Scaler, Scaling, Table};
//!
//! let table = Table::from_bytes(b"size;colour;ripe\n1,5;green;no\n2,5;red;yes\n?;Red;yes\n")?;
//! let encoder = Encoder::fit(&table, &Roles::default())?;
//! assert_eq!(encoder.feature_names(), ["size", "colour=Red"]);
//!
//! let sample = encoder.sample(table)?;
//! let scaled = Scaler::fit(Scaling::Robust, &sample)?.transform(sample.x())?;
//! assert_eq!((scaled.rows(), sample.y()), (3, &[0.0, 1.0, 1.0][..]));
//! # Ok::<(), wdro::Error>(())
//! ```

mod cells;
mod encode;
mod note;
mod output;
mod read;
mod room;
mod scale;
mod table;
mod text;

pub use crate::error::Limit;
pub use encode::{Encoder, LabelKind, Roles};
pub use note::{Note, Unused};
pub use output::{csv_cell, write_atomically};
pub use scale::{Scaler, Scaling};
pub use table::{Column, Table};
pub(crate) use text::fold_name;

/// The result of a step that can only fail over the data.
type Parsed<T> = Result<T, crate::error::DataError>;
