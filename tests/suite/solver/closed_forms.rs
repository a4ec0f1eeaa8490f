//! Problems whose answers are known without a solver.

use std::assert_matches;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array1, Array2, Axis, array, s};
use wdro::cost::{LqNorm, Mahalanobis};
use wdro::error::{NotOffered, ProblemError};
use wdro::learn::Progress;
use wdro::solve::Linear;
use wdro::{Error, Estimator, Euclidean, Learner, Loss, Order, Sample};

use crate::support::{dataset, gaussian, rng, standardised};

#[test]
fn two_mirrored_rows_give_the_entropy_of_the_radius() {
    // ln(1 + e^−w) + r·w is least at w = ln((1 − r)/r).
    let (r, x) = (0.2_f64, array![[-1.0], [1.0]]);
    let model =
        Estimator::logistic(Euclidean).order(Order::One).radius(r).fit(&x, &[0.0, 1.0]).unwrap();
    assert_abs_diff_eq!(model.coefficients()[[0, 0]], ((1.0 - r) / r).ln(), epsilon = 1e-7);
    assert_abs_diff_eq!(
        model.worst_case_loss(),
        -r * r.ln() - (1.0 - r) * (1.0 - r).ln(),
        epsilon = 1e-12
    );
}

#[test]
fn an_exact_line_is_interpolated_while_the_radius_is_small() {
    // (RMSE + r·s)² with the slope 3 and no residual.
    let x = array![[-1.0], [0.0], [1.0]];
    let model =
        Estimator::new(Loss::Squared, Euclidean).radius(0.1).fit(&x, &[2.0, 5.0, 8.0]).unwrap();
    assert_abs_diff_eq!(model.worst_case_loss(), 0.09, epsilon = 6e-8);
    assert_abs_diff_eq!(model.intercepts()[0], 5.0, epsilon = 1e-7);
}

#[test]
fn the_top_of_the_path_is_where_the_coefficients_vanish() {
    let (x, y) = standardised("breast_cancer");
    let (sample, share) = (Sample::new(&x, &y).unwrap(), y.mean().unwrap());
    let pull = (&y - share).dot(&x) / y.len() as f64;
    for (order, rate) in [(Order::One, 1.0), (Order::Two, (share * (1.0 - share)).sqrt())] {
        let mut path = Estimator::logistic(Euclidean).order(order).path(&sample).unwrap();
        let top = path.top_radius().unwrap();
        assert_relative_eq!(top, pull.dot(&pull).sqrt() / rate, max_relative = 1e-12);
        assert!(path.fit(top).unwrap().coefficients().iter().all(|&w| w == 0.0));
        assert!(path.fit(0.999 * top).unwrap().coefficients().iter().all(|&w| w != 0.0));
    }
}

#[test]
fn integer_weights_are_repeated_rows() {
    let (x, y) = standardised("breast_cancer");
    let (x, y) = (x.slice(s![..90, ..]), y.slice(s![..90]));
    let weights = Array1::from_shape_fn(90, |i| (i % 4) as f64);
    let rows: Vec<usize> = (0..90).rev().flat_map(|i| vec![i; i % 4]).collect();
    let (repeated_x, repeated_y) = (x.select(Axis(0), &rows), y.select(Axis(0), &rows));
    let sample = Sample::new(x, y).unwrap().weighted(&weights).unwrap();
    for estimator in [
        Estimator::logistic(Euclidean).order(Order::One),
        Estimator::logistic(Euclidean).radius(0.02),
        Estimator::logistic(LqNorm::LINF).flip_cost(1.0),
        Estimator::new(Loss::Squared, Euclidean),
    ] {
        let (weighted, repeated) = (
            estimator.learn(&sample, None).unwrap(),
            estimator.fit(&repeated_x, &repeated_y).unwrap(),
        );
        assert_abs_diff_eq!(weighted.coefficients(), repeated.coefficients(), epsilon = 1e-7);
    }
}

#[test]
fn what_is_not_offered_is_refused_by_name() {
    let (x, y) = standardised("wine");
    for (estimator, expected) in [
        (Estimator::logistic(Euclidean).order(Order::Two), NotOffered::MultinomialAtOrderTwo),
        (Estimator::logistic(Euclidean).flip_cost(1.0), NotOffered::FlipsWithoutTwoClasses),
        (Estimator::new(Loss::Hinge, Euclidean), NotOffered::HingeWithManyClasses),
        (
            Estimator::new(Loss::Squared, Euclidean).order(Order::One),
            NotOffered::UnboundedAtOrderOne,
        ),
        (
            Estimator::new(Loss::Quantile(0.5), Euclidean).order(Order::Two),
            NotOffered::QuantileAtOrderTwo,
        ),
    ] {
        let refusal = estimator.fit(&x, &y).unwrap_err();
        assert_matches!(refusal, Error::Problem(ProblemError::NotOffered(found)) if found == expected);
    }
}

#[test]
fn without_features_the_intercept_gives_the_class_shares() {
    let model =
        Estimator::logistic(LqNorm::L1).fit(Array2::zeros((4, 0)), &[0.0, 1.0, 1.0, 1.0]).unwrap();
    assert_abs_diff_eq!(model.intercepts()[0], 3f64.ln(), epsilon = 1e-12);
}

#[test]
fn a_cancelled_fit_is_an_error() {
    let ((x, y), progress) = (standardised("wine"), Progress::default());
    progress.cancel();
    assert_matches!(
        Estimator::logistic(Euclidean).progress(progress).fit(&x, &y),
        Err(Error::Cancelled)
    );
}

#[test]
fn radius_zero_is_the_limit_of_small_radii() {
    let check = |estimator: Estimator, x: &Array2<f64>, y: &Array1<f64>| {
        let at = |radius| estimator.clone().radius(radius).fit(x, y).unwrap().worst_case_loss();
        assert_relative_eq!(at(0.0), at(1e-10), max_relative = 1e-6);
    };
    // Raw columns that are zero in most rows.
    let (x, y) = dataset("spambase");
    check(Estimator::logistic(Euclidean), &x, &y);

    let (x, y) = standardised("concrete");
    let direction = Array2::from_shape_fn((8, 1), |(j, _)| 1.0 + j as f64);
    let singular = Mahalanobis::new(&direction.dot(&direction.t())).unwrap();
    check(Estimator::new(Loss::Squared, singular), &x, &y);

    // So few positives that the best hinge model ignores the features.
    for seed in 0..20 {
        let x = gaussian(&mut rng(seed), 500, 4);
        let y = Array1::from_shape_fn(500, |row| f64::from(row % 30 == 0));
        check(Estimator::new(Loss::Hinge, Euclidean), &x, &y);
    }
}

#[test]
fn a_constant_target_is_its_own_quantile() {
    let (x, y) = (gaussian(&mut rng(0), 30, 3), [2.5; 30]);
    for radius in [0.0, 1e-6, 0.1] {
        let model = Estimator::new(Loss::Quantile(0.9), Euclidean).radius(radius).fit(&x, &y);
        assert_eq!(model.unwrap().solution().linear, Linear::single(vec![0.0; 3], 2.5));
    }
}

#[test]
fn an_exponent_near_one_gives_nearly_the_l1_cost() {
    let (x, y) = standardised("breast_cancer");
    let loss = |cost| Estimator::logistic(cost).fit(&x, &y).unwrap().worst_case_loss();
    for excess in [1e-3, 1e-4, 1e-6, 1e-10] {
        let above = loss(LqNorm::new(1.0 + excess).unwrap()) - loss(LqNorm::L1);
        assert!((-1e-8..excess + 1e-8).contains(&above), "{excess}: {above}");
    }
}
