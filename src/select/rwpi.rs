//! The radius of Blanchet, Kang and Murthy: robust Wasserstein profile inference (RWPI).
//!
//! It is the least radius whose ball holds, with 95% confidence as the rows grow many, a
//! distribution under which the true model is the best one.

use std::f64::consts::PI;

use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::error::{PipelineError, ProblemError, Result};
use crate::learn::{Distinct, Sample};
use crate::linalg::eigen::Eigen;
use crate::linalg::vector::add_scaled;
use crate::linalg::{Matrix, parallel};
use crate::loss::Loss;
use crate::model::Estimator;
use crate::solve::Order;

const CONFIDENCE: f64 = 0.95;
const DRAWS: usize = 2000;
/// Up to this width, the covariance is formed and its root taken.
const NARROW: usize = 500;

/// The RWPI radius for `estimator` on `sample`, which needs no folds.
///
/// With q the 95% quantile of the transport norm of Z ~ N(0, Cov x), simulated from `seed`, it is
/// q/√n for two-class logistic regression at order 1, and q·√(π/((π − 2)n)) for least squares,
/// whose noise is taken to be Gaussian. Other models are refused. It is a confidence radius and no
/// tuning rule: on few rows it often leaves every coefficient at zero.
pub fn rwpi_radius(estimator: &Estimator, sample: &Sample, seed: u64) -> Result<f64> {
    let dual = estimator.dual(sample.view())?;
    let plain = dual.ball.flip_cost.is_none() && !dual.targets.is_multinomial();
    let (norm, factor) = match (dual.loss, dual.ball.order, dual.ball.norm()) {
        (Loss::Logistic, Order::One, Some(norm)) if plain => (norm, 1.0),
        (Loss::Squared, _, Some(norm)) => (norm, PI / (PI - 2.0)),
        _ => return Err(PipelineError::RwpiNotOffered.into()),
    };
    let mut rows = Distinct::new(sample)?.sample(sample)?;
    let (masses, total) = (rows.masses(), rows.total_weight());
    if !rows.x().is_sparse() {
        rows = rows.map_features(|x| Ok(centred(x, &masses)))?;
    }
    let gaussian = Gaussian::new(rows.x(), &masses)?;
    let mut lengths = parallel::map(0..DRAWS, |draw| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(draw as u64);
        norm.length(&gaussian.draw(&mut rng))
    });
    let rank = (CONFIDENCE * DRAWS as f64) as usize;
    let quantile = *lengths.select_nth_unstable_by(rank, f64::total_cmp).1;
    Ok(quantile * (factor / total).sqrt())
}

/// Dense rows less their mean, so that a large offset does not swamp their covariance.
fn centred<'a>(mut x: Matrix<'a>, masses: &[f64]) -> Matrix<'a> {
    let mean = x.transposed_product(masses);
    x.values_mut().0.chunks_mut(mean.len().max(1)).for_each(|row| add_scaled(row, -1.0, &mean));
    x
}

/// N(0, Cov x), as a random sum of the rows of a matrix.
struct Gaussian<'a> {
    rows: Matrix<'a>,
    spreads: Vec<f64>,
    mean: Vec<f64>,
}

impl<'a> Gaussian<'a> {
    fn new(x: &'a Matrix, masses: &[f64]) -> Result<Self> {
        let (width, mean) = (x.columns(), x.transposed_product(masses));
        if width == 0 || width > NARROW.min(x.rows()) {
            let spreads = masses.iter().map(|mass| mass.sqrt()).collect();
            return Ok(Self { rows: x.view(), spreads, mean });
        }
        let moments = x.gram(masses);
        if !moments.sum().is_finite() {
            return Err(ProblemError::Overflow.into());
        }
        let covariance =
            Array2::from_shape_fn((width, width), |(i, j)| moments[[i, j]] - mean[i] * mean[j]);
        let Eigen { values, vectors } = Eigen::new(covariance.view())?;
        let spreads = values.iter().map(|value| value.max(0.0).sqrt()).collect();
        Ok(Self { rows: vectors.into(), spreads, mean: vec![0.0; width] })
    }

    fn draw(&self, rng: &mut impl RngExt) -> Vec<f64> {
        let factors: Vec<f64> = self
            .spreads
            .iter()
            .map(|spread| spread * rng.sample::<f64, _>(StandardNormal))
            .collect();
        let mut point = self.rows.transposed_product(&factors);
        add_scaled(&mut point, -factors.iter().sum::<f64>(), &self.mean);
        point
    }
}
