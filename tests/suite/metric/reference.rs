//! The learned cost against reference values, and against the program written out pair by pair.

use approx::assert_abs_diff_eq;
use nalgebra::DMatrix;
use ndarray::{Array1, Array2, Axis, array};
use wdro::cost::TransportCost;
use wdro::metric::{MetricSdp, Pair, Pairs, Similarity};

use super::{assert_same, labelled};
use crate::support::{dataset, gaussian, rng, standardised};

#[test]
fn the_ratio_matches_the_reference_values() {
    let cases = [
        ("breast_cancer", 4.0, 0.3088105781),
        ("breast_cancer", 100.0, 0.1480457464),
        ("breast_cancer", f64::INFINITY, 0.1160593496),
        ("wine", 4.0, 0.1292336698),
        ("wine", 100.0, 0.0460687134),
        ("wine", f64::INFINITY, 0.0353790078),
        ("spambase", 4.0, 0.8157068938),
    ];
    for (name, condition, expected) in cases {
        let (x, y) = standardised(name);
        let learned = MetricSdp::new().max_condition(condition).fit(x.view(), &y).unwrap();
        assert_abs_diff_eq!(learned.ratio(), expected, epsilon = 1e-10);
        assert!(learned.gap() < 1e-10, "{name} at {condition}: {}", learned.gap());
        assert_abs_diff_eq!(learned.cost().diagonal().sum(), x.ncols() as f64, epsilon = 1e-11);
    }
}

fn every_pair(y: &Array1<f64>, tolerance: f64) -> Vec<Pair> {
    let pair = |first: usize, second: usize| Pair {
        first,
        second,
        similar: (y[first] - y[second]).abs() <= tolerance,
    };
    (0..y.len()).flat_map(|i| (0..i).map(move |j| pair(i, j))).collect()
}

fn scatter(x: &Array2<f64>, pairs: &[Pair], similar: bool) -> Array2<f64> {
    let (first, second): (Vec<_>, Vec<_>) =
        pairs.iter().filter(|pair| pair.similar == similar).map(|p| (p.first, p.second)).unzip();
    let steps = x.select(Axis(0), &first) - x.select(Axis(0), &second);
    steps.t().dot(&steps)
}

#[test]
fn the_cost_is_feasible_and_optimal_on_random_tables() {
    let shapes = [(20, 1), (20, 4), (40, 30), (90, 57), (12, 15), (10, 60)];
    for (seed, (rows, columns)) in (0..36).zip(shapes.into_iter().flat_map(|shape| [shape; 6])) {
        let (x, y) = labelled(seed, rows, columns, 2 + seed as usize % 2);
        let pairs = every_pair(&y, 0.0);
        let (s, d) = (scatter(&x, &pairs, true), scatter(&x, &pairs, false));
        for condition in [1.0, 4.0, 300.0, 1e8, f64::INFINITY] {
            let case = format!("seed {seed}, condition {condition}");
            let learned = MetricSdp::new().max_condition(condition).fit(&x, &y).unwrap();
            let (matrix, spectrum) = (learned.cost().matrix().unwrap(), learned.cost().spectrum());
            let ratio = (&matrix * &s).sum() / (&matrix * &d).sum();
            assert!((ratio - learned.ratio()).abs() < 1e-11, "{case}");
            assert!(spectrum[0] / condition <= spectrum[columns - 1] * (1.0 + 1e-12), "{case}");
            assert!(condition.is_finite() || spectrum.iter().skip(1).all(|&value| value == 0.0));
            let widest = if condition == 1e8 { 1e-6 } else { 1e-9 };
            assert!((0.0..widest).contains(&learned.gap()), "{case}: {}", learned.gap());

            // No permitted Λ makes tr Λ(S − bound·D) negative.
            let pencil = (&s - learned.lower_bound() * &d) / d.diag().sum();
            let values = DMatrix::from_iterator(columns, columns, pencil).symmetric_eigenvalues();
            let least: f64 = values.iter().map(|value| value.min(value / condition)).sum();
            assert!(least > -1e-13, "{case}: {least:e}");
        }
    }
}

#[test]
fn all_pairs_equal_every_pair_listed() {
    for (seed, (rows, columns)) in (0..).zip([(30, 3), (60, 26), (9, 40), (300, 13)]) {
        let (x, classes) = labelled(seed, rows, columns, 3);
        let numbers = &x.column(1) + &gaussian(&mut rng(9), rows, 1).column(0);
        let cases = [
            (&classes, Similarity::SameClass, 0.0),
            (&classes, Similarity::Within(1.0), 1.0),
            (&numbers, Similarity::NearTargets, 0.5 * numbers.std(0.0)),
        ];
        for (y, similarity, tolerance) in cases {
            let all = MetricSdp::new().similarity(similarity).fit(&x, y).unwrap();
            let listed = MetricSdp::new().pairs(Pairs::Listed(every_pair(y, tolerance)));
            assert_same(&all, &listed.fit(&x, y).unwrap(), 1e-9, &format!("{seed} {similarity:?}"));
        }
    }
}

