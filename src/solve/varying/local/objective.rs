//! The dual under a local metric, as the Newton engine sees it.

use ndarray::Array2;

use super::Local;
use super::term::{Multipliers, Rounding, Term};
use crate::linalg::vector::{add_scaled, dot, scale};
use crate::solve::newton::{Goal, Heading, Objective, Point};
use crate::solve::varying::curvature::{Newton, Squares, add_perspective};
use crate::solve::varying::table::Row;
use crate::solve::{Certificate, Solution};

/// The least share of its distance from a bound that a step keeps.
const KEPT: f64 = 0.1;

pub(super) struct LocalObjective<'a> {
    local: &'a Local<'a>,
    goal: Goal<'a>,
    rounding: Rounding,
    /// The weight of a barrier on λ. It leaves a little of the budget unspent, so that the
    /// witness stays feasible when the gradient is not quite zero.
    barrier: f64,
    /// The unit in which the barrier measures λ.
    first_multiplier: f64,
    multipliers: Vec<Multipliers>,
    /// Each row's gradient of its deficit.
    lines: Vec<Vec<f64>>,
    origin: Vec<f64>,
    direction: Vec<f64>,
    /// A step of length t goes t along `direction`, and t² along this.
    swerve: Vec<f64>,
    at: Evaluation,
}

/// The objective at the current point.
#[derive(Default)]
struct Evaluation {
    unknowns: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
    terms: Vec<Term>,
    deficits: Vec<f64>,
    /// Each row's gradient of its τ.
    tau_lines: Vec<Vec<f64>>,
}

impl<'a> LocalObjective<'a> {
    pub fn new(local: &'a Local<'a>, goal: Goal<'a>, unknowns: Vec<f64>) -> Self {
        let table = local.table;
        let line = |row: &Row| {
            let mut line = table.line(table.home(row));
            scale(&mut line, -row.sign);
            line
        };
        let mut objective = Self {
            local,
            goal,
            rounding: Rounding { loss: table.dual.loss, width: 0.0, creased: false, charge: None },
            barrier: 0.0,
            first_multiplier: unknowns[table.width + 1],
            multipliers: vec![Multipliers::default(); table.rows.len()],
            lines: table.rows.iter().map(line).collect(),
            direction: vec![0.0; unknowns.len()],
            swerve: vec![0.0; unknowns.len()],
            origin: unknowns.clone(),
            at: Evaluation::default(),
        };
        objective.rounding.width = goal.null_loss;
        objective.evaluate(unknowns);
        objective
    }

    fn evaluate(&mut self, unknowns: Vec<f64>) -> Point {
        let (table, last) = (self.local.table, unknowns.len() - 1);
        let (multiplier, ball) = (unknowns[last], &table.dual.ball);
        self.rounding.charge = ball.flip_price().map(|price| multiplier * price);
        let mut at = Evaluation {
            value: multiplier * ball.budget()
                - self.barrier * (multiplier / self.first_multiplier).ln(),
            gradient: vec![0.0; last + 1],
            tau_lines: self.local.uphills(&unknowns),
            ..Evaluation::default()
        };
        at.gradient[last] = ball.budget() - self.barrier / multiplier;
        for (index, (row, tau_line)) in table.rows.iter().zip(&mut at.tau_lines).enumerate() {
            let deficit = row.target + dot(&self.lines[index], &unknowns);
            let tau = dot(tau_line, &unknowns) / (4.0 * multiplier);
            scale(tau_line, 0.5 / multiplier);
            tau_line.extend([0.0, -tau / multiplier]);
            let term = Term::new(self.rounding, deficit, tau, self.multipliers[index]);
            at.value += row.mass * term.jet.value;
            add_scaled(&mut at.gradient, row.mass * term.jet.e, &self.lines[index]);
            add_scaled(&mut at.gradient, row.mass * term.jet.t, tau_line);
            if let Some((_, choice)) = &term.flip {
                at.gradient[last] -= row.mass * choice.flipped * table.flip_price(true);
            }
            at.terms.push(term);
            at.deficits.push(deficit);
        }
        if !table.dual.intercept {
            at.gradient[table.width] = 0.0;
        }
        let inside = at.value.is_finite();
        let slope = if inside { dot(&at.gradient, &self.direction) } else { f64::INFINITY };
        let point = Point { value: at.value, slope, gradient: dot(&at.gradient, &at.gradient) };
        self.at = Evaluation { unknowns, ..at };
        point
    }

