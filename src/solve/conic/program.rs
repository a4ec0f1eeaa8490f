//! The conic program of a dual, as a value to inspect or to solve.

use std::fmt;

use ndarray::Array2;

use super::builder::{Cone, StandardForm};
use super::cuts::{self, Cut};
use super::formulate::{Formulation, formulate, is_root};
use super::frame::Frame;
use super::norms;
use crate::cost::{Factor, Norm, Structure};
use crate::error::{ConicError, Result};
use crate::linalg::Matrix;
use crate::linalg::vector::dot;
use crate::loss::Loss;
use crate::solve::{Dual, Linear, Order, Solution, Solver, Targets};

/// The most entries that the matrix may have. Clarabel keeps several copies of it.
const MAX_ENTRIES: usize = 20_000_000;
/// The largest side of the dense block that Clarabel factors, slowly, at each step.
const MAX_BLOCK: usize = 3000;

/// A [`Dual`] in Clarabel's standard form: minimise q·x subject to b − Ax lying in some cones.
///
/// The variables are centred and rescaled. [`Self::coefficients_at`] and [`Self::objective_at`]
/// give the meaning of a point in the problem's own units.
///
/// ```
/// use ndarray::array;
/// use wdro::solve::{Cone, Dual};
/// use wdro::{Ball, Euclidean, Loss, Order, Sample};
///
/// let (x, y) = (array![[-2.0], [-1.0], [1.0], [2.0]], [0.0, 0.0, 1.0, 1.0]);
/// let ball = Ball::new(Euclidean, Order::One, 0.1);
/// let dual = Dual::new(Sample::new(&x, &y)?, Loss::Logistic, ball)?;
///
/// let program = dual.conic_program()?;
/// assert_eq!(program.cones().iter().filter(|&&cone| cone == Cone::Exponential).count(), 8);
/// println!("{program}\nworst-case loss {}", program.solve()?.objective);
/// # Ok::<(), wdro::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ConicProgram<'a> {
    dual: &'a Dual<'a>,
    pub(super) frame: Frame,
    /// The moves of each row that has weight, if the program is a relaxation.
    cuts: Vec<Vec<Cut>>,
    formulation: Formulation,
}

impl Dual<'_> {
    /// This problem as a conic program. The cost must be a norm or a local metric.
    pub fn conic_program(&self) -> Result<ConicProgram<'_>> {
        check_size(self)?;
        self.sample.x().check_finite()?;
        let moves = self.ball.order == Order::Two && self.ball.budget() > 0.0;
        let rows = self.weighted_rows().filter(|_| moves && self.loss == Loss::Logistic);
        let (frame, cuts) = (Frame::new(self), vec![vec![Cut::STAY]; rows.count()]);
        Ok(ConicProgram { dual: self, formulation: formulate(self, &frame, &cuts)?, frame, cuts })
    }

    /// Each row that has weight, and its share of the total.
    pub(super) fn weighted_rows(&self) -> impl Iterator<Item = (usize, f64)> {
        self.targets.masses.iter().copied().enumerate().filter(|row| row.1 > 0.0)
    }
}

