//! Cross-validation down a falling grid of radii, each fit starting from the one before.

use std::ops::Range;

use super::curve::{Judge, lowest};
use super::prior::Prior;
use super::{Curve, CurvePoint, Folds, Quality};
use crate::error::{Error, PipelineError, ProblemError, Result};
use crate::learn::{Progress, Sample};
use crate::linalg::parallel;
use crate::loss::Loss;
use crate::model::Estimator;

/// The grid's points span this many powers of ten below the top of the path.
const DECADES: f64 = 6.0;
/// A loss that still falls there is followed for this many times as far.
const OVERRUN: f64 = 1.5;
/// Up to this many numbers, all the folds' rows are held at once and fitted on threads.
const HELD_AT_ONCE: usize = 1 << 22;
/// The flip costs to try, in units of the top radius.
const FLIP_COSTS: [f64; 5] = [8.0, 4.0, 2.0, 1.0, 0.5];
const MAX_GRID: usize = 1000;

/// One fold, ready to fit: whatever is learned before the model was learned from `training` alone.
#[derive(Debug, Clone)]
pub struct Trial {
    /// The loss, cost and order. Its radius is not used.
    pub estimator: Estimator,
    /// The rows to fit.
    pub training: Sample<'static>,
    /// The rows to score, in the same features.
    pub held_out: Sample<'static>,
}

/// Chooses the radius, and on request the flip cost, by the loss on held-out rows.
///
/// The logistic and squared losses also have a prior on the radius, which steadies the choice
/// when the rows are few.
///
/// ```
/// use ndarray::Array2;
/// use wdro::select::{CrossValidation, Folds, Strata, Trial};
/// use wdro::{Estimator, Euclidean, Sample};
///
/// let x = Array2::from_shape_fn((40, 2), |(i, j)| ((i * i + 7 * j) as f64).sin());
/// let y = x.column(0).mapv(|value| f64::from(value > 0.0));
/// let sample = Sample::new(&x, &y)?;
///
/// let folds = Folds::new(&sample, 5, Strata::Classes, 0)?;
/// let curve = CrossValidation::new().run(&folds, |fold| {
///     let (training, held_out) = (folds.training(&sample, fold)?, folds.held_out(&sample, fold)?);
///     Ok(Trial { estimator: Estimator::logistic(Euclidean), training, held_out })
/// })?;
/// let model = Estimator::logistic(Euclidean).radius(curve.radius).fit(&x, &y)?;
/// # Ok::<(), wdro::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct CrossValidation {
    grid: usize,
    choose_flip_cost: bool,
    progress: Progress,
}

impl Default for CrossValidation {
    fn default() -> Self {
        Self { grid: 25, choose_flip_cost: false, progress: Progress::default() }
    }
}

impl CrossValidation {
    /// Four radii to each power of ten.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many radii lie between the top of the path and a millionth of it. The descent ends
    /// sooner if the loss turns up or levels off, and goes on if it still falls.
    pub fn grid(self, grid: usize) -> Self {
        Self { grid, ..self }
    }

    /// Whether to choose the flip cost too, among a few multiples of the top radius and none.
    pub fn choose_flip_cost(self, choose_flip_cost: bool) -> Self {
        Self { choose_flip_cost, ..self }
    }

    /// Counts the fits, and lets another thread cancel them.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Cross-validates what `prepare` makes of each fold. It may be asked for a fold more than once.
    pub fn run(
        &self,
        folds: &Folds,
        prepare: impl Fn(usize) -> Result<Trial> + Sync,
    ) -> Result<Curve> {
        if !(2..=MAX_GRID).contains(&self.grid) {
            return Err(PipelineError::GridSize { found: self.grid, limit: MAX_GRID }.into());
        }
        let curves = 1 + if self.choose_flip_cost { FLIP_COSTS.len() } else { 0 };
        self.progress.plan(curves * folds.count() * self.grid);
        parallel::enter(folds.size() * folds.count() * self.grid, || {
            let (mut best, mut least) = Descent::new(self, folds, &prepare).run()?;
            let top = best.points[0].radius;
            // Flips must earn their place by a nat.
            least -= 1.0;
            for multiple in &FLIP_COSTS[..curves - 1] {
                let with_flips = |fold| {
                    let trial = prepare(fold)?;
                    Ok(Trial { estimator: trial.estimator.flip_cost(multiple * top), ..trial })
                };
                let (curve, surprise) = Descent::new(self, folds, &with_flips).run()?;
                if surprise < least {
                    (best, least) = (curve, surprise);
                }
            }
            Ok(best)
        })
    }
}

/// The making of one curve.
struct Descent<'a> {
    settings: &'a CrossValidation,
    folds: &'a Folds,
    prepare: &'a (dyn Fn(usize) -> Result<Trial> + Sync),
    /// The first radius and any prior, once a fold has told them.
    top: Option<f64>,
    prior: Option<Prior>,
    /// The loss and the flip cost, once a fit has told them.
    loss: Loss,
    flip_cost: Option<f64>,
    /// For each fold and radius so far, the weight of the held-out rows and the quality on them.
    scores: Vec<Vec<(f64, Quality)>>,
    /// How many radii there can be.
    limit: usize,
}

