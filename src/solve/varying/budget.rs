//! The worst case of a fixed model: the price λ at which the rows' best moves use up the budget.
//!
//! The moves at any price give a tangent to the dual, which is convex in λ. Two prices, one too
//! cheap and one too dear, close in on where their tangents cross, and a mixture of their moves
//! is a distribution in the ball whose loss is the height of that crossing.

use super::table::Table;
use crate::error::{Error, Result, VaryingError};

/// How near the loss of the moves must come to the dual, as a share of it.
const PRECISION: f64 = 1e-10;
const MAX_PRICES: usize = 400;
/// The most times that a search may reopen the question by finding better moves.
const MAX_LOOKS: usize = 8;

/// What becomes of some or all of a row's mass.
#[derive(Debug, Clone)]
pub(crate) struct Move<P> {
    /// The row of the sample.
    pub source: usize,
    pub mass: f64,
    pub flipped: bool,
    /// Where it ends.
    pub place: P,
    /// The loss there.
    pub loss: f64,
    /// The squared distance to there, without any flip.
    pub cost: f64,
}

/// A distribution in the ball.
#[derive(Debug, Clone)]
pub(crate) struct WorstMoves<P> {
    pub moves: Vec<Move<P>>,
    /// The dual at `multiplier`, which the loss of the moves approaches.
    pub value: f64,
    pub multiplier: f64,
}

/// The adversary of a fixed model.
pub(super) trait Responder {
    type Place: Clone;

    /// The largest score that a move of length one may add, squared, on average over the rows.
    fn squared_slope(&self) -> f64;

    /// Each row's best move when transport costs `multiplier`, or else
    /// [`VaryingError::Unbounded`]. At an infinite price the rows stay.
    fn respond(&mut self, multiplier: f64) -> Result<Vec<Move<Self::Place>>>;

    /// Searches at this price for moves that [`Self::respond`] has missed, and will know from now
    /// on. Returns a value that the dual reaches there.
    fn look_further(&mut self, _multiplier: f64) -> Result<f64> {
        Ok(0.0)
    }
}

/// The moves at one price, with their mean loss and the budget that they leave.
struct Tangent<P> {
    multiplier: f64,
    moves: Vec<Move<P>>,
    loss: f64,
    left: f64,
}

impl<P> Tangent<P> {
    fn at(
        table: &Table,
        responder: &mut impl Responder<Place = P>,
        multiplier: f64,
    ) -> Result<Self> {
        let moves = responder.respond(multiplier)?;
        let loss = moves.iter().map(|step| step.mass * step.loss).sum();
        let spent: f64 = moves.iter().map(|step| spending(table, step)).sum();
        Ok(Self { multiplier, moves, loss, left: table.dual.ball.budget() - spent })
    }

    fn value(&self) -> f64 {
        self.loss + self.multiplier * self.left
    }
}

fn spending<P>(table: &Table, step: &Move<P>) -> f64 {
    step.mass * (step.cost + table.flip_price(step.flipped))
}

/// The dual and the multiplier, which is the best one unless it is given.
pub(super) fn evaluate(
    table: &Table,
    responder: &mut impl Responder,
    multiplier: Option<f64>,
) -> Result<(f64, f64)> {
    let Some(price) = multiplier else {
        return spend(table, responder).map(|worst| (worst.value, worst.multiplier));
    };
    match responder.look_further(price).and_then(|_| Tangent::at(table, responder, price)) {
        Err(Error::Varying(VaryingError::Unbounded { .. })) => Ok((f64::INFINITY, price)),
        tangent => Ok((tangent?.value(), price)),
    }
}

/// The worst distribution in the ball.
pub(super) fn spend<R: Responder>(
    table: &Table,
    responder: &mut R,
) -> Result<WorstMoves<R::Place>> {
    let ball = &table.dual.ball;
    let slope = responder.squared_slope().sqrt();
    if ball.budget() == 0.0 || (slope == 0.0 && ball.flip_price().is_none()) {
        let Tangent { moves, loss, .. } = Tangent::at(table, responder, f64::INFINITY)?;
        return Ok(WorstMoves { moves, value: loss, multiplier: 0.0 });
    }

    let guess = if slope > 0.0 { 0.25 * slope / ball.radius } else { ball.budget().recip() };
    let mut worst = settle(table, responder, guess)?;
    for _ in 0..MAX_LOOKS {
        if responder.look_further(worst.multiplier)? <= (1.0 + 100.0 * PRECISION) * worst.value {
            break;
        }
        worst = settle(table, responder, worst.multiplier)?;
    }
    Ok(worst)
}

