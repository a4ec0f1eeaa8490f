//! Every random problem ends certified, and no bound contradicts another solver's answer.
//!
//! `WDRO_PROBLEMS=20000 cargo test --release --test suite soundness -- --nocapture` runs more.

use rayon::prelude::*;
use wdro::{Learner, Solver};

use super::random::{Problem, large_problem, problem};

fn count(default: u64) -> u64 {
    std::env::var("WDRO_PROBLEMS").map_or(default, |count| count.parse().unwrap())
}

/// The loss of the model that ignores the features, which is the unit of a gap.
fn null_loss(Problem { sample, estimator, .. }: &Problem) -> f64 {
    let mut path = estimator.clone().flip_cost(None).path(sample).unwrap();
    let top = path.top_radius().unwrap();
    path.fit(2.0 * top + 1e-100).unwrap().worst_case_loss()
}

fn check_certified(problem: &Problem) -> Result<(), String> {
    let model =
        problem.estimator.learn(&problem.sample, None).map_err(|error| error.to_string())?;
    let (proof, unit) = (model.certificate().unwrap(), null_loss(problem));
    let dual = problem.estimator.dual(problem.sample.view()).unwrap();
    let worst = dual.worst_case_loss(&model.solution().linear).unwrap();
    let inside = proof.lower - 1e-9 * unit <= worst && worst <= proof.upper + 1e-9 * unit;
    if inside && (0.0..=1e-8 * unit).contains(&proof.gap) {
        Ok(())
    } else {
        Err(format!("{proof:?}, worst {worst}"))
    }
}

fn check_all_certified(draw: fn(u64) -> Problem, count: u64) {
    let failure = |seed| {
        let problem = draw(seed);
        check_certified(&problem).err().map(|fault| format!("{}: {fault}", problem.description))
    };
    let failures: Vec<String> = (0..count).into_par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn random_problems_end_certified() {
    check_all_certified(problem, count(1500));
}

#[test]
fn classes_that_coincide_under_a_singular_cost_have_a_finite_worst_case() {
    for seed in [3689, 5317, 12742, 13381] {
        check_certified(&problem(seed)).unwrap();
    }
}

#[test]
fn large_random_problems_end_certified() {
    check_all_certified(large_problem, count(600) / 10);
}

#[test]
fn clarabel_agrees_wherever_it_converges() {
    let compare = |seed| {
        let Problem { sample, estimator, description } = problem(seed);
        let conic =
            estimator.clone().solver(Solver::Conic).learn(&sample, None).ok()?.worst_case_loss();
        let proof = estimator.learn(&sample, None).unwrap().certificate().unwrap();
        let unit = null_loss(&problem(seed));
        assert!(proof.lower <= conic + 1e-9 * unit, "{description}: {proof:?} against {conic}");
        assert!(
            conic - proof.upper <= 2e-6 * conic.max(1.0),
            "{description}: {proof:?} against {conic}"
        );
        Some(())
    };
    let (tried, converged) =
        (count(60), (0..count(60)).into_par_iter().filter_map(compare).count() as u64);
    println!("Clarabel converged on {converged} of {tried}");
    assert!(10 * converged >= 8 * tried);
}

#[test]
fn a_warm_start_changes_nothing() {
    for seed in 0..200 {
        let problem = problem(seed);
        let (mut path, unit) =
            (problem.estimator.path(&problem.sample).unwrap(), null_loss(&problem));
        let top = path.top_radius().unwrap();
        for share in [1.5, 0.5, 0.05, 0.002, 0.3] {
            let warm = path.fit(share * top).unwrap().worst_case_loss();
            let cold =
                problem.estimator.clone().radius(share * top).learn(&problem.sample, None).unwrap();
            assert!(
                (warm - cold.worst_case_loss()).abs() <= 1e-8 * unit,
                "{} at {share}",
                problem.description
            );
        }
    }
}
