//! One climb towards a local maximum of loss(u) − λ·cost(u), by argmin's L-BFGS.
//!
//! argmin reports a stall or a failed line search as success. So the climb keeps its own record
//! of the highest point, judges that by its gradient, and starts again from there if need be.

use std::cell::RefCell;

use argmin::core::{CostFunction, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;

use super::terrain::Terrain;
use crate::error::{Error, Result, VaryingError};
use crate::linalg::vector::{dot, largest};
use crate::solve::varying::table::Row;

const MEMORY: usize = 8;
const RESTARTS: usize = 6;
/// The most points that one run of L-BFGS may visit.
const MAX_VISITS: usize = 300;
/// A row that gains by moving this many spreads of a feature is taken to gain without bound.
pub(super) const HORIZON: f64 = 1e9;

/// What one row, with one label, climbs.
pub(super) struct Hill<'a> {
    pub terrain: &'a Terrain<'a>,
    pub row: Row,
    pub unknowns: &'a [f64],
    /// The reward for a deficit, and its derivative.
    pub reward: &'a dyn Fn(f64) -> (f64, f64),
}

/// A point of the climb.
#[derive(Debug, Clone, Default)]
pub(super) struct Foothold {
    pub point: Vec<f64>,
    pub cost: f64,
    /// About how much higher the top is.
    pub left: f64,
    height: f64,
    gradient: Vec<f64>,
}

impl Hill<'_> {
    /// Climbs from `start`, where the cost has about this `stiffness` in each feature, until
    /// about `tolerance` of height is left.
    pub fn climb(&self, start: &[f64], stiffness: &[f64], tolerance: f64) -> Result<Foothold> {
        let multiplier = self.unknowns[start.len() + 1];
        let units: Vec<f64> = stiffness.iter().map(|k| (multiplier * k).sqrt().recip()).collect();
        let mut best = self.visit(start.to_vec(), &units)?;
        let mut caution = 1.0;
        for _ in 0..RESTARTS {
            if best.left <= tolerance {
                break;
            }
            let (before, origin) = (best.height, best.point.clone());
            let record = Record {
                last: best.clone(),
                best,
                place: vec![0.0; start.len()],
                visits: 0,
                fault: None,
            };
            let run =
                Run { hill: self, origin, units: &units, caution, record: RefCell::new(record) };
            // What matters of an error is in the record.
            let _ = run.execute(tolerance);
            let record = run.record.into_inner();
            best = record.fault.map_or(Ok(record.best), Err)?;
            caution *= if best.height > before { 0.5 } else { 0.03 };
        }
        Ok(best)
    }

    fn visit(&self, point: Vec<f64>, units: &[f64]) -> Result<Foothold> {
        let mut gradient = vec![0.0; point.len()];
        let cost = self.terrain.slope(&self.row, &point, &mut gradient)?;
        let (reward, slope) =
            (self.reward)(self.terrain.table.deficit(&self.row, &point, self.unknowns));
        let (pull, multiplier) = (-self.row.sign * slope, self.unknowns[point.len() + 1]);
        for ((entry, w), unit) in gradient.iter_mut().zip(self.unknowns).zip(units) {
            *entry = (pull * w - multiplier * *entry) * unit;
        }
        let (height, left) = (reward - multiplier * cost, 0.5 * dot(&gradient, &gradient));
        Ok(Foothold { point, cost, left, height, gradient })
    }

    fn is_past_horizon(&self, point: &[f64]) -> bool {
        let table = self.terrain.table;
        let mut features = point.iter().zip(table.home(&self.row)).zip(&table.spreads);
        features.any(|((u, x), spread)| (u - x).abs() > HORIZON * spread)
    }
}

/// One run of L-BFGS, in coordinates that start at zero and in which the hill is nearly round.
struct Run<'a> {
    hill: &'a Hill<'a>,
    origin: Vec<f64>,
    units: &'a [f64],
    /// Shortens the first step.
    caution: f64,
    record: RefCell<Record>,
}

struct Record {
    best: Foothold,
    /// The last point, which argmin asks about several times, and its coordinates.
    last: Foothold,
    place: Vec<f64>,
    visits: usize,
    fault: Option<Error>,
}

impl Run<'_> {
    fn execute(&self, tolerance: f64) -> Result<(), argmin::core::Error> {
        let solver = LBFGS::new(MoreThuenteLineSearch::new(), MEMORY)
            .with_tolerance_grad(self.caution * (2.0 * tolerance).sqrt())?
            .with_tolerance_cost(0.0)?;
        let start = vec![0.0; self.origin.len()];
        let configured = Executor::new(self, solver).configure(|state| state.param(start));
        configured.ctrlc(false).timer(false).run().map(drop)
    }

    /// Reads the foothold at `place`, or ends the run.
    fn read<T>(
        &self,
        place: &[f64],
        field: impl Fn(&Foothold) -> T,
    ) -> Result<T, argmin::core::Error> {
        let record = &mut *self.record.borrow_mut();
        let stop = || argmin::core::Error::msg("stopped");
        record.visits += 1;
        if record.visits > 4 * MAX_VISITS || !(largest(place) + dot(place, place)).is_finite() {
            return Err(stop());
        }
        if record.place != place {
            let steps = place.iter().zip(self.units).map(|(z, unit)| z * unit * self.caution);
            let point = self.origin.iter().zip(steps).map(|(x, step)| x + step).collect();
            let (hill, best) = (self.hill, record.best.height);
            let visit = hill.visit(point, self.units).and_then(|visit| {
                let escaped = visit.height > best && hill.is_past_horizon(&visit.point);
                if escaped {
                    Err(VaryingError::Unbounded { row: hill.row.source }.into())
                } else {
                    Ok(visit)
                }
            });
            record.last = visit.map_err(|fault| record.fault = Some(fault)).map_err(|()| stop())?;
            record.place.copy_from_slice(place);
            // Near the top the gradient tells points apart better than their rounded heights.
            let rise = record.last.height - best;
            if rise > 0.0 || (rise >= -1e-14 * best.abs() && record.last.left < record.best.left) {
                record.best.clone_from(&record.last);
            }
        }
        if record.last.height.is_finite() { Ok(field(&record.last)) } else { Err(stop()) }
    }
}

impl CostFunction for &Run<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, place: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        self.read(place, |at| -at.height)
    }
}

impl Gradient for &Run<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, place: &Vec<f64>) -> Result<Vec<f64>, argmin::core::Error> {
        self.read(place, |at| at.gradient.iter().map(|entry| -self.caution * entry).collect())
    }
}
