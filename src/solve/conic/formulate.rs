//! The dual as a conic program: scores, a price for transport, and a loss for each row.

use super::affine::Affine;
use super::builder::{Builder, StandardForm};
use super::cuts::Cut;
use super::frame::Frame;
use super::losses::{self, RowTerms};
use super::norms;
use crate::cost::{Norm, Structure};
use crate::error::Result;
use crate::loss::Loss;
use crate::solve::{Dual, Order, Targets};

/// How many dense rows share a copy of the coefficients.
const BLOCK_ROWS: usize = 1000;

/// The coefficients and the intercept of one score, in the units of the frame.
#[derive(Debug, Clone)]
pub(super) struct Score {
    pub coefficients: Vec<Affine>,
    pub intercept: Affine,
}

/// A program, and what its variables stand for.
#[derive(Debug, Clone)]
pub(super) struct Formulation {
    pub form: StandardForm,
    pub scores: Vec<Score>,
    /// One for each row that has weight, if there is a single score.
    pub rows: Vec<RowTerms>,
}

/// Whether the program minimises the root of the objective, RMSE + r·s, which is better scaled.
pub(super) fn is_root(dual: &Dual) -> bool {
    dual.loss == Loss::Squared && dual.ball.norm().is_some()
}

/// The program of `dual`. If it needs `cuts`, there is a list for each row that has weight.
pub(super) fn formulate(dual: &Dual, frame: &Frame, cuts: &[Vec<Cut>]) -> Result<Formulation> {
    let mut draft = Draft::new(dual, frame);
    let mut rows = Vec::new();
    let objective = match dual.ball.norm() {
        Some(norm) if dual.targets.is_multinomial() => draft.multinomial(norm),
        Some(norm) if is_root(dual) => draft.root_of_squares(norm),
        _ => {
            rows = draft.row_terms()?;
            draft.mean_loss(&rows, cuts)
        }
    };
    let Draft { program, scores, multiplier, .. } = draft;
    let order = if is_root(dual) { Order::One } else { dual.ball.order };
    let charge = multiplier.unwrap_or_default() * order.power(dual.ball.radius / frame.length);
    Ok(Formulation { form: program.minimise(objective + charge)?, scores, rows })
}

struct Draft<'a> {
    dual: &'a Dual<'a>,
    frame: &'a Frame,
    program: Builder,
    scores: Vec<Score>,
    /// What stands for `scores` in the rows before `block_end`.
    copies: Vec<Score>,
    block_end: usize,
    /// λ, unless the radius is zero.
    multiplier: Option<Affine>,
}

impl<'a> Draft<'a> {
    fn new(dual: &'a Dual, frame: &'a Frame) -> Self {
        let mut program = Builder::default();
        let count = Targets::score_count(dual.targets.classes.len());
        let score = |index: usize| {
            // Only the differences between classes matter, so the first scores zero.
            let is_free = count == 1 || index > 0;
            let mut unknown = |is_free| if is_free { program.variable() } else { 0.0.into() };
            let coefficients = frame.scales.iter().map(|_| unknown(is_free)).collect();
            Score { coefficients, intercept: unknown(is_free && dual.intercept) }
        };
        let scores: Vec<Score> = (0..count).map(score).collect();
        let multiplier = (dual.ball.budget() > 0.0).then(|| program.variable());
        let (copies, block_end) = (scores.clone(), BLOCK_ROWS);
        let mut draft = Self { dual, frame, program, scores, copies, block_end, multiplier };
        if let Some(factor) = dual.ball.norm().and_then(norms::singular) {
            for index in usize::from(count > 1)..count {
                let weights = draft.weights(index);
                norms::ignore_free_moves(&mut draft.program, factor, &weights);
            }
        }
        draft
    }

    /// The coefficients of a score for the user's own features, which the cost refers to.
    fn weights(&self, score: usize) -> Vec<Affine> {
        let scaled = self.scores[score].coefficients.iter().zip(&self.frame.scales);
        scaled.map(|(coefficient, scale)| coefficient * (self.frame.length / scale)).collect()
    }

    /// The scores of a row. Rows come in order, and each block of them has its own copy of the
    /// coefficients: Clarabel's ordering overlooks long columns, at several times the work.
    fn scores(&mut self, row: usize) -> Vec<Affine> {
        if row >= self.block_end && !self.dual.sample.x().is_sparse() {
            self.block_end = row + BLOCK_ROWS;
            let originals = self.scores.iter().flat_map(|score| &score.coefficients);
            let copies = self.copies.iter_mut().flat_map(|score| &mut score.coefficients);
            for (copy, original) in copies.zip(originals) {
                *copy = self.program.abbreviate(original.clone());
            }
        }
        let score = |Score { coefficients, intercept }: &Score| {
            let entries = self.frame.row(self.dual, row);
            Affine::combination(entries.map(|(j, value)| (value, &coefficients[j]))) + intercept
        };
        self.copies.iter().map(score).collect()
    }

