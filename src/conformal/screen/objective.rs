//! What all the refits share: their objective, less the new row's term.
//!
//! With N rows in all, counting the new one, the unknowns θ = (v, b, τ) minimise
//!
//! ```text
//! Σᵢ φ(mᵢ, τ) + W·s²/τ,      W = N·r²/4,
//! ```
//!
//! where v is the coefficients in the frame of the cost and s their dual norm. Order 1 is the same
//! with φ(m, τ) = ℓ(m) + τ, whose best τ turns the last two terms into N·r·s.

use ndarray::Array2;

use crate::cost::{Factor, Norm};
use crate::linalg::eigen::Shifted;
use crate::linalg::simd::{Isa, Lanes, dispatch};
use crate::linalg::vector::{add_scaled, dot, norm};
use crate::linalg::{Matrix, Row};
use crate::loss::{DeficitLoss, Logistic};
use crate::model::LinearModel;
use crate::solve::{Dual, Order};

pub(super) struct Objective {
    /// The known rows, in the frame of the cost.
    pub x: Matrix<'static>,
    /// Their labels, as ±1.
    signs: Vec<f64>,
    pub weights: Vec<f64>,
    factor: Factor,
    /// The exponents of an ℓq cost and its dual, unless they are 2. No curvature is known for it.
    exponents: Option<(f64, f64)>,
    /// One at order 2, where the rows feel τ, and zero at order 1.
    pub coupling: f64,
    /// N.
    total: f64,
    /// W.
    pub price: f64,
    /// The unknowns that cannot move.
    pinned: Vec<usize>,
}

/// The objective at some θ.
pub(super) struct Point {
    pub unknowns: Vec<f64>,
    pub margins: Vec<f64>,
    /// Each row's a = −∂φ/∂m.
    pub slopes: Vec<f64>,
    pub gradient: Vec<f64>,
    /// How far the plane with that gradient passes under the objective, which is zero if smooth.
    pub slack: f64,
}

impl Point {
    pub fn tau(&self) -> f64 {
        self.unknowns[self.unknowns.len() - 1]
    }
}

impl Objective {
    /// The objective of refits to `dual` and one more row, and its value at `model`.
    pub fn new(dual: &Dual, cost: Norm, model: &LinearModel) -> Option<(Self, Point)> {
        let (sample, radius) = (&dual.sample, dual.ball.radius);
        let (factor, exponents) = match cost {
            Norm::Quadratic(factor) => (factor.clone(), None),
            Norm::Lq(lq) => {
                let exponents = (lq.exponent(), lq.dual_exponent());
                (Factor::Identity, (exponents.0 != 2.0).then_some(exponents))
            }
        };
        let (columns, first_order) = (sample.x().columns(), dual.ball.order == Order::One);
        let x = if factor == Factor::Identity {
            sample.x().collect(sample.x().iter())
        } else {
            let mut x = sample.x().to_dense().into_owned();
            factor.apply_to_rows(&mut x, columns);
            x.into()
        };
        let mut unknowns = model.solution().linear.weights(0);
        let slope = cost.slope(&unknowns);
        let tau = match first_order {
            true => 0.5 * radius * slope,
            false => 0.25 * slope * slope / model.solution().multiplier,
        };
        factor.apply_inverse(&mut unknowns);
        unknowns.extend([model.intercepts()[0], tau]);

        let weights = (0..sample.rows()).map(|row| sample.weight(row)).collect();
        let pinned = [!dual.intercept, first_order && exponents.is_some()];
        let total = sample.total_weight() + 1.0;
        let objective = Self {
            x,
            signs: dual.targets.signs().into_owned(),
            weights,
            factor,
            exponents,
            coupling: f64::from(!first_order),
            total,
            price: 0.25 * total * radius * radius,
            pinned: (columns..).zip(pinned).filter_map(|(at, is)| is.then_some(at)).collect(),
        };
        objective.at(unknowns).map(|point| (objective, point))
    }

    /// Whether Newton's method applies.
    pub fn is_smooth(&self) -> bool {
        self.exponents.is_none()
    }

    /// How many unknowns can move.
    pub fn freedom(&self) -> usize {
        self.x.columns() + 2 - self.pinned.len()
    }

    /// The derivative in θ of a new row's score.
    pub fn lift(&self, row: Row) -> Vec<f64> {
        let columns = self.x.columns();
        let mut lifted = vec![0.0; columns + 2];
        extend(row, &mut lifted);
        self.factor.apply(&mut lifted[..columns]);
        lifted
    }

