//! The worst-case rows lie in the ball and inflict the loss that is reported.

use std::assert_matches;

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, array};
use wdro::adversary::{Adversary, WorstCase};
use wdro::cost::{LqNorm, Mahalanobis};
use wdro::error::{AdversaryError, NotOffered, ProblemError};
use wdro::solve::{Dual, Linear};
use wdro::{Ball, Error, Estimator, Euclidean, LinearModel, Loss, Matrix, Order, Sample, Solver};

use super::problems::Problem;
use crate::support::{gaussian, rng, standardised};

/// The worst case at the model's own radius, checked against the definition of the ball.
fn checked<'a>(model: &'a LinearModel, sample: &'a Sample, name: &str) -> WorstCase<'a> {
    let (ball, x) = (model.ball(), sample.x().to_dense());
    let worst = Adversary::new(model, sample).unwrap().worst_case(ball.radius).unwrap();
    let weights = sample.weights().map_or(Array1::ones(sample.rows()), |w| w.to_vec().into());
    let (mut masses, mut spent) = (&weights / sample.total_weight(), 0.0);
    for (index, row) in worst.rows().iter().enumerate() {
        let from = x.row(row.source).to_vec();
        let length = ball.cost.squared_distance(&from, &worst.features(index)).sqrt();
        assert!((length - row.length).abs() <= 1e-10 * (1.0 + length), "{name}: {row:?}, {length}");
        assert_eq!(row.flipped, row.target != sample.y()[row.source], "{name}");
        assert!(row.weight > 0.0, "{name}");
        let flip = if row.flipped { ball.flip_cost.unwrap() } else { 0.0 };
        spent += row.weight * (ball.order.power(row.length) + ball.order.power(flip));
        masses[row.source] -= row.weight;
    }
    assert!(masses.iter().all(|left| left.abs() < 1e-15), "{name}: mass is not kept");
    assert!(spent <= ball.budget() * (1.0 + 1e-12), "{name}: {spent} of {}", ball.budget());
    assert!(worst.rows().len() <= sample.rows() + 1, "{name}");

    let (loss, supremum) =
        (model.mean_loss(&worst.to_sample().unwrap()).unwrap(), worst.supremum());
    let near = |a: f64, b: f64| assert!((a - b).abs() <= 1e-8 * b + 1e-11, "{name}: {a} and {b}");
    near(loss, worst.loss());
    near(loss + worst.shortfall(), supremum);
    near(supremum, model.worst_case_loss());
    assert!(worst.shortfall() <= 0.01 * loss, "{name}");
    assert!(worst.is_attained() || ball.order == Order::One, "{name}");
    worst
}

fn given(linear: Linear, loss: Loss, ball: Ball, sample: &Sample) -> LinearModel {
    LinearModel::from_coefficients(linear, loss, ball, sample).unwrap()
}

#[test]
fn random_models_get_rows_that_attain_their_worst_case() {
    for seed in 0..400 {
        let problem = Problem::random(seed);
        let (sample, ball, name) = (problem.sample(), &problem.ball, problem.to_string());
        let dual = Dual::new(sample.view(), problem.loss, ball.clone()).unwrap();
        // An optimum has rows on kinks, and at other radii it is any model.
        let Linear { coefficients, intercepts } = dual.solve(Solver::Auto).unwrap().linear;
        for (gain, stretch) in [(1.0, 1.0), (1.0, 30.0), (-3.0, 0.1), (0.0, 1.0), (1.0, 0.0)] {
            let linear =
                Linear { coefficients: &coefficients * gain, intercepts: intercepts.clone() };
            let model =
                given(linear, problem.loss, ball.with_radius(ball.radius * stretch), &sample);
            checked(&model, &sample, &format!("{name}, gain {gain}, stretch {stretch}"));
        }
    }
}

