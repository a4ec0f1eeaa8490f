//! Text, JSON and CSV on their way out.

use std::fmt::{Display, Write as _};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::{Map, Value};
use wdro::data::{csv_cell, write_atomically};

use crate::failure::{Failure, Outcome};

/// The column at which a summary's values start.
const LABEL_WIDTH: usize = 20;

/// One result in both of its forms: lines for a person, and keys for a script.
#[derive(Default)]
pub struct Summary {
    text: String,
    keys: Map<String, Value>,
}

impl Summary {
    /// A line of text.
    pub fn line(&mut self, line: impl Display) {
        _ = writeln!(self.text, "{}", printable(line).trim_end());
    }

    /// A line that gives a value after its label.
    pub fn fact(&mut self, label: &str, value: impl Display) {
        self.line(format_args!("{label:<LABEL_WIDTH$} {value}"));
    }

    /// A key of the JSON object. A number that is not finite is null.
    pub fn key(&mut self, key: &str, value: impl Into<Value>) {
        self.keys.insert(key.into(), value.into());
    }

    /// A number, if there is one, as both a fact and a key.
    pub fn number(&mut self, label: &str, key: &str, value: impl Into<Option<f64>>) {
        if let Some(value) = value.into() {
            self.fact(label, short(value));
            self.key(key, value);
        }
    }

    /// Indented rows in aligned columns.
    pub fn table(&mut self, rows: &[Vec<String>]) {
        let width = |k: usize| rows.iter().map(|row| row[k].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
        for row in rows {
            let padded = row.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:<width$}"));
            self.line(padded.collect::<String>());
        }
    }

    pub fn print(self, json: bool) -> Outcome {
        self.write(None, json)
    }

    pub fn write(self, path: Option<&Path>, json: bool) -> Outcome {
        write_to(path, |out| match json {
            true => writeln!(out, "{}", Value::Object(self.keys)),
            false => out.write_all(self.text.as_bytes()),
        })
    }
}

/// Names from a file must not steer the terminal.
fn printable(text: impl Display) -> String {
    text.to_string().replace(char::is_control, " ")
}

/// A line on standard error. If even that cannot be written, there is no one left to tell.
pub fn tell(kind: &str, message: impl Display) {
    _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}

pub fn warn(message: impl Display) {
    tell("warning", message);
}

/// A number to four significant digits, or to fewer if those are exact.
pub fn short(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-4..1e7 => {
            let rounded = format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize);
            if rounded.parse() == Ok(value) { value.to_string() } else { rounded }
        }
        _ => format!("{value:.3e}"),
    }
}

/// A duality gap, of which only the size matters.
pub fn rough(gap: f64) -> String {
    if gap == 0.0 { "0".into() } else { format!("{gap:.1e}") }
}

/// A count with its noun, such as "1 row" or "12,500 rows".
pub fn count(count: usize, noun: &str) -> String {
    let mut digits = count.to_string();
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    format!("{digits} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The places of the `count` largest sizes, largest first.
pub fn largest(sizes: impl IntoIterator<Item = f64>, count: usize) -> Vec<usize> {
    let mut ranked: Vec<(usize, f64)> =
        sizes.into_iter().enumerate().filter(|size| size.1 > 0.0).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.into_iter().take(count).map(|size| size.0).collect()
}

/// Refuses to send both a file and the JSON summary to standard output.
pub fn claim(output: Option<&Path>, json: bool) -> Outcome {
    match json && output == Some(Path::new("-")) {
        true => Err(Failure::Usage("--json and -o - cannot share standard output; give -o a file")),
        false => Ok(()),
    }
}

/// Replaces the file at `path`, or without one writes to standard output.
pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Outcome {
    if let Some(path) = path.filter(|&path| path != Path::new("-")) {
        return Ok(write_atomically(path, write)?);
    }
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    write(&mut out)?;
    Ok(out.flush()?)
}

/// Writes comma-separated lines, a cell at a time.
pub struct Csv<'a> {
    out: &'a mut dyn Write,
    line: Vec<u8>,
}

impl<'a> Csv<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self { out, line: Vec::new() }
    }

    /// Text, which stays text in a spreadsheet.
    pub fn text(&mut self, text: &str) {
        self.line.extend_from_slice(csv_cell(text).as_bytes());
        self.line.push(b',');
    }

    /// A number in the fewest digits that read back to the same bits.
    pub fn number(&mut self, value: f64) {
        // Writing to memory cannot fail.
        if value.is_finite() {
            _ = serde_json::to_writer(&mut self.line, &value);
        } else {
            _ = write!(self.line, "{value}");
        }
        self.line.push(b',');
    }

    pub fn end_line(&mut self) -> io::Result<()> {
        self.line.pop();
        self.line.push(b'\n');
        self.out.write_all(&self.line)?;
        self.line.clear();
        Ok(())
    }
}
