use approx::assert_abs_diff_eq;
use ndarray::Axis;
use rand::RngExt;
use wdro::cost::IdentityMap;
use wdro::solve::Linear;
use wdro::{Euclidean, Sample};

use super::*;

#[test]
fn the_identity_map_and_a_written_cost_match_the_separable_references() {
    let (x, y) = head("breast_cancer", 60);
    let unit = Mahalanobis::from_diagonal(&[1.0; 30]).unwrap();
    let costs: [Arc<dyn TransportCost>; 2] =
        [Arc::new(Embedded::new(IdentityMap, unit, 30).unwrap()), Arc::new(SQUARE)];
    for (cost, (radius, reference)) in
        costs.iter().flat_map(|cost| SEPARABLE.map(|case| (cost, case)))
    {
        let model = estimator(cost, MODELS[0], radius).fit(&x, &y).unwrap();
        assert_abs_diff_eq!(model.worst_case_loss(), reference, epsilon = 1e-7);
        assert_eq!(model.certificate(), None);
    }
}

#[test]
fn every_model_matches_the_exact_optimum_of_a_quadratic_cost() {
    let (x, y) = noisy(1, 30, 4, 0.8);
    let embedded = Embedded::new(IdentityMap, mahalanobis(4), 4).unwrap();
    assert_same_optima([Arc::new(embedded), Arc::new(mahalanobis(4))], &x, &y, 1e-7);
    for (x, y) in [noisy(2, 20, 2, 0.0), noisy(3, 6, 9, 0.5)] {
        assert_same_optima([Arc::new(SQUARE), Arc::new(Euclidean)], &x, &y, 1e-7);
    }
}

/// The largest value of `f` on a grid over [−7, 7] in each of one or two dimensions, which is
/// then refined around its best point.
fn grid_search(width: usize, f: impl Fn(&[f64]) -> f64) -> f64 {
    let (mut best, mut reach) = ((f64::NEG_INFINITY, [0.0; 2]), 7.0);
    for side in [if width == 1 { 700 } else { 70 }, 8, 8, 8, 8, 8, 8] {
        let (centre, step) = (best.1, reach / f64::from(side));
        let across = if width == 1 { 0 } else { side };
        for (i, j) in (-side..=side).flat_map(|i| (-across..=across).map(move |j| (i, j))) {
            let point = [centre[0] + step * f64::from(i), centre[1] + step * f64::from(j)];
            let value = f(&point[..width]);
            best = if value > best.0 { (value, point) } else { best };
        }
        reach = 2.0 * step;
    }
    best.0
}

#[test]
fn the_inner_supremum_matches_a_grid_search() {
    let mut rng = rng(4);
    for case in 0..48 {
        let (width, loss) = (1 + case % 2, MODELS[case % 3].0);
        let (x, y) = (1.5 * gaussian(&mut rng, 2, width), [0.0, 1.0]);
        let root = gaussian(&mut rng, 2 * width, 1);
        let matrix = 0.5 * root.dot(&root.t()) + Array2::<f64>::eye(2 * width);
        let cost = Embedded::new(Squares, Mahalanobis::new(&matrix).unwrap(), width).unwrap();
        let size = if loss == Loss::Squared { 0.5 } else { 3.0 };
        let w = size * gaussian(&mut rng, 1, width).row(0).to_owned();
        let multiplier = 10f64.powf(rng.random_range(-1.0..0.3));

        let supremum = |row: usize| {
            grid_search(width, |u| {
                let score = w.dot(&ArrayView1::from(u)) - 0.3;
                let deficit = (1.0 - 2.0 * y[row]) * score;
                let value = match loss {
                    Loss::Logistic => deficit.exp().ln_1p(),
                    Loss::Hinge => (1.0 + deficit).max(0.0),
                    _ => (y[row] - score).powi(2),
                };
                value - multiplier * cost.squared_distance(x.row(row).as_slice().unwrap(), u)
            })
        };
        let searched = 0.5 * (supremum(0) + supremum(1)) + 0.01 * multiplier;
        let costs: [Arc<dyn TransportCost>; 2] = [Arc::new(cost.clone()), Arc::new(Opaque(cost))];
        for cost in &costs {
            let dual =
                estimator(cost, (loss, None), 0.1).dual(Sample::new(&x, &y).unwrap()).unwrap();
            let climbed = dual.value(&Linear::single(w.clone(), -0.3), multiplier).unwrap();
            assert!((climbed - searched).abs() < 1e-6, "case {case}: {climbed} and {searched}");
        }
    }
}

#[test]
fn the_papers_cost_fits_heavy_tails_along_the_whole_path() {
    for (name, rows, stride) in [("magic", 30, 601), ("breast_cancer", 40, 13)] {
        let (x, y) = standardised(name);
        let picks: Vec<usize> = (0..rows).map(|k| k * stride % x.nrows()).collect();
        let (x, y) = (x.select(Axis(0), &picks), y.select(Axis(0), &picks));
        let (sample, estimator) =
            (Sample::new(&x, &y).unwrap(), Estimator::logistic(learned(&x, &y)));
        let mut path = estimator.path(&sample).unwrap();
        let top = path.top_radius().unwrap();
        let models = [1.0, 0.3, 0.03, 1e-3].map(|share| path.fit(share * top).unwrap());
        assert!(models[0].coefficients().iter().all(|&w| w == 0.0));
        assert!(models.is_sorted_by(|a, b| a.worst_case_loss() > b.worst_case_loss()));
        assert!(models[3].worst_case_loss() > models[3].mean_loss(&sample).unwrap());
    }
}

#[test]
fn no_nearby_model_has_a_lower_worst_case() {
    let (x, y) = noisy(5, 16, 2, 0.4);
    let estimator = Estimator::logistic(learned(&x, &y)).radius(0.4);
    let (model, dual) =
        (estimator.fit(&x, &y).unwrap(), estimator.dual(Sample::new(&x, &y).unwrap()).unwrap());
    let (best, optimum) = (&model.solution().linear, model.worst_case_loss());
    assert_abs_diff_eq!(dual.worst_case_loss(best).unwrap(), optimum, epsilon = 1e-7);
    for step in (0.02 * gaussian(&mut rng(6), 6, 3)).rows() {
        let nearby = Linear::single(
            &best.coefficients.row(0) + &step.slice(s![..2]),
            best.intercepts[0] + step[2],
        );
        assert!(dual.worst_case_loss(&nearby).unwrap() > optimum);
    }
}

#[test]
fn costs_that_are_flat_at_first_or_have_walls_are_solved() {
    let (x, y) = noisy(7, 16, 2, 0.6);
    let quartic = Stepwise(|step| step.powi(4), |step| 4.0 * step.powi(3));
    let walled = Stepwise(
        |step| -(1.0 - step * step).max(0.0).ln(),
        |step| 2.0 * step / (1.0 - step * step),
    );
    let fit = |cost| Estimator::logistic(cost).radius(0.2).fit(&x, &y).unwrap().worst_case_loss();
    // Short moves are cheaper under the first than under the square, and all are dearer under the last.
    assert!(fit(quartic) > fit(SQUARE) && fit(SQUARE) > fit(walled));
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let (x, y) = noisy(8, 200, 3, 0.6);
    let estimator = Estimator::logistic(learned(&x, &y));
    let [one, two] = [1, 2].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| estimator.fit(&x, &y).unwrap().solution().clone())
    });
    assert_eq!(one, two);
}
