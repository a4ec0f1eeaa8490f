//! Splits, scores and files, through the library.

use std::io::Write;

use approx::assert_abs_diff_eq;
use flate2::Compression;
use flate2::write::GzEncoder;
use ndarray::{Array1, Array2, Axis};
use wdro::data::Scaling;
use wdro::experiment::{Benchmark, Cell, Dataset, Experiment, Method, Origin, Scores};
use wdro::pipeline::Recipe;
use wdro::{Learner, Sample};

use super::magic_file;
use crate::support::{dataset, dataset_path};

fn run(dataset: &Dataset, methods: &[Method], repeats: usize) -> Scores {
    Experiment { methods: methods.to_vec(), repeats, ..Experiment::default() }.run(dataset).unwrap()
}

fn only_cell(scores: &Scores) -> Cell {
    scores.cells().next().unwrap().1
}

fn own(x: Array2<f64>, y: Array1<f64>, training: usize) -> wdro::Result<Dataset> {
    Dataset::new(
        "own",
        Sample::from_parts(x.into(), y.to_vec().into(), None)?,
        Some(training),
        None,
    )
}

#[test]
fn splits_are_disjoint_seeded_and_hold_three_of_each_class() {
    let y = Array1::from_shape_fn(100, |i| f64::from(i < 10));
    let set = own(Array2::zeros((100, 1)), y, 12).unwrap();
    for index in 0..30 {
        let (training, test) = set.split(5, index).unwrap();
        assert_eq!((training.len(), test.len()), (12, 88));
        assert!(training.iter().all(|row| !test.contains(row)));
        assert!(training.iter().filter(|&&row| row < 10).count() >= 3);
    }
    let split = |seed, index| set.split(seed, index).unwrap();
    assert!(split(5, 0) == split(5, 0) && split(5, 0) != split(5, 1) && split(5, 1) != split(6, 0));
}

#[test]
fn a_class_too_rare_to_split_is_refused() {
    let y = Array1::from_shape_fn(100, |i| f64::from(i < 2));
    let fault =
        Experiment::default().run(&own(Array2::zeros((100, 1)), y, 50).unwrap()).unwrap_err();
    assert!(fault.to_string().contains("3 of each class"), "{fault}");
}

#[test]
fn the_default_row_is_the_default_recipe_on_the_training_rows_alone() {
    let (set, (x, y)) = (Benchmark::Magic.load(None).unwrap(), dataset("magic"));
    let by_hand = [0, 1].map(|index| {
        let (training, test) = set.split(0, index).unwrap();
        let [training, test] = [training, test].map(|rows| {
            let (x, y) = (x.select(Axis(0), &rows), y.select(Axis(0), &rows));
            Sample::from_parts(x.into(), y.to_vec().into(), None).unwrap()
        });
        assert_eq!((training.rows(), test.rows()), (30, 9990));
        let model = Recipe::default().learn(&training, None).unwrap();
        let (train, test) = (model.evaluate(&training).unwrap(), model.evaluate(&test).unwrap());
        [train.loss, test.loss, test.accuracy.unwrap()]
    });
    let scores = run(&set, &[Method::Default, Method::Lasso], 2);
    let [(_, lasso), (_, cell)] = scores.cells().collect::<Vec<_>>()[..] else { panic!() };
    for (k, spread) in [cell.train_loss, cell.test_loss, cell.accuracy].into_iter().enumerate() {
        let (a, b) = (by_hand[0][k], by_hand[1][k]);
        assert_abs_diff_eq!(spread.mean, (a + b) / 2.0, epsilon = 1e-12);
        assert_abs_diff_eq!(scores.standard_error(spread), (a - b).abs() / 2.0, epsilon = 1e-12);
    }
    let difference = scores.difference(Method::Default, Method::Lasso).unwrap().test_loss.mean;
    assert_abs_diff_eq!(difference, cell.test_loss.mean - lasso.test_loss.mean, epsilon = 1e-12);
}

