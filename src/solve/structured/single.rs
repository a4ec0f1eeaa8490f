//! The objective of a model with one score: two classes, or a regression.
//!
//! Its unknowns are (v, b, τ, λ): the coefficients in the frame, the intercept, and the scalars
//! of the [`Coupling`]. A scalar that the problem lacks has no curvature, and stays at zero.

use std::cell::OnceCell;

use ndarray::{Array2, s};

use super::Context;
use super::coupling::{Coupling, Outer, Scalars};
use super::design::Design;
use super::ray::Ray;
use super::sweep::{Position, Rows, Sums, Turn};
use crate::linalg::vector::{add_scaled, dot, norm};
use crate::loss::Loss;
use crate::solve::newton::norm::RoundNorm;
use crate::solve::newton::system::{Equations, Lesson, RowCurvature, SMALL_SIDE, Size, System};
use crate::solve::newton::terms::{Places, Spread, Terms};
use crate::solve::newton::{Heading, Objective, Point};
use crate::solve::worst_case::Exposure;
use crate::solve::{Certificate, Order, Solution};

/// The work of a pass over the rows from which on each step is worth saving.
const LARGE_PASS: usize = 1_000_000;

pub(super) struct Single<'a> {
    context: &'a Context<'a>,
    design: Design<'a>,
    system: &'a mut System,
    rows: Rows,
    norm: RoundNorm,
    coupling: Coupling,
    /// Whether the scalars are still a guess, made before the norm was rounded.
    cold: bool,
    creased: bool,
    width: f64,
    /// The point is `origin + length·direction`.
    origin: Vec<f64>,
    direction: Vec<f64>,
    length: f64,
    /// The direction, until a sweep has taken it up.
    pending: Option<Turn>,
    departure: Option<Departure>,
    at: Evaluation,
}

/// The objective at a point.
#[derive(Default)]
struct Evaluation {
    unknowns: Vec<f64>,
    gradient: Vec<f64>,
    sums: Sums,
    outer: Outer,
}

/// Where the direction was found, and what it promises.
struct Departure {
    from: Evaluation,
    change: Scalars,
    decrement: f64,
}

/// The scalars that close `unknowns`, beside this slope.
fn scalars(unknowns: &[f64], slope: f64) -> Scalars {
    Scalars { slope, tau: unknowns[unknowns.len() - 2], lambda: unknowns[unknowns.len() - 1] }
}

impl<'a> Single<'a> {
    /// Starts at the unknowns (v, b), and at λ if that is known. Scores that are not given are left
    /// to the first sweep, which reads the rows anyway.
    pub fn new(
        context: &'a Context<'a>,
        system: &'a mut System,
        mut origin: Vec<f64>,
        scores: Option<Vec<f64>>,
        lambda: Option<f64>,
    ) -> Self {
        let (dual, design, exponent) = (context.dual, context.working(), context.frame.exponent);
        let coupling = Coupling::new(dual);
        let pending = scores.is_none().then(|| Turn {
            followed: 0.0,
            coefficients: design.map(origin.clone()),
            tau: 0.0,
            charge: 0.0,
        });
        let deficits = dual.targets.deficits(scores.unwrap_or_else(|| vec![0.0; design.x.rows()]));
        let start =
            coupling.start(norm(&origin[..design.columns()], exponent), lambda, context.null.rate);
        origin.extend([start.tau, start.lambda]);
        Self {
            rows: Rows::new(design.x, dual, &deficits),
            context,
            design,
            system,
            norm: RoundNorm::new(if dual.ball.radius > 0.0 { exponent } else { 2.0 }),
            coupling,
            cold: lambda.is_none(),
            creased: false,
            width: 0.0,
            direction: vec![0.0; origin.len()],
            at: Evaluation { unknowns: origin.clone(), ..Evaluation::default() },
            origin,
            length: 1.0,
            pending,
            departure: None,
        }
    }

