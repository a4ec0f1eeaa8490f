//! An experiment's results for a script: one flat record a cell.

use serde_json::Value;

use super::{Cell, Dataset, Method, Scores, Spread};

/// Keys with their values, in the order of a table's columns. Every record has the same keys.
pub type Record = Vec<(String, Value)>;

impl Scores {
    /// A record for each method, where these are the scores on `dataset`.
    pub fn records(&self, dataset: &Dataset) -> Vec<Record> {
        self.cells().map(|(method, cell)| record(dataset, self, method, cell)).collect()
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
    let source = dataset.source().map_or("own", |(_, origin)| origin.name());
    record.extend([
        ("features".into(), dataset.sample().x().columns().into()),
        ("train_rows".into(), dataset.training_rows().into()),
        ("test_rows".into(), dataset.test_rows().into()),
        ("source".into(), source.into()),
    ]);
    record
}
