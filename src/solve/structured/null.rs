//! The model that ignores the features: the unit of every gap, the answer past the top of the
//! radius path, and the point that a cold start leaves from.

use super::design::Design;
use crate::linalg::vector::dot;
use crate::solve::{Dual, Order};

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
        let (targets, shape) = (&dual.targets, dual.loss.shape());
        let intercept = if dual.intercept { targets.best_constant(dual.loss) } else { 0.0 };
        let deficits = targets.deficits(vec![intercept; targets.values.len()]);
        let signs = targets.signs();
        let [values, mut slopes, curvatures] = if shape.classifies {
            // The rows of a class are all alike.
            let by_sign = |pair: Vec<f64>| {
                let (low, high) = (pair[0], pair[1]);
                signs.iter().map(|&sign| if sign < 0.0 { low } else { high }).collect()
            };
            dual.loss.plain_rows(&[intercept, -intercept]).map(by_sign)
        } else {
            dual.loss.plain_rows(&deficits)
        };
        let pushes = |slopes: &[f64]| -> Vec<f64> {
            slopes
                .iter()
                .zip(&signs)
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
                crate::linalg::vector::add_scaled(
                    &mut slopes,
                    -(surplus / leverage).clamp(0.0, 1.0),
                    &on_kink,
                );
            }
        }
        let residual = pushes(&slopes);
        let squares: f64 = dot(
            &residual,
            &slopes.iter().zip(&signs).map(|(a, sign)| a * sign).collect::<Vec<_>>(),
        );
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
