//! The results for a script: one flat record a cell, as JSON or CSV.

use std::path::Path;

use serde_json::{Map, Value};
use wdro::experiment::Record;

use super::Results;

use crate::failure::Outcome;
use crate::output::{Csv, Summary, write_to};

impl Results {
    pub fn json(&self) -> Summary {
        let mut summary = Summary::default();
        summary.key("repeats", self.experiment.repeats);
        summary.key("seed", self.experiment.seed);
        summary.key("scale", self.experiment.scaling.to_string());
        summary.key("cells", self.records().map(Map::from_iter).collect::<Vec<_>>());
        summary
    }

    pub fn write_csv(&self, path: Option<&Path>) -> Outcome {
        write_to(path, |out| {
            let mut csv = Csv::new(out);
            self.records().take(1).flatten().for_each(|(key, _)| csv.text(&key));
            csv.end_line()?;
            self.records().try_for_each(|record| {
                for (_, value) in record {
                    match value {
                        Value::Number(number) => csv.text(&number.to_string()),
                        other => csv.text(other.as_str().unwrap_or_default()),
                    }
                }
                csv.end_line()
            })
        })
    }

    fn records(&self) -> impl Iterator<Item = Record> {
        self.sets.iter().flat_map(|(dataset, scores)| scores.records(dataset))
    }
}
