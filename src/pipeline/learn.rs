//! Carrying out a recipe on numeric rows.

use std::sync::Arc;
use std::time::Instant;

use super::cost::kept_pairs;
use super::{CostChoice, FittedCost, FlipChoice, Pipeline, RadiusChoice, Recipe};
use crate::cost::{Euclidean, TransportCost};
use crate::data::{Scaler, Scaling};
use crate::error::{CostError, Error, Result};
use crate::learn::{Distinct, Learner, Sample};
use crate::metric::{MetricSdp, Pair, Pairs, Similarity};
use crate::model::Estimator;
use crate::select::{CrossValidation, Curve, Folds, Strata, Trial, rwpi_radius};
use crate::solve::Order;

impl Learner for Recipe {
    type Model = Pipeline;

    /// With a fixed radius, a norm and no scaling, the rows go to the solver as they are.
    fn learn(&self, sample: &Sample, start: Option<&Pipeline>) -> Result<Pipeline> {
        self.learn_from(sample.view(), start)
    }
}

impl Recipe {
    /// [`Learner::learn`] on rows that it may scale in place, or free once they are sorted.
    pub(super) fn learn_from(
        &self,
        mut rows: Sample,
        start: Option<&Pipeline>,
    ) -> Result<Pipeline> {
        let clock = Instant::now();
        let validated = self.radius == RadiusChoice::CrossValidated;
        let distinct = validated.then(|| Distinct::new(&rows)).transpose()?;
        let count = distinct.as_ref().map_or(rows.rows(), |distinct| distinct.rows.len());
        let (steps, mut curve) = (Steps::new(self, &rows, count)?, None);
        if let Some(distinct) = distinct {
            let folds = steps.folds(&rows, distinct)?;
            curve = Some(steps.cross_validate(&rows, &folds)?);
            // Fitting the sorted rows makes the model, like the radius, the same to the bit in
            // whatever order they came.
            rows = folds.distinct().sample(&rows)?;
        }
        let before_scaling = clock.elapsed();
        let (scaler, scaled) = steps.scale(rows)?;
        let clock = Instant::now();
        let cost = steps.final_cost(&scaler, &scaled)?;
        let estimator = steps.estimator(cost.transport(scaler.width())?).solver(self.solver);
        let estimator = match (&curve, self.radius) {
            (Some(curve), _) => estimator.radius(curve.radius).flip_cost(curve.flip_cost),
            (None, RadiusChoice::Fixed(radius)) => estimator.radius(radius),
            (None, _) => estimator.clone().radius(rwpi_radius(&estimator, &scaled, self.seed)?),
        };
        let model = estimator.learn(&scaled, start.map(Pipeline::model))?;
        let fit_seconds = Some((before_scaling + clock.elapsed()).as_secs_f64());
        Ok(Pipeline { scaler, cost, model, curve, fit_seconds })
    }

    /// The estimator that does all that this recipe would, if the rows teach nothing else.
    pub(super) fn fixed_estimator(&self, sample: &Sample) -> Result<Option<Estimator>> {
        let steps = Steps::new(self, sample, sample.rows())?;
        let fixed = steps.scaling == Scaling::None && !steps.cost.is_learned();
        let (RadiusChoice::Fixed(radius), true) = (self.radius, fixed) else { return Ok(None) };
        let (scaler, cost) = self.learn_cost(sample)?;
        let estimator = steps.estimator(cost.transport(scaler.width())?);
        Ok(Some(estimator.solver(self.solver).radius(radius)))
    }

    /// The first two steps alone: the scaling, and the cost on the scaled features.
    pub fn learn_cost(&self, sample: &Sample) -> Result<(Scaler, FittedCost)> {
        let steps = Steps::new(self, sample, sample.rows())?;
        let (scaler, scaled) = steps.scale(sample.view())?;
        let cost = steps.final_cost(&scaler, &scaled)?;
        Ok((scaler, cost))
    }
}

/// A recipe with its defaults settled for one sample, so that every fold takes the same steps.
struct Steps<'a> {
    recipe: &'a Recipe,
    /// Any listed pairs, with an unscaled copy of the rows that they refer to.
    listed: Option<(Sample<'static>, Vec<Pair>)>,
    scaling: Scaling,
    cost: CostChoice,
    condition: Option<f64>,
    order: Option<Order>,
}

impl<'a> Steps<'a> {
    fn new(recipe: &'a Recipe, sample: &Sample, rows: usize) -> Result<Self> {
        recipe.check()?;
        let x = sample.x();
        let (scaling, cost, order) =
            (recipe.scale_for(x), recipe.cost_for(x, rows)?, recipe.order_for(x));
        let condition = recipe.condition_for(sample, &cost);
        let listed = match (&recipe.cost_rows, &recipe.pairs) {
            (None, Some(Pairs::Listed(pairs))) => {
                Some(match kept_pairs(sample, pairs, |_| true)? {
                    Some(kept) => kept,
                    // The program will say which kind is lacking.
                    None => (sample.select(&Vec::from_iter(0..sample.rows()))?, pairs.clone()),
                })
            }
            _ => None,
        };
        Ok(Self { recipe, listed, scaling, cost, condition, order })
    }

