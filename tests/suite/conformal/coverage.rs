//! Split conformal prediction keeps its promises in seeded simulations.

use approx::assert_abs_diff_eq;
use ndarray::{Array1, array};
use rand::RngExt;
use wdro::conformal::{CoverageLaw, Estimate, Forecast, Method, Threshold, ValueScore};

use super::*;
use crate::support::rng;

#[test]
fn coverage_given_the_rows_follows_the_beta_law() {
    let (mut rng, trials) = (rng(1), 4000);
    // With uniform scores, the threshold is itself the coverage.
    let mut draw = || Threshold::new(alpha(0.1), Vec::from_iter((0..50).map(|_| rng.random())));
    let law = draw().unwrap().guarantee().law.unwrap();
    assert_eq!(law.shape(), (46.0, 5.0));
    let mut levels: Vec<f64> = (0..trials).map(|_| law.cdf(draw().unwrap().value())).collect();
    levels.sort_by(f64::total_cmp);
    let gaps = levels.iter().enumerate().map(|(i, level)| (level - i as f64 / trials as f64).abs());
    // Kolmogorov's 1% point.
    assert!(gaps.fold(0.0, f64::max) < 1.63 / (trials as f64).sqrt());
}

#[test]
fn the_law_has_its_closed_form_and_says_how_many_rows_a_precision_takes() {
    // Beta(9, 1) has the distribution function x⁹.
    let (low, high) = CoverageLaw::new(alpha(0.1), 9).unwrap().band(0.9).unwrap();
    assert_abs_diff_eq!(low, 0.05f64.powf(1.0 / 9.0), epsilon = 1e-12);
    assert_abs_diff_eq!(high, 0.95f64.powf(1.0 / 9.0), epsilon = 1e-12);
    for precision in [0.02, 0.005, 0.0005] {
        let normal = 0.09 * (1.644_854f64 / precision).powi(2);
        let rows = CoverageLaw::rows_for(alpha(0.1), precision, 0.9).unwrap() as f64;
        assert!((rows / normal - 1.0).abs() < 0.03, "{rows} against {normal}");
    }
    assert_refused(CoverageLaw::rows_for(alpha(0.1), 0.0, 0.9), "precision");
}

#[test]
fn every_class_score_covers_within_its_band() {
    let surprise = Method::for_classes(|p: &[f64], out: &mut [f64]| {
        out.iter_mut().zip(p).for_each(|(out, p)| *out = -p.ln());
    });
    let random = [Method::APS, Method::RAPS].map(|plain| plain.randomised(7).unwrap());
    let plain = [Method::Lac, Method::Margin, Method::Given, Method::APS, Method::RAPS, surprise];
    for (method, classes) in
        plain.into_iter().map(|m| (m, 3)).chain(random.into_iter().zip([3, 50]))
    {
        let (mut rng, labels) = (rng(2), Vec::from_iter((0..classes).map(|class| class as f64)));
        let (mut trials, mut band) = (Vec::new(), None);
        for _ in 0..150 {
            let ((p, y), (new_p, new_y)) =
                (classified(&mut rng, 44, classes), classified(&mut rng, 60, classes));
            let settings = conformal(0.1).method(method.clone());
            let calibration = settings.calibrate(&Forecast::classes(&labels, &p), &y).unwrap();
            let forecast = Forecast::classes(&labels, &new_p);
            let members = sets(calibration.predict(&forecast).unwrap()).into_members();
            assert_eq!(calibration.class_p_values(&forecast).unwrap().mapv(|p| p > 0.1), members);
            trials.push(covered(calibration.predict(&forecast), &new_y));
            band = Some(calibration.guarantee());
        }
        assert_in_band(&trials, band.unwrap());
    }
}

/// Only targets above the prediction are surprising.
struct Ceiling;

impl ValueScore for Ceiling {
    fn score(&self, estimate: Estimate, target: f64) -> f64 {
        target - estimate.value
    }

    fn interval(&self, estimate: Estimate, threshold: f64) -> Interval {
        Interval::new(f64::NEG_INFINITY, estimate.value + threshold)
    }
}

