//! The columns of dense rows. Each pass goes along the rows, as they lie in memory.

use std::ops::Range;

use super::fit::{Columns, Pass, terms};
use super::median::{self, Bracket};
use crate::learn::Sample;
use crate::linalg::parallel;
use crate::linalg::simd::{Isa, Lanes, MAX_WIDTH, dispatch};

/// From so many rows on, a median is sought only near the median of a sample.
const MANY_ROWS: usize = 4096;
/// The cost of one value in a pass, in multiply-adds.
const WORK: usize = 4;

pub(super) struct Dense<'a> {
    sample: &'a Sample<'a>,
    values: &'a [f64],
    width: usize,
    total: f64,
}

impl<'a> Dense<'a> {
    pub fn new(sample: &'a Sample<'a>, values: &'a [f64]) -> Self {
        Self { sample, values, width: sample.x().columns(), total: sample.total_weight() }
    }

    /// Those of `rows` that have weight, each with its weight.
    fn rows(&self, rows: impl Iterator<Item = usize>) -> impl Iterator<Item = (&[f64], f64)> {
        let row = |i: usize| (&self.values[i * self.width..][..self.width], self.sample.weight(i));
        rows.map(row).filter(|&(_, weight)| weight > 0.0)
    }

    /// Parts of `0..count` for the threads, each of which returns `output` numbers.
    fn parts(&self, count: usize, output: usize) -> impl Iterator<Item = Range<usize>> {
        parallel::ranges(0..count, parallel::part_rows(count, WORK * self.values.len(), output))
    }

    /// `job` on each column, with room to work in.
    fn each_column<R: Default, T: Send>(&self, job: impl Fn(usize, &mut R) -> T + Sync) -> Vec<T> {
        let parts = parallel::map(self.parts(self.width, 0), |columns| {
            let mut room = R::default();
            columns.map(|column| job(column, &mut room)).collect::<Vec<_>>()
        });
        parts.into_iter().flatten().collect()
    }

    fn median(&self, column: usize, room: &mut median::Room) -> f64 {
        let entries = self.rows(0..self.sample.rows()).map(|(row, weight)| (row[column], weight));
        match self.sample.weights() {
            Some(_) => room.weighted(entries, self.total),
            None => room.plain(self.values[column..].iter().step_by(self.width).copied()),
        }
    }

    /// The two sums of each column over some rows, one vector after the other.
    #[inline(always)]
    fn sums<S: Isa, const PASS: Pass>(
        &self,
        isa: S,
        rows: Range<usize>,
        centre: &[f64],
        slope: &[f64],
    ) -> Vec<f64> {
        let (padded, unit) = (centre.len(), self.total.recip());
        let mut sums = vec![0.0; 2 * padded];
        // A block stays in the cache while each register of columns passes down it.
        for block in parallel::ranges(rows, 32) {
            for at in (0..self.width).step_by(S::WIDTH) {
                let (centre, slope) = (Lanes::load(isa, centre, at), Lanes::load(isa, slope, at));
                let (mut first, mut second) = (Lanes::zero(isa), Lanes::zero(isa));
                for i in block.clone() {
                    let (row, weight) =
                        (&self.values[i * self.width..][..self.width], self.sample.weight(i));
                    if weight > 0.0 {
                        let x = match at + S::WIDTH <= self.width {
                            true => Lanes::load(isa, row, at),
                            false => Lanes::load_partial(isa, &row[at..]),
                        };
                        let [a, b] =
                            terms::<_, PASS>(x, Lanes::zero(isa) + weight * unit, centre, slope);
                        (first, second) = (first + a, second + b);
                    }
                }
                (first + Lanes::load(isa, &sums, at)).store(&mut sums, at);
                (second + Lanes::load(isa, &sums, padded + at)).store(&mut sums, padded + at);
            }
        }
        sums
    }
}

impl Columns for Dense<'_> {
    fn members(&self) -> Vec<f64> {
        self.rows(0..self.sample.rows()).next().map_or_else(Vec::new, |(row, _)| row.to_vec())
    }

    fn medians(&self) -> Vec<f64> {
        let rows = self.sample.rows();
        if rows < MANY_ROWS {
            return self.each_column(|column, room| self.median(column, room));
        }
        let stride = (rows as f64).cbrt() as usize | 1;
        let sample: Vec<_> = self.rows((0..rows).step_by(stride)).map(|(row, _)| row).collect();
        let brackets = self.each_column(|column, room: &mut median::Room| {
            room.bracket(sample.iter().map(|row| row[column]))
        });
        let parts = parallel::map(self.parts(rows, 64 * self.width), |rows| {
            let mut brackets = brackets.clone();
            for (row, weight) in self.rows(rows) {
                brackets.iter_mut().zip(row).for_each(|(bracket, &x)| bracket.add(x, weight));
            }
            brackets
        });
        self.each_column(|column, room: &mut median::Room| {
            let entries = parts.iter().map(|part| &part[column]).flat_map(Bracket::entries);
            let median = room.weighted(entries, self.total);
            if median.is_finite() { median } else { self.median(column, room) }
        })
    }

    fn means<const PASS: Pass>(&self, centre: &[f64], slope: &[f64]) -> [Vec<f64>; 2] {
        let padded = self.width.next_multiple_of(MAX_WIDTH);
        let part = |rows| dispatch!(|isa| self.sums::<_, PASS>(isa, rows, centre, slope));
        let mut first =
            parallel::sum(parallel::map(self.parts(self.sample.rows(), 2 * padded), part));
        let second = first.split_off(padded);
        [first, second]
    }
}
