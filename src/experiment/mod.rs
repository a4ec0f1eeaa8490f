//! Table 1 of Blanchet, Kang, Zhang and Murthy (arXiv 1705.07152): logistic regression on few
//! rows, scored over many random splits.
//!
//! An [`Experiment`] runs some [`Method`]s on a [`Dataset`], which is one of the paper's
//! [`Benchmark`]s or any table of two classes.
//!
//! ```
//! use wdro::experiment::{Benchmark, Experiment, Method};
//!
//! let dataset = Benchmark::BreastCancer.load(None)?;
//! let methods = vec![Method::Unpenalised, Method::Default];
//! let scores = Experiment { methods, repeats: 4, ..Experiment::default() }.run(&dataset)?;
//! let gain = scores.difference(Method::Default, Method::Unpenalised).unwrap();
//! assert!(gain.test_loss.mean < 0.0);
//! # Ok::<(), wdro::Error>(())
//! ```

mod benchmark;
mod dataset;
#[cfg(feature = "fetch")]
mod fetch;
mod files;
mod method;
mod published;
mod record;
mod run;
mod scores;
mod unpenalised;

pub use benchmark::Benchmark;
pub use dataset::{Dataset, Origin};
#[cfg(feature = "fetch")]
pub use fetch::{UCI, cache_folder};
pub use method::Method;
pub use record::Record;
pub use run::Experiment;
pub use scores::{Cell, Scores, Spread};

use crate::error::{ExperimentError, Result};

/// The one of `all` whose name is `word`, in any case.
fn by_name<T: Copy>(
    what: &'static str,
    all: &[T],
    name: fn(T) -> &'static str,
    word: &str,
) -> Result<T> {
    all.iter().copied().find(|&choice| name(choice).eq_ignore_ascii_case(word)).ok_or_else(|| {
        let choices = all.iter().copied().map(name).collect::<Vec<_>>().join(", ");
        ExperimentError::UnknownName { what, found: word.into(), choices }.into()
    })
}
