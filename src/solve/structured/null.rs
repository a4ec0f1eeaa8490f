//! The model that ignores the features: the unit of every gap, the answer past the top of the
//! radius path, and the point that a cold start leaves from.

use super::design::Design;
use crate::linalg::vector::{add_scaled, dot, total};
use crate::solve::{Dual, Order, Targets};

pub(crate) struct Null {
    pub loss: f64,
    /// One for each score.
    pub intercepts: Vec<f64>,
    /// For each score, the derivative of the mean loss in each row's score, negated.
    pub residuals: Vec<Vec<f64>>,
    /// For each score, the direction of steepest descent in (v, b).
    pub descents: Vec<Vec<f64>>,
    /// The rate at which the worst case grows with radius times slope.
    pub rate: f64,
    /// The mean curvature of the loss, or for a piecewise linear one, a stand-in of the right size.
    pub curvature: f64,
}

impl Null {
    pub(super) fn new(dual: &Dual, design: &Design) -> Self {
        let mut null = if dual.targets.is_multinomial() {
            Self::multinomial(dual)
        } else {
            Self::single(dual)
        };
        null.descents = null.residuals.iter().map(|residual| design.gradient(residual)).collect();
        null
    }

    pub fn single(dual: &Dual) -> Self {
        if dual.targets.classes.is_empty() {
            return Self::of_rows(dual, &dual.targets);
        }
        // The rows of a class are all alike.
        let merged = dual.targets.merged();
        let null = Self::of_rows(dual, &merged);
        let [low, high] =
            [0, 1].map(|k| null.residuals[0][k] / merged.masses[k].max(f64::MIN_POSITIVE));
        let rows = dual.targets.values.iter().zip(&dual.targets.masses);
        let residual = rows.map(|(&sign, mass)| mass * if sign < 0.0 { low } else { high });
        Self { residuals: vec![residual.collect()], ..null }
    }

    fn of_rows(dual: &Dual, targets: &Targets) -> Self {
        let shape = dual.loss.shape();
        let intercept = if dual.intercept { targets.best_constant(dual.loss) } else { 0.0 };
        let deficits = targets.deficits(vec![intercept; targets.values.len()]);
        let signs = targets.signs();
        let [values, mut slopes, curvatures] = dual.loss.plain_rows(&deficits);
        let pushes = |slopes: &[f64]| -> Vec<f64> {
            slopes
                .iter()
                .zip(&*signs)
                .zip(&targets.masses)
                .map(|((a, sign), mass)| a * sign * mass)
                .collect()
        };

        // Rows on a kink may take any slope across it: they take the one that holds the intercept.
        if let Some(kink) = shape.kink.filter(|kink| kink.from_tau == 0.0 && dual.intercept) {
            let on_kink: Vec<f64> =
                deficits.iter().map(|deficit| f64::from(deficit + kink.shift == 0.0)).collect();
            let (surplus, leverage): (f64, f64) =
                (pushes(&slopes).iter().sum(), pushes(&on_kink).iter().sum());
            if leverage != 0.0 {
                add_scaled(&mut slopes, -(surplus / leverage).clamp(0.0, 1.0), &on_kink);
            }
        }
        let residual = pushes(&slopes);
        let squares = total(slopes.iter().zip(&targets.masses).map(|(a, mass)| mass * a * a));
        let (loss, curvature) = (dot(&values, &targets.masses), dot(&curvatures, &targets.masses));
        Self {
            loss,
            intercepts: vec![intercept],
            residuals: vec![residual],
            descents: Vec::new(),
            rate: if dual.ball.order == Order::One { shape.steepness } else { squares.sqrt() },
            curvature: if curvature > 0.0 { curvature } else { squares / loss },
        }
    }

    fn multinomial(dual: &Dual) -> Self {
        let (targets, classes) = (&dual.targets, dual.targets.classes.len());
        let mut shares = vec![0.0; classes];
        targets
            .values
            .iter()
            .zip(&targets.masses)
            .for_each(|(&class, mass)| shares[class as usize] += mass);
        let guesses =
            if dual.intercept { shares.clone() } else { vec![(classes as f64).recip(); classes] };
        let residual = |class: usize| {
            let rows = targets.values.iter().zip(&targets.masses);
            rows.map(|(&own, mass)| mass * (f64::from(own == class as f64) - guesses[class]))
                .collect()
        };
        let logs: Vec<f64> = guesses.iter().map(|guess| guess.ln()).collect();
        Self {
            loss: -dot(&shares, &logs),
            intercepts: logs.iter().map(|log| log - logs[0]).collect(),
            residuals: (0..classes).map(residual).collect(),
            descents: Vec::new(),
            rate: 1.0,
            curvature: 0.25,
        }
    }
}
