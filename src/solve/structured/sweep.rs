//! One pass over the rows of a single-score problem: scores, losses, gradient and curvature,
//! a cache-sized block at a time.
//!
//! Deficits are carried from step to step rather than computed afresh. The multipliers of the
//! kinks answer to changes near 1e-10, which the rounding of a fresh product would swamp.

use crate::linalg::simd::{Isa, Lanes, MAX_WIDTH, Real, dispatch};
use crate::linalg::vector::add_scaled;
use crate::linalg::{Matrix, parallel};
use crate::loss::{DeficitLoss, Loss, with_loss};
use crate::solve::Dual;
use crate::solve::newton::kink::Bend;
use crate::solve::newton::row::{Choice, Side};
use crate::solve::witness::Atoms;

/// Where the rows are evaluated.
#[derive(Debug, Clone, Copy)]
pub(super) struct Position {
    /// How far along the direction.
    pub length: f64,
    pub tau: Option<f64>,
    /// λ times the price of a flip.
    pub charge: Option<f64>,
    pub width: f64,
}

/// A new direction, which the next sweep takes up.
pub(super) struct Turn {
    /// How far the last direction was followed.
    pub followed: f64,
    /// The change in the coefficients, and then in the intercept.
    pub coefficients: Vec<f64>,
    pub tau: f64,
    pub charge: f64,
}

/// The mean of the rows' terms, and its derivatives in (w, b), τ and the charge c.
#[derive(Debug, Clone, Default)]
pub(super) struct Sums {
    pub value: f64,
    pub t: f64,
    pub c: f64,
    pub tt: f64,
    pub tc: f64,
    pub cc: f64,

    /// The curvature in the intercept.
    pub bb: f64,
    /// The gradient in (w, b), and its derivatives in τ and in c where those exist.
    pub vectors: [Vec<f64>; 3],
}

/// The state of every row.
pub(super) struct Rows {
    parts: Vec<Part>,
    loss: Loss,
}

/// The rows that one thread takes, padded to whole registers with rows of no mass.
#[derive(Default)]
struct Part {
    first: usize,
    count: usize,
    signs: Vec<f64>,
    masses: Vec<f64>,
    deficits: Vec<f64>,
    /// The change in the deficits over a full step.
    changes: Vec<f64>,
    weights: Vec<f64>,
    /// For the row's own label, and for the flipped one.
    slopes: [Vec<f64>; 2],
    creases: [Kinks; 2],
    flips: Kinks,
    /// The derivatives in the deficit and in τ of what a flip gains.
    gains: [Vec<f64>; 2],
}

/// One kink of each row; empty while that kink is not in play.
#[derive(Default)]
struct Kinks {
    multipliers: Vec<f64>,
    slopes: Vec<f64>,
    curvatures: Vec<f64>,
}

impl Kinks {
    fn new(rows: usize) -> Self {
        Self { multipliers: vec![0.0; rows], slopes: vec![0.0; rows], curvatures: vec![0.0; rows] }
    }

    #[inline(always)]
    fn multiplier<S: Isa>(&self, isa: S, at: usize) -> Option<Lanes<S>> {
        if self.multipliers.is_empty() {
            None
        } else {
            Some(Lanes::load(isa, &self.multipliers, at))
        }
    }

    #[inline(always)]
    fn record<S: Isa>(&mut self, at: usize, bend: Bend<Lanes<S>>) {
        if !self.multipliers.is_empty() {
            bend.slope.store(&mut self.slopes, at);
            bend.curvature.store(&mut self.curvatures, at);
        }
    }

    #[inline(always)]
    fn steer<S: Isa>(&mut self, isa: S, at: usize, change: Lanes<S>) {
        if let Some(multiplier) = self.multiplier(isa, at) {
            let (slope, curvature) =
                (Lanes::load(isa, &self.slopes, at), Lanes::load(isa, &self.curvatures, at));
            Bend::from_derivatives(slope, curvature)
                .steer(multiplier, change)
                .store(&mut self.multipliers, at);
        }
    }

    /// The share of the row's mass on the side of the kink that `sign` names. A share
    /// that is mere rounding counts as none, as it could overspend a tiny budget.
    fn share(&self, row: usize, sign: f64) -> f64 {
        self.multipliers
            .get(row)
            .map_or(1.0, |multiplier| (0.5 + 0.5 * sign * multiplier - f64::EPSILON).max(0.0))
    }
}

