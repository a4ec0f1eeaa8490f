//! The search for a row's best move: the local maxima that it knows, and where to look for more.
//!
//! Even under a quadratic cost a row has two: a short move, and a long one across the boundary.
//! A cost that is not convex adds valleys of its own, such as the mirror image of a feature when
//! its square is dear to change.

use super::ascent::{HORIZON, Hill};
use super::terrain::Terrain;
use crate::error::{Result, VaryingError};
use crate::loss::{Loss, Response};
use crate::solve::varying::table::Row;

/// The most peaks that a row keeps track of.
const MAX_PEAKS: usize = 6;
/// Probes from one peak, shared among the features.
const PROBES: usize = 128;

/// Somewhere that a row may move to.
#[derive(Debug, Clone)]
pub(super) struct Destination {
    pub point: Vec<f64>,
    pub flipped: bool,
    /// The cost of the move, without any flip.
    pub cost: f64,
    /// The cost's curvature near here in each feature.
    pub stiffness: Vec<f64>,
    /// The share of the row that went here under the last model.
    pub share: f64,
    /// About how much height the climb to here left.
    pub left: f64,
}

/// The loss, without the floor of the hinge, which stands for staying at home.
pub(super) fn reward(loss: Loss, deficit: f64) -> Response<f64> {
    match loss {
        Loss::Hinge => Response { value: 1.0 + deficit, slope: 1.0, curvature: 0.0 },
        _ => loss.plain(deficit),
    }
}

/// How widely a row looks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// From its known peaks, and for the short or long move if that is missing.
    Known,
    /// Also from probes along each feature.
    Wide,
}

/// One row against one model and price.
pub(super) struct Search<'a> {
    pub terrain: &'a Terrain<'a>,
    pub row: Row,
    /// The row where it stands.
    pub home: &'a Destination,
    pub unknowns: &'a [f64],
    /// How much height a climb may leave.
    pub tolerance: f64,
}

