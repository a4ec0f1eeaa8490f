//! Putting features on one scale, so that a transport cost does not depend on their units.
//!
//! Each column goes through x ↦ (g((x − centre)·slope) − mean)·gain, where g is asinh for robust
//! scaling and the identity otherwise.

mod apply;
mod dense;
mod fit;
mod median;
mod sparse;

use serde::{Deserialize, Serialize};

use self::dense::Dense;
use self::sparse::Sparse;
use crate::error::{DataError, Result};
use crate::learn::Sample;
use crate::linalg::simd::{Isa, Lanes, MAX_WIDTH, Real};
use crate::linalg::{Matrix, parallel};

/// How features are scaled. A constant column becomes exactly 0, unless nothing is scaled.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scaling {
    /// z-scores, with divisor n.
    Standard,
    /// z-scores of asinh((x − median) / mean absolute deviation), which tames long tails.
    #[default]
    Robust,
    /// The features as they are.
    None,
}

/// A [`Scaling`] fitted to training rows.
///
/// Fitted on sparse rows, it gives f(x) − f(0) in place of f(x), which keeps them sparse; an
/// intercept absorbs the difference. Either way its values do not depend on how later rows are
/// stored, so one that was fitted on dense rows makes sparse ones dense.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Scaler {
    scaling: Scaling,
    width: usize,
    keeps_zeros: bool,
    /// Each part of the columns' maps, padded to whole registers. Empty if nothing is scaled.
    maps: Map<Vec<f64>>,
}

/// The map of one column, of several side by side, or of all.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Map<T> {
    centre: T,
    slope: T,
    mean: T,
    gain: T,
}

/// g((x − centre)·slope).
#[inline(always)]
fn warp<T: Real, const ROBUST: bool>(x: T, centre: T, slope: T) -> T {
    let t = (x - centre) * slope;
    if !ROBUST {
        return t;
    }
    // The cap keeps the square finite.
    let size = t.abs().at_most(1e150);
    let asinh = (size + ((size * size + 1.0).sqrt() - 1.0)).ln_1p();
    (-t).if_positive(-asinh, asinh)
}

impl<T: Real> Map<T> {
    #[inline(always)]
    fn apply<const ROBUST: bool>(self, x: T) -> T {
        // Adding zero turns −0 into 0.
        (warp::<T, ROBUST>(x, self.centre, self.slope) - self.mean) * self.gain + 0.0
    }
}

impl<V: AsRef<[f64]>> Map<V> {
    /// The maps of a register of columns, from `at` on.
    #[inline(always)]
    fn load<S: Isa>(&self, isa: S, at: usize) -> Map<Lanes<S>> {
        Map {
            centre: Lanes::load(isa, self.centre.as_ref(), at),
            slope: Lanes::load(isa, self.slope.as_ref(), at),
            mean: Lanes::load(isa, self.mean.as_ref(), at),
            gain: Lanes::load(isa, self.gain.as_ref(), at),
        }
    }
}

impl Scaler {
    /// Fits `scaling` to the rows of `sample`, with their weights.
    pub fn fit(scaling: Scaling, sample: &Sample<'_>) -> Result<Self> {
        let (width, keeps_zeros) = (sample.x().columns(), sample.x().is_sparse());
        let robust = scaling == Scaling::Robust;
        let work = sample.x().pass_work();
        let maps = match sample.x().as_dense() {
            _ if scaling == Scaling::None => return Ok(Self::identity(width)),
            Some(values) => {
                parallel::enter(work, || fit::maps(sample, &Dense::new(sample, values), robust))?
            }
            None => parallel::enter(work, || fit::maps(sample, &Sparse::new(sample)?, robust))?,
        };
        Ok(Self { scaling, width, keeps_zeros, maps })
    }

    /// The scaler that leaves `width` features as they are.
    pub fn identity(width: usize) -> Self {
        Self { scaling: Scaling::None, width, keeps_zeros: true, maps: Map::default() }
    }

