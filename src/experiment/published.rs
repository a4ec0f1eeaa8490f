//! The figures of the paper's Table 1.

use super::{Benchmark, Cell, Method, Spread};

/// Training loss, test loss and accuracy, each a line with the mean and the ± of the six sets.
type Figures = [[(f64, f64); 6]; 3];

#[rustfmt::skip]
const LR: Figures = [
    [(0.0, 0.0), (0.008, 0.003), (0.026, 0.008), (0.213, 0.153), (0.0, 0.0), (0.0, 0.0)],
    [(8.75, 4.75), (2.8, 1.44), (35.5, 12.8), (17.8, 6.77), (18.2, 10.0), (14.5, 9.04)],
    [(0.762, 0.061), (0.926, 0.048), (0.701, 0.04), (0.668, 0.042), (0.678, 0.059), (0.789, 0.035)],
];

#[rustfmt::skip]
const LRL1: Figures = [
    [(0.185, 0.123), (0.08, 0.03), (0.614, 0.038), (0.548, 0.087), (0.401, 0.167), (0.47, 0.04)],
    [(0.428, 0.338), (0.34, 0.228), (0.755, 0.019), (0.61, 0.05), (0.91, 0.131), (0.588, 0.14)],
    [(0.929, 0.023), (0.93, 0.042), (0.646, 0.036), (0.665, 0.045), (0.717, 0.041), (0.811, 0.034)],
];

#[rustfmt::skip]
const DRO_L: Figures = [
    [(0.022, 0.019), (0.197, 0.112), (0.402, 0.039), (0.469, 0.064), (0.294, 0.046), (0.166, 0.031)],
    [(0.126, 0.034), (0.275, 0.093), (0.557, 0.023), (0.571, 0.043), (0.613, 0.053), (0.333, 0.018)],
    [(0.954, 0.015), (0.919, 0.05), (0.733, 0.026), (0.727, 0.039), (0.714, 0.032), (0.887, 0.011)],
];

#[rustfmt::skip]
const DRO_NL: Figures = [
    [(0.032, 0.015), (0.113, 0.035), (0.339, 0.044), (0.381, 0.084), (0.287, 0.049), (0.195, 0.034)],
    [(0.119, 0.044), (0.194, 0.067), (0.554, 0.032), (0.576, 0.049), (0.607, 0.06), (0.332, 0.015)],
    [(0.955, 0.016), (0.931, 0.036), (0.736, 0.027), (0.73, 0.043), (0.716, 0.054), (0.889, 0.009)],
];

impl Benchmark {
    /// The paper's figures, if it has this method.
    pub fn published(self, method: Method) -> Option<Cell> {
        let figures = match method {
            Method::Unpenalised => LR,
            Method::Lasso => LRL1,
            Method::Learned => DRO_L,
            Method::Quadratic => DRO_NL,
            _ => return None,
        };
        let [train_loss, test_loss, accuracy] = figures.map(|line| {
            let (mean, deviation) = line[self as usize];
            Spread { mean, deviation }
        });
        Some(Cell { train_loss, test_loss, accuracy })
    }

    /// The lowest test loss and the highest accuracy of any method in the paper.
    pub fn best_published(self) -> (f64, f64) {
        let cells = Method::ALL.into_iter().filter_map(|method| self.published(method));
        cells.fold((f64::INFINITY, 0.0), |(loss, accuracy), cell| {
            (cell.test_loss.mean.min(loss), cell.accuracy.mean.max(accuracy))
        })
    }
}
