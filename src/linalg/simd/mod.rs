//! Arithmetic that is written once and runs on one number or on a vector register.
//!
//! A kernel is an `#[inline(always)]` function, generic over [`Real`] or [`Isa`], that is called
//! through [`dispatch!`]. It must call no closure: one that the compiler declines to inline
//! loses the vector instructions.

mod lanes;
mod real;

use std::convert::identity;
use std::sync::LazyLock;

pub(crate) use lanes::Lanes;
use pulp::Simd;
pub(crate) use real::Real;

/// An instruction set with four or eight lanes.
pub(crate) trait Isa: Simd {
    /// Whether a fused multiply-add is one instruction; emulating it is some 25 times slower.
    const FUSED: bool = true;
    const WIDTH: usize = Self::F64_LANES;
    /// Whether to use pulp's masked loads and stores. On AVX2 they are function calls, and on
    /// pairs of registers they take the second half from the wrong place.
    const MASKS: bool = false;

    /// The same instructions on eight lanes. Long chains such as exp and ln need that many side
    /// by side to keep the processor busy.
    type Wide: Isa;
    fn wide(self) -> Self::Wide;
}

/// The most lanes of any [`Isa`]. A vector padded to a multiple of this has no remainder loop.
pub(crate) const MAX_WIDTH: usize = 8;

macro_rules! isa {
    ($Isa:ty => $Wide:ty, $widen:expr $(, $constant:ident = $value:expr)?) => {
        impl Isa for $Isa {
            $(const $constant: bool = $value;)?
            type Wide = $Wide;

            #[inline(always)]
            fn wide(self) -> $Wide {
                $widen(self)
            }
        }
    };
}
#[cfg(target_arch = "x86_64")]
isa!(pulp::x86::V4 => Self, identity, MASKS = true);
#[cfg(target_arch = "x86_64")]
isa!(pulp::x86::V3 => pulp::x86::V3_512b, pulp::x86::V3_512b);
#[cfg(target_arch = "x86_64")]
isa!(pulp::x86::V3_512b => Self, identity);
isa!(pulp::Scalar256b => Self, identity, FUSED = cfg!(target_arch = "aarch64"));

/// The instruction set in use.
#[derive(Clone, Copy)]
pub(crate) enum Level {
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    Portable,
}

/// The best that the processor has, unless `WDRO_SIMD` caps it at `avx2` or `portable`.
pub(crate) static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    #[cfg(target_arch = "x86_64")]
    {
        let avx512 = pulp::x86::V4::try_new().map(Level::Avx512);
        let avx2 = pulp::x86::V3::try_new().map(Level::Avx2);
        let best = match std::env::var("WDRO_SIMD").as_deref() {
            Ok("portable") => None,
            Ok("avx2") => avx2,
            _ => avx512.or(avx2),
        };
        if let Some(level) = best {
            return level;
        }
    }
    Level::Portable
});

/// Makes a closure `FnOnce` alone. Any other is called through a shim that may not be inlined.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn once<T, F: FnOnce() -> T>(kernel: F) -> F {
    kernel
}

/// Runs the expression with the name bound to the best [`Isa`] of this processor.
macro_rules! dispatch {
    (|$isa:ident| $body:expr) => {
        match *$crate::linalg::simd::LEVEL {
            #[cfg(target_arch = "x86_64")]
            $crate::linalg::simd::Level::Avx512($isa) => {
                $isa.vectorize($crate::linalg::simd::once(
                    #[inline(always)]
                    || $body,
                ))
            }
            #[cfg(target_arch = "x86_64")]
            $crate::linalg::simd::Level::Avx2($isa) => $isa.vectorize($crate::linalg::simd::once(
                #[inline(always)]
                || $body,
            )),
            $crate::linalg::simd::Level::Portable => {
                let $isa = pulp::Scalar256b;
                $body
            }
        }
    };
}
pub(crate) use dispatch;
