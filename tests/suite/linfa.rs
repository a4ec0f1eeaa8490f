//! The recipe behind linfa's traits, against the recipe itself.

use linfa::prelude::{Dataset, Fit, Predict, SingleTargetRegression, ToConfusionMatrix};
use ndarray::{Array1, array, s};
use wdro::linfa::{Classifier, Error, Regressor};
use wdro::pipeline::{RadiusChoice, Recipe};
use wdro::{Learner, Loss, Predictor, Sample};

use crate::support::dataset;

fn recipe(loss: Loss) -> Recipe {
    Recipe { loss, radius: RadiusChoice::Fixed(0.05), ..Recipe::default() }
}

#[test]
fn a_classifier_keeps_the_labels_and_uses_the_weights() {
    let (x, y) = dataset("wine");
    let name = |class: f64| ["Barbera", "Grignolino", "Nebbiolo"][class as usize];
    let weights = Array1::from_shape_fn(y.len(), |row| (row % 3) as f32);
    let rows = Dataset::new(x.clone(), y.mapv(name)).with_weights(weights.clone());
    let model = Classifier(recipe(Loss::Logistic)).fit(&rows).unwrap();

    let weights = weights.mapv(f64::from);
    let sample = Sample::new(&x, &y).unwrap().weighted(&weights).unwrap();
    let direct = recipe(Loss::Logistic).learn(&sample, None).unwrap();
    assert_eq!(model.pipeline().model().coefficients(), direct.model().coefficients());
    assert_eq!(model.classes(), [0.0, 1.0, 2.0].map(name));
    assert_eq!(model.predict(&rows), direct.predict(sample.x()).unwrap().point().mapv(name));
}

#[test]
fn a_regressor_predicts_what_its_recipe_does() {
    let (x, y) = dataset("concrete");
    let rows = Dataset::new(x.clone(), y.clone());
    let predicted: Array1<f64> = Regressor::default().fit(&rows).unwrap().predict(&x);
    let sample = Sample::new(&x, &y).unwrap();
    let direct = Regressor::default().0.learn(&sample, None).unwrap();
    assert_eq!(predicted, direct.predict(sample.x()).unwrap().point());
    assert!(predicted.r2(&rows).unwrap() > 0.6);
}

#[test]
fn linfa_cross_validates_classifiers() {
    let (x, y) = dataset("breast_cancer");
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
    assert!(matches!(narrow, Err(wdro::Error::Width { expected: 2, found: 1 })));
    x[[2, 1]] = f64::NAN;
    let spoilt = regressor.fit(&Dataset::new(x, y));
    assert!(matches!(spoilt, Err(Error::Fit(wdro::Error::NotFinite { row: 2, column: 1, .. }))));
}
