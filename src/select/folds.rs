//! Seeded folds that depend on the rows alone, and not on how they are listed.

use std::collections::HashMap;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::error::{PipelineError, Result};
use crate::learn::{Distinct, Sample};

/// With fewer distinct rows than this, a sample that repeats them is taken for a table of counts.
const FEW_DISTINCT: usize = 16;

/// What every fold should have its fair share of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strata {
    /// Each class. The only row of a class is never held out, so every fit sees every class.
    Classes,
    /// Low and high targets.
    Targets,
    /// Nothing: the folds are a plain random partition.
    None,
}

/// A division of a sample into folds.
///
/// Equal rows are merged and the rest sorted first, so neither their order nor repeating a row
/// instead of weighting it changes a bit of any fold. Copies of a row stay together, lest a fit be
/// scored on a row that it has seen. Tables of counts are the exception: where the same features
/// occur with several targets, or hardly any rows are distinct, copies are separate draws and
/// are spread over the folds.
///
/// ```
/// use ndarray::array;
/// use wdro::Sample;
/// use wdro::select::{Folds, Strata};
///
/// let (x, y) = (array![[1.0], [2.0], [3.0], [4.0]], [0.0, 0.0, 1.0, 1.0]);
/// let sample = Sample::new(&x, &y)?;
/// let folds = Folds::new(&sample, 2, Strata::Classes, 0)?;
/// assert_eq!(folds.held_out(&sample, 0)?.classes(), [0.0, 1.0]);
/// # Ok::<(), wdro::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Folds {
    distinct: Distinct,
    seats: Vec<Seat>,
    count: usize,
    draws: f64,
    size: usize,
}

/// The folds that hold out one distinct row: `pieces` of them in a cycle, from `first` on.
#[derive(Debug, Clone, Copy, Default)]
struct Seat {
    first: u32,
    pieces: u32,
}

impl Folds {
    /// `count` folds, or as many as there are rows to hold out.
    pub fn new(sample: &Sample, count: usize, strata: Strata, seed: u64) -> Result<Self> {
        Self::deal(Distinct::new(sample)?, sample, count, strata, seed)
    }

    /// [`Self::new`] for a sample whose distinct rows are known.
    pub(crate) fn deal(
        distinct: Distinct,
        sample: &Sample,
        count: usize,
        strata: Strata,
        seed: u64,
    ) -> Result<Self> {
        if count < 2 {
            return Err(PipelineError::FoldCount(count).into());
        }
        let size = distinct.rows.len();
        let count = count.min(size.max(FEW_DISTINCT));
        let target = |i: usize| sample.y()[distinct.rows[i]] + 0.0;
        let strata_rows = deal_order(size, target, count, strata, seed);

        let (mut seats, mut dealt, mut lone) = (vec![Seat::default(); size], 0, None);
        let mut draws = 0;
        for stratum in &strata_rows {
            for &i in stratum {
                let alone = stratum.len() == 1;
                let counted = distinct.contested[i] || size < FEW_DISTINCT || alone;
                let copies = if counted { (distinct.weights[i] as u32).max(1) } else { 1 };
                let pieces = count.min(copies as usize);
                if alone && pieces == 1 {
                    lone = Some(target(i));
                } else {
                    seats[i] = Seat { first: (dealt % count) as u32, pieces: pieces as u32 };
                    dealt += pieces;
                    draws += u64::from(copies);
                }
            }
        }
        let stored = |&row: &usize| sample.x().row(row).entries().size_hint().0 + 4;
        let size = distinct.rows.iter().map(stored).sum::<usize>() + 4 * sample.x().columns();
        match lone {
            _ if dealt >= 2 => {
                Ok(Self { distinct, seats, count: count.min(dealt), draws: draws as f64, size })
            }
            Some(label) if strata == Strata::Classes => {
                Err(PipelineError::LoneClass { label }.into())
            }
            _ => Err(PipelineError::TooFewRows.into()),
        }
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.count
    }

    /// A copy of the rows outside `fold`. `sample` is the one that was divided.
    pub fn training(&self, sample: &Sample, fold: usize) -> Result<Sample<'static>> {
        self.check(sample)?;
        self.distinct.gather(sample, |i| self.training_weight(i, fold))
    }

    /// A copy of the rows in `fold`, with equal rows merged into one of greater weight.
    pub fn held_out(&self, sample: &Sample, fold: usize) -> Result<Sample<'static>> {
        self.check(sample)?;
        self.distinct.gather(sample, |i| self.held_weight(i, fold))
    }

    /// The sample's distinct rows.
    pub(crate) fn distinct(&self) -> &Distinct {
        &self.distinct
    }

    /// How many independent rows are held out in all.
    pub(super) fn draws(&self) -> f64 {
        self.draws
    }

    /// About how many numbers the rows and the fit of one fold take.
    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// Whether [`Self::training`] holds this row of the sample.
    pub(crate) fn trains_on(&self, fold: usize, row: usize) -> bool {
        self.distinct.places[row].is_some_and(|i| self.training_weight(i as usize, fold) > 0.0)
    }

    fn held_weight(&self, i: usize, fold: usize) -> f64 {
        let Seat { first, pieces } = self.seats[i];
        let first = first as usize;
        let steps = if fold < first { fold + self.count - first } else { fold - first };
        if steps < pieces as usize { self.distinct.weights[i] / f64::from(pieces) } else { 0.0 }
    }

    fn training_weight(&self, i: usize, fold: usize) -> f64 {
        self.distinct.weights[i] - self.held_weight(i, fold)
    }

    fn check(&self, sample: &Sample) -> Result<()> {
        let (expected, found) = (self.distinct.places.len(), sample.rows());
        if found == expected {
            return Ok(());
        }
        Err(PipelineError::OtherSample { expected, found }.into())
    }
}

/// The distinct rows of each stratum, in the order in which they are dealt to the folds.
fn deal_order(
    size: usize,
    target: impl Fn(usize) -> f64,
    folds: usize,
    strata: Strata,
    seed: u64,
) -> Vec<Vec<usize>> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut order: Vec<usize> = (0..size).collect();
    order.shuffle(&mut rng);
    match strata {
        Strata::None => vec![order],
        Strata::Targets => {
            order.sort_by(|&a, &b| target(a).total_cmp(&target(b)));
            order.chunks_mut(folds).for_each(|round| round.shuffle(&mut rng));
            vec![order]
        }
        // Classes come as they first appear, so that renaming them changes nothing.
        Strata::Classes => {
            let (mut known, mut classes) = (HashMap::new(), Vec::<Vec<usize>>::new());
            for i in order {
                let class = *known.entry(target(i).to_bits()).or_insert(classes.len());
                if class == classes.len() {
                    classes.push(Vec::new());
                }
                classes[class].push(i);
            }
            classes
        }
    }
}
