//! Each column's map, from a few weighted sums over its values.

use super::{Map, warp};
use crate::error::{DataError, Result};
use crate::learn::Sample;
use crate::linalg::simd::{Isa, Lanes, MAX_WIDTH, Real, dispatch};

/// Which two means a pass over the values takes.
pub(super) type Pass = u8;
/// Of x − centre and its size, both halved so that they cannot overflow.
const DEVIATIONS: Pass = 0;
/// Of (x − centre)·slope and its square.
const MOMENTS: Pass = 1;
/// Of the asinh of that and its square.
const WARPED_MOMENTS: Pass = 2;

/// What the values `x`, with these shares of the weight, add to the means of a pass.
#[inline(always)]
pub(super) fn terms<T: Real, const PASS: Pass>(x: T, mass: T, centre: T, slope: T) -> [T; 2] {
    let term = match PASS {
        DEVIATIONS => x * 0.5 - centre * 0.5,
        MOMENTS => warp::<T, false>(x, centre, slope),
        _ => warp::<T, true>(x, centre, slope),
    };
    let share = term * mass;
    [share, if PASS == DEVIATIONS { share.abs() } else { share * term }]
}

/// The rows that have weight, read by column. Vectors are padded to whole registers.
pub(super) trait Columns {
    /// Any one value of each column.
    fn members(&self) -> Vec<f64>;
    fn medians(&self) -> Vec<f64>;
    /// Each column's sums of [`terms`].
    fn means<const PASS: Pass>(&self, centre: &[f64], slope: &[f64]) -> [Vec<f64>; 2];
}

pub(super) fn maps(
    sample: &Sample<'_>,
    columns: &impl Columns,
    robust: bool,
) -> Result<Map<Vec<f64>>> {
    let x = sample.x();
    // Measured from one of its values, a constant column's mean is exact.
    let mut centre = if robust { columns.medians() } else { columns.members() };
    centre.resize(x.columns().next_multiple_of(MAX_WIDTH), 0.0);
    let [offsets, mut slope] = columns.means::<DEVIATIONS>(&centre, &centre);
    // A NaN shows in the sums of its column, unless its row has no weight.
    if sample.weights().is_some() || !offsets.iter().all(|offset| offset.is_finite()) {
        x.check_finite()?;
    }
    if !robust {
        centre.iter_mut().zip(offsets).for_each(|(centre, half)| *centre = *centre + half + half);
    }
    // In units of the spread, the squares neither overflow nor vanish.
    for half in &mut slope {
        *half = if *half < f64::MIN_POSITIVE { 1.0 } else { 0.5 / half.min(1e307) };
    }

    let [mean, mut gain] = match robust {
        true => columns.means::<WARPED_MOMENTS>(&centre, &slope),
        false => columns.means::<MOMENTS>(&centre, &slope),
    };
    for (column, (square, mean)) in gain.iter_mut().zip(&mean).enumerate() {
        let variance = *square - mean * mean;
        if !variance.is_finite() {
            return Err(DataError::Spread { column }.into());
        }
        *square = if variance > 0.0 { variance.sqrt().recip() } else { 0.0 };
    }
    let mut maps = Map { centre, slope, mean, gain };
    match (x.is_sparse(), robust) {
        (true, true) => dispatch!(|isa| maps.subtract_warped_zero(isa)),
        (true, false) => maps.drop_centres(),
        (false, _) => {}
    }
    Ok(maps)
}

impl Map<Vec<f64>> {
    /// Makes zero map to exactly zero, by the arithmetic that will scale the rows.
    #[inline(always)]
    fn subtract_warped_zero<S: Isa>(&mut self, isa: S) {
        for at in (0..self.mean.len()).step_by(S::WIDTH) {
            let Map { centre, slope, .. } = self.load(isa, at);
            warp::<_, true>(Lanes::zero(isa), centre, slope).store(&mut self.mean, at);
        }
    }

    /// Leaves each linear map its gain alone. A constant column keeps its value, for the inverse.
    fn drop_centres(&mut self) {
        for (j, gain) in self.gain.iter_mut().enumerate() {
            *gain *= std::mem::replace(&mut self.slope[j], 1.0);
            self.mean[j] = 0.0;
            if *gain != 0.0 {
                self.centre[j] = 0.0;
            }
        }
    }
}
