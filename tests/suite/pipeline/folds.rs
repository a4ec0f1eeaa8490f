use std::assert_matches;

use ndarray::{Array1, Array2, Axis, array};
use rand::seq::SliceRandom;
use wdro::error::PipelineError;
use wdro::select::{Folds, Strata};
use wdro::{Error, Sample};

use crate::support::{dataset, rng, sparse};

type Rows = (Array2<f64>, Vec<f64>, Option<Vec<f64>>);

/// The training and the held-out rows of each fold.
fn contents(sample: &Sample, strata: Strata, seed: u64) -> Vec<[Rows; 2]> {
    let folds = Folds::new(sample, 5, strata, seed).unwrap();
    let rows = |part: wdro::Result<Sample>| {
        let part = part.unwrap();
        (part.x().to_dense().into_owned(), part.y().to_vec(), part.weights().map(<[f64]>::to_vec))
    };
    let fold = |k| [rows(folds.training(sample, k)), rows(folds.held_out(sample, k))];
    (0..folds.count()).map(fold).collect()
}

#[test]
fn neither_order_nor_repeating_instead_of_weighting_changes_a_bit() {
    let (x, y) = dataset("wine");
    let weights = Array1::from_shape_fn(y.len(), |i| (i % 4) as f64);
    let mut copies: Vec<usize> = (0..y.len()).flat_map(|i| vec![i; i % 4]).collect();
    copies.shuffle(&mut rng(1));
    let (x_copies, y_copies) = (x.select(Axis(0), &copies), y.select(Axis(0), &copies));
    let weighted = Sample::new(&x, &y).unwrap().weighted(&weights).unwrap();
    let repeated = Sample::new(&x_copies, &y_copies).unwrap();
    for strata in [Strata::Classes, Strata::Targets, Strata::None] {
        assert_eq!(contents(&weighted, strata, 3), contents(&repeated, strata, 3));
        assert_ne!(contents(&weighted, strata, 3), contents(&weighted, strata, 4));
    }
}

#[test]
fn sparse_rows_fall_into_the_same_folds_as_dense_ones() {
    let x = Array2::from_shape_fn((60, 4), |(i, j)| ((i * i / (j + 1) + i * j) % 3) as f64 - 1.0);
    let y = Array1::from_shape_fn(60, |i| (i % 2) as f64);
    let sparse = Sample::new(sparse(&x), &y).unwrap();
    let dense = Sample::new(&x, &y).unwrap();
    assert_eq!(contents(&sparse, Strata::Classes, 0), contents(&dense, Strata::Classes, 0));
}

#[test]
fn a_sorted_file_gives_every_fold_its_share_of_each_class() {
    let (x, y) = dataset("wine");
    let count = |labels: &[f64], class: f64| labels.iter().filter(|&&y| y == class).count();
    let sample = Sample::new(&x, &y).unwrap();
    for [training, held_out] in contents(&sample, Strata::Classes, 0) {
        assert_eq!(training.1.len() + held_out.1.len(), y.len());
        for class in sample.classes() {
            let share = count(sample.y(), class) as f64 / 5.0;
            assert!((count(&held_out.1, class) as f64 - share).abs() < 1.0);
        }
    }
}

#[test]
fn every_fit_sees_the_classes_of_one_and_two_rows() {
    let x = Array2::from_shape_fn((20, 1), |(i, _)| i as f64);
    let y = Array1::from_shape_fn(20, |i| [7.0, 8.0, 8.0].get(i).copied().unwrap_or(0.0));
    for [training, _] in contents(&Sample::new(&x, &y).unwrap(), Strata::Classes, 0) {
        assert!(training.1.contains(&7.0) && training.1.contains(&8.0));
    }
}

#[test]
fn classes_with_nothing_to_hold_out_are_named() {
    let x = array![[0.0], [1.0]];
    let folds = Folds::new(&Sample::new(&x, &[3.0, 4.0]).unwrap(), 5, Strata::Classes, 0);
    assert_matches!(folds, Err(Error::Pipeline(PipelineError::LoneClass { label: 3.0 | 4.0 })));
}