    fn estimator(&self, cost: Arc<dyn TransportCost>) -> Estimator {
        let Recipe { loss, flip_cost, intercept, ref progress, .. } = *self.recipe;
        Estimator::with_shared_cost(loss, cost)
            .order(self.order)
            .flip_cost(flip_cost.fixed())
            .intercept(intercept)
            .progress(progress.clone())
    }

    fn scale<'b>(&self, rows: Sample<'b>) -> Result<(Scaler, Sample<'b>)> {
        let scaler = Scaler::fit(self.scaling, &rows)?;
        // The solver finds a NaN by itself, which saves a pass.
        let unscaled = self.scaling == Scaling::None;
        let scaled = if unscaled { rows } else { scaler.transform_sample_in_place(rows)? };
        Ok((scaler, scaled))
    }

    /// The cost for all the rows. If it is learned only by default and nothing can teach it, as
    /// when all targets are equal, it is Euclidean.
    fn final_cost(&self, scaler: &Scaler, scaled: &Sample) -> Result<FittedCost> {
        let pairs = self.recipe.pairs.clone().unwrap_or_default();
        let cost = match (&self.recipe.cost_rows, &self.listed) {
            (Some(rows), _) => self.teach(&scaler.transform_sample(rows)?, pairs),
            (None, Some((rows, kept))) => {
                self.teach(&scaler.transform_sample(rows)?, Pairs::Listed(kept.clone()))
            }
            (None, None) => self.teach(scaled, pairs),
        };
        if self.recipe.cost.is_none() && self.recipe.pairs.is_none() {
            or_euclidean(cost)
        } else {
            cost
        }
    }

    /// The cost for one fold, which sees no held-out row. A fold that is left without pairs of
    /// both kinds has nothing to learn from, and takes the Euclidean cost.
    fn fold_cost(
        &self,
        sample: &Sample,
        scaler: &Scaler,
        training: &Sample,
        trains_on: impl Fn(usize) -> bool,
    ) -> Result<FittedCost> {
        or_euclidean(match (&self.recipe.cost_rows, &self.recipe.pairs) {
            (None, Some(Pairs::Listed(listed))) => match kept_pairs(sample, listed, trains_on)? {
                Some((rows, kept)) => {
                    self.teach(&scaler.transform_sample(&rows)?, Pairs::Listed(kept))
                }
                None => Ok(FittedCost::Euclidean),
            },
            _ => self.final_cost(scaler, training),
        })
    }

    fn teach(&self, teachers: &Sample, pairs: Pairs) -> Result<FittedCost> {
        let classifies = self.recipe.loss.classifies();
        let similarity = if classifies { Similarity::SameClass } else { Similarity::NearTargets };
        let mut sdp = MetricSdp::new().pairs(pairs).similarity(similarity);
        if let Some(condition) = self.condition {
            sdp = sdp.max_condition(condition);
        }
        FittedCost::new(&self.cost, &sdp, teachers)
    }

    fn folds(&self, sample: &Sample, distinct: Distinct) -> Result<Folds> {
        // A problem that has no meaning is refused for that, and not for a fault in some fold.
        let mut probe = self.estimator(Arc::new(Euclidean));
        if self.recipe.flip_cost == FlipChoice::CrossValidated {
            probe = probe.flip_cost(1.0);
        }
        probe.dual(sample.view())?;
        let strata = if self.recipe.loss.classifies() { Strata::Classes } else { Strata::Targets };
        let count = self.recipe.folds_for(distinct.rows.len());
        Folds::deal(distinct, sample, count, strata, self.recipe.seed)
    }

    fn cross_validate(&self, sample: &Sample, folds: &Folds) -> Result<Curve> {
        let mut validation = CrossValidation::new()
            .choose_flip_cost(self.recipe.flip_cost == FlipChoice::CrossValidated)
            .progress(self.recipe.progress.clone());
        if let Some(grid) = self.recipe.grid {
            validation = validation.grid(grid);
        }
        validation.run(folds, |fold| {
            self.recipe.progress.check()?;
            let (scaler, training) = self.scale(folds.training(sample, fold)?)?;
            let cost =
                self.fold_cost(sample, &scaler, &training, |row| folds.trains_on(fold, row))?;
            let held_out = scaler.transform_sample_in_place(folds.held_out(sample, fold)?)?;
            Ok(Trial {
                estimator: self.estimator(cost.for_folds(scaler.width())?),
                training,
                held_out,
            })
        })
    }
}

fn or_euclidean(cost: Result<FittedCost>) -> Result<FittedCost> {
    match cost {
        Err(Error::Cost(CostError::NoDissimilarPair)) => Ok(FittedCost::Euclidean),
        cost => cost,
    }
}
