//! Shapes that take each of the solver's shortcuts, against the same problem posed without it.

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, Axis, concatenate};
use rand::RngExt;
use wdro::cost::LqNorm;
use wdro::{Estimator, Euclidean, Loss, Order};

use crate::support::{gaussian, rng, sparse_of_width, standardised};

fn noisy_labels(x: &Array2<f64>, seed: u64) -> Array1<f64> {
    let rng = &mut rng(seed);
    x.map_axis(Axis(1), |row| f64::from(row[0] - row[1] + rng.random_range(-1.0..1.0) > 0.0))
}

#[test]
fn empty_columns_change_nothing_however_many() {
    // Padding to 450 columns brings in conjugate gradients, and to 6,000 leaves nothing else.
    let x = gaussian(&mut rng(1), 2600, 12).mapv(|value| value.max(0.0));
    let y = noisy_labels(&x, 2);
    for estimator in [
        Estimator::logistic(Euclidean).order(Order::One),
        Estimator::logistic(Euclidean),
        Estimator::logistic(LqNorm::LINF).order(Order::One),
        Estimator::new(Loss::Squared, Euclidean),
    ] {
        let narrow = estimator.fit(&x, &y).unwrap().worst_case_loss();
        for columns in [450, 6000] {
            let wide = estimator.fit(sparse_of_width(&x, columns), &y).unwrap();
            assert_abs_diff_eq!(wide.worst_case_loss(), narrow, epsilon = 1e-8);
        }
    }
}

#[test]
fn repeating_every_column_is_scaling_it() {
    // With k copies of each column, the Euclidean problem is that of √k times the columns.
    let x = gaussian(&mut rng(3), 30, 20);
    let (y, wide) = (noisy_labels(&x, 4), concatenate(Axis(1), &[x.view(); 25]).unwrap());
    for loss in [Loss::Logistic, Loss::Hinge, Loss::Squared, Loss::Quantile(0.3)] {
        let estimator = Estimator::new(loss, Euclidean).radius(0.5);
        let expected = estimator.fit(&x * 5.0, &y).unwrap().worst_case_loss();
        assert_abs_diff_eq!(
            estimator.fit(&wide, &y).unwrap().worst_case_loss(),
            expected,
            epsilon = 1e-8
        );
        // The ℓ∞ cost gains nothing from the copies, and the ℓ1 cost gains the factor k.
        for (cost, gain) in [(LqNorm::LINF, 1.0), (LqNorm::L1, 25.0)] {
            let estimator = Estimator::new(loss, cost).radius(0.1);
            let expected = estimator.fit(&x * gain, &y).unwrap().worst_case_loss();
            assert_abs_diff_eq!(
                estimator.fit(&wide, &y).unwrap().worst_case_loss(),
                expected,
                epsilon = 1e-8
            );
        }
    }
}

#[test]
fn a_large_fit_that_stops_early_has_the_optimum_of_its_distinct_rows() {
    let mut x = gaussian(&mut rng(5), 1500, 20);
    let y = noisy_labels(&x, 6);
    let estimator = Estimator::logistic(Euclidean).order(Order::One).radius(0.01);
    // Uncorrelated features need no Gram product, and the second kind does.
    for correlate in [0.0, 2.0] {
        x += &(x.sum_axis(Axis(1)).insert_axis(Axis(1)) * correlate).mapv(f64::cbrt);
        let tall = concatenate(Axis(0), &[x.view(); 20]).unwrap();
        let labels = concatenate(Axis(0), &[y.view(); 20]).unwrap();
        for estimator in [estimator.clone(), estimator.clone().intercept(false)] {
            let (few, many) =
                (estimator.fit(&x, &y).unwrap(), estimator.fit(&tall, &labels).unwrap());
            let proof = many.certificate().unwrap();
            assert!(proof.gap < 1e-8 && proof.lower <= few.worst_case_loss() + 1e-14);
            assert_abs_diff_eq!(many.worst_case_loss(), few.worst_case_loss(), epsilon = 1e-8);
            assert_abs_diff_eq!(many.coefficients(), few.coefficients(), epsilon = 1e-3);
            let exact = estimator.tolerance(1e-12).fit(&tall, &labels).unwrap();
            assert_abs_diff_eq!(exact.coefficients(), few.coefficients(), epsilon = 1e-5);
        }
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let (x, y) = standardised("spambase");
    for estimator in
        [Estimator::logistic(Euclidean), Estimator::logistic(LqNorm::L1).flip_cost(1.0)]
    {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| estimator.fit(&x, &y).unwrap().solution().clone())
        };
        assert_eq!(on(1), on(3));
    }
}
