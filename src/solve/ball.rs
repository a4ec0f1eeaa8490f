//! The distributions that the adversary may choose among.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::cost::{Norm, Structure, TransportCost};
use crate::error::{ProblemError, Result};
use crate::loss::Loss;

/// The power to which distances are raised.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// A move costs its length, so a few rows may go very far.
    One,
    /// A move costs its squared length, as in Blanchet et al.
    Two,
}

impl Order {
    /// Order 2, unless the loss with this many classes is offered at order 1 only.
    pub(crate) fn default_for(loss: Loss, classes: usize) -> Self {
        if loss.shape().tau_limit > 0.0 && classes <= 2 { Self::Two } else { Self::One }
    }

    /// The cost of a move of this length.
    pub fn power(self, length: f64) -> f64 {
        match self {
            Self::One => length,
            Self::Two => length * length,
        }
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::One { "1" } else { "2" })
    }
}

impl FromStr for Order {
    type Err = ProblemError;

    fn from_str(name: &str) -> Result<Self, ProblemError> {
        let named = [Self::One, Self::Two].into_iter().find(|order| order.to_string() == name);
        named.ok_or_else(|| ProblemError::UnknownOrder(name.into()))
    }
}

/// Every distribution that the rows can be moved to at an expected cost of at most radiusᵖ,
/// where p is the order.
#[derive(Debug, Clone)]
pub struct Ball {
    /// The distance between feature vectors.
    pub cost: Arc<dyn TransportCost>,
    /// The power to which distances are raised.
    pub order: Order,
    /// The radius. The δ of Blanchet et al. is its square.
    pub radius: f64,
    /// The distance between the two labels, if the adversary may flip them.
    pub flip_cost: Option<f64>,
}

impl Ball {
    /// A ball in which labels stay as they are.
    pub fn new(cost: impl TransportCost + 'static, order: Order, radius: f64) -> Self {
        Self { cost: Arc::new(cost), order, radius, flip_cost: None }
    }

    /// The same ball at another radius.
    pub fn with_radius(&self, radius: f64) -> Self {
        Self { radius, ..self.clone() }
    }

    /// The expected cost that the adversary may spend.
    pub fn budget(&self) -> f64 {
        self.order.power(self.radius)
    }

    /// What flipping a label costs, if the adversary can ever afford it.
    pub(crate) fn flip_price(&self) -> Option<f64> {
        let price = self.flip_cost.map(|cost| self.order.power(cost));
        price.filter(|price| price.is_finite() && self.radius > 0.0)
    }

    /// The norm of moves, unless the cost varies over space.
    pub(crate) fn norm(&self) -> Option<Norm<'_>> {
        match self.cost.structure() {
            Structure::Norm(norm) => Some(norm),
            _ => None,
        }
    }

    /// Refuses numbers that describe no ball around rows of this width.
    pub(crate) fn check(&self, features: usize) -> Result<()> {
        if !(self.radius >= 0.0 && self.budget().is_finite()) {
            return Err(ProblemError::Radius(self.radius).into());
        }
        if let Some(cost) = self.flip_cost.filter(|&cost| cost.is_nan() || cost <= 0.0) {
            return Err(ProblemError::FlipCost(cost).into());
        }
        match self.cost.dimension() {
            Some(cost) if cost != features => Err(ProblemError::CostSize { cost, features }.into()),
            _ => Ok(()),
        }
    }
}
