//! Recognising a model's training rows without keeping them. Calibrating on them voids the
//! guarantee, because a model fits them better than it will fit any others.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::error::{ConformalError, Result};
use crate::learn::Sample;
use crate::linalg::simd::dispatch;
use crate::linalg::{Row, parallel};

const BITS_PER_ROW: usize = 8;
const PROBES: u64 = 4;
/// The share of fresh rows that the filter takes for training rows, rounded up.
const FALSE_MATCHES: f64 = 0.05;

/// A Bloom filter of a sample, at one byte for each distinct row, to be saved with a model.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "Filter", into = "Filter")]
pub struct Fingerprint {
    hashes: Vec<u64>,
    /// Made when it is first needed, since that takes a good part of the time of a fit.
    filter: OnceLock<Filter>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Filter {
    /// Four bits to a hexadecimal digit.
    filter: String,
    /// The share of rows that occur once: by Good and Turing, the chance that a fresh row is new.
    novelty: f64,
}

impl Filter {
    fn new(mut rows: Vec<u64>) -> Self {
        rows.sort_unstable();
        let distinct = || rows.chunk_by(|a, b| a == b);
        let mut nibbles = vec![0; distinct().count().max(8) * BITS_PER_ROW / 4];
        for copies in distinct() {
            probes(copies[0], nibbles.len()).for_each(|(at, bit)| nibbles[at] |= bit);
        }
        let filter = nibbles.into_iter().filter_map(|bits| char::from_digit(bits, 16)).collect();
        // Weights may be importances rather than counts, so they do not enter here.
        let once = distinct().filter(|copies| copies.len() == 1).count();
        Self { filter, novelty: once as f64 / rows.len() as f64 }
    }
}

impl From<Filter> for Fingerprint {
    fn from(filter: Filter) -> Self {
        Self { hashes: Vec::new(), filter: filter.into() }
    }
}

impl From<Fingerprint> for Filter {
    fn from(Fingerprint { hashes, filter }: Fingerprint) -> Self {
        filter.into_inner().unwrap_or_else(|| Self::new(hashes))
    }
}

impl Fingerprint {
    /// The fingerprint of a model's training rows.
    pub fn new(training: &Sample) -> Self {
        Self { hashes: hashes(training), filter: OnceLock::new() }
    }

    /// Refuses calibration rows of which half are training rows, beyond those that repeat by
    /// chance; or which hold a tenth of the new rows that chance would give. Both samples must be
    /// encoded and scaled alike.
    pub fn check(&self, calibration: &Sample) -> Result<()> {
        let Filter { filter, novelty } =
            self.filter.get_or_init(|| Filter::new(self.hashes.clone()));
        let filter = filter.as_bytes();
        let is_set = |(at, bit): (usize, u32)| {
            let digit = filter.get(at).and_then(|&digit| char::from(digit).to_digit(16));
            digit.is_some_and(|bits| bits & bit != 0)
        };
        let (mut rows, mut shared) = (0, 0);
        for hash in hashes(calibration) {
            rows += 1;
            shared += usize::from(probes(hash, filter.len()).all(is_set));
        }
        let (size, expected) = (rows as f64, novelty * (1.0 - FALSE_MATCHES));
        let found = (rows - shared) as f64 / size;
        // Chernoff's bound on the chance of so few new rows among fresh ones.
        let term = |found: f64, expected: f64| found * (found.max(1e-300) / expected).ln();
        let surprise = size * (term(found, expected) + term(1.0 - found, 1.0 - expected));
        if found <= (0.1 * novelty).max(novelty - 0.5) && surprise > 9.0 {
            return Err(ConformalError::TrainingRows { shared, rows }.into());
        }
        Ok(())
    }
}

/// A hash of each row that has weight, the same whether it is dense or sparse.
fn hashes(sample: &Sample) -> Vec<u64> {
    let (x, step) = (sample.x(), sample.x().part_rows());
    let keys: Vec<u64> = (0..if x.is_sparse() { 0 } else { x.columns() as u64 }).map(mix).collect();
    let parts = parallel::map(parallel::ranges(0..sample.rows(), step), |rows| {
        let mut hashes = Vec::with_capacity(rows.len());
        dispatch!(|_isa| for row in rows.filter(|&row| sample.weight(row) > 0.0) {
            let mut sum = term(sample.y()[row], mix(u64::MAX));
            match x.row(row) {
                Row::Dense(values) => {
                    for (&value, &key) in values.iter().zip(&keys) {
                        sum = sum.wrapping_add(term(value, key));
                    }
                }
                Row::Sparse(columns, values) => {
                    for (&value, &column) in values.iter().zip(columns) {
                        sum = sum.wrapping_add(term(value, mix(column.into())));
                    }
                }
            }
            hashes.push(sum);
        });
        hashes
    });
    parts.concat()
}

/// A value's part in the hash of its row, which for zero is nothing. Products of halves run on vectors.
#[inline(always)]
fn term(value: f64, key: u64) -> u64 {
    let (bits, low) = ((value + 0.0).to_bits(), u64::from(u32::MAX));
    ((bits & low) * (key & low)).wrapping_add((bits >> 32) * (key >> 32))
}

/// The digits, and the bit in each, that stand for a row.
fn probes(hash: u64, digits: usize) -> impl Iterator<Item = (usize, u32)> {
    (0..PROBES).map(move |probe| {
        let hash = mix(mix(hash) ^ probe);
        (((u128::from(hash) * digits as u128) >> 64) as usize, 1 << (hash & 3))
    })
}

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// One step of SplitMix64. Files depend on it, so it cannot be a hasher that may change.
#[inline(always)]
pub(super) fn mix(state: u64) -> u64 {
    let mut z = state.wrapping_add(GOLDEN);
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}
