//! The cheapest move that takes each row across the decision boundary, by the method of
//! multipliers. Every move that it finds does cross, so a distance is never too short.

use super::peaks::{Destination, Search};
use super::{CLIMB_WORK, General};
use crate::error::Result;
use crate::loss::Loss;

/// How near the boundary a move must end, as a share of the way there. The error in its cost is
/// about the square of this.
const NEAR: f64 = 1e-4;
const MAX_CLIMBS: usize = 20;

/// Where a move may end, as seen from the boundary.
#[derive(Clone, Copy, PartialEq)]
enum End {
    On,
    OnOrPast,
}

impl General<'_> {
    /// How far each row is from a score of zero.
    pub fn distances(&self, unknowns: &[f64]) -> Result<Vec<f64>> {
        let table = self.terrain.table;
        let priced = |multiplier: f64| [&unknowns[..=table.width], &[multiplier]].concat();
        let at_cost = priced(1.0);
        table.each_row(CLIMB_WORK, |index| {
            let own = self.row_search(index, &at_cost, 0.0);
            // A wrong row turns right where it would turn wrong with the other label.
            let deficit = table.deficit(&own.row, &own.home.point, unknowns);
            let search = Search { loss: Loss::Hinge, row: own.row.flipped(deficit > 0.0), ..own };
            let (margin, tau) = (deficit.abs(), search.tau());
            if tau == 0.0 || margin == 0.0 {
                return Ok(if tau == 0.0 { f64::INFINITY } else { 0.0 });
            }
            let guess = margin / (2.0 * tau);
            let (nearest, slope) = cross(&search, search.home, margin, guess, End::OnOrPast)?;
            let mut cheapest = nearest.cost;
            if slope == 0.0 {
                // It slid into a valley beyond the boundary, which may be dearer than the boundary.
                cheapest =
                    cheapest.min(cross(&search, search.home, margin, guess, End::On)?.0.cost);
            } else if cheapest.is_finite() {
                let balanced = priced(slope.recip());
                for probe in (Search { unknowns: &balanced, ..search }).probes(&nearest)? {
                    cheapest =
                        cheapest.min(cross(&search, &probe, margin, slope, End::OnOrPast)?.0.cost);
                }
            }
            Ok(cheapest.sqrt())
        })
    }
}

/// The cheapest place near `start` where a move may `end`, for a row that is `margin` short of the
/// boundary. Also what a unit of deficit costs there, for which `slope` is a guess.
fn cross(
    search: &Search,
    start: &Destination,
    margin: f64,
    mut slope: f64,
    end: End,
) -> Result<(Destination, f64)> {
    let (table, mut to) = (search.terrain.table, start.clone());
    let (mut penalty, mut deficit) = (10.0 * slope / margin, 0.0);
    let least = if end == End::On { f64::NEG_INFINITY } else { 0.0 };
    for _ in 0..MAX_CLIMBS {
        let pull = |deficit: f64| (slope - penalty * deficit).max(least);
        let reward = |deficit: f64| (-0.5 * pull(deficit).powi(2) / penalty, pull(deficit));
        to = search.climb(&to, &reward, NEAR * NEAR * to.cost.max(0.5 * slope * margin))?;
        deficit = table.deficit(&search.row, &to.point, search.unknowns);
        (slope, penalty) = (pull(deficit), 3.0 * penalty);
        if deficit.abs() <= NEAR * margin || (slope == 0.0 && deficit > 0.0) {
            break;
        }
    }
    if deficit <= NEAR * margin {
        let stretch = margin / (margin + deficit);
        for (u, x) in to.point.iter_mut().zip(&search.home.point) {
            *u = x + stretch * (*u - x);
        }
        to.cost = search.terrain.value(&search.row, &to.point)?;
    }
    Ok((to, slope))
}
