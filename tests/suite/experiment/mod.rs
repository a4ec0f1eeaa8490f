//! The paper's experiment, its files and its command.

#[cfg(feature = "cli")]
mod command;
#[cfg(feature = "cli")]
mod fetch;
mod protocol;

use crate::support::dataset_path;

/// UCI's `magic04.data`, byte for byte, from the bundled copy.
fn magic_file() -> String {
    let text = std::fs::read_to_string(dataset_path("magic")).unwrap();
    text.split_once('\n').unwrap().1.replace(",1\n", ",g\n").replace(",0\n", ",h\n")
}