/// The worst case among the moves that `responder` knows of, starting at `price`.
fn settle<R: Responder>(
    table: &Table,
    responder: &mut R,
    mut price: f64,
) -> Result<WorstMoves<R::Place>> {
    let (mut floor, mut cheap, mut dear) = (0.0, None, None);
    let (mut aim, mut raises, mut gap) = (Aim::default(), 0, f64::INFINITY);
    for round in 0..MAX_PRICES {
        let tangent = match Tangent::at(table, responder, price) {
            Err(Error::Varying(VaryingError::Unbounded { .. })) if raises < 12 => None,
            tangent => Some(tangent?),
        };
        let share = tangent.as_ref().map(|tangent| 1.0 - tangent.left / table.dual.ball.budget());
        let aimed = share.and_then(|share| aim.next(price, share));
        match tangent {
            Some(tangent) if tangent.left >= 0.0 => (dear, raises) = (Some(tangent), 0),
            tangent => (floor, cheap) = (price, tangent),
        }
        let Some(high) = dear.take() else {
            raises += i32::from(aimed.is_none());
            price = aimed.unwrap_or(price * 2f64.powi(raises));
            if price.is_finite() { continue } else { break }
        };
        let crossing = cheap.as_ref().map(|low| (low.loss - high.loss) / (high.left - low.left));
        gap = (high.multiplier - crossing.unwrap_or(floor).max(floor)) * high.left;
        if gap <= PRECISION * high.value() && (cheap.is_some() || floor == 0.0)
            || high.multiplier <= floor * (1.0 + 4.0 * f64::EPSILON)
            || high.multiplier * high.left < f64::MIN_POSITIVE
        {
            let (value, multiplier) = (high.value(), high.multiplier);
            let moves = mix(table, high, cheap);
            // A search may have known more at one price than at the other.
            let value = value.max(moves.iter().map(|step| step.mass * step.loss).sum());
            return Ok(WorstMoves { moves, value, multiplier });
        }
        // The crossing finds a kink at once, and halving is the guard against a steep cheap side.
        let halfway = if floor > 0.0 {
            floor.sqrt() * high.multiplier.sqrt()
        } else {
            0.25 * high.multiplier
        };
        let mut prices = aimed.into_iter().chain(crossing.filter(|_| round % 3 != 2));
        price = prices.find(|&price| floor < price && price < high.multiplier).unwrap_or(halfway);
        dear = Some(high);
    }
    Err(VaryingError::Unconverged { fall: gap, wanted: PRECISION }.into())
}

/// The secant method on the logarithms of the price and of the spending, which are nearly in line.
#[derive(Default)]
struct Aim(Option<(f64, f64)>);

impl Aim {
    /// The price to try after one that spent this `share` of the budget, while that homes in.
    fn next(&mut self, price: f64, share: f64) -> Option<f64> {
        let (at, excess) = (price.ln(), share.ln());
        let step = match self.0.replace((at, excess)) {
            None => 0.5 * excess,
            Some((from, before)) if excess.abs() < 0.5 * before.abs() => {
                excess * (at - from) / (before - excess)
            }
            Some(_) => return None,
        };
        // Aiming a little past the root brackets it.
        (step * excess > 0.0).then(|| price * (step.clamp(-3.0, 3.0) + 2e-6 * step.signum()).exp())
    }
}

/// The moves at the dear price, with what they leave spent on those at the cheap one. Rows
/// change over one after another, the best bargain first, so that only one is split.
fn mix<P: Clone>(table: &Table, dear: Tangent<P>, cheap: Option<Tangent<P>>) -> Vec<Move<P>> {
    let Tangent { mut moves, mut left, .. } = dear;
    let offer = |(index, bolder): (usize, Move<P>)| {
        let extra = spending(table, &bolder) - spending(table, &moves[index]);
        (bolder.mass * (bolder.loss - moves[index].loss) / extra, extra, index, bolder)
    };
    let bolder = cheap.into_iter().flat_map(|cheap| cheap.moves).enumerate();
    let mut offers: Vec<_> = bolder.map(offer).filter(|offer| offer.1 > 0.0).collect();
    offers.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, extra, index, bolder) in offers {
        if extra > left {
            let mass = bolder.mass * left / extra;
            moves[index].mass -= mass;
            moves.extend((mass > 0.0).then_some(Move { mass, ..bolder }));
            break;
        }
        moves[index] = bolder;
        left -= extra;
    }
    moves
}
