//! The scores on offer, by name.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Adaptive, ClassScore, ValueScore};
use crate::error::{ConformalError, Result};

/// How a target is scored against a prediction.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// |y − f(x)|. All intervals have the same width.
    Residual,
    /// |y − f(x)| / σ(x). Widths follow the spreads.
    Studentised,
    /// max(low(x) − y, y − high(x)): conformalised quantile regression.
    Quantile,
    /// 1 − p. These "least ambiguous" sets are the smallest on average.
    Lac,
    /// The probability of a class and all likelier ones: APS, or RAPS with a penalty.
    Adaptive(Adaptive),
    /// The log-odds of the strongest rival against a class. Shift-proof sets use it.
    Margin,
    /// The forecast holds each class's score in place of its probability.
    Given,
    /// A score of your own. A calibration that holds one cannot be saved.
    #[serde(skip)]
    Custom(Custom),
}

/// A user's score. Two are equal if one is a clone of the other.
#[derive(Clone)]
pub enum Custom {
    /// For classification.
    Classes(Arc<dyn ClassScore>),
    /// For regression.
    Values(Arc<dyn ValueScore>),
}

impl Method {
    /// Adaptive prediction sets, not randomised.
    pub const APS: Self = Self::Adaptive(Adaptive { penalty: 0.0, free: 0, seed: None });
    /// Regularised adaptive prediction sets, with 0.01 for each class after the likeliest.
    pub const RAPS: Self = Self::Adaptive(Adaptive { penalty: 0.01, free: 1, seed: None });

    /// Your own score for classes.
    pub fn for_classes(score: impl ClassScore + 'static) -> Self {
        Self::Custom(Custom::Classes(Arc::new(score)))
    }

    /// Your own score for numbers.
    pub fn for_values(score: impl ValueScore + 'static) -> Self {
        Self::Custom(Custom::Values(Arc::new(score)))
    }

    /// The randomised form of APS or RAPS, whose sets are smaller. Other methods have none.
    pub fn randomised(self, seed: u64) -> Result<Self> {
        match self {
            Self::Adaptive(plain) => Ok(Self::Adaptive(Adaptive { seed: Some(seed), ..plain })),
            _ => Err(self.not_offered("randomising").into()),
        }
    }

    /// Whether this scores classes rather than numbers.
    pub fn classifies(&self) -> bool {
        self.reads_probabilities() || matches!(self, Self::Given | Self::Custom(Custom::Classes(_)))
    }

    pub(super) fn reads_probabilities(&self) -> bool {
        matches!(self, Self::Lac | Self::Adaptive(_) | Self::Margin)
    }

    /// Whether a set is just the targets that score at most the threshold, and no more.
    pub(super) fn is_tight(&self) -> bool {
        !matches!(self, Self::Adaptive(Adaptive { seed: None, .. }))
    }

    pub(super) fn check(&self) -> Result<(), ConformalError> {
        match *self {
            Self::Adaptive(Adaptive { penalty, .. }) if !(0.0..1e300).contains(&penalty) => {
                Err(ConformalError::Penalty(penalty))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn title(&self) -> String {
        format!("the {self} method")
    }

    pub(super) fn not_offered(&self, with: &'static str) -> ConformalError {
        ConformalError::NotOffered { what: self.title(), with }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Residual => "residual",
            Self::Studentised => "studentised",
            Self::Quantile => "quantile",
            Self::Lac => "lac",
            Self::Adaptive(adaptive) if adaptive.penalty == 0.0 => "aps",
            Self::Adaptive(_) => "raps",
            Self::Margin => "margin",
            Self::Given => "given",
            Self::Custom(_) => "custom",
        })
    }
}

impl FromStr for Method {
    type Err = ConformalError;

    fn from_str(name: &str) -> Result<Self, ConformalError> {
        let numbers = [Self::Residual, Self::Studentised, Self::Quantile];
        let classes = [Self::Lac, Self::APS, Self::RAPS, Self::Margin, Self::Given];
        let named = numbers.into_iter().chain(classes).find(|method| method.to_string() == name);
        named.ok_or_else(|| ConformalError::UnknownMethod(name.into()))
    }
}

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Classes(a), Self::Classes(b)) => Arc::ptr_eq(a, b),
            (Self::Values(a), Self::Values(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if matches!(self, Self::Classes(_)) { "Classes(..)" } else { "Values(..)" })
    }
}
