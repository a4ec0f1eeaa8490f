//! Where a fit starts when no earlier fit is at hand.

use super::{Context, Structured, is_informed};
use crate::linalg::vector::{add_scaled, dot, scale, sum, total};
use crate::solve::newton::Goal;
use crate::solve::{Dual, Settings, Solution};

impl Structured {
    /// A start for many rows: the optimum of a few of them, along with its Hessian.
    pub(super) fn rehearse(&mut self, dual: &Dual, goal: Goal) -> Option<Solution> {
        let count = dual.sample.rows();
        let few = (25 * (dual.sample.x().columns() + 1)).max(count / 16).max(500);
        if 8 * few > count || dual.ball.radius > 0.5 * self.top_radius {
            return None;
        }
        // Outliers and rows of a rare class matter most, so they are the likeliest to be taken.
        let mut pulls = vec![0.0; count];
        for residual in &self.null.residuals {
            pulls.iter_mut().zip(residual).for_each(|(pull, residual)| *pull += residual.abs());
        }
        let masses = &dual.targets.masses;
        let floor = 0.2 * sum(&pulls);
        add_scaled(&mut pulls, floor, masses);
        let thinned = self.frame.full(dual.sample.x()).thin(&pulls, few);
        let rows: Vec<usize> = (0..count).filter(|&row| thinned[row] > 0.0).collect();
        let weights: Vec<f64> = rows.iter().map(|&i| masses[i] * thinned[i] / pulls[i]).collect();
        let sample = dual.sample.select(&rows).and_then(|part| part.weighted(&weights)).ok()?;
        // Fewer rows separate sooner, and need a larger radius to stay as near.
        let radius = dual.ball.radius.max(0.1 * self.top_radius / (few as f64).sqrt());
        let part = Dual::new(sample, dual.loss, dual.ball.with_radius(radius));
        let part = part.ok()?.intercept(dual.intercept);
        if part.targets.classes != dual.targets.classes {
            return None;
        }
        let mut rehearsal = Self::in_frame(&part, self.frame.select(&rows)).ok()?;
        let settings = Settings { tolerance: 1e-4, sketch: true, ..goal.settings.clone() };
        let solution = rehearsal.solve(&part, &settings, None).ok().filter(is_informed)?;
        self.system = rehearsal.system.handed_on();
        Some(solution)
    }

    /// A point below the null model along its steepest descent, and the scores there.
    pub(super) fn steepest_step(&self, context: &Context) -> (Vec<f64>, Option<Vec<f64>>) {
        let (dual, null, design) = (context.dual, &self.null, context.working());
        let (masses, columns) = (&dual.targets.masses, design.columns());
        let reduced = columns < dual.sample.x().columns();
        let mut origin =
            if reduced { design.gradient(&null.residuals[0]) } else { null.descents[0].clone() };
        origin[columns] = 0.0;
        let mut scores = design.scores(&origin);
        let mean = if dual.intercept { dot(&scores, masses) } else { 0.0 };
        scores.iter_mut().for_each(|score| *score -= mean);
        let variance = total(scores.iter().zip(masses).map(|(score, mass)| mass * score * score));
        let worthwhile = (1.0 - dual.ball.radius / self.top_radius).max(0.0);
        let length = worthwhile * dot(&origin, &origin)
            / (null.curvature * (variance + 1e-12 * mean * mean)).max(f64::MIN_POSITIVE);
        scale(&mut origin, length);
        origin[columns] = null.intercepts[0] - length * mean;
        scores.iter_mut().for_each(|score| *score = null.intercepts[0] + length * *score);
        (origin, Some(scores))
    }
}
