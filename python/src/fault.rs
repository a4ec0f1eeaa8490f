//! The crate's errors as Python exceptions.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use wdro::Error;
use wdro::error::{NotOffered, ProblemError};

/// An exception that `?` can make from either side's error.
pub struct Fault(PyErr);

pub type Outcome<T> = Result<T, Fault>;

impl Fault {
    pub fn value(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            // scikit-learn asks for these very words.
            Error::Problem(ProblemError::NotOffered(NotOffered::HingeWithManyClasses)) => {
                Self::value(format!("Only binary classification is supported. Here, {error}"))
            }
            error => Self::value(error),
        }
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
