//! The worst case of a fixed model: the price λ at which the rows' best moves use up the budget.
//!
//! The moves at any price give a tangent to the dual, which is convex in λ. Two prices, one too
//! cheap and one too dear, close in on where their tangents cross, and a mixture of their moves
//! is a distribution in the ball whose loss is the height of that crossing.

use super::table::Table;
use crate::error::{Error, Result, VaryingError};

/// How near the loss of the moves must come to the dual, as a share of it.
const PRECISION: f64 = 1e-11;
const MAX_PRICES: usize = 400;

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
}

/// The moves at one price, with their mean loss and the budget that they leave.
struct Tangent<P> {
    multiplier: f64,
    moves: Vec<Move<P>>,
    loss: f64,
    left: f64,
}

impl<P> Tangent<P> {
    /// `Ok(Err(_))` says that the dual is infinite at this price.
    fn at(
        table: &Table,
        responder: &mut impl Responder<Place = P>,
        multiplier: f64,
    ) -> Result<Result<Self>> {
        let moves = match responder.respond(multiplier) {
            Err(error @ Error::Varying(VaryingError::Unbounded { .. })) => return Ok(Err(error)),
            moves => moves?,
        };
        let loss = moves.iter().map(|step| step.mass * step.loss).sum();
        let spent: f64 = moves.iter().map(|step| spending(table, step)).sum();
        Ok(Ok(Self { multiplier, moves, loss, left: table.dual.ball.budget() - spent }))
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
    Ok(match multiplier {
        Some(price) => {
            (Tangent::at(table, responder, price)?.map_or(f64::INFINITY, |at| at.value()), price)
        }
        None => spend(table, responder).map(|worst| (worst.value, worst.multiplier))?,
    })
}

/// The worst distribution in the ball.
pub(super) fn spend<R: Responder>(
    table: &Table,
    responder: &mut R,
) -> Result<WorstMoves<R::Place>> {
    let ball = &table.dual.ball;
    let slope = responder.squared_slope().sqrt();
    if ball.budget() == 0.0 || (slope == 0.0 && ball.flip_price().is_none()) {
        let Tangent { moves, loss, .. } = Tangent::at(table, responder, f64::INFINITY)??;
        return Ok(WorstMoves { moves, value: loss, multiplier: 0.0 });
    }

    let mut price = if slope > 0.0 { 0.25 * slope / ball.radius } else { ball.budget().recip() };
    let (mut floor, mut cheap) = (0.0, None::<Tangent<R::Place>>);
    let mut raises = 0;
    let mut dear = loop {
        match Tangent::at(table, responder, price)? {
            Ok(tangent) if tangent.left >= 0.0 => break tangent,
            Err(unbounded) if raises >= 12 => return Err(unbounded),
            _ if !price.is_finite() => return Err(unsettled(f64::INFINITY, 0.0)),
            outcome => (floor, cheap) = (price, outcome.ok()),
        }
        raises += 1;
        price *= 2f64.powi(raises);
    };

    for round in 0..MAX_PRICES {
        let crossing =
            cheap.as_ref().map(|cheap| (cheap.loss - dear.loss) / (dear.left - cheap.left));
        let lowest = dear.loss + crossing.unwrap_or(floor).max(floor) * dear.left;
        if dear.value() - lowest <= PRECISION * dear.value() && (cheap.is_some() || floor == 0.0)
            || dear.multiplier <= floor * (1.0 + 4.0 * f64::EPSILON)
            || dear.multiplier * dear.left < f64::MIN_POSITIVE
        {
            let (value, multiplier) = (dear.value(), dear.multiplier);
            return Ok(WorstMoves { moves: mix(table, dear, cheap), value, multiplier });
        }
        // The crossing finds a kink at once, and halving is the guard against a steep cheap side.
        let halfway = if floor > 0.0 {
            floor.sqrt() * dear.multiplier.sqrt()
        } else {
            0.25 * dear.multiplier
        };
        let inside = |price: &f64| round % 3 != 2 && floor < *price && *price < dear.multiplier;
        let price = crossing.filter(inside).unwrap_or(halfway);
        match Tangent::at(table, responder, price)? {
            Ok(tangent) if tangent.left >= 0.0 => dear = tangent,
            outcome => (floor, cheap) = (price, outcome.ok()),
        }
    }
    Err(unsettled((dear.multiplier - floor) * dear.left, PRECISION * dear.value()))
}

fn unsettled(fall: f64, wanted: f64) -> Error {
    VaryingError::Unconverged { fall, wanted }.into()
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
