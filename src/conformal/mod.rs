//! Sets and intervals that hold the truth with a chosen probability, around any model.
//!
//! A *score* says how badly a target fits a prediction. If n calibration rows and a new row are
//! exchangeable, the new score is at most the k-th smallest of the others, k = ⌈(1 − α)(n + 1)⌉,
//! with probability at least 1 − α. The targets that score no higher are the prediction. That
//! coverage is *marginal*: an average over rows, not a promise for each.
//!
//! ```
//! use wdro::conformal::{Conformal, Forecast, Interval, Regions};
//!
//! let (predicted, observed) = ([1.0, 2.0, 3.0, 4.0], [1.5, 1.0, 3.25, 6.0]);
//! let conformal = Conformal::new("0.4".parse()?);
//! let calibration = conformal.calibrate(&Forecast::values(&predicted), &observed)?;
//! let regions = calibration.predict(&Forecast::values(&[10.0]))?;
//! assert_eq!(regions, Regions::Intervals(vec![Interval::new(9.0, 11.0)]));
//! # Ok::<(), wdro::Error>(())
//! ```
//!
//! | you have | use |
//! |---|---|
//! | bare scores | [`Threshold`] |
//! | predictions for rows that the model has not seen | [`Conformal::calibrate`] |
//! | a linear model, and rows that may shift | [`Conformal::calibrate_for_shift`] |
//! | a learner, and no rows to spare | [`CrossConformal`] or [`FullConformal`] |

mod alpha;
mod calibration;
mod class_score;
mod companion;
mod coverage;
mod cross;
mod fingerprint;
mod forecast;
mod full;
mod guarantee;
mod method;
mod order;
mod regions;
mod screen;
mod shift;
mod split;
mod threshold;
mod value_score;

pub use alpha::Alpha;
pub use calibration::{Calibration, Stratum};
pub use class_score::{Adaptive, ClassScore};
pub use companion::Companion;
pub use coverage::Coverage;
pub use cross::CrossConformal;
pub use fingerprint::Fingerprint;
pub use forecast::Forecast;
pub use full::FullConformal;
pub use guarantee::{CoverageLaw, Guarantee};
pub use method::{Custom, Method};
pub use regions::{Interval, Regions, Sets};
pub use shift::Shift;
pub use split::Conformal;
pub use threshold::Threshold;
pub use value_score::{Estimate, ValueScore};
