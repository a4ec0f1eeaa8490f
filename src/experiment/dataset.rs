//! Rows of two classes, and their random splits.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::Benchmark;
use crate::error::{ExperimentError, Result};
use crate::learn::Sample;

/// Training rows with fewer than this of a class are drawn again.
const LEAST_OF_A_CLASS: usize = 3;
const MAX_DRAWS: usize = 10_000;
const DEFAULT_TRAINING_ROWS: usize = 100;

/// Where a benchmark's rows came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The crate's copy, which has the same numbers as the published file.
    Bundled,
    /// A file with the published hash.
    Published,
    /// A file with another hash.
    Altered,
}

impl Origin {
    /// Its word in a record.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bundled => "bundled",
            Self::Published => "published",
            Self::Altered => "altered",
        }
    }
}

/// Rows of two classes, and the sizes at which to split them.
#[derive(Debug, Clone)]
pub struct Dataset {
    pub(super) name: String,
    pub(super) sample: Sample<'static>,
    pub(super) training_rows: usize,
    pub(super) test_rows: usize,
    pub(super) source: Option<(Benchmark, Origin)>,
}

impl Dataset {
    /// By default a split trains on 100 rows, or on half if that is fewer, and tests on the rest.
    /// Rows without weight take no part.
    pub fn new(
        name: impl Into<String>,
        sample: Sample<'static>,
        training_rows: Option<usize>,
        test_rows: Option<usize>,
    ) -> Result<Self> {
        sample.x().check_finite()?;
        let classes = sample.classes().len();
        if classes != 2 {
            return Err(ExperimentError::ClassCount(classes).into());
        }
        let rows = with_weight(&sample).len();
        let training = training_rows.unwrap_or(DEFAULT_TRAINING_ROWS.min(rows / 2));
        let (rest, least) = (rows.saturating_sub(training), 2 * LEAST_OF_A_CLASS);
        let test = test_rows.unwrap_or(rest);
        if training < least || !(1..=rest).contains(&test) {
            return Err(ExperimentError::SplitSize { rows, training, test, least }.into());
        }
        let name = name.into();
        Ok(Self { name, sample, training_rows: training, test_rows: test, source: None })
    }

    /// Its name in the table.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All the rows.
    pub fn sample(&self) -> &Sample<'static> {
        &self.sample
    }

    /// How many rows a split trains on.
    pub fn training_rows(&self) -> usize {
        self.training_rows
    }

    /// How many rows a split tests on.
    pub fn test_rows(&self) -> usize {
        self.test_rows
    }

    /// Which of the paper's sets it is, if any, and where its rows came from.
    pub fn source(&self) -> Option<(Benchmark, Origin)> {
        self.source
    }

    /// The training rows and the test rows of split number `index`, each in rising order.
    pub fn split(&self, seed: u64, index: usize) -> Result<(Vec<usize>, Vec<usize>)> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(index as u64);
        let (y, mut rows) = (self.sample.y(), with_weight(&self.sample));
        let (training, least) = (self.training_rows, LEAST_OF_A_CLASS);
        for _ in 0..MAX_DRAWS {
            let (drawn, rest) = rows.partial_shuffle(&mut rng, training);
            let alike = drawn.iter().filter(|&&row| y[row] == y[drawn[0]]).count();
            if alike.min(training - alike) >= least {
                // Few rows are left out of a large test set, so those are the ones to draw.
                let (_, test) = rest.partial_shuffle(&mut rng, rest.len() - self.test_rows);
                return Ok((rising(drawn, y.len()), rising(test, y.len())));
            }
        }
        Err(ExperimentError::RareClass { training, least }.into())
    }
}

fn with_weight(sample: &Sample) -> Vec<usize> {
    (0..sample.rows()).filter(|&row| sample.weight(row) > 0.0).collect()
}

/// Distinct `rows` below `count`, sorted in linear time.
fn rising(rows: &[usize], count: usize) -> Vec<usize> {
    let mut chosen = vec![false; count];
    rows.iter().for_each(|&row| chosen[row] = true);
    (0..count).filter(|&row| chosen[row]).collect()
}
