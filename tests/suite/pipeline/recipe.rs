use std::sync::Arc;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array1, Array2, Axis, array, s};
use rand::RngExt;
use rand::seq::SliceRandom;
use wdro::data::Scaling;
use wdro::metric::{MetricSdp, Pair, Pairs};
use wdro::pipeline::{CostChoice, FittedCost, FlipChoice, Pipeline, RadiusChoice, Recipe};
use wdro::{Learner, Loss, Matrix, Order, Sample};

use crate::support::{dataset, gaussian, rng, standardised};

fn fit(recipe: &Recipe, x: &Array2<f64>, y: &Array1<f64>) -> Pipeline {
    recipe.learn(&Sample::new(x, y).unwrap(), None).unwrap()
}

fn at_radius(radius: f64) -> Recipe {
    Recipe { radius: RadiusChoice::Fixed(radius), ..Recipe::default() }
}

/// Every seventh row, in the first six columns.
fn few_rows() -> (Array2<f64>, Array1<f64>) {
    let (x, y) = dataset("breast_cancer");
    (x.slice(s![..;7, ..6]).to_owned(), y.slice(s![..;7]).to_owned())
}

#[test]
fn z_scores_and_the_learned_cost_give_the_reference_objectives() {
    let (x, y) = dataset("breast_cancer");
    let cases =
        [(Order::One, 0.01, 4.0, 0.080114088), (Order::Two, 0.1, f64::INFINITY, 0.154619615)];
    for (order, radius, condition, objective) in cases {
        let (order, max_condition, scale) = (Some(order), Some(condition), Some(Scaling::Standard));
        let fitted = fit(&Recipe { order, max_condition, scale, ..at_radius(radius) }, &x, &y);
        assert_abs_diff_eq!(fitted.model().worst_case_loss(), objective, epsilon = 1e-7);
    }
}

#[test]
fn the_default_fit_is_the_same_to_the_bit_for_shuffled_copies_and_for_weights() {
    let (x, y) = few_rows();
    let weights = Array1::from_shape_fn(y.len(), |i| (i % 3) as f64);
    let mut copies: Vec<usize> = (0..y.len()).flat_map(|i| vec![i; i % 3]).collect();
    copies.shuffle(&mut rng(0));
    for loss in [Loss::Logistic, Loss::Squared] {
        let recipe = Recipe { loss, ..Recipe::default() };
        let weighted = Sample::new(&x, &y).unwrap().weighted(&weights).unwrap();
        let weighted = recipe.learn(&weighted, None).unwrap();
        let repeated = fit(&recipe, &x.select(Axis(0), &copies), &y.select(Axis(0), &copies));
        assert_eq!(weighted.curve(), repeated.curve());
        assert_eq!(weighted.model().solution(), repeated.model().solution());
    }
}

#[test]
fn the_wide_condition_number_is_for_all_pairs_of_few_rows_in_two_classes() {
    let condition = |recipe: &Recipe, sample: &Sample| {
        let spectrum = recipe.learn_cost(sample).unwrap().1.metric().unwrap().cost().spectrum();
        (spectrum[0] / spectrum[spectrum.len() - 1]).round()
    };
    let ((x, y), (wine, cultivars)) = (few_rows(), dataset("wine"));
    let (few, default) = (Sample::new(&x, &y).unwrap(), Recipe::default());
    assert_eq!(condition(&default, &few), 25.0);
    let tens = Array1::from_elem(y.len(), 10.0);
    assert_eq!(condition(&default, &few.view().weighted(&tens).unwrap()), 4.0);
    assert_eq!(condition(&default, &Sample::new(&wine, &cultivars).unwrap()), 4.0);
    for other in [
        Recipe { loss: Loss::Squared, ..default.clone() },
        Recipe { pairs: Some(Pairs::Neighbours(5)), ..default.clone() },
        Recipe { max_condition: Some(4.0), ..default },
    ] {
        assert_eq!(condition(&other, &few), 4.0);
    }
}

