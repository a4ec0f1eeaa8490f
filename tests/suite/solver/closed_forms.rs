//! Problems whose answers are known without a solver.

use std::assert_matches;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array1, Array2, Axis, array, s};
use wdro::cost::LqNorm;
use wdro::error::{NotOffered, ProblemError};
use wdro::learn::Progress;
use wdro::{Error, Estimator, Euclidean, Learner, Loss, Order, Sample};

use crate::support::standardised;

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
