//! The best unknowns so far, and what the adversary knows there.

use super::General;
use super::peaks::Destination;

/// A place that takes less than this share of a row's part of the budget is of no further use.
const IDLE: f64 = 1e-3;
/// The most places that a row keeps beside its peaks.
const MAX_EXTRAS: usize = 5;

pub(super) struct Centre<'a> {
    general: &'a General<'a>,
    pub unknowns: Vec<f64>,
    /// Each row's peaks at `unknowns`, and then places that mattered near there.
    pub rows: Vec<Vec<Destination>>,
    peak_counts: Vec<usize>,
    /// For each row, the best moves that only a wide search found.
    finds: Vec<Vec<Destination>>,
}

impl<'a> Centre<'a> {
    pub fn new(general: &'a General<'a>, unknowns: Vec<f64>, peaks: Vec<Vec<Destination>>) -> Self {
        let (peak_counts, finds) =
            (peaks.iter().map(Vec::len).collect(), vec![Vec::new(); peaks.len()]);
        Self { general, unknowns, rows: peaks, peak_counts, finds }
    }

    /// The dual here, as far as the adversary knows.
    pub fn value(&self) -> f64 {
        self.general.value(&self.unknowns, &self.rows)
    }

    /// Keeps the peaks that were `found` at other unknowns and beat all that is known there, so
    /// that the next proposal reckons with them.
    pub fn learn(&mut self, unknowns: &[f64], found: Vec<Vec<Destination>>, margin: f64) {
        for (index, found) in found.into_iter().enumerate() {
            let extras = self.rows[index].split_off(self.peak_counts[index]);
            let (search, extras) =
                (self.general.row_search(index, unknowns, 0.0), self.busiest(extras));
            let row = &mut self.rows[index];
            row.extend(extras);
            let known = search.highest(row) + margin;
            let news = found.into_iter().filter(|to| search.height(to) > known);
            row.extend(news.map(|to| Destination { share: 0.0, ..to }));
        }
    }

    /// Keeps for good each row's highest peak among `found`, if it beats all that is known. Such
    /// a peak may be too shallow to survive a step, and the rounds would then go in a circle.
    pub fn remember(&mut self, found: &[Vec<Destination>], margin: f64) {
        for (index, found) in found.iter().enumerate() {
            let search = self.general.row_search(index, &self.unknowns, 0.0);
            if search.highest(found) > search.highest(&self.rows[index]) + margin {
                self.finds[index].push(Destination { share: 0.0, ..found[0].clone() });
            }
        }
    }

    /// Moves to `unknowns`, which have these `peaks`. A place that was in use and has no peak
    /// near it now stays on the list, since the peak may well come back.
    pub fn move_to(&mut self, unknowns: Vec<f64>, peaks: Vec<Vec<Destination>>) {
        self.unknowns = unknowns;
        self.peak_counts = peaks.iter().map(Vec::len).collect();
        for (index, old) in std::mem::replace(&mut self.rows, peaks).into_iter().enumerate() {
            let search = self.general.row_search(index, &self.unknowns, 0.0);
            for to in self.busiest(old) {
                if !self.rows[index].iter().any(|peak| search.is_near(peak, &to, 0.3)) {
                    self.rows[index].push(Destination { share: 0.0, ..to });
                }
            }
            for find in &self.finds[index] {
                if !self.rows[index].iter().any(|to| search.is_near(to, find, 0.02)) {
                    self.rows[index].push(find.clone());
                }
            }
        }
    }

    /// The places that take most of the budget. Shares alone would mislead: at a small radius a
    /// sliver of a row, sent across the boundary, takes it all.
    fn busiest(&self, mut places: Vec<Destination>) -> Vec<Destination> {
        let table = self.general.terrain.table;
        let spending = |to: &Destination| to.share * (to.cost + table.flip_price(to.flipped));
        places.retain(|to| spending(to) > IDLE * table.dual.ball.budget());
        places.sort_by(|a, b| spending(b).total_cmp(&spending(a)));
        places.truncate(MAX_EXTRAS);
        places
    }
}
