//! Error rates against a search that knows only the cost and the model's predictions.

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, array};
use wdro::adversary::{Adversary, ErrorRates};
use wdro::cost::{Embedded, LqNorm, Mahalanobis, Squares};
use wdro::solve::Linear;
use wdro::{Ball, Euclidean, LinearModel, Loss, Order, Predictor, Sample};

use crate::support::{gaussian, rng};

/// The least cost at which a row of the plane changes from right to wrong or back, over a fan of
/// rays. Each is marched along to its first change, which is then bisected.
fn searched_price(model: &LinearModel, ball: &Ball, from: &[f64], label: f64) -> f64 {
    const RAYS: usize = 720;
    let point = |ray: usize, reach: f64| {
        let (sin, cos) = (std::f64::consts::TAU * ray as f64 / RAYS as f64).sin_cos();
        [from[0] + reach * cos, from[1] + reach * sin]
    };
    let right = |reaches: &[f64]| {
        let x = Array2::from_shape_fn((RAYS, 2), |(ray, j)| point(ray, reaches[ray])[j]);
        model.predict(&x.into()).unwrap().point().mapv(|class| class == label)
    };
    let was_right = right(&[0.0; RAYS])[0];
    let (mut near, mut far) = (vec![0.0_f64; RAYS], vec![1e4_f64; RAYS]);
    for _ in 0..60 {
        let next = |ray: usize| near[ray].midpoint(far[ray]).min(1.3 * near[ray] + 0.1);
        let probes: Vec<f64> = (0..RAYS).map(next).collect();
        for (ray, is_right) in right(&probes).into_iter().enumerate() {
            (if is_right == was_right { &mut near } else { &mut far })[ray] = probes[ray];
        }
    }
    let distances =
        (0..RAYS).map(|ray| ball.cost.squared_distance(from, &point(ray, far[ray])).sqrt());
    ball.order.power(distances.fold(ball.flip_cost.unwrap_or(f64::INFINITY), f64::min))
}

/// The most mass that the budget buys: every subset of the offers, topped up by any other one.
fn most_mass(offers: &[(f64, f64)], budget: f64) -> f64 {
    let bought = |subset: usize| {
        let part = |inside| (0..offers.len()).filter(move |k| (subset >> k & 1 == 1) == inside);
        let left = budget - part(true).map(|k| offers[k].0 * offers[k].1).sum::<f64>();
        let extra = part(false).map(|k| offers[k].1.min(left / offers[k].0)).fold(0.0, f64::max);
        (left >= 0.0).then(|| extra + part(true).map(|k| offers[k].1).sum::<f64>())
    };
    (0..1 << offers.len()).filter_map(bought).fold(0.0, f64::max)
}

fn check_against_search(classes: usize, ball: Ball, seed: u64) {
    let (rng, scores) = (&mut rng(seed), if classes > 2 { classes } else { 1 });
    let x = gaussian(rng, 9, 2);
    let y = Array1::from_shape_fn(9, |row| (row % classes) as f64);
    let weights = Array1::linspace(1.0, 9.0, 9) / 45.0;
    let sample = Sample::new(&x, &y).unwrap().weighted(&weights).unwrap();
    let intercepts = gaussian(rng, 1, scores).row(0).to_owned() * 0.3;
    let linear = Linear { coefficients: gaussian(rng, scores, 2), intercepts };
    let plain = Ball::new(Euclidean, Order::One, 0.0);
    let model = LinearModel::from_coefficients(linear, Loss::Logistic, plain, &sample).unwrap();

    let predicted = model.predict(sample.x()).unwrap().point();
    let offers = |right: bool| -> Vec<(f64, f64)> {
        let price = |row: usize| searched_price(&model, &ball, &x.row(row).to_vec(), y[row]);
        let rows = (0..9).filter(|&row| (predicted[row] == y[row]) == right);
        rows.map(|row| (price(row), weights[row])).collect()
    };
    let (right, wrong) = (offers(true), offers(false));
    let actual: f64 = wrong.iter().map(|offer| offer.1).sum();
    let adversary = Adversary::in_ball(&model, &sample, ball.clone()).unwrap();
    for radius in [0.0, 0.02, 0.1, 0.3, 1.0, 5.0] {
        let (rates, budget) =
            (adversary.error_rates(radius).unwrap().unwrap(), ball.order.power(radius));
        assert_abs_diff_eq!(rates.actual, actual, epsilon = 1e-12);
        assert_abs_diff_eq!(rates.worst, actual + most_mass(&right, budget), epsilon = 2e-4);
        let best = actual - most_mass(&wrong, budget);
        assert_eq!(rates.best_is_bound, classes > 2 && radius > 0.0);
        assert!(rates.best <= best + 1e-12 && (rates.best_is_bound || rates.best > best - 2e-4));
    }
}