    fn ray(&self) -> Ray<'_> {
        Ray::new(&self.context.dual.targets, self.rows.deficits(self.length), self.rows.weights())
    }

    /// Whether to stop as soon as the gap allows. Smaller problems go on until the coefficients
    /// have all their digits too, which takes them next to no time.
    fn stops_early(&self) -> bool {
        let dual = self.context.dual;
        self.design.x.pass_work() >= LARGE_PASS
            && self.width == 0.0
            && (dual.loss, dual.ball.order) == (Loss::Logistic, Order::One)
    }

    fn rows_have_kinks(&self) -> bool {
        self.creased || self.coupling.flip_price.is_some()
    }

    fn evaluate(&mut self) -> Point {
        let columns = self.design.columns();
        let mut unknowns = self.origin.clone();
        add_scaled(&mut unknowns, self.length, &self.direction);
        self.norm.evaluate(&unknowns[..columns], self.context.norm_width(self.width));
        if let Some(Departure { from, change, .. }) = &self.departure {
            unknowns[columns + 2] += self.coupling.swerve(
                &from.outer,
                *change,
                self.length,
                scalars(&unknowns, self.norm.value),
            );
        }
        let at = scalars(&unknowns, self.norm.value);

        let charge = self.coupling.flip_price.map(|price| price * at.lambda);
        let position =
            Position { length: self.length, tau: self.coupling.tau(at), charge, width: self.width };
        let mut sums = self.rows.sweep(self.design.x, position, self.pending.take().as_ref());
        sums.vectors = sums
            .vectors
            .map(|vector| if vector.is_empty() { vector } else { self.design.map(vector) });
        let outer = self.coupling.outer(at, &sums, self.width);

        let mut gradient = [&sums.vectors[0], &outer.gradient[1..]].concat();
        add_scaled(&mut gradient, outer.gradient[0], &self.norm.gradient);
        if !self.context.dual.intercept {
            gradient[columns] = 0.0;
        }
        let point = Point {
            value: outer.value,
            slope: dot(&gradient, &self.direction),
            gradient: dot(&gradient, &gradient),
        };
        self.at = Evaluation { unknowns, gradient, sums, outer };
        point
    }

    /// Tells the kept Hessian what the last step showed about the rows.
    fn review_step(&mut self) {
        let Some(Departure { from, change: planned, decrement }) = &self.departure else {
            return self.review_start();
        };
        let (before, now) = (&from.sums, &self.at.sums);
        self.system.rescale(now.bb / before.bb);
        let step: Vec<f64> = self.direction.iter().map(|x| x * self.length).collect();
        let mut change = now.vectors[0].clone();
        add_scaled(&mut change, -1.0, &before.vectors[0]);
        for sums in [now, before] {
            add_scaled(&mut change, -0.5 * self.length * planned.tau, &sums.vectors[1]);
        }
        let energy = self.length * self.length * decrement.abs();
        let drift = self.context.dual.loss.shape().drift * (energy / now.bb).sqrt();
        self.system.learn(Lesson { step: &step, change: &change, energy, drift });
    }

    /// Uncorrelated features of one scale curve the loss alike in all directions but that of
    /// the model, and need no Gram product. The way from the null model shows if these are such.
    fn review_start(&mut self) {
        let (Context { null, frame, .. }, columns) = (self.context, self.design.columns());
        let suits = self.context.dual.loss.classifies() && columns == frame.reach.len();
        if !suits || !self.system.is_blank() || columns > SMALL_SIDE {
            return;
        }
        let (v, sums) = (&self.at.unknowns[..columns], &self.at.sums);
        let mut change = sums.vectors[0][..columns].to_vec();
        add_scaled(&mut change, 1.0, &null.descents[0]);
        let (square, along) = (dot(v, v), dot(&change, v));
        add_scaled(&mut change, -along / square, v);
        let error = norm(&change, 2.0) * square.sqrt() / along;
        let across = sums.bb * dot(&frame.reach, &frame.reach) / columns as f64;
        if (0.7..1.4).contains(&(along / square / across)) && error < 0.25 {
            let scores = self.ray().curvature_of_scores(self.at.unknowns[columns]);
            let mut guess = Array2::from_diag_elem(columns + 1, across);
            for ((i, j), entry) in guess.slice_mut(s![..columns, ..columns]).indexed_iter_mut() {
                *entry += (scores / square - across) * v[i] * v[j] / square;
            }
            guess[[columns, columns]] = sums.bb;
            *self.system = System::guessed(guess, error);
        }
    }
}