#[test]
fn every_value_score_covers_within_its_band() {
    for method in
        [Method::Residual, Method::Studentised, Method::Quantile, Method::for_values(Ceiling)]
    {
        let (mut rng, mut trials) = (rng(3), Vec::new());
        for _ in 0..300 {
            let [known, new] = [44, 60].map(|rows| {
                let (centre, spread) = (noise(&mut rng, rows), noise(&mut rng, rows).exp());
                let y = &centre + &spread * noise(&mut rng, rows);
                [&centre - &spread, &centre + &spread, spread, y]
            });
            let [forecast, new_forecast] = [&known, &new]
                .map(|[lower, upper, spread, _]| Forecast::quantiles(lower, upper).spreads(spread));
            let settings = conformal(0.1).method(method.clone());
            let calibration = settings.calibrate(&forecast, &known[3]).unwrap();
            let regions = calibration.predict(&new_forecast).unwrap();
            for (row, p) in calibration.p_values(&new_forecast, &new[3]).unwrap().iter().enumerate()
            {
                assert_eq!(*p > 0.1, regions.contains(row, new[3][row]));
            }
            trials.push(covered(Ok(regions), &new[3]));
        }
        assert_in_band(&trials, Guarantee::split(alpha(0.1), 44));
    }
}

#[test]
fn per_class_thresholds_cover_a_rare_class_that_one_threshold_neglects() {
    let mut rng = rng(4);
    let mut draw = |rows| {
        let logits = gaussian(&mut rng, rows, 3) + array![0.0, 0.0, -2.0];
        draw_classes(&mut rng, logits)
    };
    let ((p, y), (new_p, new_y)) = (draw(20_000), draw(20_000));
    let by_class = |per_class| {
        let settings = conformal(0.1).per_class(per_class);
        let calibration = settings.calibrate(&Forecast::classes(&THREE, &p), &y).unwrap();
        let regions = calibration.predict(&Forecast::classes(&THREE, &new_p)).unwrap();
        regions.coverage(&new_y, None).unwrap().by_class
    };
    assert!(by_class(false)[2].1.coverage < 0.6);
    assert_eq!(by_class(true).len(), 3);
    for (_, class) in by_class(true) {
        assert_abs_diff_eq!(class.coverage, 0.9, epsilon = 0.03);
    }
}

#[test]
fn each_group_gets_the_threshold_of_its_own_rows() {
    let (zeros, y) = ([0.0; 6], [1.0, 30.0, 2.0, 10.0, 3.0, 20.0]);
    let forecast = Forecast::values(&zeros).groups(["quiet", "loud"].repeat(3));
    let calibration = conformal(0.5).calibrate(&forecast, &y).unwrap();
    let regions = calibration.predict(&Forecast::values(&[0.0, 1.0]).groups(["loud", "quiet"]));
    assert_eq!(intervals(regions.unwrap()), [Interval::new(-20.0, 20.0), Interval::new(-1.0, 3.0)]);
    assert_refused(calibration.predict(&Forecast::values(&[0.0])), "needs groups");
}

#[test]
fn weights_restore_coverage_under_a_known_covariate_shift() {
    let (mut rng, mut plain, mut weighted) = (rng(5), Vec::new(), Vec::new());
    let zeros = Array1::zeros(200);
    for _ in 0..200 {
        let [(y, ratio), (new_y, new_ratio)] = [0.0, 0.8].map(|mean| {
            let x = noise(&mut rng, 200) + mean;
            (x.exp() * noise(&mut rng, 200), (0.8 * x).exp())
        });
        let forecast = Forecast::values(&zeros);
        let unweighted = conformal(0.1).calibrate(&forecast, &y).unwrap();
        plain.push(covered(unweighted.predict(&forecast), &new_y));
        let calibration = conformal(0.1).calibrate(&forecast.clone().shift_weights(&ratio), &y);
        let calibration = calibration.unwrap();
        assert_refused(calibration.predict(&forecast), "needs shift weights");
        weighted.push(covered(calibration.predict(&forecast.shift_weights(&new_ratio)), &new_y));
    }
    assert!(Array1::from(plain).mean().unwrap() < 0.8);
    assert_in_band(&weighted, Guarantee { lower: 0.9, upper: 0.93, law: None });
}

#[test]
fn coverage_is_scored_overall_and_by_class() {
    let scores = array![[0.0, 2.0], [0.0, 0.0], [2.0, 2.0]];
    let (known, labels) = (array![[1.0, 1.0]], [4.0, 7.0]);
    let settings = conformal(0.5).method(Method::Given);
    let calibration = settings.calibrate(&Forecast::classes(&labels, &known), &[4.0]).unwrap();
    let regions = calibration.predict(&Forecast::classes(&labels, &scores)).unwrap();
    let all = regions.coverage(&[4.0, 7.0, 7.0], Some(&[2.0, 1.0, 1.0])).unwrap();
    assert_eq!((all.rows, all.coverage, all.mean_size, all.empty), (4.0, 0.75, 1.0, 0.25));
    let classes: Vec<_> = all.by_class.iter().map(|(label, own)| (*label, own.coverage)).collect();
    assert_eq!(classes, [(4.0, 1.0), (7.0, 0.5)]);
}
