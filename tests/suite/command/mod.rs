//! The `wdro` command, end to end.

#![cfg(feature = "cli")]

mod files;
mod fit;
mod sets;
mod stress;

use std::process::{Command, Output};

use serde_json::Value;

use crate::support::dataset_path;

/// A scratch folder in which commands run. The word `@NAME` stands for a bundled table.
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Deals the rows of a bundled table into `train.csv`, `held.csv` and `test.csv`.
    pub fn deal(&self, name: &str) {
        let text = std::fs::read_to_string(dataset_path(name)).unwrap();
        let (header, rows) = text.split_once('\n').unwrap();
        for (first, file) in ["train.csv", "held.csv", "test.csv"].into_iter().enumerate() {
            let rows: Vec<&str> = rows.lines().skip(first).step_by(3).collect();
            self.write(file, format!("{header}\n{}\n", rows.join("\n")));
        }
    }

    pub fn command(&self, line: &str) -> Command {
        let word = |word: &str| word.strip_prefix('@').map_or(word.to_owned(), dataset_path);
        let mut command = Command::new(env!("CARGO_BIN_EXE_wdro"));
        command.args(line.split(' ').map(word)).current_dir(self.0.path());
        command
    }

    /// The standard output and standard error of a command that succeeds.
    pub fn run(&self, line: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let (out, err) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        assert!(status.success(), "wdro {line}: {err}");
        (out, err)
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).0).unwrap()
    }

    pub fn number(&self, line: &str, key: &str) -> f64 {
        self.json(line)[key].as_f64().unwrap_or_else(|| panic!("wdro {line} gives no {key}"))
    }

    /// Checks that a command fails with no results and a message that holds `words`.
    pub fn refuses(&self, line: &str, words: &str) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert!(
            matches!(status.code(), Some(1 | 2)) && stdout.is_empty(),
            "wdro {line}: {message}"
        );
        assert!(message.contains(words), "wdro {line}: {message}");
    }
}

/// A list of numbers from JSON.
fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}
