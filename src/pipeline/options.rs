//! The choices in a [`Recipe`](super::Recipe), and the words that name them.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::side_files;
use crate::cost::{LqNorm, Mahalanobis};
use crate::data::Scaling;
use crate::error::{Error, PipelineError, Result};
use crate::metric::Pairs;

/// Which transport cost to use. It applies to the scaled features.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum CostChoice {
    /// `learned`: a Mahalanobis cost from the SDP.
    Learned,
    /// `l2`.
    Euclidean,
    /// `l1`, `linf` or `lp:Q`.
    Norm(LqNorm),
    /// `quadratic`: a Mahalanobis cost learned and measured on Φ(x) = (x, x²).
    Quadratic,
    /// `local`: the linearisation of the quadratic cost at each row.
    Local,
    /// A given Λ. Any other word is read as the path of a CSV file that holds it.
    Matrix(Mahalanobis),
}

impl CostChoice {
    /// Whether pairs of rows teach this cost.
    pub(crate) fn is_learned(&self) -> bool {
        *self == Self::Learned || self.varies()
    }

    pub(super) fn varies(&self) -> bool {
        matches!(self, Self::Quadratic | Self::Local)
    }
}

impl fmt::Display for CostChoice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Learned => f.write_str("learned"),
            Self::Euclidean => f.write_str("l2"),
            Self::Norm(norm) => match norm.exponent() {
                q @ (1.0 | f64::INFINITY) => write!(f, "l{q}"),
                // The norm keeps 1/q, and inverting twice may spoil the last digit.
                q => write!(f, "lp:{}", (q * 1e12).round() / 1e12),
            },
            Self::Quadratic => f.write_str("quadratic"),
            Self::Local => f.write_str("local"),
            Self::Matrix(_) => f.write_str("matrix"),
        }
    }
}

impl FromStr for CostChoice {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        if let Some(Ok(q)) = word.strip_prefix("lp:").map(str::parse) {
            return LqNorm::new(q).map(Self::Norm);
        }
        let norms = [Self::Euclidean, Self::Norm(LqNorm::L1), Self::Norm(LqNorm::LINF)];
        match named(norms.into_iter().chain([Self::Learned, Self::Quadratic, Self::Local]), word) {
            Some(choice) => Ok(choice),
            None if Path::new(word).exists() => side_files::read_cost(word).map(Self::Matrix),
            None => Err(unknown(
                "cost",
                word,
                "learned, l2, l1, linf, lp:Q, quadratic, local, or a CSV file that exists",
            )),
        }
    }
}

/// How to choose the radius.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub enum RadiusChoice {
    /// `cv`: by [cross-validation](crate::select::CrossValidation).
    #[default]
    CrossValidated,
    /// `rwpi`: by [a confidence rule](crate::select::rwpi_radius).
    Rwpi,
    /// This number.
    Fixed(f64),
}

impl fmt::Display for RadiusChoice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::CrossValidated => f.write_str("cv"),
            Self::Rwpi => f.write_str("rwpi"),
            Self::Fixed(radius) => radius.fmt(f),
        }
    }
}

impl FromStr for RadiusChoice {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word {
            "cv" => Ok(Self::CrossValidated),
            "rwpi" => Ok(Self::Rwpi),
            _ => word
                .parse()
                .map(Self::Fixed)
                .map_err(|_| unknown("radius", word, "a number, cv or rwpi")),
        }
    }
}

/// How to choose what flipping a label costs the adversary.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub enum FlipChoice {
    /// `inf`: labels stay as they are.
    #[default]
    Never,
    /// `cv`: by cross-validation, together with the radius.
    CrossValidated,
    /// This number.
    Fixed(f64),
}

impl FlipChoice {
    pub(super) fn fixed(self) -> Option<f64> {
        if let Self::Fixed(cost) = self { Some(cost) } else { None }
    }
}

impl fmt::Display for FlipChoice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Never => f.write_str("inf"),
            Self::CrossValidated => f.write_str("cv"),
            Self::Fixed(cost) => cost.fmt(f),
        }
    }
}

impl FromStr for FlipChoice {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word.parse() {
            Ok(f64::INFINITY) => Ok(Self::Never),
            Ok(cost) => Ok(Self::Fixed(cost)),
            Err(_) if word == "cv" => Ok(Self::CrossValidated),
            Err(_) => Err(unknown("flip cost", word, "a number, inf or cv")),
        }
    }
}

impl fmt::Display for Pairs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::Neighbours(count) => write!(f, "knn:{count}"),
            Self::Listed(pairs) => write!(f, "{} listed", pairs.len()),
        }
    }
}

/// `all`, `knn:K`, or the path of a CSV file whose lines give two rows, counted from one, and
/// `similar` or `dissimilar`.
impl FromStr for Pairs {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word.strip_prefix("knn:").map(str::parse) {
            Some(Ok(count)) => Ok(Self::Neighbours(count)),
            _ if word == "all" => Ok(Self::All),
            _ if Path::new(word).exists() => side_files::read_pairs(word).map(Self::Listed),
            _ => Err(unknown("source of pairs", word, "all, knn:K, or a CSV file that exists")),
        }
    }
}

impl fmt::Display for Scaling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Standard => "standard",
            Self::Robust => "robust",
            Self::None => "none",
        })
    }
}

impl FromStr for Scaling {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        named([Self::Standard, Self::Robust, Self::None], word)
            .ok_or_else(|| unknown("scaling", word, "robust, standard or none"))
    }
}

/// The choice that is displayed as `word`.
pub(super) fn named<T: fmt::Display>(
    choices: impl IntoIterator<Item = T>,
    word: &str,
) -> Option<T> {
    choices.into_iter().find(|choice| choice.to_string() == word)
}

pub(super) fn unknown(what: &'static str, found: &str, choices: &'static str) -> Error {
    PipelineError::UnknownChoice { what, found: found.into(), choices }.into()
}
