//! Solving for the Newton direction while touching the rows as little as possible.
//!
//! The rows' part of the Hessian is a Gram product, and costs several gradients. While the point
//! moves fast a sample of rows gives it; once the point settles it is computed well, then kept
//! and corrected by BFGS. With very many unknowns, conjugate gradients never form it at all.

use ndarray::{Array2, s};

use super::terms::Terms;
use crate::linalg::Cholesky;
use crate::linalg::vector::{add_scaled, dot};

/// The most unknowns for which the Hessian is ever formed.
pub(crate) const MAX_DENSE_SIDE: usize = 5000;
/// An accuracy that no sampled or remembered Hessian is trusted to give.
pub(crate) const CAREFUL: f64 = 1e-5;
/// Up to this many unknowns it always is.
const SMALL_SIDE: usize = 400;

/// The rows' part of a Hessian, which covers the leading unknowns.
pub(crate) trait RowCurvature {
    fn size(&self) -> Size;

    /// The matrix; or, for a `sample` size, an estimate from about that many rows.
    fn matrix(&self, sample: Option<usize>) -> Array2<f64>;

    /// The matrix times the leading entries of `v`.
    fn product(&self, v: &[f64]) -> Vec<f64>;

    fn diagonal(&self) -> Vec<f64>;
}

/// What the operations of a [`RowCurvature`] cost, in multiply-adds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Size {
    pub rows: usize,
    pub columns: usize,
    pub matrix_work: usize,
    pub product_work: usize,
}

/// The kept Gram product, and how far it can be trusted.
#[derive(Debug, Default)]
pub(crate) struct System {
    kept: Option<Array2<f64>>,
    /// Its relative error, roughly.
    error: f64,
    /// How much of that the last step added.
    last_drift: f64,
    gradients_are_slow: bool,
}

impl System {
    /// Records that the rows' curvature has changed by about this share of itself.
    pub fn drift(&mut self, share: f64) {
        self.error += share;
        self.last_drift = share;
    }

    /// Records that the rows' curvature has been multiplied by `factor`.
    pub fn rescale(&mut self, factor: f64) {
        self.kept.iter_mut().for_each(|kept| *kept *= factor);
    }

    /// Corrects the kept matrix so that it maps `step` to `change`, the change in the gradient.
    pub fn learn(&mut self, step: &[f64], change: &[f64]) {
        let usable = self.error > 0.0 && self.error < 0.5;
        let Some(kept) = self.kept.as_mut().and_then(Array2::as_slice_mut).filter(|_| usable)
        else {
            return;
        };
        let image: Vec<f64> = kept.chunks_exact(change.len()).map(|row| dot(row, step)).collect();
        let (expected, seen) = (dot(&image, step), dot(change, step));
        // Anything further from the prediction is rounding, not news.
        if expected > 0.0 && (0.25..4.0).contains(&(seen / expected)) {
            for (j, row) in kept.chunks_exact_mut(change.len()).enumerate() {
                add_scaled(row, change[j] / seen, change);
                add_scaled(row, -image[j] / expected, &image);
            }
        }
    }

    /// The direction −H⁻¹·gradient, where H is `rows` plus `terms`, with `fixed` unknowns left out.
    /// Rows with kinks need the `exact` H.
    pub fn direction(
        &mut self,
        newton: &Equations<impl RowCurvature>,
        accuracy: f64,
    ) -> Option<Vec<f64>> {
        let (side, size) = (newton.gradient.len(), newton.rows.size());
        if side > MAX_DENSE_SIDE {
            return Some(newton.conjugate_gradients(accuracy, 2000).0);
        }
        if side > SMALL_SIDE && !newton.exact && !self.gradients_are_slow {
            let affordable = (size.matrix_work + side.pow(3) / 16) / (2 * size.product_work);
            let (direction, converged) = newton.conjugate_gradients(accuracy, affordable);
            self.gradients_are_slow = !converged;
            if converged {
                return Some(direction);
            }
        }
        self.refresh(newton.rows, newton.exact || accuracy <= CAREFUL);
        self.factorised(newton).or_else(|| {
            self.refresh(newton.rows, true);
            self.factorised(newton)
        })
    }

