//! The columns of sparse rows: each is its stored values, and one zero that has the weight of
//! all the other rows.

use std::ops::Range;

use super::fit::{Columns, Pass, terms};
use super::median;
use crate::data::Parsed;
use crate::data::room::filled;
use crate::learn::Sample;
use crate::linalg::parallel;
use crate::linalg::simd::{Isa, Lanes, Real, dispatch};

pub(super) struct Sparse {
    /// Where each column has its zero, which its stored values follow.
    starts: Vec<usize>,
    values: Vec<f64>,
    /// Shares of the total weight.
    masses: Vec<f64>,
}

impl Sparse {
    pub fn new(sample: &Sample<'_>) -> Parsed<Self> {
        let (x, unit) = (sample.x(), sample.total_weight().recip());
        let rows = || (0..x.rows()).filter(|&row| sample.weight(row) > 0.0);
        let mut starts = filled(1_usize, x.columns() + 1)?;
        rows().for_each(|row| x.row(row).entries().for_each(|(j, _)| starts[j] += 1));
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end - 1;
        }
        // Filled from the back, each column is left with its first place free.
        let (mut values, mut masses) = (filled(0.0, end)?, filled(0.0, end)?);
        for row in rows() {
            let mass = sample.weight(row) * unit;
            x.row(row).entries().for_each(|(j, value)| {
                (values[starts[j]], masses[starts[j]]) = (value, mass);
                starts[j] -= 1;
            });
        }
        let row_count = rows().count();
        for ends in starts.windows(2).filter(|ends| ends[1] - ends[0] <= row_count) {
            let stored: f64 = masses[ends[0]..ends[1]].iter().sum();
            masses[ends[0]] = (1.0 - stored).max(f64::EPSILON);
        }
        Ok(Self { starts, values, masses })
    }

    fn width(&self) -> usize {
        self.starts.len() - 1
    }

    /// The entries of a column, without the zero if it has no weight.
    #[inline(always)]
    fn span(&self, column: usize) -> Range<usize> {
        let start = self.starts[column];
        start + usize::from(self.masses[start] == 0.0)..self.starts[column + 1]
    }

    #[inline(always)]
    fn sums<S: Isa, const PASS: Pass>(
        &self,
        isa: S,
        column: usize,
        centre: f64,
        slope: f64,
    ) -> (f64, f64) {
        let (zero, span) = (Lanes::zero(isa), self.span(column));
        let (centre, slope) = (zero.splat(centre), zero.splat(slope));
        let (mut first, mut second) = (zero, zero);
        for (x, mass) in
            self.values[span.clone()].chunks(S::WIDTH).zip(self.masses[span].chunks(S::WIDTH))
        {
            let mass = Lanes::load_partial(isa, mass);
            // Lanes past the end stand at the centre, where no term can overflow.
            let x = mass.if_positive(Lanes::load_partial(isa, x), centre);
            let [a, b] = terms::<_, PASS>(x, mass, centre, slope);
            (first, second) = (first + a, second + b);
        }
        (first.sum(), second.sum())
    }
}

impl Columns for Sparse {
    fn members(&self) -> Vec<f64> {
        (0..self.width()).map(|column| self.values[self.span(column).start]).collect()
    }

    fn medians(&self) -> Vec<f64> {
        let mut room = median::Room::default();
        let median = |column: usize| match self.masses[self.starts[column]] > 0.500_001 {
            true => 0.0,
            false => {
                room.weighted(self.span(column).map(|k| (self.values[k], self.masses[k])), 1.0)
            }
        };
        (0..self.width()).map(median).collect()
    }

    fn means<const PASS: Pass>(&self, centre: &[f64], slope: &[f64]) -> [Vec<f64>; 2] {
        let (mut first, mut second) = (vec![0.0; centre.len()], vec![0.0; centre.len()]);
        let step = parallel::part_rows(self.width(), 4 * self.values.len(), 0);
        let parts = first.chunks_mut(step).zip(second.chunks_mut(step));
        parallel::map(
            parallel::ranges(0..self.width(), step).zip(parts),
            |(columns, (first, second))| {
                dispatch!(|isa| for (k, j) in columns.enumerate() {
                    (first[k], second[k]) = self.sums::<_, PASS>(isa, j, centre[j], slope[j]);
                })
            },
        );
        [first, second]
    }
}
