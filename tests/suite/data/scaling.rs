//! Scaling against its plain definition.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array1, Array2, Axis, array};
use rand::RngExt;
use wdro::data::{Scaler, Scaling};
use wdro::learn::Sample;
use wdro::linalg::Matrix;

use super::assert_says;
use crate::support::{gaussian, rng, sparse};

const KINDS: [Scaling; 2] = [Scaling::Standard, Scaling::Robust];

fn fit<'a>(
    scaling: Scaling,
    x: impl Into<Matrix<'a>>,
    weights: Option<Vec<f64>>,
) -> wdro::Result<Scaler> {
    let x = x.into();
    let y = vec![0.0; x.rows()].into();
    Scaler::fit(scaling, &Sample::from_parts(x, y, weights.map(Into::into))?)
}

fn scaled<'a>(scaler: &Scaler, x: impl Into<Matrix<'a>>) -> Array2<f64> {
    scaler.transform(&x.into()).unwrap().to_dense().into_owned()
}

fn by_definition(scaling: Scaling, x: &Array2<f64>) -> Array2<f64> {
    let mut x = x.clone();
    for mut column in x.columns_mut() {
        if scaling == Scaling::Robust {
            let mut sorted = column.to_vec();
            sorted.sort_by(f64::total_cmp);
            column -= (sorted[sorted.len() / 2] + sorted[(sorted.len() - 1) / 2]) / 2.0;
            let spread = column.abs().mean().unwrap();
            column.mapv_inplace(|x| (x / spread).asinh());
        }
        let (mean, deviation) = (column.mean().unwrap(), column.std(0.0));
        column.mapv_inplace(|x| (x - mean) / deviation);
    }
    x
}

/// Columns that are smooth, skewed, tied, mostly zero, sorted and periodic, in turn.
fn awkward(rows: usize, columns: usize) -> Array2<f64> {
    let mut x = gaussian(&mut rng(rows as u64), rows, columns);
    for ((i, j), x) in x.indexed_iter_mut() {
        *x = [*x, (3.0 * *x).exp(), x.round(), (*x - 0.5).max(0.0), i as f64, (i % 17) as f64]
            [j % 6];
    }
    x
}

#[test]
fn scaling_follows_its_definition_and_inverts() {
    for (rows, columns) in [(20, 4), (21, 1), (300, 19), (5000, 13), (5001, 8)] {
        let x = awkward(rows, columns);
        for scaling in KINDS {
            let scaler = fit(scaling, &x, None).unwrap();
            let z = scaled(&scaler, &x);
            assert_abs_diff_eq!(z, by_definition(scaling, &x), epsilon = 1e-10);
            assert_eq!(scaler.transform_in_place(x.clone().into()).unwrap().to_dense(), z);
            let back = scaler.inverse(&z).unwrap();
            assert_relative_eq!(back.to_dense(), x, epsilon = 1e-10, max_relative = 1e-12);
        }
    }
}

#[test]
fn whole_weights_act_as_repeated_rows_in_any_order() {
    for rows in (10..40).chain([6000]) {
        let (x, mut rng) = (awkward(rows, 6), rng(7));
        let weights: Vec<f64> = (0..rows).map(|_| f64::from(rng.random_range(0..4))).collect();
        let repeats: Vec<_> = (0..rows).rev().flat_map(|i| vec![i; weights[i] as usize]).collect();
        let tenths = weights.iter().map(|weight| weight / 10.0).collect::<Vec<_>>();
        for scaling in KINDS {
            let repeated = fit(scaling, x.select(Axis(0), &repeats), None).unwrap();
            for weights in [&weights, &tenths] {
                let weighted = fit(scaling, &x, Some(weights.clone())).unwrap();
                let (ours, theirs) = (scaled(&weighted, &x), scaled(&repeated, &x));
                assert_relative_eq!(ours, theirs, epsilon = 1e-11, max_relative = 1e-11);
            }
        }
    }
}

