//! CV+ and jackknife+: every row both trains and calibrates, at the price of a weaker guarantee.
//!
//! Each held-out score is compared with the new row's score under the same fold's model. No
//! table of training rows by new rows is ever formed.

use super::class_score::Purpose;
use super::forecast::predict;
use super::{
    Alpha, Conformal, Forecast, Guarantee, Interval, Method, Regions, Sets, Threshold, order,
};
use crate::error::{ConformalError, Result};
use crate::learn::{Learner, Predictions, Predictor, Progress, Sample, class_index};
use crate::linalg::{Matrix, parallel};
use crate::select::{Folds, Strata};

/// The most predictions that are held at once.
const BLOCK_NUMBERS: usize = 1 << 20;

/// A model for each fold, with the scores of the rows that it did not see.
#[derive(Debug, Clone)]
pub struct CrossConformal<M> {
    alpha: Alpha,
    method: Method,
    classes: Vec<f64>,
    models: Vec<M>,
    /// Every held-out score with its weight and its fold, in rising order of score.
    scores: Vec<(f64, f64, usize)>,
    progress: Progress,
}

impl Conformal {
    /// CV+ with this many folds. The learner must treat its rows alike whatever their order.
    pub fn cv_plus<L: Learner>(
        &self,
        learner: &L,
        sample: &Sample,
        folds: usize,
    ) -> Result<CrossConformal<L::Model>> {
        // The guarantee is for a plain random partition.
        let folds = Folds::new(sample, folds, Strata::None, self.seed)?;
        self.progress.plan(folds.count());
        let whole = learner.learn(sample, None)?;
        let probe = predict(&whole, &sample.x().select(&[0]))?;
        let method = self.method_for(&Forecast::from(&probe), "CV+ or jackknife+")?;
        let classes = Forecast::from(&probe).labels().to_vec();
        let fit = |fold: usize| {
            self.progress.check()?;
            let model = learner.learn(&folds.training(sample, fold)?, Some(&whole))?;
            let held = folds.held_out(sample, fold)?;
            let predictions = with_classes(predict(&model, held.x())?, &classes)?;
            let scores = method.scores(&(&predictions).into(), held.y(), Purpose::Calibrate)?;
            let weighted = (0..held.rows()).map(|row| (scores[row], held.weight(row), fold));
            self.progress.advance(1)?;
            Ok((model, weighted.collect::<Vec<_>>()))
        };
        let (models, scores): (Vec<_>, Vec<_>) =
            parallel::map(0..folds.count(), fit).into_iter().collect::<Result<_>>()?;
        let mut scores = scores.concat();
        scores.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (alpha, progress) = (self.alpha, self.progress.clone());
        Ok(CrossConformal { alpha, method, classes, models, scores, progress })
    }

    /// Jackknife+: [`Self::cv_plus`] with a fold for each row.
    pub fn jackknife_plus<L: Learner>(
        &self,
        learner: &L,
        sample: &Sample,
    ) -> Result<CrossConformal<L::Model>> {
        self.cv_plus(learner, sample, sample.rows().max(2))
    }
}

impl<M: Predictor> CrossConformal<M> {
    /// The set or interval of each row.
    pub fn predict(&self, x: &Matrix) -> Result<Regions> {
        if self.classes.is_empty() {
            self.intervals(x).map(Regions::Intervals)
        } else {
            self.sets(x).map(Regions::Sets)
        }
    }

    /// At least 1 − 2α, less a little where a fold has several rows (Barber, Candès, Ramdas and
    /// Tibshirani, 2021). With a stable learner the coverage is close to 1 − α.
    pub fn guarantee(&self) -> Guarantee {
        let (rows, folds) = (self.rows(), self.models.len() as f64);
        let few = 2.0 * (1.0 - folds.recip()) / (rows / folds + 1.0);
        let many = (1.0 - folds / rows) / (folds + 1.0);
        Guarantee::at_least(1.0 - 2.0 * self.alpha.value() - few.min(many).max(0.0))
    }

    fn rows(&self) -> f64 {
        self.scores.iter().map(|score| score.1).sum()
    }