impl Search<'_> {
    /// The peaks that climbs from `known` reach and any others in `scope`, the highest first.
    pub fn peaks(&self, known: &[Destination], scope: Scope) -> Result<Vec<Destination>> {
        let mut peaks = Vec::new();
        for start in known {
            self.add(&mut peaks, self.climb(start, None)?);
        }
        for &flipped in self.terrain.table.flips() {
            self.add_short_and_long(&mut peaks, flipped, scope)?;
        }
        if scope == Scope::Wide {
            let mut next = 0;
            while next < peaks.len().min(2 * MAX_PEAKS) {
                let base = peaks[next].clone();
                self.check_bounded(&base)?;
                for probe in self.probes(&base)? {
                    self.add(&mut peaks, self.climb(&probe, None)?);
                }
                next += 1;
                peaks[next..].sort_by(|a, b| self.height(b).total_cmp(&self.height(a)));
            }
        }
        peaks.sort_by(|a, b| self.height(b).total_cmp(&self.height(a)));
        peaks.truncate(MAX_PEAKS);
        Ok(peaks)
    }

    /// The loss at `to`, less the price of getting there.
    pub fn height(&self, to: &Destination) -> f64 {
        let price = to.cost + self.terrain.table.flip_price(to.flipped);
        self.response(&to.point, to.flipped).value - self.multiplier() * price
    }

    /// The row's term of the dual if it could move to these places only.
    pub fn highest(&self, places: &[Destination]) -> f64 {
        places.iter().map(|to| self.height(to)).fold(0.0, f64::max)
    }

    /// Whether a climb could not tell the two apart, or they are near beside the move itself.
    pub fn is_near(&self, a: &Destination, b: &Destination, share: f64) -> bool {
        let gaps = a.point.iter().zip(&b.point).zip(&a.stiffness);
        let apart = 0.5 * gaps.map(|((a, b), k)| k * (a - b) * (a - b)).sum::<f64>();
        let blur = 100.0 * self.tolerance / self.multiplier();
        a.flipped == b.flipped && apart <= blur + share * share * a.cost.max(b.cost)
    }

    fn multiplier(&self) -> f64 {
        self.unknowns[self.unknowns.len() - 1]
    }

    fn response(&self, point: &[f64], flipped: bool) -> Response<f64> {
        let table = self.terrain.table;
        reward(table.dual.loss, table.deficit(&self.row.flipped(flipped), point, self.unknowns))
    }

    /// Climbs the loss, or else roughly climbs a line of this slope in its place.
    fn climb(&self, start: &Destination, slope: Option<f64>) -> Result<Destination> {
        let loss = self.terrain.table.dual.loss;
        let reward = |deficit: f64| match slope {
            Some(slope) => (slope * deficit, slope),
            None => (|at: Response<f64>| (at.value, at.slope))(reward(loss, deficit)),
        };
        let tolerance = slope.map_or(self.tolerance, |slope| 1e-3 * slope * slope * self.tau());
        let (terrain, row) = (self.terrain, self.row.flipped(start.flipped));
        let hill = Hill { terrain, row, unknowns: self.unknowns, reward };
        let top = hill.climb(&start.point, &start.stiffness, tolerance)?;
        let stiffness = start.stiffness.clone();
        Ok(Destination { point: top.point, cost: top.cost, left: top.left, stiffness, ..*start })
    }

    fn add(&self, peaks: &mut Vec<Destination>, found: Destination) {
        match peaks.iter_mut().find(|peak| self.is_near(peak, &found, 0.02)) {
            Some(peak) => {
                let share = peak.share + found.share;
                if self.height(&found) > self.height(peak) {
                    *peak = found;
                }
                peak.share = share;
            }
            None => peaks.push(found),
        }
    }

    /// The τ of a diagonal cost that matches this one at home.
    fn tau(&self) -> f64 {
        let terms = self.home.stiffness.iter().zip(self.unknowns).map(|(k, w)| w * w / k);
        terms.sum::<f64>() / (2.0 * self.multiplier())
    }

    /// The short move is the first peak on the way out from home. The long one is the first on
    /// the way back from where the loss, at its steepest throughout, would send the row.
    fn add_short_and_long(
        &self,
        peaks: &mut Vec<Destination>,
        flipped: bool,
        scope: Scope,
    ) -> Result<()> {
        let (table, home) =
            (self.terrain.table, Destination { flipped, share: 0.0, ..self.home.clone() });
        let own = peaks.iter().filter(|peak| peak.flipped == flipped);
        let slopes: Vec<f64> = own.map(|peak| self.response(&peak.point, flipped).slope).collect();
        let (wide, loss) = (scope == Scope::Wide, table.dual.loss);
        let may_fork = loss == Loss::Logistic && self.tau() > 1.0;
        if slopes.is_empty() || wide || (may_fork && slopes.iter().all(|&slope| slope > 0.5)) {
            self.add(peaks, self.climb(&home, None)?);
        }
        let steepest = match loss {
            Loss::Logistic if wide || (may_fork && slopes.iter().all(|&slope| slope < 0.5)) => {
                vec![1.0]
            }
            Loss::Squared if wide || self.tau() > 0.1 => {
                let usual = table.null.loss.sqrt()
                    + table.dual.ball.radius * (self.tau() * self.multiplier()).sqrt();
                let slope = 4.0 * self.response(&home.point, flipped).slope.abs().max(usual);
                vec![slope, -slope]
            }
            _ => Vec::new(),
        };
        for slope in steepest {
            self.add(peaks, self.climb(&self.climb(&home, Some(slope))?, None)?);
        }
        Ok(())
    }

    /// Refuses a cost under which it pays to run far past `base`.
    fn check_bounded(&self, base: &Destination) -> Result<()> {
        let (spreads, sign) = (&self.terrain.table.spreads, self.row.flipped(base.flipped).sign);
        let steps = spreads
            .iter()
            .zip(self.unknowns)
            .map(|(spread, w)| -sign * HORIZON * spread * w.signum());
        let point: Vec<f64> = self.home.point.iter().zip(steps).map(|(x, step)| x + step).collect();
        // So far out, a cost that overflows to NaN is merely too dear.
        let cost = self.terrain.value(&self.row, &point).unwrap_or(f64::INFINITY);
        if self.height(&Destination { point, cost, ..base.clone() })
            > self.height(base).max(0.0) + self.tolerance
        {
            return Err(VaryingError::Unbounded { row: self.row.source }.into());
        }
        Ok(())
    }

    /// Points that differ from `base` in one feature, lie beyond a dip, and repay much of their
    /// price. The other features will adjust, which may repay the rest.
    fn probes(&self, base: &Destination) -> Result<Vec<Destination>> {
        let table = self.terrain.table;
        let at_base = self.response(&base.point, base.flipped);
        let pull = -self.row.flipped(base.flipped).sign * at_base.slope.signum();
        let rungs = (PROBES / table.width).clamp(2, 32);
        let (mut probe, mut found) = (base.clone(), Vec::new());
        for j in 0..table.width {
            let (origin, way) = (base.point[j], (pull * self.unknowns[j]).signum());
            let ladder = (0..rungs).map(|k| 256f64.powf((k as f64 + 0.5) / rungs as f64) / 8.0);
            let mut lengths: Vec<f64> = ladder.map(|share| share * table.spreads[j]).collect();
            if origin * way < 0.0 {
                lengths.extend([origin.abs(), 2.0 * origin.abs()]);
                lengths.sort_by(f64::total_cmp);
            }
            // The height and the length at the last rung, and the slope that led to it.
            let (mut last, mut last_slope) = ((0.0, 0.0), 0.0);
            let mut best: Option<(f64, Destination)> = None;
            for length in lengths {
                probe.point[j] = origin + way * length;
                probe.cost = self.terrain.value(&self.row, &probe.point)?;
                let gain = self.response(&probe.point, base.flipped).value - at_base.value;
                let price = self.multiplier() * (probe.cost - base.cost);
                let slope = (gain - price - last.0) / (length - last.1);
                let promising = slope > last_slope && gain > 0.6 * price && gain > self.tolerance;
                if promising && best.as_ref().is_none_or(|best| gain - price > best.0) {
                    best = Some((gain - price, Destination { share: 0.0, ..probe.clone() }));
                }
                (last, last_slope) = ((gain - price, length), slope);
            }
            probe.point[j] = origin;
            found.extend(best);
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(found.into_iter().take(3).map(|(_, probe)| probe).collect())
    }
}