#[test]
fn swapping_the_classes_negates_the_model() {
    let (x, y) = few_rows();
    let [plain, swapped] = [y.clone(), 5.0 - &y].map(|y| fit(&Recipe::default(), &x, &y));
    assert_abs_diff_eq!(
        plain.model().coefficients(),
        -&swapped.model().coefficients(),
        epsilon = 1e-4
    );
}

#[test]
fn awkward_shapes_end_certified_under_the_defaults() {
    let wide = gaussian(&mut rng(1), 20, 200);
    let alternating = Array1::from_shape_fn(20, |i| (i % 2) as f64);
    let repeats = Array2::from_shape_fn((20, 3), |(i, j)| if j == 0 { 7.0 } else { wide[[i, 0]] });
    let lone = Array1::from_shape_fn(20, |i| f64::from(i == 0));
    let cases = [
        (wide.clone(), alternating.clone()),
        (wide.slice(s![.., ..1]).to_owned(), alternating.clone()),
        (repeats.clone(), alternating.clone()),
        (Array2::ones((20, 2)), alternating),
        (repeats, lone),
        (array![[-2.0], [-1.0], [1.0], [2.0]], array![0.0, 0.0, 1.0, 1.0]),
    ];
    for (x, y) in cases {
        for loss in [Loss::Logistic, Loss::Hinge, Loss::Squared, Loss::Quantile(0.3)] {
            let fitted = fit(&Recipe { loss, ..Recipe::default() }, &x, &y);
            assert!(fitted.model().certificate().unwrap().gap < 1e-7, "{loss} on {:?}", x.dim());
        }
    }
}

#[test]
fn a_constant_target_is_predicted_as_it_is() {
    let (x, y) = (gaussian(&mut rng(2), 12, 2), Array1::from_elem(12, 3.5));
    let fitted = fit(&Recipe { loss: Loss::Squared, ..Recipe::default() }, &x, &y);
    assert!(fitted.ignores_features());
    assert_relative_eq!(fitted.model().intercepts()[0], 3.5, max_relative = 1e-12);
}

#[test]
fn a_cost_learned_inside_the_folds_finds_nothing_in_noise() {
    // Learned once from all the rows, this cost would point every fold at the labels.
    let (x, y) = (gaussian(&mut rng(3), 40, 30), Array1::from_shape_fn(40, |i| (i % 2) as f64));
    let fitted = fit(&Recipe { max_condition: Some(f64::INFINITY), ..Recipe::default() }, &x, &y);
    assert!(fitted.curve().unwrap().points.iter().all(|point| point.held_out.loss > 0.6));
}

#[test]
fn listed_pairs_keep_their_rows_and_do_not_leak_into_the_folds() {
    let (x, y) = (gaussian(&mut rng(3), 40, 30), Array1::from_shape_fn(40, |i| (i % 2) as f64));
    let every = (0..40).flat_map(|first| (0..first).map(move |second| (first, second)));
    let listed =
        every.map(|(first, second)| Pair { first, second, similar: y[first] == y[second] });
    let all = Recipe { max_condition: Some(100.0), ..Recipe::default() };
    let by_list =
        fit(&Recipe { pairs: Some(Pairs::Listed(listed.collect())), ..all.clone() }, &x, &y);
    let by_class = fit(&all, &x, &y);
    let matrix = |fitted: &Pipeline| fitted.cost().metric().unwrap().cost().matrix().unwrap();
    assert_abs_diff_eq!(matrix(&by_list), matrix(&by_class), epsilon = 1e-6);
    assert_relative_eq!(
        by_list.model().ball().radius,
        by_class.model().ball().radius,
        max_relative = 1e-3
    );
}

#[test]
fn two_listed_pairs_are_enough_though_some_folds_lose_them() {
    let (x, y) = few_rows();
    let pairs = Some(Pairs::Listed(vec![Pair::similar(0, 1), Pair::dissimilar(0, 3)]));
    assert!(fit(&Recipe { pairs, ..Recipe::default() }, &x, &y).cost().metric().is_some());
}

