//! Every choice behind `wdro fit`, its default, and which choices go together.

use std::sync::Arc;

use super::{CostChoice, FlipChoice, RadiusChoice};
use crate::data::Scaling;
use crate::error::{PipelineError, ProblemError, Result};
use crate::learn::{Progress, Sample};
use crate::linalg::Matrix;
use crate::loss::Loss;
use crate::metric::{MetricSdp, Pairs};
use crate::solve::{Order, Solver};

/// Sparse rows wider than this have many features that hardly occur. Scaling would inflate
/// those, and no cost can be learned for them.
const WIDE_SPARSE: usize = 4096;
/// The largest side of the SDP, and the most cells of wide rows, at which learning the cost again
/// in every fold takes no longer than the fits do.
const QUICK_SIDE: usize = 512;
const QUICK_CELLS: usize = 1 << 24;
/// Two classes have one dear direction, which a few rows can find, and which then pays well for
/// being dearer. Many directions would be overfitted, and on many rows the cost hardly matters.
const FEW_ROWS: f64 = 500.0;
const FEW_ROWS_CONDITION: f64 = 25.0;

/// How to get from rows to a robust model: scale, learn a cost, choose a radius, fit.
///
/// A choice that is `None` takes a default that may depend on the shape of the rows. One that
/// would have no effect is refused.
///
/// ```
/// use wdro::data::Table;
/// use wdro::pipeline::Recipe;
///
/// let recipe = Recipe { cost: Some("linf".parse()?), ..Recipe::default() };
/// let model = recipe.fit_table(Table::read("datasets/breast_cancer.csv")?.into())?;
/// assert!(model.pipeline().model().coefficients().iter().any(|&w| w == 0.0));
/// # Ok::<(), wdro::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Recipe {
    /// The loss; logistic by default.
    pub loss: Loss,
    /// The transport cost. By default it is learned; but it is Euclidean for sparse rows of more
    /// than 4,096 columns, and past 512 columns if the rows exceed 512 or the cells 2²⁴.
    pub cost: Option<CostChoice>,
    /// The order. By default it is 2 where the loss has it; but 1 for the RWPI radius of a
    /// classifier, and for a classifier on sparse rows of more than 4,096 columns.
    pub order: Option<Order>,
    /// The radius; cross-validated by default.
    pub radius: RadiusChoice,
    /// The cost of flipping a label; infinite by default.
    pub flip_cost: FlipChoice,
    /// The scaling. By default it is robust; but none for sparse rows of more than 4,096 columns.
    pub scale: Option<Scaling>,
    /// The solver of the final fit. Folds always use the fastest.
    pub solver: Solver,
    /// The pairs that teach a learned cost; all of them by default.
    pub pairs: Option<Pairs>,
    /// The largest condition number of a learned cost. By default it is 4; but 25 for a
    /// Mahalanobis cost from all pairs, with two classes and at most 500 training rows.
    pub max_condition: Option<f64>,
    /// Unscaled rows that teach a learned cost in place of the training rows. Listed pairs then
    /// refer to these.
    pub cost_rows: Option<Arc<Sample<'static>>>,
    /// Whether to fit an intercept; yes by default.
    pub intercept: bool,
    /// The number of folds. By default it is 10, or 5 past 10,000 distinct rows, or 3 past 50,000.
    pub folds: Option<usize>,
    /// The [number of radii](crate::select::CrossValidation::grid) to cross-validate; 25 by default.
    pub grid: Option<usize>,
    /// The seed of everything random; 0 by default.
    pub seed: u64,
    /// Counts the steps of cross-validation, and lets another thread cancel the work.
    pub progress: Progress,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            loss: Loss::default(),
            cost: None,
            order: None,
            radius: RadiusChoice::default(),
            flip_cost: FlipChoice::default(),
            scale: None,
            solver: Solver::default(),
            pairs: None,
            max_condition: None,
            cost_rows: None,
            intercept: true,
            folds: None,
            grid: None,
            seed: 0,
            progress: Progress::default(),
        }
    }
}

