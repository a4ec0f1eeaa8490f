//! A linear model together with the ball that it was fitted against.

use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::error::{ProblemError, Result};
use crate::learn::{Predictions, Predictor, Sample};
use crate::linalg::Matrix;
use crate::loss::{Loss, softmax};
use crate::solve::{Ball, Certificate, Dual, Linear, Solution, Targets, check_offered};

/// A fitted linear model. Its predictions come through [`Predictor`].
#[derive(Debug, Clone)]
pub struct LinearModel {
    loss: Loss,
    classes: Vec<f64>,
    ball: Ball,
    solution: Solution,
}

impl LinearModel {
    /// A model whose coefficients came from elsewhere, with its worst-case loss on `sample`.
    pub fn from_coefficients(
        linear: Linear,
        loss: Loss,
        ball: Ball,
        sample: &Sample,
    ) -> Result<Self> {
        let dual = Dual::new(sample.view(), loss, ball)?;
        let (objective, multiplier) = dual.evaluate(&linear, None)?;
        Ok(Self::solved(
            &dual,
            Solution { linear, multiplier, objective, certificate: None, iterations: 0 },
        ))
    }

    /// A model from its saved parts, which are checked to belong together.
    pub(crate) fn from_parts(
        loss: Loss,
        classes: Vec<f64>,
        ball: Ball,
        solution: Solution,
    ) -> Result<Self> {
        if !classes.is_sorted_by(|a, b| a < b) || loss.classifies() == classes.is_empty() {
            return Err(ProblemError::Classes(classes).into());
        }
        check_offered(loss, classes.len(), &ball)?;
        ball.check(solution.linear.coefficients.ncols())?;
        solution.linear.check(Targets::score_count(classes.len()))?;
        Ok(Self { loss, classes, ball, solution })
    }

    pub(super) fn solved(dual: &Dual, solution: Solution) -> Self {
        Self {
            loss: dual.loss,
            classes: dual.targets.classes.clone(),
            ball: dual.ball.clone(),
            solution,
        }
    }

    /// The loss.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// The classes in rising order; none for a regression. Of two, a positive score favours the second.
    pub fn classes(&self) -> &[f64] {
        &self.classes
    }

    /// The cost, order, radius and flip cost.
    pub fn ball(&self) -> &Ball {
        &self.ball
    }

    /// All that the solver returned.
    pub fn solution(&self) -> &Solution {
        &self.solution
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.coefficients().ncols()
    }

    /// One row of coefficients; past two classes, one for each class.
    pub fn coefficients(&self) -> ArrayView2<'_, f64> {
        self.solution.linear.coefficients.view()
    }

    /// The intercept of each row of [`Self::coefficients`].
    pub fn intercepts(&self) -> ArrayView1<'_, f64> {
        self.solution.linear.intercepts.view()
    }

    /// The largest expected loss over the ball around the training rows.
    pub fn worst_case_loss(&self) -> f64 {
        self.solution.objective
    }

    /// Bounds on the optimum, unless none could be proved.
    pub fn certificate(&self) -> Option<Certificate> {
        self.solution.certificate
    }

    /// One line for each row of [`Self::coefficients`], one column for each row of `x`.
    pub fn scores(&self, x: &Matrix) -> Result<Array2<f64>> {
        self.solution.linear.scores(x)
    }

    /// The weighted mean loss on `sample`, with no adversary.
    pub fn mean_loss(&self, sample: &Sample) -> Result<f64> {
        Ok(Targets::new(sample, self.classes.clone())?
            .mean_loss(self.loss, self.scores(sample.x())?))
    }

    /// This model's problem on other rows and in another ball.
    pub(crate) fn dual<'a>(&self, sample: Sample<'a>, ball: Ball) -> Result<Dual<'a>> {
        Dual::with_classes(sample, self.loss, ball, self.classes.clone())
    }
}

impl Predictor for LinearModel {
    /// For the hinge loss, the probabilities are the logistic function of the score. They rank
    /// the rows, and are not calibrated.
    fn predict(&self, x: &Matrix) -> Result<Predictions> {
        let mut scores = self.scores(x)?;
        if self.classes.is_empty() {
            return Ok(Predictions::Values(scores.index_axis_move(ndarray::Axis(0), 0)));
        }
        if self.classes.len() == 2 {
            let mut both = Array2::zeros((2, x.rows()));
            both.row_mut(1).assign(&scores.row(0));
            scores = both;
        }
        softmax::normalise(&mut scores);
        let probabilities = scores.t().as_standard_layout().into_owned();
        Ok(Predictions::Classes { labels: self.classes.clone(), probabilities })
    }
}
