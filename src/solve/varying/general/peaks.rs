//! The search for a row's best move: the local maxima that it knows, and where to look for more.
//!
//! Even under a quadratic cost a row has two: a short move, and a long one across the boundary.
//! A cost that is not convex adds valleys of its own, such as the mirror image of a feature when
//! its square is dear to change.

use super::ascent::{Foothold, Hill};
use super::terrain::Terrain;
use crate::error::{Error, Result, VaryingError};
use crate::loss::{Loss, Response};
use crate::solve::varying::table::Row;

/// The most peaks that a row keeps track of.
const MAX_PEAKS: usize = 6;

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
    /// Whether it is no peak, but stands for a move [without end](Search::far_moves).
    pub far: bool,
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
    /// The same, and nothing stands in for a move without end.
    Strict,
}

/// One row against one model and price.
pub(super) struct Search<'a> {
    pub terrain: &'a Terrain<'a>,
    pub loss: Loss,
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
        let (mut peaks, wide) = (Vec::new(), scope != Scope::Known);
        let climbed = self.climb_all(&mut peaks, known, wide);
        let escaped = matches!(climbed, Err(Error::Varying(VaryingError::Unbounded { .. })));
        if self.loss == Loss::Squared && (wide || escaped || self.tau() > 0.1) {
            let far = self.far_moves()?;
            let budget = self.terrain.table.dual.ball.budget();
            let stands_in =
                scope != Scope::Strict && far.iter().any(|to| self.row.mass * to.cost > budget);
            let returns = far.iter().try_for_each(|start| self.climb_into(&mut peaks, start));
            match climbed.and(returns) {
                Err(Error::Varying(VaryingError::Unbounded { .. })) if stands_in => {}
                outcome => outcome?,
            }
            if wide {
                far.iter().try_for_each(|base| self.check_bounded(base))?;
            }
            peaks.extend(far);
        } else {
            climbed?;
        }
        self.sort(&mut peaks);
        peaks.truncate(MAX_PEAKS);
        Ok(peaks)
    }

    fn climb_all(
        &self,
        peaks: &mut Vec<Destination>,
        known: &[Destination],
        wide: bool,
    ) -> Result<()> {
        for start in known.iter().filter(|start| !start.far) {
            self.climb_into(peaks, start)?;
        }
        for &flipped in self.terrain.table.flips() {
            self.add_short_and_long(peaks, flipped, wide)?;
        }
        let mut next = 0;
        while wide && next < peaks.len().min(2 * MAX_PEAKS) {
            self.check_bounded(&peaks[next])?;
            for probe in self.probes(&peaks[next])? {
                self.climb_into(peaks, &probe)?;
            }
            next += 1;
            self.sort(&mut peaks[next..]);
        }
        Ok(())
    }

    fn sort(&self, peaks: &mut [Destination]) {
        peaks.sort_by(|a, b| self.height(b).total_cmp(&self.height(a)));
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

    pub fn multiplier(&self) -> f64 {
        self.unknowns[self.unknowns.len() - 1]
    }

    pub fn response(&self, point: &[f64], flipped: bool) -> Response<f64> {
        let table = self.terrain.table;
        reward(self.loss, table.deficit(&self.row.flipped(flipped), point, self.unknowns))
    }

    /// Climbs from `start`, where `reward` gives what a deficit earns and the slope of that.
    pub fn climb(
        &self,
        start: &Destination,
        reward: &dyn Fn(f64) -> (f64, f64),
        tolerance: f64,
    ) -> Result<Destination> {
        let (terrain, row) = (self.terrain, self.row.flipped(start.flipped));
        let hill = Hill { terrain, row, unknowns: self.unknowns, reward };
        let Foothold { point, cost, left, .. } =
            hill.climb(&start.point, &start.stiffness, tolerance)?;
        Ok(Destination {
            point,
            cost,
            left,
            far: false,
            stiffness: start.stiffness.clone(),
            ..*start
        })
    }

    /// Where the row would go from `start` if the loss had this slope throughout.
    fn push(&self, start: &Destination, slope: f64, tolerance: f64) -> Result<Destination> {
        self.climb(start, &|deficit| (slope * deficit, slope), tolerance)
    }

    /// Climbs the loss from `start`, and adds the peak unless it is known.
    fn climb_into(&self, peaks: &mut Vec<Destination>, start: &Destination) -> Result<()> {
        let earns = |deficit| {
            let at = reward(self.loss, deficit);
            (at.value, at.slope)
        };
        let found = self.climb(start, &earns, self.tolerance)?;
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
        Ok(())
    }

    /// The τ of a diagonal cost that matches this one at home.
    pub fn tau(&self) -> f64 {
        let terms = self.home.stiffness.iter().zip(self.unknowns).map(|(k, w)| w * w / k);
        terms.sum::<f64>() / (2.0 * self.multiplier())
    }

    /// The short move is the first peak on the way out from home. The long one is the first on
    /// the way back from where the loss, at its steepest throughout, would send the row.
    fn add_short_and_long(
        &self,
        peaks: &mut Vec<Destination>,
        flipped: bool,
        wide: bool,
    ) -> Result<()> {
        let home = Destination { flipped, ..self.home.clone() };
        let own = peaks.iter().filter(|peak| peak.flipped == flipped);
        let slopes: Vec<f64> = own.map(|peak| self.response(&peak.point, flipped).slope).collect();
        let may_fork = self.loss == Loss::Logistic && self.tau() > 1.0;
        if slopes.is_empty() || wide || (may_fork && slopes.iter().all(|&slope| slope > 0.5)) {
            self.climb_into(peaks, &home)?;
        }
        let pushes: &[f64] = match self.loss {
            Loss::Squared => &[],
            // Pushed harder still, a row may cross into another valley.
            _ if wide => &[1.0, 4.0],
            _ if may_fork && slopes.iter().all(|&slope| slope < 0.5) => &[1.0],
            _ => &[],
        };
        for &slope in pushes {
            self.climb_into(peaks, &self.push(&home, slope, 1e-3 * self.tau())?)?;
        }
        Ok(())
    }

    /// Under the squared loss and a quadratic cost, a row gains without end below some price,
    /// which is the best price if the model fits exactly. A move to either side that is longer
    /// than the budget allows holds the price up just as well, and keeps the dual finite.
    fn far_moves(&self) -> Result<Vec<Destination>> {
        let table = self.terrain.table;
        let shift = table.dual.ball.radius * (4.0 * self.tau() * self.multiplier()).sqrt();
        let usual = (table.null.loss.sqrt() + shift) / self.row.mass.sqrt();
        let slope = 4.0 * self.response(&self.home.point, false).slope.abs().max(usual);
        let far =
            |slope| Ok(Destination { far: true, ..self.push(self.home, slope, self.tolerance)? });
        [slope, -slope].into_iter().map(far).collect()
    }
}
