//! Linear models that stay right when the data moves.
//!
//! A model is fitted to rows, and then meets rows that are a little different. `wdro` fits it
//! against the worst distribution that the rows can be moved to within a budget:
//!
//! ```text
//! min over w, b of   max over Q within Wasserstein distance r of the rows of   E_Q[ loss(w·x + b, y) ]
//! ```
//!
//! The cost of a move can be [learned from the rows](metric). Every fit under a norm comes with a
//! duality gap that proves how near it is to the optimum, and one that cannot be proved is an error.
//!
//! ```
//! use ndarray::array;
//! use wdro::metric::MetricSdp;
//! use wdro::{Estimator, Order};
//!
//! let x = array![[0.0, 0.1], [0.2, 1.0], [0.1, 2.1], [1.0, 0.0], [1.1, 1.2], [0.9, 2.0]];
//! let y = array![0.0, 0.0, 0.0, 1.0, 1.0, 1.0];
//!
//! let cost = MetricSdp::new().fit(&x, &y)?;
//! let model = Estimator::logistic(cost).order(Order::Two).radius(0.1).fit(&x, &y)?;
//! assert!(model.certificate().is_some_and(|proof| proof.gap < 1e-8));
//! # Ok::<(), wdro::Error>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | fit with a given cost and radius, and no preprocessing | [`Estimator`] |
//! | scale, learn the cost and choose the radius, as `wdro fit` does | [`pipeline::Recipe`] |
//! | choose the radius yourself | [`select::CrossValidation`], [`select::rwpi_radius`], [`RadiusPath`] |
//! | read a file | [`data::Table`] |
//! | write a cost of your own | [`cost::TransportCost`] |
//! | evaluate the dual, or see its conic program | [`solve::Dual`] |
//! | find the worst case for any linear model | [`adversary`] |
//! | wrap any model in prediction sets | [`conformal`] |
//! | reproduce the table of Blanchet et al. | [`experiment`] |

pub mod adversary;
pub mod conformal;
pub mod cost;
pub mod data;
pub mod diagnostics;
pub mod error;
pub mod experiment;
pub mod learn;
pub mod linalg;
#[cfg(feature = "linfa")]
pub mod linfa;
mod loss;
pub mod metric;
mod model;
pub mod pipeline;
pub mod select;
pub mod solve;

pub use cost::Euclidean;
pub use error::{Error, Result};
pub use learn::{Learner, Predictions, Predictor, Sample};
pub use linalg::Matrix;
pub use loss::Loss;
pub use model::{Estimator, LinearModel, RadiusPath};
/// The release of ndarray whose arrays this crate takes.
pub use ndarray;
pub use solve::{Ball, Certificate, Order, Solver};

/// The Rust blocks of the manual run as doctests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident $path:literal),*) => {$(
            #[doc = include_str!($path)]
            mod $name {}
        )*};
    }
    pages!(
        readme "../README.md",
        adversary "../docs/adversary.md",
        conformal "../docs/conformal.md",
        costs "../docs/costs.md",
        files "../docs/files.md",
        mathematics "../docs/mathematics.md",
        metric "../docs/metric.md",
        model_file "../docs/model-file.md"
    );
}
