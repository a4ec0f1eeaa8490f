//! The plain decimals that fill most files, parsed without a branch that depends on their digits.
//!
//! Cells differ in sign and length at random, so a loop over the digits is mispredicted about once
//! a cell. Here one vector comparison finds the point and the end, and the digits add up in parallel.

use bytemuck::cast;
use wide::{i8x16, i16x8, i32x4, i32x8};

/// Fewer digits than this make a whole number that f64 holds exactly.
const WINDOW: usize = 16;
/// The powers of ten, and their negatives.
const POWERS: [[f64; WINDOW]; 2] = {
    let (mut powers, mut k) = ([[1.0; WINDOW], [-1.0; WINDOW]], 1);
    while k < WINDOW {
        powers[0][k] = 10.0 * powers[0][k - 1];
        powers[1][k] = -powers[0][k];
        k += 1;
    }
    powers
};
/// The window of it that starts at k has its last k bytes set.
const RAMP: [u8; 2 * WINDOW] = *b"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\
    \xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";

/// The finite number that starts at `start`, and where it ends.
#[inline(always)]
pub(super) fn number_at(text: &[u8], start: usize) -> Option<(f64, usize)> {
    match short(text, start) {
        Some((value, end, [next, _])) if next | 0x20 != b'e' => Some((value, end)),
        _ => any(text, start),
    }
}

fn any(text: &[u8], start: usize) -> Option<(f64, usize)> {
    let rest = text.get(start..)?;
    if !matches!(rest.first()?, b'0'..=b'9' | b'.' | b'-') {
        return None;
    }
    let (value, length) = fast_float2::parse_partial::<f64, _>(rest).ok()?;
    value.is_finite().then_some((value, start + length))
}

/// A sign, digits and a point in under 16 bytes, unless they are near an end of the text: their
/// value, their end, and the two bytes that follow. Dividing two exact numbers rounds correctly.
#[inline(always)]
pub(super) fn short(text: &[u8], start: usize) -> Option<(f64, usize, [u8; 2])> {
    let around: &[u8; 2 * WINDOW + 2] =
        text.get(start.wrapping_sub(WINDOW + 1)..)?.first_chunk()?;
    let cell = window(around, WINDOW + 1);
    let places_of = |byte: u8| cell.simd_eq(i8x16::splat(byte as i8)).to_bitmask();
    let is_digit = cell.simd_gt(i8x16::splat(0x2f)) & cell.simd_lt(i8x16::splat(0x3a));
    let sign = places_of(b'-') & 1;
    let others = !is_digit.to_bitmask() ^ sign;
    let point = places_of(b'.') & others & others.wrapping_neg();
    let whole = others.trailing_zeros() as usize;
    let length = (others ^ point).trailing_zeros() as usize;
    let has_point = usize::from(point != 0);
    let (digits, decimals) = (length - sign as usize - has_point, length - whole - has_point);
    if length >= WINDOW || digits == 0 {
        return None;
    }

    // The digits at the end of a window, with those before the point moved up to close its gap.
    let last = |count: usize| window(&RAMP, count % WINDOW);
    let (ending, earlier) = (window(around, length + 1), window(around, length + 1 - has_point));
    let joined = (ending & last(decimals)) | (earlier & !last(decimals));
    let value = whole_number(joined & last(digits) & i8x16::splat(0x0f))
        / POWERS[sign as usize][decimals % WINDOW];
    let next = [around[WINDOW + 1 + length], around[WINDOW + 2 + length]];
    Some((value, start + length, next))
}

#[inline(always)]
fn window(bytes: &[u8], at: usize) -> i8x16 {
    bytemuck::pod_read_unaligned(&bytes[at..at + WINDOW])
}

/// The number with these digits, added up in pairs, fours and eights.
#[inline(always)]
fn whole_number(digits: i8x16) -> f64 {
    let places = |high: i16| i16x8::from_array([high, 1, high, 1, high, 1, high, 1]);
    let digits: i16x8 = cast(digits);
    let (low, high) = (digits & i16x8::splat(0xff), digits >> 8_i32);
    let (first, second) = if cfg!(target_endian = "little") { (low, high) } else { (high, low) };
    let fours: i32x4 = (first * i16x8::splat(10) + second).dot(places(100));
    let fours = i16x8::from_i32x8_saturate(cast::<_, i32x8>([fours, fours]));
    let [high, low, ..] = fours.dot(places(10_000)).to_array();
    (i64::from(high) * 100_000_000 + i64::from(low)) as f64
}