impl ConicProgram<'_> {
    /// q, with one entry for each variable.
    pub fn objective(&self) -> &[f64] {
        &self.form().q
    }

    /// A, with one row for each constraint and one column for each variable.
    pub fn matrix(&self) -> &Matrix<'static> {
        &self.form().a
    }

    /// b, with one entry for each constraint.
    pub fn offsets(&self) -> &[f64] {
        &self.form().b
    }

    /// The cones, in the order of the constraints.
    pub fn cones(&self) -> &[Cone] {
        &self.form().cones
    }

    /// Whether the optimum only bounds that of the dual from below. So it is for the logistic
    /// loss at order 2, where [`Self::solve`] adds cuts until the two meet.
    pub fn is_relaxation(&self) -> bool {
        !self.cuts.is_empty()
    }

    /// The optimum of the dual by Clarabel, with its certificate.
    pub fn solve(&self) -> Result<Solution> {
        self.dual.solve(Solver::Conic)
    }

    /// The worst-case loss that q·x stands for.
    pub fn objective_at(&self, point: &[f64]) -> Result<f64> {
        self.check(point)?;
        let value = dot(self.objective(), point);
        Ok(self.loss_unit() * if is_root(self.dual) { value * value } else { value })
    }

    /// The coefficients and intercepts that a point stands for.
    pub fn coefficients_at(&self, point: &[f64]) -> Result<Linear> {
        self.check(point)?;
        Ok(self.pruned_coefficients(point, 0.0))
    }

    /// The same, with zero for values and differences below `negligible` in the units of the program.
    pub(super) fn pruned_coefficients(&self, point: &[f64], negligible: f64) -> Linear {
        let (scores, scales) = (&self.formulation.scores, &self.frame.scales);
        let mut coefficients = Array2::<f64>::zeros((scores.len(), scales.len()));
        for (index, score) in scores.iter().enumerate() {
            let values = score.coefficients.iter().map(|coefficient| coefficient.at(point));
            let mut kept: Vec<f64> =
                values.map(|value| if value.abs() < negligible { 0.0 } else { value }).collect();
            // Equalities hold only to a tolerance, and any slope along a free move is fatal.
            if let Some(factor) = self.dual.ball.norm().and_then(norms::singular) {
                kept.iter_mut().zip(scales).for_each(|(value, scale)| *value /= scale);
                factor.apply_function(&mut kept, |root| f64::from(root > 0.0));
                kept.iter_mut().zip(scales).for_each(|(value, scale)| *value *= scale);
            }
            // Likewise the difference of two classes must not be rounding alone.
            let is_twin = |&other: &usize| {
                coefficients.row(other).iter().zip(&kept).all(|(a, b)| (a - b).abs() < negligible)
            };
            let twin = (0..index).find(is_twin).map(|other| coefficients.row(other).to_owned());
            coefficients.row_mut(index).assign(&twin.unwrap_or(kept.into()));
        }
        let intercepts = scores.iter().map(|score| score.intercept.at(point)).collect();
        self.frame.restore(coefficients, intercepts)
    }

    /// The loss that is one in the units of the program.
    pub(super) fn loss_unit(&self) -> f64 {
        self.frame.unit.powi(if self.dual.loss == Loss::Squared { 2 } else { 1 })
    }

    /// Adds the cuts that `point` violates. Returns whether there were any.
    pub(super) fn tighten(&mut self, point: &[f64]) -> Result<bool> {
        let masses: Vec<f64> = self.dual.weighted_rows().map(|row| row.1).collect();
        let changed = cuts::tighten(&mut self.cuts, &self.formulation.rows, &masses, point);
        if changed {
            self.formulation = formulate(self.dual, &self.frame, &self.cuts)?;
        }
        Ok(changed)
    }

    pub(super) fn form(&self) -> &StandardForm {
        &self.formulation.form
    }

    fn check(&self, point: &[f64]) -> Result<(), ConicError> {
        let (expected, found) = (self.objective().len(), point.len());
        if found == expected { Ok(()) } else { Err(ConicError::PointSize { expected, found }) }
    }
}

impl fmt::Display for ConicProgram<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (a, Dual { loss, ball, .. }) = (self.matrix(), self.dual);
        let kind = if self.is_relaxation() { "first relaxation" } else { "conic form" };
        writeln!(f, "{kind} of the {loss} loss at order {}, radius {}", ball.order, ball.radius)?;
        writeln!(f, "minimise q·x subject to b − Ax in K")?;
        let (rows, columns, entries) = (a.rows(), a.columns(), a.entries());
        write!(f, "A: {rows} constraints × {columns} variables, {entries} entries")?;
        let mut tally = ["zero", "nonnegative", "second-order", "exponential", "power"]
            .map(|name| (name, 0, 0));
        for cone in self.cones() {
            let (_, count, rows) = &mut tally[match cone {
                Cone::Zero(_) => 0,
                Cone::Nonnegative(_) => 1,
                Cone::SecondOrder(_) => 2,
                Cone::Exponential => 3,
                Cone::Power(_) => 4,
            }];
            (*count, *rows) = (*count + 1, *rows + cone.size());
        }
        let mut present = tally.into_iter().filter(|kind| kind.1 > 0);
        present.try_for_each(|(name, count, rows)| {
            write!(f, "\nK: {count} × {name}, {rows} constraints")
        })
    }
}

/// Refuses, before anything is built, a cost with no conic form and a program that is too large.
fn check_size(dual: &Dual) -> Result<(), ConicError> {
    let x = dual.sample.x();
    let (rows, columns) = (x.rows(), x.columns());
    let scores = Targets::score_count(dual.targets.classes.len());
    let pairs = (scores * (scores - 1) / 2).max(1);
    let (norms, entries_a_column) = match dual.ball.cost.structure() {
        Structure::Norm(Norm::Quadratic(Factor::Spectral(spectral))) => {
            (pairs, 3 * spectral.axes.len() + 2)
        }
        Structure::Norm(_) => (pairs, 6),
        Structure::Local(_) => (rows, columns / 2 + 1),
        _ => return Err(ConicError::NoConicForm),
    };
    let entries = (norms.saturating_mul(columns).saturating_mul(entries_a_column))
        .saturating_add(scores * (x.entries() + 20 * rows));
    let sizes = [
        ("entries", entries, MAX_ENTRIES),
        ("unknowns in one dense block", scores * rows.min(columns), MAX_BLOCK),
    ];
    let excess = sizes.into_iter().find(|(_, found, limit)| found > limit);
    excess.map_or(Ok(()), |(what, found, limit)| Err(ConicError::TooLarge { what, found, limit }))
}
