//! The program's value on the bundled tables, as a general SDP solver gives it.

use approx::assert_abs_diff_eq;
use wdro::metric::MetricSdp;

use crate::support::standardised;

#[test]
fn the_ratio_matches_the_reference_values() {
    let cases = [
        ("breast_cancer", 4.0, 0.3088105781),
        ("breast_cancer", 100.0, 0.1480457464),
        ("breast_cancer", f64::INFINITY, 0.1160593496),
        ("wine", 4.0, 0.1292336698),
        ("wine", 100.0, 0.0460687134),
        ("wine", f64::INFINITY, 0.0353790078),
        ("spambase", 4.0, 0.8157068938),
    ];
    for (name, condition, expected) in cases {
        let (x, y) = standardised(name);
        let learned = MetricSdp::new().max_condition(condition).fit(x.view(), &y).unwrap();
        assert_abs_diff_eq!(learned.ratio(), expected, epsilon = 1e-10);
        assert!(learned.gap() < 1e-11, "{name} at {condition}: {}", learned.gap());
        assert_abs_diff_eq!(learned.cost().diagonal().sum(), x.ncols() as f64, epsilon = 1e-11);
    }
}
