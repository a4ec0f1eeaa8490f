//! Pairs of near rows, the same whatever their order and whether they are repeated or weighted.
//!
//! Matrix products give rough distances for a tile of rows at a time. The few rows that may be
//! among the nearest are then measured directly, so cancellation never chooses a neighbour.

use std::collections::BinaryHeap;

use super::pairs::{Link, Pair};
use super::rows::{Centred, inner_products, squared_distance};
use crate::error::{CostError, Result};
use crate::learn::{Distinct, Sample};
use crate::linalg::{Matrix, parallel};

const MAX_NEIGHBOURS: usize = 1000;
/// How many rows seek neighbours, at most. It keeps the time linear in the rows.
const MAX_ANCHORS: usize = 5000;
const TILE_ANCHORS: usize = 96;
const TILE_ROWS: usize = 512;
/// The last bits of a squared distance, which are rounding and must not break a tie.
const NOISE_BITS: u32 = 22;

/// Each distinct row paired with its `count` nearest.
pub(super) fn links(
    sample: &Sample,
    masses: &[f64],
    count: usize,
    tolerance: f64,
) -> Result<Vec<Link>> {
    if !(1..=MAX_NEIGHBOURS).contains(&count) {
        return Err(CostError::NeighbourCount { count, limit: MAX_NEIGHBOURS }.into());
    }
    let (Distinct { rows, weights, .. }, total) = (Distinct::new(sample)?, sample.total_weight());
    let centred = Centred::new(sample.x(), &rows, masses).select(&rows);
    let norms: Vec<f64> =
        centred.iter().map(|row| row.entries().map(|(_, value)| value * value).sum()).collect();
    if !(4.0 * norms.iter().sum::<f64>()).is_finite() {
        return Err(CostError::Overflow.into());
    }
    let search = Search { x: sample.x(), rows: &rows, centred, norms, count };
    let similar =
        |a: usize, b: usize| (sample.y()[rows[a]] - sample.y()[rows[b]]).abs() <= tolerance;
    let mut found = search.nearest(&|_, _| true);
    if found.iter().all(|&(a, b)| similar(a, b)) {
        found.extend(search.nearest(&|a, b| !similar(a, b)));
    }
    let link = |(a, b): (usize, usize)| {
        let pair = Pair { first: rows[a], second: rows[b], similar: similar(a, b) };
        (pair, (weights[a] / total) * (weights[b] / total))
    };
    Ok(found.into_iter().map(link).collect())
}

/// The distinct rows, which the search names by their places in sorted order.
struct Search<'a> {
    x: &'a Matrix<'a>,
    rows: &'a [usize],
    centred: Matrix<'static>,
    norms: Vec<f64>,
    count: usize,
}

/// Says whether an anchor may take a row as its neighbour.
type Admit<'a> = &'a (dyn Fn(usize, usize) -> bool + Sync);

impl Search<'_> {
    /// Each anchor beside each of its nearest admitted rows.
    fn nearest(&self, admit: Admit) -> Vec<(usize, usize)> {
        let (total, wanted) = (self.rows.len(), self.rows.len().min(MAX_ANCHORS));
        let anchors: Vec<usize> = (0..wanted).map(|k| (2 * k + 1) * total / (2 * wanted)).collect();
        let size = if total <= TILE_ROWS / 2 { total } else { TILE_ANCHORS };
        parallel::map(anchors.chunks(size), |anchors| self.search(anchors, admit)).concat()
    }

    fn search(&self, anchors: &[usize], admit: Admit) -> Vec<(usize, usize)> {
        let (left, mut spread) = (self.centred.select(anchors), Vec::new());
        let mut lists: Vec<Nearest> = anchors.iter().map(|_| Nearest::new(self.count)).collect();
        // Shrinking the norms by their rounding makes each rough distance a lower bound.
        let shrink = 1.0 - 4.0 * (self.x.columns() + 8) as f64 * f64::EPSILON;
        let mut tiles: Vec<_> = parallel::ranges(0..self.rows.len(), TILE_ROWS).collect();
        // Rows that sort close by tend to be near, and finding them first rules out the rest.
        tiles.sort_by_key(|tile| tile.start.abs_diff(anchors[anchors.len() / 2]));
        for tile in tiles {
            let products = inner_products(&left, &self.centred, tile.clone(), &mut spread);
            let lines = products.rows().into_iter().filter_map(|line| line.to_slice());
            for ((&anchor, list), line) in anchors.iter().zip(&mut lists).zip(lines) {
                let own = shrink * self.norms[anchor];
                let rough = |(norm, product): (&f64, &f64)| own + shrink * norm - 2.0 * product;
                const RUN: usize = 32;
                let runs = self.norms[tile.clone()].chunks(RUN).zip(line.chunks(RUN));
                for (first, (norms, products)) in tile.clone().step_by(RUN).zip(runs) {
                    let run = || norms.iter().zip(products).map(rough);
                    // Without an early exit this test is a few vector instructions.
                    if !run().fold(false, |any, distance| any | (distance <= list.reach)) {
                        continue;
                    }
                    for (row, distance) in (first..).zip(run()) {
                        if distance <= list.reach && admit(anchor, row) {
                            let [a, b] = [anchor, row].map(|k| self.x.row(self.rows[k]));
                            list.offer(squared_distance(a, b), row);
                        }
                    }
                }
            }
        }
        let pairs = |(&anchor, list): (&usize, Nearest)| {
            list.found.into_sorted_vec().into_iter().map(move |(_, row)| (anchor, row))
        };
        anchors.iter().zip(lists).flat_map(pairs).collect()
    }
}

/// The nearest rows so far. Of rows equally far, the first in sorted order wins.
struct Nearest {
    /// Rounded squared distances, each with its row.
    found: BinaryHeap<(u64, usize)>,
    count: usize,
    /// No row at a greater squared distance can enter.
    reach: f64,
}

impl Nearest {
    fn new(count: usize) -> Self {
        Self { found: BinaryHeap::with_capacity(count + 1), count, reach: f64::INFINITY }
    }

    fn offer(&mut self, squared_distance: f64, row: usize) {
        // A row in the same place adds nothing to the scatter.
        if squared_distance == 0.0 {
            return;
        }
        let rounded = (squared_distance.to_bits() + (1 << (NOISE_BITS - 1))) >> NOISE_BITS;
        self.found.push((rounded, row));
        if self.found.len() > self.count {
            self.found.pop();
        }
        if let (true, Some(farthest)) = (self.found.len() == self.count, self.found.peek()) {
            self.reach = f64::from_bits((farthest.0 + 1) << NOISE_BITS);
        }
    }
}
