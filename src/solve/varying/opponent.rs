//! The adversary of one model under a cost that varies, prepared once for any radius.

use super::budget::{self, WorstMoves};
use super::general::{self, General};
use super::local;
use super::table::Table;
use crate::cost::Structure;
use crate::error::Result;
use crate::solve::{Dual, Linear};

/// Each method takes the problem that it was made for, at any radius.
#[derive(Debug, Clone)]
pub(crate) struct Opponent {
    unknowns: Vec<f64>,
    /// Aᵢ⁻¹w for each row, under a local metric.
    uphills: Option<Vec<Vec<f64>>>,
}

impl Opponent {
    pub fn new(dual: &Dual, linear: &Linear) -> Result<Self> {
        let table = Table::new(dual)?;
        let unknowns = table.unknowns(linear, 0.0)?;
        let uphills = match dual.ball.cost.structure() {
            Structure::Local(metric) => Some(local::uphills(&table, metric, &unknowns)?),
            _ => None,
        };
        Ok(Self { unknowns, uphills })
    }

    /// Whether its answers come from a search, and so prove no bound.
    pub fn searches(&self) -> bool {
        self.uphills.is_none()
    }

    /// The dual and the multiplier, which is the best one unless it is given.
    pub fn evaluate(&self, dual: &Dual, multiplier: Option<f64>) -> Result<(f64, f64)> {
        let (table, unknowns) = (&Table::new(dual)?, &self.unknowns);
        match &self.uphills {
            Some(uphills) => budget::evaluate(
                table,
                &mut local::Facing::new(table, unknowns, uphills),
                multiplier,
            ),
            None => {
                budget::evaluate(table, &mut general::Facing::new(table, unknowns)?, multiplier)
            }
        }
    }

    /// The distribution in the ball on which the model does worst, with each row's new features.
    pub fn worst_moves(&self, dual: &Dual) -> Result<WorstMoves<Vec<f64>>> {
        let (table, unknowns) = (&Table::new(dual)?, &self.unknowns);
        match &self.uphills {
            Some(uphills) => local::Facing::new(table, unknowns, uphills).worst_moves(),
            None => budget::spend(table, &mut general::Facing::new(table, unknowns)?),
        }
    }

    /// How far each row of the sample is from a score of zero.
    pub fn distances(&self, dual: &Dual) -> Result<Vec<f64>> {
        let (table, unknowns) = (&Table::new(dual)?, &self.unknowns);
        let found = match &self.uphills {
            Some(uphills) => local::Facing::new(table, unknowns, uphills).distances(),
            None => General::new(table)?.distances(unknowns)?,
        };
        let mut distances = vec![f64::INFINITY; dual.sample.rows()];
        table.rows.iter().zip(found).for_each(|(row, distance)| distances[row.source] = distance);
        Ok(distances)
    }
}
