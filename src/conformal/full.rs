//! Full conformal prediction: a target conforms if, after a refit with it, it scores like the rest.

use std::any::Any;
use std::cmp::Ordering;

use super::class_score::Purpose;
use super::forecast::predict;
use super::screen::Screen;
use super::{Conformal, Forecast, Guarantee, Interval, Method, Regions, Sets, order};
use crate::error::Result;
use crate::learn::{Learner, Sample};
use crate::linalg::{Matrix, Row, parallel};
use crate::model::{Estimator, LinearModel};

/// An end of an interval is found to this share of its distance from the prediction.
const PRECISION: f64 = 1e-4;
/// An interval that reaches this many times past the first guess is taken for unbounded.
const FARTHEST: f64 = 1e6;

/// A learner with its rows, ready to refit for each new row and candidate target.
///
/// The guarantee needs a fit that depends on the set of rows alone. Every refit gets its rows
/// sorted, the new one in its place, so any deterministic learner will do. Whatever is learned
/// from the rows, such as scaling, cost or radius, must be learned inside the learner.
pub struct FullConformal<'a, L: Learner> {
    settings: Conformal,
    learner: &'a L,
    /// Sorted by features and then by target.
    sample: Sample<'static>,
    model: L::Model,
    method: Method,
    classes: Vec<f64>,
    /// The threshold of the scores under `model`, near which every refit's will lie.
    guess: f64,
    screen: Option<Screen>,
}

impl Conformal {
    /// Full conformal prediction with all of `sample`. Regression is by residuals.
    pub fn full<'a, L: Learner + 'static>(
        &self,
        learner: &'a L,
        sample: &Sample,
    ) -> Result<FullConformal<'a, L>> {
        let (x, y) = (sample.x(), sample.y());
        x.check_finite()?;
        let mut rows: Vec<usize> = (0..y.len()).filter(|&row| sample.weight(row) > 0.0).collect();
        rows.sort_by(|&a, &b| {
            let by_weight = sample.weight(a).total_cmp(&sample.weight(b));
            compare((x.row(a), y[a]), (x.row(b), y[b])).then(by_weight)
        });
        let sample = sample.select(&rows)?;
        let model = learner.learn(&sample, None)?;
        let predictions = predict(&model, sample.x())?;
        let forecast = Forecast::from(&predictions).counts(sample.weights());
        let method = self.method_for(&forecast, "full conformal prediction")?;
        let guess = self.parts(&forecast, sample.y())?.strata[0].threshold.value();
        let (settings, classes) = (self.clone(), forecast.labels().to_vec());
        // Of a black box nothing can be proved, but of our own estimator it can.
        let own = (learner as &dyn Any).downcast_ref::<Estimator>();
        let screen = match own.zip((&model as &dyn Any).downcast_ref::<LinearModel>()) {
            Some((own, fitted)) if matches!(method, Method::Lac | Method::Margin) => {
                Screen::new(own, fitted, &sample, self.alpha)?
            }
            _ => None,
        };
        Ok(FullConformal { settings, learner, sample, model, method, classes, guess, screen })
    }
}

impl<L: Learner> FullConformal<'_, L> {
    /// The model of the rows alone.
    pub fn model(&self) -> &L::Model {
        &self.model
    }

    /// The coverage to expect.
    pub fn guarantee(&self) -> Guarantee {
        let split = Guarantee::split(self.settings.alpha, self.sample.total_weight() as usize);
        let upper = if self.method.is_tight() { split.upper } else { 1.0 };
        Guarantee { upper, law: None, ..split }
    }

    /// The set or interval of each row, on threads.
    ///
    /// An interval's ends are found by root-finding outwards from the prediction, and rounded
    /// outwards. That takes the conforming targets to be one interval, as they are unless the new
    /// row has the leverage to bend the fit at will.
    pub fn predict(&self, x: &Matrix) -> Result<Regions> {
        let predictions = predict(&self.model, x)?;
        Forecast::from(&predictions).check(&self.method)?;
        x.check_width(self.sample.x().columns())?;
        // The rows of one matrix are all dense or all sparse.
        let (known, new) = match self.sample.x().is_sparse() == x.is_sparse() {
            true => (self.sample.x().view(), x.view()),
            false => (self.sample.x().to_array()?.into(), x.to_array()?.into()),
        };
        let (centres, progress) = (predictions.point(), &self.settings.progress);
        let everything = self.settings.alpha.spare(self.sample.total_weight()) < 0.0;
        progress.plan(x.rows());
        let refits = |row: usize| Refits { full: self, known: &known, new: new.row(row), x: None };
        if self.classes.is_empty() {
            let interval = |row: usize| {
                let found = match everything {
                    true => Interval::EVERYTHING,
                    false => refits(row).interval(centres[row])?,
                };
                progress.advance(1).map(|()| found)
            };
            let intervals = parallel::map(0..x.rows(), interval).into_iter();
            return intervals.collect::<Result<_>>().map(Regions::Intervals);
        }
        let (width, mut members) = (self.classes.len(), vec![true; x.rows() * self.classes.len()]);
        let set = |(row, members): (usize, &mut [bool])| {
            let mut refits = refits(row);
            for (class, member) in members.iter_mut().enumerate().filter(|_| !everything) {
                let screen = self.screen.as_ref();
                *member = match screen.and_then(|screen| screen.decide(x.row(row), class == 1)) {
                    Some(conforms) => conforms,
                    None => refits.excess(self.classes[class], &self.model)?.0 <= 0.0,
                };
            }
            progress.advance(1)
        };
        parallel::map(members.chunks_mut(width).enumerate(), set)
            .into_iter()
            .collect::<Result<()>>()?;
        Ok(Regions::Sets(Sets::new(&self.classes, members)))
    }
}

