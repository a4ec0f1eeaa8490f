//! What a kernel may do to a number, so that it runs on one or on many.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// A number, or several side by side. Constants stand to the right of an operator.
pub(crate) trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    /// `value` in every lane.
    fn splat(self, value: f64) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn max(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    /// `yes` where `self` is above zero, and `no` elsewhere.
    fn if_positive(self, yes: Self, no: Self) -> Self;
    /// The largest lane.
    fn largest(self) -> f64;
    /// eˣ, for x up to 709. It may stop falling below x = −708.
    fn exp(self) -> Self;
    /// ln x, for normal x above zero.
    fn ln(self) -> Self;
    /// ln(1 + x), for x above −1.
    fn ln_1p(self) -> Self;

    /// ln(1 + x), for x from 0 to 1.
    #[inline(always)]
    fn ln_1p_of_share(self) -> Self {
        self.ln_1p()
    }

    #[inline(always)]
    fn recip(self) -> Self {
        self.splat(1.0) / self
    }

    #[inline(always)]
    fn at_least(self, floor: f64) -> Self {
        self.max(self.splat(floor))
    }

    #[inline(always)]
    fn at_most(self, ceiling: f64) -> Self {
        self.min(self.splat(ceiling))
    }
}

macro_rules! forward_to_std {
    ($($name:ident($($other:ident)?)),*) => {$(
        #[inline(always)]
        fn $name(self $(, $other: f64)?) -> f64 {
            f64::$name(self $(, $other)?)
        }
    )*};
}

impl Real for f64 {
    forward_to_std!(abs(), sqrt(), max(other), min(other), exp(), ln(), ln_1p());

    #[inline(always)]
    fn splat(self, value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn if_positive(self, yes: f64, no: f64) -> f64 {
        if self > 0.0 { yes } else { no }
    }

    #[inline(always)]
    fn largest(self) -> f64 {
        self
    }
}
