//! Conformal prediction: simulations of coverage, closed forms, and awkward input.

mod companions;
mod coverage;
mod pitfalls;
mod refits;
mod saving;
mod shift;

use ndarray::{Array1, Array2, Axis};
use rand::RngExt;
use rand_distr::StandardNormal;
use wdro::conformal::{Alpha, Conformal, Guarantee, Interval, Regions, Sets};

use crate::support::gaussian;

const THREE: [f64; 3] = [0.0, 1.0, 2.0];

fn alpha(value: f64) -> Alpha {
    Alpha::new(value).unwrap()
}

fn conformal(value: f64) -> Conformal {
    Conformal::new(alpha(value))
}

fn noise(rng: &mut impl RngExt, rows: usize) -> Array1<f64> {
    (0..rows).map(|_| rng.sample::<f64, _>(StandardNormal)).collect()
}

/// The softmax of each row, and a class drawn from it.
fn draw_classes(rng: &mut impl RngExt, logits: Array2<f64>) -> (Array2<f64>, Array1<f64>) {
    let odds = logits.mapv(f64::exp);
    let probabilities = &odds / &odds.sum_axis(Axis(1)).insert_axis(Axis(1));
    let draw = |row: ndarray::ArrayView1<f64>| {
        let mut left: f64 = rng.random();
        let drawn = row.iter().position(|p| {
            left -= p;
            left < 0.0
        });
        drawn.unwrap_or(0) as f64
    };
    let y = probabilities.rows().into_iter().map(draw).collect();
    (probabilities, y)
}

fn classified(rng: &mut impl RngExt, rows: usize, classes: usize) -> (Array2<f64>, Array1<f64>) {
    let logits = 1.5 * gaussian(rng, rows, classes);
    draw_classes(rng, logits)
}

fn intervals(regions: Regions) -> Vec<Interval> {
    match regions {
        Regions::Intervals(intervals) => intervals,
        Regions::Sets(_) => panic!("expected intervals"),
    }
}

fn sets(regions: Regions) -> Sets {
    match regions {
        Regions::Sets(sets) => sets,
        Regions::Intervals(_) => panic!("expected sets"),
    }
}

fn covered(regions: wdro::Result<Regions>, y: &Array1<f64>) -> f64 {
    regions.unwrap().coverage(y, None).unwrap().coverage
}

/// The mean of independent trials lies in the band, up to three and a half standard errors.
#[track_caller]
fn assert_in_band(trials: &[f64], Guarantee { lower, upper, .. }: Guarantee) {
    let trials = Array1::from(trials.to_vec());
    let (mean, error) = (trials.mean().unwrap(), trials.std(1.0) / (trials.len() as f64).sqrt());
    assert!(error < 0.01, "too few trials to tell: standard error {error}");
    let band = lower - 3.5 * error..=upper + 3.5 * error;
    assert!(band.contains(&mean), "coverage {mean} ± {error} is outside [{lower}, {upper}]");
}

#[track_caller]
fn assert_refused<T>(outcome: wdro::Result<T>, cause: &str) {
    let message = outcome.err().expect("it should be refused").to_string();
    assert!(message.contains(cause), "`{message}` does not say `{cause}`");
}
