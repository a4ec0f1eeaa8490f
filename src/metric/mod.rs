//! Learning a transport cost under which similar rows are close and dissimilar ones far apart.
//!
//! Let S and D be the sums of (xᵢ − xⱼ)(xᵢ − xⱼ)ᵀ over similar and over dissimilar pairs.
//! [`MetricSdp`] solves the semidefinite program
//!
//! ```text
//! minimise tr(ΛS)   subject to   tr(ΛD) ≥ 1,   tI ⪯ Λ ⪯ c·tI for some t ≥ 0
//! ```
//!
//! where c is the largest condition number. At c = 1 the cost is Euclidean. At c = ∞ this is the
//! program of Blanchet, Kang, Zhang and Murthy, whose solution has rank one.

mod all_pairs;
mod bounded;
mod learner;
mod neighbours;
mod pairs;
#[cfg(feature = "psd-cone")]
mod psd_cone;
mod rank_one;
mod rows;
mod scatter;
mod span;

pub use learner::{LearnedMetric, MetricSdp};
pub use pairs::{Pair, Pairs, Similarity};