    fn hessian(&self) -> Array2<f64> {
        let (table, at) = (self.local.table, &self.at);
        let (last, price) = (table.width + 1, table.flip_price(true));
        let (mut squares, mut with_charge) = (Squares::default(), vec![0.0; last + 1]);
        let mut weights = Vec::with_capacity(table.rows.len());
        for (index, (row, term)) in table.rows.iter().zip(&at.terms).enumerate() {
            let (jet, line, tau_line) = (term.jet, &self.lines[index], &at.tau_lines[index]);
            // The curvature in (e, τ), as two squares.
            let tilt = if jet.ee > 1e-200 { jet.et / jet.ee } else { 0.0 };
            let mut tilted = line.clone();
            add_scaled(&mut tilted, tilt, tau_line);
            squares.push(row.mass * jet.ee, &tilted);
            let rest = jet.tt - tilt * jet.et;
            squares.push(if rest > 1e-14 * jet.tt { row.mass * rest } else { 0.0 }, tau_line);
            weights.push(0.5 * row.mass * jet.expected_t.max(0.0));
            if let Some((_, choice)) = &term.flip {
                let weight = row.mass * choice.stiffness * price;
                add_scaled(&mut with_charge, -weight * choice.gain_e, line);
                add_scaled(&mut with_charge, -weight * choice.gain_t, tau_line);
                with_charge[last] += 0.5 * weight * price;
            }
        }
        let mut hessian = squares.sum(last + 1);
        add_perspective(&mut hessian, &self.local.weighted_sum(&weights), &at.unknowns);
        for (j, entry) in with_charge.iter().enumerate() {
            hessian[[j, last]] += entry;
            hessian[[last, j]] += entry;
        }
        hessian[[last, last]] += self.barrier / at.unknowns[last].powi(2);
        hessian
    }

    /// The unknowns after a step of this length.
    fn after(&self, length: f64) -> Vec<f64> {
        let mut unknowns = self.origin.clone();
        add_scaled(&mut unknowns, length, &self.direction);
        add_scaled(&mut unknowns, length * length, &self.swerve);
        unknowns
    }

    /// Whether such a step leaves some of λ, and of the room that each τ has below its limit.
    fn is_well_inside(&self, length: f64) -> bool {
        let (unknowns, limit) = (self.after(length), self.rounding.loss.shape().tau_limit);
        let last = unknowns.len() - 1;
        let has_room = |(uphill, term): (&Vec<f64>, &Term)| {
            limit - dot(uphill, &unknowns) / (4.0 * unknowns[last]) > KEPT * (limit - term.tau)
        };
        unknowns[last] > KEPT * self.origin[last]
            && (limit.is_infinite()
                || self.local.uphills(&unknowns).iter().zip(&self.at.terms).all(has_room))
    }

    /// The gradient that a full step would add because each τ curves upward along it. The rows'
    /// kinks curve apart, so straight steps can only crawl along them.
    fn overshoot(&self) -> Vec<f64> {
        let (table, at) = (self.local.table, &self.at);
        let last = table.width + 1;
        let (mut across, multiplier) = (self.direction[..table.width].to_vec(), at.unknowns[last]);
        add_scaled(&mut across, -self.direction[last] / multiplier, &at.unknowns);
        let mut gradient = vec![0.0; last + 1];
        for (index, uphill) in self.local.uphills(&across).iter().enumerate() {
            let term = &at.terms[index];
            let rise = table.rows[index].mass * dot(uphill, &across) / (4.0 * multiplier);
            add_scaled(&mut gradient, rise * term.jet.et, &self.lines[index]);
            add_scaled(&mut gradient, rise * term.jet.tt, &at.tau_lines[index]);
            if let Some((_, choice)) = &term.flip {
                gradient[last] -= rise * choice.stiffness * choice.gain_t * table.flip_price(true);
            }
        }
        gradient
    }
}