#[test]
fn two_classes_match_the_search_under_every_cost() {
    let metric = Mahalanobis::new(&array![[2.0, -1.0], [-1.0, 1.0]]).unwrap();
    for (seed, order) in [(1, Order::One), (2, Order::Two)] {
        check_against_search(2, Ball::new(metric.clone(), order, 0.0), seed);
        for (q, flip_cost) in
            [(1.0, None), (2.0, Some(0.5)), (3.0, None), (f64::INFINITY, Some(1.0))]
        {
            let ball = Ball::new(LqNorm::new(q).unwrap(), order, 0.0);
            check_against_search(2, Ball { flip_cost, ..ball }, seed + 10);
        }
    }
}

#[test]
fn several_classes_match_the_search_or_bound_it() {
    for (classes, q) in [(3, 2.0), (4, 1.0), (3, f64::INFINITY)] {
        check_against_search(classes, Ball::new(LqNorm::new(q).unwrap(), Order::One, 0.0), 5);
    }
}

fn squares() -> Embedded<Squares> {
    Embedded::new(Squares, Mahalanobis::from_diagonal(&[1.0, 2.0, 0.5, 0.3]).unwrap(), 2).unwrap()
}

#[test]
fn a_local_metric_matches_the_search() {
    check_against_search(2, Ball::new(squares().linearised().unwrap(), Order::Two, 0.0), 6);
}

#[test]
fn a_feature_map_matches_the_search() {
    for seed in 6..10 {
        check_against_search(2, Ball::new(squares(), Order::Two, 0.0), seed);
    }
}

/// The rates of the score `w`·x on four rows, of which the first two are of the first class.
fn rates(loss: Loss, w: [f64; 2], ball: Ball) -> wdro::Result<Option<ErrorRates>> {
    let (x, y) = (array![[-1.0, 0.0], [0.0, 0.0], [0.0, 0.0], [2.0, 0.0]], [0.0, 0.0, 1.0, 1.0]);
    let (sample, plain) = (Sample::new(&x, &y)?, Ball::new(Euclidean, Order::Two, 0.0));
    let model =
        LinearModel::from_coefficients(Linear::single(w.to_vec(), 0.0), loss, plain, &sample)?;
    let radius = ball.radius;
    Adversary::in_ball(&model, &sample, ball)?.error_rates(radius)
}

#[test]
fn rows_on_the_boundary_cross_it_for_nothing_unless_the_score_is_flat() {
    let range = |w, ball| {
        let rates = rates(Loss::Hinge, w, ball).unwrap().unwrap();
        [rates.best, rates.actual, rates.worst]
    };
    let ball = |radius| Ball::new(Euclidean, Order::One, radius);
    assert_eq!(range([1.0, 0.0], ball(0.0)), [0.25; 3]);
    assert_eq!(range([1.0, 0.0], ball(0.125)), [0.0, 0.25, 0.625]);
    assert_eq!(range([0.0, 0.0], ball(9.0)), [0.5; 3]);
    assert_eq!(range([0.0, 0.0], Ball { flip_cost: Some(4.0), ..ball(1.0) }), [0.25, 0.5, 0.75]);
    let free = Mahalanobis::from_diagonal(&[1.0, 0.0]).unwrap();
    assert_eq!(range([1.0, 1.0], Ball::new(free, Order::One, 1e-9)), [0.0, 0.25, 1.0]);
}

#[test]
fn a_regression_has_none() {
    assert_eq!(
        rates(Loss::Squared, [1.0, 0.0], Ball::new(Euclidean, Order::Two, 0.1)).unwrap(),
        None
    );
}
