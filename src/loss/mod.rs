//! Each loss as a function of one number, a row's *deficit*.
//!
//! The deficit e is minus the margin for two classes, and target minus prediction for
//! regression. Flipping a label negates it. At order 2 the adversary adds to it at a quadratic
//! price, which turns the loss ℓ(e) into
//!
//! ```text
//! φ(e, τ) = max over a of  gain(a) + a·e + a²τ,      gain = −ℓ*,
//! ```
//!
//! and moves the deficit by 2τa. The best a is the *slope* of the row.

mod hinge;
mod logistic;
mod quantile;
pub(crate) mod softmax;
mod squared;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub(crate) use hinge::Hinge;
pub(crate) use logistic::Logistic;
pub(crate) use quantile::Quantile;
pub(crate) use squared::Squared;

use crate::error::ProblemError;
use crate::linalg::simd::{Isa, Lanes, Real, dispatch};

/// What a model pays for a prediction.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Loss {
    /// Cross-entropy: logistic regression, which is multinomial past two classes.
    #[default]
    Logistic,
    /// The loss of a support vector machine, for two classes.
    Hinge,
    /// The squared error.
    Squared,
    /// The pinball loss, which fits the given quantile of the target.
    Quantile(f64),
}

/// Runs the expression with the name bound to the [`DeficitLoss`] behind a [`Loss`].
macro_rules! with_loss {
    ($loss:expr, |$name:ident| $body:expr) => {{
        use $crate::loss::{self, Loss};
        match $loss {
            Loss::Logistic => with_loss!(@ $name = loss::Logistic, $body),
            Loss::Hinge => with_loss!(@ $name = loss::Hinge, $body),
            Loss::Squared => with_loss!(@ $name = loss::Squared, $body),
            Loss::Quantile(level) => with_loss!(@ $name = loss::Quantile(level), $body),
        }
    }};
    (@ $name:ident = $value:expr, $body:expr) => {{
        let $name = $value;
        $body
    }};
}
pub(crate) use with_loss;

impl Loss {
    /// Whether the targets are classes.
    pub fn classifies(self) -> bool {
        self.shape().classifies
    }

    /// Whether a model of this loss estimates the probability of each class.
    pub fn gives_probabilities(self) -> bool {
        self == Self::Logistic
    }

    pub(crate) fn shape(self) -> Shape {
        with_loss!(self, |loss| loss.shape())
    }

    /// [`DeficitLoss::plain`] of one row.
    pub(crate) fn plain(self, deficit: f64) -> Response<f64> {
        with_loss!(self, |loss| loss.plain(deficit))
    }

    /// The value, slope and curvature of the plain loss at each deficit.
    pub(crate) fn plain_rows(self, deficits: &[f64]) -> [Vec<f64>; 3] {
        let mut out = [(); 3].map(|()| vec![0.0; deficits.len()]);
        with_loss!(self, |loss| dispatch!(|isa| plain_lanes(isa, loss, deficits, &mut out)));
        out
    }

    /// [`DeficitLoss::worst`] of one row.
    pub(crate) fn worst(self, deficit: f64, tau: f64) -> Response<f64> {
        with_loss!(self, |loss| loss.worst(deficit, tau))
    }
}

#[inline(always)]
fn plain_lanes<S: Isa>(isa: S, loss: impl DeficitLoss, deficits: &[f64], out: &mut [Vec<f64>; 3]) {
    for at in (0..deficits.len()).step_by(S::WIDTH) {
        let Response { value, slope, curvature } =
            loss.plain(Lanes::load_partial(isa, &deficits[at..]));
        for (lanes, out) in [value, slope, curvature].into_iter().zip(&mut *out) {
            lanes.store_partial(&mut out[at..]);
        }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Logistic => f.write_str("logistic"),
            Self::Hinge => f.write_str("hinge"),
            Self::Squared => f.write_str("squared"),
            Self::Quantile(level) => write!(f, "quantile:{level}"),
        }
    }
}

impl FromStr for Loss {
    type Err = ProblemError;

    fn from_str(name: &str) -> Result<Self, ProblemError> {
        let quantile = name.strip_prefix("quantile:").and_then(|level| level.parse().ok());
        let mut plain = [Self::Logistic, Self::Hinge, Self::Squared].into_iter();
        let loss =
            quantile.map(Self::Quantile).or_else(|| plain.find(|loss| loss.to_string() == name));
        loss.ok_or_else(|| ProblemError::UnknownLoss(name.into()))
    }
}

/// A loss, or its worst case, at one deficit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Response<R> {
    pub value: R,
    /// The derivative in the deficit; on a kink, the upper one. The derivative in τ is its square.
    pub slope: R,
    /// The derivative of the slope in the deficit.
    pub curvature: R,
}

/// What a solver needs to know about a loss before it sees a row.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape {
    pub classifies: bool,
    /// The largest slope. Order 1 is unbounded unless this is finite.
    pub steepness: f64,
    /// Order 2 is offered for τ below this.
    pub tau_limit: f64,
    /// The largest relative change in the curvature when the deficit moves by one.
    pub drift: f64,
    pub kink: Option<Kink>,
}

/// A crease in φ where e + τ + `shift` = 0, about which its slopes mirror each other.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Kink {
    pub shift: f64,
    /// The mean of the slopes at equal distances on either side.
    pub middle: f64,
    /// There is no crease while τ is below this.
    pub from_tau: f64,
}

/// A convex loss of the deficit. Its methods run on one row or on a register of them.
pub(crate) trait DeficitLoss: Copy + Send + Sync {
    fn shape(self) -> Shape;

    /// ℓ(e).
    fn plain<R: Real>(self, deficit: R) -> Response<R>;

    /// φ(e, τ).
    fn worst<R: Real>(self, deficit: R, tau: R) -> Response<R>;

    /// φ(e, τ) for rows that share τ, by the cheaper [`Self::plain`] if that is zero.
    #[inline(always)]
    fn respond<R: Real>(self, deficit: R, tau: f64) -> Response<R> {
        if tau == 0.0 { self.plain(deficit) } else { self.worst(deficit, deficit.splat(tau)) }
    }

    /// −ℓ*(a): the intercept of the tangent with slope a.
    fn gain<R: Real>(self, slope: R) -> R;

    /// The best constant score for these targets, which are ±1 for classes, and their masses.
    fn best_constant(self, targets: &[f64], masses: &[f64]) -> f64;
}
