//! What both objectives read, and how their certificates measure a gradient.

use super::design::Design;
use super::frame::Frame;
use super::null::Null;
use crate::linalg::vector::{norm, total};
use crate::solve::Dual;
use crate::solve::witness::{self, Atoms, Pull};

/// One fit's view of the problem.
pub(super) struct Context<'a> {
    pub dual: &'a Dual<'a>,
    pub frame: &'a Frame,
    pub null: &'a Null,
    /// About the weight that the norm has in the objective.
    norm_weight: f64,
    /// At radius zero, the length below which a gradient counts as none.
    negligible: f64,
}

impl<'a> Context<'a> {
    pub fn new(dual: &'a Dual, frame: &'a Frame, null: &'a Null, top_radius: f64) -> Self {
        // Coefficients that belong at zero are off by the rounding, which must not show in the loss.
        let floor =
            if frame.exponent == 1.0 || dual.ball.radius == 0.0 { 0.05 * top_radius } else { 0.0 };
        let negligible = if dual.ball.radius == 0.0 { 1e-10 * null.rate * top_radius } else { 0.0 };
        Self { dual, frame, null, norm_weight: null.rate * dual.ball.radius.max(floor), negligible }
    }

    pub fn working(&self) -> Design<'_> {
        self.frame.working(self.dual.sample.x())
    }

    /// The rounding of the norm that moves the objective by about `width`.
    pub fn norm_width(&self, width: f64) -> f64 {
        width / self.norm_weight.max(1e-150)
    }

    /// The length of a gradient in v, in the norm of moves.
    pub fn length(&self, gradient: &[f64]) -> f64 {
        norm(&gradient[..self.frame.reach.len()], (1.0 - self.frame.exponent.recip()).recip())
    }

    /// The gradient in v of Σ uᵢ·scoreᵢ, shrunk by what rounding alone could account for, and the
    /// most that this could be worth at `unknowns`. At radius zero no bound exists without it.
    /// The scores at `unknowns` come from the same pass.
    pub fn gradient(&self, u: &[f64], unknowns: &[f64]) -> (Vec<f64>, f64, Vec<f64>) {
        let full = self.frame.full(self.dual.sample.x());
        let (noise, w) = (16.0 * f64::EPSILON * norm(u, 1.0), full.map(unknowns.to_vec()));
        let (mut gradient, scores) = full.x.transposed_product_beside(u, |first, scores| {
            full.x.block_product(first, &w, scores);
            scores.iter_mut().for_each(|score| *score += w[full.columns()]);
        });
        let mut doubt = 0.0;
        for ((entry, reach), w) in gradient.iter_mut().zip(&self.frame.reach).zip(&w) {
            let excused = entry.clamp(-noise * reach, noise * reach);
            *entry -= excused;
            doubt += (excused * w).abs();
        }
        let mut gradient = full.map(gradient);
        if self.length(&gradient) < self.negligible {
            doubt += total(gradient.iter().zip(unknowns).map(|(entry, v)| (entry * v).abs()));
            gradient.fill(0.0);
        }
        (gradient, doubt, scores)
    }

    /// The lower bound that `atoms` prove, and the scores at `unknowns`.
    pub fn lower_bound(&self, atoms: Vec<Atoms>, unknowns: &[f64]) -> (f64, Vec<f64>) {
        let mut scores = Vec::new();
        let lower =
            witness::lower_bound(self.dual, atoms, unknowns[self.frame.reach.len()], |net| {
                let (gradient, doubt, fresh) = self.gradient(net, unknowns);
                scores = fresh;
                Pull { length: self.length(&gradient), doubt }
            });
        (lower, scores)
    }
}
