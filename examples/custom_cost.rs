//! A cost of one's own: prices that the adversary can raise cheaply, but can hardly cut.
//!
//! A [`TransportCost`] needs only a squared distance and its gradient. The fit then searches for
//! each row's worst move, so it has no certificate.

use ndarray::{Array1, Array2};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use wdro::adversary::Adversary;
use wdro::cost::TransportCost;
use wdro::{Estimator, Euclidean, Result, Sample};

/// The squared length of a move, in which a fall counts `fall` times as much as a rise.
#[derive(Debug)]
struct Sticky {
    fall: f64,
}

impl Sticky {
    fn weight(&self, step: f64) -> f64 {
        if step < 0.0 { self.fall } else { 1.0 }
    }
}

impl TransportCost for Sticky {
    fn squared_distance(&self, from: &[f64], to: &[f64]) -> f64 {
        from.iter().zip(to).map(|(x, u)| self.weight(u - x) * (u - x).powi(2)).sum()
    }

    fn gradient(&self, from: &[f64], to: &[f64], gradient: &mut [f64]) {
        for (slope, (x, u)) in gradient.iter_mut().zip(from.iter().zip(to)) {
            *slope = 2.0 * self.weight(u - x) * (u - x);
        }
    }
}

fn main() -> Result<()> {
    // A customer leaves when the two prices together are high.
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let x = Array2::from_shape_simple_fn((200, 2), || rng.random_range(-2.0..2.0));
    let leaves = |total: f64| f64::from(total + rng.random_range(-1.0..1.0) > 0.0);
    let y: Array1<f64> = x.rows().into_iter().map(|row| row.sum()).map(leaves).collect();
    let (sample, radius) = (Sample::new(&x, &y)?, 0.4);

    let plain = Estimator::logistic(Euclidean).radius(radius).fit(&x, &y)?;
    let sticky = Estimator::logistic(Sticky { fall: 25.0 }).radius(radius).fit(&x, &y)?;
    for (name, model) in [("Euclidean", &plain), ("sticky", &sticky)] {
        let adversary = Adversary::in_ball(model, &sample, sticky.ball().clone())?;
        println!(
            "{name:9} fit: coefficients {:.2}, intercept {:+.2}, {}; loss {:.4} when prices are sticky",
            model.coefficients().row(0),
            model.intercepts()[0],
            if model.certificate().is_some() { "certified" } else { "no bound proved" },
            adversary.worst_loss(radius)?,
        );
    }

    let adversary = Adversary::new(&sticky, &sample)?;
    let worst = adversary.worst_case(radius)?;
    for (index, row) in worst.rows().iter().enumerate().filter(|(_, row)| row.length > 0.5).take(3)
    {
        println!("{:.2} moves to {:.2?}", x.row(row.source), worst.features(index));
    }
    Ok(())
}
