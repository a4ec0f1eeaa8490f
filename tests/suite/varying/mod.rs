//! Costs that vary over space: the local metric, DRO-NL, and costs that a user writes.

mod general;
mod local;
mod random;
mod refusals;
mod worst_case;

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, s};
use wdro::cost::{
    Embedded, FeatureMap, LocalMetric, Mahalanobis, Squares, Structure, TransportCost,
};
use wdro::metric::MetricSdp;
use wdro::{Estimator, Loss};

use crate::support::{gaussian, rng, standardised};

/// The order-2 optima on the first 60 rows of the breast-cancer table, which are separable.
const SEPARABLE: [(f64, f64); 3] =
    [(0.02, 0.004739964572), (0.05, 0.02112370793), (0.3, 0.1345532722)];

/// Each loss, with and without flips.
const MODELS: [(Loss, Option<f64>); 5] = [
    (Loss::Logistic, None),
    (Loss::Hinge, None),
    (Loss::Squared, None),
    (Loss::Logistic, Some(1.5)),
    (Loss::Hinge, Some(1.5)),
];

/// A local metric from a function.
#[derive(Debug, Clone)]
struct Local(fn(&[f64]) -> Array2<f64>);

impl LocalMetric for Local {
    fn matrix(&self, x: &[f64]) -> Array2<f64> {
        self.0(x)
    }
}

impl TransportCost for Local {
    fn squared_distance(&self, from: &[f64], to: &[f64]) -> f64 {
        let step = &ArrayView1::from(to) - &ArrayView1::from(from);
        step.dot(&self.0(from).dot(&step))
    }

    fn gradient(&self, from: &[f64], to: &[f64], gradient: &mut [f64]) {
        let step = &ArrayView1::from(to) - &ArrayView1::from(from);
        gradient.copy_from_slice(&(2.0 * self.0(from).dot(&step)).to_vec());
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Local(self)
    }
}

/// A cost that keeps its structure to itself.
#[derive(Debug)]
struct Opaque<C>(C);

impl<C: TransportCost> TransportCost for Opaque<C> {
    fn squared_distance(&self, from: &[f64], to: &[f64]) -> f64 {
        self.0.squared_distance(from, to)
    }

    fn gradient(&self, from: &[f64], to: &[f64], gradient: &mut [f64]) {
        self.0.gradient(from, to, gradient);
    }
}

/// The sum over the features of a function of the step, given with its derivative.
#[derive(Debug, Clone, Copy)]
struct Stepwise(fn(f64) -> f64, fn(f64) -> f64);

impl TransportCost for Stepwise {
    fn squared_distance(&self, from: &[f64], to: &[f64]) -> f64 {
        from.iter().zip(to).map(|(x, u)| self.0(u - x)).sum()
    }

    fn gradient(&self, from: &[f64], to: &[f64], gradient: &mut [f64]) {
        gradient.iter_mut().zip(from.iter().zip(to)).for_each(|(out, (x, u))| *out = self.1(u - x));
    }
}

const SQUARE: Stepwise = Stepwise(|step| step * step, |step| 2.0 * step);

fn head(name: &str, rows: usize) -> (Array2<f64>, Array1<f64>) {
    let (x, y) = standardised(name);
    (x.slice(s![..rows, ..]).to_owned(), y.slice(s![..rows]).to_owned())
}

/// Gaussian rows with labels 0 and 1 that a line predicts, but for `noise`.
fn noisy(seed: u64, rows: usize, columns: usize, noise: f64) -> (Array2<f64>, Array1<f64>) {
    let x = gaussian(&mut rng(seed), rows, columns + 1);
    let y =
        x.rows().into_iter().map(|row| f64::from(row[0] + noise * row[columns] > 0.2)).collect();
    (x.slice(s![.., ..columns]).to_owned(), y)
}

/// The paper's non-linear cost, learned on these rows.
fn learned(x: &Array2<f64>, y: &Array1<f64>) -> Embedded<Squares> {
    let metric = MetricSdp::new().fit(Squares.map_rows(&x.into()).unwrap(), y).unwrap();
    Embedded::new(Squares, metric.cost().clone(), x.ncols()).unwrap()
}

/// A dense positive definite matrix of the width of `x`, the same everywhere.
fn constant(x: &[f64]) -> Array2<f64> {
    Array2::from_shape_fn((x.len(), x.len()), |(i, j)| 2.0 * 0.6f64.powi(i.abs_diff(j) as i32))
}

fn mahalanobis(width: usize) -> Mahalanobis {
    Mahalanobis::new(&constant(&vec![0.0; width])).unwrap()
}

fn estimator(
    cost: &Arc<dyn TransportCost>,
    (loss, flip_cost): (Loss, Option<f64>),
    radius: f64,
) -> Estimator {
    Estimator::with_shared_cost(loss, cost.clone()).flip_cost(flip_cost).radius(radius)
}

/// Checks that two costs give every model the same optimum, with and without an intercept.
fn assert_same_optima(
    costs: [Arc<dyn TransportCost>; 2],
    x: &Array2<f64>,
    y: &Array1<f64>,
    tolerance: f64,
) {
    for model in MODELS {
        for (radius, intercept) in [(0.01, true), (0.15, false), (0.4, true), (5.0, true)] {
            let [ours, theirs] = costs.each_ref().map(|cost| {
                estimator(cost, model, radius)
                    .intercept(intercept)
                    .fit(x, y)
                    .unwrap()
                    .worst_case_loss()
            });
            assert!(
                (ours - theirs).abs() <= tolerance,
                "{model:?} at {radius}: {ours} and {theirs}"
            );
        }
    }
}
