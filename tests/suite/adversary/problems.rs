//! Seeded problems over every loss, norm, order and awkward kind of data.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, Array2, Axis};
use rand::RngExt;
use rand::seq::IndexedRandom;
use wdro::cost::{Factor, LqNorm, Mahalanobis, TransportCost};
use wdro::{Ball, Euclidean, Loss, Matrix, Order, Sample};

use crate::support::{gaussian, rng, sparse};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Noisy,
    Separable,
    Wide,
    BadlyScaled,
    Sparse,
}

pub struct Problem {
    pub x: Array2<f64>,
    y: Array1<f64>,
    weights: Option<Array1<f64>>,
    pub loss: Loss,
    pub ball: Ball,
    pub intercept: bool,
    seed: u64,
    kind: Kind,
    cost_name: &'static str,
}

impl Problem {
    pub fn random(seed: u64) -> Self {
        use Kind::*;
        let rng = &mut rng(seed);
        let kind = *[Noisy, Separable, Wide, BadlyScaled, Sparse].choose(rng).unwrap();
        let models = [
            (Loss::Logistic, Order::One, 2),
            (Loss::Logistic, Order::Two, 2),
            (Loss::Logistic, Order::One, rng.random_range(3..5)),
            (Loss::Hinge, Order::One, 2),
            (Loss::Hinge, Order::Two, 2),
            (Loss::Squared, Order::Two, 0),
            (Loss::Quantile(*[0.1, 0.5, 0.75].choose(rng).unwrap()), Order::One, 0),
        ];
        let (loss, order, classes) = *models.choose(rng).unwrap();
        let (rows, columns) = match kind {
            Wide => (rng.random_range(6..12), rng.random_range(12..30)),
            _ => (rng.random_range(10..50), rng.random_range(1..8)),
        };
        let mut x = gaussian(rng, rows, columns);
        if kind == Sparse {
            x.mapv_inplace(|value| if value > 0.5 { value } else { 0.0 });
        }
        let noise = gaussian(rng, rows, 1) * if kind == Separable { 0.0 } else { 0.7 };
        let mut y = (x.dot(&gaussian(rng, columns, 1)) + noise).remove_axis(Axis(1));
        if classes > 0 {
            y = y.mapv(|own| {
                (y.iter().filter(|&&other| other < own).count() * classes / rows) as f64
            });
        }
        if kind == BadlyScaled {
            x *=
                &Array1::from_shape_simple_fn(columns, || 10_f64.powf(rng.random_range(-3.0..3.0)));
            x += &(gaussian(rng, 1, columns) * 100.0);
        }
        // Each class keeps the weight of its first row.
        let is_first = |row: usize| classes > 0 && y.iter().take(row).all(|&label| label != y[row]);
        let weights = rng.random_bool(0.3).then(|| {
            (0..rows).map(|row| f64::from(rng.random_range(u8::from(is_first(row))..4))).collect()
        });
        let (cost_name, cost) = random_cost(rng, columns);
        let radius = 10_f64.powf(rng.random_range(-4.0..0.3));
        let flips = classes == 2 && rng.random_bool(0.4);
        let flip_cost = flips.then(|| 10_f64.powf(rng.random_range(-1.0..1.0)));
        let ball = Ball { cost, order, radius, flip_cost };
        Self { x, y, weights, loss, ball, intercept: rng.random_bool(0.8), seed, kind, cost_name }
    }

    pub fn sample(&self) -> Sample<'_> {
        let x = if self.kind == Kind::Sparse { sparse(&self.x) } else { Matrix::from(&self.x) };
        let sample = Sample::new(x, &self.y).unwrap();
        self.weights.iter().fold(sample, |sample, weights| sample.weighted(weights).unwrap())
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { seed, kind, loss, cost_name, intercept, .. } = self;
        let Ball { order, radius, flip_cost, .. } = self.ball;
        write!(
            f,
            "seed {seed}: {kind:?} {:?}, {loss}, {cost_name}, order {order}, ",
            self.x.dim()
        )?;
        write!(f, "radius {radius:.1e}, flip {flip_cost:.1?}, intercept {intercept}")
    }
}

fn random_cost(rng: &mut impl RngExt, columns: usize) -> (&'static str, Arc<dyn TransportCost>) {
    let of_rank = |rank: usize, rng: &mut _| {
        let root = gaussian(rng, rank, columns);
        Arc::new(Mahalanobis::new(&root.t().dot(&root)).unwrap())
    };
    match rng.random_range(0..8) {
        0 => ("l1", Arc::new(LqNorm::L1)),
        1 => ("linf", Arc::new(LqNorm::LINF)),
        2 => ("lq", Arc::new(LqNorm::new(*[1.2, 1.5, 3.0, 8.0].choose(rng).unwrap()).unwrap())),
        3 => ("dense", of_rank(columns + 2, rng)),
        4 => ("singular", of_rank(columns.div_ceil(2), rng)),
        5 => {
            let roots = (0..columns).map(|j| ((j + 1) % 4) as f64).collect();
            (
                "diagonal",
                Arc::new(Mahalanobis::from_factor(Factor::diagonal(roots).unwrap()).unwrap()),
            )
        }
        6 => {
            let axis = vec![(columns as f64).sqrt().recip(); columns];
            let factor = Factor::spectral(0.8, vec![axis], vec![1.6]).unwrap();
            ("low rank", Arc::new(Mahalanobis::from_factor(factor).unwrap()))
        }
        _ => ("l2", Arc::new(Euclidean)),
    }
}
