//! Seeded problems of every kind, on which the two solvers must agree.

use wdro::solve::Dual;

use super::agreed;
use crate::adversary::problems::Problem;

fn check(seeds: std::ops::Range<u64>) {
    let failure = |seed: u64| {
        let problem = Problem::random(seed);
        let dual = Dual::new(problem.sample(), problem.loss, problem.ball.clone()).unwrap();
        agreed(&dual.intercept(problem.intercept)).err().map(|fault| format!("{problem}: {fault}"))
    };
    let failures: Vec<String> = seeds.filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_solvers_agree_on_random_problems() {
    check(0..300);
}

#[test]
#[ignore = "takes minutes"]
fn the_solvers_agree_on_many_more() {
    check(300..20_000);
}
