//! Finding where a monotone test on a positive number turns true, at any magnitude.

/// Numbers on either side of the point from which on `holds` is true, at a ratio of about
/// 1 + `precision`. It is taken to be false at zero and true at the largest number.
pub(super) fn threshold(guess: f64, precision: f64, holds: impl Fn(f64) -> bool) -> (f64, f64) {
    // The bits of a positive number rise with it, about as its logarithm does.
    let (mut low, mut high) = (0, f64::MAX.to_bits());
    let width = (precision / f64::EPSILON) as u64 + 1;
    let (mut probe, mut stride) = (guess.to_bits(), width.saturating_mul(4096));
    while high - low > width {
        if probe <= low || probe >= high {
            probe = low.midpoint(high);
        }
        // Stride away from the guess until that overshoots, and bisect from then on.
        if holds(f64::from_bits(probe)) {
            (high, probe) = (probe, probe.saturating_sub(stride));
        } else {
            (low, probe) = (probe, probe.saturating_add(stride));
        }
        stride = stride.saturating_mul(16);
    }
    (f64::from_bits(low), f64::from_bits(high))
}
