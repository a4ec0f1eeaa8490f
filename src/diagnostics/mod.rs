//! The numbers behind the pictures of a model: how far its probabilities can be trusted, and how
//! its rows, boundary, cost and adversary look in two dimensions.
//!
//! ```
//! use wdro::diagnostics::Reliability;
//!
//! // Four forecasts of 75%, of which three came true.
//! let forecasts = [true, true, false, true].map(|happened| (0.75, happened, 1.0));
//! assert_eq!(Reliability::new(forecasts, 10).error(), 0.0);
//! ```

mod axes;
mod bins;
mod plane;
mod polygon;
mod reliability;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub use bins::{Bin, Proportion, histogram, rates_by_rank};
pub use plane::{Dot, Move, Plane};
pub use polygon::{Point, Window};
pub use reliability::Reliability;

use crate::error::Result;
use crate::learn::Sample;

/// Up to `count` of the rows that have weight, drawn at random and the same every time.
pub fn thin(sample: &Sample, count: usize) -> Result<Sample<'static>> {
    let rows: Vec<usize> = (0..sample.rows()).filter(|&row| sample.weight(row) > 0.0).collect();
    sample.select(&draw(&rows, count))
}

/// Up to `count` of `items`, in a random order that is the same every time. A stride would fall in
/// step with a file whose classes take turns.
pub fn draw<T: Copy>(items: &[T], count: usize) -> Vec<T> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let places = rand::seq::index::sample(&mut rng, items.len(), count.min(items.len()));
    places.into_iter().map(|place| items[place]).collect()
}

/// The largest of …, 0.5, 1, 2, 5, 10, … that is not above `value`, which is positive.
pub fn round_down(value: f64) -> f64 {
    let decade = 10f64.powf(value.log10().floor());
    let mut steps = [5.0, 2.0].into_iter().map(|step| step * decade);
    steps.find(|&step| step <= value).unwrap_or(decade)
}