    /// The kind of scaling.
    pub fn scaling(&self) -> Scaling {
        self.scaling
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The scaled rows, in one copy, or in none if nothing is scaled.
    pub fn transform<'a>(&self, x: &'a Matrix<'_>) -> Result<Matrix<'a>> {
        self.scale(x.view(), x.as_dense())
    }

    /// The scaled rows, in the memory of `x` if it owns its values.
    pub fn transform_in_place<'a>(&self, x: Matrix<'a>) -> Result<Matrix<'a>> {
        self.scale(x, None)
    }

    /// The same targets and weights beside the [`transform`](Self::transform) of the features.
    pub fn transform_sample<'a>(&self, sample: &'a Sample<'_>) -> Result<Sample<'a>> {
        Ok(sample.with_features(self.transform(sample.x())?))
    }

    /// The same sample with its features scaled, in their own memory if it owns them.
    pub fn transform_sample_in_place<'a>(&self, sample: Sample<'a>) -> Result<Sample<'a>> {
        sample.map_features(|x| self.transform_in_place(x))
    }

    /// Scales `x`, into fresh memory if its dense values are given as the `source`.
    fn scale<'a>(&self, x: Matrix<'a>, source: Option<&[f64]>) -> Result<Matrix<'a>> {
        x.check_width(self.width)?;
        match self.scaling {
            Scaling::Standard => self.map_rows::<false>(self.storable(x)?, source),
            Scaling::Robust => self.map_rows::<true>(self.storable(x)?, source),
            Scaling::None => x.check_finite().map(|()| x),
        }
    }

    /// Scaled rows in their original units. A constant column gets its constant back.
    pub fn inverse<'a>(&self, scaled: impl Into<Matrix<'a>>) -> Result<Matrix<'a>> {
        let scaled = scaled.into();
        scaled.check_width(self.width)?;
        scaled.check_finite()?;
        if self.scaling == Scaling::None {
            return Ok(scaled);
        }
        let mut x = self.storable(scaled)?;
        let (values, columns) = x.values_mut();
        for (k, value) in values.iter_mut().enumerate() {
            let map = self.map(columns.map_or_else(|| k % self.width, |all| all[k] as usize));
            let warped = *value / map.gain + map.mean;
            let t = if self.scaling == Scaling::Robust { warped.sinh() } else { warped };
            *value = if map.gain == 0.0 {
                map.centre
            } else if self.keeps_zeros && *value == 0.0 {
                0.0
            } else {
                map.centre + t / map.slope
            };
        }
        x.check_finite()?;
        Ok(x)
    }

    #[inline(always)]
    fn map(&self, column: usize) -> Map<f64> {
        let Map { centre, slope, mean, gain } = &self.maps;
        Map { centre: centre[column], slope: slope[column], mean: mean[column], gain: gain[column] }
    }
}

/// The saved form. It leaves out a part that is the same in every column, as most are when the
/// rows are sparse.
#[derive(Serialize, Deserialize)]
struct Saved {
    scaling: Scaling,
    width: usize,
    keeps_zeros: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    centre: Vec<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    slope: Vec<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    mean: Vec<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    gain: Vec<f64>,
}

impl From<Scaler> for Saved {
    fn from(Scaler { scaling, width, keeps_zeros, maps }: Scaler) -> Self {
        let short = |mut part: Vec<f64>, may_shrink: bool| {
            part.truncate(width);
            if may_shrink && part.iter().all(|value| *value == part[0]) {
                part.truncate(1);
            }
            part
        };
        // The gains stay whole, so that the width cannot promise more than the file holds.
        let (centre, slope) = (short(maps.centre, true), short(maps.slope, true));
        let (mean, gain) = (short(maps.mean, true), short(maps.gain, false));
        Self { scaling, width, keeps_zeros, centre, slope, mean, gain }
    }
}

impl TryFrom<Saved> for Scaler {
    type Error = DataError;

    fn try_from(saved: Saved) -> Result<Self, DataError> {
        let Saved { scaling, width, keeps_zeros, centre, slope, mean, gain } = saved;
        if scaling == Scaling::None && gain.is_empty() {
            return Ok(Self::identity(width));
        }
        if scaling == Scaling::None
            || gain.len() != width
            || slope.iter().any(|&slope| slope <= 0.0)
        {
            return Err(DataError::DamagedScaler);
        }
        let whole = |part: Vec<f64>, padding: f64| {
            let mut part = if let [same] = part[..] { vec![same; width] } else { part };
            if part.len() != width || !part.iter().all(|value| value.is_finite()) {
                return Err(DataError::DamagedScaler);
            }
            part.resize(width.next_multiple_of(MAX_WIDTH), padding);
            Ok(part)
        };
        let (centre, slope, mean, gain) =
            (whole(centre, 0.0)?, whole(slope, 1.0)?, whole(mean, 0.0)?, whole(gain, 0.0)?);
        Ok(Self { scaling, width, keeps_zeros, maps: Map { centre, slope, mean, gain } })
    }
}
