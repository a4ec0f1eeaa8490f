//! Each row's best move against a fixed model under a local metric, in closed form.

use crate::error::{Result, VaryingError};
use crate::linalg::vector::{add_scaled, dot};
use crate::solve::varying::budget::{self, Move, Responder, WorstMoves};
use crate::solve::varying::table::Table;
use crate::solve::worst_case::distance;

pub(in crate::solve::varying) struct Facing<'a> {
    table: &'a Table<'a>,
    deficits: Vec<f64>,
    /// Aᵢ⁻¹w and wᵀAᵢ⁻¹w.
    uphills: &'a [Vec<f64>],
    squared_slopes: Vec<f64>,
}

impl<'a> Facing<'a> {
    pub fn new(table: &'a Table<'a>, unknowns: &[f64], uphills: &'a [Vec<f64>]) -> Self {
        let deficits = table.rows.iter().map(|row| table.deficit(row, table.home(row), unknowns));
        let squared_slopes = uphills.iter().map(|uphill| dot(uphill, unknowns)).collect();
        Self { table, deficits: deficits.collect(), uphills, squared_slopes }
    }

    /// The price at and below which some row gains without bound.
    pub fn least_multiplier(&self) -> f64 {
        let steepest = self.squared_slopes.iter().copied().fold(0.0, f64::max);
        steepest / (4.0 * self.table.dual.loss.shape().tau_limit)
    }

    /// How far each row is from a score of zero.
    pub fn distances(&self) -> Vec<f64> {
        let rows = self.deficits.iter().zip(&self.squared_slopes);
        rows.map(|(&deficit, square)| distance(deficit, square.sqrt())).collect()
    }

    pub fn worst_moves(mut self) -> Result<WorstMoves<Vec<f64>>> {
        let table = self.table;
        let WorstMoves { moves, value, multiplier } = budget::spend(table, &mut self)?;
        let arrive = |chosen: Move<(usize, f64)>| {
            let Move { source, mass, flipped, place: (index, step), loss, cost } = chosen;
            let mut place = table.home(&table.rows[index]).to_vec();
            add_scaled(&mut place, step, &self.uphills[index]);
            Move { source, mass, flipped, place, loss, cost }
        };
        Ok(WorstMoves { moves: moves.into_iter().map(arrive).collect(), value, multiplier })
    }

    fn best_move(&self, index: usize, flipped: bool, multiplier: f64) -> Move<(usize, f64)> {
        let (loss, row) = (self.table.dual.loss, self.table.rows[index].flipped(flipped));
        let (square, mut deficit) = (self.squared_slopes[index], self.deficits[index]);
        if flipped {
            deficit = -deficit;
        }
        let mut step = 0.0;
        if square > 0.0 && multiplier.is_finite() {
            // A residual of zero gains as much either way, so rounding must not leave it still.
            let least = 1e-11 * square.sqrt() * self.table.dual.ball.radius;
            let leaning = if deficit.abs() < least { least } else { deficit };
            step = loss.worst(leaning, square / (4.0 * multiplier)).slope / (2.0 * multiplier);
        }
        Move {
            source: row.source,
            mass: row.mass,
            flipped,
            place: (index, -row.sign * step),
            loss: loss.plain(deficit + step * square).value,
            cost: step * step * square,
        }
    }
}

impl Responder for Facing<'_> {
    /// The index of a row, and the multiple of its uphill that it moves by.
    type Place = (usize, f64);

    fn squared_slope(&self) -> f64 {
        self.table
            .rows
            .iter()
            .zip(&self.squared_slopes)
            .map(|(row, square)| row.mass * square)
            .sum()
    }

    fn respond(&mut self, multiplier: f64) -> Result<Vec<Move<Self::Place>>> {
        let (table, limit) = (self.table, self.table.dual.loss.shape().tau_limit);
        let respond = |index: usize| {
            let square = self.squared_slopes[index];
            if square > 0.0 && square / (4.0 * multiplier) >= limit {
                return Err(VaryingError::Unbounded { row: table.rows[index].source }.into());
            }
            let own = self.best_move(index, false, multiplier);
            let Some(price) = table.dual.ball.flip_price() else { return Ok(own) };
            let other = self.best_move(index, true, multiplier);
            let pays = other.loss - own.loss > multiplier * (other.cost + price - own.cost);
            Ok(if pays { other } else { own })
        };
        table.each_row(200, respond)
    }
}
