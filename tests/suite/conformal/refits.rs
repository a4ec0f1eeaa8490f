//! Full conformal prediction, CV+ and jackknife+, against their definitions and in simulations.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ndarray::{array, concatenate, s};
use wdro::conformal::Method;
use wdro::{Estimator, Euclidean, Learner, Loss, Matrix, Order, Predictions, Predictor, Sample};

use super::*;
use crate::support::rng;

/// A black box on the first feature: a line through the origin, or the nearest class mean.
#[derive(Default)]
struct Simple {
    classifies: bool,
    fits: AtomicUsize,
}

/// The classes and their means, or none and the slope.
struct Fitted(Vec<f64>, Vec<f64>);

impl Learner for Simple {
    type Model = Fitted;

    fn learn(&self, sample: &Sample, _: Option<&Fitted>) -> wdro::Result<Fitted> {
        self.fits.fetch_add(1, Relaxed);
        let x = sample.x().to_dense();
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            let weight = |row: usize| sample.weights().map_or(1.0, |weights| weights[row]);
            sample.y().iter().enumerate().map(|(row, &y)| weight(row) * term(x[[row, 0]], y)).sum()
        };
        if !self.classifies {
            return Ok(Fitted(Vec::new(), vec![sum(&|x, y| x * y) / sum(&|x, _| x * x)]));
        }
        let mean = |&k: &f64| sum(&|x, y| x * f64::from(y == k)) / sum(&|_, y| f64::from(y == k));
        Ok(Fitted(sample.classes(), sample.classes().iter().map(mean).collect()))
    }
}

impl Predictor for Fitted {
    fn predict(&self, x: &Matrix) -> wdro::Result<Predictions> {
        let (x, Self(labels, numbers)) = (x.to_dense(), self);
        if labels.is_empty() {
            return Ok(Predictions::Values(&x.column(0) * numbers[0]));
        }
        let odds =
            (&x.slice(s![.., ..1]) - &Array1::from(numbers.clone())).mapv(|d| (-d * d).exp());
        let probabilities = &odds / &odds.sum_axis(Axis(1)).insert_axis(Axis(1));
        Ok(Predictions::Classes { labels: labels.clone(), probabilities })
    }
}

/// Rows of two features, with a number if `classes` is zero and otherwise a class.
fn draw(rng: &mut impl rand::Rng, rows: usize, classes: usize) -> (Array2<f64>, Array1<f64>) {
    let x = gaussian(rng, rows, 2);
    let y = 2.0 * &x.column(0) + noise(rng, rows);
    let class = |y: f64| (y / 2.0 + classes as f64 / 2.0).floor().clamp(0.0, classes as f64 - 1.0);
    (x, if classes == 0 { y } else { y.mapv(class) })
}

fn score(predictions: &Predictions, row: usize, target: f64) -> f64 {
    match predictions {
        Predictions::Values(values) => (target - values[row]).abs(),
        Predictions::Classes { probabilities, .. } => 1.0 - probabilities[[row, target as usize]],
    }
}

/// Full conformal prediction by its definition, at α = 0.1.
fn conforms(
    learner: &impl Learner,
    known: &Sample,
    new: ndarray::ArrayView1<f64>,
    target: f64,
) -> bool {
    let x = concatenate![Axis(0), known.x().to_dense(), new.insert_axis(Axis(0))];
    let (y, rows) = ([known.y(), &[target]].concat(), known.rows());
    let model = learner.learn(&Sample::new(&x, &y).unwrap(), None).unwrap();
    let predictions = model.predict(&(&x).into()).unwrap();
    let own = score(&predictions, rows, target);
    (0..rows).filter(|&i| score(&predictions, i, y[i]) < own).count() < alpha(0.1).rank(rows)
}

#[test]
fn full_sets_are_those_of_a_cold_refit_for_every_class() {
    for (classes, order, rows) in [
        (2, Order::One, 30),
        (2, Order::One, 300),
        (2, Order::Two, 30),
        (2, Order::Two, 300),
        (3, Order::One, 60),
    ] {
        let ((x, y), (new_x, _)) =
            (draw(&mut rng(1), rows, classes), draw(&mut rng(2), 60, classes));
        let (sample, learner) = (
            Sample::new(&x, &y).unwrap(),
            Estimator::logistic(Euclidean).order(order).radius(0.03),
        );
        let full = conformal(0.1).full(&learner, &sample).unwrap();
        let members = sets(full.predict(&(&new_x).into()).unwrap()).into_members();
        for ((row, class), &member) in members.indexed_iter() {
            assert_eq!(member, conforms(&learner, &sample, new_x.row(row), class as f64));
        }
    }
}

#[test]
fn full_intervals_end_where_targets_stop_conforming() {
    let ((x, y), (new_x, _)) = (draw(&mut rng(3), 40, 0), draw(&mut rng(4), 10, 0));
    let (sample, learner) =
        (Sample::new(&x, &y).unwrap(), Estimator::new(Loss::Squared, Euclidean));
    let regions = conformal(0.1).full(&learner, &sample).unwrap().predict(&(&new_x).into());
    for (interval, new) in intervals(regions.unwrap()).into_iter().zip(new_x.rows()) {
        let ((lower, upper), step) = (interval.bounds().unwrap(), 1e-3 * interval.width());
        let found = [lower - step, lower + step, upper - step, upper + step]
            .map(|target| conforms(&learner, &sample, new, target));
        assert_eq!(found, [false, true, true, false]);
    }
}

