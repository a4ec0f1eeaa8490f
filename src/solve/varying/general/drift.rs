//! The curvature that the dual gains because destinations drift as the model changes.
//!
//! At a peak with loss slope a and curvature k, let G be the inverse of λ times the cost's
//! Hessian, D = dw − w·dλ/λ, and δ the change in the deficit if the peak stayed. By the implicit
//! function theorem the second derivative of its height is
//!
//! ```text
//! a²·DᵀGD + k/(1 − k·wᵀGw)·(δ + a·wᵀGD)²,
//! ```
//!
//! of which a fixed destination shows only kδ².

use ndarray::Array2;

use super::peaks::{Destination, reward};
use super::terrain::Terrain;
use crate::linalg::parallel;
use crate::linalg::vector::{add_scaled, dot, scale};
use crate::solve::varying::curvature::{Definite, Squares, add_perspective, product};

/// A destination with less than this share of the mean weight makes do with a diagonal Hessian.
const SLIGHT: f64 = 0.02;

/// The drift's Hessian in (w, b, λ). It also refreshes the stiffness of each destination.
pub(super) fn drift(
    terrain: &Terrain,
    unknowns: &[f64],
    rows: &mut [Vec<Destination>],
) -> Array2<f64> {
    let (table, width) = (terrain.table, terrain.table.width);
    let (weights, multiplier) = (&unknowns[..width], unknowns[width + 1]);
    let response = |index: usize, to: &Destination| {
        let row = table.rows[index].flipped(to.flipped);
        (row, reward(table.dual.loss, table.deficit(&row, &to.point, unknowns)))
    };
    let weight = |index: usize, to: &Destination| {
        let (row, at) = response(index, to);
        row.mass * to.share * at.slope * at.slope
    };
    let all =
        rows.iter().enumerate().flat_map(|(index, row)| row.iter().map(move |to| (index, to)));
    let mean = all.map(|(index, to)| weight(index, to)).sum::<f64>() / rows.len() as f64;

    let step = parallel::part_rows(rows.len(), rows.len() * width.pow(3), width * width);
    let parts = parallel::map(rows.chunks_mut(step).enumerate(), |(part, rows)| {
        let (mut sum, mut moving, mut fixed) =
            (vec![0.0; width * width], Squares::default(), Squares::default());
        for (index, row) in (part * step..).zip(rows) {
            for to in row {
                let ((row, at), weight) = (response(index, to), weight(index, to));
                let exact = (weight >= SLIGHT * mean).then(|| terrain.hessian(&row, &to.point));
                let mut uphill = match exact
                    .and_then(|exact| Some((Definite::new(&exact, width)?.inverse(), exact)))
                {
                    Some((inverse, exact)) => {
                        to.stiffness = exact.into_iter().step_by(width + 1).collect();
                        add_scaled(&mut sum, weight, &inverse);
                        product(&inverse, weights)
                    }
                    None => {
                        let diagonal = sum.iter_mut().step_by(width + 1).zip(&to.stiffness);
                        diagonal.for_each(|(entry, k)| *entry += weight / k);
                        weights.iter().zip(&to.stiffness).map(|(w, k)| w / k).collect()
                    }
                };
                scale(&mut uphill, multiplier.recip());
                let (reach, mut line) = (dot(&uphill, weights), table.line(&to.point));
                let curvature = row.mass * to.share * at.curvature;
                uphill.extend([0.0, -reach / multiplier]);
                if to.far {
                    // It turns with the model, but keeps its length.
                    fixed.push(if reach > 0.0 { weight / reach } else { 0.0 }, &uphill);
                    continue;
                }
                fixed.push(curvature, &line);
                add_scaled(&mut line, -row.sign * at.slope, &uphill);
                // Past a fold the formula fails, so stop short of it.
                let kept = (1.0 - at.curvature * reach).max(0.02);
                moving.push(curvature / kept, &line);
            }
        }
        let mut hessian = moving.sum(width + 2) - fixed.sum(width + 2);
        add_perspective(&mut hessian, &sum, unknowns);
        hessian
    });
    parts.into_iter().fold(Array2::zeros((width + 2, width + 2)), |total, part| total + part)
}