    /// The objective at `unknowns`, unless τ is out of range or large enough to crease φ.
    pub fn at(&self, unknowns: Vec<f64>) -> Option<Point> {
        let Self { x, weights, .. } = self;
        let (v, &[intercept, tau]) = unknowns.split_last_chunk()?;
        if !(tau > 0.0 && self.coupling * tau < 2.0) {
            return None;
        }
        let mut parts = [x.product(v), vec![0.0; weights.len()], vec![0.0; weights.len()]];
        let felt = self.coupling * tau;
        let [push, squares] = dispatch!(|isa| respond(isa, self, intercept, felt, &mut parts));
        let [margins, slopes, pushes] = parts;

        let mut gradient = x.transposed_product(&pushes);
        let slope = norm(v, self.exponents.map_or(2.0, |exponents| exponents.1));
        let (ratio, mut slack) = (slope / tau, 0.0);
        if let Some((exponent, _)) = self.exponents {
            // At the optimum, the rows' gradient is minus a subgradient of the last term.
            let share = 2.0 * self.price * ratio / norm(&gradient, exponent);
            slack = (2.0 * self.price * ratio * slope + share * dot(&gradient, v)).abs();
            gradient.iter_mut().for_each(|entry| *entry *= 1.0 - share);
        } else {
            add_scaled(&mut gradient, 2.0 * self.price / tau, v);
        }
        let along_tau = if self.coupling > 0.0 { squares } else { self.total };
        gradient.extend([push, along_tau - self.price * ratio * ratio]);
        Some(Point { unknowns, margins, slopes, gradient, slack })
    }

    /// The Hessian at a point.
    pub fn hessian(&self, at: &Point) -> Array2<f64> {
        // At order 2, the adversary's move grows with the slope.
        let felt = 2.0 * self.coupling * at.tau();
        self.form(at, 1.0, |i| (1.0 - felt * at.slopes[i] * (1.0 - at.slopes[i])).recip())
    }

    /// The matrix of this quadratic form in a step (dv, db, dτ), zero in the pinned unknowns:
    ///
    /// ```text
    /// Σᵢ factor(i)·aᵢ(1 − aᵢ)·(dmᵢ − 2aᵢ·dτ)² + share·(2W/τ)·‖dv − v·dτ/τ‖²
    /// ```
    pub fn form(&self, at: &Point, share: f64, factor: impl Fn(usize) -> f64) -> Array2<f64> {
        let (columns, mut corner) = (self.x.columns(), 0.0);
        let weigh = |(i, &slope): (usize, &f64)| {
            let weight = self.weights[i] * factor(i) * slope * (1.0 - slope);
            let twist = -2.0 * self.coupling * slope;
            corner += weight * twist * twist;
            (weight, weight * twist * self.signs[i])
        };
        let (weights, twists): (Vec<f64>, Vec<f64>) =
            at.slopes.iter().enumerate().map(weigh).unzip();
        let mut edge = self.x.transposed_product(&twists);
        edge.extend([twists.iter().sum(), corner]);
        let mut form = Array2::zeros((columns + 2, columns + 2));
        form.slice_mut(ndarray::s![..=columns, ..=columns]).assign(&self.x.gram(&weights));

        if self.is_smooth() {
            let (v, tau) = (&at.unknowns[..columns], at.tau());
            let ridge = share * 2.0 * self.price / tau;
            form.diag_mut().iter_mut().take(columns).for_each(|entry| *entry += ridge);
            add_scaled(&mut edge, -ridge / tau, v);
            edge[columns + 1] += ridge * dot(v, v) / (tau * tau);
        }
        form.row_mut(columns + 1).assign(&ndarray::aview1(&edge));
        form.column_mut(columns + 1).assign(&ndarray::aview1(&edge));
        for &pinned in &self.pinned {
            form.row_mut(pinned).fill(0.0);
            form.column_mut(pinned).fill(0.0);
        }
        form
    }

    /// Whether `form` is positive in every direction that is not pinned.
    pub fn is_definite(&self, mut form: Array2<f64>) -> bool {
        self.pinned.iter().for_each(|&pinned| form[[pinned, pinned]] = 1.0);
        Shifted::new(&form, 0.0).is_some()
    }
}

/// Writes the row over `out`, followed by a one for the intercept and a zero for τ.
pub(super) fn extend(row: Row, out: &mut [f64]) {
    let intercept = out.len() - 2;
    out.fill(0.0);
    row.for_each(|j, value| out[j] = value);
    out[intercept] = 1.0;
}

/// Turns the rows' products with v into their margins, and writes their slopes and the derivatives
/// of the objective in their scores. Returns those in the intercept and, at order 2, in τ.
#[inline(always)]
fn respond<S: Isa>(
    isa: S,
    rows: &Objective,
    intercept: f64,
    tau: f64,
    [margins, slopes, pushes]: &mut [Vec<f64>; 3],
) -> [f64; 2] {
    let (mut total, mut squares) = (Lanes::zero(isa), Lanes::zero(isa));
    for at in (0..margins.len()).step_by(S::WIDTH) {
        let sign = Lanes::load_partial(isa, &rows.signs[at..]);
        let margin = (Lanes::load_partial(isa, &margins[at..]) + intercept) * sign;
        let slope = Logistic.respond(-margin, tau).slope;
        let weighted = slope * Lanes::load_partial(isa, &rows.weights[at..]);
        let push = -weighted * sign;
        (total, squares) = (total + push, weighted.mul_add(slope, squares));
        margin.store_partial(&mut margins[at..]);
        slope.store_partial(&mut slopes[at..]);
        push.store_partial(&mut pushes[at..]);
    }
    [total.sum(), squares.sum()]
}
