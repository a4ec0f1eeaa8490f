//! Reading, encoding, scaling and writing.

mod any_input;
mod encoding;
mod layouts;
mod libsvm;
mod output;
mod scaling;

use ndarray::Array2;
use wdro::data::{Encoder, Roles, Table};

fn table(text: impl AsRef<[u8]>) -> Table {
    Table::from_bytes(text.as_ref()).unwrap()
}

fn encoder(text: &str) -> Encoder {
    Encoder::fit(&table(text), &Roles::default()).unwrap()
}

fn features(encoder: &Encoder, text: impl AsRef<[u8]>) -> Array2<f64> {
    encoder.features(table(text)).unwrap().to_dense().into_owned()
}

/// Checks that `result` is an error whose message has all these parts.
#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: wdro::Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

/// Reads a file and fits the default encoder to it.
fn fit(text: impl AsRef<[u8]>) -> wdro::Result<Encoder> {
    Encoder::fit(&Table::from_bytes(text.as_ref())?, &Roles::default())
}
