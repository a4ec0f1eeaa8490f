//! The default solver, for every cost that is a norm.
//!
//! A row touches the unknowns only through its score and at most two shared scalars, so a
//! [Newton](super::newton) step costs one weighted Gram product and a Cholesky factorisation
//! whose side is the number of features, however many rows and kinks there are.

mod context;
mod coupling;
mod design;
mod flows;
mod frame;
mod multinomial;
pub(super) mod null;
mod ray;
mod row_space;
mod single;
mod start;
mod sweep;

use ndarray::Array2;

use self::context::Context;
use self::frame::Frame;
use self::multinomial::Multinomial;
use self::null::Null;
use self::single::Single;
use super::newton::system::System;
use super::newton::{Goal, Pace, minimise};
use super::witness::Atoms;
use super::{Certificate, Dual, Settings, Solution};
use crate::cost::Norm;
use crate::error::{Error, ProblemError, Result};
use crate::linalg::parallel;
use crate::linalg::vector::dot;

/// The most numbers that a multinomial fit may hold for its pairs of classes.
const MAX_PAIR_ENTRIES: usize = 100_000_000;

/// What the fits of one sample share, whatever their radius.
pub(super) struct Structured {
    frame: Frame,
    null: Null,
    top_radius: f64,
    system: System,
}

impl Structured {
    pub fn new(dual: &Dual, norm: Norm) -> Result<Self> {
        let (x, classes) = (dual.sample.x(), dual.targets.classes.len());
        let found = classes * classes.saturating_sub(1) / 2 * x.columns();
        if found > MAX_PAIR_ENTRIES {
            let what = "the number of features times the number of pairs of classes";
            return Err(ProblemError::TooLarge { what, found, limit: MAX_PAIR_ENTRIES }.into());
        }
        parallel::enter(x.pass_work(), || Self::in_frame(dual, Frame::new(dual, norm)))
    }

    fn in_frame(dual: &Dual, frame: Frame) -> Result<Self> {
        let x = dual.sample.x();
        let null = Null::new(dual, &frame.full(x));
        // Any NaN or infinity among the features has spread to the gradient.
        if !(null.descents.iter().chain([&frame.reach]).all(|v| dot(v, v).is_finite())
            && null.loss.is_finite())
        {
            x.check_finite()?;
            return Err(ProblemError::Overflow.into());
        }
        let context = Context::new(dual, &frame, &null, 0.0);
        let pull: f64 = match &null.descents[..] {
            [descent] => context.length(descent),
            descents => flows::even_flows(descents).iter().map(|flow| context.length(flow)).sum(),
        };
        let top_radius = if pull > 0.0 { pull / null.rate } else { 0.0 };
        Ok(Self { frame, null, top_radius, system: System::default() })
    }

    pub fn top_radius(&self) -> f64 {
        self.top_radius
    }

    pub fn solve(
        &mut self,
        dual: &Dual,
        settings: &Settings,
        start: Option<&Solution>,
    ) -> Result<Solution> {
        let goal = Goal { settings, null_loss: self.null.loss };
        let can_flip = dual.ball.flip_price().is_some();
        if (dual.ball.radius >= self.top_radius || self.null.loss == 0.0) && !can_flip {
            let null = self.null_solution(dual);
            if goal.is_met(&null) {
                return Ok(null);
            }
        }
        let start = start.filter(|start| is_informed(start));
        let solution =
            parallel::enter(dual.sample.x().pass_work(), || self.persist(dual, goal, start))?;
        if dual.ball.radius == 0.0 && dual.loss.gives_probabilities() && separates(dual, &solution)?
        {
            return Err(ProblemError::Separable.into());
        }
        match solution.certificate {
            Some(proof) if self.null.loss <= proof.upper && !can_flip => {
                let certificate = Certificate::new(self.null.loss, proof.lower);
                Ok(Solution::certified(
                    self.null_solution(dual).linear,
                    0.0,
                    certificate,
                    solution.iterations,
                ))
            }
            _ => Ok(solution),
        }
    }

