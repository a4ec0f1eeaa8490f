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
    /// Each row's peaks at `unknowns` and its finds, and then places that mattered near there.
    pub rows: Vec<Vec<Destination>>,
    /// How many of each row's places are peaks or finds.
    peak_counts: Vec<usize>,
    /// For each row, places that are never forgotten.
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

    /// The dual at `unknowns`, which have these `peaks`, if the rows may go to their finds too.
    pub fn value_at(&self, unknowns: &[f64], peaks: &[Vec<Destination>]) -> f64 {
        let both = |(peaks, finds): (&Vec<_>, &Vec<_>)| [&peaks[..], finds].concat();
        self.general.value(unknowns, &peaks.iter().zip(&self.finds).map(both).collect::<Vec<_>>())
    }

    /// Keeps for good the one place among `found` that most exceeds what is known at `unknowns`.
    /// Rounds that go in a circle forget such a place, are lured by its absence, and find it again.
    pub fn remember_surprise(&mut self, unknowns: &[f64], found: &[Vec<Destination>]) {
        let surprise = |index: usize| {
            let search = self.general.row_search(index, unknowns, 0.0);
            search.highest(&found[index]) - search.highest(&self.rows[index])
        };
        let surprises = (0..found.len()).map(|index| (surprise(index), index));
        if let Some((0.0.., index)) = surprises.max_by(|a, b| a.0.total_cmp(&b.0))
            && let Some(peak) = found[index].first()
        {
            let find = Destination { share: 0.0, ..peak.clone() };
            self.rows[index].insert(self.peak_counts[index], find.clone());
            self.peak_counts[index] += 1;
            self.finds[index].push(find);
        }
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
    pub fn move_to(&mut self, unknowns: Vec<f64>, mut peaks: Vec<Vec<Destination>>) {
        self.unknowns = unknowns;
        peaks.iter_mut().zip(&self.finds).for_each(|(row, finds)| row.extend_from_slice(finds));
        self.peak_counts = peaks.iter().map(Vec::len).collect();
        for (index, old) in std::mem::replace(&mut self.rows, peaks).into_iter().enumerate() {
            let search = self.general.row_search(index, &self.unknowns, 0.0);
            for to in self.busiest(old) {
                if !self.rows[index].iter().any(|peak| search.is_near(peak, &to, 0.3)) {
                    self.rows[index].push(Destination { share: 0.0, ..to });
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
