//! The main job in the library: learn a cost, fit against the worst distribution, read the proof.

use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use wdro::metric::MetricSdp;
use wdro::{Estimator, Order, Result, Solver};

fn main() -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let x = Array2::from_shape_simple_fn((200, 5), || rng.sample::<f64, _>(StandardNormal));
    let y =
        (&x.column(0) - &x.column(1)).mapv(|score| f64::from(score > rng.random_range(-1.0..1.0)));

    let cost = MetricSdp::new().fit(&x, &y)?;
    let estimator = Estimator::logistic(cost).order(Order::Two);

    println!("radius  solver  worst-case loss  gap      coefficients");
    for radius in [0.05, 0.2, 0.5] {
        for solver in [Solver::Auto, Solver::Conic] {
            let model = estimator.clone().radius(radius).solver(solver).fit(&x, &y)?;
            let (loss, name) = (model.worst_case_loss(), solver.to_string());
            let gap = model.certificate().map_or(f64::NAN, |proof| proof.gap);
            println!(
                "{radius:<8}{name:8}{loss:<17.9}{gap:<9.1e}{:.2}",
                model.coefficients().row(0)
            );
        }
    }
    Ok(())
}
