//! The local metric: a matrix Aᵢ for each row, which charges (u − xᵢ)ᵀAᵢ(u − xᵢ).
//!
//! A row's supremum is the φ(eᵢ, τᵢ) of a norm, with its own τᵢ = wᵀAᵢ⁻¹w/(4λ), so the
//! [Newton engine](crate::solve::newton) applies, at a cost of d² a row. The
//! [witness](crate::solve::witness) carries over too, with its condition on g now
//! gᵀ(Σ q·a²·Aᵢ⁻¹)⁻¹g ≤ r² − κ²F.

mod facing;
mod objective;
mod term;

use std::sync::OnceLock;

pub(super) use self::facing::Facing;
use self::objective::LocalObjective;
use super::curvature::{Definite, product};
use super::table::{Table, check_size};
use super::{budget, solve_unmoved, start};
use crate::cost::LocalMetric;
use crate::error::{Error, ProblemError, Result, VaryingError};
use crate::linalg::parallel;
use crate::linalg::vector::{add_scaled, dot};
use crate::solve::newton::{Goal, Pace, minimise};
use crate::solve::witness::{self, Atoms, Pull};
use crate::solve::{Certificate, Solution};

/// The most numbers in the rows' matrices together.
const MAX_ENTRIES: usize = 200_000_000;

pub(super) struct Local<'a> {
    table: &'a Table<'a>,
    /// Aᵢ⁻¹ for each row.
    inverses: &'a [Vec<f64>],
}

/// The matrix of one row, checked and factored.
fn matrix_at(table: &Table, metric: &dyn LocalMetric, index: usize) -> Result<Definite> {
    let (row, side) = (table.rows[index].source, table.width);
    let matrix = metric.matrix(table.home(&table.rows[index]));
    let matrix = matrix.as_standard_layout();
    let is_symmetric = |entries: &&[f64]| {
        let at = |i: usize, j: usize| entries[i * side + j];
        let mirrored = |i, j| (at(i, j) - at(j, i)).powi(2) <= 1e-20 * (at(i, i) * at(j, j)).abs();
        (0..side).all(|i| (0..=i).all(|j| mirrored(i, j)))
    };
    let entries = matrix.as_slice().filter(|_| matrix.dim() == (side, side)).filter(is_symmetric);
    let entries = entries.ok_or(VaryingError::Matrix { row, side })?;
    Ok(Definite::new(entries, side).ok_or(VaryingError::Singular { row })?)
}

/// Aᵢ⁻¹w for each row: the way in which its score rises most cheaply. No matrix is kept.
pub(super) fn uphills(
    table: &Table,
    metric: &dyn LocalMetric,
    unknowns: &[f64],
) -> Result<Vec<Vec<f64>>> {
    let weights = &unknowns[..table.width];
    table.each_row(table.width.pow(3), |index| Ok(matrix_at(table, metric, index)?.solve(weights)))
}

impl<'a> Local<'a> {
    /// Inverts the rows' matrices, unless `kept` holds them already.
    pub fn new(
        table: &'a Table<'a>,
        metric: &dyn LocalMetric,
        kept: &'a OnceLock<Vec<Vec<f64>>>,
    ) -> Result<Self> {
        if let Some(inverses) = kept.get() {
            return Ok(Self { table, inverses });
        }
        let what = "rows times squared features under a local metric";
        check_size(what, table.rows.len() * table.width.pow(2), MAX_ENTRIES)?;
        let invert = |index| Ok(matrix_at(table, metric, index)?.inverse());
        let inverses = table.each_row(table.width.pow(3), invert)?;
        Ok(Self { table, inverses: kept.get_or_init(|| inverses) })
    }

    /// For the smooth losses, the least radius at which the null model is the best.
    pub fn top_radius(&self) -> f64 {
        let table = self.table;
        let weights: Vec<f64> =
            table.rows.iter().map(|row| row.mass * table.null_slope(row).powi(2)).collect();
        self.squared_pull(&table.null_descent(), &weights).sqrt()
    }

