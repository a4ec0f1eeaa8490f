//! Intervals around a robust regression whose noise grows with the first feature.
//!
//! All the methods aim to cover nine rows in ten. They differ in where they spend their width, and in
//! what happens when the rows drift.

use ndarray::{Array1, Array2};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use wdro::conformal::{Alpha, Companion, Conformal, Forecast, Method, Regions};
use wdro::{Estimator, Euclidean, Loss, Predictor, Result, Sample};

fn draw(rng: &mut impl RngExt, rows: usize) -> (Array2<f64>, Array1<f64>) {
    let x = Array2::from_shape_simple_fn((rows, 2), || rng.random_range(-1.7..1.7));
    let noise: Array1<f64> = (0..rows).map(|_| rng.sample::<f64, _>(StandardNormal)).collect();
    let y = 4.0 * &x.column(1) + (&x.column(0) + 2.0) * noise;
    (x, y)
}

fn main() -> Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let [(x, y), (held_x, held_y), (new_x, new_y)] = [500, 2000, 5000].map(|n| draw(&mut rng, n));
    let (training, held) = (Sample::new(&x, &y)?, Sample::new(&held_x, &held_y)?);
    let model = Estimator::new(Loss::Squared, Euclidean).radius(0.02).fit(&x, &y)?;
    let alpha = Alpha::new(0.1)?;

    // A sensor drifts: the second feature reads 0.25 too high.
    let drifted_x = &new_x + &ndarray::array![0.0, 0.25];
    let noisy = new_x.column(0).mapv(|value| f64::from(value > 1.0));
    println!("method       width  coverage  noisy rows  after drift");
    let report = |name: &str, predict: &dyn Fn(&Array2<f64>) -> Result<Regions>| -> Result<()> {
        let regions = predict(&new_x)?;
        let all = regions.coverage(&new_y, None)?;
        let noisy = regions.coverage(&new_y, noisy.as_slice())?.coverage;
        let drifted = predict(&drifted_x)?.coverage(&new_y, None)?.coverage;
        println!("{name:12}{:6.2}{:10.3}{noisy:12.3}{drifted:13.3}", all.mean_size, all.coverage);
        Ok(())
    };

    for method in [Method::Residual, Method::Studentised, Method::Quantile] {
        let companion = Companion::fit(&method, alpha, &model, &training, model.ball())?;
        let predictions = model.predict(held.x())?;
        let forecast = companion.forecast(&predictions, held.x())?;
        let calibration = Conformal::new(alpha).calibrate(&forecast, &held_y)?;
        report(&method.to_string(), &|x| {
            calibration.predict(&companion.forecast(&model.predict(&x.into())?, &x.into())?)
        })?;
    }
    let proof = Conformal::new(alpha).calibrate_for_shift(&model, &held, 0.25, None)?;
    report("shift-proof", &|x| proof.predict(&Forecast::from(&model.predict(&x.into())?)))
}
