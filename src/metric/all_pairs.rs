//! The scatter of all n² pairs, from a few passes over the n rows.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::rows::{Centred, add_row};
use super::scatter::{Scatter, add_up, gram_in_blocks};
use crate::error::Result;
use crate::learn::{Sample, class_index};
use crate::linalg::eigen::multiply;
use crate::linalg::parallel;

/// How many rows' window sums are multiplied at once.
const BLOCK_ROWS: usize = 256;

/// The scatter when targets at most `tolerance` apart are similar. The masses add up to one.
pub(super) fn scatter(sample: &Sample, masses: &[f64], tolerance: f64) -> Result<Scatter> {
    let table = Table { sample, masses, centred: Centred::new(sample.x(), masses) };
    if tolerance == 0.0 { table.by_class() } else { table.by_window(tolerance) }
}

struct Table<'a> {
    sample: &'a Sample<'a>,
    masses: &'a [f64],
    centred: Centred<'a>,
}

/// The weighted sums of 1, x and xxᵀ over some rows.
struct Moments {
    mass: f64,
    sum: Array1<f64>,
    squares: Array2<f64>,
}

impl Table<'_> {
    fn rows_with_mass(&self) -> impl Iterator<Item = usize> {
        (0..self.masses.len()).filter(|&i| self.masses[i] > 0.0)
    }

    fn masses_of(&self, rows: &[usize]) -> Vec<f64> {
        rows.iter().map(|&i| self.masses[i]).collect()
    }

    fn moments(&self, rows: &[usize], weights: &[f64]) -> Result<Moments> {
        let (x, d) = (self.sample.x(), self.sample.x().columns());
        let gram = gram_in_blocks(x, weights, |block| Ok(self.centred.select(&rows[block])))?;
        let (sum, squares) = (gram.slice(s![d, ..d]), gram.slice(s![..d, ..d]));
        Ok(Moments { mass: gram[[d, d]], sum: sum.to_owned(), squares: squares.to_owned() })
    }

    /// With pₖ the mass of a class, Wₖ its scatter about its mean and B that of the means,
    /// S = Σ pₖWₖ and D = Σ (1 − pₖ)Wₖ + B.
    fn by_class(&self) -> Result<Scatter> {
        let (classes, d) = (self.sample.classes(), self.sample.x().columns());
        let mut members = vec![Vec::new(); classes.len()];
        for i in self.rows_with_mass() {
            members[class_index(&classes, self.sample.y()[i]).unwrap_or(0)].push(i);
        }
        members.retain(|rows| !rows.is_empty());
        let (mut similar, mut dissimilar) = (Array2::zeros((d, d)), Array2::zeros((d, d)));
        let (mut means, mut masses) = (Array2::zeros((members.len(), d)), Vec::new());
        for (rows, mut mean) in members.iter().zip(means.rows_mut()) {
            let Moments { mass, sum, mut squares } = self.moments(rows, &self.masses_of(rows))?;
            mean.assign(&(&sum / mass));
            add_outer(&mut squares, -mass, mean.view());
            similar.scaled_add(mass, &squares);
            dissimilar.scaled_add(1.0 - mass, &squares);
            masses.push(mass);
        }
        let centre = ArrayView1::from(&masses).dot(&means);
        for (mean, &mass) in means.rows().into_iter().zip(&masses) {
            add_outer(&mut dissimilar, mass, (&mean - &centre).view());
        }
        Ok(Scatter { similar, dissimilar })
    }

    /// In the order of the targets, the rows similar to row i are a window that slides. With aᵢ
    /// its mass and vᵢ its weighted sum, S = Σ wᵢxᵢ(aᵢxᵢ − vᵢ)ᵀ.
    fn by_window(&self, tolerance: f64) -> Result<Scatter> {
        let (y, d) = (self.sample.y(), self.sample.x().columns());
        let mut order: Vec<usize> = self.rows_with_mass().collect();
        order.sort_by(|&a, &b| y[a].total_cmp(&y[b]));
        let step = parallel::part_rows(order.len(), order.len() * d * (d + 32) / 4, d * d);
        let parts = parallel::ranges(0..order.len(), step.max(order.len().div_ceil(4)));
        let similar = add_up(d, parallel::map(parts, |part| self.slide(&order, part, tolerance)))?;
        let similar = (&similar + &similar.t()) * 0.5;
        let Moments { sum, mut squares, .. } = self.moments(&order, &self.masses_of(&order))?;
        add_outer(&mut squares, -1.0, sum.view());
        Ok(Scatter { dissimilar: squares - &similar, similar })
    }

    /// The terms of S for one `part` of the rows in `order`.
    fn slide(&self, order: &[usize], part: Range<usize>, tolerance: f64) -> Result<Array2<f64>> {
        let (y, d) = (self.sample.y(), self.sample.x().columns());
        let stream = |first: usize| Stream { table: self, order, next: first, block: None };
        let first = order.partition_point(|&j| y[order[part.start]] - y[j] > tolerance);
        let (mut entering, mut leaving) = (stream(first), stream(first));
        let (mut mass, mut sum) = (0.0, vec![0.0; d]);
        let term = |block: &[usize]| {
            let rows = self.centred.select(block);
            let mut pulls = rows.to_dense().into_owned();
            for (&i, mut pull) in block.iter().zip(pulls.axis_iter_mut(Axis(0))) {
                while order.get(entering.next).is_some_and(|&j| y[j] - y[i] <= tolerance) {
                    mass += entering.add_next(1.0, &mut sum);
                }
                while y[i] - y[order[leaving.next]] > tolerance {
                    mass += leaving.add_next(-1.0, &mut sum);
                }
                let weight = self.masses[i];
                pull.zip_mut_with(&ArrayView1::from(&sum), |x, v| *x = weight * (mass * *x - v));
            }
            Ok(multiply(rows.to_dense().t(), pulls.view()))
        };
        add_up(d, order[part].chunks(BLOCK_ROWS).map(term))
    }
}

/// One edge of the window, which passes over centred rows in order.
struct Stream<'a> {
    table: &'a Table<'a>,
    order: &'a [usize],
    next: usize,
    /// Some centred rows, after the place in `order` of the first.
    block: Option<(usize, crate::linalg::Matrix<'static>)>,
}

impl Stream<'_> {
    /// Adds the next row, times `sign` and its mass, to `sum`. Returns that factor.
    fn add_next(&mut self, sign: f64, sum: &mut [f64]) -> f64 {
        let (next, rest) = (self.next, &self.order[self.next..]);
        self.block.take_if(|(first, rows)| next == *first + rows.rows());
        let (first, rows) = self.block.get_or_insert_with(|| {
            (next, self.table.centred.select(&rest[..rest.len().min(BLOCK_ROWS)]))
        });
        let factor = sign * self.table.masses[rest[0]];
        add_row(sum, factor, rows.row(next - *first));
        self.next += 1;
        factor
    }
}

/// `matrix += factor · vvᵀ`.
fn add_outer(matrix: &mut Array2<f64>, factor: f64, v: ArrayView1<f64>) {
    for (mut line, entry) in matrix.rows_mut().into_iter().zip(v) {
        line.scaled_add(factor * entry, &v);
    }
}
