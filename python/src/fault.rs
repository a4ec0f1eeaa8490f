//! The crate's errors as Python exceptions.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// An exception that `?` can make from either side's error.
pub struct Fault(PyErr);

pub type Outcome<T> = Result<T, Fault>;

impl Fault {
    pub fn value(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }
}

impl From<wdro::Error> for Fault {
    fn from(error: wdro::Error) -> Self {
        Self::value(error)
    }
}

impl From<PyErr> for Fault {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Fault> for PyErr {
    fn from(fault: Fault) -> Self {
        fault.0
    }
}
