//! Ways of writing the same rows that must give the same cost.

use ndarray::{Array1, Array2, Axis};
use rand::seq::SliceRandom;
use wdro::learn::Sample;
use wdro::metric::{MetricSdp, Pairs, Similarity};

use super::{assert_same, labelled, sparse};
use crate::support::rng;

/// Runs `check` on tall, square and wide tables that are full of ties, zeros, and constant and
/// duplicated columns, for each kind of pair and of program.
fn on_awkward_tables(check: impl Fn(&MetricSdp, &Array2<f64>, &Array1<f64>, &str)) {
    for (seed, (rows, columns)) in (0..).zip([(80, 5), (60, 26), (24, 30), (20, 200)]) {
        let (x, y) = labelled(seed, rows, columns, 3);
        let mut x = x.mapv(|value| value.round().max(0.0));
        x.column_mut(1).fill(0.3);
        let copy = x.column(0).to_owned();
        x.column_mut(2).assign(&copy);
        for pairs in [Pairs::All, Pairs::Neighbours(3)] {
            for similarity in [Similarity::SameClass, Similarity::Within(1.0)] {
                for condition in [4.0, f64::INFINITY] {
                    let sdp = MetricSdp::new().pairs(pairs.clone()).similarity(similarity);
                    let sdp = sdp.max_condition(condition);
                    check(&sdp, &x, &y, &format!("{rows} by {columns}, {sdp:?}"));
                }
            }
        }
    }
}

fn shuffled(rows: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows).collect();
    order.shuffle(&mut rng(7));
    order
}

#[test]
fn row_order_and_class_names_do_not_matter() {
    on_awkward_tables(|sdp, x, y, case| {
        let order = shuffled(y.len());
        let other = sdp.fit(x.select(Axis(0), &order), &(y.select(Axis(0), &order) - 1.0));
        assert_same(&sdp.fit(x, y).unwrap(), &other.unwrap(), 1e-9, case);
    });
}

#[test]
fn weights_equal_repeated_and_removed_rows() {
    on_awkward_tables(|sdp, x, y, case| {
        let weights = Array1::from_shape_fn(y.len(), |i| (i * 7 % 5) as f64);
        let copies: Vec<usize> = (0..y.len()).flat_map(|i| vec![i; weights[i] as usize]).collect();
        let repeated = sdp.fit(x.select(Axis(0), &copies), &y.select(Axis(0), &copies)).unwrap();
        let sample = Sample::new(x, y).unwrap().weighted(&weights).unwrap();
        assert_same(&sdp.fit_sample(&sample).unwrap(), &repeated, 1e-9, case);
    });
}

#[test]
fn units_offsets_and_storage_do_not_matter() {
    on_awkward_tables(|sdp, x, y, case| {
        let plain = sdp.fit(x, y).unwrap();
        let mut moved = x.clone();
        moved.column_mut(3).mapv_inplace(|value| value + 1.7e9);
        for other in [sparse(x), sparse(&moved), moved.into(), (x * 1e-8).into(), (x * 1e8).into()]
        {
            assert_same(&sdp.fit(other, y).unwrap(), &plain, 1e-9, case);
        }
    });
}

#[test]
fn large_tables_give_the_same_bits_on_any_threads_and_the_same_cost_in_any_order() {
    let (x, y) = labelled(1, 6000, 12, 3);
    let order = shuffled(y.len());
    let sdp = MetricSdp::new;
    for sdp in [sdp(), sdp().pairs(Pairs::Neighbours(2)), sdp().similarity(Similarity::Within(1.0))]
    {
        let [one, two] = [1, 2].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| sdp.fit(&x, &y).unwrap())
        });
        assert_eq!(one, two);
        let other = sdp.fit(x.select(Axis(0), &order), &y.select(Axis(0), &order)).unwrap();
        assert_same(&one, &other, 1e-9, &format!("{sdp:?}"));
    }
}