    /// Descends from `start`; and should that fail, sheds one shortcut after another.
    fn persist(&mut self, dual: &Dual, goal: Goal, start: Option<&Solution>) -> Result<Solution> {
        let rehearsed = if start.is_none() { self.rehearse(dual, goal) } else { None };
        let start = start.or(rehearsed.as_ref());
        let attempts = [Pace::Warm, Pace::Cold, Pace::Cold, Pace::Cautious];
        let mut attempt = usize::from(start.is_none());
        loop {
            match self.descend(dual, goal, start.filter(|_| attempt == 0), attempts[attempt]) {
                Err(Error::Problem(ProblemError::Unconverged { .. })) if attempt < 3 => {
                    attempt += 1
                }
                outcome => return outcome,
            }
            self.system = if attempt < 2 { System::default() } else { System::precise() };
            if attempt == 2 {
                self.frame.widen();
            }
        }
    }

    fn null_solution(&self, dual: &Dual) -> Solution {
        let (context, null) =
            (Context::new(dual, &self.frame, &self.null, self.top_radius), &self.null);
        let block =
            |&intercept: &f64| [vec![0.0; dual.sample.x().columns()], vec![intercept]].concat();
        let blocks: Vec<Vec<f64>> = null.intercepts.iter().map(block).collect();
        let masses = dual.targets.masses.clone();
        if dual.targets.is_multinomial() {
            let mut probabilities =
                Array2::from_shape_fn((blocks.len(), masses.len()), |(k, _)| null.intercepts[k]);
            dual.targets.cross_entropy(&mut probabilities);
            return flows::certify(
                &context,
                blocks,
                &probabilities,
                flows::even_flows(&null.descents),
            );
        }
        let signs = dual.targets.signs();
        let rows = null.residuals[0].iter().zip(&*signs).zip(&masses);
        let slopes = rows
            .map(|((residual, sign), mass)| if *mass > 0.0 { residual * sign / mass } else { 0.0 })
            .collect();
        let atoms = vec![Atoms { flipped: false, masses, slopes }];
        let (lower, _) = context.lower_bound(atoms, &blocks[0]);
        Solution::certified(self.frame.linear(&blocks), 0.0, Certificate::new(null.loss, lower), 0)
    }

    fn descend(
        &mut self,
        dual: &Dual,
        goal: Goal,
        start: Option<&Solution>,
        pace: Pace,
    ) -> Result<Solution> {
        let context = Context::new(dual, &self.frame, &self.null, self.top_radius);
        let (x, null, design) = (dual.sample.x(), &self.null, context.working());
        let columns = design.columns();
        let intercept = |value: f64| if dual.intercept { value } else { 0.0 };
        if dual.targets.is_multinomial() {
            let block = |k: usize| match start {
                Some(Solution { linear, .. }) => {
                    let w = (&linear.coefficients.row(k) - &linear.coefficients.row(0)).to_vec();
                    self.frame.unknowns(
                        x,
                        w,
                        intercept(linear.intercepts[k] - linear.intercepts[0]),
                    )
                }
                None => [vec![0.0; columns], vec![null.intercepts[k]]].concat(),
            };
            let origin = (1..null.intercepts.len()).flat_map(block).collect();
            return minimise(&mut Multinomial::new(&context, &mut self.system, origin), goal, pace);
        }

        let (origin, scores) = match start {
            Some(Solution { linear, .. }) => {
                let origin =
                    self.frame.unknowns(x, linear.weights(0), intercept(linear.intercepts[0]));
                (origin, None)
            }
            None => self.steepest_step(&context),
        };
        let multiplier = start.map(|start| start.multiplier).filter(|&multiplier| multiplier > 0.0);
        minimise(
            &mut Single::new(&context, &mut self.system, origin, scores, multiplier),
            goal,
            pace,
        )
    }
}

/// Whether the model uses the features, and so is a better start than the null model.
fn is_informed(solution: &Solution) -> bool {
    solution.linear.coefficients.iter().any(|&w| w != 0.0)
}

/// Whether the model puts every row in its own class.
fn separates(dual: &Dual, solution: &Solution) -> Result<bool> {
    let (scores, targets) = (solution.linear.scores(dual.sample.x())?, &dual.targets);
    let correct = |(scores, &target): (ndarray::ArrayView1<f64>, &f64)| match scores.len() {
        1 => scores[0] * target > 0.0,
        _ => scores.iter().filter(|&&score| score >= scores[target as usize]).count() == 1,
    };
    Ok(scores
        .columns()
        .into_iter()
        .zip(&targets.values)
        .zip(&targets.masses)
        .all(|(row, &mass)| mass == 0.0 || correct(row)))
}
