//! The choices that define a robust fit, apart from the rows.

use std::sync::Arc;

use ndarray::AsArray;

use super::LinearModel;
use crate::cost::TransportCost;
use crate::error::Result;
use crate::learn::{Learner, Progress, Sample};
use crate::linalg::Matrix;
use crate::loss::Loss;
use crate::solve::{Ball, Dual, Order, Path, Settings, Solver};

/// Fits a linear model against the worst distribution in a Wasserstein ball.
///
/// ```
/// use ndarray::array;
/// use wdro::{Estimator, Euclidean, Order};
///
/// let (x, y) = (array![[-2.0], [-1.0], [1.0], [2.0]], [0.0, 0.0, 1.0, 1.0]);
/// let model = Estimator::logistic(Euclidean).order(Order::Two).radius(0.1).fit(&x, &y)?;
/// assert!(model.certificate().is_some_and(|certificate| certificate.gap < 1e-8));
/// # Ok::<(), wdro::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Estimator {
    loss: Loss,
    cost: Arc<dyn TransportCost>,
    order: Option<Order>,
    radius: f64,
    flip_cost: Option<f64>,
    intercept: bool,
    settings: Settings,
}

impl Estimator {
    /// An estimator with an intercept, a radius of 0.1, and labels that cannot flip.
    pub fn new(loss: Loss, cost: impl TransportCost + 'static) -> Self {
        Self::with_shared_cost(loss, Arc::new(cost))
    }

    /// [`Self::new`] for a cost that is chosen at run time.
    pub fn with_shared_cost(loss: Loss, cost: Arc<dyn TransportCost>) -> Self {
        Self {
            loss,
            cost,
            order: None,
            radius: 0.1,
            flip_cost: None,
            intercept: true,
            settings: Settings::default(),
        }
    }

    /// Logistic regression, which is multinomial past two classes.
    pub fn logistic(cost: impl TransportCost + 'static) -> Self {
        Self::new(Loss::Logistic, cost)
    }

    /// The order of the ball. Unless it is set, it is 2 where the loss has that order.
    pub fn order(self, order: impl Into<Option<Order>>) -> Self {
        Self { order: order.into(), ..self }
    }

    /// The radius of the ball, in the units of the cost.
    pub fn radius(self, radius: f64) -> Self {
        Self { radius, ..self }
    }

    /// Lets the adversary flip a label as if that were a move of this length.
    pub fn flip_cost(self, flip_cost: impl Into<Option<f64>>) -> Self {
        Self { flip_cost: flip_cost.into(), ..self }
    }

    /// Whether to fit an intercept, which is never penalised.
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// The solver.
    pub fn solver(mut self, solver: Solver) -> Self {
        self.settings.solver = solver;
        self
    }

    /// The largest duality gap, as a share of the loss of the model that ignores the features.
    /// It is 1e-8 unless it is set.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.settings.tolerance = tolerance;
        self
    }

    /// Fits that are scored and thrown away, as in folds, need neither so many digits nor a proof.
    pub(crate) fn sketch(mut self) -> Self {
        self.settings = Settings { tolerance: 1e-6, sketch: true, ..self.settings };
        self
    }

    /// Lets another thread cancel a fit.
    pub fn progress(mut self, progress: Progress) -> Self {
        self.settings.progress = progress;
        self
    }

    /// Fits rows of equal weight. For weights, see [`Learner::learn`].
    pub fn fit<'a>(
        &self,
        x: impl Into<Matrix<'a>>,
        y: impl AsArray<'a, f64>,
    ) -> Result<LinearModel> {
        self.learn(&Sample::new(x, y)?, None)
    }

    /// The problem that a fit to `sample` solves.
    pub fn dual<'a>(&self, sample: Sample<'a>) -> Result<Dual<'a>> {
        let classes = if self.loss.classifies() { sample.classes() } else { Vec::new() };
        let order = self.order.unwrap_or(Order::default_for(self.loss, classes.len()));
        let flip_cost = self.flip_cost.filter(|&cost| cost != f64::INFINITY);
        let ball = Ball { cost: self.cost.clone(), order, radius: self.radius, flip_cost };
        Ok(Dual::with_classes(sample, self.loss, ball, classes)?.intercept(self.intercept))
    }

    /// Prepares `sample` for fits at many radii.
    pub fn path<'a>(&self, sample: &'a Sample) -> Result<RadiusPath<'a>> {
        Ok(RadiusPath(Path::new(self.dual(sample.view())?, self.settings.clone())?))
    }
}

impl Learner for Estimator {
    type Model = LinearModel;

    fn learn(&self, sample: &Sample, start: Option<&LinearModel>) -> Result<LinearModel> {
        let mut path = self.path(sample)?;
        if let Some(start) = start {
            path.start_from(start);
        }
        path.fit(self.radius)
    }
}

/// Fits of the same rows at a series of radii, each starting from the one before.
/// Falling radii are the fastest.
pub struct RadiusPath<'a>(Path<'a>);

impl RadiusPath<'_> {
    /// A radius from which on the best model ignores the features, if labels cannot flip. For
    /// the logistic and squared losses under a norm it is the least such radius.
    pub fn top_radius(&self) -> Result<f64> {
        self.0.top_radius()
    }

    /// Starts the next fit from `model`, if that has the same features and classes.
    pub(crate) fn start_from(&mut self, model: &LinearModel) {
        let dual = &self.0.dual;
        if model.classes() == dual.targets.classes && model.features() == dual.sample.x().columns()
        {
            self.0.start = Some(model.solution().clone());
        }
    }

    /// The model at `radius`.
    pub fn fit(&mut self, radius: f64) -> Result<LinearModel> {
        let solution = self.0.solve(radius)?;
        Ok(LinearModel::solved(&self.0.dual, solution))
    }
}