/// Each row with its `count` nearest among those that `admit` allows, by sorting them all.
fn nearest(
    x: &Array2<f64>,
    y: &Array1<f64>,
    count: usize,
    admit: impl Fn(usize, usize) -> bool,
) -> Vec<Pair> {
    let of_row = |first: usize| {
        let distances = (x - &x.row(first)).pow2().sum_axis(Axis(1));
        let mut others: Vec<_> = (0..y.len()).filter(|&j| j != first && admit(first, j)).collect();
        others.select_nth_unstable_by(count, |&a, &b| distances[a].total_cmp(&distances[b]));
        let pair = move |second: usize| Pair { first, second, similar: y[first] == y[second] };
        others.into_iter().take(count).map(pair)
    };
    (0..y.len()).flat_map(of_row).collect()
}

#[test]
fn neighbours_equal_those_found_by_sorting() {
    let (mut x, y) = labelled(1, 600, 5, 2);
    // Two far clusters, within which inner products have no digits left for a distance.
    x.column_mut(2).iter_mut().step_by(7).for_each(|value| *value += 1e9);
    let found = MetricSdp::new().pairs(Pairs::Neighbours(5)).fit(&x, &y).unwrap();
    let listed = MetricSdp::new().pairs(Pairs::Listed(nearest(&x, &y, 5, |_, _| true)));
    assert_same(&found, &listed.fit(&x, &y).unwrap(), 1e-10, "neighbours");
}

#[test]
fn the_search_widens_when_no_neighbour_is_dissimilar() {
    let (mut x, y) = labelled(0, 40, 3, 2);
    x.column_mut(1).scaled_add(30.0, &y);
    let mut pairs = nearest(&x, &y, 3, |_, _| true);
    assert!(pairs.iter().all(|pair| pair.similar));
    pairs.extend(nearest(&x, &y, 3, |a, b| y[a] != y[b]));
    let found = MetricSdp::new().pairs(Pairs::Neighbours(3)).fit(&x, &y).unwrap();
    let listed = MetricSdp::new().pairs(Pairs::Listed(pairs)).fit(&x, &y).unwrap();
    assert_same(&found, &listed, 1e-10, "widened");
}

#[test]
fn the_published_program_ignores_units_and_takes_a_singular_scatter() {
    let published = MetricSdp::new().max_condition(f64::INFINITY);
    let (x, y) = dataset("breast_cancer");
    assert_abs_diff_eq!(published.fit(&x, &y).unwrap().ratio(), 0.1160593496, epsilon = 1e-10);

    // Similar rows differ in the second column alone, and the third is constant.
    let x = array![[0.0, 0.0, 0.1], [0.0, 1.0, 0.1], [1.0, 5.0, 0.1], [1.0, 7.0, 0.1]];
    let learned = published.fit(&x, &[0.0, 0.0, 1.0, 1.0]).unwrap();
    assert_abs_diff_eq!(learned.cost().diagonal(), array![3.0, 0.0, 0.0], epsilon = 1e-12);
    assert!(learned.ratio() < 1e-12);
}

#[test]
fn unscaled_columns_still_close_the_gap() {
    for name in ["breast_cancer", "spambase"] {
        let (x, y) = dataset(name);
        for (condition, widest) in [(4.0, 1e-9), (1e4, 1e-8), (1e8, 1e-5)] {
            let gap = MetricSdp::new().max_condition(condition).fit(&x, &y).unwrap().gap();
            assert!(gap < widest, "{name} at {condition}: {gap:e}");
        }
    }
}

#[test]
fn very_wide_data_gives_a_cost_of_low_rank() {
    let (x, y) = labelled(0, 30, 20_000, 2);
    let learned = MetricSdp::new().fit(&x, &y).unwrap();
    let spectrum = learned.cost().spectrum();
    assert_abs_diff_eq!(spectrum[0] / spectrum[1], 4.0, epsilon = 1e-12);
    let total = |similar: bool| -> f64 {
        let row = |i: usize| x.row(i).to_slice().unwrap();
        let pairs = every_pair(&y, 0.0).into_iter().filter(|pair| pair.similar == similar);
        pairs.map(|pair| learned.squared_distance(row(pair.first), row(pair.second))).sum()
    };
    assert_abs_diff_eq!(total(true) / total(false), learned.ratio(), epsilon = 1e-12);
}

#[cfg(feature = "psd-cone")]
#[test]
fn the_psd_cone_agrees() {
    let (x, y) = standardised("wine");
    let sample = wdro::learn::Sample::new(&x, &y).unwrap();
    for condition in [4.0, 100.0, f64::INFINITY] {
        let sdp = MetricSdp::new().max_condition(condition);
        let (fast, cone) =
            (sdp.fit_sample(&sample).unwrap(), sdp.fit_on_psd_cone(&sample).unwrap());
        assert_abs_diff_eq!(fast.ratio(), cone.ratio(), epsilon = 1e-7);
        assert_same(&fast, &cone, 1e-3, &format!("condition {condition}"));
    }
}
