use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, array};
use wdro::adversary::Adversary;
use wdro::cost::Mahalanobis;
use wdro::diagnostics::{Plane, Point, Proportion, Reliability, histogram, rates_by_rank};
use wdro::solve::Linear;
use wdro::{Ball, Euclidean, LinearModel, Loss, Order, Predictor, Sample};

use crate::support::{gaussian, rng};

/// Whether `point` is in the convex polygon whose corners run anticlockwise.
fn holds(corners: &[Point], [x, y]: Point) -> bool {
    let mut edges = corners.iter().zip(corners.iter().cycle().skip(1));
    !corners.is_empty()
        && edges.all(|(a, b)| (b[0] - a[0]) * (y - a[1]) >= (b[1] - a[1]) * (x - a[0]))
}

fn rows(classes: usize) -> (Array2<f64>, Array1<f64>) {
    (gaussian(&mut rng(1), 150, 4), (0..150).map(|i| (i % classes) as f64).collect())
}

#[test]
fn shares_and_bins_follow_the_weights() {
    // With no events, Wilson's interval ends at z² / (n + z²).
    let (low, high) = Proportion { share: 0.0, rows: 10.0 }.interval();
    assert_abs_diff_eq!([low, high][..], [0.0, 2.705543 / 12.705543], epsilon = 1e-7);

    let bins = histogram([(-5.0, 1.0), (0.4, 1.0), (1.0, 6.0)], (0.0, 1.0), 2);
    assert_eq!([bins[0].share, bins[1].share, bins[1].low], [0.25, 0.75, 0.5]);

    let groups = rates_by_rank([(3.0, true, 1.0), (1.0, false, 2.0), (5.0, false, 1.0)], 2);
    let rate = |share| Proportion { share, rows: 2.0 };
    assert_eq!(groups, [(1.0, rate(0.0)), (4.0, rate(0.5))]);

    let forecasts = [(0.25, false, 3.0), (0.75, true, 0.5), (0.75, false, 0.5)];
    assert_eq!(Reliability::new(forecasts, 2).error(), 0.25);
}

#[test]
fn each_row_is_drawn_in_the_region_of_its_prediction() {
    for (classes, scores) in [(2, 1), (3, 3)] {
        let (x, y) = rows(classes);
        let sample = Sample::new(&x, &y).unwrap();
        let coefficients = gaussian(&mut rng(2), scores, 4);
        let linear = Linear { coefficients, intercepts: Array1::linspace(0.3, -0.3, scores) };
        let ball = Ball::new(Euclidean, Order::One, 0.1);
        let model = LinearModel::from_coefficients(linear, Loss::Logistic, ball, &sample).unwrap();
        let plane = Plane::new(&model, &sample, None, 150, 0.7).unwrap();
        let (regions, predictions) = (plane.regions(), model.predict(sample.x()).unwrap());
        assert_eq!(plane.dots().len(), 150);
        for dot in plane.dots() {
            assert!(holds(&regions[predictions.point()[dot.row] as usize], dot.at));
            assert_eq!(dot.group as f64, y[dot.row]);
        }
    }
}

#[test]
fn the_outline_is_the_shadow_of_the_ball_and_the_moves_are_its_steepest() {
    let (x, y) = rows(2);
    let sample = Sample::new(&x, &y).unwrap();
    let matrix = Array2::from_diag(&array![4.0, 1.0, 1.0, 1.0]);
    let ball = Ball::new(Mahalanobis::new(&matrix).unwrap(), Order::Two, 0.2);
    let linear = Linear::single(vec![1.0, 1.0, 0.0, 0.0], 0.0);
    let model = LinearModel::from_coefficients(linear, Loss::Logistic, ball, &sample).unwrap();
    let plane = Plane::new(&model, &sample, None, 150, 0.7).unwrap();

    // Along the unit vector u the ball reaches √(uᵀΛ⁻¹u).
    let reach = plane.ball(1.0).unwrap().iter().map(|corner| corner[0]).fold(0.0, f64::max);
    assert_abs_diff_eq!(reach, 0.625_f64.sqrt(), epsilon = 1e-9);

    // Λ⁻¹w = (¼, 1) has parts 5 and 3 along (1, 1) and (−1, 1).
    let adversary = Adversary::new(&model, &sample).unwrap();
    let moves = plane.moves(&adversary.worst_case(0.2).unwrap(), 20);
    assert_eq!(moves.len(), 20);
    for step in moves {
        let [across, up] = [0, 1].map(|axis| step.to[axis] - step.from.at[axis]);
        assert_abs_diff_eq!(up / across, 0.6, epsilon = 1e-9);
        assert_eq!(across > 0.0, step.from.group == 0);
    }
}