    fn refresh(&mut self, rows: &impl RowCurvature, exact: bool) {
        let size = rows.size();
        let cheap = size.matrix_work < size.product_work + 20_000;
        let (rough, fine) = (
            (20 * size.columns).max(size.rows * size.product_work / size.matrix_work.max(1) / 2),
            1000 * size.columns,
        );
        let first = self.kept.is_none();
        let tolerated = if cheap { 0.01 } else { 0.2 };
        if !exact && !first && self.error <= tolerated {
            return;
        }
        let sample = if first || self.last_drift > 0.3 { rough } else { fine.max(rough) };
        let sample = (!exact && !cheap && 2 * sample < size.rows).then_some(sample);
        self.error =
            sample.map_or(0.0, |sample| 2.0 * (size.columns as f64 / sample as f64).sqrt());
        self.kept = Some(rows.matrix(sample));
    }

    fn factorised(&self, newton: &Equations<impl RowCurvature>) -> Option<Vec<f64>> {
        let (kept, side) = (self.kept.as_ref()?, newton.gradient.len());
        let mut hessian = Array2::zeros((side, side));
        hessian.slice_mut(s![..kept.nrows(), ..kept.ncols()]).assign(kept);
        newton.terms.add_to(&mut hessian);
        newton.fixed.iter().for_each(|&j| hessian[[j, j]] = 0.0);
        let mut direction: Vec<f64> = newton.gradient.iter().map(|x| -x).collect();
        Cholesky::new(&hessian)?.solve(&mut direction);
        direction.iter().all(|x| x.is_finite()).then_some(direction)
    }
}

/// H·direction = −gradient, where H is `rows` plus `terms`.
pub(crate) struct Equations<'a, R> {
    pub rows: &'a R,
    pub terms: Terms<'a>,
    pub gradient: &'a [f64],
    /// Unknowns that stay where they are.
    pub fixed: Vec<usize>,
    /// Whether the rows have kinks, whose curvature no sample or memory can stand in for.
    pub exact: bool,
}

impl<R: RowCurvature> Equations<'_, R> {
    /// A descent direction, and whether it reached `accuracy` within `limit` products.
    fn conjugate_gradients(&self, accuracy: f64, limit: usize) -> (Vec<f64>, bool) {
        let side = self.gradient.len();
        let mut scales = self.rows.diagonal();
        scales.resize(side, 0.0);
        self.terms.add_diagonal(&mut scales);
        self.fixed.iter().for_each(|&j| scales[j] = 0.0);
        scales.iter_mut().for_each(|entry| *entry = if *entry > 0.0 { entry.recip() } else { 0.0 });
        let precondition =
            |v: &[f64]| v.iter().zip(&scales).map(|(x, scale)| x * scale).collect::<Vec<_>>();

        let mut direction = vec![0.0; side];
        let mut residual: Vec<f64> = self.gradient.iter().map(|x| -x).collect();
        let mut search = precondition(&residual);
        let mut size = dot(&residual, &search);
        let enough = size * accuracy * accuracy;
        for _ in 0..limit {
            let mut image = self.rows.product(&search);
            image.resize(side, 0.0);
            self.terms.add_product(&search, &mut image);
            let curvature = dot(&search, &image);
            if curvature <= 0.0 {
                return (direction, true);
            }
            add_scaled(&mut direction, size / curvature, &search);
            add_scaled(&mut residual, -size / curvature, &image);
            let (mut next, previous) = (precondition(&residual), size);
            size = dot(&residual, &next);
            if size <= enough {
                return (direction, true);
            }
            add_scaled(&mut next, size / previous, &search);
            search = next;
        }
        (direction, false)
    }
}
