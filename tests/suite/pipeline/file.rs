use approx::assert_abs_diff_eq;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use wdro::conformal::{Method, Regions};
use wdro::data::Table;
use wdro::pipeline::{Recipe, SetRecipe, TableModel};
use wdro::{Learner, Loss, Predictions};

use crate::support::dataset_path;

/// A calibrated model in version 1 of the file, which must keep opening.
const FIXTURE: &str = include_str!("fruit_model.json");
const FRUIT: &[u8] = b"size,colour,ripe\n9.5,red,yes\n1,green,no\n";

fn table(name: &str) -> Table {
    Table::read(dataset_path(name)).unwrap()
}

fn text(model: &TableModel) -> Vec<u8> {
    let mut bytes = Vec::new();
    model.write_json(&mut bytes).unwrap();
    bytes
}

fn refusal(text: &str) -> String {
    TableModel::from_json(text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn a_saved_model_answers_with_the_same_bits() {
    let cases = [
        ("breast_cancer", Loss::Logistic, "learned", Method::Lac),
        ("wine", Loss::Logistic, "l1", Method::RAPS),
        ("concrete", Loss::Squared, "lp:3", Method::Studentised),
    ];
    for (name, loss, cost, method) in cases {
        let recipe = Recipe { loss, cost: cost.parse().ok(), folds: Some(3), ..Recipe::default() };
        let how = SetRecipe { method: Some(method), ..SetRecipe::new("0.1".parse().unwrap()) };
        let model = recipe.fit_calibrated(table(name).into(), &how, None).unwrap();
        let loaded = TableModel::from_json(&text(&model)).unwrap();
        assert_eq!(
            loaded.answer(table(name), true).unwrap(),
            model.answer(table(name), true).unwrap()
        );
        assert_eq!(text(&loaded), text(&model));
    }
}

#[test]
fn scaling_a_table_in_place_gives_the_model_of_its_rows() {
    let recipe = Recipe { radius: "0.1".parse().unwrap(), ..Recipe::default() };
    let model = recipe.fit_table(table("wine").into()).unwrap();
    let sample = model.encoder().sample(table("wine")).unwrap();
    let pipeline = recipe.learn(&sample, None).unwrap();
    let copied = TableModel::new(model.encoder().clone(), pipeline, &sample).unwrap();
    assert!(text(&copied) == text(&model) && model.check_unseen(&sample).is_err());
}

#[test]
fn the_first_version_of_the_file_still_opens() {
    let model = TableModel::from_json(FIXTURE.as_bytes()).unwrap();
    let answer = model.answer(Table::from_bytes(FRUIT).unwrap(), false).unwrap();
    let (Predictions::Classes { probabilities, .. }, Some(Regions::Sets(sets))) =
        (answer.predictions, answer.regions)
    else {
        panic!("the fixture is a calibrated classifier");
    };
    assert_eq!(model.class_names(), ["no", "yes"]);
    assert_abs_diff_eq!(probabilities[[0, 1]], 0.9725589165614, epsilon = 1e-12);
    assert_eq!(sets.members(), ndarray::array![[false, true], [true, false]]);
}

#[test]
fn other_files_and_newer_versions_are_told_apart_from_damage() {
    assert!(refusal("size,colour\n1,red\n").contains("not a model file"));
    assert!(refusal(r#"{"format":"other","version":1}"#).contains("not a model file"));
    assert!(
        refusal(r#"{"format":"wdro-model","version":2,"layers":[]}"#).contains("has version 2")
    );
    assert!(refusal(&FIXTURE.replace("flip_cost", "flop_cost")).contains("damaged"));
}

/// The JSON pointer of every value within `value`.
fn pointers(value: &Value, own: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(map) => map.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(list) => {
            list.iter().enumerate().map(|(k, child)| (k.to_string(), child)).collect()
        }
        _ => Vec::new(),
    };
    let below =
        children.into_iter().flat_map(|(key, child)| pointers(child, &format!("{own}/{key}")));
    below.chain([own.to_owned()]).collect()
}

/// A changed file is refused, or is a model whose probabilities are still probabilities.
fn is_refused_or_sound(bytes: &[u8]) -> bool {
    let answer = TableModel::from_json(bytes)
        .and_then(|model| model.answer(Table::from_bytes(FRUIT)?, true));
    answer.map_or(true, |answer| match answer.predictions {
        Predictions::Classes { probabilities, .. } => {
            probabilities.iter().all(|p| (0.0..=1.0).contains(p))
        }
        Predictions::Values(_) => false,
    })
}

#[test]
fn no_value_in_the_file_can_be_changed_into_a_panic_or_a_nan() {
    let whole: Value = serde_json::from_str(FIXTURE).unwrap();
    let others = json!([null, 0, -1, 0.5, 1e308, u64::MAX, "", "é", true, [], [0], [[]], {}]);
    for pointer in pointers(&whole, "") {
        for other in others.as_array().unwrap() {
            let mut changed = whole.clone();
            *changed.pointer_mut(&pointer).unwrap() = other.clone();
            assert!(is_refused_or_sound(changed.to_string().as_bytes()), "{pointer} = {other}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_file_cut_short_is_damaged(length in 30..FIXTURE.trim_end().len()) {
        prop_assert!(refusal(&FIXTURE[..length]).contains("damaged"));
    }

    #[test]
    fn no_run_of_wrong_bytes_causes_a_panic(at: Index, lost in 0..20_usize, noise in "[ -~]{0,3}") {
        let (mut bytes, at) = (FIXTURE.as_bytes().to_vec(), at.index(FIXTURE.len() - 20));
        bytes.splice(at..at + lost, noise.bytes());
        prop_assert!(is_refused_or_sound(&bytes));
    }
}
