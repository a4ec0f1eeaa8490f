use std::io::Read;
use std::process::Stdio;

use approx::assert_abs_diff_eq;
use serde_json::json;

use super::{Desk, numbers};

/// Overlapping classes with the given names, and a weight in the middle column.
fn small_table([no, yes]: [&str; 2]) -> String {
    let row = |i: i32| format!("{i},{},{}\n", 1 + i % 2, if i + i * 7 % 5 > 12 { yes } else { no });
    format!("x,w,kind\n{}", (0..24).map(row).collect::<String>())
}

#[test]
fn the_default_fit_is_summarised_for_people_and_for_scripts() {
    let desk = Desk::new();
    let (summary, warnings) = desk.run("fit @breast_cancer");
    for words in [
        "30 columns used as numbers",
        "radius",
        "worst-case loss",
        "duality gap",
        "held-out accuracy",
        "worst_texture",
    ] {
        assert!(summary.contains(words), "{summary}");
    }
    assert_eq!(warnings, "");
    let fit = desk.json("fit @breast_cancer");
    assert_eq!(
        [&fit["rows"], &fit["classes"], &fit["cost"]],
        [&json!(569), &json!(["0", "1"]), &json!("learned")]
    );
    assert_eq!(numbers(&fit["coefficients"]).len(), 30);
    assert!(
        fit["gap"].as_f64().unwrap() < 1e-8 && fit["held_out_accuracy"].as_f64().unwrap() > 0.96
    );
    assert!(
        ["objective", "radius", "intercept", "fit_seconds"].iter().all(|key| fit[key].is_f64())
    );
}

#[test]
fn one_and_two_threads_save_the_same_bytes() {
    let desk = Desk::new();
    for threads in [1, 2] {
        desk.run(&format!(
            "fit @spambase --seed 7 --folds 3 --alpha 0.1 --threads {threads} -o {threads}.json"
        ));
    }
    assert!(desk.read("1.json") == desk.read("2.json"));
}

#[test]
fn predictions_agree_with_the_evaluation() {
    let desk = Desk::new();
    desk.deal("wine");
    assert_eq!(desk.json("fit train.csv -o m.json")["coefficients"].as_array().unwrap().len(), 3);
    let (predicted, truth) = (desk.run("predict m.json test.csv").0, desk.read("test.csv"));
    assert!(predicted.starts_with("prediction,probability_0,probability_1,probability_2\n"));
    let rows: Vec<_> = predicted.lines().zip(truth.lines()).skip(1).collect();
    let right =
        rows.iter().filter(|(said, row)| said.split(',').next() == row.rsplit(',').next()).count();
    let accuracy = desk.number("evaluate m.json test.csv", "accuracy");
    assert_abs_diff_eq!(accuracy, right as f64 / rows.len() as f64, epsilon = 1e-12);

    desk.deal("concrete");
    desk.run("fit train.csv --loss squared -o m.json");
    let scores = desk.json("evaluate m.json test.csv");
    assert_abs_diff_eq!(
        scores["rmse"].as_f64().unwrap().powi(2),
        scores["loss"].as_f64().unwrap(),
        epsilon = 1e-9
    );
}

#[test]
fn labels_come_back_as_given_and_columns_go_by_name() {
    let desk = Desk::new();
    desk.write("new.csv", "w,x\n1,0\n1,23\n");
    let answers = [["no", "yes"], ["-1", "+1"], ["2", "10"], ["=a", "=b"]].map(|names| {
        desk.write("t.csv", small_table(names));
        desk.run("fit t.csv -o m.json");
        let answer = desk.json("predict m.json new.csv");
        assert_eq!(answer["prediction"], json!(names));
        numbers(&answer[format!("probability_{}", names[1])])
    });
    assert!(answers.iter().all(|answer| *answer == answers[0]));
    assert!(desk.run("predict m.json new.csv").0.contains("\n'=a,"));
}

#[test]
fn a_weight_counts_as_copies() {
    let desk = Desk::new();
    let table = small_table(["no", "yes"]);
    let twice: Vec<&str> = table.lines().filter(|row| row.contains(",2,")).collect();
    desk.write("weighted.csv", &table);
    desk.write("copies.csv", format!("{table}{}\n", twice.join("\n")));
    let weighted = desk.number("fit weighted.csv --weights w", "objective");
    assert_eq!(weighted, desk.number("fit copies.csv --ignore w", "objective"));
}

#[test]
fn a_saved_cost_fits_as_the_learned_one_does_on_either_solver() {
    let desk = Desk::new();
    let ratio = desk.number("metric @breast_cancer --scale standard -o cost.csv", "objective");
    assert_abs_diff_eq!(ratio, 0.3088105781, epsilon = 1e-9);
    let fit = "fit @breast_cancer --scale standard --cost cost.csv --radius 0.1";
    assert_abs_diff_eq!(desk.number(fit, "objective"), 0.087844965, epsilon = 1e-7);

    desk.write("t.csv", small_table(["no", "yes"]));
    let [auto, conic] = ["auto", "conic"]
        .map(|solver| desk.number(&format!("fit t.csv --solver {solver}"), "objective"));
    assert_abs_diff_eq!(auto, conic, epsilon = 2e-6);
}

