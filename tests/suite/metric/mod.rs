//! Transport costs, and learning them.

mod costs;
mod faults;
mod invariance;
mod reference;

use ndarray::{Array1, Array2};
use wdro::metric::LearnedMetric;

use crate::support::{gaussian, rng, sparse};

/// Rows whose first column follows the target, and targets 0, 1, … with the first the commonest.
fn labelled(seed: u64, rows: usize, columns: usize, classes: usize) -> (Array2<f64>, Array1<f64>) {
    let y = Array1::from_shape_fn(rows, |i| (i % (classes + seed as usize % 3) % classes) as f64);
    let mut x = gaussian(&mut rng(seed), rows, columns);
    x.column_mut(0).scaled_add(1.5, &y);
    (x, y)
}

#[track_caller]
fn assert_same(a: &LearnedMetric, b: &LearnedMetric, tolerance: f64, case: &str) {
    let [first, second] = [a, b].map(|learned| learned.cost().matrix().unwrap());
    let apart = (first - second).abs().fold(0.0, |top: f64, &entry| top.max(entry));
    assert!(apart <= tolerance, "{case}: the matrices differ by {apart:e}");
    let ratios = (a.ratio() - b.ratio()).abs() / a.ratio().max(1.0);
    assert!(ratios <= tolerance, "{case}: the ratios differ by {ratios:e}");
}
