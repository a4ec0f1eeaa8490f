use std::assert_matches;

use approx::assert_relative_eq;
use ndarray::{Array1, Array2, array, s};
use rand::RngExt;
use wdro::cost::LqNorm;
use wdro::learn::Progress;
use wdro::select::{CrossValidation, Curve, Folds, Quality, Strata, Trial, rwpi_radius};
use wdro::{Error, Estimator, Euclidean, Learner, Loss, Order, Result, Sample};

use crate::support::{gaussian, rng, standardised};

fn validate(how: CrossValidation, estimator: &Estimator, sample: &Sample) -> Result<Curve> {
    let folds = Folds::new(sample, 5, Strata::Classes, 0)?;
    how.run(&folds, |k| {
        let (training, held_out) = (folds.training(sample, k)?, folds.held_out(sample, k)?);
        Ok(Trial { estimator: estimator.clone(), training, held_out })
    })
}

/// Labels that follow a logistic model of the first feature.
fn logistic_rows(rows: usize, columns: usize, slope: f64) -> (Array2<f64>, Array1<f64>) {
    let mut rng = rng(5);
    let x = gaussian(&mut rng, rows, columns);
    let y = x.column(0).mapv(|x| f64::from(rng.random_bool(1.0 / (1.0 + (-slope * x).exp()))));
    (x, y)
}

#[test]
fn the_curve_is_the_held_out_loss_of_separate_fits_and_ends_after_it_turns_up() {
    let (x, y) = standardised("breast_cancer");
    let (sample, estimator) = (Sample::new(&x, &y).unwrap(), Estimator::logistic(Euclidean));
    let curve = validate(CrossValidation::new(), &estimator, &sample).unwrap();
    let (chosen, last) = (curve.nearest().unwrap(), curve.points.last().unwrap());
    assert!(curve.points.len() < 20 && last.held_out.loss > chosen.held_out.loss);

    let folds = Folds::new(&sample, 5, Strata::Classes, 0).unwrap();
    let fold_loss = |k| {
        let training = folds.training(&sample, k).unwrap();
        let model = estimator.clone().radius(chosen.radius).learn(&training, None).unwrap();
        let held_out = folds.held_out(&sample, k).unwrap();
        Quality::of(&model, &held_out).unwrap().loss * held_out.total_weight() / y.len() as f64
    };
    assert_relative_eq!(chosen.held_out.loss, (0..5).map(fold_loss).sum(), max_relative = 1e-2);
}

#[test]
fn folds_too_large_to_hold_at_once_reach_the_small_radius_that_many_rows_want() {
    let (x, y) = logistic_rows(70_000, 10, 2.0);
    let (sample, estimator) = (Sample::new(&x, &y).unwrap(), Estimator::logistic(Euclidean));
    let curve = validate(CrossValidation::new().grid(13), &estimator, &sample).unwrap();
    let model = estimator.radius(curve.radius).learn(&sample, None).unwrap();
    assert_relative_eq!(model.coefficients()[[0, 0]], 2.0, max_relative = 0.03);
}

#[test]
fn on_twenty_rows_the_radius_is_steadier_than_the_lowest_point_of_the_curve() {
    let (x, y) = logistic_rows(4000, 5, 3.0);
    let (mut chosen, mut lowest) = (Vec::new(), Vec::new());
    for first in (0..4000).step_by(20) {
        let rows = first..first + 20;
        let sample = Sample::new(x.slice(s![rows.clone(), ..]), y.slice(s![rows])).unwrap();
        let curve = validate(CrossValidation::new(), &Estimator::logistic(Euclidean), &sample);
        let Curve { points, radius, .. } = curve.unwrap();
        let best = points.iter().min_by(|a, b| a.held_out.loss.total_cmp(&b.held_out.loss));
        chosen.push(radius.ln());
        lowest.push(best.unwrap().radius.ln());
    }
    let [chosen, lowest] = [chosen, lowest].map(|radii| Array1::from(radii).std(0.0));
    assert!(chosen < lowest / 2.0, "{chosen} against {lowest}");
}

#[test]
fn the_radius_has_the_unit_of_the_features() {
    let (x, y) = logistic_rows(30, 4, 2.0);
    for estimator in [Estimator::logistic(Euclidean), Estimator::new(Loss::Squared, LqNorm::LINF)] {
        let [plain, moved] = [x.clone(), 1e3 * &x + 5e3].map(|x| {
            let sample = Sample::new(&x, &y).unwrap();
            validate(CrossValidation::new(), &estimator, &sample).unwrap().radius
        });
        assert_relative_eq!(1e3 * plain, moved, max_relative = 1e-2);
    }
}