#[test]
fn pairs_and_rows_for_the_cost_come_from_files() {
    let desk = Desk::new();
    desk.write("t.csv", "a,b,y\n0,0,no\n0,1,no\n1,0,yes\n1,1,yes\n");
    desk.write("other.csv", "b,a,y\n0,0,no\n0,1,no\n1,0,yes\n1,1,yes\n");
    desk.write("pairs.csv", "1,3,similar\n1,2,dissimilar\n");
    let diagonal = |options: &str| {
        numbers(&desk.json(&format!("metric t.csv --max-condition 4{options}"))["diagonal"])
    };
    assert_abs_diff_eq!(diagonal("")[..], [1.6, 0.4], epsilon = 1e-9);
    assert_abs_diff_eq!(diagonal(" --pairs pairs.csv")[..], [0.4, 1.6], epsilon = 1e-9);
    assert_abs_diff_eq!(diagonal(" --cost-rows other.csv")[..], [0.4, 1.6], epsilon = 1e-9);
    desk.write("pairs.csv", "1,3,similar\n0,2,dissimilar\n");
    desk.refuses("metric t.csv --pairs pairs.csv", "pairs.csv: line 2 is no pair");
}

#[test]
fn the_user_is_told_when_rwpi_leaves_no_coefficient() {
    let desk = Desk::new();
    desk.write("t.csv", small_table(["no", "yes"]));
    let (summary, warning) = desk.run("fit t.csv --ignore x --radius rwpi");
    assert!(summary.contains("by RWPI") && warning.contains("every coefficient is zero"));
    assert_eq!(desk.run("fit @spambase --radius rwpi").1, "");
}

#[test]
fn a_failure_names_its_cause_and_leaves_the_old_output() {
    let desk = Desk::new();
    desk.write("m.json", "old");
    desk.write("t.csv", small_table(["no", "yes"]));
    desk.write("separable.csv", "x,y\n-2,0\n-1,0\n1,1\n2,1\n");
    desk.write("two.csv", "x,y\n1,cat\n2,dog\n");
    desk.write("weights.csv", "x,w,y\n1,1,a\n\n2,-3,b\n3,1,a\n");
    desk.write("indefinite.csv", "1,2\n2,1\n");
    desk.write("three.csv", "1,0,0\n0,1,0\n0,0,1\n");
    let cases = [
        ("separable.csv --radius 0", "separable"),
        ("two.csv", "\" has one row"),
        ("weights.csv --weights w", "weights.csv: line 4: the weight is -3"),
        ("absent.csv", "absent.csv: cannot be read"),
        ("@concrete", "--loss squared"),
        ("@wine --flip-cost cv", "two classes only"),
        (
            "t.csv --cost indefinite.csv",
            "indefinite.csv: the cost matrix has the negative eigenvalue",
        ),
        ("t.csv --cost three.csv", "for 3 features but the rows have 2"),
        ("t.csv --cost l3", "unknown cost `l3`"),
        ("t.csv --cost l2 --pairs knn:3", "no effect"),
        ("t.csv --radius -1", "not negative"),
        ("t.csv --radius rwpi --order 2", "rwpi radius is offered"),
        ("t.csv --folds 1", "at least 2 folds"),
        ("t.csv --per-class", "--alpha"),
        ("t.csv --alpha 0.1 --precision 2", "between 0 and 1"),
    ];
    for (arguments, words) in cases {
        desk.refuses(&format!("fit {arguments} -o m.json"), words);
    }
    assert_eq!(desk.read("m.json"), "old");
    desk.refuses("fit t.csv -o ./t.csv", "is an input");
    desk.refuses("predict m.json t.csv", "m.json: this is not a model file");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let desk = Desk::new();
    desk.run("fit @magic --radius 0.1 -o m.json");
    let mut command = desk.command("predict m.json @magic");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert!(ended.status.success() && ended.stderr.is_empty());
}

#[test]
fn every_command_has_help_with_examples() {
    let desk = Desk::new();
    for command in [
        "fit",
        "predict",
        "evaluate",
        "metric",
        "stress",
        "calibrate",
        "conformal",
        "wrap",
        "report",
    ] {
        assert!(desk.run(&format!("{command} --help")).0.contains(&format!("\n  wdro {command} ")));
    }
}

#[test]
fn every_instruction_set_gives_the_same_model() {
    let desk = Desk::new();
    for line in ["fit @spambase --radius 0.1", "fit @wine", "fit @concrete --loss squared"] {
        let [best, avx2, portable] = ["", "avx2", "portable"].map(|level| {
            let mut command = desk.command(&format!("{line} --json"));
            let output = command.env("WDRO_SIMD", level).output().unwrap();
            let fit: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
            ["objective", "radius"].map(|key| fit[key].as_f64().unwrap())
        });
        for other in [avx2, portable] {
            approx::assert_relative_eq!(best[..], other[..], max_relative = 1e-6);
        }
    }
}