impl Objective for Single<'_> {
    fn kinks(&mut self) -> usize {
        let (shape, tau) = (self.context.dual.loss.shape(), scalars(&self.at.unknowns, 0.0).tau);
        // The curvature at the crease grows without bound as τ nears the point where it forms.
        if !self.creased && shape.kink.is_some_and(|kink| tau >= 0.9 * kink.from_tau) {
            self.creased = true;
            self.rows.crease();
        }
        let (flips, interpolates) =
            (self.coupling.flip_price.is_some(), tau > 0.999 * shape.tau_limit);
        [self.creased, flips, flips, self.norm.has_edges(), interpolates]
            .into_iter()
            .map(usize::from)
            .sum()
    }

    fn smooth(&mut self, width: f64) -> Point {
        self.width = width;
        if std::mem::take(&mut self.cold) {
            let columns = self.design.columns();
            self.norm.evaluate(&self.origin[..columns], self.context.norm_width(width));
            let start = self.coupling.start(self.norm.value, None, self.context.null.rate);
            self.origin[columns + 1..].copy_from_slice(&[start.tau, start.lambda]);
        }
        self.evaluate()
    }

    fn turn(&mut self, accuracy: f64) -> Option<Heading> {
        let (exact, columns) = (self.rows_have_kinks(), self.design.columns());
        if !exact {
            self.review_step();
        }
        let from = std::mem::take(&mut self.at);
        let price = self.coupling.flip_price.unwrap_or(0.0);
        let spread = |values, at| Spread::new(values, Places::at(at));
        let axes = [
            spread(&self.norm.gradient, 0),
            spread(&[1.0], columns + 1),
            spread(&[1.0], columns + 2),
        ];
        let mut terms = Terms::default();
        self.norm.add_curvature(from.outer.norm_weight, Places::at(0), &mut terms);
        for (j, row) in from.outer.hessian.iter().enumerate() {
            terms.square(row[j], axes[j]);
            (0..j).for_each(|k| terms.cross(row[k], axes[j], axes[k]));
        }
        terms.cross(1.0, spread(&from.sums.vectors[1], 0), axes[1]);
        terms.cross(price, spread(&from.sums.vectors[2], 0), axes[2]);
        let rows = Weighted { design: &self.design, rows: &self.rows, weights: OnceCell::new() };
        let fixed = if self.context.dual.intercept { Vec::new() } else { vec![columns] };
        self.direction = self.system.direction(
            &Equations { rows: &rows, terms, gradient: &from.gradient, fixed, exact },
            accuracy,
        )?;

        let change = scalars(&self.direction, dot(&self.norm.gradient, &self.direction));
        self.norm.steer(&self.direction[..columns]);
        self.coupling.steer(&from.outer, change);
        let coefficients = self.design.map(self.direction[..=columns].to_vec());
        self.pending = Some(Turn {
            followed: self.length,
            coefficients,
            tau: change.tau,
            charge: price * change.lambda,
        });
        self.origin.clone_from(&from.unknowns);
        let decrement = -dot(&from.gradient, &self.direction);
        self.departure = Some(Departure { from, change, decrement });
        Some(Heading {
            decrement,
            longest: self.coupling.longest(self.origin[columns + 1], change.tau),
        })
    }

    fn step(&mut self, length: f64) -> Point {
        self.length = length;
        self.evaluate()
    }

    fn expected_gap(&self) -> f64 {
        if !self.stops_early() {
            return f64::INFINITY;
        }
        // The gap is r·s·(1 − cos θ), for the angle θ between the coefficients and the rows' pull.
        let gap = self.norm.value * dot(&self.at.gradient, &self.at.gradient);
        0.6 * gap / self.context.dual.ball.radius
    }

    fn sketch(&self, objective: f64) -> Option<Solution> {
        let Context { dual, frame, .. } = *self.context;
        let mut end = self.origin.clone();
        add_scaled(&mut end, 1.0, &self.direction);
        let slope = norm(&end[..self.design.columns()], frame.exponent);
        let multiplier = self.coupling.lambda(scalars(&end, slope));
        let linear = frame.linear(&[frame.expand(dual.sample.x(), &end)]);
        Some(Solution { linear, multiplier, objective, certificate: None, iterations: 0 })
    }

    fn certify(&self) -> Solution {
        let Context { dual, frame, .. } = *self.context;
        let columns = dual.sample.x().columns();
        let mut unknowns = frame.expand(dual.sample.x(), &self.at.unknowns);
        let zero_below = self.norm.zero_below(self.context.norm_width(self.width));
        unknowns[..columns].iter_mut().filter(|v| v.abs() <= zero_below).for_each(|v| *v = 0.0);

        let mut atoms = self.rows.atoms();
        if self.stops_early() {
            let Evaluation { unknowns, gradient, .. } = &self.at;
            let level = dual.intercept.then_some(gradient[self.design.columns()]);
            self.ray().settle(&mut atoms[0].slopes, dot(gradient, unknowns), level);
        }
        let (lower, scores) = self.context.lower_bound(atoms, &unknowns);
        let deficits = dual.targets.deficits(scores);
        let slope = norm(&unknowns[..columns], frame.exponent);
        let exposure = Exposure {
            loss: dual.loss,
            ball: &dual.ball,
            deficits: &deficits,
            masses: &dual.targets.masses,
            slope,
        };
        let lambda = self.coupling.lambda(scalars(&self.at.unknowns, slope));
        let upper =
            if dual.ball.budget() > 0.0 { exposure.at(lambda) } else { exposure.mean_loss() };
        Solution::certified(frame.linear(&[unknowns]), lambda, Certificate::new(upper, lower), 0)
    }
}

/// The rows' curvature at the current point.
struct Weighted<'a> {
    design: &'a Design<'a>,
    rows: &'a Rows,
    weights: OnceCell<Vec<f64>>,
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
        self.design.gram_product(self.weights(), v)
    }

    fn diagonal(&self) -> Vec<f64> {
        self.design.gram_diagonal(self.weights())
    }
}
