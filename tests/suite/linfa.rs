//! The recipe behind linfa's traits, against the recipe itself.

use std::assert_matches;

use linfa::prelude::{Dataset, Fit, Predict, SingleTargetRegression, ToConfusionMatrix};
use linfa_ndarray::{Array1, Array2, array, s};
use wdro::linfa::{Classifier, Error, Regressor};
use wdro::pipeline::{RadiusChoice, Recipe};
use wdro::{Learner, Loss, Predictor, Sample};

/// A bundled table in linfa's arrays, and the same rows as a sample.
fn dataset(name: &str) -> (Array2<f64>, Array1<f64>, Sample<'static>) {
    let (x, y) = crate::support::dataset(name);
    let theirs = Array2::from_shape_fn(x.dim(), |place| x[place]);
    (theirs, y.to_vec().into(), Sample::from_parts(x.into(), y.to_vec().into(), None).unwrap())
}

fn recipe(loss: Loss) -> Recipe {
    Recipe { loss, radius: RadiusChoice::Fixed(0.05), ..Recipe::default() }
}

#[test]
fn a_classifier_keeps_the_labels_and_uses_the_weights() {
    let (x, y, sample) = dataset("wine");
    let name = |class: f64| ["Barbera", "Grignolino", "Nebbiolo"][class as usize];
    let weights = Array1::from_shape_fn(y.len(), |row| (row % 3) as f32);
    let rows = Dataset::new(x, y.mapv(name)).with_weights(weights.clone());
    let model = Classifier(recipe(Loss::Logistic)).fit(&rows).unwrap();

    let weights = weights.mapv(f64::from).to_vec();
    let sample = sample.weighted(&weights).unwrap();
    let direct = recipe(Loss::Logistic).learn(&sample, None).unwrap();
    assert_eq!(model.pipeline().model().coefficients(), direct.model().coefficients());
    assert_eq!(model.classes(), [0.0, 1.0, 2.0].map(name));
    let expected = direct.predict(sample.x()).unwrap().point().mapv(name);
    assert_eq!(model.predict(&rows).to_vec(), expected.to_vec());
}

#[test]
fn a_regressor_predicts_what_its_recipe_does() {
    let (x, y, sample) = dataset("concrete");
    let rows = Dataset::new(x.clone(), y);
    let predicted: Array1<f64> = Regressor::default().fit(&rows).unwrap().predict(&x);

    let direct = Regressor::default().0.learn(&sample, None).unwrap();
    assert_eq!(predicted.to_vec(), direct.predict(sample.x()).unwrap().point().to_vec());
    assert!(predicted.r2(&rows).unwrap() > 0.6);
}

#[test]
fn linfa_cross_validates_classifiers() {
    let (x, y, _) = dataset("breast_cancer");
    let blind = Recipe { radius: RadiusChoice::Fixed(1e3), ..Recipe::default() };
    let accuracies = Dataset::new(x, y.mapv(|class| class > 0.0))
        .cross_validate_single(
            3,
            &[recipe(Loss::Logistic), blind].map(Classifier),
            |said, true_| Ok(said.confusion_matrix(true_)?.accuracy()),
        )
        .unwrap();
    assert!(accuracies[0] > 0.95 && accuracies[1] < 0.7, "{accuracies}");
}

#[test]
fn faults_are_errors() {
    let (mut x, y) = (array![[0.0, 1.0], [1.0, 0.0], [3.0, 1.0]], array![0.0, 1.0, 2.0]);
    let rows = Dataset::new(x.clone(), y.clone());
    let fault = Regressor(recipe(Loss::Hinge)).fit(&rows).unwrap_err();
    assert_eq!(fault.to_string(), "the hinge loss is for a Classifier");

    let regressor = Regressor(recipe(Loss::Squared));
    let narrow = regressor.fit(&rows).unwrap().try_predict(x.slice(s![.., ..1]));
    assert_matches!(narrow, Err(wdro::Error::Width { expected: 2, found: 1 }));
    x[[2, 1]] = f64::NAN;
    let spoilt = regressor.fit(&Dataset::new(x, y));
    assert_matches!(spoilt, Err(Error::Fit(wdro::Error::NotFinite { row: 2, column: 1, .. })));
}
