//! Any differentiable cost, including a distance between features Φ(x) and Φ(u).
//!
//! Whatever the cost, the dual is convex in (w, b, λ), and any destinations that the rows are
//! given make a model of it from below. Each round, every row [climbs](peaks) to its best
//! destinations, and the [master] finds the best unknowns against those, allowing for how they
//! [drift]. A step that falls short of its promise is not taken, but its destinations are kept.
//! This is a bundle method with Newton's curvature: it takes the kinks in its stride, and
//! converges in few rounds.
//!
//! It stops when the master promises no fall and a wide search finds no better move. A move that
//! no search finds may still exist, so the result is a loss that can be inflicted, not a bound.

mod ascent;
mod boundary;
mod centre;
mod drift;
mod facing;
mod master;
mod peaks;
mod probes;
mod rounds;
mod terrain;

pub(super) use self::facing::Facing;
use self::peaks::{Destination, Scope, Search};
use self::terrain::Terrain;
use super::table::{Row, Table};
use super::{solve_unmoved, start};
use crate::error::{Result, VaryingError};
use crate::linalg::parallel;
use crate::linalg::vector::add_scaled;
use crate::solve::Solution;
use crate::solve::newton::Goal;

/// The time of one row's climbs, in multiply-adds.
const CLIMB_WORK: usize = 20_000;

pub(super) struct General<'a> {
    terrain: Terrain<'a>,
    /// Each row where it stands.
    homes: Vec<Destination>,
}

impl<'a> General<'a> {
    pub fn new(table: &'a Table<'a>) -> Result<Self> {
        let terrain = Terrain::new(table);
        let homes = table.each_row(table.width.pow(3), |index| {
            let row = &table.rows[index];
            let (point, stiffness) = (table.home(row).to_vec(), terrain.stiffness(row)?);
            Ok(Destination {
                point,
                flipped: false,
                cost: 0.0,
                stiffness,
                share: 0.0,
                left: 0.0,
                far: false,
            })
        })?;
        Ok(Self { terrain, homes })
    }

    /// The length of some moves after which the null model is the best: those that cancel its
    /// gradient most cheaply under a diagonal cost.
    pub fn top_radius(&self) -> Result<f64> {
        let table = self.terrain.table;
        let yielding = self.ease(|row| row.mass * table.null_slope(row).powi(2));
        let descent = table.null_descent();
        let pull = |(g, ease): (&f64, &f64)| if *ease > 0.0 { 2.0 * g / ease } else { 0.0 };
        let pulls: Vec<f64> = descent.iter().zip(&yielding).map(pull).collect();
        let costs = table.each_row(table.width.pow(2), |index| {
            let (row, home) = (&table.rows[index], &self.homes[index]);
            let step: Vec<f64> =
                pulls.iter().zip(&home.stiffness).map(|(pull, k)| pull / k).collect();
            let mut point = home.point.clone();
            add_scaled(&mut point, -row.sign * table.null_slope(row), &step);
            Ok(row.mass * self.terrain.value(row, &point)?)
        })?;
        Ok(costs.iter().sum::<f64>().sqrt().min(1e150))
    }

    pub fn solve(&self, goal: Goal, warm: Option<&Solution>) -> Result<Solution> {
        let (table, ball) = (self.terrain.table, &self.terrain.table.dual.ball);
        if ball.budget() == 0.0 {
            return Ok(Solution { certificate: None, ..solve_unmoved(table.dual, goal.settings)? });
        }
        let (top_radius, can_flip) = (self.top_radius()?, ball.flip_price().is_some());
        if ball.radius >= top_radius && !can_flip {
            return Ok(table.null_solution());
        }
        let ease = self.ease(|row| row.mass);
        let solution = parallel::enter(self.homes.len() * CLIMB_WORK, || {
            let descend = |unknowns| self.descend(goal, unknowns);
            start::descend_from(table, goal, warm, (&ease, top_radius), descend)
        })?;
        if goal.null_loss <= solution.objective + goal.gap(goal.null_loss) && !can_flip {
            return Ok(Solution { iterations: solution.iterations, ..table.null_solution() });
        }
        Ok(solution)
    }

    /// For each feature, the weighted sum of how far a row moves in it for a unit of cost, squared.
    fn ease(&self, weight: impl Fn(&Row) -> f64) -> Vec<f64> {
        let mut ease = vec![0.0; self.terrain.table.width];
        for (row, home) in self.terrain.table.rows.iter().zip(&self.homes) {
            let weight = weight(row);
            ease.iter_mut().zip(&home.stiffness).for_each(|(sum, k)| *sum += 2.0 * weight / k);
        }
        ease
    }

    fn row_search<'s>(&'s self, index: usize, unknowns: &'s [f64], tolerance: f64) -> Search<'s> {
        let (terrain, home) = (&self.terrain, &self.homes[index]);
        Search {
            terrain,
            loss: terrain.table.dual.loss,
            row: terrain.table.rows[index],
            home,
            unknowns,
            tolerance,
        }
    }

    /// Each row's peaks at `unknowns`, the highest first.
    fn search(
        &self,
        unknowns: &[f64],
        known: &[Vec<Destination>],
        tolerance: f64,
        scope: Scope,
    ) -> Result<Vec<Vec<Destination>>> {
        let peaks = |index| self.row_search(index, unknowns, tolerance).peaks(&known[index], scope);
        self.terrain.table.each_row(CLIMB_WORK, peaks)
    }

    /// The dual at `unknowns` if the rows could move to these places only.
    fn value(&self, unknowns: &[f64], rows: &[Vec<Destination>]) -> f64 {
        let table = self.terrain.table;
        let highest = |(index, row): (usize, &Vec<Destination>)| {
            let search = self.row_search(index, unknowns, 0.0);
            table.rows[index].mass * search.highest(row)
        };
        let mean: f64 = rows.iter().enumerate().map(highest).sum();
        unknowns[table.width + 1] * table.dual.ball.budget() + mean
    }

    /// Refuses highest peaks whose climbs left more than `tolerance` of height on average.
    fn check_settled(&self, peaks: &[Vec<Destination>], tolerance: f64) -> Result<()> {
        let rows = self.terrain.table.rows.iter().zip(peaks);
        let lefts = rows.map(|(row, peaks)| (row.mass * peaks[0].left, row.source));
        match lefts.clone().max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, row)) if lefts.map(|(left, _)| left).sum::<f64>() > tolerance => {
                Err(VaryingError::Stalled { row }.into())
            }
            _ => Ok(()),
        }
    }
}
