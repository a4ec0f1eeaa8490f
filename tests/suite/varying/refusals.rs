use std::assert_matches;

use ndarray::array;
use wdro::Error;
use wdro::error::{ProblemError, VaryingError};

use super::*;

fn fault(cost: impl TransportCost + 'static, loss: Loss) -> VaryingError {
    let (x, y) = noisy(1, 12, 2, 0.5);
    match Estimator::new(loss, cost).fit(&x, &y) {
        Err(Error::Varying(fault)) => fault,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_matrix_that_is_no_metric_is_named() {
    let singular = fault(Local(|_| array![[1.0, 1.0], [1.0, 1.0]]), Loss::Logistic);
    assert_matches!(singular, VaryingError::Singular { row: 0 });
    let indefinite = fault(Local(|_| array![[1.0, 2.0], [2.0, 1.0]]), Loss::Logistic);
    assert_matches!(indefinite, VaryingError::Singular { row: 0 });
    let rank_one = Mahalanobis::new(&Array2::ones((4, 4))).unwrap();
    let embedded = fault(Embedded::new(Squares, rank_one, 2).unwrap(), Loss::Logistic);
    assert_matches!(embedded, VaryingError::Singular { row: 0 });
    for cost in [
        Local(|_| Array2::eye(3)),
        Local(|_| array![[2.0, 1.0], [0.0, 2.0]]),
        Local(|_| array![[f64::NAN, 0.0], [0.0, 1.0]]),
    ] {
        assert_matches!(fault(cost, Loss::Logistic), VaryingError::Matrix { row: 0, side: 2 });
    }
}

#[test]
fn a_cost_that_is_no_cost_is_named() {
    for value in [
        |_| f64::NAN,
        |step: f64| if step.abs() > 0.5 { f64::NAN } else { step * step },
        |step: f64| -step * step,
        |step| 1.0 + step * step,
    ] {
        assert_matches!(
            fault(Stepwise(value, SQUARE.1), Loss::Logistic),
            VaryingError::Value { .. }
        );
    }
    let no_gradient = fault(Stepwise(SQUARE.0, |_| f64::NAN), Loss::Logistic);
    assert_matches!(no_gradient, VaryingError::Gradient { row: 0 });
    let wrong_gradient = fault(Stepwise(SQUARE.0, |step| -2.0 * step), Loss::Logistic);
    assert!(matches!(wrong_gradient, VaryingError::Stalled { .. }), "{wrong_gradient}");
}

#[test]
fn a_cost_that_is_too_weak_is_named() {
    let free = Stepwise(|_| 0.0, |_| 0.0);
    let bounded =
        Stepwise(|step| 1.0 - (-step * step).exp(), |step| 2.0 * step * (-step * step).exp());
    let logarithmic =
        Stepwise(|step| (step * step).ln_1p(), |step| 2.0 * step / (1.0 + step * step));
    let linear = Stepwise(|step| step.hypot(1.0) - 1.0, |step| step / step.hypot(1.0));
    let cases = [
        (free, Loss::Logistic),
        (bounded, Loss::Logistic),
        (logarithmic, Loss::Hinge),
        (linear, Loss::Squared),
    ];
    for (cost, loss) in cases {
        let fault = fault(cost, loss);
        assert!(matches!(fault, VaryingError::Unbounded { .. }), "{loss}: {fault}");
    }
}

#[test]
fn sizes_past_the_limits_are_refused() {
    for (rows, columns) in [(2, 1001), (202, 1000)] {
        let y: Array1<f64> = (0..rows).map(|row| (row % 2) as f64).collect();
        let fit = Estimator::logistic(Local(constant)).fit(Array2::zeros((rows, columns)), &y);
        assert_matches!(fit, Err(Error::Problem(ProblemError::TooLarge { .. })));
    }
}

#[test]
fn at_radius_zero_separable_rows_have_no_optimum() {
    let (x, y) = noisy(2, 12, 2, 0.0);
    for estimator in [Estimator::logistic(Local(constant)), Estimator::logistic(SQUARE)] {
        let fit = estimator.radius(0.0).fit(&x, &y);
        assert_matches!(fit, Err(Error::Problem(ProblemError::Separable)));
    }
}
