//! Looking past the nearest peak: along each feature for another valley of the cost, and to the
//! horizon for a cost that is too weak.

use super::ascent::HORIZON;
use super::peaks::{Destination, Search};
use crate::error::{Result, VaryingError};

/// Probes from one peak, shared among the features.
const PROBES: usize = 128;

impl Search<'_> {
    /// Refuses a cost under which it pays to run far past `base`.
    pub fn check_bounded(&self, base: &Destination) -> Result<()> {
        let (spreads, sign) = (&self.terrain.table.spreads, self.row.flipped(base.flipped).sign);
        let steps = spreads
            .iter()
            .zip(self.unknowns)
            .map(|(spread, w)| -sign * HORIZON * spread * w.signum());
        let point: Vec<f64> = self.home.point.iter().zip(steps).map(|(x, step)| x + step).collect();
        // So far out, a cost that overflows to NaN is merely too dear.
        let cost = self.terrain.value(&self.row, &point).unwrap_or(f64::INFINITY);
        let height = self.height(&Destination { point, cost: 1.001 * cost, ..base.clone() });
        if height > self.height(base).max(0.0) + self.tolerance {
            return Err(VaryingError::Unbounded { row: self.row.source }.into());
        }
        Ok(())
    }

    /// Points that differ from `base` in one feature, lie beyond a dip, and repay much of their
    /// price. The other features will adjust, which may repay the rest.
    pub fn probes(&self, base: &Destination) -> Result<Vec<Destination>> {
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
