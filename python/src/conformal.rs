//! Conformal sets: on bare scores, on anybody's predictions, and around a model of ours.

use ndarray::{Array1, Array2, Axis};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde_json::json;
use wdro::conformal::{self, Alpha, Forecast, Regions};
use wdro::error::PipelineError;
use wdro::pipeline::{PValues, Refit, Sides};
use wdro::{Error, Result};

use crate::arrays::{Grid, Labelled, Numbers, Rows, Vector, slice};
use crate::cost::Pickled;
use crate::fault::{Fault, Outcome};
use crate::model::Model;
use crate::options::Options;
use crate::threads;

/// About what one prediction takes to check and to score.
const WORK_PER_NUMBER: usize = 4;

/// The names of the groups with each row's place among them, and the shift weights.
#[derive(FromPyObject)]
pub struct Beside<'py>(Option<(Vec<String>, PyReadonlyArray1<'py, usize>)>, Option<Numbers<'py>>);

impl Beside<'_> {
    fn groups(&self) -> PyResult<Option<impl Iterator<Item = &String>>> {
        let Some((names, places)) = &self.0 else { return Ok(None) };
        Ok(Some(slice(places)?.iter().filter_map(|&place| names.get(place))))
    }

    fn sides(&self) -> PyResult<Sides> {
        Ok(Sides {
            groups: self.groups()?.map(|groups| groups.cloned().collect()),
            shift_weights: self.1.as_ref().map(|weights| weights.as_array().to_vec()),
        })
    }
}

/// What some model said: a column for each class, for each of two quantiles, or for the value.
#[derive(FromPyObject)]
pub struct Said<'py>(PyReadonlyArray2<'py, f64>, Vec<f64>, Option<Numbers<'py>>, Beside<'py>);

impl Said<'_> {
    /// The forecast, and about what it takes to score.
    fn forecast(&self) -> Outcome<(Forecast<'_>, usize)> {
        let Self(table, classes, spreads, beside) = self;
        let table = table.as_array();
        let column = |index| table.index_axis_move(Axis(1), index);
        let mut forecast = match table.ncols() {
            _ if !classes.is_empty() => Forecast::classes(classes, table),
            1 => Forecast::values(column(0)),
            2 => Forecast::quantiles(column(0), column(1)),
            found => {
                return Err(Fault::value(format!(
                    "a regression predicts one number or two quantiles a row, not {found}; for probabilities, give the classes"
                )));
            }
        };
        if let Some(spreads) = spreads {
            forecast = forecast.spreads(spreads.as_array());
        }
        if let Some(groups) = beside.groups()? {
            forecast = forecast.groups(groups);
        }
        if let Some(weights) = &beside.1 {
            forecast = forecast.shift_weights(weights.as_array());
        }
        // Residuals take a pass or two on one thread, and the caller's has memory ready for reuse.
        let residuals = classes.is_empty() && table.ncols() == 1 && spreads.is_none();
        Ok((forecast, if residuals { 0 } else { table.len() * WORK_PER_NUMBER }))
    }
}

/// A flag for each row and class, or two ends for each row, which are NaN if it is empty.
fn regions(py: Python<'_>, regions: Regions) -> Bound<'_, PyAny> {
    match regions {
        Regions::Sets(sets) => sets.into_members().into_pyarray(py).into_any(),
        Regions::Intervals(intervals) => {
            let ends: Vec<[f64; 2]> = intervals.into_iter().map(Into::into).collect();
            Array2::from(ends).into_pyarray(py).into_any()
        }
    }
}

/// The thresholds and the guarantee, as JSON. An infinite threshold is null.
fn summary(calibration: &conformal::Calibration) -> String {
    let stratum = |conformal::Stratum { group, class, threshold }: &conformal::Stratum| {
        json!([group, class, threshold.value(), threshold.rank(), threshold.rows()])
    };
    let guarantee = calibration.guarantee();
    json!({
        "alpha": calibration.alpha().value(),
        "method": calibration.method().to_string(),
        "shift": calibration.shift().map(|shift| shift.radius),
        "single": calibration.threshold().is_some(),
        "strata": Vec::from_iter(calibration.strata().iter().map(stratum)),
        "guarantee": [guarantee.lower, guarantee.upper],
    })
    .to_string()
}

/// Thresholds for the predictions of any model.
#[pyclass(frozen, module = "wdro._core")]
pub struct Calibration(conformal::Calibration);

#[pymethods]
impl Calibration {
    #[new]
    fn from_json(py: Python, json: &[u8]) -> Outcome<Self> {
        threads::run(py, 0, || Ok(serde_json::from_slice(json)))?.map(Self).map_err(Fault::value)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Outcome<Pickled<'py>> {
        let json = serde_json::to_vec(&self.0).map_err(Fault::value)?;
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &json),)))
    }

    #[staticmethod]
    fn fit(
        py: Python,
        options: Options,
        said: Said,
        y: Numbers,
        counts: Option<Numbers>,
    ) -> Outcome<Self> {
        let (how, (forecast, work), y) = (options.set_recipe()?, said.forecast()?, slice(&y)?);
        if how.shift.is_some() {
            return Err(Error::from(PipelineError::ShiftWithoutModel).into());
        }
        let forecast = forecast.counts(counts.as_ref().map(slice).transpose()?);
        threads::run(py, work, || how.conformal()?.calibrate(&forecast, y)).map(Self)
    }

    fn regions<'py>(&self, py: Python<'py>, said: Said) -> Outcome<Bound<'py, PyAny>> {
        let (forecast, work) = said.forecast()?;
        Ok(regions(py, threads::run(py, work, || self.0.predict(&forecast))?))
    }

    fn p_values<'py>(&self, py: Python<'py>, said: Said, y: Option<Numbers>) -> Outcome<Grid<'py>> {
        let ((forecast, work), y) = (said.forecast()?, y.as_ref().map(slice).transpose()?);
        let p_values = threads::run(py, work, || match y {
            Some(y) => Ok(Array1::from(self.0.p_values(&forecast, y)?).insert_axis(Axis(1))),
            None => self.0.class_p_values(&forecast),
        })?;
        Ok(p_values.into_pyarray(py))
    }

    fn summary(&self) -> String {
        summary(&self.0)
    }

    #[getter]
    fn rows_needed(&self) -> Option<usize> {
        self.0.rows_needed()
    }
}

