//! Each column's map, from its values laid side by side.
//!
//! A sparse column is its stored values and one zero with the weight of all the other rows.

use std::ops::Range;

use super::Map;
use super::apply::work;
use super::median::Medians;
use crate::data::limits::filled;
use crate::error::Result;
use crate::learn::Sample;
use crate::linalg::parallel;
use crate::linalg::simd::{Isa, Lanes, MAX_WIDTH, Real, dispatch};

pub(super) fn maps<const ROBUST: bool>(sample: &Sample<'_>) -> Result<Map<Vec<f64>>> {
    let x = sample.x();
    let parts = match x.as_dense() {
        Some(values) => dense::<ROBUST>(sample, values)?,
        None => sparse::<ROBUST>(sample)?,
    };
    // NaN shows in the map of its column, unless its row has no weight.
    if sample.weights().is_some() || parts.iter().flatten().any(|map| map.gain.is_nan()) {
        x.check_finite()?;
    }
    let gather = |pick: fn(&Map<f64>) -> f64| -> Result<Vec<f64>> {
        let mut all = filled(0.0, x.columns().next_multiple_of(MAX_WIDTH))?;
        all.iter_mut().zip(parts.iter().flatten()).for_each(|(value, map)| *value = pick(map));
        Ok(all)
    };
    let (centre, slope) = (gather(|map| map.centre)?, gather(|map| map.slope)?);
    Ok(Map { centre, slope, mean: gather(|map| map.mean)?, gain: gather(|map| map.gain)? })
}

/// The columns in parts for the threads.
fn column_parts(sample: &Sample<'_>, robust: bool) -> impl Iterator<Item = Range<usize>> {
    let x = sample.x();
    let step = parallel::part_rows(x.columns(), x.entries() * 2 * work(robust), 0);
    parallel::ranges(0..x.columns(), step)
}

fn dense<const ROBUST: bool>(sample: &Sample<'_>, values: &[f64]) -> Result<Vec<Vec<Map<f64>>>> {
    let width = sample.x().columns();
    let has_weight = |&row: &usize| sample.weight(row) > 0.0;
    let weights: Option<Vec<f64>> =
        sample.weights().map(|all| all.iter().copied().filter(|&weight| weight > 0.0).collect());
    let rows = weights.as_ref().map_or(sample.rows(), Vec::len);
    let total = sample.total_weight();
    // A few columns at a time use most of each cache line, and little memory beside the matrix.
    let group = if values.len() < 1 << 16 { MAX_WIDTH } else { (width / 8).clamp(1, 4) };

    let part = |columns: Range<usize>| {
        let mut buffer = filled(0.0, group.min(columns.len()) * rows)?;
        let (mut maps, mut medians) = (Vec::with_capacity(columns.len()), Medians::default());
        for columns in parallel::ranges(columns, group) {
            for (i, row) in (0..sample.rows()).filter(has_weight).enumerate() {
                for (k, &value) in values[row * width..][columns.clone()].iter().enumerate() {
                    buffer[k * rows + i] = value;
                }
            }
            for values in buffer.chunks(rows).take(columns.len()) {
                let column = Column { values, weights: weights.as_deref(), total };
                maps.push(dispatch!(|isa| column.map::<_, ROBUST>(isa, &mut medians, false)));
            }
        }
        Ok(maps)
    };
    parallel::map(column_parts(sample, ROBUST), part).into_iter().collect()
}

fn sparse<const ROBUST: bool>(sample: &Sample<'_>) -> Result<Vec<Vec<Map<f64>>>> {
    let x = sample.x();
    let rows = || (0..x.rows()).filter(|&row| sample.weight(row) > 0.0);
    // Column j fills starts[j]..starts[j + 1] from the back, which leaves its zero in front.
    let mut starts = filled(1_usize, x.columns() + 1)?;
    rows().for_each(|row| x.row(row).entries().for_each(|(j, _)| starts[j] += 1));
    let mut end = 0;
    for start in &mut starts {
        end += *start;
        *start = end;
    }
    let (mut values, mut weights) = (filled(0.0, end)?, filled(0.0, end)?);
    for row in rows() {
        for (j, value) in x.row(row).entries() {
            starts[j] -= 1;
            (values[starts[j]], weights[starts[j]]) = (value, sample.weight(row));
        }
    }
    starts.iter_mut().for_each(|start| *start -= 1);

    let (row_count, total) = (rows().count(), sample.total_weight());
    for ends in starts.windows(2).filter(|ends| ends[1] - ends[0] <= row_count) {
        let stored: f64 = weights[ends[0]..ends[1]].iter().sum();
        weights[ends[0]] = (total - stored).max(total * f64::EPSILON);
    }
    Ok(parallel::map(column_parts(sample, ROBUST), |columns| {
        let mut medians = Medians::default();
        let map = |j: usize| {
            let span = starts[j] + usize::from(weights[starts[j]] == 0.0)..starts[j + 1];
            let column =
                Column { values: &values[span.clone()], weights: Some(&weights[span]), total };
            dispatch!(|isa| column.map::<_, ROBUST>(isa, &mut medians, true))
        };
        columns.map(map).collect()
    }))
}

