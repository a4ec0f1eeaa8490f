use approx::assert_abs_diff_eq;
use serde_json::json;

use super::{Desk, numbers};

/// Checks that the coverage of `c.json` on `test.csv` is at most three standard errors short of
/// 0.9, given the rows that calibrated it, and returns the mean size.
fn covers(desk: &Desk, calibration_rows: f64) -> f64 {
    let scores = desk.json("evaluate c.json test.csv");
    let error = (0.09 / calibration_rows + 0.09 / scores["rows"].as_f64().unwrap()).sqrt();
    assert!(scores["coverage"].as_f64().unwrap() > 0.9 - 3.0 * error, "{scores}");
    scores["mean_size"].as_f64().unwrap()
}

#[test]
fn every_method_for_classes_covers_and_agrees_with_its_p_values() {
    let desk = Desk::new();
    desk.deal("spambase");
    desk.run("fit train.csv --radius 0.02 -o m.json");
    let calibrate = |options: &str| {
        desk.json(&format!("calibrate m.json held.csv --alpha 0.1 -o c.json {options}"))
    };
    let plain = calibrate("--method lac");
    assert_eq!([&plain["rank"], &plain["beta"]], [&json!(1382), &json!([1382.0, 153.0])]);
    let plain_size = covers(&desk, 1534.0);
    for options in ["--method aps", "--method raps --randomise", "--per-class"] {
        calibrate(options);
        covers(&desk, 1534.0);
        let answer = desk.json("predict c.json test.csv --p-values");
        let sets = answer["set"].as_array().unwrap().iter();
        let held: Vec<bool> =
            sets.map(|set| set.as_array().unwrap().contains(&json!("1"))).collect();
        assert_eq!(
            held,
            numbers(&answer["p_value_1"]).iter().map(|&p| p > 0.1).collect::<Vec<_>>()
        );
    }
    assert_eq!(desk.json("evaluate c.json test.csv")["by_class"][1]["class"], "1");
    calibrate("--shift 0.02 --order 1");
    assert!(covers(&desk, 1534.0) > plain_size);

    desk.refuses("calibrate m.json train.csv --alpha 0.1", "were used to fit the model");
    desk.run("fit train.csv --radius 0.02 --alpha 0.1 -o split.json");
    desk.refuses("calibrate split.json train.csv --alpha 0.1", "were used to fit the model");
    desk.refuses("calibrate m.json held.csv --alpha 0.1 --order 1", "no effect");
    desk.refuses("calibrate m.json held.csv --alpha 0.1 --method quantile", "classes");
    desk.refuses("predict m.json test.csv --p-values", "calibrate it first");
}

#[test]
fn every_method_for_numbers_covers() {
    let desk = Desk::new();
    desk.deal("concrete");
    desk.run("fit train.csv --loss squared -o m.json");
    for method in ["residual", "studentised", "quantile --training train.csv"] {
        let calibrate =
            format!("calibrate m.json held.csv --alpha 0.1 --method {method} -o c.json");
        assert!(covers(&desk, desk.number(&calibrate, "calibration_rows")) < 40.0);
    }
    assert!(
        desk.run("predict c.json test.csv --p-values")
            .0
            .starts_with("prediction,lower,upper,width,p_value\n")
    );
    let fit = desk.json("fit train.csv --loss squared --alpha 0.1 --method quantile -o c.json");
    assert_eq!([&fit["rows"], &fit["calibration_rows"]], [&json!(258), &json!(86.0)]);
    covers(&desk, 86.0);
}

#[test]
fn groups_and_shift_weights_follow_the_model_into_later_files() {
    let desk = Desk::new();
    let row = |i: i32| {
        let (site, noise) = if i % 2 == 0 { ("calm", 0.1) } else { ("wild", 10.0) };
        format!("{i},{site},1,{}\n", f64::from(i) + noise * f64::from(i * i).sin())
    };
    desk.write("t.csv", format!("x,site,ratio,y\n{}", (0..200).map(row).collect::<String>()));
    desk.write("new.csv", "ratio,site,x\n1,calm,5\n1,Wild,5\n1,new,5\n1000,calm,5\n");
    desk.run("fit t.csv --loss squared --scale standard --alpha 0.2 --group 2 --shift-weights ratio -o m.json");
    let answer = desk.json("predict m.json new.csv");
    let widths = answer["width"].as_array().unwrap();
    assert!(widths[0].as_f64().unwrap() * 3.0 < widths[1].as_f64().unwrap(), "{answer}");
    assert!(widths[2].is_null() && widths[3].is_null());
    assert!(desk.run("predict m.json new.csv").0.ends_with(",-inf,inf,inf\n"));
}

