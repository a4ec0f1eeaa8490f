//! The objective of a model with one score: two classes, or a regression.
//!
//! Its unknowns are (v, b, p): the coefficients in the frame, the intercept, and the scalar of
//! the [`Coupling`].

use ndarray::Array2;

use super::Context;
use super::coupling::{Coupling, Outer, Shared};
use super::design::Design;
use super::sweep::{Position, Rows, Sums, Turn};
use crate::linalg::vector::{add_scaled, dot, norm};
use crate::solve::newton::norm::RoundNorm;
use crate::solve::newton::system::{Equations, RowCurvature, Size, System};
use crate::solve::newton::terms::{Places, Spread, Terms};
use crate::solve::newton::{Heading, Objective, Point};
use crate::solve::worst_case::Exposure;
use crate::solve::{Certificate, Solution, witness};

pub(super) struct Single<'a> {
    context: &'a Context<'a>,
    design: Design<'a>,
    system: &'a mut System,
    rows: Rows,
    norm: RoundNorm,
    coupling: Coupling,
    /// Whether the scalar is still a guess, made before the norm was rounded.
cold: bool, creased: bool,
    width: f64,
    /// The point is `origin + length·direction`.
    origin: Vec<f64>,
    direction: Vec<f64>,
    length: f64,
    pending: Option<Turn>,
plan: Option<Plan>,
    at: Evaluation,
    /// The rows' sums at `origin`, and the decrement there.
    before: Option<(Sums, f64)>,
}

/// What the direction was found from, and what it expects of the slope and τ: each its start
/// and its change.
#[derive(Clone, Copy)]
struct Plan { from: Outer, slope: (f64, f64), tau: (f64, f64) }

/// The objective at the current point.
#[derive(Default)]
struct Evaluation {
    unknowns: Vec<f64>,
    gradient: Vec<f64>,
    sums: Sums,
    shared: Shared,
    outer: Outer,
}

impl<'a> Single<'a> {
    /// Starts at the unknowns (v, b), whose scores are given, and near the multiplier λ.
    pub fn new(
        context: &'a Context<'a>,
        system: &'a mut System,
        mut origin: Vec<f64>,
        scores: Vec<f64>,
        multiplier: Option<f64>) -> Self {
        let (dual, design) = (context.dual, context.working());
        let coupling = Coupling::new(dual);
        let deficits = dual.targets.deficits(scores);
        let rows = Rows::new(
            design.x,
            dual.loss,
            &dual.targets.signs(),
            &dual.targets.masses,
            &deficits,
            coupling.flips(),
        );
        let s = norm(&origin[..design.columns()], context.frame.exponent);
origin.push(multiplier.map_or(coupling.first_guess(s, context.null.rate), |multiplier| coupling.unknown(s, multiplier)));
        Self {
            context,
            design,
            system,
            rows,
            norm: RoundNorm::new(context.frame.exponent),
            coupling,
            cold: multiplier.is_none(), creased: false,
            width: 0.0,
            direction: vec![0.0; origin.len()],
            at: Evaluation { unknowns: origin.clone(), ..Evaluation::default() },
            origin,
            length: 0.0,
            pending: None, plan: None,
            before: None,
        }
    }

    fn evaluate(&mut self) -> Point {
        let columns = self.design.columns();
        let mut unknowns = self.origin.clone();
        add_scaled(&mut unknowns, self.length, &self.direction);
        self.norm.evaluate(&unknowns[..columns], self.context.norm_width(self.width));
        let s = self.norm.value;
if let Some(Plan { from, slope, tau }) = self.plan {
    let planned = |(start, change): (f64, f64)| start + self.length * change;
    unknowns[columns + 1] = self.coupling.follow(s, (planned(slope), unknowns[columns + 1]), planned(tau), &from);
}
let p = unknowns[columns + 1];

        let shared = self.coupling.shared(s, p);
        let position = Position {
            length: self.length,
            tau: shared.tau,
            charge: shared.charge,
            width: self.width,
        };
        let mut sums = self.rows.sweep(self.design.x, position, self.pending.take().as_ref());
        sums.vectors = sums
            .vectors
            .map(|vector| if vector.is_empty() { vector } else { self.design.map(vector) });
        let outer = self.coupling.outer(s, p, &sums, self.width);

        let mut gradient = [&sums.vectors[0][..], &[outer.p]].concat();
        add_scaled(&mut gradient, outer.s, &self.norm.gradient);
        if !self.context.dual.intercept {
            gradient[columns] = 0.0;
        }
        let point = Point {
            value: outer.value,
            slope: dot(&gradient, &self.direction),
            gradient: dot(&gradient, &gradient),
        };
        self.at = Evaluation { unknowns, gradient, sums, shared, outer };
        point
    }

    /// Tells the kept Hessian what the last step showed about the rows.
    fn review_step(&mut self) {
        let Some((before, decrement)) = self.before.take() else { return };
        let now = &self.at.sums;
        let drift =
            self.context.dual.loss.shape().drift * self.length * (decrement / now.bb).sqrt();
        self.system.rescale(now.bb / before.bb);
        self.system.drift(drift);
        let step: Vec<f64> = self.direction.iter().map(|x| x * self.length).collect();
        let mut change = now.vectors[0].clone();
        add_scaled(&mut change, -1.0, &before.vectors[0]);
        for sums in [now, &before] {
            add_scaled(&mut change, -0.5 * step[step.len() - 1], &sums.vectors[1]);
        }
        self.system.learn(&step, &change);
    }
}

