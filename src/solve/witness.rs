//! A lower bound on the optimum of a single-score problem, from the adversary's side.
//!
//! Split each row's mass q among *atoms*, each with a slope a and its label kept or flipped. Let
//! g = Σ q·a·y·x, A = Σ q·a² and F be the flipped mass. If Σ q·a·y = 0 and
//!
//! ```text
//! ‖g‖ + κF ≤ r                at order 1,
//! ‖g‖² ≤ A·(r² − κ²F)         at order 2,
//! ```
//!
//! then no model has a worst-case loss below Σ q·gain(a). A solver's atoms miss these conditions
//! by a little, so they are first mended: nothing here trusts the solver.

use super::{Dual, Order};
use crate::linalg::simd::{Isa, Lanes, dispatch};
use crate::linalg::vector::{scale, sum, total};
use crate::loss::{DeficitLoss, with_loss};

/// One atom of each row.
#[derive(Debug, Clone)]
pub(super) struct Atoms {
    pub flipped: bool,
    pub masses: Vec<f64>,
    pub slopes: Vec<f64>,
}

/// The length of g, less what rounding alone could account for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pull {
    pub length: f64,
    /// The most that the part left out could be worth to the returned model.
    pub doubt: f64,
}

/// The bound that `atoms` prove. `pull` measures Σ uᵢxᵢ for the given u, and a regression's
/// targets are measured from `origin`, which keeps rounding small.
pub(super) fn lower_bound(
    dual: &Dual,
    mut atoms: Vec<Atoms>,
    origin: f64,
    pull: impl FnOnce(&[f64]) -> Pull,
) -> f64 {
    let signs = dual.targets.signs();
    if dual.intercept {
        balance(&mut atoms, &signs);
    }
    let (mut net, mut squares, mut flipped) = (vec![0.0; signs.len()], 0.0, 0.0);
    for atom in &atoms {
        let (rows, turn) = (|| atom.masses.iter().zip(&atom.slopes), atom.turn());
        squares += total(rows().map(|(mass, slope)| mass * slope * slope));
        flipped += if atom.flipped { sum(&atom.masses) } else { 0.0 };
        for ((net, (mass, slope)), sign) in net.iter_mut().zip(rows()).zip(&*signs) {
            *net += turn * sign * mass * slope;
        }
    }
    let Pull { length, doubt } = pull(&net);
    let (shape, budget) = (dual.loss.shape(), dual.ball.budget());
    let spent = dual.ball.flip_price().map_or(0.0, |price| price * flipped);
    let from_targets = if shape.classifies {
        0.0
    } else {
        net.iter().zip(&dual.targets.values).map(|(net, y)| net * (y - origin)).sum()
    };
    let affordable = |cost: f64| if cost > budget { budget / cost } else { 1.0 };

    let bound = if shape.tau_limit.is_finite() && dual.ball.order == Order::Two {
        // A vanishing mass can supply any missing A at the price τ_limit, and the loss is
        // quadratic, so the best multiple of the slopes has a closed form.
        let needed = if length > 0.0 { squares.max(length * length / budget) } else { squares };
        from_targets.max(0.0).powi(2) / (4.0 * shape.tau_limit * needed).max(f64::MIN_POSITIVE)
    } else if dual.ball.order == Order::One && spent == 0.0 {
        // Shrinking the slopes loses less than shrinking the masses, the gain being concave.
        let kept = affordable(length / shape.steepness);
        atoms.iter_mut().for_each(|atom| scale(&mut atom.slopes, kept));
        gain(dual, &atoms) + kept * from_targets
    } else {
        // The mass that is given up goes to the slope zero, which costs and gains nothing.
        let moved = if dual.ball.order == Order::One {
            length
        } else {
            length * length / squares.max(f64::MIN_POSITIVE)
        };
        let kept = if budget == 0.0 { f64::from(length == 0.0) } else { affordable(moved + spent) };
        kept * (gain(dual, &atoms) + from_targets)
    };
    (bound - doubt).max(0.0)
}

impl Atoms {
    fn turn(&self) -> f64 {
        if self.flipped { -1.0 } else { 1.0 }
    }
}

/// Shrinks the slopes that push the intercept one way until they match those that push it back.
pub(super) fn balance(atoms: &mut [Atoms], signs: &[f64]) {
    let (mut up, mut down) = (0.0, 0.0);
    for atom in atoms.iter() {
        let push = |turn: f64| {
            let rows = atom.slopes.iter().zip(signs).zip(&atom.masses);
            total(rows.map(|((slope, sign), mass)| mass * (turn * sign * slope).max(0.0)))
        };
        up += push(atom.turn());
        down += push(-atom.turn());
    }
    let (stronger, kept) =
        if up > down { (1.0, down / up) } else { (-1.0, up / down.max(f64::MIN_POSITIVE)) };
    for atom in atoms {
        let turn = atom.turn() * stronger;
        atom.slopes.iter_mut().zip(signs).for_each(|(slope, sign)| {
            *slope *= if turn * sign * *slope > 0.0 { kept } else { 1.0 }
        });
    }
}

/// Σ q·gain(a).
fn gain(dual: &Dual, atoms: &[Atoms]) -> f64 {
    atoms
        .iter()
        .map(|atom| {
            with_loss!(dual.loss, |loss| dispatch!(|isa| gain_lanes(isa.wide(), loss, atom)))
        })
        .sum()
}

#[inline(always)]
fn gain_lanes<S: Isa>(isa: S, loss: impl DeficitLoss, atom: &Atoms) -> f64 {
    let mut total = Lanes::zero(isa);
    for (slopes, masses) in atom.slopes.chunks(S::WIDTH).zip(atom.masses.chunks(S::WIDTH)) {
        total = loss
            .gain(Lanes::load_partial(isa, slopes))
            .mul_add(Lanes::load_partial(isa, masses), total);
    }
    total.sum()
}
