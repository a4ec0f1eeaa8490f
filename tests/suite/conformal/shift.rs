//! Shift-proof sets against the worst shift, which is worked out here from the coefficients.

use ndarray::array;
use rand_chacha::ChaCha8Rng;
use wdro::conformal::{Calibration, Forecast, Method};
use wdro::cost::{LqNorm, TransportCost};
use wdro::solve::Linear;
use wdro::{Ball, Euclidean, LinearModel, Loss, Order, Predictor, Sample};

use super::*;
use crate::support::rng;

/// Rows whose targets follow these coefficients: a number for one line, else a class.
fn draw(rng: &mut ChaCha8Rng, w: &Array2<f64>, rows: usize) -> (Array2<f64>, Array1<f64>) {
    let x = gaussian(rng, rows, 2);
    let scores = x.dot(&w.t());
    let y = match w.nrows() {
        1 => &scores.column(0) + noise(rng, rows),
        _ => draw_classes(rng, scores).1,
    };
    (x, y)
}

fn model(w: &Array2<f64>, ball: Ball) -> LinearModel {
    let (x, y) = draw(&mut rng(0), w, 100);
    let linear = match w.nrows() {
        2 => Linear::single(&w.row(1) - &w.row(0), 0.0),
        lines => Linear { coefficients: w.clone(), intercepts: Array1::zeros(lines) },
    };
    let loss = if w.nrows() == 1 { Loss::Quantile(0.5) } else { Loss::Logistic };
    LinearModel::from_coefficients(linear, loss, ball, &Sample::new(&x, &y).unwrap()).unwrap()
}

fn predict(
    calibration: &Calibration,
    model: &LinearModel,
    x: &Array2<f64>,
) -> wdro::Result<Regions> {
    calibration.predict(&Forecast::from(&model.predict(&x.into())?))
}

/// Spends the whole budget of a Euclidean ball on the rows that are cheapest to push out of their
/// regions, by moving them and flipping their labels.
fn attack(w: &Array2<f64>, ball: &Ball, threshold: f64, x: &mut Array2<f64>, y: &mut Array1<f64>) {
    let cheapest = |row: usize| {
        // Each way out: a label, its price, a direction that raises the score, and the score.
        let mut ways = Vec::new();
        if w.nrows() == 1 {
            let residual = w.row(0).dot(&x.row(row)) - y[row];
            ways.push((y[row], 0.0, &w.row(0) * residual.signum(), residual.abs()));
        }
        for (own, rival) in ndarray::indices((w.nrows(), w.nrows())) {
            let price = if own as f64 == y[row] { Some(0.0) } else { ball.flip_cost };
            if let Some(price) = price.filter(|_| own != rival) {
                let direction = &w.row(rival) - &w.row(own);
                let score = direction.dot(&x.row(row));
                ways.push((own as f64, ball.order.power(price), direction, score));
            }
        }
        let moves = ways.into_iter().map(|(label, price, direction, score)| {
            let step =
                &direction * ((threshold - score + 1e-9).max(0.0) / direction.dot(&direction));
            (price + ball.order.power(step.dot(&step).sqrt()), row, label, step)
        });
        moves.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
    };
    let mut moves = Vec::from_iter((0..y.len()).map(cheapest));
    moves.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut budget = ball.budget() * y.len() as f64;
    for (price, row, label, step) in moves {
        budget -= price;
        if budget < 0.0 {
            break;
        }
        x.row_mut(row).scaled_add(1.0, &step);
        y[row] = label;
    }
}

