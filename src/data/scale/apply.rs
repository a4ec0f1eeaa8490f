//! Scaling rows, a vector register at a time.

use ndarray::Array2;

use super::{Map, Scaler};
use crate::data::limits::{dense_zeros, room_for};
use crate::error::{DataError, Error, Result};
use crate::linalg::simd::{Isa, Lanes, MAX_WIDTH, dispatch};
use crate::linalg::{Matrix, parallel};

/// The cost of scaling one value, in multiply-adds.
pub(super) const fn work(robust: bool) -> usize {
    if robust { 8 } else { 2 }
}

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
        let part_rows = parallel::part_rows(rows, entries * work(ROBUST), 0);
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
                // The kernels let only an overflow come out infinite.
                Error::NotFinite { row, column, value } if value.is_infinite() => {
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
        let (width, maps) = (self.width, &self.maps);
        let mut fault = Lanes::zero(isa);
        for (i, row) in out.chunks_exact_mut(width).enumerate() {
            let mut at = 0;
            while at < width {
                let map = Map {
                    centre: Lanes::load(isa, &maps.centre, at),
                    slope: Lanes::load(isa, &maps.slope, at),
                    mean: Lanes::load(isa, &maps.mean, at),
                    gain: Lanes::load(isa, &maps.gain, at),
                };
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
            let map = Map {
                centre: Lanes::load(isa, &parts.centre, 0),
                slope: Lanes::load(isa, &parts.slope, 0),
                mean: Lanes::load(isa, &parts.mean, 0),
                gain: Lanes::load(isa, &parts.gain, 0),
            };
            checked::<S, ROBUST>(map, Lanes::load_partial(isa, values), &mut fault)
                .store_partial(values);
        }
        fault.sum()
    }
}

/// The scaled values, which are NaN where `x` is not finite. Any such lane spoils `fault`.
#[inline(always)]
fn checked<S: Isa, const ROBUST: bool>(
    map: Map<Lanes<S>>,
    x: Lanes<S>,
    fault: &mut Lanes<S>,
) -> Lanes<S> {
    let scaled = map.apply::<ROBUST>(x) + x * 0.0;
    *fault = *fault + scaled * 0.0;
    scaled
}