#[test]
fn the_folds_overrule_the_prior_when_the_signal_is_in_a_feature_of_small_spread() {
    let (mut x, y) = logistic_rows(300, 3, 3.0);
    x.column_mut(0).mapv_inplace(|value| value / 100.0);
    let (sample, estimator) = (Sample::new(&x, &y).unwrap(), Estimator::logistic(Euclidean));
    let curve = validate(CrossValidation::new(), &estimator, &sample).unwrap();
    let model = estimator.radius(curve.radius).learn(&sample, None).unwrap();
    assert_relative_eq!(model.coefficients()[[0, 0]], 300.0, max_relative = 0.3);
}

#[test]
fn a_table_of_counts_keeps_its_signal() {
    let (x, y) = (array![[0.0], [0.0], [1.0], [1.0]], [0.0, 1.0, 0.0, 1.0]);
    let sample = Sample::new(&x, &y).unwrap().weighted(&[400.0, 100.0, 100.0, 400.0]).unwrap();
    let estimator = Estimator::logistic(Euclidean);
    let curve = validate(CrossValidation::new(), &estimator, &sample).unwrap();
    let model = estimator.radius(curve.radius).learn(&sample, None).unwrap();
    assert_relative_eq!(model.coefficients()[[0, 0]], 16_f64.ln(), max_relative = 0.05);
}

#[test]
fn a_chosen_flip_cost_does_no_worse_on_the_folds_than_none() {
    let (x, mut y) = logistic_rows(60, 2, 50.0);
    y.slice_mut(s![..6]).mapv_inplace(|label| 1.0 - label);
    let sample = Sample::new(&x, &y).unwrap();
    let least = |flips| {
        let how = CrossValidation::new().grid(13).choose_flip_cost(flips);
        let curve = validate(how, &Estimator::logistic(Euclidean), &sample).unwrap();
        curve.points.iter().map(|point| point.held_out.loss).fold(f64::INFINITY, f64::min)
    };
    assert!(least(true) <= least(false));
}

#[test]
fn progress_is_counted_to_the_end_and_can_cancel() {
    let (x, y) = logistic_rows(50, 3, 2.0);
    let (sample, progress) = (Sample::new(&x, &y).unwrap(), Progress::default());
    let how = CrossValidation::new().progress(progress.clone());
    validate(how.clone(), &Estimator::logistic(Euclidean), &sample).unwrap();
    assert_eq!(progress.steps(), (125, 125));
    progress.cancel();
    let cancelled = validate(how, &Estimator::logistic(Euclidean), &sample);
    assert_matches!(cancelled, Err(Error::Cancelled));
}

#[test]
fn rwpi_matches_the_quantiles_of_independent_features() {
    let (x, y) = logistic_rows(4000, 4, 1.0);
    let (shifted, root_rows) = (&x + 1.7e9, 4000_f64.sqrt());
    let radius = |estimator: Estimator| {
        rwpi_radius(&estimator, &Sample::new(&shifted, &y).unwrap(), 0).unwrap() * root_rows
    };
    // The 95% points of χ₄, and of the largest of four normal magnitudes.
    let (chi, largest) = (3.080, 2.491);
    let first_order = Estimator::logistic(Euclidean).order(Order::One);
    assert_relative_eq!(radius(first_order), chi, max_relative = 0.04);
    let lasso = Estimator::new(Loss::Squared, LqNorm::LINF);
    assert_relative_eq!(radius(lasso), largest * 1.659, max_relative = 0.04);
}

#[test]
fn rwpi_on_wide_rows_matches_the_spread_of_their_one_direction() {
    let x = Array2::from_shape_fn((4, 100), |(i, _)| if i < 2 { 3.0 } else { 5.0 });
    let sample = Sample::new(&x, &[0.0, 1.0, 0.0, 1.0]).unwrap();
    let radius = rwpi_radius(&Estimator::logistic(Euclidean).order(Order::One), &sample, 0);
    assert_relative_eq!(radius.unwrap(), 10.0 * 1.96 / 2.0, max_relative = 0.06);
}

#[test]
fn rwpi_is_refused_for_other_models() {
    let (x, y) = logistic_rows(30, 2, 1.0);
    let (sample, logistic) = (Sample::new(&x, &y).unwrap(), Estimator::logistic(Euclidean));
    let hinge = Estimator::new(Loss::Hinge, Euclidean).order(Order::One);
    for other in [logistic.clone(), logistic.order(Order::One).flip_cost(1.0), hinge] {
        assert!(rwpi_radius(&other, &sample, 0).unwrap_err().to_string().contains("rwpi"));
    }
}
