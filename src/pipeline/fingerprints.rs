//! Recognising the training rows later, without keeping them.
//!
//! Calibrating on them would void the conformal guarantee. A Bloom filter of their hashes tells
//! what share of other rows are among them, in under two characters a row.

use serde::{Deserialize, Serialize};

use crate::learn::Sample;
use crate::linalg::parallel;

const BITS_PER_ROW: usize = 6;
const LEAST_BITS: usize = 1024;
const PROBES: u64 = 4;
/// Rows count as the training rows if this share of them is among those.
const NEARLY_ALL: f64 = 0.9;

/// A compact trace of some rows and their targets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprints {
    /// The filter, four bits to a hexadecimal digit.
    filter: String,
    /// The sum of all the hashes, which recognises the same rows in any order.
    sum: String,
    /// The share of rows that have a twin, which is how often a fresh row would have one.
    repeated: f64,
}

impl Fingerprints {
    pub fn new(sample: &Sample) -> Self {
        let mut hashes = hashes(sample);
        let mut digits = vec![0_u8; (hashes.len() * BITS_PER_ROW).max(LEAST_BITS).div_ceil(4)];
        for &hash in &hashes {
            probes(hash, digits.len()).for_each(|(digit, bit)| digits[digit] |= bit);
        }
        hashes.sort_unstable();
        let single = hashes.chunk_by(|a, b| a == b).filter(|twins| twins.len() == 1).count();
        Self {
            filter: digits
                .into_iter()
                .filter_map(|digit| char::from_digit(digit.into(), 16))
                .collect(),
            sum: sum(&hashes),
            repeated: 1.0 - single as f64 / hashes.len() as f64,
        }
    }

    /// Whether the filter can be read.
    pub fn is_sound(&self) -> bool {
        !self.filter.is_empty() && self.filter.bytes().all(|digit| digit.is_ascii_hexdigit())
    }

    /// Whether `sample` is the traced rows, or nearly all of it is among them and not by chance.
    pub fn recognise(&self, sample: &Sample) -> bool {
        let (hashes, digits) = (hashes(sample), self.filter.as_bytes());
        let is_set = |(digit, bit): (usize, u8)| {
            char::from(digits[digit]).to_digit(16).is_some_and(|digit| digit & u32::from(bit) != 0)
        };
        let known = hashes.iter().filter(|&&hash| probes(hash, digits.len()).all(is_set)).count();
        // The odds that a fresh row passes, as a twin or as the filter's own mistake.
        let chance = self.repeated + 0.06 * (1.0 - self.repeated);
        let (rows, share) = (hashes.len() as f64, known as f64 / hashes.len() as f64);
        // Hoeffding's bound puts chance below one in a thousand.
        let beyond_chance = 2.0 * rows * (share - chance).max(0.0).powi(2) > 7.0;
        sum(&hashes) == self.sum || (share >= NEARLY_ALL && beyond_chance)
    }
}

/// A hash of each row that has weight, the same whether it is dense or sparse.
fn hashes(sample: &Sample) -> Vec<u64> {
    let x = sample.x();
    // Zero adds nothing, whatever its column.
    let term = |(column, value): (usize, f64)| {
        mix(mix((value + 0.0).to_bits()).wrapping_mul(2 * column as u64 + 1))
    };
    let hash = |row: usize| {
        let features = x.row(row).entries().map(term).fold(1, u64::wrapping_add);
        mix(mix(features) ^ (sample.y()[row] + 0.0).to_bits())
    };
    let parts = parallel::map(parallel::ranges(0..x.rows(), x.part_rows()), |rows| {
        rows.filter(|&row| sample.weight(row) > 0.0).map(hash).collect::<Vec<u64>>()
    });
    parts.concat()
}

/// SplitMix64's finaliser. The standard library's hashers may change, and a model file must not.
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// The digits and bits that stand for a hash.
fn probes(hash: u64, digits: usize) -> impl Iterator<Item = (usize, u8)> {
    (0..PROBES).map(move |probe| {
        let place = mix(hash.wrapping_add(probe)) % (4 * digits as u64);
        ((place / 4) as usize, 1 << (place % 4))
    })
}

fn sum(hashes: &[u64]) -> String {
    format!("{:016x}", hashes.iter().fold(0, |sum: u64, &hash| sum.wrapping_add(hash)))
}
