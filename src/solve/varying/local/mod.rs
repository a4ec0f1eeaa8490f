//! The local metric: a matrix Aᵢ for each row, which charges (u − xᵢ)ᵀAᵢ(u − xᵢ).
//!
//! A row's supremum is the φ(eᵢ, τᵢ) of a norm, with its own τᵢ = wᵀAᵢ⁻¹w/(4λ), so the
//! [Newton engine](crate::solve::newton) applies, at a cost of d² a row. The
//! [witness](crate::solve::witness) carries over too, with its condition on g now
//! gᵀ(Σ q·a²·Aᵢ⁻¹)⁻¹g ≤ r² − κ²F.

mod facing;
mod objective;
mod term;

use self::facing::Facing;
use self::objective::LocalObjective;
use super::curvature::{inverse, product};
use super::table::{Table, check_size};
use super::{budget, solve_unmoved, start};
use crate::cost::LocalMetric;
use crate::error::{Result, VaryingError};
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
    inverses: Vec<Vec<f64>>,
}

impl<'a> Local<'a> {
    pub fn new(table: &'a Table<'a>, metric: &dyn LocalMetric) -> Result<Self> {
        let side = table.width;
        let what = "rows times squared features under a local metric";
        check_size(what, table.rows.len() * side * side, MAX_ENTRIES)?;
        let inverses = table.each_row(side.pow(3), |index| {
            let row = table.rows[index].source;
            let matrix = metric.matrix(table.home(&table.rows[index]));
            let mirrored = |((i, j), entry): ((usize, usize), &f64)| {
                (entry - matrix[[j, i]]).powi(2) <= 1e-20 * (matrix[[i, i]] * matrix[[j, j]]).abs()
            };
            if matrix.dim() != (side, side) || !matrix.indexed_iter().all(mirrored) {
                return Err(VaryingError::Matrix { row, side }.into());
            }
            let entries: Vec<f64> = matrix.into_iter().collect();
            Ok(inverse(&entries, side).ok_or(VaryingError::Singular { row })?)
        })?;
        Ok(Self { table, inverses })
    }

    /// The adversary of the model in `unknowns`.
    pub fn facing(&self, unknowns: &[f64]) -> Facing<'a> {
        Facing::new(self.table, unknowns, self.uphills(unknowns))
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
            let mut facing = self.facing(&unknowns);
            let best = budget::evaluate(table, &mut facing, None)?.1;
            let multiplier = &mut unknowns[table.width + 1];
            *multiplier = best.max(1e-3 * *multiplier).max(1.1 * facing.least_multiplier());
            // The rows' kinks curve apart, and a bolder pace ends up crawling along one of them.
            minimise(&mut LocalObjective::new(self, goal, unknowns), goal, Pace::Cautious)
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

    /// Aᵢ⁻¹w for each row: the way in which its score rises most cheaply.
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
        let metric = inverse(&self.weighted_sum(weights), g.len());
        metric.map_or(f64::MAX, |metric| dot(&product(&metric, g), g).max(0.0))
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
