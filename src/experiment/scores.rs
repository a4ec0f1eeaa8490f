//! What each method scored on each split, and the summaries that the table shows.

use super::Method;

/// The training loss, test loss and accuracy of one fit.
pub(super) type Score = [f64; 3];

/// A mean over the splits, with the standard deviation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The standard deviation, with divisor n − 1: NaN for one split.
    pub deviation: f64,
}

/// One method on one data set.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cell {
    /// The log-loss on the training rows, with no adversary.
    pub train_loss: Spread,
    /// The log-loss on the test rows.
    pub test_loss: Spread,
    /// The share of the test rows whose class is predicted.
    pub accuracy: Spread,
}

/// The results of an experiment on one data set.
#[derive(Debug, Clone, PartialEq)]
pub struct Scores {
    pub(super) methods: Vec<Method>,
    /// For each split, a score for each method.
    pub(super) splits: Vec<Vec<Score>>,
}

impl Scores {
    /// Each method with its results, in the table's order.
    pub fn cells(&self) -> impl Iterator<Item = (Method, Cell)> {
        let cell = |k: usize| self.summarise(|split, figure| split[k][figure]);
        self.methods.iter().enumerate().map(move |(k, &method)| (method, cell(k)))
    }

    /// `method` minus `other`, split by split, if both were run.
    pub fn difference(&self, method: Method, other: Method) -> Option<Cell> {
        let place = |wanted| self.methods.iter().position(|&method| method == wanted);
        let (a, b) = (place(method)?, place(other)?);
        Some(self.summarise(|split, figure| split[a][figure] - split[b][figure]))
    }

    /// The standard error of one of these means. It is the doubt that the choice of splits
    /// leaves about these rows, and says nothing about other rows from the same source.
    pub fn standard_error(&self, spread: Spread) -> f64 {
        spread.deviation / (self.splits.len() as f64).sqrt()
    }

    fn summarise(&self, value: impl Fn(&[Score], usize) -> f64) -> Cell {
        let count = self.splits.len() as f64;
        let [train_loss, test_loss, accuracy] = [0, 1, 2].map(|figure| {
            let values = self.splits.iter().map(|split| value(split, figure));
            let mean = values.clone().sum::<f64>() / count;
            let squares: f64 = values.map(|value| (value - mean).powi(2)).sum();
            Spread { mean, deviation: (squares / (count - 1.0)).sqrt() }
        });
        Cell { train_loss, test_loss, accuracy }
    }
}
