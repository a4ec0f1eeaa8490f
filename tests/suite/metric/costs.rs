//! The Mahalanobis cost, and the costs built on it.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array1, Array2, Axis, array, concatenate};
use wdro::cost::{
    Embedded, Euclidean, Factor, FeatureMap, IdentityMap, LocalMetric, LqNorm, Mahalanobis,
    Squares, TransportCost,
};
use wdro::metric::{LearnedMetric, MetricSdp};

use super::labelled;
use crate::support::{gaussian, rng};

fn random_matrix(seed: u64, side: usize, rank: usize) -> Array2<f64> {
    let terms = gaussian(&mut rng(seed), rank, side);
    terms.t().dot(&terms)
}

#[test]
fn a_matrix_comes_back_with_its_rank_whatever_its_units() {
    for (seed, (side, rank)) in (0..).zip([(1, 1), (2, 1), (5, 5), (9, 4), (30, 1), (70, 50)]) {
        for spread in [0, 3] {
            let units = Array1::from_shape_fn(side, |j| 10f64.powi(spread * (j as i32 % 4 - 2)));
            let sizes = &units * &units.view().insert_axis(Axis(1));
            let plain = random_matrix(seed, side, rank);
            let cost = Mahalanobis::new(&(&plain * &sizes)).unwrap();
            assert_abs_diff_eq!(cost.matrix().unwrap() / &sizes, plain, epsilon = 1e-10);
            assert_eq!(cost.spectrum().iter().filter(|&&value| value != 0.0).count(), rank);
        }
    }
}

#[test]
fn tiny_singular_and_badly_scaled_matrices_are_right() {
    let cases = [
        (array![[2e-9, 1e-9], [1e-9, 2e-9]], array![3e-9, 1e-9]),
        (array![[1.0, 0.0], [0.0, -1e-17]], array![1.0, 0.0]),
        (array![[1.0, 1e-17], [1e-17, -1e-17]], array![1.0, 0.0]),
        (array![[1.0, 1e-16], [1e-16, 1e-35]], array![1.0, 0.0]),
        (array![[1.0, 1.0], [1.0, 1.0]], array![2.0, 0.0]),
        (array![[1e-12, 0.0], [0.0, 1e6]], array![1e6, 1e-12]),
        (array![[1e-12, 5e-4], [5e-4, 1e6]], array![1e6, 7.5e-13]),
    ];
    for (matrix, spectrum) in cases {
        let found = Mahalanobis::new(&matrix).unwrap().spectrum();
        assert_relative_eq!(found, spectrum, epsilon = 0.0, max_relative = 1e-13);
    }
    let diagonal = Mahalanobis::new(&array![[4.0, 0.0], [0.0, 9.0]]).unwrap();
    assert_eq!(diagonal.factor(), &Factor::diagonal(vec![2.0, 3.0]).unwrap());
    assert_eq!(diagonal, Mahalanobis::from_diagonal(&[4.0, 9.0]).unwrap());
    assert!(diagonal.squared_distance(&[0.0], &[1.0]).is_nan());
}

