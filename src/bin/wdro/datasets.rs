//! `wdro datasets`: the paper's data sets.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::json;
use wdro::Error;
use wdro::error::ExperimentError;
use wdro::experiment::{Benchmark, Origin, UCI, cache_folder};

use crate::failure::Outcome;
use crate::output::{Summary, tell};

/// List or download the data sets of `wdro reproduce`
#[derive(Args)]
pub struct Datasets {
    #[command(subcommand)]
    action: Action,
    /// The folder of UCI's files [default: $WDRO_CACHE, or wdro in your cache folder]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Action {
    /// Say which sets are at hand
    List,
    /// Download sets from UCI, and check their hashes
    Fetch {
        /// BC, BN, QSAR, Magic, MB or SB, separated by commas [default: those not bundled]
        #[arg(long, value_name = "NAMES", value_delimiter = ',')]
        sets: Vec<Benchmark>,
        /// The address of UCI's archives, or of a mirror
        #[arg(long, value_name = "URL", default_value = UCI)]
        base_url: String,
    },
}

impl Datasets {
    pub fn run(self, json: bool) -> Outcome {
        let folder =
            self.data.or_else(cache_folder).ok_or(Error::from(ExperimentError::NoCache))?;
        if let Action::Fetch { mut sets, base_url } = self.action {
            if sets.is_empty() {
                sets.extend(Benchmark::ALL.into_iter().filter(|set| !set.is_bundled()));
            }
            for set in sets {
                if set.find(&folder).is_none() {
                    tell("fetching", set.name());
                }
                set.fetch(&base_url, &folder)?;
            }
        }
        list(&folder)?.print(json)
    }
}

/// An origin in words for a person.
pub fn describe(origin: Origin) -> &'static str {
    match origin {
        Origin::Bundled => "bundled",
        Origin::Published => "the published file",
        Origin::Altered => "NOT the published file: its hash differs",
    }
}

fn list(folder: &Path) -> Outcome<Summary> {
    let (mut rows, mut entries) = (Vec::new(), Vec::new());
    for set in Benchmark::ALL {
        let origin = match set.find(folder) {
            Some(path) if set.is_published(&path)? => Some(Origin::Published),
            Some(_) => Some(Origin::Altered),
            None => set.is_bundled().then_some(Origin::Bundled),
        };
        let source = origin.map_or("missing", Origin::name);
        let description = origin.map_or("missing", describe);
        rows.push([set.name(), set.file(), description].map(String::from).to_vec());
        entries.push(json!({ "dataset": set.name(), "file": set.file(), "source": source }));
    }
    let mut summary = Summary::default();
    summary.line(format_args!("Data sets, with UCI's files in {}", folder.display()));
    summary.table(&rows);
    summary.key("folder", folder.to_string_lossy());
    summary.key("datasets", entries);
    Ok(summary)
}
