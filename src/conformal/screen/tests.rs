use ndarray::{Array2, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StudentT;

use super::*;
use crate::cost::{Euclidean, LqNorm, Mahalanobis};
use crate::learn::Learner;
use crate::solve::Order;

const NEW: usize = 30;

/// Rows with long tails, of which the last [`NEW`] are new.
fn draw(rows: usize) -> (Array2<f64>, Vec<f64>) {
    let (mut rng, tails) =
        (ChaCha8Rng::seed_from_u64(rows as u64), StudentT::new(4.0_f64).unwrap());
    let x = Array2::from_shape_simple_fn((rows + NEW, 4), || rng.sample(tails));
    let y = x.column(0).iter().map(|x| f64::from(x + rng.sample(tails) > 0.3)).collect();
    (x, y)
}

/// Checks every sphere and decision against a refit, and returns the share that was decided.
fn decided(estimator: &Estimator, rows: usize, heaviest: usize) -> f64 {
    let ((x, y), alpha) = (draw(rows), Alpha::new(0.2).unwrap());
    let mut weights: Vec<f64> = (0..rows).map(|i| (1 + i % heaviest) as f64).collect();
    let known = weights.clone();
    let sample =
        Sample::new(x.slice(s![..rows, ..]), &y[..rows]).unwrap().weighted(&known).unwrap();
    let model = estimator.learn(&sample, None).unwrap();
    let screen = Screen::new(estimator, &model, &sample, alpha).unwrap().unwrap();
    weights.push(1.0);
    let (all, mut count) = (Matrix::from(&x), 0);
    for (new, second) in (rows..rows + NEW).flat_map(|new| [(new, false), (new, true)]) {
        let joined = all.select(&Vec::from_iter((0..rows).chain([new])));
        let labels = [&y[..rows], &[f64::from(second)]].concat();
        let refit = Sample::new(&joined, &labels).unwrap().weighted(&weights).unwrap();
        let scores = estimator.learn(&refit, None).unwrap().scores(&joined).unwrap();
        let margin = |i: usize| scores[[0, i]] * (2.0 * labels[i] - 1.0);

        let mut own = screen.objective.lift(all.row(new));
        scale(&mut own, 2.0 * labels[rows] - 1.0);
        let pull = screen.pull(&screen.base, &Candidate { own, length: 0.0 }).1;
        for (i, length) in screen.metric.lengths.iter().enumerate() {
            let moved = (margin(i) - screen.base.margins[i]).abs();
            assert!(moved <= screen.metric.radius(pull) * length + 1e-5);
        }
        let under: f64 = (0..rows).filter(|&i| margin(i) <= margin(rows)).map(|i| known[i]).sum();
        if let Some(conforms) = screen.decide(all.row(new), second) {
            assert_eq!(conforms, under > screen.spare, "row {new} under {estimator:?}");
            count += 1;
        }
    }
    f64::from(count) / (2 * NEW) as f64
}

#[test]
fn nearly_every_class_is_decided_as_a_refit_would_under_a_quadratic_cost() {
    let singular = Array2::from_diag(&ndarray::array![2.0, 1.0, 0.3, 0.0]);
    let estimators = [
        Estimator::logistic(Euclidean),
        Estimator::logistic(Euclidean).intercept(false),
        Estimator::logistic(Mahalanobis::new(singular.view()).unwrap()),
    ];
    for (estimator, order) in estimators.iter().flat_map(|e| [(e, Order::One), (e, Order::Two)]) {
        for (rows, heaviest, radius) in [(25, 1, 0.1), (60, 3, 0.01), (200, 1, 0.05)] {
            let share = decided(&estimator.clone().order(order).radius(radius), rows, heaviest);
            assert!(share > if rows < 50 { 0.7 } else { 0.9 }, "{share} of {rows}: {estimator:?}");
        }
    }
}

#[test]
fn most_classes_are_decided_as_a_refit_would_under_other_norms() {
    for cost in [LqNorm::L1, LqNorm::LINF, LqNorm::new(3.0).unwrap()] {
        for order in [Order::One, Order::Two] {
            let share = decided(&Estimator::logistic(cost).order(order).radius(0.05), 400, 1);
            assert!(share > 0.5, "{share} under {cost:?} at order {order}");
        }
    }
}