#[test]
fn bare_scores_get_the_exact_rank_or_the_number_of_rows_needed() {
    let desk = Desk::new();
    let scores =
        |rows: usize| desk.write("s.csv", (1..=rows).map(|k| format!("{k}\n")).collect::<String>());
    for (rows, alpha, rank) in [
        (149, "0.18", 123.0),
        (99, "0.45", 55.0),
        (19, "0.1", 18.0),
        (9, "0.7", 3.0),
        (9, "0.1", 9.0),
    ] {
        scores(rows);
        assert_eq!(desk.number(&format!("wrap s.csv --alpha {alpha}"), "threshold"), rank);
    }
    desk.write("new.csv", "9\n9.5\n");
    assert_eq!(
        desk.run("wrap s.csv new.csv --alpha 0.1 --p-values").0,
        "conforms,p_value\nyes,0.2\nno,0.1\n"
    );
    scores(8);
    assert!(desk.json("wrap s.csv --alpha 0.1")["threshold"].is_null());
    assert!(desk.run("wrap s.csv --alpha 0.1").1.contains("at least 9 calibration rows"));
    desk.write("s.csv", "score\n1\nNaN\n3\n");
    desk.refuses("wrap s.csv --alpha 0.5", "line 3");
}

#[test]
fn predictions_from_elsewhere_become_sets_and_intervals() {
    let desk = Desk::new();
    desk.write(
        "c.csv",
        "label,probability_dog,probability_cat\ncat,0.1,0.9\nDog,0.6,0.4\ncat,0.7,0.3\n",
    );
    desk.write("new.csv", "probability_cat,probability_dog\n0.5,0.5\n0.95,0.05\n");
    assert_eq!(
        desk.json("wrap c.csv new.csv --alpha 0.25")["set"],
        json!([["dog", "cat"], ["cat"]])
    );

    desk.write("c.csv", "lower,upper,label\n0,10,5\n0,10,4\n0,10,3\n");
    desk.write("new.csv", "lower,upper\n0,10\n0,2\n");
    assert_eq!(
        desk.run("wrap c.csv new.csv --alpha 0.25").0,
        "prediction,lower,upper,width\n5.0,3.0,7.0,4.0\n1.0,,,0.0\n"
    );

    desk.write("c.csv", "prediction,spread,label\n0,1,1\n0,2,-4\n0,4,2\n");
    assert_abs_diff_eq!(desk.number("wrap c.csv --alpha 0.25", "threshold"), 2.0);
    assert_abs_diff_eq!(desk.number("wrap c.csv --alpha 0.25 --method residual", "threshold"), 4.0);
    desk.refuses("wrap @wine --alpha 0.1", "no column holds predictions");
}

#[test]
fn the_methods_that_refit_cover_new_rows() {
    let desk = Desk::new();
    desk.deal("wine");
    let truth = desk.read("test.csv");
    for way in ["full", "cv+:5", "jackknife+"] {
        let answer = desk
            .json(&format!("conformal train.csv test.csv --alpha 0.1 --radius 0.05 --by {way}"));
        let sets = answer["set"].as_array().unwrap().iter().map(|set| set.as_array().unwrap());
        let labels = truth.lines().skip(1).map(|row| json!(row.rsplit(',').next()));
        assert!(sets.clone().zip(labels).filter(|(set, label)| set.contains(label)).count() >= 47);
        assert!(sets.map(Vec::len).sum::<usize>() < 70);
    }
}

#[test]
fn full_sets_are_the_same_whether_refits_are_skipped_or_not() {
    let desk = Desk::new();
    let row = |i: i32| {
        let [a, b, noise] = [1, 2, 3].map(|k| f64::from(k * i * i).sin());
        format!("{a},{b},{}\n", u8::from(a + noise > 0.0))
    };
    desk.write("t.csv", format!("a,b,y\n{}", (1..60).map(row).collect::<String>()));
    desk.write("new.csv", format!("a,b,y\n{}", (60..90).map(row).collect::<String>()));
    let sets = |more: &str| {
        let fixed = "--by full --scale none --cost l2 --radius 0.05";
        desk.json(&format!("conformal t.csv new.csv --alpha 0.2 {fixed}{more}"))["set"].clone()
    };
    // No label is worth flipping at this cost, but nothing is skipped if one could be.
    assert_eq!(sets(""), sets(" --flip-cost 1000"));
}

#[test]
fn weighted_rows_are_not_split_for_calibration() {
    let desk = Desk::new();
    let rows = (0..60).map(|i| format!("{},1000,{}\n", i % 9, i % 5));
    desk.write("t.csv", format!("x,w,y\n{}", rows.collect::<String>()));
    desk.refuses("fit t.csv --weights w --loss squared --alpha 0.1", "weights such as 1000");
}