    pub fn solve(&self, goal: Goal, warm: Option<&Solution>) -> Result<Solution> {
        let (table, ball) = (self.table, &self.table.dual.ball);
        if ball.budget() == 0.0 {
            return solve_unmoved(table.dual, goal.settings);
        }
        let (top_radius, null) = (self.top_radius(), table.null_solution());
        let null_with = |lower: f64, iterations: usize| {
            let certificate = Certificate::new(null.objective, lower);
            Solution::certified(null.linear.clone(), 0.0, certificate, iterations)
        };
        let can_flip = ball.flip_price().is_some();
        if ball.radius >= top_radius && !can_flip {
            let slopes = table.rows.iter().map(|row| table.null_slope(row));
            let masses = table.rows.iter().map(|row| row.mass);
            let atoms = self.atoms(false, masses.zip(slopes));
            let solution = null_with(self.lower_bound(vec![atoms]), 0);
            if goal.is_met(&solution) {
                return Ok(solution);
            }
        }

        let mean = self.weighted_sum(&table.rows.iter().map(|row| row.mass).collect::<Vec<_>>());
        let ease: Vec<f64> = mean.into_iter().step_by(table.width + 1).collect();
        let descend = |mut unknowns: Vec<f64>| {
            let uphills = self.uphills(&unknowns);
            let mut facing = Facing::new(table, &unknowns, &uphills);
            let best = budget::evaluate(table, &mut facing, None)?.1;
            let multiplier = &mut unknowns[table.width + 1];
            *multiplier = best.max(1e-3 * *multiplier).max(1.1 * facing.least_multiplier());
            let run =
                |pace| minimise(&mut LocalObjective::new(self, goal, unknowns.clone()), goal, pace);
            match run(Pace::Cold) {
                Err(Error::Problem(ProblemError::Unconverged { .. })) => run(Pace::Cautious),
                outcome => outcome,
            }
        };
        let solution = parallel::enter(self.inverses.len() * table.width.pow(2), || {
            start::descend_from(table, goal, warm, (&ease, top_radius), descend)
        })?;
        Ok(match solution.certificate {
            Some(proof) if null.objective <= proof.upper && !can_flip => {
                null_with(proof.lower, solution.iterations)
            }
            _ => solution,
        })
    }

    /// [`uphills`], from the inverses.
    fn uphills(&self, unknowns: &[f64]) -> Vec<Vec<f64>> {
        let weights = &unknowns[..self.table.width];
        let parts = self.table.in_parts(weights.len().pow(2), |part| {
            self.inverses[part].iter().map(|inverse| product(inverse, weights)).collect::<Vec<_>>()
        });
        parts.into_iter().flatten().collect()
    }

    /// Σ weightᵢ·Aᵢ⁻¹.
    fn weighted_sum(&self, weights: &[f64]) -> Vec<f64> {
        let entries = self.table.width.pow(2);
        parallel::sum(self.table.in_parts(entries, |part| {
            let mut sum = vec![0.0; entries];
            part.for_each(|index| add_scaled(&mut sum, weights[index], &self.inverses[index]));
            sum
        }))
    }

    /// gᵀ(Σ weightᵢ·Aᵢ⁻¹)⁻¹g.
    fn squared_pull(&self, g: &[f64], weights: &[f64]) -> f64 {
        if dot(g, g) == 0.0 {
            return 0.0;
        }
        let metric = Definite::new(&self.weighted_sum(weights), g.len());
        metric.map_or(f64::MAX, |metric| dot(&metric.solve(g), g).max(0.0))
    }

    /// An atom for every row of the sample, from the mass and slope of each that has weight.
    fn atoms(&self, flipped: bool, rows: impl Iterator<Item = (f64, f64)>) -> Atoms {
        let zeros = vec![0.0; self.table.dual.sample.rows()];
        let mut atoms = Atoms { flipped, masses: zeros.clone(), slopes: zeros };
        for (row, atom) in self.table.rows.iter().zip(rows) {
            (atoms.masses[row.source], atoms.slopes[row.source]) = atom;
        }
        atoms
    }

    fn lower_bound(&self, mut atoms: Vec<Atoms>) -> f64 {
        let table = self.table;
        // The matrix below must be that of the slopes as the witness mends them.
        if table.dual.intercept {
            witness::balance(&mut atoms, &table.dual.targets.signs());
        }
        let square = |source: usize| {
            atoms.iter().map(|atom| atom.masses[source] * atom.slopes[source].powi(2)).sum()
        };
        let squares: Vec<f64> = table.rows.iter().map(|row| square(row.source)).collect();
        witness::lower_bound(table.dual, atoms, table.null.intercepts[0], |net| {
            let mut g = vec![0.0; table.width];
            for row in &table.rows {
                add_scaled(&mut g, net[row.source], &table.line(table.home(row)));
            }
            let length =
                self.squared_pull(&g, &squares).sqrt() * squares.iter().sum::<f64>().sqrt();
            Pull { length, doubt: 0.0 }
        })
    }
}