    fn deficit(&mut self, row: usize) -> Affine {
        let (score, target) = (&self.scores(row)[0], self.dual.targets.values[row]);
        if self.dual.loss.classifies() {
            return score * -target;
        }
        score * -1.0 + (target - self.frame.origin) / self.frame.unit
    }

    /// λ is at least `steepness` times the slope of `weights`.
    fn price_slope(&mut self, norm: Norm, weights: &[Affine], steepness: f64) {
        if let Some(multiplier) = &self.multiplier {
            let top = multiplier * steepness.recip();
            norms::slope_at_most(&mut self.program, norm, weights, &top);
        }
    }

    fn multinomial(&mut self, norm: Norm) -> Affine {
        let (dual, classes) = (self.dual, self.scores.len());
        for (j, k) in (0..classes).flat_map(|j| (0..j).map(move |k| (j, k))) {
            let pairs = self.weights(j).into_iter().zip(self.weights(k));
            self.price_slope(norm, &pairs.map(|(a, b)| a - b).collect::<Vec<_>>(), 1.0);
        }
        let term = |(row, mass): (usize, f64)| {
            let scores = self.scores(row).into_iter();
            let scores: Vec<_> = scores.map(|score| self.program.abbreviate(score)).collect();
            losses::multinomial(&mut self.program, &scores, dual.targets.values[row] as usize)
                * mass
        };
        dual.weighted_rows().map(term).sum()
    }

    fn root_of_squares(&mut self, norm: Norm) -> Affine {
        self.price_slope(norm, &self.weights(0), 1.0);
        let rows = self.dual.weighted_rows();
        let residuals = rows.map(|(row, mass)| self.deficit(row) * mass.sqrt()).collect();
        let root = self.program.variable();
        self.program.length_at_most(residuals, &root);
        root
    }

    /// A new τ ≥ ‖slope‖²/(4λ).
    fn tau(&mut self, slope: Vec<Affine>, multiplier: &Affine) -> Affine {
        let tau = self.program.variable();
        self.program.square_at_most(slope, multiplier, &tau);
        tau
    }

    /// The τ of each row that has weight.
    fn taus(&mut self) -> Result<Vec<Affine>> {
        let (dual, weights) = (self.dual, self.weights(0));
        let shared = match (dual.ball.cost.structure(), self.multiplier.clone()) {
            (Structure::Local(metric), Some(multiplier)) => {
                let slope = |row| norms::local_slope(metric, dual.sample.x(), row, &weights);
                let taus = dual.weighted_rows().map(|row| Ok(self.tau(slope(row.0)?, &multiplier)));
                return taus.collect();
            }
            (Structure::Norm(norm), Some(multiplier)) if dual.ball.order == Order::Two => {
                let slope = self.program.variable();
                norms::slope_at_most(&mut self.program, norm, &weights, &slope);
                self.tau(vec![slope], &multiplier)
            }
            (Structure::Norm(norm), _) => {
                self.price_slope(norm, &weights, dual.loss.shape().steepness);
                Affine::default()
            }
            _ => Affine::default(),
        };
        Ok(vec![shared; dual.weighted_rows().count()])
    }

    fn row_terms(&mut self) -> Result<Vec<RowTerms>> {
        let (dual, taus) = (self.dual, self.taus()?);
        // A variable of its own keeps the rows well scaled however dear a flip is.
        let flip = dual.ball.flip_price().zip(self.multiplier.clone());
        let flip_charge = flip.map(|(price, multiplier)| {
            let (charge, unit) =
                (self.program.variable(), dual.ball.order.power(self.frame.length));
            let (price, unit) = (price / price.max(unit), unit / price.max(unit));
            self.program.at_least(multiplier * price, &charge * unit);
            charge
        });
        let terms = |((row, _), tau)| {
            let deficit = self.deficit(row);
            let deficit = self.program.abbreviate(deficit);
            RowTerms { deficit, tau, flip_charge: flip_charge.clone() }
        };
        Ok(dual.weighted_rows().zip(taus).map(terms).collect())
    }

    fn mean_loss(&mut self, rows: &[RowTerms], cuts: &[Vec<Cut>]) -> Affine {
        let (dual, program) = (self.dual, &mut self.program);
        let mut loss = |index: usize| match (dual.loss, cuts.get(index)) {
            (Loss::Logistic, Some(cuts)) => losses::logistic_with_cuts(program, &rows[index], cuts),
            (Loss::Logistic, None) => losses::logistic(program, &rows[index]),
            (Loss::Hinge, _) => losses::hinge(program, &rows[index]),
            (Loss::Squared, _) => losses::squared(program, &rows[index]),
            (Loss::Quantile(level), _) => losses::quantile(program, &rows[index], level),
        };
        dual.weighted_rows().enumerate().map(|(index, (_, mass))| loss(index) * mass).sum()
    }
}
