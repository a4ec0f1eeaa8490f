//! The scatter of all n² pairs, from a few passes over the n rows.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::rows::{Centred, add_row, with_mass};
use super::scatter::{Scatter, add_up, gram_in_blocks};
use crate::error::Result;
use crate::learn::{Sample, class_index};
use crate::linalg::eigen::multiply;
use crate::linalg::{Matrix, parallel};

/// How many rows' window sums are multiplied at once.
const BLOCK_ROWS: usize = 256;

/// The scatter when targets at most `tolerance` apart are similar. The masses add up to one.
pub(super) fn scatter(sample: &Sample, masses: &[f64], tolerance: f64) -> Result<Scatter> {
    let (y, mut order) = (sample.y(), with_mass(masses));
    if tolerance > 0.0 {
        order.sort_by(|&a, &b| y[a].total_cmp(&y[b]));
        let near = |pair: &[usize]| y[pair[0]] < y[pair[1]] && y[pair[1]] - y[pair[0]] <= tolerance;
        if order.windows(2).any(near) {
            return Group::new(sample, masses, &order).by_window(tolerance);
        }
    }
    let classes = sample.classes();
    let mut members = vec![Vec::new(); classes.len()];
    for i in order {
        members[class_index(&classes, y[i]).unwrap_or(0)].push(i);
    }
    members.retain(|rows| !rows.is_empty());
    by_class(sample, masses, &members)
}

/// With pₖ the mass of a class, Wₖ its scatter about its mean and B that of the means,
/// S = Σ pₖWₖ and D = Σ (1 − pₖ)Wₖ + B.
fn by_class(sample: &Sample, masses: &[f64], members: &[Vec<usize>]) -> Result<Scatter> {
    let d = sample.x().columns();
    let (mut similar, mut dissimilar) = (Array2::zeros((d, d)), Array2::zeros((d, d)));
    let (mut means, mut shares) = (Array2::zeros((members.len(), d)), Vec::new());
    let mut origin = None;
    for (rows, mut line) in members.iter().zip(means.rows_mut()) {
        let class = Group::new(sample, masses, rows);
        let Moments { mass, mean, spread } = class.moments()?;
        similar.scaled_add(mass, &spread);
        dissimilar.scaled_add(1.0 - mass, &spread);
        // The centres are subtracted first, so that an offset they share costs no digits.
        let centre = Array1::from(class.centred.centre);
        line.assign(&(&centre - &*origin.get_or_insert_with(|| centre.clone()) + mean));
        shares.push(mass);
    }
    means -= &ArrayView1::from(&shares).dot(&means);
    for (mean, &share) in means.rows().into_iter().zip(&shares) {
        add_outer(&mut dissimilar, share, mean);
    }
    Ok(Scatter { similar, dissimilar, leads: means.slice(s![1.., ..]).to_owned() })
}

/// Some rows of a sample, centred together.
struct Group<'a> {
    sample: &'a Sample<'a>,
    masses: &'a [f64],
    rows: &'a [usize],
    centred: Centred<'a>,
}

struct Moments {
    mass: f64,
    /// The mean of the centred rows.
    mean: Array1<f64>,
    /// Σ wᵢ(xᵢ − mean)(xᵢ − mean)ᵀ.
    spread: Array2<f64>,
}

impl<'a> Group<'a> {
    fn new(sample: &'a Sample<'a>, masses: &'a [f64], rows: &'a [usize]) -> Self {
        Self { sample, masses, rows, centred: Centred::new(sample.x(), rows, masses) }
    }

    fn moments(&self) -> Result<Moments> {
        let (x, d) = (self.sample.x(), self.sample.x().columns());
        let weights: Vec<f64> = self.rows.iter().map(|&i| self.masses[i]).collect();
        let gram = gram_in_blocks(x, &weights, |block| Ok(self.centred.select(&self.rows[block])))?;
        let mass = gram[[d, d]];
        let (mean, mut spread) =
            (&gram.slice(s![d, ..d]) / mass, gram.slice(s![..d, ..d]).to_owned());
        add_outer(&mut spread, -mass, mean.view());
        Ok(Moments { mass, mean, spread })
    }

    /// With all the rows in the order of their targets, those similar to row i are a window that
    /// slides. If aᵢ is its mass and vᵢ its weighted sum, S = Σ wᵢxᵢ(aᵢxᵢ − vᵢ)ᵀ.
    fn by_window(&self, tolerance: f64) -> Result<Scatter> {
        let (n, d) = (self.rows.len(), self.sample.x().columns());
        // Each part must first sum its opening window, so there are few.
        let step = parallel::part_rows(n, n * d * (d + 32) / 4, d * d).max(n.div_ceil(4));
        let parts = parallel::map(parallel::ranges(0..n, step), |part| self.slide(part, tolerance));
        let similar = add_up(d, parts)?;
        let similar = (&similar + &similar.t()) * 0.5;
        Ok(Scatter { dissimilar: self.moments()?.spread - &similar, similar, leads: self.trend() })
    }

    /// The covariance of each feature with the target, as one row.
    fn trend(&self) -> Array2<f64> {
        let (y, masses) = (ArrayView1::from(self.sample.y()), ArrayView1::from(self.masses));
        let pulls = (&y - y.dot(&masses)) * masses;
        Array1::from(self.sample.x().transposed_product(&pulls.to_vec())).insert_axis(Axis(0))
    }

    /// The terms of S for one `part` of the rows.
    fn slide(&self, part: Range<usize>, tolerance: f64) -> Result<Array2<f64>> {
        let (y, d, order) = (self.sample.y(), self.sample.x().columns(), self.rows);
        let stream = |first: usize| Stream { group: self, next: first, block: None };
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
    group: &'a Group<'a>,
    next: usize,
    /// Some centred rows, after the place in the group of the first.
    block: Option<(usize, Matrix<'static>)>,
}

impl Stream<'_> {
    /// Adds the next row, times `sign` and its mass, to `sum`. Returns that factor.
    fn add_next(&mut self, sign: f64, sum: &mut [f64]) -> f64 {
        let (next, rest) = (self.next, &self.group.rows[self.next..]);
        self.block.take_if(|(first, rows)| next == *first + rows.rows());
        let (first, rows) = self.block.get_or_insert_with(|| {
            (next, self.group.centred.select(&rest[..rest.len().min(BLOCK_ROWS)]))
        });
        let factor = sign * self.group.masses[rest[0]];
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
