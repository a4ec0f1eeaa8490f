//! The rows of the table, each a recipe.

use std::str::FromStr;

use crate::cost::LqNorm;
use crate::data::Scaling;
use crate::error::{Error, Result};
use crate::metric::Pairs;
use crate::pipeline::{CostChoice, Recipe};
use crate::solve::Order;

const FOLDS: usize = 5;
const NEIGHBOURS: usize = 5;
const MAX_CONDITION: f64 = 4.0;

/// A way to fit logistic regression.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// `LR`: no penalty.
    Unpenalised,
    /// `LRL1`: an ℓ1 penalty, which is order 1 with the ℓ∞ cost.
    Lasso,
    /// `DRO-L`: order 2 with the cost from the SDP.
    Learned,
    /// `DRO-NL`: order 2 with the cost from the SDP on the features and their squares.
    Quadratic,
    /// `Euclidean`: DRO-L with the Euclidean cost.
    Euclidean,
    /// `rank-one`: DRO-L with no bound on the condition number, as the SDP is published.
    RankOne,
    /// `default-l2`: the default recipe with the Euclidean cost.
    DefaultEuclidean,
    /// `default`: the default recipe.
    Default,
}

impl Method {
    /// The paper's methods, and then ours.
    pub const ALL: [Self; 8] = [
        Self::Unpenalised,
        Self::Lasso,
        Self::Learned,
        Self::Quadratic,
        Self::Euclidean,
        Self::RankOne,
        Self::DefaultEuclidean,
        Self::Default,
    ];

    /// Its name in the table.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unpenalised => "LR",
            Self::Lasso => "LRL1",
            Self::Learned => "DRO-L",
            Self::Quadratic => "DRO-NL",
            Self::Euclidean => "Euclidean",
            Self::RankOne => "rank-one",
            Self::DefaultEuclidean => "default-l2",
            Self::Default => "default",
        }
    }

    /// The method that differs from this one only in having the Euclidean cost for a learned one.
    pub fn euclidean_twin(self) -> Option<Self> {
        match self {
            Self::Learned | Self::Quadratic | Self::RankOne => Some(Self::Euclidean),
            Self::Default => Some(Self::DefaultEuclidean),
            _ => None,
        }
    }

    /// Its recipe, where `scaling` is that of all but the two default ones. LR has none, since
    /// on separable rows it has no optimum to certify.
    pub fn recipe(self, scaling: Scaling) -> Option<Recipe> {
        let fixed = |cost, order| Recipe {
            cost: Some(cost),
            order: Some(order),
            scale: Some(scaling),
            folds: Some(FOLDS),
            ..Recipe::default()
        };
        let learned = |cost, max_condition| Recipe {
            pairs: Some(Pairs::Neighbours(NEIGHBOURS)),
            max_condition: Some(max_condition),
            ..fixed(cost, Order::Two)
        };
        Some(match self {
            Self::Unpenalised => return None,
            Self::Lasso => fixed(CostChoice::Norm(LqNorm::LINF), Order::One),
            Self::Learned => learned(CostChoice::Learned, MAX_CONDITION),
            Self::Quadratic => learned(CostChoice::Quadratic, MAX_CONDITION),
            Self::Euclidean => fixed(CostChoice::Euclidean, Order::Two),
            Self::RankOne => learned(CostChoice::Learned, f64::INFINITY),
            Self::DefaultEuclidean => {
                Recipe { cost: Some(CostChoice::Euclidean), ..Recipe::default() }
            }
            Self::Default => Recipe::default(),
        })
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        super::by_name("method", &Self::ALL, Self::name, word)
    }
}
