//! The coordinates in which a problem is solved, and the way back to the user's.
//!
//! Three exact changes of variable make a problem easier: centring columns that lie far from
//! zero, applying the cost's factor to a few rows rather than to every Hessian, and replacing
//! many columns by a basis of the rows. None copies a tall, well-centred matrix.

use std::sync::OnceLock;

use ndarray::{Array1, Array2};

use super::design::Design;
use super::row_space::RowSpace;
use crate::cost::{Factor, Norm};
use crate::linalg::Matrix;
use crate::linalg::vector::dot;
use crate::solve::newton::system::MAX_DENSE_SIDE;
use crate::solve::{Dual, Linear};

/// How many rows are looked at to judge the columns.
const GLANCE: usize = 32;

pub(super) struct Frame {
    /// The p of the ℓp norm that measures the unknowns v.
    pub exponent: f64,
    /// A typical magnitude of each column, which sets the size of rounding errors.
    pub reach: Vec<f64>,
    centre: Option<Vec<f64>>,
    factor: Option<Factor>,
    /// The rows, if they were centred or had the factor applied.
    copy: Option<Matrix<'static>>,
    factor_is_applied: bool,
    row_space: Option<RowSpace>,
    leverage: OnceLock<Vec<f64>>,
}

impl Frame {
    pub fn new(dual: &Dual, norm: Norm) -> Self {
        let x = dual.sample.x();
        let (exponent, factor) = match norm {
            Norm::Quadratic(Factor::Identity) => (2.0, None),
            Norm::Quadratic(factor) => (2.0, Some(factor.clone())),
            Norm::Lq(lq) => (if x.columns() > 1 { lq.dual_exponent() } else { 2.0 }, None),
        };
        let (mean, mut reach) = glance(x);
        let remote = mean
            .iter()
            .zip(&reach)
            .any(|(mean, reach)| mean.abs() > 0.999 * reach && *reach > 10.0);
        let centre = (remote && dual.intercept && !x.is_sparse()).then_some(mean);
        let factor_is_applied = factor.is_some() && !x.is_sparse() && x.rows() <= 8 * x.columns();

        let copy = (centre.is_some() || factor_is_applied).then(|| {
            let mut rows = x.to_dense().into_owned();
            centre.iter().for_each(|centre| rows -= &ndarray::aview1(centre));
            factor
                .iter()
                .filter(|_| factor_is_applied)
                .for_each(|factor| factor.apply_to_rows(&mut rows, x.columns()));
            Matrix::from(rows)
        });
        copy.iter().for_each(|copy| reach = glance(copy).1);
        let mut frame = Self {
            exponent,
            reach,
            centre,
            factor,
            copy,
            factor_is_applied,
            row_space: None,
            leverage: OnceLock::new(),
        };
        if exponent == 2.0 && 2 * x.columns() > 3 * x.rows() + 32 && x.rows() < MAX_DENSE_SIDE / 2 {
            frame.row_space = RowSpace::new(&frame.full(x));
        }
        frame
    }

    /// The same coordinates for some of the rows of a tall matrix.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            reach: self.reach.clone(),
            centre: self.centre.clone(),
            factor: self.factor.clone(),
            copy: self.copy.as_ref().map(|copy| copy.select(rows)),
            row_space: None,
            leverage: OnceLock::new(),
            ..*self
        }
    }

    /// The design with a column for each of the user's, on which certificates are computed.
    pub fn full<'a>(&'a self, x: &'a Matrix) -> Design<'a> {
        let factor = self.factor.as_ref().filter(|_| !self.factor_is_applied);
        Design { x: self.copy.as_ref().unwrap_or(x), factor, leverage: &self.leverage }
    }

    /// The design on which steps are taken.
    pub fn working<'a>(&'a self, x: &'a Matrix) -> Design<'a> {
        match &self.row_space {
            Some(space) => Design { x: &space.coordinates, factor: None, leverage: &self.leverage },
            None => self.full(x),
        }
    }

    /// Gives up any basis of the rows, which squares their condition number.
    pub fn widen(&mut self) {
        self.row_space = None;
    }

    /// The (v, b) of the full design for those of the working one.
    pub fn expand(&self, x: &Matrix, unknowns: &[f64]) -> Vec<f64> {
        let columns = self.working(x).columns();
        let Some(space) = &self.row_space else { return unknowns[..=columns].to_vec() };
        let mut full = space.expand(&self.full(x), &unknowns[..columns]);
        full[x.columns()] = unknowns[columns];
        full
    }

    /// The user's coefficients for each (v, b) of the full design.
    pub fn linear(&self, scores: &[Vec<f64>]) -> Linear {
        let columns = self.reach.len();
        let mut linear = Linear {
            coefficients: Array2::zeros((scores.len(), columns)),
            intercepts: Array1::zeros(scores.len()),
        };
        for (k, unknowns) in scores.iter().enumerate() {
            let mut w = unknowns[..columns].to_vec();
            self.factor.iter().for_each(|factor| factor.apply(&mut w));
            linear.intercepts[k] =
                unknowns[columns] - self.centre.as_ref().map_or(0.0, |centre| dot(centre, &w));
            linear.coefficients.row_mut(k).assign(&ndarray::aview1(&w));
        }
        linear
    }

    /// The (v, b) of the working design nearest to the score w·x + b.
    pub fn unknowns(&self, x: &Matrix, mut w: Vec<f64>, intercept: f64) -> Vec<f64> {
        let intercept = intercept + self.centre.as_ref().map_or(0.0, |centre| dot(centre, &w));
        self.factor.iter().for_each(|factor| factor.apply_inverse(&mut w));
        if let Some(space) = &self.row_space {
            w = space.project(&self.full(x), &w);
        }
        w.push(intercept);
        w
    }
}

/// The mean and the root mean square of each column, over a few rows spread through the matrix.
fn glance(x: &Matrix) -> (Vec<f64>, Vec<f64>) {
    let stride = if x.is_sparse() { 1 } else { x.rows().div_ceil(GLANCE) };
    let share = (x.rows().div_ceil(stride) as f64).recip();
    let (mut mean, mut squares) = (vec![0.0; x.columns()], vec![0.0; x.columns()]);
    for i in (0..x.rows()).step_by(stride) {
        x.row(i).for_each(|j, value| {
            mean[j] += share * value;
            squares[j] += share * value * value;
        });
    }
    (mean, squares.into_iter().map(f64::sqrt).collect())
}
