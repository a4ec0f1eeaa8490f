//! A scaling with the transport cost on its features.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use wdro::cost::Mahalanobis;
use wdro::data::Scaler;
use wdro::metric::LearnedMetric;
use wdro::pipeline::{FittedCost, RadiusChoice, Recipe};

use crate::arrays::{Grid, Labelled, Rows};
use crate::fault::{Fault, Outcome};
use crate::options::{Options, fit_work};
use crate::threads;

/// What unpickles an object: its class, and the JSON that the class is called with.
pub type Pickled<'py> = (Bound<'py, PyType>, (Bound<'py, PyBytes>,));

/// A transport cost on the scaled features.
#[pyclass(frozen, module = "wdro._core")]
pub struct Cost {
    pub scaler: Scaler,
    pub cost: FittedCost,
}

impl Cost {
    fn mahalanobis(&self) -> Option<&Mahalanobis> {
        match &self.cost {
            FittedCost::Matrix(matrix) => Some(matrix),
            cost => cost.metric().map(LearnedMetric::cost),
        }
    }
}

#[pymethods]
impl Cost {
    #[new]
    fn from_json(json: &[u8]) -> Outcome<Self> {
        let (scaler, cost) = serde_json::from_slice(json).map_err(Fault::value)?;
        Ok(Self { scaler, cost })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Outcome<Pickled<'py>> {
        let json = serde_json::to_vec(&(&self.scaler, &self.cost)).map_err(Fault::value)?;
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &json),)))
    }

    fn __repr__(&self) -> String {
        format!(
            "<Cost {} on {} features, scale {}>",
            self.name(),
            self.scaler.width(),
            self.scale()
        )
    }

    #[staticmethod]
    fn _learn(py: Python, options: Options, rows: Labelled) -> Outcome<Self> {
        let recipe = Recipe { radius: RadiusChoice::Fixed(0.0), ..options.recipe()? };
        let sample = rows.sample()?;
        let work = fit_work(&recipe, sample.x());
        let learn = || recipe.learn_cost(&sample);
        let (scaler, cost) = threads::run_watched(py, work, &recipe.progress, learn)?;
        Ok(Self { scaler, cost })
    }

    /// The scaled rows x, or with `embed` Wx.
    fn _transform<'py>(&self, py: Python<'py>, x: Rows, embed: bool) -> Outcome<Grid<'py>> {
        let (x, metric) = (x.matrix()?, self.mahalanobis().filter(|_| embed));
        let rows = threads::run(py, x.entries() * 8, || {
            let scaled = self.scaler.transform(&x)?;
            metric.map_or_else(|| scaled.to_array(), |cost| cost.embed(&scaled))
        })?;
        Ok(rows.into_pyarray(py))
    }

    /// The kind of cost: learned, l2, l1, linf, lp:Q, quadratic, local or matrix.
    #[getter]
    fn name(&self) -> String {
        self.cost.choice().to_string()
    }

    /// The scaling that comes before it: robust, standard or none.
    #[getter]
    fn scale(&self) -> String {
        self.scaler.scaling().to_string()
    }

    /// Λ, or None for a norm. A quadratic or local cost has it on the features and their squares.
    #[getter]
    fn matrix<'py>(&self, py: Python<'py>) -> Outcome<Option<Grid<'py>>> {
        let matrix =
            threads::run(py, 0, || self.mahalanobis().map(Mahalanobis::matrix).transpose());
        Ok(matrix?.map(|matrix| matrix.into_pyarray(py)))
    }

    /// The value of the semidefinite program, or None if the cost was not learned.
    #[getter]
    fn ratio(&self) -> Option<f64> {
        self.cost.metric().map(LearnedMetric::ratio)
    }

    /// How far the ratio can be from the optimum, or None if the cost was not learned.
    #[getter]
    fn gap(&self) -> Option<f64> {
        self.cost.metric().map(LearnedMetric::gap)
    }
}
