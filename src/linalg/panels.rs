//! The Gram product of dense rows, in single or double precision.
//!
//! Rows are scaled by √w and packed into register-wide panels, a cache-sized block at a time.
//! Each tile of the product then stays in registers while the block streams past.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::simd::{Isa, MAX_WIDTH};

const BLOCK_ROWS: usize = 96;
/// Rows of the product that one tile covers.
pub(super) const TILE: usize = 4;
/// The most numbers that any register holds.
pub(super) const MAX_LANES: usize = 2 * MAX_WIDTH;

/// The type in which products are summed.
pub(super) trait Precision: Pod + Send + Into<f64> {
    type Register<S: Isa>: Pod;

    fn narrow(value: f64) -> Self;

    /// `sum + value·factors`.
    fn mul_add<S: Isa>(
        isa: S,
        value: Self,
        factors: Self::Register<S>,
        sum: Self::Register<S>,
    ) -> Self::Register<S>;
}

macro_rules! precision {
    ($number:ident, $register:ident, $splat:ident, $mul_add:ident) => {
        impl Precision for $number {
            type Register<S: Isa> = S::$register;

            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as $number
            }

            #[inline(always)]
            fn mul_add<S: Isa>(
                isa: S,
                value: Self,
                factors: S::$register,
                sum: S::$register,
            ) -> S::$register {
                isa.$mul_add(isa.$splat(value), factors, sum)
            }
        }
    };
}
precision!(f32, f32s, splat_f32s, mul_add_e_f32s);
precision!(f64, f64s, splat_f64s, mul_add_e_f64s);

const fn lanes<S: Isa, P: Precision>() -> usize {
    size_of::<P::Register<S>>() / size_of::<P>()
}

#[inline(always)]
fn load<S: Isa, P: Precision>(values: &[P], at: usize) -> P::Register<S> {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[at..at + lanes::<S, P>()]))
}

/// Adds Σ wᵢzᵢzᵢᵀ over `rows` of `x` to `lower`, whose lines are padded to [`MAX_LANES`].
#[inline(always)]
pub(super) fn add_dense<S: Isa, P: Precision>(
    isa: S,
    x: &[f64],
    side: usize,
    rows: Range<usize>,
    weights: &[f64],
    lower: &mut [P],
) {
    let (width, lanes) = (side - 1, lanes::<S, P>());
    let (whole, rest) = (width / lanes, width % lanes);
    let panel = BLOCK_ROWS.min(rows.len()) * lanes;
    // A load that straddles two cache lines takes twice as long.
    let mut buffer = vec![P::zeroed(); (whole + 1) * panel + MAX_LANES];
    let aligned = buffer.as_ptr().align_offset(64).min(MAX_LANES);
    let packed = &mut buffer[aligned..];
    // The last panel takes the rest of the row and then a one, in place of the next row's values.
    let (mut kept, mut one) = ([0; MAX_LANES], [0; MAX_LANES]);
    kept[..rest].fill(u64::MAX);
    one[rest] = 1_f64.to_bits();
    // The last rows have no next row to run on into.
    let end = x.len().saturating_sub(MAX_LANES);
    let padded_end = [&x[end..], &[0.0; MAX_LANES]].concat();

    let (mut chosen, mut next) = ([0; BLOCK_ROWS], rows.start);
    while next < rows.end {
        // No branch asks if a row is in a sample, since none could be predicted.
        let mut count = 0;
        while count < BLOCK_ROWS && next < rows.end {
            chosen[count] = next;
            count += usize::from(weights[next] > 0.0);
            next += 1;
        }
        let mut roots = [0.0; BLOCK_ROWS];
        for (root, &i) in roots.iter_mut().zip(&chosen[..count]) {
            *root = weights[i];
        }
        for root in &mut roots[..count] {
            *root = root.sqrt();
        }
        for k in 0..=whole {
            let places = packed[k * panel..].chunks_exact_mut(lanes);
            for ((to, &i), &root) in places.zip(&chosen[..count]).zip(&roots) {
                let at = i * width + k * lanes;
                let values =
                    if at < end { &x[at..at + lanes] } else { &padded_end[at - end..][..lanes] };
                let mut scaled = [P::zeroed(); MAX_LANES];
                for lane in 0..lanes {
                    let bits = values[lane].to_bits();
                    let bits = if k < whole { bits } else { bits & kept[lane] | one[lane] };
                    scaled[lane] = P::narrow(f64::from_bits(bits) * root);
                }
                to.copy_from_slice(&scaled[..lanes]);
            }
        }
        add_packed(isa, packed, panel, count * lanes, side, lower);
    }
}

/// Adds the product of the first `filled` numbers of each panel to the lower triangle.
#[inline(always)]
fn add_packed<S: Isa, P: Precision>(
    isa: S,
    packed: &[P],
    panel: usize,
    filled: usize,
    side: usize,
    lower: &mut [P],
) {
    let (stride, lanes) = (side.next_multiple_of(MAX_LANES), lanes::<S, P>());
    // Twelve sums and their operands just overflow sixteen registers.
    let abreast = if S::REGISTER_COUNT > 16 { 3 } else { 2 };
    for first in (0..side.div_ceil(lanes)).step_by(abreast) {
        let right = &packed[first * panel..];
        for line in (first * lanes..side).step_by(TILE) {
            let left = &packed[line / lanes * panel..][..filled];
            let (lane, out) = (line % lanes, &mut lower[line * stride + first * lanes..]);
            match (line / lanes - first).min(abreast - 1) {
                0 => add_tile::<S, P, 1>(isa, left, lane, right, panel, out, stride),
                1 => add_tile::<S, P, 2>(isa, left, lane, right, panel, out, stride),
                _ => add_tile::<S, P, 3>(isa, left, lane, right, panel, out, stride),
            }
        }
    }
}

/// Multiplies [`TILE`] lanes of the panel `left` by the first `N` panels of `right`.
#[inline(always)]
fn add_tile<S: Isa, P: Precision, const N: usize>(
    isa: S,
    left: &[P],
    lane: usize,
    right: &[P],
    panel: usize,
    out: &mut [P],
    stride: usize,
) {
    let (zero, lanes) = (P::Register::<S>::zeroed(), lanes::<S, P>());
    let lane = lane.min(lanes - TILE);
    let mut sums = [[zero; N]; TILE];
    let mut panels = [left; N];
    for (k, slot) in panels.iter_mut().enumerate() {
        *slot = &right[k * panel..][..left.len()];
    }
    let mut at = 0;
    while at + lanes <= left.len() {
        let mut factors = [zero; N];
        for k in 0..N {
            factors[k] = load::<S, P>(panels[k], at);
        }
        let row = &left[at..at + lanes];
        for t in 0..TILE {
            for k in 0..N {
                sums[t][k] = P::mul_add(isa, row[lane + t], factors[k], sums[t][k]);
            }
        }
        at += lanes;
    }
    for (t, sums) in sums.iter().enumerate() {
        for (k, &sum) in sums.iter().enumerate() {
            let out = &mut out[t * stride + k * lanes..][..lanes];
            let total = P::mul_add(isa, P::narrow(1.0), sum, load::<S, P>(out, 0));
            out.copy_from_slice(bytemuck::cast_slice(&[total]));
        }
    }
}
