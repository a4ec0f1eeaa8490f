//! A vector register as a number, with the exponential and logarithm that no instruction gives.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Isa, MAX_WIDTH, Real};

/// One vector register of numbers.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S: Isa>(S, S::f64s);

/// Adding this to a small whole number leaves that number in the low bits of the sum.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

impl<S: Isa> Lanes<S> {
    #[inline(always)]
    pub fn zero(isa: S) -> Self {
        Self(isa, isa.splat_f64s(0.0))
    }

    /// The numbers from `values[at]` on.
    #[inline(always)]
    pub fn load(isa: S, values: &[f64], at: usize) -> Self {
        let bytes = bytemuck::cast_slice(&values[at..at + S::WIDTH]);
        Self(isa, bytemuck::pod_read_unaligned(bytes))
    }

    /// As many numbers as `values` has, up to a register; the other lanes are zero.
    #[inline(always)]
    pub fn load_partial(isa: S, values: &[f64]) -> Self {
        if S::MASKS {
            return Self(isa, isa.partial_load_f64s(values));
        }
        if values.len() >= S::WIDTH {
            return Self::load(isa, values, 0);
        }
        let mut padded = [0.0; MAX_WIDTH];
        for (k, slot) in padded[..S::WIDTH].iter_mut().enumerate() {
            *slot = if k < values.len() { values[k] } else { 0.0 };
        }
        Self::load(isa, &padded, 0)
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f64], at: usize) {
        values[at..at + S::WIDTH].copy_from_slice(bytemuck::cast_slice(&[self.1]));
    }

    /// Stores as many lanes as `values` has room for.
    #[inline(always)]
    pub fn store_partial(self, values: &mut [f64]) {
        if S::MASKS {
            return self.0.partial_store_f64s(values, self.1);
        }
        if values.len() >= S::WIDTH {
            return self.store(values, 0);
        }
        let lanes: &[f64] = bytemuck::cast_slice(std::slice::from_ref(&self.1));
        for k in 0..S::WIDTH {
            if k < values.len() {
                values[k] = lanes[k];
            }
        }
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        self.0.reduce_sum_f64s(self.1)
    }

    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        if S::FUSED {
            Self(self.0, self.0.mul_add_f64s(self.1, factor.1, addend.1))
        } else {
            self * factor + addend
        }
    }

    /// Σ cₖxᵏ as two interleaved Horner chains, which halves the wait for each result.
    #[inline(always)]
    fn polynomial<const N: usize>(self, pairs: [[f64; 2]; N]) -> Self {
        let square = self * self;
        let (mut even, mut odd) = (self.splat(pairs[N - 1][0]), self.splat(pairs[N - 1][1]));
        for k in (0..N - 1).rev() {
            even = even.mul_add(square, self.splat(pairs[k][0]));
            odd = odd.mul_add(square, self.splat(pairs[k][1]));
        }
        odd.mul_add(self, even)
    }

    /// Each lane's bits, shifted left by `LEFT` and then right by `RIGHT`, with `set` turned on.
    #[inline(always)]
    fn shift_bits<const LEFT: u32, const RIGHT: u32>(mut self, set: f64) -> Self {
        for bits in bytemuck::cast_slice_mut::<_, u64>(std::slice::from_mut(&mut self.1)) {
            *bits = (*bits << LEFT >> RIGHT) | set.to_bits();
        }
        self
    }

    /// ln(x + lost), where `lost` is what rounding took from x.
    #[inline(always)]
    fn ln_with(self, lost: Self) -> Self {
        // x = 2ᵏf with f within a factor √2 of 1, and ln f = 2 artanh((f − 1)/(f + 1)).
        let k = (self * SQRT_2).shift_bits::<0, 52>(ROUNDER) - (ROUNDER + 1023.0);
        let inverse_power = (-k + (ROUNDER + 1023.0)).shift_bits::<52, 0>(0.0);
        let f = self * inverse_power;
        (lost.mul_add(inverse_power, f - 1.0) / (f + 1.0)).twice_artanh(k * LN_2)
    }

    /// `offset` + 2 artanh x, for x within 0.172 of zero.
    #[inline(always)]
    fn twice_artanh(self, offset: Self) -> Self {
        let series = (self * self).polynomial([
            [2.0, 2.0 / 3.0],
            [2.0 / 5.0, 2.0 / 7.0],
            [2.0 / 9.0, 2.0 / 11.0],
            [2.0 / 13.0, 2.0 / 15.0],
            [2.0 / 17.0, 2.0 / 19.0],
        ]);
        self.mul_add(series, offset)
    }
}

