//! The objective of a model with a score for each class: cross-entropy plus the radius times the
//! largest distance between two classes' coefficients.
//!
//! Only differences of scores matter, so the first class's is held at zero. The unknowns are a
//! block (v, b) for each other class.

use ndarray::{Array2, s};

use super::Context;
use super::design::Design;
use super::flows::{self, Pair};
use crate::linalg::vector::{add_scaled, dot};
use crate::solve::Solution;
use crate::solve::newton::kink::Peak;
use crate::solve::newton::norm::RoundNorm;
use crate::solve::newton::system::{Equations, Lesson, RowCurvature, Size, System};
use crate::solve::newton::terms::{Places, Spread, Terms};
use crate::solve::newton::{Heading, Objective, Point};

pub(super) struct Multinomial<'a> {
    context: &'a Context<'a>,
    design: Design<'a>,
    system: &'a mut System,
    pairs: Vec<(Pair, RoundNorm)>,
    peak: Peak,
    width: f64,
    /// The point is `origin + length·direction`, and its scores likewise.
    origin: Vec<f64>,
    direction: Vec<f64>,
    length: f64,
    origin_scores: Array2<f64>,
    direction_scores: Array2<f64>,
    unknowns: Vec<f64>,
    probabilities: Array2<f64>,
    row_gradient: Vec<f64>,
    gradient: Vec<f64>,
    /// The rows' gradient at `origin`, and the decrement of the direction.
    before: Option<(Vec<f64>, f64)>,
    /// For each pair, its part in the penalty's gradient, as the multipliers predict it.
    flows: Vec<Vec<f64>>,
}

impl<'a> Multinomial<'a> {
    pub fn new(context: &'a Context<'a>, system: &'a mut System, origin: Vec<f64>) -> Self {
        let design = context.working();
        let origin_scores = scores(&design, &origin);
        let pairs = flows::pairs(origin_scores.nrows())
            .map(|pair| (pair, RoundNorm::new(context.frame.exponent)));
        Self {
            context,
            system,
            pairs: pairs.collect(),
            peak: Peak::default(),
            width: 0.0,
            direction: vec![0.0; origin.len()],
            length: 0.0,
            direction_scores: Array2::zeros(origin_scores.dim()),
            unknowns: Vec::new(),
            probabilities: Array2::zeros((0, 0)),
            row_gradient: Vec::new(),
            gradient: Vec::new(),
            before: None,
            flows: Vec::new(),
            design,
            origin,
            origin_scores,
        }
    }

    fn radius(&self) -> f64 {
        self.context.dual.ball.radius
    }

    fn intercepts(&self) -> impl Iterator<Item = usize> + use<> {
        (self.design.columns()..self.origin.len()).step_by(self.design.columns() + 1)
    }

    /// Each class's (v, b) in the full design.
    fn blocks(&self, unknowns: &[f64]) -> Vec<Vec<f64>> {
        let (x, frame) = (self.context.dual.sample.x(), self.context.frame);
        let blocks = unknowns.chunks_exact(self.design.columns() + 1).map(|v| frame.expand(x, v));
        std::iter::once(vec![0.0; x.columns() + 1]).chain(blocks).collect()
    }

    fn evaluate(&mut self) -> Point {
        let (targets, columns) = (&self.context.dual.targets, self.design.columns());
        self.unknowns.clone_from(&self.origin);
        add_scaled(&mut self.unknowns, self.length, &self.direction);
        self.probabilities.clone_from(&self.origin_scores);
        self.probabilities.scaled_add(self.length, &self.direction_scores);
        let mut value = targets.cross_entropy(&mut self.probabilities);
        let gradient =
            |class| self.design.gradient(&flows::residual(targets, &self.probabilities, class));
        self.row_gradient =
            (1..targets.classes.len()).flat_map(gradient).map(|descent| -descent).collect();
        self.gradient.clone_from(&self.row_gradient);

        if self.width > 0.0 {
            let (radius, width) = (self.radius(), self.context.norm_width(self.width));
            self.pairs.iter_mut().for_each(|(pair, norm)| {
                norm.evaluate(&difference(*pair, &self.unknowns, columns), width)
            });
            let norms: Vec<f64> = self.pairs.iter().map(|(_, norm)| norm.value).collect();
            self.peak.evaluate(&norms, self.width / (radius * norms.len() as f64));
            value += radius * self.peak.value;
            for ((pair, norm), slope) in self.pairs.iter().zip(&self.peak.slopes) {
                Spread::new(&norm.gradient, places(*pair, columns))
                    .add_to(radius * slope, &mut self.gradient);
            }
        }
        if !self.context.dual.intercept {
            self.intercepts().for_each(|j| self.gradient[j] = 0.0);
        }
        Point {
            value,
            slope: dot(&self.gradient, &self.direction),
            gradient: dot(&self.gradient, &self.gradient),
        }
    }

