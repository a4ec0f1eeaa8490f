//! Results with one entry a row, as CSV or as JSON lists.

use std::path::Path;

use serde_json::Value;
use wdro::Predictions;

use crate::failure::Outcome;
use crate::output::{Csv, Summary, write_to};

/// Named columns of equal length.
#[derive(Default)]
pub struct Columns<'a> {
    rows: usize,
    columns: Vec<(String, Cells<'a>)>,
}

enum Cells<'a> {
    /// NaN is an empty cell.
    Numbers(Vec<f64>),
    Text(Box<dyn Fn(usize) -> String + 'a>),
}

impl<'a> Columns<'a> {
    /// The `prediction` column, and each class's probability if they are `meaningful`.
    pub fn of_predictions(
        predictions: &Predictions,
        meaningful: bool,
        class_name: impl Fn(f64) -> &'a str + Copy + 'a,
    ) -> Self {
        let point = predictions.point().to_vec();
        let mut columns = Self { rows: point.len(), columns: Vec::new() };
        let Predictions::Classes { labels, probabilities } = predictions else {
            columns.numbers("prediction", point);
            return columns;
        };
        columns.text("prediction", move |row| class_name(point[row]).into());
        for (&label, column) in labels.iter().zip(probabilities.columns()).filter(|_| meaningful) {
            columns.numbers(format!("probability_{}", class_name(label)), column.to_vec());
        }
        columns
    }

    pub fn numbers(&mut self, name: impl Into<String>, values: Vec<f64>) {
        self.rows = values.len();
        self.columns.push((name.into(), Cells::Numbers(values)));
    }

    pub fn text(&mut self, name: impl Into<String>, of_row: impl Fn(usize) -> String + 'a) {
        self.columns.push((name.into(), Cells::Text(Box::new(of_row))));
    }

    pub fn write(self, path: Option<&Path>, json: bool) -> Outcome {
        if json {
            let mut lists = Summary::default();
            for (name, cells) in self.columns {
                let list: Value = match cells {
                    Cells::Numbers(values) => values.into(),
                    Cells::Text(of_row) => (0..self.rows).map(of_row).collect(),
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
                        Cells::Text(of_row) => csv.text(&of_row(row)),
                    }
                }
                csv.end_line()
            })
        })
    }
}
