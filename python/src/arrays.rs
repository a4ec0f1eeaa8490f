//! NumPy's arrays as the crate's rows, without a copy if they are in C order.

use std::borrow::Cow;

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use wdro::{Matrix, Sample};

use crate::fault::Outcome;

pub type Numbers<'py> = PyReadonlyArray1<'py, f64>;
pub type Vector<'py, T = f64> = Bound<'py, PyArray1<T>>;
pub type Grid<'py> = Bound<'py, PyArray2<f64>>;

/// Features: an array, or the width, row starts, columns and values of a CSR matrix.
#[derive(FromPyObject)]
pub enum Rows<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse(usize, PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, u32>, Numbers<'py>),
}

impl Rows<'_> {
    pub fn matrix(&self) -> Outcome<Matrix<'_>> {
        Ok(match self {
            Self::Dense(array) => array.as_array().into(),
            Self::Sparse(width, starts, columns, values) => {
                Matrix::sparse(*width, slice(starts)?, slice(columns)?, slice(values)?)?
            }
        })
    }

    fn owned(&self) -> Outcome<Matrix<'static>> {
        Ok(match self {
            Self::Dense(array) => array.as_array().to_owned().into(),
            Self::Sparse(width, starts, columns, values) => {
                Matrix::sparse(*width, copy(starts)?, copy(columns)?, copy(values)?)?
            }
        })
    }
}

/// Features, targets, and any weights.
#[derive(FromPyObject)]
pub struct Labelled<'py>(Rows<'py>, Numbers<'py>, Option<Numbers<'py>>);

impl Labelled<'_> {
    pub fn sample(&self) -> Outcome<Sample<'_>> {
        let Self(x, y, weights) = self;
        let weights = weights.as_ref().map(slice).transpose()?;
        Ok(Sample::from_parts(x.matrix()?, slice(y)?.into(), weights.map(Into::into))?)
    }

    /// A copy that outlives the arrays.
    pub fn owned(&self) -> Outcome<Sample<'static>> {
        let Self(x, y, weights) = self;
        let weights = weights.as_ref().map(copy).transpose()?;
        Ok(Sample::from_parts(x.owned()?, copy(y)?, weights)?)
    }
}

pub fn slice<'a, T: numpy::Element>(array: &'a PyReadonlyArray1<T>) -> PyResult<&'a [T]> {
    Ok(array.as_slice()?)
}

fn copy<T: numpy::Element + Clone>(array: &PyReadonlyArray1<T>) -> PyResult<Cow<'static, [T]>> {
    Ok(slice(array)?.to_vec().into())
}

/// The distinct numbers in `y`, rising, and the place of each of `y` among them.
#[pyfunction]
pub fn encode_numbers<'py>(py: Python<'py>, y: Numbers) -> Outcome<(Vector<'py>, Vector<'py>)> {
    let y = slice(&y)?;
    let classes = Sample::new(Array2::zeros((y.len(), 0)), y)?.classes();
    let place = |label: &f64| classes.partition_point(|class| class < label) as f64;
    let places: Vec<f64> = y.iter().map(place).collect();
    Ok((classes.into_pyarray(py), places.into_pyarray(py)))
}