impl Rows {
    pub fn new(x: &Matrix, dual: &Dual, deficits: &[f64]) -> Self {
        let (signs, flips) = (dual.targets.signs(), dual.ball.flip_price().is_some());
        let part = |rows: std::ops::Range<usize>| {
            let padded = rows.len().next_multiple_of(MAX_WIDTH);
            let zeros = |wanted: bool| vec![0.0; if wanted { padded } else { 0 }];
            let pad = |values: &[f64]| {
                [&values[rows.clone()], &[0.0; MAX_WIDTH][..padded - rows.len()]].concat()
            };
            Part {
                first: rows.start,
                count: rows.len(),
                signs: pad(&signs),
                masses: pad(&dual.targets.masses),
                deficits: pad(deficits),
                changes: zeros(true),
                weights: zeros(true),
                slopes: [zeros(true), zeros(flips)],
                creases: Default::default(),
                flips: Kinks::new(if flips { padded } else { 0 }),
                gains: [zeros(flips), zeros(flips)],
            }
        };
        Self {
            parts: parallel::ranges(0..x.rows(), x.part_rows()).map(part).collect(),
            loss: dual.loss,
        }
    }

    fn count(&self) -> usize {
        self.parts.iter().map(|part| part.count).sum()
    }

    /// From now on, rounds off the crease of the loss.
    pub fn crease(&mut self) {
        for part in &mut self.parts {
            part.creases = part.slopes.each_ref().map(|side| Kinks::new(side.len()));
        }
    }

    pub fn sweep(&mut self, x: &Matrix, position: Position, turn: Option<&Turn>) -> Sums {
        let sweep = |part: &mut Part| {
            with_loss!(self.loss, |loss| dispatch!(|isa| part.sweep(
                isa.wide(),
                loss,
                x,
                position,
                turn
            )))
        };
        let add = |mut total: Sums, part: Sums| {
            total
                .vectors
                .iter_mut()
                .zip(&part.vectors)
                .for_each(|(total, part)| add_scaled(total, 1.0, part));
            Sums {
                value: total.value + part.value,
                t: total.t + part.t,
                c: total.c + part.c,
                tt: total.tt + part.tt,
                tc: total.tc + part.tc,
                cc: total.cc + part.cc,
                bb: total.bb + part.bb,
                vectors: total.vectors,
            }
        };
        parallel::map(&mut self.parts, sweep).into_iter().reduce(add).unwrap_or_default()
    }

    /// The curvature of each row's term in its score.
    pub fn weights(&self) -> Vec<f64> {
        self.parts.iter().map(|part| &part.weights[..part.count]).collect::<Vec<_>>().concat()
    }

    /// Each row's deficit, this far along the direction.
    pub fn deficits(&self, length: f64) -> Vec<f64> {
        let mut deficits = Vec::with_capacity(self.count());
        for part in &self.parts {
            let rows = part.deficits[..part.count].iter().zip(&part.changes);
            deficits.extend(rows.map(|(deficit, change)| deficit + length * change));
        }
        deficits
    }

    /// The distribution that the multipliers describe.
    pub fn atoms(&self) -> Vec<Atoms> {
        let middle = self.loss.shape().kink.map_or(0.0, |kink| kink.middle);
        let mut atoms = Vec::new();
        for (side, flip_sign) in [(0, -1.0), (1, 1.0)]
            .into_iter()
            .filter(|&(side, _)| !self.parts[0].slopes[side].is_empty())
        {
            let branches = if self.parts[0].creases[side].multipliers.is_empty() { 1 } else { 2 };
            for &sign in &[1.0, -1.0][..branches] {
                let [mut masses, mut slopes] = [(); 2].map(|()| Vec::with_capacity(self.count()));
                for part in &self.parts {
                    let share = |row| {
                        part.flips.share(row, flip_sign) * part.creases[side].share(row, sign)
                    };
                    masses.extend(
                        part.masses[..part.count]
                            .iter()
                            .enumerate()
                            .map(|(row, mass)| mass * share(row)),
                    );
                    slopes.extend(
                        part.slopes[side][..part.count]
                            .iter()
                            .map(|slope| sign * slope + (1.0 - sign) * middle),
                    );
                }
                atoms.push(Atoms { flipped: side == 1, masses, slopes });
            }
        }
        atoms
    }
}

