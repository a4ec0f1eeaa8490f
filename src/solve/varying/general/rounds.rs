//! The rounds of the general solver, in which the model and the adversary take turns.

use super::General;
use super::centre::Centre;
use super::drift::drift;
use super::master::Master;
use super::peaks::{Destination, Scope};
use crate::error::{Error, Result, VaryingError};
use crate::solve::Solution;
use crate::solve::newton::Goal;

const MAX_ROUNDS: usize = 600;
/// A fit that takes longer is likely to be going in a circle.
const USUAL_ROUNDS: usize = 20;
/// On heavy tails a row has countless peaks, and every wide search finds another.
const MAX_WIDE_SEARCHES: usize = 10;
/// The share of a promised fall that a step must deliver.
const DELIVERED: f64 = 0.1;

/// Some unknowns, with the peaks there and the dual that those give.
struct Trial {
    unknowns: Vec<f64>,
    peaks: Vec<Vec<Destination>>,
    value: f64,
}

impl General<'_> {
    pub(super) fn descend(&self, goal: Goal, unknowns: Vec<f64>) -> Result<Solution> {
        let table = self.terrain.table;
        let mut centre = self.first_centre(unknowns, 1e-6 * goal.null_loss)?;
        let mut value = centre.value();
        let (mut fall, mut wanted) = (0.1 * value.min(goal.null_loss), 0.0);
        // Wide searches are dear: one when the fall gets small, and then only to confirm the end.
        let (mut widen_below, mut confirmed, mut wide_searches) = (1e-3, false, 0);
        let (mut damping, mut escape) = (1.0, None);

        for iterations in 1..=MAX_ROUNDS {
            goal.settings.progress.check()?;
            // Where the searches never agree, the last digits of the loss mean nothing.
            wanted = goal.gap(value) * if wide_searches < MAX_WIDE_SEARCHES { 1.0 } else { 100.0 };
            let drift = drift(&self.terrain, &centre.unknowns, &mut centre.rows) * damping;
            let mut master = Master::new(table, &centre.unknowns, &centre.rows, drift);
            let proposal = master.solve(0.03 * fall.max(wanted), wanted);
            master.share_out(&mut centre.rows);
            fall = (proposal.fall + proposal.doubt).min(value);
            let tolerance = (1e-4 * fall * (fall / value).sqrt()).max(0.003 * wanted);

            let settled = fall * damping <= wanted;
            if !confirmed
                && wide_searches < MAX_WIDE_SEARCHES
                && (settled || fall < widen_below * value)
            {
                wide_searches += 1;
                let peaks = self.search(&centre.unknowns, &centre.rows, tolerance, Scope::Wide)?;
                if settled {
                    centre.remember(&peaks, 0.1 * wanted);
                }
                centre.move_to(centre.unknowns.clone(), peaks);
                let rise = centre.value() - value;
                (value, widen_below, confirmed) = (value + rise, 0.0, settled);
                // The first round's drift rests on guessed shares.
                if rise > 0.1 * fall.max(wanted) || iterations == 1 {
                    fall = fall.max(rise);
                    continue;
                }
            }
            if settled {
                self.check_settled(&centre.rows, 100.0 * wanted)?;
                let (linear, multiplier) =
                    (table.linear(&centre.unknowns), centre.unknowns[table.width + 1]);
                return Ok(Solution {
                    linear,
                    multiplier,
                    objective: value,
                    certificate: None,
                    iterations,
                });
            }

            let trial = match self.trial(proposal.unknowns, &centre.rows, tolerance) {
                Err(error @ Error::Varying(VaryingError::Unbounded { .. })) if damping < 1e9 => {
                    (damping, escape) = (damping * 4.0, Some(error));
                    continue;
                }
                trial => trial?,
            };
            let enough = value - DELIVERED * proposal.fall.max(0.0);
            let mended = if trial.value > enough { self.reprice(&trial, tolerance)? } else { None };
            let best = mended.as_ref().unwrap_or(&trial);
            if centre.value_at(&best.unknowns, &best.peaks) <= enough {
                let Trial { unknowns, peaks, .. } = mended.unwrap_or(trial);
                centre.move_to(unknowns, peaks);
                (damping, confirmed) = ((0.25 * damping).max(1.0), false);
            } else {
                if iterations > USUAL_ROUNDS {
                    centre.remember_surprise(&trial.unknowns, &trial.peaks);
                }
                centre.learn(&trial.unknowns, trial.peaks, 0.01 * fall);
                damping *= 1.3;
            }
            value = centre.value();
        }
        self.check_settled(&centre.rows, 100.0 * fall)?;
        Err(escape.unwrap_or(VaryingError::Unconverged { fall, wanted }.into()))
    }

    fn trial(
        &self,
        unknowns: Vec<f64>,
        known: &[Vec<Destination>],
        tolerance: f64,
    ) -> Result<Trial> {
        let peaks = self.search(&unknowns, known, tolerance, Scope::Known)?;
        Ok(Trial { value: self.value(&unknowns, &peaks), unknowns, peaks })
    }

    /// The start, at a price that is high enough to hold every row back.
    fn first_centre(&self, mut unknowns: Vec<f64>, tolerance: f64) -> Result<Centre<'_>> {
        let table = self.terrain.table;
        let (nothing, mut raises) = (vec![Vec::new(); table.rows.len()], 0);
        let trial = loop {
            match self.trial(unknowns.clone(), &nothing, tolerance) {
                Err(Error::Varying(VaryingError::Unbounded { .. })) if raises < 8 => raises += 1,
                trial => break trial?,
            }
            unknowns[table.width + 1] *= 4.0;
        };
        let Trial { unknowns, mut peaks, .. } = self.reprice(&trial, tolerance)?.unwrap_or(trial);
        // Until a model has been proposed, each peak gets the share that the budget could pay for.
        for to in peaks.iter_mut().flatten() {
            let price = to.cost + table.flip_price(to.flipped);
            to.share = (4.0 * table.dual.ball.budget() / price).min(1.0);
        }
        Ok(Centre::new(self, unknowns, peaks))
    }

    /// The same model at a higher λ, if that lowers the dual.
    ///
    /// A step along a curved kink overshoots it a little, and whole rows then take a long move
    /// that the budget allows to a sliver of them. A higher price holds them back at little cost.
    fn reprice(&self, trial: &Trial, tolerance: f64) -> Result<Option<Trial>> {
        let (table, mut unknowns) = (self.terrain.table, trial.unknowns.clone());
        let multiplier = unknowns[table.width + 1];
        let line = |(index, peaks): (usize, &Vec<Destination>)| {
            let search = self.row_search(index, &trial.unknowns, 0.0);
            let line =
                |to: &Destination| (search.height(to), to.cost, table.flip_price(to.flipped));
            peaks.iter().map(line).collect::<Vec<_>>()
        };
        let rows: Vec<_> = trial.peaks.iter().enumerate().map(line).collect();
        // At `factor` times the price, each move shrinks as it would under a quadratic cost.
        let overspends = |factor: f64| {
            let respond = |&(height, cost, flip): &(f64, f64, f64)| {
                let charge = cost * (1.0 - factor.recip()) + flip * (factor - 1.0);
                (height - multiplier * charge, cost / (factor * factor) + flip)
            };
            let higher = |a: (f64, f64), b: (f64, f64)| if b.0 > a.0 { b } else { a };
            let spent =
                rows.iter().map(|peaks| peaks.iter().map(respond).fold((0.0, 0.0), higher).1);
            spent.zip(&table.rows).map(|(spent, row)| row.mass * spent).sum::<f64>()
                > table.dual.ball.budget()
        };
        if !overspends(1.0) {
            return Ok(None);
        }
        let (mut low, mut high) = (1e-15, 10.0_f64);
        while high > 1.01 * low {
            let middle = (low * high).sqrt();
            *(if overspends(1.0 + middle) { &mut low } else { &mut high }) = middle;
        }
        unknowns[table.width + 1] *= 1.0 + 1.05 * high;
        Ok(Some(self.trial(unknowns, &trial.peaks, tolerance)?)
            .filter(|mended| mended.value < trial.value))
    }
}
