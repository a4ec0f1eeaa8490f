//! The min-sup dual as a value, its solvers, and the certificate that judges them.
//!
//! By duality, the smallest worst-case loss over a Wasserstein [`Ball`] is
//!
//! ```text
//! min over w, b, λ ≥ 0 of   λ·rᵖ + meanᵢ sup over u of [ loss(u; w, b) − λ·cost(rowᵢ, u) ].
//! ```
//!
//! [`Dual`] holds that problem. It can be evaluated at any point and handed to a [`Solver`].

mod ball;
mod certificate;
mod conic;
mod dual;
mod linear;
mod newton;
mod path;
mod structured;
mod targets;
pub(crate) mod varying;
mod witness;
pub(crate) mod worst_case;

pub use ball::{Ball, Order};
pub use certificate::Certificate;
pub use conic::{Cone, ConicProgram};
pub use dual::Dual;
pub(crate) use dual::check_offered;
pub use linear::Linear;
pub(crate) use path::{Path, Settings};
pub use path::{Solution, Solver};
pub(crate) use targets::Targets;