#[test]
fn a_faulty_matrix_is_named() {
    let cases = [
        (array![[1.0, 2.0], [2.0, 1.0]], "negative eigenvalue"),
        (array![[1e-20, 0.0], [0.0, -1e-20]], "negative eigenvalue"),
        (array![[1e-9, 2e-10], [1e-10, 1e-9]], "not symmetric"),
        (array![[1.0, 0.0]], "must be square"),
        (array![[1.0, f64::NAN], [0.0, 1.0]], "row 1, column 2"),
        (Array2::zeros((0, 0)), "no features"),
    ];
    for (matrix, cause) in cases {
        let message = Mahalanobis::new(&matrix).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let rank_one = || Mahalanobis::new(&random_matrix(0, 4, 1)).unwrap();
    assert!(Embedded::new(Squares, rank_one(), 4).unwrap_err().to_string().contains("side 4"));
    let local = Embedded::new(Squares, rank_one(), 2).unwrap().linearised();
    assert!(local.unwrap_err().to_string().contains("rank, not 1"));
}

#[test]
fn a_saved_cost_loads_to_the_same_bits_and_a_damaged_one_does_not_load() {
    let (x, y) = labelled(2, 30, 6, 3);
    let learned = MetricSdp::new().fit(&x, &y).unwrap();
    let text = serde_json::to_string(&learned).unwrap();
    assert_eq!(serde_json::from_str::<LearnedMetric>(&text).unwrap(), learned);
    let diagonal = Mahalanobis::from_diagonal(&[0.1, 0.0]).unwrap();
    let text = serde_json::to_string(&diagonal).unwrap();
    assert_eq!(serde_json::from_str::<Mahalanobis>(&text).unwrap(), diagonal);

    let spectral = |base: &str, axes: &str, roots: &str| {
        format!(r#"{{"spectral": {{"base": {base}, "axes": {axes}, "roots": {roots}}}}}"#)
    };
    assert!(serde_json::from_str::<Mahalanobis>(&spectral("1", "[[0, 1]]", "[2]")).is_ok());
    for damaged in [
        r#""identity""#.to_string(),
        r#"{"diagonal": []}"#.to_string(),
        r#"{"diagonal": [1, -1]}"#.to_string(),
        spectral("-1", "[[0, 1]]", "[2]"),
        spectral("1", "[]", "[]"),
        spectral("1", "[[]]", "[2]"),
        spectral("1", "[[0, 1]]", "[2, 2]"),
        spectral("1", "[[0, 2]]", "[2]"),
        spectral("1", "[[0, 1], [1]]", "[2, 2]"),
        spectral("1", "[[0, 1], [0, 1]]", "[2, 2]"),
    ] {
        assert!(serde_json::from_str::<Mahalanobis>(&damaged).is_err(), "{damaged}");
    }
}

#[test]
fn the_varying_costs_match_their_formulas() {
    let matrix = random_matrix(3, 6, 6);
    let cost = Embedded::new(Squares, Mahalanobis::new(&matrix).unwrap(), 3).unwrap();
    let rows = gaussian(&mut rng(4), 2, 3);
    let (from, to) = (rows.row(0).to_vec(), rows.row(1).to_vec());
    let features = Squares.map_rows(&rows.view().into()).unwrap();
    assert_eq!(features, concatenate![Axis(1), rows, rows.pow2()]);
    let step = &features.row(1) - &features.row(0);
    assert_abs_diff_eq!(
        cost.squared_distance(&from, &to),
        step.dot(&matrix.dot(&step)),
        epsilon = 1e-11
    );

    let local = cost.linearised().unwrap();
    let jacobian = concatenate![Axis(0), Array2::eye(3), Array2::from_diag(&rows.row(0)) * 2.0];
    let (form, step) = (jacobian.t().dot(&matrix).dot(&jacobian), &rows.row(1) - &rows.row(0));
    assert_abs_diff_eq!(local.matrix(&from), form, epsilon = 1e-11);
    assert_abs_diff_eq!(
        local.squared_distance(&from, &to),
        step.dot(&form.dot(&step)),
        epsilon = 1e-11
    );
}

#[test]
fn every_gradient_matches_differences() {
    let dense = |side: usize, rank: usize| Mahalanobis::new(&random_matrix(5, side, rank)).unwrap();
    let (x, y) = labelled(0, 20, 4, 2);
    let costs: [&dyn TransportCost; 11] = [
        &Euclidean,
        &LqNorm::L1,
        &LqNorm::LINF,
        &LqNorm::new(1.5).unwrap(),
        &dense(4, 4),
        &dense(4, 2),
        &Mahalanobis::from_diagonal(&[1.0, 0.0, 2.0, 3.0]).unwrap(),
        &MetricSdp::new().fit(&x, &y).unwrap(),
        &Embedded::new(IdentityMap, dense(4, 4), 4).unwrap(),
        &Embedded::new(Squares, dense(8, 3), 4).unwrap(),
        &Embedded::new(Squares, dense(8, 8), 4).unwrap().linearised().unwrap(),
    ];
    let (from, to) = (x.row(0).to_vec(), x.row(1).to_vec());
    for cost in costs {
        let mut gradient = [0.0; 4];
        cost.gradient(&from, &to, &mut gradient);
        for (j, &derivative) in gradient.iter().enumerate() {
            let at = |step: f64| {
                let mut moved = to.clone();
                moved[j] += step;
                cost.squared_distance(&from, &moved)
            };
            let difference = (at(1e-5) - at(-1e-5)) / 2e-5;
            assert_relative_eq!(derivative, difference, epsilon = 1e-7, max_relative = 1e-7);
        }
    }
}
