use approx::assert_abs_diff_eq;
use ndarray::Axis;
use wdro::solve::Linear;
use wdro::{Learner, Sample};

use super::*;

#[test]
fn the_identity_matches_the_separable_references() {
    let (x, y) = head("breast_cancer", 60);
    for (radius, reference) in SEPARABLE {
        let model = Estimator::logistic(Local(|x| Array2::eye(x.len()))).radius(radius).fit(&x, &y);
        let certificate = model.unwrap().certificate().unwrap();
        assert_abs_diff_eq!(certificate.upper, reference, epsilon = 1e-7);
        assert!(certificate.gap <= 1e-8 && certificate.lower <= reference + 1e-8);
    }
}

#[test]
fn a_constant_matrix_is_the_mahalanobis_cost() {
    for (x, y) in [noisy(1, 40, 4, 0.8), noisy(2, 25, 3, 0.0), noisy(3, 8, 12, 0.5)] {
        assert_same_optima(
            [Arc::new(Local(constant)), Arc::new(mahalanobis(x.ncols()))],
            &x,
            &y,
            1e-7,
        );
    }
}

#[test]
fn the_certificate_brackets_the_optimum_that_the_general_solver_finds() {
    for (seed, noise) in [(4, 0.7), (5, 0.0)] {
        let (x, y) = noisy(seed, 24, 3, noise);
        let cost = learned(&x, &y).linearised().unwrap();
        let costs: [Arc<dyn TransportCost>; 2] = [Arc::new(cost.clone()), Arc::new(Opaque(cost))];
        for (model, radius) in MODELS.into_iter().flat_map(|model| [(model, 0.003), (model, 0.3)]) {
            let [exact, searched] =
                costs.each_ref().map(|cost| estimator(cost, model, radius).fit(&x, &y).unwrap());
            let (proof, optimum) = (exact.certificate().unwrap(), searched.worst_case_loss());
            assert!(proof.gap <= 1e-8 && proof.lower <= optimum + 1e-9, "{model:?}: {proof:?}");
            assert_abs_diff_eq!(proof.upper, optimum, epsilon = 1e-7);
        }
    }
}

#[test]
fn the_dual_takes_the_values_of_the_mahalanobis_one() {
    let (x, y) = noisy(6, 30, 3, 0.5);
    let linear = Linear::single(vec![1.5, -0.4, 0.2], 0.3);
    let costs: [Arc<dyn TransportCost>; 3] =
        [Arc::new(mahalanobis(3)), Arc::new(Local(constant)), Arc::new(Opaque(mahalanobis(3)))];
    for model in MODELS {
        let values = costs.each_ref().map(|cost| {
            let dual = estimator(cost, model, 0.3).dual(Sample::new(&x, &y).unwrap()).unwrap();
            let at = |multiplier| dual.value(&linear, multiplier).unwrap();
            [dual.worst_case_loss(&linear).unwrap(), at(0.0), at(0.1), at(7.0)]
        });
        for (ours, theirs) in values[1..].iter().flat_map(|ours| ours.iter().zip(values[0])) {
            assert!(*ours == theirs || (ours - theirs).abs() < 1e-8, "{model:?}: {values:?}");
        }
    }
}

#[test]
fn the_path_ends_at_its_top_radius() {
    let (x, y) = noisy(7, 40, 3, 0.6);
    let (sample, cost) = (Sample::new(&x, &y).unwrap(), learned(&x, &y));
    let mut path = Estimator::logistic(cost.linearised().unwrap()).path(&sample).unwrap();
    let top = path.top_radius().unwrap();
    let models = [1.0001, 0.99, 0.5, 0.1].map(|share| path.fit(share * top).unwrap());
    assert!(models[0].coefficients().iter().all(|&w| w == 0.0));
    assert!(models.is_sorted_by(|a, b| a.worst_case_loss() > b.worst_case_loss() + 1e-6));
}

#[test]
fn weights_count_as_copies_under_either_solver() {
    let (x, y) = noisy(8, 20, 3, 0.6);
    let weights: Array1<f64> = (0..20).map(|row| f64::from(row % 3)).collect();
    let copies: Vec<usize> = (0..20).flat_map(|row| vec![row; row % 3]).collect();
    let cost = learned(&x, &y);
    for estimator in
        [Estimator::logistic(cost.clone().linearised().unwrap()), Estimator::logistic(cost)]
    {
        let weighted =
            estimator.learn(&Sample::new(&x, &y).unwrap().weighted(&weights).unwrap(), None);
        let copied = estimator.fit(x.select(Axis(0), &copies), &y.select(Axis(0), &copies));
        assert_abs_diff_eq!(
            weighted.unwrap().worst_case_loss(),
            copied.unwrap().worst_case_loss(),
            epsilon = 2e-8
        );
    }
}

#[test]
fn units_and_origin_do_not_matter_under_either_solver() {
    let (x, y) = noisy(9, 30, 3, 0.6);
    let costs: [Arc<dyn TransportCost>; 2] = [Arc::new(Local(constant)), Arc::new(SQUARE)];
    for cost in &costs {
        let fit = |x: Array2<f64>, radius| {
            estimator(cost, MODELS[0], radius).fit(x, &y).unwrap().worst_case_loss()
        };
        for changed in [fit(&x * 1e-8, 1e-9), fit(&x * 1e8, 1e7), fit(&x + 1e6, 0.1)] {
            assert_abs_diff_eq!(changed, fit(x.clone(), 0.1), epsilon = 1e-7);
        }
    }
}
