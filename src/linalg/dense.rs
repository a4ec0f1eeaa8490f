//! Products of a block of dense rows with a vector.
//!
//! Rows are rarely a whole number of registers wide. Where it can, a load runs on into the next
//! row and the surplus lanes are discarded, which is faster than masking it.

use super::simd::{Isa, Lanes, MAX_WIDTH, Real};

/// How many of the first `rows` rows of `x` may be read a register past their end.
fn with_room(x: &[f64], width: usize, rows: usize) -> usize {
    rows.min(x.len().saturating_sub(MAX_WIDTH) / width)
}

/// `out[i] = row i · v`, where `x` starts at the first row and may go on past the last.
/// With `SQUARES`, the row's values are squared first.
#[inline(always)]
pub(super) fn product<S: Isa, const SQUARES: bool>(isa: S, x: &[f64], v: &[f64], out: &mut [f64]) {
    const GROUP: usize = 4;
    let width = v.len();
    let whole = (width - 1) / S::WIDTH * S::WIDTH;
    let v_end = Lanes::load_partial(isa, &v[whole..]);

    let grouped = with_room(x, width, out.len()) / GROUP * GROUP;
    for (group, out) in out[..grouped].as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
        let mut rows = [x; GROUP];
        let mut sums = [v_end; GROUP];
        for k in 0..GROUP {
            let row = &x[(group * GROUP + k) * width..];
            sums[k] = term::<S, SQUARES>(Lanes::load(isa, row, whole), v_end, Lanes::zero(isa));
            rows[k] = &row[..whole];
        }
        let mut at = 0;
        while at + S::WIDTH <= whole {
            let factor = Lanes::load(isa, &v[..whole], at);
            for k in 0..GROUP {
                sums[k] = term::<S, SQUARES>(Lanes::load(isa, rows[k], at), factor, sums[k]);
            }
            at += S::WIDTH;
        }
        for k in 0..GROUP {
            out[k] = sums[k].sum();
        }
    }
    for (out, row) in out[grouped..].iter_mut().zip(x[grouped * width..].chunks(width)) {
        let mut sum = Lanes::zero(isa);
        for (row, v) in row.chunks(S::WIDTH).zip(v.chunks(S::WIDTH)) {
            let (row, v) = (Lanes::load_partial(isa, row), Lanes::load_partial(isa, v));
            sum = term::<S, SQUARES>(row, v, sum);
        }
        *out = sum.sum();
    }
}

#[inline(always)]
fn term<S: Isa, const SQUARES: bool>(value: Lanes<S>, factor: Lanes<S>, sum: Lanes<S>) -> Lanes<S> {
    value.mul_add(if SQUARES { value * factor } else { factor }, sum)
}

/// `out += Σ u[i] · row i`, where `x` starts at the first row and may go on past the last.
#[inline(always)]
pub(super) fn add_transposed<S: Isa>(isa: S, x: &[f64], u: &[f64], out: &mut [f64]) {
    let width = out.len();
    let paired = with_room(x, width, u.len()) / 2 * 2;
    for (panel, out) in out.chunks_mut(4 * S::WIDTH).enumerate() {
        let (x, u) = (&x[panel * 4 * S::WIDTH..], &u[..paired]);
        match out.len().div_ceil(S::WIDTH) {
            1 => add_panel::<S, 1>(isa, x, width, u, out),
            2 => add_panel::<S, 2>(isa, x, width, u, out),
            3 => add_panel::<S, 3>(isa, x, width, u, out),
            _ => add_panel::<S, 4>(isa, x, width, u, out),
        }
    }
    for (factor, row) in u[paired..].iter().zip(x[paired * width..].chunks(width)) {
        for (out, value) in out.iter_mut().zip(row) {
            *out += factor * value;
        }
    }
}

/// [`add_transposed`] for `N` registers of columns and an even number of rows.
#[inline(always)]
fn add_panel<S: Isa, const N: usize>(isa: S, x: &[f64], width: usize, u: &[f64], out: &mut [f64]) {
    let zero = Lanes::zero(isa);
    let mut sums = [[zero; N]; 2];
    for (pair, factors) in u.as_chunks::<2>().0.iter().enumerate() {
        for (side, sums) in sums.iter_mut().enumerate() {
            let start = (2 * pair + side) * width;
            let (row, factor) = (&x[start..start + N * S::WIDTH], zero.splat(factors[side]));
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum = Lanes::load(isa, row, k * S::WIDTH).mul_add(factor, *sum);
            }
        }
    }
    for k in 0..N {
        let out = &mut out[k * S::WIDTH..];
        (Lanes::load_partial(isa, out) + sums[0][k] + sums[1][k]).store_partial(out);
    }
}