    /// Tells the kept Hessian what the last step showed about the rows.
    fn review_step(&mut self) {
        let Some((before, decrement)) = self.before.take() else { return };
        let step: Vec<f64> = self.direction.iter().map(|x| x * self.length).collect();
        let mut change = self.row_gradient.clone();
        add_scaled(&mut change, -1.0, &before);
        let masses = &self.context.dual.targets.masses;
        let line = |p: ndarray::ArrayView1<f64>| {
            p.iter().zip(masses).map(|(p, mass)| mass * p * (1.0 - p)).sum::<f64>()
        };
        let curvature: f64 = self.probabilities.rows().into_iter().map(line).sum();
        let drift = (2.0 * dot(&change, &step).abs() / curvature).sqrt();
        let energy = self.length * self.length * decrement.abs();
        self.system.learn(Lesson { step: &step, change: &change, energy, drift });
    }
}

/// Where the coefficients of a pair's two classes stand.
fn places([high, low]: Pair, columns: usize) -> Places {
    Places {
        plus: (high - 1) * (columns + 1),
        minus: low.checked_sub(1).map(|block| block * (columns + 1)),
    }
}

/// The coefficients of a pair's first class less those of its second.
fn difference(pair: Pair, unknowns: &[f64], columns: usize) -> Vec<f64> {
    let mut difference = vec![0.0; columns];
    places(pair, columns)
        .signed()
        .for_each(|(at, sign)| add_scaled(&mut difference, sign, &unknowns[at..]));
    difference
}

/// A line of scores for each class.
fn scores(design: &Design, unknowns: &[f64]) -> Array2<f64> {
    let blocks = unknowns.chunks_exact(design.columns() + 1);
    let mut scores = Array2::zeros((blocks.len() + 1, design.x.rows()));
    blocks.enumerate().for_each(|(k, block)| {
        scores.row_mut(k + 1).assign(&ndarray::aview1(&design.scores(block)))
    });
    scores
}

