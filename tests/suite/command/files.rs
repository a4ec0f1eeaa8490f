//! What the command does with awkward files, and when memory or the disk runs out.

use std::process::{Command, Stdio};

use super::Desk;

fn table(header: &str, [no, yes]: [&str; 2]) -> String {
    let row = |i: usize| format!("{i},{},{}\n", ["@u", "@v"][i % 2], [no, yes][(i + i % 7) / 23]);
    format!("{header}\n{}", (0..40).map(row).collect::<String>())
}

#[test]
fn no_cell_that_we_write_is_a_formula() {
    let desk = Desk::new();
    desk.write("=t.csv", table("=x,+kind,-y", ["=no", "@yes"]));
    desk.write("said.csv", format!("score_=a,score_@b,label\n{}", "1,2,=a\n2,1,@b\n".repeat(5)));
    desk.run("fit =t.csv --radius 0.1 --alpha 0.2 -o m.json");
    desk.run("stress m.json =t.csv -o moved.csv");
    let written = [
        "predict m.json =t.csv --p-values",
        "conformal =t.csv =t.csv --alpha 0.2 --radius 0.1",
        "wrap said.csv said.csv --alpha 0.2",
        "reproduce =t.csv --repeats 1 --methods DRO-L --format csv",
    ];
    for text in written.map(|line| desk.run(line).0).into_iter().chain([desk.read("moved.csv")]) {
        let mut cells = text.split([',', '\n']).filter(|cell| cell.parse::<f64>().is_err());
        assert!(text.contains("'="), "{text}");
        assert!(!cells.any(|cell| cell.starts_with(['=', '+', '-', '@'])), "{text}");
    }
}

#[test]
fn rows_come_from_standard_input_and_a_cost_goes_to_standard_output() {
    let desk = Desk::new();
    desk.write("t.csv", table("x,kind,y", ["no", "yes"]));
    let rows = std::fs::File::open(desk.0.path().join("t.csv")).unwrap();
    let piped = desk.command("metric - -o -").stdin(rows).output().unwrap();
    desk.run("metric t.csv -o cost.csv");
    assert_eq!(String::from_utf8(piped.stdout).unwrap(), desk.read("cost.csv"));
    desk.refuses("fit t.csv -o -", "saved to a file");
    desk.refuses("fit t.csv -o absent/m.json", "no folder absent");
}

#[test]
fn names_in_side_files_may_differ_in_case_and_spacing() {
    let desk = Desk::new();
    desk.write("t.csv", table("my_x,kind,y", ["no", "yes"]));
    let losses = ["my_x,intercept", "My X,Intercept"].map(|header| {
        desk.write("w.csv", format!("{header}\n0.1,-2\n"));
        desk.number("stress --coefficients w.csv t.csv --radius 1", "worst_loss")
    });
    assert_eq!(losses[0], losses[1]);

    let rows = "0.75,0.25,a,seen\n0.5,0.5,b,seen\n0.125,0.875,b,new\n";
    desk.write("said.csv", format!("Probability a,PROBABILITY_b,Label,remark\n{rows}"));
    assert_eq!(desk.number("wrap said.csv --alpha 0.5", "threshold"), 0.25);
}

#[test]
fn a_damaged_or_newer_model_is_named_as_such() {
    let desk = Desk::new();
    desk.run("fit @wine --radius 0.1 -o m.json");
    let model = desk.read("m.json");
    desk.write("m.json", &model[..model.len() / 2]);
    desk.refuses("predict m.json @wine", "m.json: the model file is damaged");
    desk.write("m.json", model.replace("\"version\":1", "\"version\":2"));
    desk.refuses("predict m.json @wine", "has version 2");
}

/// The exit code and the message of `wdro fit` under a limit of the shell's `ulimit`.
#[cfg(target_os = "linux")]
fn fit_limited(desk: &Desk, limit: &str, arguments: &str) -> (Option<i32>, String) {
    let line = format!("ulimit -c 0; ulimit {limit}; exec \"$0\" fit --threads 1 {arguments}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &line, env!("CARGO_BIN_EXE_wdro")]).current_dir(desk.0.path());
    let ended = shell.stdout(Stdio::null()).output().unwrap();
    (ended.status.code(), String::from_utf8(ended.stderr).unwrap())
}

#[cfg(target_os = "linux")]
#[test]
fn limits_and_a_lack_of_memory_are_messages_under_a_cap() {
    let desk = Desk::new();
    let classes = (0..3003).map(|i| format!("{i},k{}\n", i % 1001)).collect::<String>();
    let cases = [
        ("1 1:1\n0 4000000000:1\n".into(), "limit of 20000000"),
        ("1,".repeat(1_000_001), "limit of 1000000 columns"),
        (classes, "limit of 1000 classes"),
        ("1 1:1\n0 20000000:1\n1 2:1\n0 3:1\n".into(), "out of memory"),
    ];
    for (text, words) in cases {
        desk.write("t", text);
        let (code, message) = fit_limited(&desk, "-v 250000", "t --radius 0.1");
        assert!(code == Some(1) && message.contains(words), "{code:?}: {message}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_that_is_killed_halfway_leaves_the_old_model() {
    let desk = Desk::new();
    desk.deal("breast_cancer");
    desk.write("m.json", "old");
    // The system kills a process that writes past this size.
    assert_eq!(fit_limited(&desk, "-f 1", "train.csv --radius 0.1 -o m.json").0, None);
    assert_eq!(desk.read("m.json"), "old");
}