#[test]
fn the_learned_cost_of_the_default_beats_the_euclidean_one_on_forty_tumours() {
    let set = Benchmark::BreastCancer.load(None).unwrap();
    let scores = run(&set, &[Method::Default, Method::DefaultEuclidean], 30);
    let gain = scores.difference(Method::Default, Method::DefaultEuclidean).unwrap().test_loss;
    assert!(gain.mean < -2.0 * scores.standard_error(gain), "{gain:?}");
}

#[test]
fn lr_reaches_the_optimum_or_else_a_loss_of_nothing() {
    // With one binary feature, the optimum predicts each group's own share.
    let x = Array2::from_shape_fn((80, 1), |(i, _)| (i % 2) as f64);
    let y = Array1::from_shape_fn(80, |i| f64::from(i % 6 < 3));
    let set = own(x, y.clone(), 60).unwrap();
    let rows = set.split(0, 0).unwrap().0;
    let surprise = |&row: &usize| {
        let group = rows.iter().filter(|&&other| other % 2 == row % 2);
        let alike = group.clone().filter(|&&other| y[other] == y[row]).count();
        (group.count() as f64 / alike as f64).ln() / 60.0
    };
    let found = only_cell(&run(&set, &[Method::Unpenalised], 1)).train_loss.mean;
    assert_abs_diff_eq!(found, rows.iter().map(surprise).sum(), epsilon = 1e-11);

    let separable = Benchmark::BreastCancer.load(None).unwrap();
    assert!(only_cell(&run(&separable, &[Method::Unpenalised], 5)).train_loss.mean < 1e-8);
}

#[test]
fn uci_files_give_the_bundled_table_and_are_known_by_their_hash() {
    let folder = tempfile::tempdir().unwrap();
    let mut zipped = GzEncoder::new(Vec::new(), Compression::fast());
    zipped.write_all(magic_file().as_bytes()).unwrap();
    std::fs::write(folder.path().join("magic04.data.gz"), zipped.finish().unwrap()).unwrap();
    // The layout of UCI's file, but with other identifiers.
    let text = std::fs::read_to_string(dataset_path("breast_cancer")).unwrap();
    let line = |(id, line): (usize, &str)| {
        let (features, label) = line.rsplit_once(',').unwrap();
        format!("{id},{},{features}\n", if label == "1" { "M" } else { "B" })
    };
    let wdbc: String = text.lines().enumerate().skip(1).map(line).collect();
    std::fs::write(folder.path().join("wdbc.data"), wdbc).unwrap();

    for (set, origin) in
        [(Benchmark::Magic, Origin::Published), (Benchmark::BreastCancer, Origin::Altered)]
    {
        let (file, bundled) = (set.load(Some(folder.path())).unwrap(), set.load(None).unwrap());
        assert_eq!(file.source(), Some((set, origin)));
        assert_eq!(run(&file, &[Method::Default], 2), run(&bundled, &[Method::Default], 2));
    }
}

#[test]
fn the_best_published_figures_come_from_different_methods() {
    assert_eq!(Benchmark::Magic.best_published(), (0.571, 0.730));
    assert_eq!(Benchmark::MiniBoone.best_published(), (0.607, 0.717));
}

#[test]
fn the_non_linear_cost_settles_on_a_split_whose_rounds_go_in_a_circle() {
    let set = Benchmark::BreastCancer.load(None).unwrap();
    let (rows, all) = (set.split(0, 55).unwrap().0, set.sample());
    let x = all.x().to_dense().select(ndarray::Axis(0), &rows);
    let y: Vec<f64> = rows.iter().map(|&row| all.y()[row]).collect();
    let (recipe, sample) = (Method::Quadratic.recipe(Scaling::Standard), Sample::new(&x, &y));
    let fitted = recipe.unwrap().learn(sample.as_ref().unwrap(), None).unwrap();
    assert!(fitted.model().worst_case_loss() > fitted.evaluate(&sample.unwrap()).unwrap().loss);
}