#[test]
fn a_row_on_the_kink_is_split_between_both_roots() {
    let (x, y) = standardised("breast_cancer");
    let sample = Sample::new(x.slice(ndarray::s![..60, ..]), y.slice(ndarray::s![..60])).unwrap();
    let model = Estimator::logistic(Euclidean).radius(0.05).fit(sample.x(), sample.y()).unwrap();
    let worst = checked(&model, &sample, "separable");
    let halves = worst.rows().windows(2).find(|pair| pair[0].source == pair[1].source).unwrap();
    assert!(halves[1].length > 10.0 * halves[0].length);
}

#[test]
fn an_unattained_supremum_gets_the_shortest_moves_that_come_close() {
    let (x, y) = (array![[-2.0], [-1.0], [1.0], [3.0]], [0.0, 0.0, 1.0, 1.0]);
    let (sample, ball) = (Sample::new(&x, &y).unwrap(), Ball::new(Euclidean, Order::One, 0.1));
    let model = given(Linear::single(vec![1.0], 0.1), Loss::Logistic, ball, &sample);
    let worst = checked(&model, &sample, "logistic");
    assert!(!worst.is_attained());
    assert_abs_diff_eq!(worst.shortfall() / worst.supremum(), 0.009, epsilon = 1e-5);
    let moved: Vec<usize> =
        worst.rows().iter().filter(|row| row.length > 0.0).map(|row| row.source).collect();
    assert_eq!(moved, [1]);
}

#[test]
fn piecewise_linear_losses_attain_it_if_a_row_is_on_the_steep_side() {
    let (x, y) = (array![[-2.0], [-1.0], [1.0], [2.0]], [0.0, 0.0, 1.0, 1.0]);
    let (sample, ball) = (Sample::new(&x, &y).unwrap(), Ball::new(Euclidean, Order::One, 0.3));
    let cases = [
        (Loss::Hinge, 1.0, 0.0, true),
        (Loss::Hinge, 2.0, 0.0, false),
        (Loss::Quantile(0.9), 1.0, 0.0, true),
        (Loss::Quantile(0.9), 1.0, 5.0, false),
        (Loss::Quantile(0.2), 1.0, -5.0, false),
        (Loss::Quantile(0.2), 1.0, -1.0, true),
        (Loss::Quantile(0.5), 1.0, 5.0, true),
    ];
    for (loss, w, b, attained) in cases {
        let model = given(Linear::single(vec![w], b), loss, ball.clone(), &sample);
        assert_eq!(checked(&model, &sample, "").is_attained(), attained, "{loss}, {w}, {b}");
    }
}

#[test]
fn an_exact_fit_and_margins_of_a_thousand_have_a_worst_case() {
    let (x, y) = (array![[-1.0], [1.0], [1.0]], [-1.0, 1.0, 1.0]);
    let (sample, ball) = (Sample::new(&x, &y).unwrap(), |order| Ball::new(Euclidean, order, 0.5));
    let exact = given(Linear::single(vec![1.0], 0.0), Loss::Squared, ball(Order::Two), &sample);
    assert_abs_diff_eq!(checked(&exact, &sample, "exact").loss(), 0.25);
    for (w, order) in [(1e3, Order::One), (1e3, Order::Two), (-1e3, Order::One), (-1e3, Order::Two)]
    {
        let model = given(Linear::single(vec![w], 0.0), Loss::Logistic, ball(order), &sample);
        checked(&model, &sample, &format!("{w} at order {order}"));
    }
}

#[test]
fn classes_without_rows_cannot_be_attacked() {
    let (x, y) = (array![[0.0], [1.0], [2.0]], [0.0, 1.0, 2.0]);
    let linear =
        Linear { coefficients: array![[-1.0], [0.0], [1.0]], intercepts: Array1::zeros(3) };
    let ball = Ball::new(Euclidean, Order::One, 0.5);
    let model = given(linear, Loss::Logistic, ball, &Sample::new(&x, &y).unwrap());
    let middle = Sample::new(&x, &[1.0; 3]).unwrap();
    let adversary = Adversary::new(&model, &middle).unwrap();
    assert_abs_diff_eq!(adversary.worst_loss(0.5).unwrap(), adversary.mean_loss() + 0.5);
    let worst = adversary.worst_case(0.5).unwrap();
    assert!(model.mean_loss(&worst.to_sample().unwrap()).unwrap() > 0.99 * worst.supremum());
}

