//! Optima from an independent cvxpy model, on z-scores of a whole table and then its first rows.

use ndarray::{Array1, s};
use wdro::cost::{LqNorm, Mahalanobis};
use wdro::metric::MetricSdp;
use wdro::solve::Dual;
use wdro::{Ball, Loss, Order, Sample};

use super::assert_optimum;
use crate::support::standardised;

const OBJECTIVES: &str = include_str!("objectives.csv");
/// The table is checked in this many interleaved parts, which run side by side.
const PARTS: usize = 2;

fn check_part(part: usize) {
    let lines: Vec<&str> = OBJECTIVES.lines().skip(1).collect();
    assert_eq!(lines.len(), 41);
    for line in lines.into_iter().skip(part).step_by(PARTS) {
        let cells: Vec<&str> = line.split(',').collect();
        let number = |column: usize| cells[column].parse::<f64>().unwrap();
        let ((x, y), rows) = (standardised(cells[0]), number(1) as usize);
        let sample = Sample::new(x.slice(s![..rows, ..]), y.slice(s![..rows])).unwrap();
        let ball = Ball::new(LqNorm::new(number(3)).unwrap(), cells[4].parse().unwrap(), number(5));
        let ball = Ball { flip_cost: Some(number(6)), ..ball };
        assert_optimum(
            &Dual::new(sample, cells[2].parse().unwrap(), ball).unwrap(),
            number(7),
            line,
        );
    }
}

#[test]
fn both_solvers_match_the_odd_reference_rows() {
    check_part(0);
}

#[test]
fn both_solvers_match_the_even_reference_rows() {
    check_part(1);
}

#[test]
fn both_solvers_match_the_mahalanobis_references() {
    let (x, y) = standardised("breast_cancer");
    let diagonal = |entries: Array1<f64>| Mahalanobis::from_diagonal(&entries).unwrap();
    let learned =
        |limit: f64| MetricSdp::new().max_condition(limit).fit(&x, &y).unwrap().into_cost();
    let table = [
        ("graded", diagonal(Array1::linspace(0.5, 2.0, 30)), 0.086623004, 0.098428377),
        (
            "singular",
            diagonal((0..30).map(|j| f64::from(j < 10)).collect()),
            0.165870220,
            0.198442672,
        ),
        ("learned", learned(4.0), 0.080114088, 0.087844965),
        ("rank one", learned(f64::INFINITY), 0.123456509, 0.154619615),
    ];
    for (name, cost, first, second) in table {
        for (order, radius, optimum) in [(Order::One, 0.01, first), (Order::Two, 0.1, second)] {
            let ball = Ball::new(cost.clone(), order, radius);
            let dual = Dual::new(Sample::new(&x, &y).unwrap(), Loss::Logistic, ball).unwrap();
            assert_optimum(&dual, optimum, &format!("{name} at order {order}"));
        }
    }
}
