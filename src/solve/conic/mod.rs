//! The dual as a conic program, solved by Clarabel.
//!
//! Clarabel's status is ignored: it calls rough answers solved and good ones stalled. Its
//! coefficients are evaluated exactly, and accepted if that is close enough to a lower bound.

mod affine;
mod backend;
mod builder;
mod cuts;
mod formulate;
mod frame;
mod losses;
mod norms;
mod program;

pub use builder::Cone;
pub use program::ConicProgram;

use ndarray::{Array1, Array2};

use super::{Certificate, Dual, Linear, Settings, Solution};
use crate::error::{ConicError, Result};

/// The widest gap that is accepted, relative to an objective above one.
const MAX_GAP: f64 = 2e-6;
/// The most times that cuts are added under one tuning.
const MAX_ROUNDS: usize = 25;

/// Solves `dual` with Clarabel. `refine` runs our own solver from a given point, and its lower
/// bound is the one that Clarabel's answer is judged against.
pub(super) fn solve(
    dual: &Dual,
    settings: &Settings,
    refine: &mut dyn FnMut(Option<&Solution>) -> Result<Solution>,
) -> Result<Solution> {
    let mut program = dual.conic_program()?;
    let (mut best, mut lower, mut steps) = (None::<Solution>, None, 0);
    let (mut gap, mut wanted) = (f64::INFINITY, MAX_GAP);
    for tuning in backend::TUNINGS {
        for _ in 0..MAX_ROUNDS {
            let outcome = backend::run(program.form(), tuning, &settings.progress);
            settings.progress.check()?;
            let Some((point, taken)) = outcome else { break };
            steps += taken;
            let answers = best.into_iter().chain(simplest_answer(dual, &program, &point));
            best = answers.min_by(|a, b| a.objective.total_cmp(&b.objective));
            if !program.tighten(&point)? {
                break;
            }
        }
        if lower.is_none() {
            // No loss is negative, which is all that is known without a certificate.
            lower = Some(refine(best.as_ref())?.certificate.map_or(0.0, |bounds| bounds.lower));
        }
        let Some((best, lower)) = best.as_ref().zip(lower) else { continue };
        let certificate = Certificate::new(best.objective, lower);
        // Tiny targets must not make every answer pass.
        (gap, wanted) =
            (certificate.gap, MAX_GAP * best.objective.max(program.loss_unit().min(1.0)));
        if gap.abs() <= wanted {
            return Ok(Solution::certified(
                best.linear.clone(),
                best.multiplier,
                certificate,
                steps,
            ));
        }
    }
    Err(ConicError::Unconverged { gap, wanted }.into())
}

/// The model at `point`, with exact zeros wherever they are as good. An interior-point method
/// only ever comes near them.
fn simplest_answer(dual: &Dual, program: &ConicProgram, point: &[f64]) -> Option<Solution> {
    let evaluate = |linear: Linear| {
        let (objective, multiplier) = dual.evaluate(&linear, None).ok()?;
        let solution = Solution { linear, multiplier, objective, certificate: None, iterations: 0 };
        objective.is_finite().then_some(solution)
    };
    let pruned = [f64::INFINITY, 1e-4, 1e-6, 1e-8, 0.0].into_iter();
    let pruned = pruned.map(|negligible| program.pruned_coefficients(point, negligible));
    let models = [constant_model(dual)].into_iter().chain(pruned);
    let answers: Vec<Solution> = models.filter_map(evaluate).collect();
    let least = answers.iter().map(|answer| answer.objective).reduce(f64::min)?;
    let allowed = least + 1e-9 * least.max(1e-3 * program.loss_unit().min(1.0));
    answers.into_iter().find(|answer| answer.objective <= allowed)
}

/// The best model that ignores the features, if labels cannot flip.
fn constant_model(dual: &Dual) -> Linear {
    let (targets, columns) = (&dual.targets, dual.sample.x().columns());
    let mut intercepts = Array1::from(vec![targets.best_constant(dual.loss)]);
    if targets.is_multinomial() {
        let mut shares = Array1::<f64>::zeros(targets.classes.len());
        dual.weighted_rows().for_each(|(row, mass)| shares[targets.values[row] as usize] += mass);
        intercepts = shares.ln() - shares.ln().sum() / shares.len() as f64;
    }
    if !dual.intercept {
        intercepts.fill(0.0);
    }
    Linear { coefficients: Array2::zeros((intercepts.len(), columns)), intercepts }
}
