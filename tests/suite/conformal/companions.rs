//! Intervals that follow the noise.

use wdro::conformal::{Companion, Method};
use wdro::{Estimator, Euclidean, Loss, Predictor, Sample};

use super::*;
use crate::support::rng;

#[test]
fn studentised_and_quantile_intervals_follow_the_noise() {
    let mut rng = rng(1);
    let [(x, y), (known_x, known_y), (new_x, new_y)] = [1000, 2000, 6000].map(|rows| {
        let x = Array2::from_shape_simple_fn((rows, 2), || rng.random_range(-1.7..1.7));
        let y = &x.column(1) + (&x.column(0) + 2.0) * noise(&mut rng, rows);
        (x, y)
    });
    let model = Estimator::new(Loss::Squared, Euclidean).radius(0.05).fit(&x, &y).unwrap();
    // The coverage and the width among the noisiest rows and among the quietest.
    let ends = |method: Method| {
        let sample = Sample::new(&x, &y).unwrap();
        let companion = Companion::fit(&method, alpha(0.1), &model, &sample, model.ball()).unwrap();
        let saved = serde_json::to_string(&companion).unwrap();
        assert_eq!(serde_json::from_str::<Companion>(&saved).unwrap(), companion);
        let [known, new] = [&known_x, &new_x].map(|x| model.predict(&x.into()).unwrap());
        let forecast = companion.forecast(&known, &(&known_x).into()).unwrap();
        let calibration = conformal(0.1).method(method).calibrate(&forecast, &known_y).unwrap();
        let forecast = companion.forecast(&new, &(&new_x).into()).unwrap();
        let regions = calibration.predict(&forecast).unwrap();
        [1.0, -1.0].map(|side| {
            let among = new_x.column(0).mapv(|x| f64::from(side * x > 0.8));
            regions.coverage(&new_y, among.as_slice()).unwrap()
        })
    };
    let [noisy, quiet] = ends(Method::Residual);
    assert!(noisy.coverage < 0.8 && quiet.coverage > 0.99);
    for method in [Method::Studentised, Method::Quantile] {
        let [noisy, quiet] = ends(method);
        assert!(noisy.mean_size > 2.5 * quiet.mean_size, "{noisy:?} {quiet:?}");
        for end in [noisy, quiet] {
            assert!((end.coverage - 0.9).abs() < 0.05, "{end:?}");
        }
    }
}

#[test]
fn a_spread_stays_positive_far_from_the_rows() {
    let (x, far) = (gaussian(&mut rng(2), 100, 1), ndarray::array![[-1e9], [1e9]]);
    let y = x.column(0).exp() * noise(&mut rng(3), 100);
    let model = Estimator::new(Loss::Squared, Euclidean).fit(&x, &y).unwrap();
    let exact = model.predict(&(&x).into()).unwrap().point();
    for y in [y, exact] {
        let sample = Sample::new(&x, &y).unwrap();
        let companion =
            Companion::fit(&Method::Studentised, alpha(0.5), &model, &sample, model.ball())
                .unwrap();
        let predictions = model.predict(&(&far).into()).unwrap();
        let forecast = companion.forecast(&predictions, &(&far).into()).unwrap();
        let calibration = conformal(0.5).calibrate(&forecast, &[0.0, 0.0]).unwrap();
        assert!(calibration.threshold().unwrap().value().is_finite());
    }
}