/// The refits for one new row.
struct Refits<'a, L: Learner> {
    full: &'a FullConformal<'a, L>,
    known: &'a Matrix<'a>,
    new: Row<'a>,
    /// The known rows with the new one among them, once a refit has needed them.
    x: Option<Matrix<'static>>,
}

impl<L: Learner> Refits<'_, L> {
    /// Refits with `target`, and returns how far its score lies above the others' threshold.
    fn excess(&mut self, target: f64, start: &L::Model) -> Result<(f64, L::Model)> {
        let FullConformal { settings, learner, sample, method, .. } = self.full;
        settings.progress.check()?;
        let (known, new, rows) = (self.known, self.new, sample.rows());
        let precedes = |&i: &usize| compare((known.row(i), sample.y()[i]), (new, target)).is_lt();
        let place = Vec::from_iter(0..rows).partition_point(precedes);
        // The target moves the row only among rows with the same features.
        let x = self.x.get_or_insert_with(|| {
            known.collect(known.iter().take(place).chain([new]).chain(known.iter().skip(place)))
        });
        let with = |all: &[f64], own: f64| [&all[..place], &[own], &all[place..]].concat().into();
        let weights = sample.weights().map(|weights| with(weights, 1.0));
        let joined = Sample::from_parts(x.view(), with(sample.y(), target), weights)?;

        let model = learner.learn(&joined, Some(start))?;
        let predictions = predict(&model, x)?;
        let forecast = Forecast::from(&predictions);
        let mut scores = method.scores(&forecast, joined.y(), Purpose::Calibrate)?;
        let mut own = scores.remove(place);
        if !method.is_tight() {
            own = method.scores(&forecast, joined.y(), Purpose::Predict)?[place];
        }
        let threshold = match sample.weights() {
            None => order::nth(&scores, settings.alpha.rank(rows) - 1),
            Some(weights) => {
                let mut pairs: Vec<_> = scores.into_iter().zip(weights.iter().copied()).collect();
                order::upper_quantile(&mut pairs, settings.alpha.spare(sample.total_weight()))
            }
        };
        Ok((own - threshold, model))
    }

    fn interval(&mut self, centre: f64) -> Result<Interval> {
        let lower = self.reach(centre, -1.0, self.full.guess)?;
        // The two ends lie about equally far.
        let upper =
            self.reach(centre, 1.0, if lower.is_finite() { lower } else { self.full.guess })?;
        Ok(Interval::new(centre - lower, centre + upper))
    }

    /// How far from `centre`, in the direction `sign`, the targets stop conforming.
    fn reach(&mut self, centre: f64, sign: f64, guess: f64) -> Result<f64> {
        // An exact fit has no residual to give a scale, so the targets give it.
        let largest = self.full.sample.y().iter().fold(centre.abs(), |top, y| top.max(y.abs()));
        let scale = if largest > 0.0 { largest } else { 1.0 };
        let first = guess.max(1e-9 * scale);
        // At the prediction itself the refit hardly moves, so its excess needs no refit.
        let (mut inside, mut outside, mut before) = (0.0, f64::INFINITY, (0.0, -first));
        let (mut at, mut start) = (first, None);
        for step in 0.. {
            let from = start.as_ref().unwrap_or(&self.full.model);
            let (excess, model) = self.excess(centre + sign * at, from)?;
            *(if excess <= 0.0 { &mut inside } else { &mut outside }) = at;
            let tolerance = PRECISION * inside.max(first);
            if outside - inside <= tolerance || inside > FARTHEST * first.max(1e-3 * scale) {
                break;
            }
            // The secant, aimed a little past the root so that the bracket closes from both sides.
            let root = at - excess * (at - before.0) / (excess - before.1);
            let aim = root + if excess <= 0.0 { 0.45 } else { -0.45 } * tolerance;
            let trusted =
                inside < aim && aim < outside.min(8.0 * at) && (step < 6 || step % 2 == 1);
            let fallback = if outside.is_finite() { inside.midpoint(outside) } else { 8.0 * at };
            (before, start) = ((at, excess), Some(model));
            at = if trusted { aim } else { fallback };
        }
        Ok(outside)
    }
}

/// An order on labelled rows that does not depend on how they are stored.
fn compare((a, a_target): (Row, f64), (b, b_target): (Row, f64)) -> Ordering {
    let keys = |row| {
        Row::entries(row).filter(|entry| entry.1 != 0.0).map(|(j, value)| (j, value.to_bits()))
    };
    keys(a).cmp(keys(b)).then(a_target.total_cmp(&b_target))
}
