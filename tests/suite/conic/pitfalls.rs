//! Inputs that break comparable libraries, on both solvers.

use std::assert_matches;

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, Axis, array, concatenate, s};
use wdro::cost::{LqNorm, Mahalanobis};
use wdro::error::ProblemError;
use wdro::solve::Dual;
use wdro::{
    Ball, Error, Estimator, Euclidean, Loss, Order, Predictions, Predictor, Sample, Solver,
};

use super::{SOLVERS, agreed, assert_optimum};
use crate::support::{gaussian, rng, standardised};

/// Every loss at each of its orders, with a bundled table to suit it.
const MODELS: [(&str, Loss, Order); 7] = [
    ("breast_cancer", Loss::Logistic, Order::One),
    ("breast_cancer", Loss::Logistic, Order::Two),
    ("breast_cancer", Loss::Hinge, Order::One),
    ("breast_cancer", Loss::Hinge, Order::Two),
    ("wine", Loss::Logistic, Order::One),
    ("concrete", Loss::Squared, Order::Two),
    ("concrete", Loss::Quantile(0.8), Order::One),
];

/// About forty rows and four columns of a table.
fn excerpt(name: &str) -> (Array2<f64>, Array1<f64>) {
    let (x, y) = standardised(name);
    let step = y.len() / 40;
    (x.slice(s![..;step, ..4]).to_owned(), y.slice(s![..;step]).to_owned())
}

fn dual<'a>(x: &'a Array2<f64>, y: &'a Array1<f64>, loss: Loss, ball: Ball) -> Dual<'a> {
    Dual::new(Sample::new(x, y).unwrap(), loss, ball).unwrap()
}

fn optimum(dual: &Dual) -> f64 {
    agreed(dual).unwrap()[0].objective
}

#[test]
fn separable_rows_need_a_radius() {
    let (x, y) = (array![[-2.0], [-1.0], [1.0], [2.0]], array![0.0, 0.0, 1.0, 1.0]);
    for order in [Order::One, Order::Two] {
        let at = |radius| dual(&x, &y, Loss::Logistic, Ball::new(Euclidean, order, radius));
        for (solver, _) in SOLVERS {
            let outcome = at(0.0).solve(solver);
            assert!(matches!(outcome, Err(Error::Problem(ProblemError::Separable))), "{outcome:?}");
        }
        for radius in [1e-6, 1e-3, 0.5] {
            agreed(&at(radius)).unwrap();
        }
    }
}

#[test]
fn radius_zero_is_the_plain_fit() {
    for (name, loss, order) in MODELS {
        let (x, y) = excerpt(name);
        let x = x.slice(s![.., 1..3]).to_owned();
        let [plain, _] = agreed(&dual(&x, &y, loss, Ball::new(Euclidean, order, 0.0))).unwrap();
        let nearly = dual(&x, &y, loss, Ball::new(LqNorm::L1, order, 1e-10));
        assert_optimum(&nearly, plain.objective, &format!("{loss} at order {order}"));
    }
}

#[test]
fn units_and_origins_do_not_matter() {
    for (name, loss, order) in MODELS {
        let (x, y) = excerpt(name);
        // Multiples of 2⁻¹⁰ survive the shift exactly.
        let x = (x * 1024.0).round() / 1024.0;
        for cost in [LqNorm::new(2.0).unwrap(), LqNorm::LINF] {
            let ball = Ball::new(cost, order, 0.05);
            let expected = optimum(&dual(&x, &y, loss, ball.clone()));
            let name = format!("{name}, {loss} at order {order}, {cost:?}");
            for unit in [1e-8, 1e8] {
                let (x, ball) = (&x * unit, ball.with_radius(0.05 * unit));
                assert_optimum(&dual(&x, &y, loss, ball), expected, &format!("{name} × {unit}"));
            }
            let shifted = &x + array![0.0, 1.7e9, 0.0, 0.0];
            assert_optimum(&dual(&shifted, &y, loss, ball), expected, &format!("{name}, shifted"));
        }
    }
}

#[test]
fn the_unit_of_a_target_does_not_matter() {
    let (x, y) = excerpt("concrete");
    let ball = Ball::new(Euclidean, Order::Two, 0.1);
    let expected = optimum(&dual(&x, &y, Loss::Squared, ball.clone()));
    for (unit, (solver, tolerance)) in [1e-8, 1e8].into_iter().flat_map(|u| SOLVERS.map(|s| (u, s)))
    {
        let found = dual(&x, &(&y * unit), Loss::Squared, ball.clone()).solve(solver).unwrap();
        assert_abs_diff_eq!(found.objective / (unit * unit * expected), 1.0, epsilon = tolerance);
    }
}

#[test]
fn past_the_top_of_the_path_the_features_are_ignored() {
    for ((name, loss, order), (solver, _)) in
        MODELS.into_iter().flat_map(|m| SOLVERS.map(|s| (m, s)))
    {
        let (x, y) = excerpt(name);
        let sample = Sample::new(&x, &y).unwrap();
        let estimator = Estimator::new(loss, Euclidean).order(order).solver(solver);
        let top = estimator.path(&sample).unwrap().top_radius().unwrap();
        for radius in [1.0001 * top, 1e6 * top] {
            let model = estimator.clone().radius(radius).fit(&x, &y).unwrap();
            assert!(model.coefficients().iter().all(|&w| w == 0.0), "{loss}, {solver}: {model:?}");
            if let (Loss::Logistic, Predictions::Classes { labels, probabilities }) =
                (loss, model.predict(sample.x()).unwrap())
            {
                let share = |&label: &f64| y.mapv(|y| f64::from(y == label)).mean().unwrap();
                let shares: Array1<f64> = labels.iter().map(share).collect();
                assert_abs_diff_eq!(probabilities.row(0), shares, epsilon = 1e-12);
            }
        }
    }
}

