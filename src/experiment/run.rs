//! Fitting every method on every split, and scoring the fits.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::scores::Score;
use super::{Dataset, Method, Scores, unpenalised};
use crate::data::{Scaler, Scaling};
use crate::error::{Error, ExperimentError, Result};
use crate::learn::{Learner, Progress, Sample};
use crate::linalg::parallel;
use crate::model::LinearModel;
use crate::select::Quality;

const MAX_REPEATS: usize = 100_000;
/// So many features of test rows stay in the cache while every model reads them.
const BLOCK_ENTRIES: usize = 1 << 15;

/// Which methods to run, and on how many splits. Every method gets the same splits.
#[derive(Debug, Clone)]
pub struct Experiment {
    /// The methods; all by default.
    pub methods: Vec<Method>,
    /// The number of splits; 200 by default.
    pub repeats: usize,
    /// The seed of the splits; 0 by default. The scores do not depend on the number of threads.
    pub seed: u64,
    /// The scaling of all methods but the two default ones; z-scores by default.
    pub scaling: Scaling,
    /// Counts the splits, and lets another thread cancel the work.
    pub progress: Progress,
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            methods: Method::ALL.to_vec(),
            repeats: 200,
            seed: 0,
            scaling: Scaling::Standard,
            progress: Progress::default(),
        }
    }
}

struct Fit {
    scaler: Scaler,
    model: LinearModel,
}

impl Experiment {
    /// Runs the experiment. One fit that fails makes it fail, so no mean leaves a split out.
    pub fn run(&self, dataset: &Dataset) -> Result<Scores> {
        if !(1..=MAX_REPEATS).contains(&self.repeats) {
            return Err(ExperimentError::Repeats { found: self.repeats, limit: MAX_REPEATS }.into());
        }
        let mut methods = self.methods.clone();
        methods.sort_unstable();
        methods.dedup();
        self.progress.plan(self.repeats);
        // Only splits after a failure are skipped, so the first failure is always the one told.
        let first_failure = AtomicUsize::new(usize::MAX);
        let splits = parallel::map(0..self.repeats, |split| {
            if split > first_failure.load(Relaxed) {
                return Err(Error::Cancelled);
            }
            let scores = self.run_split(dataset, &methods, split);
            scores.inspect_err(|_| _ = first_failure.fetch_min(split, Relaxed))
        });
        Ok(Scores { methods, splits: splits.into_iter().collect::<Result<_>>()? })
    }

    fn run_split(&self, dataset: &Dataset, methods: &[Method], split: usize) -> Result<Vec<Score>> {
        let (training_rows, test_rows) = dataset.split(self.seed, split)?;
        let training = dataset.sample.select(&training_rows)?;
        let fit = |&method: &Method| {
            self.progress.check()?;
            self.fit(method, &training).map_err(|cause| {
                let (dataset, method, cause) = (dataset.name.clone(), method.name(), cause.into());
                ExperimentError::Fit { dataset, method, split, seed: self.seed, cause }.into()
            })
        };
        let fits = methods.iter().map(fit).collect::<Result<Vec<Fit>>>()?;
        let on_training = evaluate(&fits, &dataset.sample, &training_rows)?;
        let on_test = evaluate(&fits, &dataset.sample, &test_rows)?;
        self.progress.advance(1)?;
        Ok(on_training.iter().zip(on_test).map(|(train, test)| [train.0, test.0, test.1]).collect())
    }

    fn fit(&self, method: Method, training: &Sample) -> Result<Fit> {
        let Some(recipe) = method.recipe(self.scaling) else {
            let scaler = Scaler::fit(self.scaling, training)?;
            return Ok(Fit {
                model: unpenalised::fit(&scaler.transform_sample(training)?)?,
                scaler,
            });
        };
        let pipeline = recipe.learn(training, None)?;
        Ok(Fit { scaler: pipeline.scaler().clone(), model: pipeline.model().clone() })
    }
}

/// The loss and accuracy of each fit on some rows. A block of rows is fetched once, and scaled
/// once for each run of fits that share a scaler.
fn evaluate(fits: &[Fit], sample: &Sample, rows: &[usize]) -> Result<Vec<(f64, f64)>> {
    let block_rows = (BLOCK_ENTRIES * sample.rows() / sample.x().entries().max(1)).max(1);
    let (mut sums, mut total) = (vec![(0.0, 0.0); fits.len()], 0.0);
    for block in rows.chunks(block_rows) {
        let block = sample.select(block)?;
        let (weight, mut sums) = (block.total_weight(), sums.iter_mut());
        for alike in fits.chunk_by(|a, b| a.scaler == b.scaler) {
            let scaled = alike[0].scaler.transform_sample(&block)?;
            for (fit, sum) in alike.iter().zip(&mut sums) {
                let Quality { loss, accuracy, .. } = Quality::of(&fit.model, &scaled)?;
                *sum = (sum.0 + weight * loss, sum.1 + weight * accuracy.unwrap_or(f64::NAN));
            }
        }
        total += weight;
    }
    Ok(sums.into_iter().map(|sum| (sum.0 / total, sum.1 / total)).collect())
}
