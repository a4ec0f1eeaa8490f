//! The miss rate as an exact decimal: in floating point, ⌈(1 − α)(n + 1)⌉ can be off by one.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{ConformalError, Result};

/// The share of rows that a prediction may miss, held exactly as it was typed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Alpha {
    digits: u64,
    places: u32,
}

impl Alpha {
    /// The shortest decimal that rounds to `alpha`, so that 0.1 is one tenth.
    pub fn new(alpha: f64) -> Result<Self> {
        Ok(format!("{alpha:?}").parse()?)
    }

    /// The nearest `f64`.
    pub fn value(self) -> f64 {
        self.digits as f64 / self.denominator() as f64
    }

    /// ⌈(1 − α)(rows + 1)⌉: the place of the threshold among that many rising scores.
    pub fn rank(self, rows: usize) -> usize {
        let total = rows.saturating_add(1);
        total - self.whole_share(total as u64) as usize
    }

    /// The fewest calibration rows that give a finite threshold.
    pub fn rows_needed(self) -> usize {
        let total = self.denominator().div_ceil(self.digits.into());
        usize::try_from(total - 1).unwrap_or(usize::MAX)
    }

    /// How much of the calibration rows' `total` weight may score above the threshold of a row
    /// that counts once. Below zero, no finite threshold will do.
    pub(super) fn spare(self, total: f64) -> f64 {
        if total.fract() == 0.0 && total < 2f64.powi(53) {
            self.whole_share(total as u64 + 1) as f64 - 1.0
        } else {
            self.value() * (total + 1.0) - 1.0
        }
    }

    /// ⌊α·count⌋.
    fn whole_share(self, count: u64) -> u64 {
        (u128::from(self.digits) * u128::from(count) / self.denominator()) as u64
    }

    fn denominator(self) -> u128 {
        10u128.pow(self.places)
    }
}

impl FromStr for Alpha {
    type Err = ConformalError;

    fn from_str(text: &str) -> Result<Self, ConformalError> {
        let invalid = || ConformalError::Alpha(text.into());
        let number = text.trim();
        let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let exponent: i32 = exponent.parse().map_err(|_| invalid())?;
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        let kept = all.trim_end_matches('0');
        let places = kept.len() as i64 - whole.len() as i64 - i64::from(exponent);
        let digits = kept.trim_start_matches('0');
        let decimal = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        if !decimal || places < digits.len() as i64 {
            return Err(invalid());
        }
        if digits.len() > 19 || places > 38 {
            return Err(ConformalError::AlphaDigits(text.into()));
        }
        Ok(Self { digits: digits.parse().map_err(|_| invalid())?, places: places as u32 })
    }
}

impl fmt::Display for Alpha {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "0.{:0places$}", self.digits, places = self.places as usize)
    }
}

impl TryFrom<String> for Alpha {
    type Error = ConformalError;

    fn try_from(text: String) -> Result<Self, ConformalError> {
        text.parse()
    }
}

impl From<Alpha> for String {
    fn from(alpha: Alpha) -> Self {
        alpha.to_string()
    }
}
