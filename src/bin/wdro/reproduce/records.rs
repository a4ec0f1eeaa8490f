//! The results for a script: one flat record a cell, as JSON or CSV.

use std::path::Path;

use serde_json::{Map, Value};
use wdro::experiment::{Cell, Dataset, Method, Scores, Spread};

use super::Results;
use crate::datasets::describe;
use crate::failure::Outcome;
use crate::output::{Csv, Summary, write_to};

/// Keys with their values, in the order of the columns. Every record has the same keys.
type Record = Vec<(String, Value)>;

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
        self.sets.iter().flat_map(|(dataset, scores)| {
            scores.cells().map(|(method, cell)| record(dataset, scores, method, cell))
        })
    }
}

fn record(dataset: &Dataset, scores: &Scores, method: Method, cell: Cell) -> Record {
    let mut record: Record =
        vec![("dataset".into(), dataset.name().into()), ("method".into(), method.name().into())];
    let mut add =
        |prefix: &str, cell: Option<Cell>, suffix: &str, doubt: &dyn Fn(Spread) -> f64| {
            let spreads = cell.map(|cell| [cell.train_loss, cell.test_loss, cell.accuracy]);
            for (k, name) in ["train_loss", "test_loss", "accuracy"].into_iter().enumerate() {
                let spread = spreads.map(|spreads| spreads[k]);
                record.push((format!("{prefix}{name}"), spread.map(|spread| spread.mean).into()));
                record.push((format!("{prefix}{name}_{suffix}"), spread.map(doubt).into()));
            }
        };
    let published = dataset.source().and_then(|(set, _)| set.published(method));
    let difference = method.euclidean_twin().and_then(|twin| scores.difference(method, twin));
    add("", Some(cell), "sd", &|spread| spread.deviation);
    add("published_", published, "sd", &|spread| spread.deviation);
    add("minus_euclidean_", difference, "se", &|spread| scores.standard_error(spread));
    let source = dataset.source().map_or("own", |(_, origin)| describe(origin).0);
    record.extend([
        ("features".into(), dataset.sample().x().columns().into()),
        ("train_rows".into(), dataset.training_rows().into()),
        ("test_rows".into(), dataset.test_rows().into()),
        ("source".into(), source.into()),
    ]);
    record
}
