//! How often regions hold the truth, and how large they are.

use ndarray::AsArray;
use serde::Serialize;

use super::Regions;
use super::forecast::{check_targets, check_weights};
use crate::error::{Error, Result};
use crate::learn::flat;

/// How some regions fared on labelled rows.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
pub struct Coverage {
    /// The number of rows, or their total weight.
    pub rows: f64,
    /// The share of rows whose region holds their target.
    pub coverage: f64,
    /// The mean width or number of classes; infinite if an interval is unbounded.
    pub mean_size: f64,
    /// The share of rows whose region is empty.
    pub empty: f64,
    /// The same for the rows of each class that occurs, in rising order. None for a regression.
    pub by_class: Vec<(f64, Coverage)>,
}

impl Regions {
    /// Scores the regions against the rows' targets, each row counting as its weight.
    pub fn coverage<'a>(
        &self,
        y: impl AsArray<'a, f64>,
        weights: Option<&[f64]>,
    ) -> Result<Coverage> {
        let y = flat(y);
        check_targets(self.rows(), &y)?;
        check_weights("weights", y.len(), weights)?;
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let mut rows: Vec<usize> = (0..y.len()).filter(|&row| weight(row) > 0.0).collect();
        if rows.is_empty() {
            return Err(if y.is_empty() { Error::NoRows } else { Error::ZeroWeights });
        }
        let score = |rows: &[usize]| {
            let total: f64 = rows.iter().map(|&row| weight(row)).sum();
            let mean = |of: &dyn Fn(usize) -> f64| {
                rows.iter().map(|&row| weight(row) * of(row)).sum::<f64>() / total
            };
            Coverage {
                rows: total,
                coverage: mean(&|row| self.contains(row, y[row]).into()),
                mean_size: mean(&|row| self.size(row)),
                empty: mean(&|row| self.is_empty_at(row).into()),
                by_class: Vec::new(),
            }
        };
        let mut overall = score(&rows);
        if let Self::Sets(_) = self {
            rows.sort_by(|&a, &b| y[a].total_cmp(&y[b]));
            let classes = rows.chunk_by(|&a, &b| y[a] == y[b]);
            overall.by_class = classes.map(|rows| (y[rows[0]] + 0.0, score(rows))).collect();
        }
        Ok(overall)
    }

    fn is_empty_at(&self, row: usize) -> bool {
        match self {
            Self::Intervals(intervals) => intervals[row].is_empty(),
            Self::Sets(sets) => sets.classes(row).next().is_none(),
        }
    }
}