impl Recipe {
    /// Refuses choices that do not go together, before any rows are read. Fitting does so too.
    pub fn check(&self) -> Result<()> {
        if let RadiusChoice::Fixed(radius) = self.radius
            && !(0.0..f64::INFINITY).contains(&radius)
        {
            return Err(ProblemError::Radius(radius).into());
        }
        let fixed_cost = self.cost.as_ref().is_some_and(|cost| !cost.is_learned());
        let no_folds = self.radius != RadiusChoice::CrossValidated;
        let (learned, validated) = ("the cost is learned", "the radius is cv");
        let idle = [
            (fixed_cost && self.pairs.is_some(), "choosing pairs", learned),
            (fixed_cost && self.max_condition.is_some(), "a largest condition number", learned),
            (fixed_cost && self.cost_rows.is_some(), "a set of rows for the cost", learned),
            (no_folds && self.folds.is_some(), "a number of folds", validated),
            (no_folds && self.grid.is_some(), "a grid of radii", validated),
            (
                no_folds && self.flip_cost == FlipChoice::CrossValidated,
                "a flip cost of cv",
                validated,
            ),
        ];
        match idle.into_iter().find(|choice| choice.0) {
            Some((_, choice, unless)) => Err(PipelineError::NoEffect { choice, unless }.into()),
            None => Ok(()),
        }
    }

    /// The cost for `x`, of which `rows` rows count.
    pub(super) fn cost_for(&self, x: &Matrix, rows: usize) -> Result<CostChoice> {
        let rows = self.cost_rows.as_ref().map_or(rows, |teachers| teachers.rows());
        let columns = x.columns();
        let asked =
            self.pairs.is_some() || self.max_condition.is_some() || self.cost_rows.is_some();
        let quick = columns <= QUICK_SIDE
            || (rows <= QUICK_SIDE && rows * columns <= QUICK_CELLS && !is_wide_sparse(x));
        match &self.cost {
            // Refused here, before the squares of wide sparse rows fill the memory.
            Some(cost) if cost.varies() && !MetricSdp::accepts(rows, 2 * columns) => {
                Err(PipelineError::TooWideToVary { rows, columns }.into())
            }
            Some(cost) => Ok(cost.clone()),
            None if asked || quick => Ok(CostChoice::Learned),
            None => Ok(CostChoice::Euclidean),
        }
    }

    /// The largest condition number of `cost` for `sample`, or none for the program's own default.
    pub(super) fn condition_for(&self, sample: &Sample, cost: &CostChoice) -> Option<f64> {
        let few = *cost == CostChoice::Learned
            && matches!(self.pairs, None | Some(Pairs::All))
            && self.loss.classifies()
            && sample.total_weight() <= FEW_ROWS
            && sample.classes().len() == 2;
        self.max_condition.or(few.then_some(FEW_ROWS_CONDITION))
    }

    /// The order for `x`, or none for the loss's own default.
    pub(super) fn order_for(&self, x: &Matrix) -> Option<Order> {
        // Wide rows are separable, which puts many of them on the kink of order 2.
        let first = (self.radius == RadiusChoice::Rwpi || is_wide_sparse(x))
            && self.loss.classifies()
            && !self.cost.as_ref().is_some_and(CostChoice::varies);
        self.order.or(first.then_some(Order::One))
    }

    pub(super) fn scale_for(&self, x: &Matrix) -> Scaling {
        self.scale.unwrap_or(if is_wide_sparse(x) { Scaling::None } else { Scaling::Robust })
    }

    /// The number of folds for so many distinct rows. Many rows need few folds to be precise.
    pub(super) fn folds_for(&self, rows: usize) -> usize {
        self.folds.unwrap_or(match rows {
            0..=10_000 => 10,
            10_001..=50_000 => 5,
            _ => 3,
        })
    }
}

fn is_wide_sparse(x: &Matrix) -> bool {
    x.is_sparse() && x.columns() > WIDE_SPARSE
}