impl Part {
    #[inline(always)]
    fn sweep<S: Isa>(
        &mut self,
        isa: S,
        loss: impl DeficitLoss,
        x: &Matrix,
        position: Position,
        turn: Option<&Turn>,
    ) -> Sums {
        let wanted = [true, position.tau.is_some(), position.charge.is_some()];
        let mut vectors = wanted.map(|wanted| vec![0.0; if wanted { x.columns() + 1 } else { 0 }]);
        let mut totals = [Lanes::zero(isa); 10];
        let mut factors = [[0.0; Matrix::MAX_BLOCK_ROWS]; 3];
        for block in parallel::ranges(0..self.count, x.block_rows()) {
            if let Some(turn) = turn {
                x.block_product(
                    self.first + block.start,
                    &turn.coefficients,
                    &mut factors[0][..block.len()],
                );
                for at in block.clone().step_by(S::WIDTH) {
                    self.take_turn(isa, at, turn, Lanes::load(isa, &factors[0], at - block.start));
                }
            }
            for at in block.clone().step_by(S::WIDTH) {
                let row_factors = self.evaluate(isa, loss, at, position, &mut totals);
                for k in 0..3 {
                    row_factors[k].store(&mut factors[k], at - block.start);
                    totals[7 + k] = totals[7 + k] + row_factors[k];
                }
            }
            for k in (0..3).filter(|&k| wanted[k]) {
                x.add_block_transposed(
                    self.first + block.start,
                    &factors[k][..block.len()],
                    &mut vectors[k],
                );
            }
        }
        let mut sums = [0.0; 10];
        for k in 0..10 {
            sums[k] = totals[k].sum();
        }
        let [value, t, c, tt, tc, cc, bb, intercepts @ ..] = sums;
        vectors
            .iter_mut()
            .zip(intercepts)
            .for_each(|(vector, sum)| vector.last_mut().into_iter().for_each(|last| *last = sum));
        Sums { value, t, c, tt, tc, cc, bb, vectors }
    }

    /// Settles the last step, and updates the multipliers for the next.
    #[inline(always)]
    fn take_turn<S: Isa>(&mut self, isa: S, at: usize, turn: &Turn, product: Lanes<S>) {
        let settled = Lanes::load(isa, &self.deficits, at)
            + Lanes::load(isa, &self.changes, at) * turn.followed;
        settled.store(&mut self.deficits, at);
        let change = -Lanes::load(isa, &self.signs, at)
            * (product + turn.coefficients[turn.coefficients.len() - 1]);
        change.store(&mut self.changes, at);
        self.creases[0].steer(isa, at, change + turn.tau);
        if !self.gains[0].is_empty() {
            self.creases[1].steer(isa, at, -change + turn.tau);
            let gain = Lanes::load(isa, &self.gains[0], at) * change
                + Lanes::load(isa, &self.gains[1], at) * turn.tau;
            self.flips.steer(isa, at, gain - turn.charge);
        }
    }

    /// Adds a register of rows to the scalar totals, and returns their factors in the vectors.
    #[inline(always)]
    fn evaluate<S: Isa>(
        &mut self,
        isa: S,
        loss: impl DeficitLoss,
        at: usize,
        position: Position,
        totals: &mut [Lanes<S>; 10],
    ) -> [Lanes<S>; 3] {
        let zero = Lanes::zero(isa);
        let mass = Lanes::load(isa, &self.masses, at);
        let deficit = Lanes::load(isa, &self.deficits, at)
            + Lanes::load(isa, &self.changes, at) * position.length;
        #[expect(clippy::manual_map, reason = "a kernel calls no closure")]
        let tau = match position.tau {
            Some(tau) => Some(zero.splat(tau)),
            None => None,
        };
        let own =
            Side::new(loss, deficit, tau, position.width, self.creases[0].multiplier(isa, at));
        own.slope.store(&mut self.slopes[0], at);
        self.creases[0].record(at, own.crease);

        let (mut jet, mut ec, mut tc) = (own.jet, zero, zero);
        if let (Some(charge), Some(multiplier)) = (position.charge, self.flips.multiplier(isa, at))
        {
            let other =
                Side::new(loss, -deficit, tau, position.width, self.creases[1].multiplier(isa, at));
            other.slope.store(&mut self.slopes[1], at);
            self.creases[1].record(at, other.crease);
            let choice = Choice::new(own.jet, other.jet, charge, position.width, multiplier);
            self.flips.record(at, choice.bend);
            choice.gain_e.store(&mut self.gains[0], at);
            choice.gain_t.store(&mut self.gains[1], at);
            totals[2] = totals[2] - mass * choice.flipped;

            totals[5] = totals[5] + mass * choice.stiffness;
            (jet, ec, tc) =
                (choice.jet, -choice.stiffness * choice.gain_e, -choice.stiffness * choice.gain_t);
        }
        let weight = mass * jet.ee;
        weight.store(&mut self.weights, at);
        totals[0] = totals[0] + mass * jet.value;
        if tau.is_some() {
            totals[1] = totals[1] + mass * jet.t;
            totals[3] = totals[3] + mass * jet.tt;
            totals[4] = totals[4] + mass * tc;
        }
        totals[6] = totals[6] + weight;

        let per_score = -Lanes::load(isa, &self.signs, at) * mass;
        [per_score * jet.e, per_score * jet.et, per_score * ec]
    }
}
