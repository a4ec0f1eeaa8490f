//! Solving for the Newton direction while touching the rows as little as possible.
//!
//! The rows' part of the Hessian is a Gram product, and costs several gradients. It is computed
//! in single precision unless the system is ill-conditioned, and from a sample of the rows while
//! the point moves fast. It is kept, and corrected by BFGS, for as long as it predicts the next
//! gradient well. With very many unknowns, conjugate gradients never form it at all.

use ndarray::{Array2, s};

use super::terms::Terms;
use crate::linalg::Cholesky;
use crate::linalg::vector::{add_scaled, dot};

/// The most unknowns for which the Hessian is ever formed.
pub(crate) const MAX_DENSE_SIDE: usize = 5000;
/// An accuracy that no sampled or remembered Hessian is trusted to give.
pub(crate) const CAREFUL: f64 = 1e-5;
/// A Gram product of less work than this gains nothing from single precision.
const SMALL_WORK: usize = 30_000;
/// Below this pivot, single precision would spoil the direction.
const ROUGH_PIVOT: f64 = 1e-4;
/// Up to this many unknowns the Hessian is always formed.
pub(crate) const SMALL_SIDE: usize = 400;

/// The rows' part of a Hessian, which covers the leading unknowns.
pub(crate) trait RowCurvature {
    fn size(&self) -> Size;

    /// The matrix; or, for a `sample` size, an estimate from about that many rows, which may be all.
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
#[derive(Default)]
pub(crate) struct System {
    kept: Option<Array2<f64>>,
    /// The factor of the last whole Hessian.
    factor: Option<Cholesky>,
    /// The relative error of the kept matrix along the last step.
    error: f64,
    /// About how much the last step changed the rows' curvature, as a share of itself.
    drift: f64,
    /// How many matrices have been made near the optimum. Each sees more rows than the last.
    refinements: u32,
    needs_precision: bool,
    gradients_are_slow: bool,
}

/// What a step showed about the rows.
pub(crate) struct Lesson<'a> {
    pub step: &'a [f64],
    /// The change in the rows' gradient.
    pub change: &'a [f64],
    /// The squared length of the step under the whole Hessian.
    pub energy: f64,
    /// About how much the rows' curvature has changed, as a share of itself.
    pub drift: f64,
}

impl System {
    /// Starts from a guess at the rows' matrix, which has about this relative error.
    pub fn guessed(matrix: Array2<f64>, error: f64) -> Self {
        Self { kept: Some(matrix), error, ..Self::default() }
    }

    /// The same matrix, for a first step on similar rows. That step will show how well it suits them.
    pub fn handed_on(self) -> Self {
        Self { kept: self.kept, ..Self::default() }
    }

    /// Takes no shortcut in precision.
    pub fn precise() -> Self {
        Self { needs_precision: true, ..Self::default() }
    }

    pub fn is_blank(&self) -> bool {
        self.kept.is_none()
    }

    /// Records that the rows' curvature has been multiplied by `factor`.
    pub fn rescale(&mut self, factor: f64) {
        self.kept.iter_mut().for_each(|kept| *kept *= factor);
    }

    /// Measures how far off the kept matrix was, and corrects it so that it maps the step to
    /// the change.
    pub fn learn(&mut self, Lesson { step, change, energy, drift }: Lesson) {
        let (Some(kept), Some(factor)) =
            (self.kept.as_mut().and_then(Array2::as_slice_mut), &self.factor)
        else {
            return;
        };
        let image: Vec<f64> = kept.chunks_exact(change.len()).map(|row| dot(row, step)).collect();
        let mut miss = vec![0.0; step.len()];
        miss.iter_mut().zip(change.iter().zip(&image)).for_each(|(miss, (a, b))| *miss = a - b);
        let mut correction = miss.clone();
        factor.solve(&mut correction);
        (self.error, self.drift) = ((dot(&miss, &correction) / energy).sqrt().min(1.0), drift);

        let (expected, seen) = (dot(&image, step), dot(change, step));
        // Anything further from the prediction is rounding, not news.
        if self.error < 0.5 && expected > 0.0 && (0.25..4.0).contains(&(seen / expected)) {
            for (j, row) in kept.chunks_exact_mut(change.len()).enumerate() {
                add_scaled(row, change[j] / seen, change);
                add_scaled(row, -image[j] / expected, &image);
            }
        }
    }

    /// The direction −H⁻¹·gradient, where H is `rows` plus `terms`, with `fixed` unknowns left out.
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
        // The dearer a new matrix is beside a gradient, the worse an old one may be.
        let price = size.matrix_work as f64 / (size.product_work + 20_000) as f64;
        let tolerated = (0.05 * price).clamp(0.01, 0.25);
        self.needs_precision |= size.matrix_work < SMALL_WORK;
        let stale = newton.exact || self.kept.is_none() || self.error > tolerated;
        if accuracy > CAREFUL && !(stale && self.needs_precision) {
            if stale {
                let sample = if newton.exact { size.rows } else { self.sample(size) };
                (self.kept, self.error) = (Some(newton.rows.matrix(Some(sample))), 0.0);
            }
            let direction = self.factorised(newton);
            let sound =
                self.factor.as_ref().is_some_and(|factor| factor.least_pivot() > ROUGH_PIVOT);
            if direction.is_some() && (sound || self.needs_precision) {
                return direction;
            }
            self.needs_precision = true;
        }
        (self.kept, self.error) = (Some(newton.rows.matrix(None)), 0.0);
        self.factorised(newton)
    }

    /// How many rows the next matrix deserves.
    fn sample(&mut self, size: Size) -> usize {
        let half_a_gradient = size.rows * size.product_work / size.matrix_work.max(1) / 2;
        let far = self.kept.is_none() || self.drift > 0.3;
        self.refinements = if far { 0 } else { (self.refinements + 1).min(4) };
        half_a_gradient.max(if far { 20 } else { 250 << (2 * self.refinements) } * size.columns)
    }

    fn factorised(&mut self, newton: &Equations<impl RowCurvature>) -> Option<Vec<f64>> {
        let (kept, side) = (self.kept.as_ref()?, newton.gradient.len());
        self.factor = None;
        let mut hessian = Array2::zeros((side, side));
        hessian.slice_mut(s![..kept.nrows(), ..kept.ncols()]).assign(kept);
        newton.terms.add_to(&mut hessian);
        newton.fixed.iter().for_each(|&j| hessian[[j, j]] = 0.0);
        let mut direction: Vec<f64> = newton.gradient.iter().map(|x| -x).collect();
        self.factor.insert(Cholesky::new(&hessian)?).solve(&mut direction);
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