#[test]
fn units_and_offsets_do_not_matter_and_constants_become_zero() {
    let x = (gaussian(&mut rng(1), 101, 3) * 1024.0).round() / 1024.0;
    for scaling in KINDS {
        for moved in [&x + 1.7e9, &x * 1e-200, &x * 1e200] {
            let z = scaled(&fit(scaling, &moved, None).unwrap(), &moved);
            assert_abs_diff_eq!(z, by_definition(scaling, &x), epsilon = 1e-12);
        }
        let constant = Array2::from_elem((7, 2), 0.1);
        for rows in [Matrix::from(&constant), sparse(&constant)] {
            let scaler = fit(scaling, rows, Some(vec![0.3; 7])).unwrap();
            assert_eq!(scaled(&scaler, array![[0.1, 5.0]]), array![[0.0, 0.0]]);
            assert_eq!(scaler.inverse(array![[0.0, 1.0]]).unwrap().to_dense(), array![[0.1, 0.1]]);
        }
    }
}

#[test]
fn sparse_rows_stay_sparse_and_storage_changes_no_value() {
    let x = awkward(200, 13);
    let weights: Vec<f64> = (0..200).map(|i| f64::from(i % 3)).collect();
    for scaling in KINDS {
        let from_dense = fit(scaling, &x, Some(weights.clone())).unwrap();
        let from_sparse = fit(scaling, sparse(&x), Some(weights.clone())).unwrap();
        let z = from_sparse.transform_in_place(sparse(&x)).unwrap();
        assert_eq!(z.entries(), sparse(&x).entries());
        assert_eq!(z.to_dense(), scaled(&from_sparse, &x));
        assert_eq!(scaled(&from_dense, sparse(&x)), scaled(&from_dense, &x));
        let shifted = scaled(&from_dense, &x) - scaled(&from_dense, Array2::zeros((1, 13)));
        assert_abs_diff_eq!(z.to_dense(), shifted, epsilon = 1e-11);
        let back = from_sparse.inverse(z).unwrap();
        assert_relative_eq!(back.to_dense(), x, epsilon = 1e-10, max_relative = 1e-12);
    }
}

#[test]
fn values_that_are_not_finite_are_named() {
    let clean = awkward(5000, 9);
    for (bad, scaling) in
        [f64::NAN, f64::INFINITY].into_iter().flat_map(|bad| KINDS.map(|kind| (bad, kind)))
    {
        let mut x = clean.clone();
        x[[17, 8]] = bad;
        let message = format!("row 18, column 9 is {bad}");
        for rows in [Matrix::from(&x), sparse(&x)] {
            assert_says(fit(scaling, &rows, None), &[&message]);
            for scaler in [fit(scaling, sparse(&clean), None).unwrap(), Scaler::identity(9)] {
                assert_says(scaler.transform(&rows), &[&message]);
            }
        }
    }
    let narrow = fit(Scaling::Standard, array![[0.0], [1e-9]], None).unwrap();
    assert_says(
        narrow.transform(&array![[0.0], [1e305]].into()),
        &["row 2, column 1 is too large"],
    );
    assert_says(Scaler::identity(2).transform(&clean.into()), &["expected 2"]);
}

#[test]
fn no_scaling_makes_no_copy() {
    let x = awkward(20, 4);
    let y = Array1::zeros(20);
    let sample = Sample::new(&x, &y).unwrap();
    let same = Scaler::fit(Scaling::None, &sample).unwrap().transform_sample(&sample).unwrap();
    assert_eq!(same.x().to_dense().as_ptr(), x.as_ptr());
}

#[test]
fn a_saved_scaler_keeps_its_bits_and_loads_only_if_it_is_sound() {
    let x = awkward(50, 5);
    for scaling in KINDS {
        for rows in [Matrix::from(&x), sparse(&x)] {
            let scaler = fit(scaling, rows, None).unwrap();
            let saved = serde_json::to_string(&scaler).unwrap();
            assert_eq!(serde_json::from_str::<Scaler>(&saved).unwrap(), scaler);
            let damaged = saved.replace("\"width\":5", "\"width\":5000000000000");
            let fault = serde_json::from_str::<Scaler>(&damaged).unwrap_err();
            assert!(fault.to_string().contains("damaged"));
        }
    }
}

#[test]
fn the_same_bits_come_on_any_number_of_threads() {
    let x = awkward(20_000, 12);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| scaled(&fit(Scaling::Robust, &x, None).unwrap(), &x))
    };
    assert_eq!(on(1), on(3));
}