impl Objective for Multinomial<'_> {
    fn kinks(&mut self) -> usize {
        if self.radius() > 0.0 { 2 } else { 0 }
    }

    fn smooth(&mut self, width: f64) -> Point {
        self.width = width;
        self.evaluate()
    }

    fn turn(&mut self, accuracy: f64) -> Option<Heading> {
        self.review_step();
        let (radius, columns) = (self.radius(), self.design.columns());
        let mut mean = vec![0.0; self.origin.len()];
        let mut terms = Terms::default();
        for (((pair, norm), share), stiffness) in
            self.pairs.iter().zip(&self.peak.multipliers).zip(&self.peak.stiffness)
        {
            let slope = Spread::new(&norm.gradient, places(*pair, columns));
            norm.add_curvature(radius * share, places(*pair, columns), &mut terms);
            terms.square(radius * stiffness, slope);
            slope.add_to(*stiffness, &mut mean);
        }
        if self.width > 0.0 {
            terms.square(
                -radius / self.peak.stiffness.iter().sum::<f64>(),
                Spread::new(&mean, Places::at(0)),
            );
        }
        let rows = Softmax {
            design: &self.design,
            probabilities: &self.probabilities,
            masses: &self.context.dual.targets.masses,
        };
        let fixed =
            if self.context.dual.intercept { Vec::new() } else { self.intercepts().collect() };
        let equations =
            Equations { rows: &rows, terms, gradient: &self.gradient, fixed, exact: false };
        self.direction = self.system.direction(&equations, accuracy)?;

        if self.width > 0.0 {
            let changes: Vec<Vec<f64>> = self
                .pairs
                .iter()
                .map(|(pair, _)| difference(*pair, &self.direction, columns))
                .collect();
            self.peak.steer(
                &self
                    .pairs
                    .iter()
                    .zip(&changes)
                    .map(|((_, norm), change)| dot(&norm.gradient, change))
                    .collect::<Vec<_>>(),
            );
            self.flows.clear();
            for (((_, norm), change), share) in
                self.pairs.iter_mut().zip(&changes).zip(&self.peak.multipliers)
            {
                self.flows.push(
                    norm.gradient_after(change).into_iter().map(|x| radius * share * x).collect(),
                );
                norm.steer(change);
            }
        }
        self.origin_scores.scaled_add(self.length, &self.direction_scores);
        self.direction_scores = scores(&self.design, &self.direction);
        self.origin.clone_from(&self.unknowns);
        let decrement = -dot(&self.gradient, &self.direction);
        self.before = Some((self.row_gradient.clone(), decrement));
        Some(Heading { decrement, longest: f64::INFINITY })
    }

    fn step(&mut self, length: f64) -> Point {
        self.length = length;
        self.evaluate()
    }

    fn sketch(&self, objective: f64) -> Option<Solution> {
        let mut end = self.origin.clone();
        add_scaled(&mut end, 1.0, &self.direction);
        let (linear, multiplier) = (self.context.frame.linear(&self.blocks(&end)), self.peak.value);
        Some(Solution { linear, multiplier, objective, certificate: None, iterations: 0 })
    }

    fn certify(&self) -> Solution {
        let Context { dual, frame, .. } = *self.context;
        let (x, columns) = (dual.sample.x(), dual.sample.x().columns());
        let mut blocks = self.blocks(&self.unknowns);
        let zero_below = self.pairs[0].1.zero_below(self.context.norm_width(self.width));
        for j in 0..columns {
            if blocks.iter().all(|block| block[j].abs() <= zero_below) {
                blocks.iter_mut().for_each(|block| block[j] = 0.0);
            }
        }
        let flows =
            self.flows.iter().map(|flow| frame.expand(x, &[flow, &[0.0][..]].concat())).collect();
        flows::certify(self.context, blocks, &self.probabilities, flows)
    }
}

/// The curvature of the cross-entropy: for each pair of classes, pⱼpₖ times the squared
/// difference of their scores.
struct Softmax<'a> {
    design: &'a Design<'a>,
    probabilities: &'a Array2<f64>,
    masses: &'a [f64],
}

impl Softmax<'_> {
    fn weights(&self, class: usize, factors: impl Iterator<Item = f64>) -> Vec<f64> {
        let line = self.probabilities.row(class);
        line.as_slice()
            .unwrap_or_default()
            .iter()
            .zip(self.masses)
            .zip(factors)
            .map(|((p, mass), factor)| p * mass * factor)
            .collect()
    }
}

impl RowCurvature for Softmax<'_> {
    fn size(&self) -> Size {
        let classes = self.probabilities.nrows();
        self.design.size(classes - 1, classes * (classes - 1) / 2)
    }

    fn matrix(&self, sample: Option<usize>) -> Array2<f64> {
        let (classes, block) = (self.probabilities.nrows(), self.design.columns() + 1);
        let gram = |[high, low]: Pair| {
            self.design
                .gram(&self.weights(high, self.probabilities.row(low).iter().copied()), sample)
        };
        let mut matrix = Array2::zeros(((classes - 1) * block, (classes - 1) * block));
        for pair in flows::pairs(classes) {
            let (gram, places) = (gram(pair), places(pair, block - 1));
            for ((row, row_sign), (column, sign)) in
                places.signed().flat_map(|row| places.signed().map(move |column| (row, column)))
            {
                matrix
                    .slice_mut(s![row..row + block, column..column + block])
                    .scaled_add(row_sign * sign, &gram);
            }
        }
        matrix
    }

    fn product(&self, v: &[f64]) -> Vec<f64> {
        let scores = scores(self.design, v);
        let mean = (&scores * self.probabilities).sum_axis(ndarray::Axis(0));
        let line = |class| {
            self.weights(
                class,
                scores.row(class).iter().zip(&mean).map(|(score, mean)| score - mean),
            )
        };
        (1..scores.nrows()).flat_map(|class| self.design.gradient(&line(class))).collect()
    }

    fn diagonal(&self) -> Vec<f64> {
        let line =
            |class| self.weights(class, self.probabilities.row(class).iter().map(|p| 1.0 - p));
        (1..self.probabilities.nrows())
            .flat_map(|class| self.design.gram_diagonal(&line(class)))
            .collect()
    }
}