/// At least one value, each with a weight above zero.
#[derive(Clone, Copy)]
struct Column<'a> {
    values: &'a [f64],
    weights: Option<&'a [f64]>,
    total: f64,
}

impl Column<'_> {
    /// The column's map. Its gain is NaN if a value is not finite.
    #[inline(always)]
    fn map<S: Isa, const ROBUST: bool>(
        self,
        isa: S,
        medians: &mut Medians,
        keep_zero: bool,
    ) -> Map<f64> {
        let centre = if ROBUST {
            medians.find(self.values, self.weights, self.total)
        } else {
            // Measured from one of its values, a constant column's mean is exact.
            self.values[0] + 2.0 * self.half_deviations(isa, self.values[0])[0]
        };
        let spread = 2.0 * self.half_deviations(isa, centre)[1];
        if spread.is_nan() || spread < f64::MIN_POSITIVE {
            return Map { centre, slope: 1.0, mean: 0.0, gain: spread * 0.0 };
        }
        // In units of the spread, the squares neither overflow nor cancel.
        let slope = spread.min(1e307).recip();
        let zero = Lanes::zero(isa);
        let map =
            Map { centre: zero.splat(centre), slope: zero.splat(slope), mean: zero, gain: zero };
        let (mut first, mut second) = (zero, zero);
        for at in (0..self.values.len()).step_by(S::WIDTH) {
            let (x, mass) = self.load(isa, at);
            let warped = mass.if_positive(map.warp::<ROBUST>(x), zero);
            first = warped.mul_add(mass, first);
            second = (warped * mass).mul_add(warped, second);
        }
        let mean = first.sum();
        let variance = second.sum() - mean * mean;
        let gain = if variance > 0.0 { variance.sqrt().recip() } else { 0.0 };
        match (keep_zero, ROBUST) {
            (false, _) => Map { centre, slope, mean, gain },
            (true, false) => Map { centre: 0.0, slope: 1.0, mean: 0.0, gain: gain * slope },
            (true, true) => Map { centre, slope, mean: map.warp::<true>(zero).largest(), gain },
        }
    }

    /// Half the means of x − `from` and of |x − `from`|. Halves cannot overflow.
    #[inline(always)]
    fn half_deviations<S: Isa>(self, isa: S, from: f64) -> [f64; 2] {
        let (mut signed, mut absolute) = (Lanes::zero(isa), Lanes::zero(isa));
        for at in (0..self.values.len()).step_by(S::WIDTH) {
            let (x, mass) = self.load(isa, at);
            let deviation = (x * 0.5 - from * 0.5) * mass;
            (signed, absolute) = (signed + deviation, absolute + deviation.abs());
        }
        [signed.sum(), absolute.sum() + signed.sum() * 0.0]
    }

    /// The values from `at` on, and their shares of the weight, which are zero past the end.
    #[inline(always)]
    fn load<S: Isa>(self, isa: S, at: usize) -> (Lanes<S>, Lanes<S>) {
        let (left, unit) = (self.values.len() - at, self.total.recip());
        if left >= S::WIDTH {
            let x = Lanes::load(isa, self.values, at);
            return match self.weights {
                Some(weights) => (x, Lanes::load(isa, weights, at) * unit),
                None => (x, x.splat(unit)),
            };
        }
        let weights = match self.weights {
            Some(weights) => &weights[at..],
            None => &[1.0; MAX_WIDTH][..left],
        };
        (Lanes::load_partial(isa, &self.values[at..]), Lanes::load_partial(isa, weights) * unit)
    }
}
