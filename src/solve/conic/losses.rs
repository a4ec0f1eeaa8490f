//! The worst-case loss of one row, as constraints.

use super::affine::Affine;
use super::builder::Builder;
use super::cuts::Cut;

/// What the supremum of a row with a single score depends on.
#[derive(Debug, Clone)]
pub(super) struct RowTerms {
    pub deficit: Affine,
    /// Zero at order 1.
    pub tau: Affine,
    /// λκᵖ, if the label may flip.
    pub flip_charge: Option<Affine>,
}

impl RowTerms {
    /// The deficit, and the charge for having it, with the label flipped or not.
    pub fn side(&self, flipped: bool) -> Option<(Affine, Affine)> {
        match flipped {
            false => Some((self.deficit.clone(), 0.0.into())),
            true => Some((&self.deficit * -1.0, self.flip_charge.clone()?)),
        }
    }

    /// max(0, `shift` + e + τ) on the better side.
    fn ramps(&self, shift: f64) -> impl Iterator<Item = Affine> {
        let sides = [false, true].into_iter().filter_map(|flipped| self.side(flipped));
        sides.map(move |(deficit, charge)| deficit + &self.tau + shift - charge)
    }
}

pub(super) fn hinge(program: &mut Builder, row: &RowTerms) -> Affine {
    program.maximum(row.ramps(1.0).chain([0.0.into()]))
}

pub(super) fn quantile(program: &mut Builder, row: &RowTerms, level: f64) -> Affine {
    program.maximum([&row.deficit * level, &row.deficit * (level - 1.0)])
}

/// e²/(1 − 4τ).
pub(super) fn squared(program: &mut Builder, row: &RowTerms) -> Affine {
    let loss = program.variable();
    program.square_at_most(vec![row.deficit.clone()], &loss, &(&row.tau * -1.0 + 0.25));
    loss
}

/// The logistic loss where moves are priced apart from it. A flip adds −e to it.
pub(super) fn logistic(program: &mut Builder, row: &RowTerms) -> Affine {
    let loss = program.variable();
    program.log_sum_exp_at_most(&[0.0.into(), row.deficit.clone()], &loss);
    match row.side(true) {
        Some((gain, charge)) => loss + program.maximum([0.0.into(), gain - charge]),
        None => loss,
    }
}

/// The logistic loss at order 2, against the moves in `cuts` alone. The ramps are its asymptotes.
pub(super) fn logistic_with_cuts(program: &mut Builder, row: &RowTerms, cuts: &[Cut]) -> Affine {
    let loss = program.maximum(row.ramps(0.0));
    for &Cut { flipped, slope } in cuts {
        if let Some((deficit, charge)) = row.side(flipped) {
            let exponents = [0.0.into(), deficit + &row.tau * (2.0 * slope)];
            program.log_sum_exp_at_most(&exponents, &(&row.tau * (slope * slope) + charge + &loss));
        }
    }
    loss
}

/// The cross-entropy of a score for each class.
pub(super) fn multinomial(program: &mut Builder, scores: &[Affine], own: usize) -> Affine {
    let loss = program.variable();
    let leads: Vec<Affine> = scores.iter().map(|score| score - &scores[own]).collect();
    program.log_sum_exp_at_most(&leads, &loss);
    loss
}
