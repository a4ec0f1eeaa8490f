//! `wdro._core`: the crate's types behind NumPy arrays. The package beside it gives them
//! scikit-learn's manners, and `wdro/_core.pyi` states their signatures.

mod arrays;
mod conformal;
mod cost;
mod experiment;
mod fault;
mod model;
mod options;
mod stress;
mod threads;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        arrays::encode_numbers,
        conformal::{Calibrated, Calibration, Threshold, refit},
        cost::Cost,
        experiment::{compare, reproduce},
        model::Model,
        options::defaults,
        stress::{stress, worst_case},
        threads::{get_num_threads, set_num_threads},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
