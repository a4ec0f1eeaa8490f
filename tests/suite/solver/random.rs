//! Seeded random problems over every loss, norm, order, shape, scale and radius.

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis};
use rand::RngExt;
use rand::seq::IndexedRandom;
use wdro::cost::{LqNorm, Mahalanobis, TransportCost};
use wdro::{Estimator, Euclidean, Loss, Order, Sample};

use crate::support::{gaussian, rng, sparse};

pub struct Problem {
    pub sample: Sample<'static>,
    pub estimator: Estimator,
    /// What was drawn, for the message of a failure.
    pub description: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Features {
    Normal,
    Correlated,
    HeavyTailed,
    /// Mostly zeros, and stored as such.
    Sparse,
    /// Few distinct rows, with constant and repeated columns.
    Degenerate,
    UnevenlyScaled,
}

fn pick<T: Copy>(rng: &mut impl RngExt, choices: &[T]) -> T {
    *choices.choose(rng).unwrap()
}

fn features(rng: &mut impl RngExt, kind: Features, rows: usize, columns: usize) -> Array2<f64> {
    let mut x = gaussian(rng, rows, columns);
    match kind {
        Features::Normal => {}
        Features::Correlated => x = x * 0.03 + gaussian(rng, rows, 1),
        Features::HeavyTailed => x.mapv_inplace(|value| (1.5 * value).sinh()),
        Features::Sparse => x.mapv_inplace(|value| if value > 1.0 { value } else { 0.0 }),
        Features::Degenerate => {
            x.mapv_inplace(|value| (0.7 * value).round());
            let first = x.column(0).to_owned();
            x.column_mut(columns / 2).fill(3.0);
            x.column_mut(columns - 1).assign(&first);
        }
        Features::UnevenlyScaled => x *= &gaussian(rng, 1, columns).mapv(|value| 10f64.powf(value)),
    }
    x
}

/// Noisy linear targets: numbers, or if there are `classes`, the class with the highest score.
fn targets(rng: &mut impl RngExt, x: &Array2<f64>, classes: usize, noise: f64) -> Array1<f64> {
    let mut scores = x.dot(&gaussian(rng, x.ncols(), classes.max(1)));
    scores /= scores.std(0.0).max(1e-9);
    scores = scores + gaussian(rng, x.nrows(), classes.max(1)) * noise;
    if classes == 0 {
        return scores.column(0).mapv(|score| 7.0 + score) * pick(rng, &[1.0, 1.0, 1e-4, 1e5]);
    }
    let lead_of_first = pick(rng, &[0.0, 0.0, 3.0]);
    scores.column_mut(0).mapv_inplace(|score| score + lead_of_first);
    let best = |row: ndarray::ArrayView1<f64>| {
        (0..classes).max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap()
    };
    let mut y = scores.map_axis(Axis(1), |row| best(row) as f64);
    (0..classes).for_each(|class| y[class] = class as f64);
    y
}

fn cost(rng: &mut impl RngExt, columns: usize) -> (Arc<dyn TransportCost>, String) {
    match pick(rng, &[2.0, 2.0, 1.0, f64::INFINITY, 1.3, 4.0, 0.0]) {
        2.0 => (Arc::new(Euclidean), "l2".into()),
        0.0 => {
            let rank = pick(rng, &[1, columns.div_ceil(2), 2 * columns]);
            let root = gaussian(rng, columns, rank);
            (
                Arc::new(Mahalanobis::new(&(root.dot(&root.t()) / rank as f64)).unwrap()),
                format!("rank {rank}"),
            )
        }
        q => (Arc::new(LqNorm::new(q).unwrap()), format!("l{q}")),
    }
}

pub fn problem(seed: u64) -> Problem {
    let shapes = [(6, 1), (8, 3), (20, 4), (12, 40), (40, 30), (60, 8), (200, 5), (300, 20)];
    problem_among(seed, &shapes)
}

/// Large enough for the solver's shortcuts: a sampled start, and rough or kept Hessians.
pub fn large_problem(seed: u64) -> Problem {
    problem_among(seed, &[(4100, 2), (4500, 12), (700, 30), (150, 70)])
}

fn problem_among(seed: u64, shapes: &[(usize, usize)]) -> Problem {
    use Features::*;
    let rng = &mut rng(seed);
    let (rows, columns) = pick(rng, shapes);
    let kind =
        pick(rng, &[Normal, Normal, Correlated, HeavyTailed, Sparse, Degenerate, UnevenlyScaled]);
    let (any_order, level) = (pick(rng, &[Order::One, Order::Two]), pick(rng, &[0.05, 0.5, 0.8]));
    let (loss, classes, order) = match rng.random_range(0..8) {
        0..3 => (Loss::Logistic, 2, any_order),
        3..5 => (Loss::Hinge, 2, any_order),
        5 => (Loss::Logistic, rng.random_range(3..6), Order::One),
        6 => (Loss::Squared, 0, Order::Two),
        _ => (Loss::Quantile(level), 0, Order::One),
    };
    let (unit, noise) = (pick(rng, &[1.0, 1.0, 1e-6, 1e6]), pick(rng, &[0.0, 0.1, 1.0]));
    let x = features(rng, kind, rows, columns);
    let y = targets(rng, &x, classes, noise);
    let weight = |row| if row < classes.max(1) { 1.0 } else { pick(rng, &[0.0, 0.1, 1.0, 5.0]) };
    let weights: Vec<f64> = (0..rows).map(weight).collect();
    let weights = rng.random_bool(0.2).then(|| weights.into());
    let x = if kind == Sparse { sparse(&(x * unit)) } else { (x * unit).into() };

    let radius = 10f64.powf(rng.random_range(-6.0..1.0));
    let flip_cost = (classes == 2 && rng.random_bool(0.35)).then(|| pick(rng, &[0.1, 1.0, 10.0]));
    let ((cost, cost_name), intercept) = (cost(rng, columns), rng.random_bool(0.8));
    let estimator = Estimator::with_shared_cost(loss, cost)
        .order(order)
        .radius(radius * unit)
        .intercept(intercept);
    Problem {
        description: format!(
            "seed {seed}: {loss}, {classes} classes, order {order}, {cost_name}, radius {radius:.1e}, flips {flip_cost:?}, \
             {rows}×{columns} {kind:?}, unit {unit}, noise {noise}, intercept {intercept}, weights {}",
            weights.is_some()
        ),
        sample: Sample::from_parts(x, y.to_vec().into(), weights).unwrap(),
        estimator: estimator.flip_cost(flip_cost.map(|cost| cost * unit)),
    }
}
