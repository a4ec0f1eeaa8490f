//! Seeded problems of many shapes, scales, radii and losses.

use ndarray::{Array1, Array2, Axis};
use rand::Rng;
use wdro::cost::{Embedded, FeatureMap, Squares};
use wdro::metric::{MetricSdp, Similarity};
use wdro::{Estimator, Loss, Sample};

use crate::support::{gaussian, rng};

pub struct Problem {
    pub sample: Sample<'static>,
    pub loss: Loss,
    pub flip_cost: Option<f64>,
    pub intercept: bool,
    /// The radius as a share of the top of the path.
    pub share: f64,
    pub cost: Embedded<Squares>,
}

impl Problem {
    pub fn new(seed: u64) -> Self {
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
            _ => (0..rows).map(|row| f64::from(row == 0 || (row > 1 && signal[row] > mean))).collect(),
        };
        let unit = [1.0, 1.0, 0.05, 20.0][rng.random_range(0..4)];
        let x: Array2<f64> = x * unit;

        let similarity = if loss.classifies() { Similarity::SameClass } else { Similarity::NearTargets };
        let sdp = MetricSdp::new().similarity(similarity).max_condition([4.0, 4.0, 30.0][rng.random_range(0..3)]);
        let metric = sdp.fit(&Squares.map_rows(&(&x).into()).unwrap(), &y).unwrap();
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

    /// `estimator` with the rest of this problem's settings.
    pub fn settle(&self, estimator: Estimator) -> Estimator {
        let estimator = estimator.flip_cost(self.flip_cost).intercept(self.intercept);
        let top = estimator.path(&self.sample).unwrap().top_radius().unwrap();
        estimator.radius(self.share * top)
    }
}