impl<'a> Descent<'a> {
    fn new(
        settings: &'a CrossValidation,
        folds: &'a Folds,
        prepare: &'a (dyn Fn(usize) -> Result<Trial> + Sync),
    ) -> Self {
        Self {
            settings,
            folds,
            prepare,
            top: None,
            prior: None,
            loss: Loss::default(),
            flip_cost: None,
            scores: vec![Vec::new(); folds.count()],
            limit: 1 + ((settings.grid - 1) as f64 * OVERRUN) as usize,
        }
    }

    /// The curve, and the surprise at its lowest point.
    ///
    /// Small folds descend side by side. Of large ones only one is in memory at a time: the first
    /// finds how deep to go, and all go deeper if together they disagree with it.
    fn run(mut self) -> Result<(Curve, f64)> {
        let count = self.folds.count();
        let together = if self.folds.size() * count <= HELD_AT_ONCE { count } else { 1 };
        self.descend(0..together, None)?;
        let mut depth = self.scores[0].len();
        loop {
            for group in parallel::ranges(0..count, together) {
                self.descend(group, Some(depth))?;
            }
            if depth >= self.limit || self.has_ended(0..count) {
                break;
            }
            depth += self.decade();
        }
        let unused = self.scores.iter().map(|fold| self.settings.grid.saturating_sub(fold.len()));
        self.settings.progress.advance(unused.sum())?;
        let (points, judge) = (self.points(0..count), self.judge(0..count));
        let radius = judge.radius(&points, self.prior);
        let least = judge.surprise(&points[lowest(&points)]);
        Ok((Curve { points, folds: count, radius, flip_cost: self.flip_cost }, least))
    }

    /// Takes a group of folds down to `depth` radii, or else until their own curve ends.
    fn descend(&mut self, group: Range<usize>, depth: Option<usize>) -> Result<()> {
        let steps = self.scores[group.start].len()..depth.unwrap_or(self.limit).min(self.limit);
        if steps.is_empty() {
            return Ok(());
        }
        let progress = &self.settings.progress;
        let trials = all(parallel::map(group.clone(), self.prepare))?;
        let mut paths = all(parallel::map(&trials, |trial| {
            let estimator = trial.estimator.clone().sketch();
            estimator.progress(progress.clone()).path(&trial.training)
        }))?;
        if self.top.is_none() {
            let tops = all(paths.iter().map(|path| path.top_radius()).collect())?;
            // Features that say nothing have a top of zero, and every radius suits them.
            self.top = tops.into_iter().reduce(f64::max).filter(|&top| top > 0.0).or(Some(1.0));
            self.prior = Prior::new(&trials, self.folds.draws())?;
        }
        for step in steps {
            let radius = self.radius(step);
            let fits = all(parallel::map(paths.iter_mut().zip(&trials), |(path, trial)| {
                let model = path.fit(radius)?;
                Ok((Quality::of(&model, &trial.held_out)?, model.loss(), model.ball().flip_cost))
            }));
            let fits = match fits {
                // Past its lowest point, the curve can do without a radius that is out of reach.
                Err(Error::Problem(ProblemError::Unconverged { .. }))
                    if lowest(&self.points(0..group.end)) + 1 < step =>
                {
                    self.limit = step;
                    return Ok(());
                }
                fits => fits?,
            };
            for ((fold, trial), fit) in group.clone().zip(&trials).zip(fits) {
                self.scores[fold].push((trial.held_out.total_weight(), fit.0));
                (self.loss, self.flip_cost) = (fit.1, fit.2);
            }
            progress.advance(if step < self.settings.grid { group.len() } else { 0 })?;
            if depth.is_none() && self.has_ended(group.clone()) {
                break;
            }
        }
        Ok(())
    }

    fn radius(&self, step: usize) -> f64 {
        let decades = DECADES * step as f64 / (self.settings.grid - 1) as f64;
        self.top.unwrap_or(1.0) * 0.1_f64.powf(decades)
    }

    /// The steps that divide the radius by ten, or a little more.
    fn decade(&self) -> usize {
        ((self.settings.grid - 1) as f64 / DECADES).ceil() as usize
    }

    /// The curve of a group of folds, as far as all of them have come.
    fn points(&self, group: Range<usize>) -> Vec<CurvePoint> {
        let scores = &self.scores[group];
        let depth = scores.iter().map(Vec::len).min().unwrap_or(0);
        let at = |step: usize| scores.iter().map(|fold| fold[step]).collect();
        (0..depth).map(|step| CurvePoint::new(self.radius(step), at(step))).collect()
    }

    fn judge(&self, group: Range<usize>) -> Judge {
        let share = group.len() as f64 / self.folds.count() as f64;
        Judge { loss: self.loss, draws: share * self.folds.draws() }
    }

    fn has_ended(&self, group: Range<usize>) -> bool {
        self.judge(group.clone()).has_ended(&self.points(group), self.decade())
    }
}

/// The values, or the first error in the order of the folds.
fn all<T>(results: Vec<Result<T>>) -> Result<Vec<T>> {
    results.into_iter().collect()
}
