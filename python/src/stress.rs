//! The adversary of a fitted model.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wdro::adversary::{Adversary, MovedRow};
use wdro::{Result, Sample};

use crate::arrays::Labelled;
use crate::fault::Outcome;
use crate::model::Model;
use crate::options::Options;
use crate::threads;

/// The actual, worst and best error rates, and whether the best is only a bound.
type Rates = (f64, f64, f64, bool);
/// The loss as it is, the worst loss, whether a search found that, and any error rates.
type Found = (f64, f64, bool, Option<Rates>);

/// Puts a `question` to the adversary of `model` on unscaled rows.
fn ask<T: Send>(
    py: Python,
    model: &Model,
    options: Options,
    sample: &Sample,
    question: impl FnOnce(Adversary) -> Result<T> + Send,
) -> Outcome<T> {
    let ball = options.ball(model.linear().ball())?;
    threads::run(py, model.work(sample.x()), || {
        let scaled = model.pipeline().scaler().transform_sample(sample)?;
        question(Adversary::in_ball(model.linear(), &scaled, ball)?)
    })
}

/// What the adversary finds at each radius.
#[pyfunction]
pub fn stress(
    py: Python,
    model: &Model,
    options: Options,
    rows: Labelled,
    radii: Vec<f64>,
) -> Outcome<Vec<Found>> {
    ask(py, model, options, &rows.sample()?, |adversary| {
        let at = |radius| {
            let rates = adversary.error_rates(radius)?;
            let rates = rates.map(|all| (all.actual, all.worst, all.best, all.best_is_bound));
            Ok((adversary.mean_loss(), adversary.worst_loss(radius)?, adversary.searches(), rates))
        };
        radii.into_iter().map(at).collect()
    })
}

/// The fields of `wdro.WorstCase`.
#[pyfunction]
pub fn worst_case<'py>(
    py: Python<'py>,
    model: &Model,
    options: Options,
    rows: Labelled,
    radius: f64,
) -> Outcome<Bound<'py, PyDict>> {
    let sample = rows.sample()?;
    let (x, moved, losses, attained) = ask(py, model, options, &sample, |adversary| {
        let worst = adversary.worst_case(radius)?;
        let x = model.pipeline().unscale(&worst, &sample)?;
        Ok((x, worst.rows().to_vec(), (worst.loss(), worst.supremum()), worst.is_attained()))
    })?;
    let fields = PyDict::new(py);
    let column = |read: fn(&MovedRow) -> f64| Vec::from_iter(moved.iter().map(read));
    fields.set_item("X", x.into_pyarray(py))?;
    fields.set_item("y", column(|row| row.target).into_pyarray(py))?;
    fields.set_item("weight", column(|row| row.weight).into_pyarray(py))?;
    fields.set_item("distance", column(|row| row.length).into_pyarray(py))?;
    let sources = Vec::from_iter(moved.iter().map(|row| row.source as isize));
    fields.set_item("source", sources.into_pyarray(py))?;
    fields.set_item("loss", losses.0)?;
    fields.set_item("worst_loss", losses.1)?;
    fields.set_item("attained", attained)?;
    Ok(fields)
}
