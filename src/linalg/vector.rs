//! Sums over slices, which the compiler may not reorder into vector instructions by itself.

use super::simd::{Isa, Lanes, dispatch};

/// Σ aᵢbᵢ over the length of `a`.
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    dispatch!(|isa| dot_lanes(isa, a, &b[..a.len()]))
}

#[inline(always)]
fn dot_lanes<S: Isa>(isa: S, a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [Lanes::zero(isa); 4];
    let (a_groups, b_groups) = (a.chunks_exact(4 * S::WIDTH), b.chunks_exact(4 * S::WIDTH));
    let (a_rest, b_rest) = (a_groups.remainder(), b_groups.remainder());
    for (a, b) in a_groups.zip(b_groups) {
        for (k, sum) in sums.iter_mut().enumerate() {
            let at = k * S::WIDTH;
            *sum = Lanes::load(isa, a, at).mul_add(Lanes::load(isa, b, at), *sum);
        }
    }
    let mut sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (a, b) in a_rest.chunks(S::WIDTH).zip(b_rest.chunks(S::WIDTH)) {
        sum = Lanes::load_partial(isa, a).mul_add(Lanes::load_partial(isa, b), sum);
    }
    sum.sum()
}

/// Σ vᵢ.
pub(crate) fn sum(v: &[f64]) -> f64 {
    const ONES: [f64; 512] = [1.0; 512];
    v.chunks(ONES.len()).map(|chunk| dot(chunk, &ONES)).sum()
}

/// The sum of `terms`, in whatever order lets the compiler use vectors, and without storing them.
#[inline(always)]
pub(crate) fn total(terms: impl Iterator<Item = f64>) -> f64 {
    terms.fold(0.0, f64::algebraic_add)
}

/// The Euclidean length.
pub(crate) fn length(v: &[f64]) -> f64 {
    dot(v, v).sqrt()
}

/// The largest magnitude.
pub(crate) fn largest(v: &[f64]) -> f64 {
    v.iter().fold(0.0, |top, x| x.abs().max(top))
}

/// The ℓp norm, for p from 1 to infinity.
pub(crate) fn norm(v: &[f64], p: f64) -> f64 {
    if p == 2.0 {
        return length(v);
    }
    if p == 1.0 {
        return total(v.iter().map(|x| x.abs()));
    }
    let top = largest(v);
    if p == f64::INFINITY || top == 0.0 {
        return top;
    }
    let powers: f64 = v.iter().map(|x| (x.abs() / top).powf(p)).sum();
    top * powers.powf(p.recip())
}

/// `target += factor · v`, over the shorter of the two.
pub(crate) fn add_scaled(target: &mut [f64], factor: f64, v: &[f64]) {
    dispatch!(|_isa| for (t, x) in target.iter_mut().zip(v) {
        *t += factor * x;
    });
}

/// `v *= factor`.
pub(crate) fn scale(v: &mut [f64], factor: f64) {
    v.iter_mut().for_each(|x| *x *= factor);
}
