//! Results with one entry a row, as CSV or as JSON lists.

use std::path::Path;

use ndarray::Array2;
use serde_json::Value;
use wdro::Predictions;
use wdro::conformal::{Interval, Regions};
use wdro::pipeline::Answer;

use crate::failure::Outcome;
use crate::output::{Csv, Summary, write_to};

/// Named columns of equal length.
pub struct Columns<'a> {
    rows: usize,
    columns: Vec<(String, Cells<'a>)>,
}

enum Cells<'a> {
    /// NaN is an empty cell.
    Numbers(Vec<f64>),
    Text(Box<dyn Fn(usize) -> &'a str + 'a>),
    /// In CSV, the members have a bar between them.
    Sets(Box<dyn Fn(usize) -> Vec<&'a str> + 'a>),
}

impl<'a> Columns<'a> {
    pub fn new(rows: usize) -> Self {
        Self { rows, columns: Vec::new() }
    }

    /// The `prediction`, the `probabilities` if they are worth having, any region, and any p-values.
    /// `classes` names the targets 0, 1, ….
    pub fn of_answer(answer: &'a Answer, classes: &'a [String], probabilities: bool) -> Self {
        let point = answer.predictions.point().to_vec();
        let mut columns = Self::new(point.len());
        let name = move |label: f64| classes[label as usize].as_str();
        let mut suffixes = vec![String::new()];
        if let Predictions::Classes { labels, probabilities: table } = &answer.predictions {
            suffixes = labels.iter().map(|&label| format!("_{}", name(label))).collect();
            columns.text("prediction", move |row| name(point[row]));
            if probabilities {
                columns.each("probability", &suffixes, table);
            }
        } else {
            columns.numbers("prediction", point);
        }
        match &answer.regions {
            Some(Regions::Sets(sets)) => {
                let members = move |row| sets.classes(row).map(name).collect();
                columns.columns.push(("set".into(), Cells::Sets(Box::new(members))));
            }
            Some(Regions::Intervals(intervals)) => {
                let ends = |interval: &Interval| interval.bounds().unwrap_or((f64::NAN, f64::NAN));
                let (lowers, uppers) = intervals.iter().map(ends).unzip();
                columns.numbers("lower", lowers);
                columns.numbers("upper", uppers);
                columns
                    .numbers("width", intervals.iter().map(|interval| interval.width()).collect());
            }
            None => {}
        }
        if let Some(table) = &answer.p_values {
            columns.each("p_value", &suffixes, table);
        }
        columns
    }

    fn each(&mut self, stem: &str, suffixes: &[String], table: &Array2<f64>) {
        for (suffix, column) in suffixes.iter().zip(table.columns()) {
            self.numbers(format!("{stem}{suffix}"), column.to_vec());
        }
    }

    pub fn numbers(&mut self, name: impl Into<String>, values: Vec<f64>) {
        self.columns.push((name.into(), Cells::Numbers(values)));
    }

    pub fn text(&mut self, name: impl Into<String>, of_row: impl Fn(usize) -> &'a str + 'a) {
        self.columns.push((name.into(), Cells::Text(Box::new(of_row))));
    }

    pub fn write(self, path: Option<&Path>, json: bool) -> Outcome {
        if json {
            let mut lists = Summary::default();
            for (name, cells) in self.columns {
                let list: Value = match cells {
                    Cells::Numbers(values) => values.into(),
                    Cells::Text(of_row) => (0..self.rows).map(of_row).collect(),
                    Cells::Sets(of_row) => (0..self.rows).map(of_row).collect(),
                };
                lists.key(&name, list);
            }
            return lists.write(path, json);
        }
        write_to(path, |out| {
            let mut csv = Csv::new(out);
            self.columns.iter().for_each(|column| csv.text(&column.0));
            csv.end_line()?;
            (0..self.rows).try_for_each(|row| {
                for (_, cells) in &self.columns {
                    match cells {
                        Cells::Numbers(values) if values[row].is_nan() => csv.text(""),
                        Cells::Numbers(values) => csv.number(values[row]),
                        Cells::Text(of_row) => csv.text(of_row(row)),
                        Cells::Sets(of_row) => csv.text(&of_row(row).join("|")),
                    }
                }
                csv.end_line()
            })
        })
    }
}
