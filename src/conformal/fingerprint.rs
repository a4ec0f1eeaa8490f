//! Recognising a model's training rows without keeping them. Calibrating on them voids the
//! guarantee, because a model fits them better than it will fit any others.

use serde::{Deserialize, Serialize};

use crate::error::{ConformalError, Result};
use crate::learn::Sample;
use crate::linalg::parallel;

const BITS_PER_ROW: usize = 8;
const PROBES: u64 = 4;
/// The share of fresh rows that the filter takes for training rows, rounded up.
const FALSE_MATCHES: f64 = 0.05;

/// A Bloom filter of a sample, at one byte for each distinct row, to be saved with a model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Four bits to a hexadecimal digit.
    filter: String,
    /// The share of rows that occur once: by Good and Turing, the chance that a fresh row is new.
    novelty: f64,
}

impl Fingerprint {
    /// The fingerprint of a model's training rows.
    pub fn new(training: &Sample) -> Self {
        let mut rows = hashes(training);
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

    /// Refuses calibration rows of which half are training rows, beyond those that repeat by
    /// chance; or which hold a tenth of the new rows that chance would give. Both samples must be encoded and scaled alike.
    pub fn check(&self, calibration: &Sample) -> Result<()> {
        let filter = self.filter.as_bytes();
        let is_set = |(at, bit): (usize, u32)| {
            let digit = filter.get(at).and_then(|&digit| char::from(digit).to_digit(16));
            digit.is_some_and(|bits| bits & bit != 0)
        };
        let (mut rows, mut shared) = (0, 0);
        for hash in hashes(calibration) {
            rows += 1;
            shared += usize::from(probes(hash, filter.len()).all(is_set));
        }
        let (size, expected) = (rows as f64, self.novelty * (1.0 - FALSE_MATCHES));
        let found = (rows - shared) as f64 / size;
        // Chernoff's bound on the chance of so few new rows among fresh ones.
        let term = |found: f64, expected: f64| found * (found.max(1e-300) / expected).ln();
        let surprise = size * (term(found, expected) + term(1.0 - found, 1.0 - expected));
        if found <= (0.1 * self.novelty).max(self.novelty - 0.5) && surprise > 9.0 {
            return Err(ConformalError::TrainingRows { shared, rows }.into());
        }
        Ok(())
    }
}

/// A hash of each row that has weight, the same whether it is dense or sparse.
fn hashes(sample: &Sample) -> Vec<u64> {
    let hash = |row: usize| {
        let entries = sample.x().row(row).entries().filter(|entry| entry.1 != 0.0);
        // A sum, so that no entry waits for the one before.
        let salted = |(column, value): (usize, f64)| {
            mix(value.to_bits() ^ (column as u64 + 1).wrapping_mul(GOLDEN))
        };
        let target = mix((sample.y()[row] + 0.0).to_bits());
        entries.map(salted).fold(target, u64::wrapping_add)
    };
    let step = parallel::part_rows(sample.rows(), sample.x().entries(), 0);
    let parts = parallel::map(parallel::ranges(0..sample.rows(), step), |rows| {
        rows.filter(|&row| sample.weight(row) > 0.0).map(hash).collect::<Vec<_>>()
    });
    parts.concat()
}

/// The digits, and the bit in each, that stand for a row.
fn probes(hash: u64, digits: usize) -> impl Iterator<Item = (usize, u32)> {
    (0..PROBES).map(move |probe| {
        let hash = mix(hash ^ probe);
        (((u128::from(hash) * digits as u128) >> 64) as usize, 1 << (hash & 3))
    })
}

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// One step of SplitMix64. Files depend on it, so it cannot be a hasher that may change.
pub(super) fn mix(state: u64) -> u64 {
    let mut z = state.wrapping_add(GOLDEN);
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}
