//! Gathering constraints, each an affine expression in a cone, into standard form.

use super::affine::Affine;
use crate::error::{ProblemError, Result};
use crate::linalg::Matrix;
use crate::linalg::vector::largest;

/// A set in which some consecutive entries of the slack b − Ax must lie.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Cone {
    /// This many entries that are zero.
    Zero(usize),
    /// This many entries that are not negative.
    Nonnegative(usize),
    /// This many entries, of which the first is at least the Euclidean length of the rest.
    SecondOrder(usize),
    /// Three entries with y·exp(x/y) ≤ z and y > 0.
    Exponential,
    /// Three entries with xᵃ·y¹⁻ᵃ ≥ |z|, for this a.
    Power(f64),
}

impl Cone {
    /// How many entries it holds.
    pub fn size(self) -> usize {
        match self {
            Self::Zero(size) | Self::Nonnegative(size) | Self::SecondOrder(size) => size,
            Self::Exponential | Self::Power(_) => 3,
        }
    }
}

/// Minimise q·x subject to b − Ax lying in the cones.
#[derive(Debug, Clone)]
pub(super) struct StandardForm {
    pub q: Vec<f64>,
    pub a: Matrix<'static>,
    pub b: Vec<f64>,
    pub cones: Vec<Cone>,
}

/// A program under construction.
#[derive(Default)]
pub(super) struct Builder {
    variables: usize,
    zero: Vec<Affine>,
    nonnegative: Vec<Affine>,
    /// The entries of `cones`, one after another.
    entries: Vec<Affine>,
    cones: Vec<Cone>,
}

impl Builder {
    pub fn variable(&mut self) -> Affine {
        self.variables += 1;
        Affine::variable(self.variables - 1)
    }

    /// One term that equals a long expression, which the matrix then holds only once.
    pub fn abbreviate(&mut self, expression: Affine) -> Affine {
        if expression.terms.is_empty() {
            return expression;
        }
        let (variable, size) = (self.variable(), magnitude(&expression));
        self.zero.push(expression * size.recip() - &variable);
        variable * size
    }

    /// `expression` = 0.
    pub fn vanishes(&mut self, expression: Affine) {
        self.zero.push(&expression * magnitude(&expression).recip());
    }

    /// `high` ≥ `low`.
    pub fn at_least(&mut self, high: impl Into<Affine>, low: impl Into<Affine>) {
        self.nonnegative.push(high.into() - low);
    }

    /// A new variable that is at least each of `lows`.
    pub fn maximum(&mut self, lows: impl IntoIterator<Item = Affine>) -> Affine {
        let high = self.variable();
        lows.into_iter().for_each(|low| self.at_least(&high, low));
        high
    }

    /// ‖`vector`‖₂ ≤ `top`.
    pub fn length_at_most(&mut self, vector: Vec<Affine>, top: &Affine) {
        if vector.is_empty() {
            return self.at_least(top, 0.0);
        }
        self.cone(Cone::SecondOrder(vector.len() + 1), [top.clone()].into_iter().chain(vector));
    }

    /// ‖`vector`‖₂² ≤ 4·`left`·`right`, with both of those not negative.
    pub fn square_at_most(&mut self, mut vector: Vec<Affine>, left: &Affine, right: &Affine) {
        vector.push(left - right);
        self.length_at_most(vector, &(left + right));
    }

    /// ln Σ exp(`exponents`) ≤ `top`.
    pub fn log_sum_exp_at_most(&mut self, exponents: &[Affine], top: &Affine) {
        let shares: Vec<Affine> = exponents.iter().map(|_| self.variable()).collect();
        for (exponent, share) in exponents.iter().zip(&shares) {
            self.cone(Cone::Exponential, [exponent - top, 1.0.into(), share.clone()]);
        }
        self.at_least(1.0, shares.into_iter().sum::<Affine>());
    }

    pub fn cone(&mut self, cone: Cone, entries: impl IntoIterator<Item = Affine>) {
        self.entries.extend(entries);
        self.cones.push(cone);
    }

    /// The program that minimises `objective`, which has no constant.
    pub fn minimise(self, objective: Affine) -> Result<StandardForm> {
        let mut q = vec![0.0; self.variables];
        objective.terms.iter().for_each(|&(index, factor)| q[index] += factor);
        let linear = [Cone::Zero(self.zero.len()), Cone::Nonnegative(self.nonnegative.len())];
        let cones = linear.into_iter().filter(|cone| cone.size() > 0).chain(self.cones).collect();
        let (mut starts, mut indices, mut values, mut b) = (vec![0], vec![], vec![], vec![]);
        for slack in self.zero.into_iter().chain(self.nonnegative).chain(self.entries) {
            let Affine { terms, constant } = slack.collected();
            indices.extend(terms.iter().map(|term| term.0 as u32));
            values.extend(terms.iter().map(|term| -term.1));
            starts.push(values.len());
            b.push(constant);
        }
        if !q.iter().chain(&values).chain(&b).all(|value| value.is_finite()) {
            return Err(ProblemError::Overflow.into());
        }
        let a = Matrix::sparse(self.variables, starts, indices, values)?;
        Ok(StandardForm { q, a, b, cones })
    }
}

/// The largest factor of a variable, or one if there is none.
fn magnitude(expression: &Affine) -> f64 {
    let top = largest(&expression.terms.iter().map(|term| term.1).collect::<Vec<_>>());
    if top.is_normal() { top } else { 1.0 }
}