#[test]
fn the_linf_cost_gives_exact_zeros_below_the_top() {
    let (x, y) = excerpt("breast_cancer");
    let sample = Sample::new(&x, &y).unwrap();
    for (order, (solver, _)) in
        [Order::One, Order::Two].into_iter().flat_map(|o| SOLVERS.map(|s| (o, s)))
    {
        let estimator = Estimator::logistic(LqNorm::LINF).order(order).solver(solver);
        let mut path = estimator.path(&sample).unwrap();
        let model = path.fit(0.98 * path.top_radius().unwrap()).unwrap();
        let used = model.coefficients().iter().filter(|&&w| w != 0.0).count();
        assert_eq!(used, 1, "{solver} at order {order}: {}", model.coefficients());
    }
}

#[test]
fn degenerate_columns_and_rows_are_certified() {
    for (name, loss, order) in MODELS {
        let (x, y) = excerpt(name);
        let ball = Ball::new(Euclidean, order, 0.05);
        let expected = optimum(&dual(&x, &y, loss, ball.clone()));
        let constant = concatenate![Axis(1), x, Array2::from_elem((y.len(), 1), 0.1)];
        assert_optimum(&dual(&constant, &y, loss, ball.clone()), expected, "a constant column");
        let doubled = concatenate![Axis(1), x, x] / 2.0_f64.sqrt();
        assert_optimum(&dual(&doubled, &y, loss, ball.clone()), expected, "duplicated columns");

        let wide = gaussian(&mut rng(1), 20, 200);
        let (single, identical) = (x.slice(s![.., ..1]).to_owned(), Array2::ones(x.dim()));
        let few = y.slice(s![..;2]).slice(s![..20]).to_owned();
        for (x, y) in [(&wide, &few), (&single, &y), (&identical, &y)] {
            agreed(&dual(x, y, loss, ball.clone())).unwrap();
        }
    }
}

#[test]
fn weights_count_as_copies() {
    for (name, loss, order) in MODELS {
        let (x, y) = excerpt(name);
        let weights = Array1::from_shape_fn(y.len(), |row| (row % 3) as f64);
        let copies: Vec<usize> = (0..y.len()).flat_map(|row| vec![row; row % 3]).collect();
        let (repeated, labels) = (x.select(Axis(0), &copies), y.select(Axis(0), &copies));
        let ball = Ball::new(Euclidean, order, 0.1);
        let expected = optimum(&dual(&repeated, &labels, loss, ball.clone()));
        let sample = Sample::new(&x, &y).unwrap().weighted(&weights).unwrap();
        assert_optimum(&Dual::new(sample, loss, ball).unwrap(), expected, name);
    }
}

#[test]
fn a_tiny_or_singular_matrix_is_solved() {
    let (x, y) = excerpt("breast_cancer");
    let x = x.slice(s![.., ..2]).to_owned();
    let ball = |matrix: Array2<f64>, order, radius| {
        Ball::new(Mahalanobis::new(&matrix).unwrap(), order, radius)
    };
    for order in [Order::One, Order::Two] {
        let matrix = array![[2.0, 1.0], [1.0, 2.0]];
        let expected = optimum(&dual(&x, &y, Loss::Logistic, ball(matrix.clone(), order, 0.1)));
        let tiny = ball(matrix * 1e-9, order, 0.1 * 1e-9_f64.sqrt());
        assert_optimum(&dual(&x, &y, Loss::Logistic, tiny), expected, "tiny");

        let sums = x.sum_axis(Axis(1)).insert_axis(Axis(1));
        let expected = optimum(&dual(&sums, &y, Loss::Logistic, Ball::new(Euclidean, order, 0.1)));
        let singular = ball(Array2::ones((2, 2)), order, 0.1);
        assert_optimum(&dual(&x, &y, Loss::Logistic, singular), expected, "singular");
    }
}

#[test]
fn eight_classes_on_mostly_zero_features_are_certified() {
    let x = gaussian(&mut rng(2), 64, 10).mapv(|value| f64::from(value > 1.0));
    let y = Array1::from_shape_fn(64, |row| (row % 8) as f64);
    agreed(&dual(&x, &y, Loss::Logistic, Ball::new(Euclidean, Order::One, 1e-5))).unwrap();
}

#[test]
fn a_flip_too_dear_to_buy_changes_nothing() {
    for (name, loss, order) in &MODELS[..4] {
        let (x, y) = excerpt(name);
        let ball = Ball::new(Euclidean, *order, 0.1);
        let expected = optimum(&dual(&x, &y, *loss, ball.clone()));
        for cost in [1e3, 1e12] {
            let dual = dual(&x, &y, *loss, Ball { flip_cost: Some(cost), ..ball.clone() });
            assert_optimum(&dual, expected, &format!("{loss} at order {order}, flips at {cost:e}"));
        }
    }
}

#[test]
fn a_value_that_is_not_finite_is_named() {
    let (mut x, y) = excerpt("breast_cancer");
    for value in [f64::NAN, f64::INFINITY] {
        x[[3, 2]] = value;
        let dual = dual(&x, &y, Loss::Logistic, Ball::new(Euclidean, Order::Two, 0.1));
        let outcomes = [Solver::Auto, Solver::Conic].map(|solver| dual.solve(solver).err());
        for outcome in outcomes.into_iter().chain([dual.conic_program().err()]) {
            assert_matches!(outcome, Some(Error::NotFinite { row: 3, column: 2, .. }));
        }
    }
}
