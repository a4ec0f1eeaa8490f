use approx::{assert_abs_diff_eq, assert_relative_eq};

use super::{Desk, numbers};

#[test]
fn at_its_own_radius_a_model_meets_its_objective_on_rows_in_the_original_units() {
    let desk = Desk::new();
    // A model that was fitted with a weight column scores later rows by theirs.
    let with_weights = |text: String| {
        let (header, rows) = text.split_once('\n').unwrap();
        format!(
            "weight,{header}\n{}",
            rows.lines().map(|row| format!("1,{row}\n")).collect::<String>()
        )
    };
    let cases = [
        ("breast_cancer", "--order 2"),
        ("breast_cancer", "--flip-cost 1"),
        ("concrete", "--loss squared"),
        ("concrete", "--loss squared --cost local"),
        ("breast_cancer", "--loss hinge --cost local"),
    ];
    for (name, options) in cases {
        desk.deal(name);
        desk.write("t.csv", with_weights(desk.read("train.csv")));
        let fit = format!("fit t.csv --weights weight {options} --radius 0.1 -o m.json");
        let objective = desk.number(&fit, "objective");
        let worst = desk.number("stress m.json t.csv -o moved.csv", "worst_loss");
        assert_relative_eq!(worst, objective, max_relative = 1e-6);
        assert_relative_eq!(
            desk.number("evaluate m.json moved.csv", "loss"),
            worst,
            max_relative = 1e-6
        );
    }
}

#[test]
fn coefficients_from_elsewhere_are_stressed_in_their_own_units() {
    let desk = Desk::new();
    desk.write("t.csv", "x,unused,y\n-2,5,a\n-1,6,a\n1,7,b\n2,8,b\n");
    desk.write("named.csv", "intercept,x\n0,3\n");
    desk.write("bare.csv", "3,0\n");
    for file in ["named.csv", "bare.csv"] {
        let worst =
            desk.json(&format!("stress --coefficients {file} t.csv --order 1 --radius 0:0.5:3"));
        let plain = ((-6_f64).exp().ln_1p() + (-3_f64).exp().ln_1p()) / 2.0;
        assert_abs_diff_eq!(
            numbers(&worst["worst_loss"])[..],
            [plain, plain + 0.75, plain + 1.5],
            epsilon = 1e-12
        );
        assert_abs_diff_eq!(numbers(&worst["worst_error"])[..], [0.0, 0.25, 0.5], epsilon = 1e-12);
    }
    let summary =
        desk.run("stress --coefficients named.csv t.csv --order 1 --radius 0.1 -o moved.csv").0;
    assert!(summary.contains("No distribution attains"));
    assert!(desk.read("moved.csv").starts_with("x,unused,y,weight,source_line,distance\n-2,5,a,"));

    desk.write("named.csv", "z,x\n0,3\n");
    desk.refuses("stress --coefficients named.csv t.csv --radius 1", "\"z\"");
    desk.refuses("stress --coefficients bare.csv t.csv --radius 1,2 -o moved.csv", "one radius");
    desk.refuses("stress m.json t.csv --radius 1 --cost l1", "for --coefficients");
}

#[test]
fn a_searched_worst_case_says_so() {
    let desk = Desk::new();
    desk.write("t.csv", "x,z,y\n-2,5,a\n-1,7,a\n0.5,8,a\n0,6,b\n1,7,b\n2,9,b\n");
    for (cost, searched) in [("quadratic", true), ("local", false)] {
        let objective =
            desk.number(&format!("fit t.csv --cost {cost} --radius 0.2 -o m.json"), "objective");
        let worst = desk.json("stress m.json t.csv -o moved.csv");
        assert_eq!(worst["searched"], searched);
        assert_abs_diff_eq!(worst["rows_loss"].as_f64().unwrap(), objective, epsilon = 1e-7);
        assert!(worst["worst_error"].as_f64() > worst["error"].as_f64());
        assert_eq!(desk.run("stress m.json t.csv").0.contains("No bound is proved"), searched);
    }
}
