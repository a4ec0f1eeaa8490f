//! The slope of a score under each cost, as constraints.

use nalgebra::DMatrix;

use super::affine::Affine;
use super::builder::{Builder, Cone};
use crate::cost::{Factor, LocalMetric, Norm};
use crate::error::{Result, VaryingError};
use crate::linalg::Matrix;

/// The dual norm of `w` is at most `top`.
pub(super) fn slope_at_most(program: &mut Builder, norm: Norm, w: &[Affine], top: &Affine) {
    match norm {
        Norm::Quadratic(factor) => {
            let paid = components(program, factor, w).into_iter().filter(|part| part.0 > 0.0);
            program.length_at_most(paid.map(|(root, part)| part * root.recip()).collect(), top);
        }
        Norm::Lq(lq) => lp_at_most(program, lq.dual_exponent(), w, top),
    }
}

/// No move that is free changes the score w·x.
pub(super) fn ignore_free_moves(program: &mut Builder, factor: &Factor, w: &[Affine]) {
    let free = components(program, factor, w).into_iter().filter(|part| part.0 == 0.0);
    free.for_each(|(_, part)| program.vanishes(part));
}

/// The factor of a norm under which some moves may be free.
pub(super) fn singular(norm: Norm<'_>) -> Option<&Factor> {
    match norm {
        Norm::Quadratic(factor @ Factor::Diagonal(roots)) => {
            roots.0.contains(&0.0).then_some(factor)
        }
        Norm::Quadratic(factor @ Factor::Spectral(spectral)) => {
            let is_full = factor.dimension() == Some(spectral.axes.len());
            (spectral.roots.contains(&0.0) || (spectral.base == 0.0 && !is_full)).then_some(factor)
        }
        _ => None,
    }
}

/// The coordinates of `w` in the eigenspaces of a factor, each after its eigenvalue.
fn components(program: &mut Builder, factor: &Factor, w: &[Affine]) -> Vec<(f64, Affine)> {
    match factor {
        Factor::Identity => w.iter().map(|entry| (1.0, entry.clone())).collect(),
        Factor::Diagonal(roots) => roots.0.iter().copied().zip(w.to_vec()).collect(),
        Factor::Spectral(spectral) => {
            let (base, axes, roots) = (spectral.base, &spectral.axes, &spectral.roots);
            let project = |axis: &Vec<f64>| Affine::combination(axis.iter().copied().zip(w));
            let along: Vec<_> = axes.iter().map(|axis| program.abbreviate(project(axis))).collect();
            let across = (0..w.len()).filter(|_| axes.len() < w.len()).map(|j| {
                (base, &w[j] - Affine::combination(axes.iter().map(|axis| axis[j]).zip(&along)))
            });
            roots.iter().copied().zip(along.iter().cloned()).chain(across).collect()
        }
    }
}

/// ‖w‖ₚ ≤ `top`.
fn lp_at_most(program: &mut Builder, p: f64, w: &[Affine], top: &Affine) {
    let both_signs = |entry: &Affine| [entry.clone(), entry * -1.0];
    if p == f64::INFINITY {
        let entries = w.iter().flat_map(both_signs).chain([0.0.into()]);
        return entries.for_each(|entry| program.at_least(top, entry));
    }
    // Each entry takes a share of the top that is at least |wⱼ|ᵖ/topᵖ⁻¹.
    let share = |entry: &Affine| {
        if p == 1.0 {
            return program.maximum(both_signs(entry));
        }
        let share = program.variable();
        program.cone(Cone::Power(p.recip()), [share.clone(), top.clone(), entry.clone()]);
        share
    };
    let total: Affine = w.iter().map(share).sum();
    program.at_least(top, total);
}

/// A vector of length √(wᵀA⁻¹w), where A is the metric at a row of `x`.
pub(super) fn local_slope(
    metric: &dyn LocalMetric,
    x: &Matrix,
    row: usize,
    w: &[Affine],
) -> Result<Vec<Affine>> {
    let side = w.len();
    let matrix = metric.matrix(&x.select(&[row]).to_dense().into_iter().collect::<Vec<_>>());
    let inverse_root = (matrix.dim() == (side, side))
        .then(|| DMatrix::from_fn(side, side, |j, k| matrix[[j, k]]).cholesky())
        .flatten()
        .and_then(|factor| factor.l().solve_lower_triangular(&DMatrix::identity(side, side)))
        .ok_or(VaryingError::Matrix { row, side })?;
    let line = |j: usize| Affine::combination((0..=j).map(|k| inverse_root[(j, k)]).zip(w));
    Ok((0..side).map(line).collect())
}
