//! Prediction sets that spare no rows for calibration, by carrying out a recipe many times.

use std::str::FromStr;

use super::options::unknown;
use super::rows::Encoded;
use super::{Answer, Lines, Recipe, SetRecipe, SideColumns, TrainingTable};
use crate::conformal::{FullConformal, Guarantee, Regions};
use crate::data::{Encoder, Note, Table};
use crate::error::{Error, PipelineError, Result};
use crate::learn::{Learner, Predictions, Predictor, Progress, Sample};
use crate::linalg::Matrix;
use crate::metric::Pairs;

/// A conformal method that refits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refit {
    /// `full`: a fit for each new row and candidate target.
    Full,
    /// `cv+:K`: a fit for each of so many folds. `cv+` has ten.
    CvPlus(usize),
    /// `jackknife+`: a fit without each training row.
    JackknifePlus,
}

impl FromStr for Refit {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match (word, word.strip_prefix("cv+:").map(str::parse)) {
            ("full", _) => Ok(Self::Full),
            ("jackknife+", _) => Ok(Self::JackknifePlus),
            ("cv+", _) => Ok(Self::CvPlus(10)),
            (_, Some(Ok(folds))) => Ok(Self::CvPlus(folds)),
            _ => Err(unknown("way to refit", word, "full, cv+, cv+:K or jackknife+")),
        }
    }
}

/// What [`Recipe::refit_table`] finds.
#[derive(Debug, Clone)]
pub struct Refitted {
    /// The encoding of the training table, which names the classes.
    pub encoder: Encoder,
    /// What encoding the new rows had to make up for.
    pub notes: Vec<Note>,
    /// The sets, beside the predictions of a fit to all the training rows.
    pub answer: Answer,
    /// The coverage to expect.
    pub guarantee: Guarantee,
}

impl Recipe {
    /// Sets for the rows `x`. Every refit learns the scaling, the cost and the radius again.
    /// The recipe's [`progress`](Self::progress) counts the refits.
    pub fn refit(
        &self,
        refit: Refit,
        how: &SetRecipe,
        training: &Sample,
        x: &Matrix,
    ) -> Result<(Answer, Guarantee)> {
        let refusals = [
            (how.shift.is_some(), "a shift"),
            (how.columns != SideColumns::default(), "groups or shift weights"),
            // They name rows by their places, which differ in every refit.
            (
                matches!(self.pairs, Some(Pairs::Listed(_))) && self.cost_rows.is_none(),
                "listed pairs",
            ),
        ];
        if let Some((_, choice)) = refusals.into_iter().find(|refusal| refusal.0) {
            return Err(PipelineError::NotWithRefits(choice).into());
        }
        let conformal = how.around_model()?.progress(self.progress.clone());
        let learner = Self { progress: Progress::default(), ..self.clone() };
        let folds = match refit {
            Refit::Full => {
                // Most refits of a bare estimator can be skipped.
                return match learner.fixed_estimator(training)? {
                    Some(estimator) => in_full(&conformal.full(&estimator, training)?, x),
                    None => in_full(&conformal.full(&learner, training)?, x),
                };
            }
            Refit::CvPlus(folds) => conformal.cv_plus(&learner, training, folds)?,
            Refit::JackknifePlus => conformal.jackknife_plus(&learner, training)?,
        };
        let predictions = learner.learn(training, None)?.predict(x)?;
        Ok((answer(predictions, folds.predict(x)?), folds.guarantee()))
    }

    /// [`Self::refit`] on tables. The encoding is learned once, from the training table.
    pub fn refit_table(
        &self,
        refit: Refit,
        how: &SetRecipe,
        training: TrainingTable,
        new: Table,
    ) -> Result<Refitted> {
        let Encoded { recipe, encoder, sample, .. } = training.encode(self, None)?;
        let in_new = |fault: Error| fault.in_file("the new rows");
        let (lines, notes) = (Lines::of(&new), encoder.review(&new).map_err(in_new)?);
        let x = encoder.features(new).map_err(in_new)?;
        let refitted = recipe.refit(refit, how, &sample, &x);
        let (answer, guarantee) = refitted.map_err(|fault| lines.explain(&encoder, fault))?;
        Ok(Refitted { encoder, notes, answer, guarantee })
    }
}

fn in_full(full: &FullConformal<impl Learner>, x: &Matrix) -> Result<(Answer, Guarantee)> {
    Ok((answer(full.model().predict(x)?, full.predict(x)?), full.guarantee()))
}

fn answer(predictions: Predictions, regions: Regions) -> Answer {
    Answer { predictions, regions: Some(regions), p_values: None }
}