    /// A class is out once too much weight has scored below it, each row under its own model.
    fn sets(&self, x: &Matrix) -> Result<Sets> {
        let (width, spare) = (self.classes.len(), self.alpha.spare(self.rows()));
        let mut folds = vec![(Vec::new(), Vec::new()); self.models.len()];
        for &(score, weight, fold) in &self.scores {
            folds[fold].0.push(score);
            folds[fold].1.push(weight);
        }
        let mut as_high = vec![0.0; x.rows() * width];
        for (model, (scores, weights)) in self.models.iter().zip(folds) {
            self.progress.check()?;
            let held = Threshold::of(self.alpha, scores, Some(&weights));
            let (held, predictions) = (held.sorted(), self.fold_predictions(model, x)?);
            let add = |_, scores: &[f64], totals: &mut [f64]| {
                totals.iter_mut().zip(scores).for_each(|(sum, &s)| *sum += held.weight_from(s));
            };
            let out = (&mut as_high[..], width);
            self.method.map_class_scores(&(&predictions).into(), Purpose::Predict, out, add)?;
        }
        Ok(Sets::new(&self.classes, as_high.into_iter().map(|weight| weight > spare).collect()))
    }

    fn intervals(&self, x: &Matrix) -> Result<Vec<Interval>> {
        let mut pairs: Vec<(f64, f64)> = self.scores.iter().map(|s| (s.0, s.1)).collect();
        let tails = order::tails(&pairs);
        let spare = self.alpha.spare(tails[0]);
        let pivot = order::upper_quantile(&mut pairs, spare);
        let folds = self.models.len();
        let block = |rows: std::ops::Range<usize>| {
            self.progress.check()?;
            let (x, mut centres) = (x.select(&Vec::from_iter(rows.clone())), Vec::new());
            centres.resize(rows.len() * folds, 0.0);
            for (fold, model) in self.models.iter().enumerate() {
                let values = self.fold_predictions(model, &x)?.point();
                values.iter().enumerate().for_each(|(i, &value)| centres[i * folds + fold] = value);
            }
            let mut window = Vec::new();
            let interval = |centres: &[f64]| {
                let mut end =
                    |sign| sign * self.end(centres, sign, pivot, &tails, spare, &mut window);
                Interval::new(end(-1.0), end(1.0))
            };
            Ok(centres.chunks(folds).map(interval).collect::<Vec<_>>())
        };
        // A fault names its row, so it must be found among all the rows and not in a block.
        self.fold_predictions(&self.models[0], x)?;
        let blocks = parallel::ranges(0..x.rows(), (BLOCK_NUMBERS / folds).clamp(1, 1024));
        Ok(parallel::map(blocks, block).into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// The upper quantile of sign·centre + residual over the held-out rows. It lies within the
    /// centres' range of `pivot`, the residuals' own quantile, so only residuals that near it count.
    fn end(
        &self,
        centres: &[f64],
        sign: f64,
        pivot: f64,
        tails: &[f64],
        spare: f64,
        window: &mut Vec<(f64, f64)>,
    ) -> f64 {
        let signed = centres.iter().map(|centre| sign * centre);
        let (least, most) = signed.fold((f64::MAX, f64::MIN), |(a, b), c| (a.min(c), b.max(c)));
        let first = self.scores.partition_point(|score| most + score.0 < least + pivot);
        let last = self.scores.partition_point(|score| least + score.0 <= most + pivot);
        window.clear();
        let near = self.scores[first..last].iter();
        window.extend(near.map(|&(score, weight, fold)| (sign * centres[fold] + score, weight)));
        order::upper_quantile(window, spare - tails[last])
    }

    fn fold_predictions(&self, model: &M, x: &Matrix) -> Result<Predictions> {
        let predictions = with_classes(predict(model, x)?, &self.classes)?;
        Forecast::from(&predictions).check(&self.method)?;
        Ok(predictions)
    }
}

/// The same predictions over all `classes`: a fold that missed one gives it no probability.
fn with_classes(predictions: Predictions, classes: &[f64]) -> Result<Predictions> {
    let Predictions::Classes { labels, probabilities } = &predictions else {
        return Ok(predictions);
    };
    if labels == classes {
        return Ok(predictions);
    }
    let mut all = ndarray::Array2::zeros((probabilities.nrows(), classes.len()));
    for (&label, column) in labels.iter().zip(probabilities.columns()) {
        let other =
            || ConformalError::OtherClasses { expected: classes.into(), found: labels.clone() };
        all.column_mut(class_index(classes, label).ok_or_else(other)?).assign(&column);
    }
    Ok(Predictions::Classes { labels: classes.to_vec(), probabilities: all })
}