#[test]
fn other_rows_can_teach_the_cost() {
    let (x, y) = standardised("wine");
    let teachers = Sample::from_parts(x.clone().into(), y.to_vec().into(), None).unwrap();
    let recipe = Recipe {
        cost_rows: Some(Arc::new(teachers)),
        scale: Some(Scaling::None),
        ..Recipe::default()
    };
    let fitted = fit(&recipe, &x.slice(s![..;6, ..]).to_owned(), &y.slice(s![..;6]).to_owned());
    assert_eq!(fitted.cost().metric(), Some(&MetricSdp::new().fit(&x, &y).unwrap()));
}

#[test]
fn wide_sparse_rows_get_defaults_that_suit_them() {
    let (mut rng, rows) = (rng(4), 200);
    let y: Vec<f64> = (0..rows).map(|i| (i % 2) as f64).collect();
    let columns = y.iter().flat_map(|&class| [class as u32, rng.random_range(2..5000)]);
    let starts: Vec<usize> = (0..=rows).map(|i| 2 * i).collect();
    let x = Matrix::sparse(5000, starts, columns.collect::<Vec<_>>(), vec![1.0; 2 * rows]).unwrap();
    let sample = Sample::new(&x, &y).unwrap();
    let fitted = Recipe { folds: Some(3), ..Recipe::default() }.learn(&sample, None).unwrap();
    let used = (fitted.cost(), fitted.scaler().scaling(), fitted.model().ball().order);
    assert_eq!(used, (&FittedCost::Euclidean, Scaling::None, Order::One));
    assert_eq!(fitted.evaluate(&sample).unwrap().accuracy, Some(1.0));
}

#[test]
fn a_value_that_is_not_finite_is_placed_in_the_rows_as_they_came() {
    let (mut x, y) = few_rows();
    x[[40, 2]] = f64::NAN;
    let unscaled =
        Recipe { scale: Some(Scaling::None), cost: Some(CostChoice::Euclidean), ..at_radius(0.1) };
    for recipe in [Recipe::default(), at_radius(0.1), unscaled] {
        let fault = recipe.learn(&Sample::new(&x, &y).unwrap(), None).unwrap_err();
        assert!(fault.to_string().starts_with("row 41, column 3"), "{fault}");
    }
}

#[test]
fn a_choice_without_effect_is_refused() {
    let euclidean = Recipe { cost: Some(CostChoice::Euclidean), ..Recipe::default() };
    let idle = [
        Recipe { pairs: Some(Pairs::All), ..euclidean.clone() },
        Recipe { max_condition: Some(4.0), ..euclidean },
        Recipe { folds: Some(5), ..at_radius(0.1) },
        Recipe { grid: Some(5), radius: RadiusChoice::Rwpi, ..Recipe::default() },
        Recipe { flip_cost: FlipChoice::CrossValidated, ..at_radius(0.1) },
    ];
    for recipe in idle {
        assert!(recipe.check().unwrap_err().to_string().contains("has no effect"));
    }
}

#[test]
fn choices_are_displayed_as_they_are_parsed() {
    fn round_trip<T: std::str::FromStr<Err = wdro::Error> + ToString>(words: &[&str]) {
        for word in words {
            assert_eq!(word.parse::<T>().unwrap().to_string(), *word);
        }
        assert!("nonsense".parse::<T>().is_err_and(|fault| fault.to_string().contains("choose")));
    }
    round_trip::<CostChoice>(&[
        "learned",
        "l2",
        "l1",
        "linf",
        "lp:1.9",
        "lp:49",
        "quadratic",
        "local",
    ]);
    round_trip::<RadiusChoice>(&["cv", "rwpi", "0.25"]);
    round_trip::<FlipChoice>(&["cv", "inf", "1.5"]);
    round_trip::<Scaling>(&["robust", "standard", "none"]);
    round_trip::<Pairs>(&["all", "knn:5"]);
}
