//! Scaling rows, a vector register at a time.

use ndarray::Array2;

use super::{Map, Scaler};
use crate::data::room::{dense_zeros, room_for};
use crate::error::{DataError, Error, Result};
use crate::linalg::simd::{Isa, Lanes, MAX_WIDTH, Real, dispatch};
use crate::linalg::{Matrix, parallel};

/// A NaN that stands where a finite value overflowed, to tell that from one in the input.
const OVERFLOW: f64 = f64::from_bits(f64::NAN.to_bits() | 0x0f10);

impl Scaler {
    /// `x` in a storage that can hold its scaled values.
    pub(super) fn storable<'a>(&self, x: Matrix<'a>) -> Result<Matrix<'a>> {
        if self.keeps_zeros || !x.is_sparse() {
            return Ok(x);
        }
        let mut values = dense_zeros(x.rows(), self.width)?;
        for (i, row) in x.iter().enumerate() {
            row.entries().for_each(|(j, value)| values[i * self.width + j] = value);
        }
        Ok(self.dense(x.rows(), values))
    }

    fn dense(&self, rows: usize, values: Vec<f64>) -> Matrix<'static> {
        Array2::from_shape_vec((rows, self.width), values).expect("one value for each cell").into()
    }

    pub(super) fn map_rows<'a, const ROBUST: bool>(
        &self,
        mut x: Matrix<'a>,
        source: Option<&[f64]>,
    ) -> Result<Matrix<'a>> {
        let (rows, entries) = (x.rows(), x.entries());
        if entries == 0 {
            return Ok(x);
        }
        let part_rows = parallel::part_rows(rows, entries * if ROBUST { 8 } else { 2 }, 0);
        let step = part_rows * entries.div_ceil(rows);
        let faults = if let Some(source) = source {
            // Asking first turns a lack of memory into an error. Zeroed memory comes untouched,
            // so that each thread pays for its own pages.
            drop(room_for::<f64>(entries)?);
            let mut values = vec![0.0; entries];
            let faults =
                parallel::map(values.chunks_mut(step).zip(source.chunks(step)), |(out, source)| {
                    dispatch!(|isa| self.scale_dense::<_, ROBUST>(isa, Some(source), out))
                });
            x = self.dense(rows, values);
            faults
        } else {
            let (values, columns) = x.values_mut();
            parallel::map(values.chunks_mut(step).enumerate(), |(part, values)| match columns {
                Some(all) => dispatch!(|isa| self.scale_sparse::<_, ROBUST>(
                    isa,
                    &all[part * step..],
                    values
                )),
                None => dispatch!(|isa| self.scale_dense::<_, ROBUST>(isa, None, values)),
            })
        };
        if faults.iter().any(|fault| fault.is_nan()) {
            x.check_finite().map_err(|fault| match fault {
                Error::NotFinite { row, column, value }
                    if value.to_bits() == OVERFLOW.to_bits() =>
                {
                    DataError::Overflow { row, column }.into()
                }
                fault => fault,
            })?;
        }
        Ok(x)
    }

    /// Scales whole rows from `source`, or in place. Gives NaN if a result is not finite.
    #[inline(always)]
    fn scale_dense<S: Isa, const ROBUST: bool>(
        &self,
        isa: S,
        source: Option<&[f64]>,
        out: &mut [f64],
    ) -> f64 {
        let width = self.width;
        let mut fault = Lanes::zero(isa);
        for (i, row) in out.chunks_exact_mut(width).enumerate() {
            let mut at = 0;
            while at < width {
                let map = self.maps.load(isa, at);
                let from = match source {
                    Some(source) => &source[i * width..][..width],
                    None => &*row,
                };
                if at + S::WIDTH <= width {
                    checked::<S, ROBUST>(map, Lanes::load(isa, from, at), &mut fault)
                        .store(row, at);
                } else {
                    let x = Lanes::load_partial(isa, &from[at..]);
                    checked::<S, ROBUST>(map, x, &mut fault).store_partial(&mut row[at..]);
                }
                at += S::WIDTH;
            }
        }
        fault.sum()
    }

    /// The same for stored entries, by the same arithmetic, so that the bits agree.
    #[inline(always)]
    fn scale_sparse<S: Isa, const ROBUST: bool>(
        &self,
        isa: S,
        columns: &[u32],
        values: &mut [f64],
    ) -> f64 {
        let mut fault = Lanes::zero(isa);
        for (values, columns) in values.chunks_mut(S::WIDTH).zip(columns.chunks(S::WIDTH)) {
            let mut parts = Map::<[f64; MAX_WIDTH]>::default();
            for (k, &column) in columns.iter().enumerate() {
                let Map { centre, slope, mean, gain } = self.map(column as usize);
                (parts.centre[k], parts.slope[k], parts.mean[k], parts.gain[k]) =
                    (centre, slope, mean, gain);
            }
            let map = parts.load(isa, 0);
            checked::<S, ROBUST>(map, Lanes::load_partial(isa, values), &mut fault)
                .store_partial(values);
        }
        fault.sum()
    }
}

/// The scaled values, but `x` itself where that is not finite. Any such lane spoils `fault`.
#[inline(always)]
fn checked<S: Isa, const ROBUST: bool>(
    map: Map<Lanes<S>>,
    x: Lanes<S>,
    fault: &mut Lanes<S>,
) -> Lanes<S> {
    let scaled = map.apply::<ROBUST>(x);
    // One where all is finite, and otherwise NaN.
    let (input, output) = (x * 0.0 + 1.0, scaled * 0.0 + 1.0);
    *fault = input.mul_add(output, *fault);
    input.if_positive(output.if_positive(scaled, x.splat(OVERFLOW)), x)
}