#[test]
fn full_intervals_take_few_refits_ignore_row_order_and_may_be_unbounded() {
    let ((x, y), (new_x, _)) = (draw(&mut rng(5), 200, 0), draw(&mut rng(6), 50, 0));
    let learner = Simple::default();
    let predict = |rows: ndarray::Slice, new: &Array2<f64>| {
        let sample = Sample::new(x.slice_axis(Axis(0), rows), y.slice_axis(Axis(0), rows)).unwrap();
        intervals(conformal(0.1).full(&learner, &sample).unwrap().predict(&new.into()).unwrap())
    };
    let all = ndarray::Slice::from(..);
    let forwards = predict(all, &new_x);
    assert!(learner.fits.load(Relaxed) < 50 * 9, "{:?}", learner.fits);
    assert_eq!(forwards, predict(all.step_by(-1), &new_x));
    assert_eq!(predict(all, &array![[1e4, 0.0]]), [Interval::EVERYTHING]);
    assert_eq!(predict((..8).into(), &array![[0.0, 0.0]]), [Interval::EVERYTHING]);
}

#[test]
fn jackknife_plus_matches_its_definition() {
    for classes in [0, 3] {
        let ((x, y), (new_x, _)) = (draw(&mut rng(7), 39, classes), draw(&mut rng(8), 50, classes));
        let learner = Simple { classifies: classes > 0, ..Simple::default() };
        let left_out = Vec::from_iter((0..39).map(|row| {
            let weights = Array1::from_shape_fn(39, |other| f64::from(other != row));
            let others = Sample::new(&x, &y).unwrap().weighted(&weights).unwrap();
            let model = learner.learn(&others, None).unwrap();
            let [known, new] = [&x, &new_x].map(|x| model.predict(&x.into()).unwrap());
            (score(&known, row, y[row]), new)
        }));
        let jackknife = conformal(0.1).jackknife_plus(&learner, &Sample::new(&x, &y).unwrap());
        let jackknife = jackknife.unwrap();
        assert_eq!(jackknife.guarantee().lower, 0.8);
        let regions = jackknife.predict(&(&new_x).into()).unwrap();
        for row in 0..50 {
            for class in (0..classes).map(|class| class as f64) {
                let lower = left_out.iter().filter(|(own, new)| *own < score(new, row, class));
                assert_eq!(regions.contains(row, class), lower.count() < 36);
            }
            if let Regions::Intervals(found) = &regions {
                let end = |sign: f64| {
                    let ends = left_out.iter().map(|(own, new)| sign * new.point()[row] + own);
                    let mut ends = Vec::from_iter(ends);
                    sign * *ends.select_nth_unstable_by(35, f64::total_cmp).1
                };
                let (lower, upper) = found[row].bounds().unwrap();
                assert!((lower - end(-1.0)).abs() + (upper - end(1.0)).abs() < 1e-12);
            }
        }
    }
}

#[test]
fn every_refitting_method_covers_within_its_band() {
    for classes in [0, 3] {
        let (mut rng, learner) = (rng(9), Simple { classifies: classes > 0, ..Simple::default() });
        let (mut trials, mut bands) = ([(); 3].map(|()| Vec::new()), Vec::new());
        for _ in 0..120 {
            let ((x, y), (new_x, new_y)) =
                (draw(&mut rng, 30, classes), draw(&mut rng, 20, classes));
            let (sample, new) = (Sample::new(&x, &y).unwrap(), Matrix::from(&new_x));
            let full = conformal(0.1).full(&learner, &sample).unwrap();
            let folds = conformal(0.1).cv_plus(&learner, &sample, 5).unwrap();
            let jackknife = conformal(0.1).jackknife_plus(&learner, &sample).unwrap();
            let regions = [full.predict(&new), folds.predict(&new), jackknife.predict(&new)];
            trials.iter_mut().zip(regions).for_each(|(all, own)| all.push(covered(own, &new_y)));
            bands = vec![full.guarantee(), folds.guarantee(), jackknife.guarantee()];
        }
        for (trials, band) in trials.iter().zip(&bands) {
            assert_in_band(trials, *band);
            // A stable learner does better than the factor of two.
            assert_in_band(trials, Guarantee { lower: 0.9, upper: 0.94, law: None });
        }
    }
}

#[test]
fn cv_plus_takes_twenty_thousand_rows_by_twenty_thousand() {
    for classes in [0, 3] {
        let [(x, y), (new_x, new_y)] = [10, 11].map(|seed| draw(&mut rng(seed), 20_000, classes));
        let learner = Simple { classifies: classes > 0, ..Simple::default() };
        let folds = conformal(0.1).cv_plus(&learner, &Sample::new(&x, &y).unwrap(), 10).unwrap();
        assert!((covered(folds.predict(&(&new_x).into()), &new_y) - 0.9).abs() < 0.01);
    }
}

#[test]
fn options_that_refits_cannot_honour_are_refused() {
    let ((x, y), learner) = (draw(&mut rng(12), 20, 0), Simple::default());
    let sample = Sample::new(&x, &y).unwrap();
    assert_refused(conformal(0.1).method(Method::Quantile).full(&learner, &sample), "quantile");
    assert_refused(conformal(0.1).per_class(true).cv_plus(&learner, &sample, 5), "per-class");
}
