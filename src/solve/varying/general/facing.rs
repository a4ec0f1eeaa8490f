//! Each row's best move against a fixed model, as far as a search can find it.

use super::General;
use super::peaks::{Destination, Scope};
use crate::error::{Result, VaryingError};
use crate::linalg::vector::dot;
use crate::solve::varying::budget::{Move, Responder};
use crate::solve::varying::table::Table;

/// It remembers its peaks from one price to the next.
pub(in crate::solve::varying) struct Facing<'a> {
    general: General<'a>,
    unknowns: Vec<f64>,
    peaks: Vec<Vec<Destination>>,
    /// The mean loss of the rows where they are.
    staying: f64,
}

impl<'a> Facing<'a> {
    pub fn new(table: &'a Table<'a>, unknowns: &[f64]) -> Result<Self> {
        let loss = |row| table.dual.loss.plain(table.deficit(row, table.home(row), unknowns)).value;
        Ok(Self {
            general: General::new(table)?,
            unknowns: unknowns.to_vec(),
            peaks: vec![Vec::new(); table.rows.len()],
            staying: table.rows.iter().map(|row| row.mass * loss(row)).sum(),
        })
    }

    /// Finds the peaks at this price, and returns the dual that they give.
    fn search(&mut self, multiplier: f64, scope: Scope) -> Result<f64> {
        let (general, table) = (&self.general, self.general.terrain.table);
        if multiplier == 0.0 && self.squared_slope() > 0.0 {
            return Err(VaryingError::Unbounded { row: table.rows[0].source }.into());
        }
        self.unknowns[table.width + 1] = multiplier.max(1e-150);
        let unit = self.staying + multiplier * table.dual.ball.budget();
        self.peaks = general.search(&self.unknowns, &self.peaks, 1e-12 * unit, scope)?;
        let value = general.value(&self.unknowns, &self.peaks);
        general.check_settled(&self.peaks, 1e-7 * (unit + value))?;
        Ok(value)
    }

    fn arrive(&self, index: usize, to: &Destination) -> Move<Vec<f64>> {
        let table = self.general.terrain.table;
        let row = table.rows[index].flipped(to.flipped);
        let loss = table.dual.loss.plain(table.deficit(&row, &to.point, &self.unknowns)).value;
        let (place, flipped) = (to.point.clone(), to.flipped);
        Move { source: row.source, mass: row.mass, flipped, place, loss, cost: to.cost }
    }
}

impl Responder for Facing<'_> {
    type Place = Vec<f64>;

    fn squared_slope(&self) -> f64 {
        let squares: Vec<f64> = self.unknowns.iter().map(|w| w * w).collect();
        dot(&self.general.ease(|row| row.mass), &squares)
    }

    fn respond(&mut self, multiplier: f64) -> Result<Vec<Move<Vec<f64>>>> {
        if multiplier.is_finite() {
            self.search(multiplier, Scope::Known)?;
        }
        let table = self.general.terrain.table;
        let choose = |(index, home): (usize, &Destination)| {
            let stay = self.arrive(index, home);
            let bold = self.peaks[index].first().map(|to| self.arrive(index, to));
            let price = |bold: &Move<_>| multiplier * (bold.cost + table.flip_price(bold.flipped));
            bold.filter(|bold| bold.loss - stay.loss > price(bold)).unwrap_or(stay)
        };
        Ok(self.general.homes.iter().enumerate().map(choose).collect())
    }

    fn look_further(&mut self, multiplier: f64) -> Result<f64> {
        self.search(multiplier, Scope::Strict)
    }
}