#[test]
fn coverage_survives_the_worst_shift_where_split_conformal_loses_it() {
    let (line, two) = (array![[2.0, 1.0]], array![[0.0, 0.0], [2.0, 1.0]]);
    let three = array![[3.0, 0.0], [0.0, 0.5], [0.0, -0.5]];
    let flips = [(&line, None), (&two, None), (&two, Some(0.6)), (&three, None)];
    for (w, flip_cost) in flips {
        for (order, radius) in [(Order::One, 0.02), (Order::Two, 0.15)] {
            let ball = Ball { flip_cost, ..Ball::new(Euclidean, Order::One, 0.1) };
            let (model, ball) = (model(w, ball.clone()), Ball { order, radius, ..ball });
            let (mut rng, mut trials) = (rng(1), [Vec::new(), Vec::new()]);
            for _ in 0..20 {
                let ((x, y), new) = (draw(&mut rng, w, 600), draw(&mut rng, w, 1000));
                let sample = Sample::new(&x, &y).unwrap();
                for (trials, radius) in trials.iter_mut().zip([0.0, radius]) {
                    let calibration =
                        conformal(0.1).calibrate_for_shift(&model, &sample, radius, order).unwrap();
                    let (mut x, mut y) = new.clone();
                    attack(w, &ball, calibration.threshold().unwrap().value(), &mut x, &mut y);
                    trials.push(covered(predict(&calibration, &model, &x), &y));
                }
            }
            assert!(trials[0].iter().sum::<f64>() / 20.0 < 0.85);
            // The upper end shows that the sets are no larger than they must be.
            assert_in_band(&trials[1], Guarantee { lower: 0.9, upper: 0.91, law: None });
        }
    }
}

#[test]
fn radius_zero_is_split_conformal_and_a_steeper_cost_widens_less() {
    let w = array![[2.0, 1.0]];
    let (x, y) = draw(&mut rng(2), &w, 300);
    let sample = Sample::new(&x, &y).unwrap();
    let threshold = |q: f64, radius: f64| {
        let model = model(&w, Ball::new(LqNorm::new(q).unwrap(), Order::One, 0.1));
        let calibration =
            conformal(0.1).calibrate_for_shift(&model, &sample, radius, None).unwrap();
        let text = serde_json::to_string(&calibration).unwrap();
        assert_eq!(serde_json::from_str::<Calibration>(&text).unwrap(), calibration);
        calibration.threshold().unwrap().value()
    };
    let plain = conformal(0.1).calibrate(&Forecast::values(&x.dot(&w.row(0))), &y).unwrap();
    approx::assert_abs_diff_eq!(
        threshold(2.0, 0.0),
        plain.threshold().unwrap().value(),
        epsilon = 1e-12
    );
    // The slope is 2 under ℓ1 and 3 under ℓ∞, and only slope times radius matters.
    approx::assert_abs_diff_eq!(
        threshold(1.0, 0.03),
        threshold(f64::INFINITY, 0.02),
        epsilon = 1e-9
    );
    assert!(threshold(1.0, 0.02) < threshold(1.0, 0.03));
}

/// A distance that declares no structure.
#[derive(Debug)]
struct Opaque;

impl TransportCost for Opaque {
    fn squared_distance(&self, from: &[f64], to: &[f64]) -> f64 {
        Euclidean.squared_distance(from, to)
    }

    fn gradient(&self, from: &[f64], to: &[f64], gradient: &mut [f64]) {
        Euclidean.gradient(from, to, gradient);
    }
}

#[test]
fn too_few_rows_give_everything_and_what_has_no_guarantee_is_refused() {
    let w = array![[0.0, 0.0], [2.0, 1.0]];
    let fitted = model(&w, Ball::new(Euclidean, Order::Two, 0.1));
    let calibrate = |settings: Conformal, model: &LinearModel, rows, radius| {
        let (x, y) = draw(&mut rng(3), &w, rows);
        settings.calibrate_for_shift(model, &Sample::new(&x, &y)?, radius, None)
    };
    let [nine, ten] = [9, 10].map(|rows| calibrate(conformal(0.1), &fitted, rows, 0.1).unwrap());
    assert_eq!((nine.threshold().unwrap().value(), nine.rows_needed()), (f64::INFINITY, Some(10)));
    assert!(ten.threshold().unwrap().value().is_finite() && ten.rows_needed().is_none());

    assert_refused(calibrate(conformal(0.1), &fitted, 50, -1.0), "radius");
    assert_refused(calibrate(conformal(0.1).per_class(true), &fitted, 50, 0.1), "per-class");
    assert_refused(calibrate(conformal(0.1).method(Method::APS), &fitted, 50, 0.1), "aps");
}

#[test]
fn a_cost_that_is_no_norm_is_refused() {
    let w = array![[0.0, 0.0], [2.0, 1.0]];
    let (opaque, (x, y)) =
        (model(&w, Ball::new(Opaque, Order::Two, 0.1)), draw(&mut rng(3), &w, 50));
    let sample = Sample::new(&x, &y).unwrap();
    assert_refused(conformal(0.1).calibrate_for_shift(&opaque, &sample, 0.1, None), "a norm");
}
