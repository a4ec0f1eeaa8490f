//! Seeded problems of many shapes, scales, radii and losses.

use ndarray::{Array1, Array2, Axis};
use rand::RngExt;
use wdro::adversary::Adversary;
use wdro::cost::{Embedded, FeatureMap, IdentityMap, Squares, TransportCost};
use wdro::metric::{MetricSdp, Similarity};
use wdro::{Estimator, Learner, LinearModel, Loss, Sample};

use super::mahalanobis;
use crate::support::{gaussian, rng};

struct Problem {
    sample: Sample<'static>,
    loss: Loss,
    flip_cost: Option<f64>,
    intercept: bool,
    /// The radius as a share of the top of the path.
    share: f64,
    cost: Embedded<Squares>,
}

impl Problem {
    fn new(seed: u64) -> Self {
        let rng = &mut rng(seed);
        let (rows, width) = ([6, 12, 30, 80][rng.random_range(0..4)], rng.random_range(1..10));
        let mut x = gaussian(rng, rows, width);
        for mut column in x.columns_mut() {
            match rng.random_range(0..8) {
                0 => column.mapv_inplace(f64::exp),
                1 => column.mapv_inplace(|value| f64::from(value > 0.5)),
                _ => {}
            }
        }
        let noise = [0.0, 0.3, 1.5][rng.random_range(0..3)] * gaussian(rng, rows, 1);
        let signal = (x.dot(&gaussian(rng, width, 1)) + noise).remove_axis(Axis(1));
        let loss = [Loss::Logistic, Loss::Logistic, Loss::Hinge, Loss::Squared][seed as usize % 4];
        let mean = signal.mean().unwrap();
        let y: Array1<f64> = match loss {
            Loss::Squared => signal * 10f64.powi(rng.random_range(-2..3)),
            _ => (0..rows)
                .map(|row| f64::from(row == 0 || (row > 1 && signal[row] > mean)))
                .collect(),
        };
        let unit = [1.0, 1.0, 0.05, 20.0][rng.random_range(0..4)];
        let x: Array2<f64> = x * unit;

        let similarity =
            if loss.classifies() { Similarity::SameClass } else { Similarity::NearTargets };
        let sdp = MetricSdp::new()
            .similarity(similarity)
            .max_condition([4.0, 4.0, 30.0][rng.random_range(0..3)]);
        let metric = sdp.fit(Squares.map_rows(&(&x).into()).unwrap(), &y).unwrap();
        let flips = loss.classifies() && rng.random_bool(0.3);
        Self {
            cost: Embedded::new(Squares, metric.cost().clone(), width).unwrap(),
            sample: Sample::from_parts(x.into(), y.to_vec().into(), None).unwrap(),
            loss,
            flip_cost: flips.then(|| unit * rng.random_range(0.5..4.0)),
            intercept: rng.random_bool(0.8),
            share: 10f64.powf(-4.0 * rng.random::<f64>().powi(2)),
        }
    }

    /// Fits under `cost` at this radius, or else at the problem's share of that cost's path.
    fn fit(&self, cost: impl TransportCost + 'static, radius: Option<f64>) -> LinearModel {
        let estimator =
            Estimator::new(self.loss, cost).flip_cost(self.flip_cost).intercept(self.intercept);
        let top = || estimator.path(&self.sample).unwrap().top_radius().unwrap();
        let radius = radius.unwrap_or_else(|| self.share * top());
        estimator.radius(radius).learn(&self.sample, None).unwrap()
    }

    /// The size of the loss of a model that knows nothing.
    fn unit(&self) -> f64 {
        let squares: f64 = self.sample.y().iter().map(|y| y * y).sum();
        if self.loss.classifies() { 1.0 } else { squares / self.sample.rows() as f64 }
    }

    /// The loss of `model` on the rows that the adversary gives at its own radius.
    fn inflicted(&self, model: &LinearModel) -> f64 {
        let adversary = Adversary::new(model, &self.sample).unwrap();
        let rows = adversary.worst_case(model.ball().radius).unwrap().to_sample().unwrap();
        model.mean_loss(&rows).unwrap()
    }
}

#[test]
fn a_local_metric_is_certified_and_its_worst_case_attained() {
    for seed in 0..200 {
        let problem = Problem::new(seed);
        let model = problem.fit(problem.cost.clone().linearised().unwrap(), None);
        let (proof, tolerance) = (model.certificate().unwrap(), 1e-8 * problem.unit());
        assert!(proof.gap <= tolerance, "seed {seed}: {proof:?}");
        assert!((problem.inflicted(&model) - proof.upper).abs() <= tolerance, "seed {seed}");
    }
}

#[test]
fn the_identity_map_matches_the_certified_optimum() {
    for seed in 0..60 {
        let problem = Problem::new(seed);
        let width = problem.sample.x().columns();
        let exact = problem.fit(mahalanobis(width), None);
        let identity = Embedded::new(IdentityMap, mahalanobis(width), width).unwrap();
        let searched = problem.fit(identity, Some(exact.ball().radius));
        for loss in [searched.worst_case_loss(), problem.inflicted(&searched)] {
            let error = (loss - exact.worst_case_loss()).abs();
            assert!(error <= 1e-6 * problem.unit(), "seed {seed}: {error}");
        }
    }
}

#[test]
fn the_papers_cost_beats_its_linearisation_and_says_that_it_searched() {
    for seed in 0..20 {
        let problem = Problem::new(seed);
        let model = problem.fit(problem.cost.clone(), None);
        assert!(model.certificate().is_none());
        assert!(Adversary::new(&model, &problem.sample).unwrap().searches());

        let (ball, local) = (model.ball(), problem.cost.clone().linearised().unwrap());
        let rival = problem.fit(local, Some(ball.radius));
        let adversary = Adversary::in_ball(&rival, &problem.sample, ball.clone()).unwrap();
        let excess = problem.inflicted(&model) - adversary.worst_loss(ball.radius).unwrap();
        assert!(excess <= 1e-6 * problem.unit(), "seed {seed}: {excess}");
    }
}
