//! The adversary of one model under a cost that varies, prepared once for any radius.

use super::budget::{self, WorstMoves};
use super::general::General;
use super::local::{self, Facing};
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

    /// The dual and the multiplier, which is the best one unless it is given.
    pub fn evaluate(&self, dual: &Dual, multiplier: Option<f64>) -> Result<(f64, f64)> {
        let (table, unknowns) = (&Table::new(dual)?, &self.unknowns);
        match &self.uphills {
            Some(uphills) => {
                budget::evaluate(table, &mut Facing::new(table, unknowns, uphills), multiplier)
            }
            None => budget::evaluate(table, &mut General::new(table)?.facing(unknowns), multiplier),
        }
    }

    /// The distribution in the ball on which the model does worst, with each row's new features.
    pub fn worst_moves(&self, dual: &Dual) -> Result<WorstMoves<Vec<f64>>> {
        let (table, unknowns) = (&Table::new(dual)?, &self.unknowns);
        match &self.uphills {
            Some(uphills) => Facing::new(table, unknowns, uphills).worst_moves(),
            None => budget::spend(table, &mut General::new(table)?.facing(unknowns)),
        }
    }

    /// How far each row of the sample is from a score of zero, if that is known.
    pub fn distances(&self, dual: &Dual) -> Result<Option<Vec<f64>>> {
        let (table, unknowns) = (&Table::new(dual)?, &self.unknowns);
        let Some(uphills) = &self.uphills else { return Ok(None) };
        let found = Facing::new(table, unknowns, uphills).distances();
        let mut distances = vec![f64::INFINITY; dual.sample.rows()];
        table.rows.iter().zip(found).for_each(|(row, distance)| distances[row.source] = distance);
        Ok(Some(distances))
    }
}