impl Objective for LocalObjective<'_> {
    fn kinks(&mut self) -> usize {
        let dual = self.local.table.dual;
        let tau = self.at.terms.iter().map(|term| term.tau).fold(0.0, f64::max);
        let shape = dual.loss.shape();
        self.rounding.creased |= shape.kink.is_some_and(|kink| tau >= 0.9 * kink.from_tau);
        let rows = usize::from(self.rounding.creased || shape.tau_limit.is_finite())
            + 2 * usize::from(dual.ball.flip_price().is_some());
        // Beside any kink of the rows there is the barrier on λ.
        rows + usize::from(rows > 0)
    }

    fn smooth(&mut self, width: f64) -> Point {
        self.rounding.width = width;
        self.barrier = width.max(0.1 * self.goal.gap(self.at.value));
        self.evaluate(self.at.unknowns.clone())
    }

    fn turn(&mut self, _accuracy: f64) -> Option<Heading> {
        let (table, at) = (self.local.table, &self.at);
        let newton = Newton::new(table, self.hessian())?;
        self.direction = newton.direction(&at.gradient)?;
        if self.rounding.width > 0.0 {
            self.swerve = newton.direction(&self.overshoot())?;
        }
        let change = self.direction[table.width + 1];
        if self.rounding.width > 0.0 {
            for (index, multipliers) in self.multipliers.iter_mut().enumerate() {
                let [deficit, tau] = [&self.lines[index], &at.tau_lines[index]]
                    .map(|line| dot(line, &self.direction));
                at.terms[index].steer(multipliers, [deficit, tau, change * table.flip_price(true)]);
            }
        }
        self.origin.clone_from(&at.unknowns);
        let mut longest = 3.0;
        while longest > 1e-12 && !self.is_well_inside(longest) {
            longest = if longest > 1.0 { 1.0 } else { 0.7 * longest };
        }
        Some(Heading { decrement: -dot(&at.gradient, &self.direction), longest })
    }

    fn step(&mut self, length: f64) -> Point {
        let point = self.evaluate(self.after(length));
        Point { slope: point.slope + 2.0 * length * dot(&self.at.gradient, &self.swerve), ..point }
    }

    fn certify(&self) -> Solution {
        let (table, at, loss) = (self.local.table, &self.at, self.rounding.loss);
        let multiplier = at.unknowns[table.width + 1];
        let exact = |((row, term), &deficit): ((&Row, &Term), &f64)| {
            let flipped = |charge| loss.worst(-deficit, term.tau).value - charge;
            let own = loss.worst(deficit, term.tau).value;
            row.mass * self.rounding.charge.map_or(own, |charge| own.max(flipped(charge)))
        };
        let rows = table.rows.iter().zip(&at.terms);
        let mean: f64 = rows.clone().zip(&at.deficits).map(exact).sum();
        let upper = multiplier * table.dual.ball.budget() + mean;

        let mut atoms = Vec::new();
        for (flipped, which) in
            table.flips().iter().flat_map(|&flipped| [(flipped, 0), (flipped, 1)])
        {
            let split = rows.clone().zip(&self.multipliers).map(|((row, term), &multipliers)| {
                let (share, slope) = term.atoms(self.rounding, multipliers, flipped)[which];
                (row.mass * share, slope)
            });
            atoms.push(self.local.atoms(flipped, split));
        }
        let certificate = Certificate::new(upper, self.local.lower_bound(atoms));
        Solution::certified(table.linear(&at.unknowns), multiplier, certificate, 0)
    }
}
