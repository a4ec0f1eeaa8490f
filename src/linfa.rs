//! linfa's `Fit` and `Predict` traits around a [`Recipe`], with the cargo feature `linfa`.
//!
//! A [`Classifier`] takes any of linfa's label types and a [`Regressor`] takes numbers. Both use
//! a dataset's weights, and borrow its records if they are in row-major order. The arrays here are
//! those of ndarray 0.16, which linfa uses.
//!
//! ```
//! use linfa::prelude::{Dataset, Fit, Predict};
//! # use linfa_ndarray as ndarray;
//! use ndarray::array;
//! use wdro::linfa::Classifier;
//! use wdro::pipeline::Recipe;
//!
//! let rows = array![[-2.0], [-1.0], [1.0], [2.0]];
//! let dataset = Dataset::new(rows, array!["low", "low", "high", "high"]);
//! let model = Classifier(Recipe { radius: "0.1".parse()?, ..Recipe::default() }).fit(&dataset)?;
//! assert_eq!(model.predict(&array![[3.0]]), array!["high"]);
//! # Ok::<(), wdro::linfa::Error>(())
//! ```

use linfa::dataset::{AsSingleTargets, DatasetBase, Label};
use linfa::traits::{Fit, PredictInplace};
use linfa_ndarray::{Array1, ArrayBase, ArrayView2, Data, Ix2};

use crate::learn::{Learner, Predictor, Sample};
use crate::linalg::Matrix;
use crate::loss::Loss;
use crate::pipeline::{Pipeline, Recipe};

/// A failure of this crate or of linfa, whose traits need one type for both.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The fit failed.
    #[error(transparent)]
    Fit(#[from] crate::Error),
    /// One of linfa's tools failed.
    #[error(transparent)]
    Linfa(#[from] linfa::Error),
    /// A classifier was given the loss of a regression, or the other way round.
    #[error("the {0} loss is for a {kind}", kind = if .0.classifies() { "Classifier" } else { "Regressor" })]
    OtherLoss(Loss),
}

/// Fits classes, by a recipe whose loss is logistic or hinge.
#[derive(Debug, Clone, Default)]
pub struct Classifier(pub Recipe);

/// Fits numbers, by a recipe whose loss is squared or a quantile's.
#[derive(Debug, Clone)]
pub struct Regressor(pub Recipe);

impl Default for Regressor {
    /// The default recipe with the squared loss.
    fn default() -> Self {
        Self(Recipe { loss: Loss::Squared, ..Recipe::default() })
    }
}

/// A fitted [`Classifier`] or [`Regressor`], which predicts targets of the type `T`.
///
/// linfa's `Predict` cannot return an error. Like linfa's own models, this one therefore panics
/// there on rows that it cannot score; [`Self::try_predict`] returns the error instead.
#[derive(Debug, Clone)]
pub struct Fitted<T> {
    pipeline: Pipeline,
    classes: Vec<T>,
    /// The target that a prediction of the pipeline stands for, given the classes.
    decode: fn(&[T], f64) -> T,
}

impl<T> Fitted<T> {
    /// The scaling, the cost and the certified model. Its classes are places in [`Self::classes`].
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The labels of the training rows in rising order; none for a regression.
    pub fn classes(&self) -> &[T] {
        &self.classes
    }

    /// A prediction for each row, unless the rows have another width or are not finite.
    pub fn try_predict(&self, x: ArrayView2<f64>) -> crate::Result<Array1<T>> {
        let points = self.pipeline.predict(&matrix(x))?.point();
        Ok(points.iter().map(|&point| (self.decode)(&self.classes, point)).collect())
    }
}

impl<D, T> Fit<ArrayBase<D, Ix2>, T, Error> for Classifier
where
    D: Data<Elem = f64>,
    T: AsSingleTargets<Elem: Label>,
{
    type Object = Fitted<T::Elem>;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix2>, T>) -> Result<Self::Object, Error> {
        let labels = dataset.targets.as_single_targets();
        let mut classes = labels.to_vec();
        classes.sort_unstable();
        classes.dedup();
        let place = |label| classes.partition_point(|class| class < label) as f64;
        let pipeline = learn(&self.0, true, dataset, labels.iter().map(place).collect())?;
        Ok(Fitted { pipeline, classes, decode: |classes, place| classes[place as usize].clone() })
    }
}

impl<D, T> Fit<ArrayBase<D, Ix2>, T, Error> for Regressor
where
    D: Data<Elem = f64>,
    T: AsSingleTargets<Elem = f64>,
{
    type Object = Fitted<f64>;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix2>, T>) -> Result<Self::Object, Error> {
        let pipeline = learn(&self.0, false, dataset, dataset.targets.as_targets().to_vec())?;
        Ok(Fitted { pipeline, classes: Vec::new(), decode: |_, value| value })
    }
}

impl<D: Data<Elem = f64>, T: Default> PredictInplace<ArrayBase<D, Ix2>, Array1<T>> for Fitted<T> {
    fn predict_inplace(&self, x: &ArrayBase<D, Ix2>, y: &mut Array1<T>) {
        *y = self.try_predict(x.view()).unwrap_or_else(|fault| panic!("cannot predict: {fault}"));
    }

    fn default_target(&self, x: &ArrayBase<D, Ix2>) -> Array1<T> {
        Array1::default(x.nrows())
    }
}

fn learn<D: Data<Elem = f64>, T>(
    recipe: &Recipe,
    classifies: bool,
    dataset: &DatasetBase<ArrayBase<D, Ix2>, T>,
    targets: Vec<f64>,
) -> Result<Pipeline, Error> {
    if recipe.loss.classifies() != classifies {
        return Err(Error::OtherLoss(recipe.loss));
    }
    let weights = &dataset.weights;
    let weights = (!weights.is_empty()).then(|| weights.iter().copied().map(f64::from).collect());
    let sample = Sample::from_parts(matrix(dataset.records.view()), targets.into(), weights)?;
    Ok(recipe.learn(&sample, None)?)
}

fn matrix(x: ArrayView2<'_, f64>) -> Matrix<'_> {
    match x.to_slice().map(|values| ndarray::ArrayView2::from_shape(x.dim(), values)) {
        Some(Ok(view)) => view.into(),
        _ => ndarray::Array2::from_shape_fn(x.dim(), |place| x[place]).into(),
    }
}