/// A model of ours that holds a calibration. It answers as [`Calibration`] does.
#[pyclass(frozen, module = "wdro._core")]
pub struct Calibrated(Py<Model>);

impl Calibrated {
    fn calibration(&self) -> Result<&conformal::Calibration> {
        self.0.get().0.calibration().ok_or(PipelineError::NotCalibrated.into())
    }

    fn answer(&self, py: Python, rows: Asked, wanted: PValues) -> Outcome<wdro::pipeline::Answer> {
        let (model, x, sides) = (self.0.get(), rows.0.matrix()?, rows.1.sides()?);
        threads::run(py, model.work(&x), || model.0.answer_rows(&x, &sides, wanted))
    }
}

type Asked<'py> = (Rows<'py>, Beside<'py>);

#[pymethods]
impl Calibrated {
    #[new]
    fn new(model: Py<Model>) -> Outcome<Self> {
        match model.get().0.calibration() {
            Some(_) => Ok(Self(model)),
            None => Err(Fault::value("the model has no calibration; calibrate it first")),
        }
    }

    fn __getnewargs__(&self) -> (&Py<Model>,) {
        (&self.0,)
    }

    #[staticmethod]
    fn fit(
        py: Python,
        options: Options,
        model: &Model,
        rows: Labelled,
        beside: Beside,
    ) -> Outcome<Self> {
        let (how, sample, sides) = (options.set_recipe()?, rows.sample()?, beside.sides()?);
        let calibrated = threads::run(py, model.work(sample.x()), || {
            let mut model = model.0.clone();
            model.calibrate_sample(&how, &sample, &sides, None).map(|()| Model(model))
        })?;
        Ok(Self(Py::new(py, calibrated)?))
    }

    fn regions<'py>(&self, py: Python<'py>, rows: Asked) -> Outcome<Option<Bound<'py, PyAny>>> {
        Ok(self.answer(py, rows, PValues::No)?.regions.map(|found| regions(py, found)))
    }

    fn p_values<'py>(
        &self,
        py: Python<'py>,
        rows: Asked,
        y: Option<Numbers>,
    ) -> Outcome<Option<Grid<'py>>> {
        let wanted =
            y.as_ref().map(slice).transpose()?.map_or(PValues::OfClasses, PValues::OfTargets);
        Ok(self.answer(py, rows, wanted)?.p_values.map(|found| found.into_pyarray(py)))
    }

    fn summary(&self) -> Outcome<String> {
        Ok(summary(self.calibration()?))
    }

    #[getter]
    fn rows_needed(&self) -> Outcome<Option<usize>> {
        Ok(self.calibration()?.rows_needed())
    }

    #[getter]
    fn model(&self) -> &Py<Model> {
        &self.0
    }
}

/// The threshold of bare scores.
#[pyclass(frozen, module = "wdro._core")]
pub struct Threshold(conformal::Threshold);

#[pymethods]
impl Threshold {
    #[new]
    fn from_json(json: &[u8]) -> Outcome<Self> {
        serde_json::from_slice(json).map(Self).map_err(Fault::value)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Outcome<Pickled<'py>> {
        let json = serde_json::to_vec(&self.0).map_err(Fault::value)?;
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &json),)))
    }

    #[staticmethod]
    fn fit(py: Python, alpha: &str, scores: Numbers, weights: Option<Numbers>) -> Outcome<Self> {
        let alpha: Alpha = alpha.parse().map_err(Fault::value)?;
        let (scores, weights) = (slice(&scores)?, weights.as_ref().map(slice).transpose()?);
        let threshold = threads::run(py, scores.len(), || match weights {
            Some(weights) => conformal::Threshold::weighted(alpha, scores, weights),
            None => conformal::Threshold::new(alpha, scores),
        });
        threshold.map(Self)
    }

    fn p_values<'py>(
        &self,
        py: Python<'py>,
        scores: Numbers,
        weights: Option<Numbers>,
    ) -> Outcome<Vector<'py>> {
        let (scores, weights) = (slice(&scores)?, weights.as_ref().map(slice).transpose()?);
        Ok(threads::run(py, scores.len(), || self.0.p_values(scores, weights))?.into_pyarray(py))
    }

    #[getter]
    fn value(&self) -> f64 {
        self.0.value()
    }

    #[getter]
    fn rank(&self) -> usize {
        self.0.rank()
    }
}

/// The regions of `x` by a method that refits.
#[pyfunction]
pub fn refit<'py>(
    py: Python<'py>,
    options: Options,
    set_options: Options,
    method: &str,
    rows: Labelled,
    x: Rows,
) -> Outcome<Option<Bound<'py, PyAny>>> {
    let (recipe, how, method) =
        (options.recipe()?, set_options.set_recipe()?, method.parse::<Refit>()?);
    let (sample, x) = (rows.sample()?, x.matrix()?);
    let refit = || recipe.refit(method, &how, &sample, &x);
    let (answer, _) = threads::run_watched(py, threads::LONG, &recipe.progress, refit)?;
    Ok(answer.regions.map(|found| regions(py, found)))
}