impl Objective for Single<'_> {
    fn kinks(&mut self) -> usize {
        let (shape, columns) = (self.context.dual.loss.shape(), self.design.columns());
        let s = norm(&self.at.unknowns[..columns], self.context.frame.exponent);
        let tau = self.coupling.shared(s, self.at.unknowns[columns + 1]).tau.unwrap_or(0.0);
        // The curvature at the crease grows without bound as τ nears the point where it forms.
        if !self.creased && shape.kink.is_some_and(|kink| tau >= 0.9 * kink.from_tau) {
            self.creased = true;
            self.rows.crease();
        }
        let interpolates = tau > 0.999 * shape.tau_limit;
        let edges = self.norm.has_edges() && self.context.dual.ball.radius > 0.0;
        usize::from(self.creased)
            + 2 * usize::from(self.coupling.flips())
            + usize::from(edges)
            + usize::from(interpolates)
    }

    fn smooth(&mut self, width: f64) -> Point {
        self.width = width;
        if std::mem::take(&mut self.cold) {
            let columns = self.design.columns();
            self.norm.evaluate(&self.origin[..columns], self.context.norm_width(width));
            self.origin[columns + 1] = self.coupling.first_guess(self.norm.value, self.context.null.rate);
        }
        self.evaluate()
    }

    fn turn(&mut self, accuracy: f64) -> Option<Heading> {
        let exact = self.creased || self.coupling.flips();
        if !exact {
            self.review_step();
        }
        let columns = self.design.columns();
        let Evaluation { unknowns, gradient, sums, shared, outer } = &self.at;
        let whole = |values| Spread::new(values, Places::at(0));
        let (slope, scalar) =
            (whole(&self.norm.gradient), Spread::new(&[1.0], Places::at(columns + 1)));
        let mut terms = Terms::default();
        self.norm.add_curvature(outer.norm_weight, Places::at(0), &mut terms);
        terms.square(outer.ss, slope);
        terms.cross(outer.sp, slope, scalar);
        terms.square(outer.pp, scalar);
        terms.cross(shared.tau_s, whole(&sums.vectors[1]), slope);
        terms.cross(shared.tau_p, whole(&sums.vectors[1]), scalar);
        terms.cross(shared.charge_p, whole(&sums.vectors[2]), scalar);

        let rows = Weighted {
            design: &self.design,
            rows: &self.rows,
            weights: std::cell::OnceCell::new(),
        };
        let fixed = if self.context.dual.intercept { Vec::new() } else { vec![columns] };
        self.direction = self
            .system
            .direction(&Equations { rows: &rows, terms, gradient, fixed, exact }, accuracy)?;

        let (s_change, p_change) =
            (dot(&self.norm.gradient, &self.direction), self.direction[columns + 1]);
        self.norm.steer(&self.direction[..columns]);
        self.coupling.steer(outer, s_change, p_change);
        let tau_change = shared.tau_s * s_change + shared.tau_p * p_change;
self.plan = Some(Plan { from: *outer, slope: (self.norm.value, s_change), tau: (shared.tau.unwrap_or(0.0), tau_change) });
self.pending = Some(Turn {
            followed: self.length,
            coefficients: self.design.map(self.direction[..=columns].to_vec()),
            tau: tau_change,
            charge: shared.charge_p * p_change,
        });
        self.origin.clone_from(unknowns);
        let decrement = -dot(gradient, &self.direction);
        self.before = (!exact).then(|| (sums.clone(), decrement.max(0.0)));
        Some(Heading { decrement, longest: self.coupling.longest(unknowns[columns + 1], p_change) })
    }

    fn step(&mut self, length: f64) -> Point {
        self.length = length;
        self.evaluate()
    }

    fn certify(&self) -> Solution {
        let Context { dual, frame, .. } = *self.context;
        let (full, columns) = (frame.full(dual.sample.x()), dual.sample.x().columns());
        let mut unknowns = frame.expand(dual.sample.x(), &self.at.unknowns);
        let zero_below = self.norm.zero_below(self.context.norm_width(self.width));
        unknowns[..columns].iter_mut().filter(|v| v.abs() <= zero_below).for_each(|v| *v = 0.0);

        let deficits = dual.targets.deficits(full.scores(&unknowns));
        let slope = norm(&unknowns[..columns], frame.exponent);
        let exposure = Exposure {
            loss: dual.loss,
            ball: &dual.ball,
            deficits: &deficits,
            masses: &dual.targets.masses,
            slope,
        };
        let multiplier =
            self.coupling.multiplier(slope, self.at.unknowns[self.design.columns() + 1]);
        let upper =
            if dual.ball.budget() > 0.0 { exposure.at(multiplier) } else { exposure.mean_loss() };
        let lower = witness::lower_bound(dual, self.rows.atoms(), unknowns[columns], |net| {
            self.context.pull(net, &unknowns)
        });
        Solution::certified(
            frame.linear(&[unknowns]),
            multiplier,
            Certificate::new(upper, lower),
            0,
        )
    }
}

/// The rows' curvature at the current point.
struct Weighted<'a> {
    design: &'a Design<'a>,
    rows: &'a Rows,
    weights: std::cell::OnceCell<Vec<f64>>,
}

impl Weighted<'_> {
    fn weights(&self) -> &[f64] {
        self.weights.get_or_init(|| self.rows.weights())
    }
}

impl RowCurvature for Weighted<'_> {
    fn size(&self) -> Size {
        self.design.size(1, 1)
    }

    fn matrix(&self, sample: Option<usize>) -> Array2<f64> {
        self.design.gram(self.weights(), sample)
    }

    fn product(&self, v: &[f64]) -> Vec<f64> {
        let mut scores = self.design.scores(v);
        scores.iter_mut().zip(self.weights()).for_each(|(score, weight)| *score *= weight);
        self.design.gradient(&scores)
    }

    fn diagonal(&self) -> Vec<f64> {
        self.design.gram_diagonal(self.weights())
    }
}
