//! Seeded problems of every kind, on which the two solvers must agree.

use wdro::solve::Dual;

use super::agreed;
use crate::adversary::problems::Problem;

fn check(seeds: impl IntoIterator<Item = u64>) {
    let failure = |seed: u64| {
        let problem = Problem::random(seed);
        let dual = Dual::new(problem.sample(), problem.loss, problem.ball.clone()).unwrap();
        agreed(&dual.intercept(problem.intercept)).err().map(|fault| format!("{problem}: {fault}"))
    };
    let failures: Vec<String> = seeds.into_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_solvers_agree_on_random_problems() {
    check(0..300);
}

#[test]
fn two_classes_may_share_their_coefficients_under_a_singular_cost() {
    check([4464, 12262]);
}

#[test]
#[ignore = "takes a minute"]
fn the_solvers_agree_on_many_more() {
    check(300..20_000);
}