macro_rules! operators {
    ($($Trait:ident $name:ident $instruction:ident),*) => {$(
        impl<S: Isa> $Trait for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $name(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }

        impl<S: Isa> $Trait<f64> for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $name(self, other: f64) -> Self {
                self.$name(self.splat(other))
            }
        }
    )*};
}
operators!(Add add add_f64s, Sub sub sub_f64s, Mul mul mul_f64s, Div div div_f64s);

impl<S: Isa> Neg for Lanes<S> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(self.0, self.0.neg_f64s(self.1))
    }
}

impl<S: Isa> Real for Lanes<S> {
    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        Self(self.0, self.0.splat_f64s(value))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0, self.0.abs_f64s(self.1))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0, self.0.sqrt_f64s(self.1))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(self.0, self.0.max_f64s(self.1, other.1))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(self.0, self.0.min_f64s(self.1, other.1))
    }

    #[inline(always)]
    fn if_positive(self, yes: Self, no: Self) -> Self {
        let positive = self.0.greater_than_f64s(self.1, self.splat(0.0).1);
        Self(self.0, self.0.select_f64s(positive, yes.1, no.1))
    }

    #[inline(always)]
    fn largest(self) -> f64 {
        self.0.reduce_max_f64s(self.1)
    }

    #[inline(always)]
    fn exp(self) -> Self {
        // ln 2 in two parts, the first short enough that its multiples are exact.
        const LN_2_HIGH: f64 = 0.693_145_751_953_125;
        const LN_2_LOW: f64 = 1.428_606_820_309_417_3e-6;
        let x = self.at_least(-708.0);
        let biased = x.mul_add(x.splat(LOG2_E), x.splat(ROUNDER + 1023.0));
        let k = biased - (ROUNDER + 1023.0);
        let rest = k.mul_add(x.splat(-LN_2_LOW), k.mul_add(x.splat(-LN_2_HIGH), x));
        let series = rest.polynomial([
            [1.0, 1.0],
            [1.0 / 2.0, 1.0 / 6.0],
            [1.0 / 24.0, 1.0 / 120.0],
            [1.0 / 720.0, 1.0 / 5040.0],
            [1.0 / 40_320.0, 1.0 / 362_880.0],
            [1.0 / 3_628_800.0, 1.0 / 39_916_800.0],
            [1.0 / 479_001_600.0, 1.0 / 6_227_020_800.0],
        ]);
        series * biased.shift_bits::<52, 0>(0.0)
    }

    #[inline(always)]
    fn ln(self) -> Self {
        self.ln_with(self.splat(0.0))
    }

    #[inline(always)]
    fn ln_1p(self) -> Self {
        let rounded = self + 1.0;
        rounded.ln_with(self - (rounded - 1.0))
    }

    #[inline(always)]
    fn ln_1p_of_share(self) -> Self {
        let halved = (self - (SQRT_2 - 1.0)).if_positive(self.splat(1.0), self.splat(0.0));
        ((self - halved) / (self + 2.0 + halved)).twice_artanh(halved * LN_2)
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;
    use crate::linalg::simd::dispatch;

    #[inline(always)]
    fn check_against_std<S: Isa>(isa: S) {
        for step in -7000..7000 {
            let x = f64::from(step) / 10.0 + 0.0123;
            let lanes = Lanes::zero(isa).splat(x);
            let (plain, power) = (x.exp(), lanes.splat(x.exp()));
            let close = |ours: Lanes<S>, theirs: f64| {
                assert_relative_eq!(ours.largest(), theirs, epsilon = 0.0, max_relative = 1e-15);
            };
            close(lanes.exp(), plain);
            close(power.ln(), plain.ln());
            close(power.ln_1p(), plain.ln_1p());
            close(power.at_most(1.0).ln_1p_of_share(), plain.min(1.0).ln_1p());
        }
    }

    #[inline(always)]
    fn check_partial_moves<S: Isa>(isa: S) {
        let values: Vec<f64> = (1..=20).map(f64::from).collect();
        for count in 0..=S::WIDTH {
            let (lanes, mut out) = (Lanes::load_partial(isa, &values[..count]), [0.0; 20]);
            assert_eq!(lanes.sum(), values[..count].iter().sum::<f64>());
            Lanes::load(isa, &values, 0).store_partial(&mut out[..count]);
            assert_eq!((&out[..count], &out[count..]), (&values[..count], &[0.0; 20][count..]));
        }
    }

    #[test]
    fn partial_loads_and_stores_touch_their_own_lanes_only() {
        dispatch!(|isa| check_partial_moves(isa));
        dispatch!(|isa| check_partial_moves(isa.wide()));
        check_partial_moves(pulp::Scalar256b);
    }

    #[test]
    fn exp_and_ln_match_std_over_the_whole_range() {
        dispatch!(|isa| check_against_std(isa));
        dispatch!(|isa| check_against_std(isa.wide()));
        check_against_std(pulp::Scalar256b);
    }
}
