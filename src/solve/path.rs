//! Choosing a solver, and solving one problem at a series of radii.

use std::fmt;
use std::str::FromStr;

use super::structured::Structured;
use super::varying::Varying;
use super::{Certificate, Dual, Linear, Order, conic};
use crate::error::{ProblemError, Result};
use crate::learn::Progress;

/// How to solve a [`Dual`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Solver {
    /// The fastest method that the cost's structure allows.
    #[default]
    Auto,
    /// Clarabel, on the conic form. Far slower. Its coefficients owe nothing to the default
    /// solver, whose lower bound judges them.
    Conic,
}

impl fmt::Display for Solver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Auto { "auto" } else { "conic" })
    }
}

impl FromStr for Solver {
    type Err = ProblemError;

    fn from_str(name: &str) -> Result<Self, ProblemError> {
        let named = [Self::Auto, Self::Conic].into_iter().find(|solver| solver.to_string() == name);
        named.ok_or_else(|| ProblemError::UnknownSolver(name.into()))
    }
}

/// How a problem is solved, as against what it is.
#[derive(Debug, Clone)]
pub(crate) struct Settings {
    /// The method.
    pub solver: Solver,
    /// The largest duality gap, as a share of the loss of the model that ignores the features.
    pub tolerance: f64,
    /// Whether the solver may stop on its own estimate of the gap, and give no certificate.
    pub sketch: bool,
    /// Lets the caller cancel the fit.
    pub progress: Progress,
}

impl Default for Settings {
    fn default() -> Self {
        Self { solver: Solver::Auto, tolerance: 1e-8, sketch: false, progress: Progress::default() }
    }
}

/// The answer to a [`Dual`].
#[derive(Debug, Clone, PartialEq)]
pub struct Solution {
    /// The coefficients and intercepts.
    pub linear: Linear,
    /// The price λ of transport.
    pub multiplier: f64,
    /// The worst-case loss of `linear`; without a certificate, the largest loss that was found.
    pub objective: f64,
    /// Bounds on the optimum, unless the cost allows none to be proved.
    pub certificate: Option<Certificate>,
    /// How many steps the solver took.
    pub iterations: usize,
}

impl Solution {
    pub(super) fn certified(
        linear: Linear,
        multiplier: f64,
        certificate: Certificate,
        iterations: usize,
    ) -> Self {
        Self {
            linear,
            multiplier,
            objective: certificate.upper,
            certificate: Some(certificate),
            iterations,
        }
    }
}

/// A problem prepared once for many radii, each solve starting from the last.
pub(crate) struct Path<'a> {
    pub dual: Dual<'a>,
    settings: Settings,
    /// Absent if the cost is not a norm.
    structured: Option<Structured>,
    varying: Varying,
    /// Where the next solve starts.
    pub start: Option<Solution>,
}

impl<'a> Path<'a> {
    pub fn new(dual: Dual<'a>, settings: Settings) -> Result<Self> {
        if !(1e-12..=1e-2).contains(&settings.tolerance) {
            return Err(ProblemError::Tolerance(settings.tolerance).into());
        }
        let structured = dual.ball.norm().map(|norm| Structured::new(&dual, norm)).transpose()?;
        Ok(Self { dual, settings, structured, varying: Varying::default(), start: None })
    }

    /// A radius from which on the best model ignores the features, if labels cannot flip. For
    /// the smooth losses under a norm it is the least such radius.
    pub fn top_radius(&self) -> Result<f64> {
        match &self.structured {
            Some(structured) => Ok(structured.top_radius()),
            None => self.varying.top_radius(&self.dual),
        }
    }

    pub fn solve(&mut self, radius: f64) -> Result<Solution> {
        let before = std::mem::replace(&mut self.dual.ball.radius, radius);
        if let Some(start) = &mut self.start
            && self.dual.ball.order == Order::Two
            && self.dual.ball.flip_price().is_none()
            && (before / radius).is_normal()
        {
            // A model's best multiplier is about inverse to the radius.
            start.multiplier *= before / radius;
        }
        self.dual.ball.check(self.dual.sample.x().columns())?;
        let (dual, settings) = (&self.dual, &self.settings);
        let mut solve_from = |start: Option<&Solution>| match &mut self.structured {
            Some(structured) => structured.solve(dual, settings, start),
            None => self.varying.solve(dual, settings, start),
        };
        let solution = match settings.solver {
            Solver::Auto => solve_from(self.start.as_ref())?,
            Solver::Conic => conic::solve(dual, settings, &mut solve_from)?,
        };
        self.start = Some(solution.clone());
        Ok(solution)
    }
}