#[test]
fn wide_sparse_rows_are_made_dense_one_at_a_time() {
    let (rows, columns) = (20_000, 1_000_000);
    let indices = Vec::from_iter((0..rows as u32).map(|row| row * 50));
    let x = Matrix::sparse(columns, Vec::from_iter(0..=rows), indices, vec![1.0; rows]).unwrap();
    let y = Array1::from_shape_fn(rows, |row| (row % 2) as f64);
    let (sample, ball) = (Sample::new(x, &y).unwrap(), Ball::new(LqNorm::LINF, Order::Two, 0.01));
    let mut w = Array1::zeros(columns);
    w[7] = 2.0;
    let model = given(Linear::single(w, 0.0), Loss::Hinge, ball, &sample);
    let worst = Adversary::new(&model, &sample).unwrap().worst_case(0.01).unwrap();
    let features = worst.features(1);
    assert_abs_diff_eq!(features[7], -0.01, epsilon = 1e-12);
    assert_eq!((features[50], features.iter().filter(|&&x| x != 0.0).count()), (1.0, 2));
}

#[test]
fn another_order_or_ball_can_be_asked_about() {
    let x = gaussian(&mut rng(4), 30, 2);
    let y = x.column(0).signum();
    let (sample, model) =
        (Sample::new(&x, &y).unwrap(), Estimator::logistic(Euclidean).fit(&x, &y).unwrap());
    let (w, mean) = (model.coefficients(), model.mean_loss(&sample).unwrap());
    let first =
        Adversary::in_ball(&model, &sample, Ball { order: Order::One, ..model.ball().clone() })
            .unwrap();
    assert_abs_diff_eq!(
        first.worst_loss(0.3).unwrap(),
        mean + 0.3 * w.pow2().sum().sqrt(),
        epsilon = 1e-12
    );
    let boxed =
        Adversary::in_ball(&model, &sample, Ball::new(LqNorm::LINF, Order::One, 0.0)).unwrap();
    assert_abs_diff_eq!(
        boxed.worst_loss(0.3).unwrap(),
        mean + 0.3 * w.abs().sum(),
        epsilon = 1e-12
    );
}

#[test]
fn questions_without_an_answer_are_refused_by_name() {
    let (x, y) = (array![[0.0, 1.0], [1.0, 0.0]], [0.0, 1.0]);
    let sample = Sample::new(&x, &y).unwrap();
    let ball = Ball::new(Mahalanobis::from_diagonal(&[1.0, 0.0]).unwrap(), Order::Two, 0.1);
    let model = given(Linear::single(vec![1.0, 1.0], 0.0), Loss::Squared, ball, &sample);
    let adversary = Adversary::new(&model, &sample).unwrap();
    assert_eq!(adversary.worst_loss(0.1).unwrap(), f64::INFINITY);
    assert_matches!(adversary.worst_case(0.1), Err(Error::Adversary(AdversaryError::Unbounded)));
    for radius in [-1.0, f64::NAN, f64::INFINITY] {
        assert_matches!(adversary.worst_loss(radius), Err(Error::Problem(ProblemError::Radius(_))));
    }
    assert_matches!(
        Adversary::in_ball(&model, &sample, Ball { order: Order::One, ..model.ball().clone() }),
        Err(Error::Problem(ProblemError::NotOffered(NotOffered::UnboundedAtOrderOne)))
    );
    let narrow = Sample::new(Array2::zeros((2, 1)), &y).unwrap();
    assert_matches!(Adversary::new(&model, &narrow), Err(Error::Width { expected: 2, found: 1 }));
}
