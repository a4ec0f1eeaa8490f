//! What conformal prediction returns: an interval or a set of classes for each row.

use std::fmt;

use ndarray::{Array2, ArrayView2};

use crate::learn::class_index;

/// The targets that each row may have.
#[derive(Debug, Clone, PartialEq)]
pub enum Regions {
    /// For a regression.
    Intervals(Vec<Interval>),
    /// For a classification.
    Sets(Sets),
}

impl Regions {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self {
            Self::Intervals(intervals) => intervals.len(),
            Self::Sets(sets) => sets.members.nrows(),
        }
    }

    /// Whether the region of `row` holds `target`. It panics if there is no such row.
    pub fn contains(&self, row: usize, target: f64) -> bool {
        match self {
            Self::Intervals(intervals) => intervals[row].contains(target),
            Self::Sets(sets) => {
                class_index(&sets.labels, target).is_some_and(|class| sets.members[[row, class]])
            }
        }
    }

    /// The width of the interval of `row`, or the number of its classes. It panics if there is
    /// no such row.
    pub fn size(&self, row: usize) -> f64 {
        match self {
            Self::Intervals(intervals) => intervals[row].width(),
            Self::Sets(sets) => sets.classes(row).count() as f64,
        }
    }
}

/// A closed interval, which may be empty or unbounded. Its lower end is never above its upper.
#[derive(Debug, Clone, Copy)]
pub struct Interval {
    lower: f64,
    upper: f64,
}

impl Interval {
    /// No number.
    pub const EMPTY: Self = Self { lower: f64::NAN, upper: f64::NAN };
    /// Every number.
    pub const EVERYTHING: Self = Self { lower: f64::NEG_INFINITY, upper: f64::INFINITY };

    /// The numbers from `lower` to `upper`, which are none if the two cross.
    #[inline]
    pub fn new(lower: f64, upper: f64) -> Self {
        if lower <= upper { Self { lower, upper } } else { Self::EMPTY }
    }

    /// The numbers within `reach` of a finite `centre`. The reach is not negative.
    #[inline]
    pub(super) fn around(centre: f64, reach: f64) -> Self {
        Self { lower: centre - reach, upper: centre + reach }
    }

    /// The two ends, which may be infinite, unless it is empty.
    pub fn bounds(self) -> Option<(f64, f64)> {
        (!self.is_empty()).then_some((self.lower, self.upper))
    }

    /// Whether it holds no number.
    pub fn is_empty(self) -> bool {
        self.lower.is_nan()
    }

    /// Whether it holds `target`.
    pub fn contains(self, target: f64) -> bool {
        self.lower <= target && target <= self.upper
    }

    /// Its length: zero if it is empty, and infinite if it is unbounded.
    pub fn width(self) -> f64 {
        (self.upper - self.lower).max(0.0)
    }
}

impl PartialEq for Interval {
    fn eq(&self, other: &Self) -> bool {
        self.bounds() == other.bounds()
    }
}

impl From<Interval> for [f64; 2] {
    /// The two ends, which are NaN if it is empty. A whole vector converts at no cost.
    #[inline]
    fn from(interval: Interval) -> Self {
        [interval.lower, interval.upper]
    }
}

impl fmt::Display for Interval {
    /// A precision applies to both ends.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.bounds(), f.precision()) {
            (None, _) => f.write_str("empty"),
            (Some((lower, upper)), None) => write!(f, "[{lower}, {upper}]"),
            (Some((lower, upper)), Some(n)) => write!(f, "[{lower:.n$}, {upper:.n$}]"),
        }
    }
}

/// A set of classes for each row.
#[derive(Debug, Clone, PartialEq)]
pub struct Sets {
    labels: Vec<f64>,
    members: Array2<bool>,
}

impl Sets {
    /// Sets from one flag for each class, row after row.
    pub(super) fn new(labels: &[f64], members: Vec<bool>) -> Self {
        let shape = (members.len() / labels.len().max(1), labels.len());
        let members = Array2::from_shape_vec(shape, members).unwrap_or_default();
        Self { labels: labels.to_vec(), members }
    }

    /// All the classes, in rising order.
    pub fn labels(&self) -> &[f64] {
        &self.labels
    }

    /// For each row and each of [`Self::labels`], whether the class is in the set.
    pub fn members(&self) -> ArrayView2<'_, bool> {
        self.members.view()
    }

    /// [`Self::members`], without a copy.
    pub fn into_members(self) -> Array2<bool> {
        self.members
    }

    /// The classes in the set of `row`. It panics if there is no such row.
    pub fn classes(&self, row: usize) -> impl Iterator<Item = f64> {
        let flags = self.labels.iter().zip(self.members.row(row));
        flags.filter_map(|(&label, &member)| member.then_some(label))
    }
}
