//! `wdro reproduce`, end to end.

use serde_json::Value;

use crate::command::Desk;

/// A desk whose folder holds a small file in the place of UCI's banknotes.
fn desk_with_banknotes() -> Desk {
    let row =
        |i: u32| format!("{},{},{}\n", f64::from(i).sin() + f64::from(i % 2), i * i % 7, i % 2);
    let desk = Desk::new();
    desk.write("data_banknote_authentication.txt", (0..60).map(row).collect::<String>());
    desk
}

#[test]
fn with_no_files_it_runs_the_bundled_sets_and_says_how_to_get_the_rest() {
    let mut command = Desk::new().command("reproduce --repeats 1 --methods LR --json");
    let empty = tempfile::tempdir().unwrap();
    let output = command.current_dir(&empty).env("WDRO_CACHE", empty.path()).output().unwrap();
    let table: Value = serde_json::from_slice(&output.stdout).unwrap();
    let cells = table["cells"].as_array().unwrap();
    assert_eq!(
        cells.iter().map(|cell| &cell["dataset"]).collect::<Vec<_>>(),
        ["BC", "Magic", "SB"]
    );
    assert_eq!(cells[0]["published_test_loss"], 8.75);
    let note = String::from_utf8(output.stderr).unwrap();
    assert!(note.contains("BN, QSAR, MB") && note.contains("wdro datasets fetch"), "{note}");
}

#[test]
fn every_method_gives_the_same_bytes_on_any_number_of_threads() {
    let desk = desk_with_banknotes();
    let table = |options| desk.json(&format!("reproduce --data . --sets BN --repeats 3 {options}"));
    let one = table("--threads 1");
    assert_eq!(one["cells"].as_array().unwrap().len(), 8);
    assert_eq!(one, table("--threads 3"));
    assert_ne!(one["cells"], table("--seed 1")["cells"]);
}

#[test]
fn every_format_marks_a_file_that_is_not_the_published_one() {
    let desk = desk_with_banknotes();
    let line = "reproduce --data . --sets bn --repeats 2 --methods DRO-L,Euclidean --format";
    for (format, published, mark) in [
        ("text", "0.275 ± 0.093", "NOT the published file"),
        ("markdown", "| 0.275 ± 0.093 |", "NOT the published file"),
        ("latex", r"& 0.275 $\pm$ 0.093 &", "NOT the published file"),
        ("csv", ",0.275,0.093,", ",20,40,altered\n"),
        ("json", r#""published_test_loss":0.275"#, r#""source":"altered""#),
    ] {
        let table = desk.run(&format!("{line} {format}")).0;
        assert!(table.contains(published) && table.contains(mark), "{table}");
    }
}

#[test]
fn a_file_of_your_own_runs_and_its_name_stays_text() {
    let desk = desk_with_banknotes();
    desk.write("=a_<b>.csv", desk.read("data_banknote_authentication.txt"));
    let line = "reproduce =a_<b>.csv --train-rows 25 --repeats 2 --methods default";
    let cell = &desk.json(line)["cells"][0];
    assert!(cell["test_rows"] == 35 && cell["published_accuracy"].is_null(), "{cell}");
    for (format, name) in [("csv", "\n'=a_<b>"), ("markdown", r"=a\_\<b\>"), ("latex", r"=a\_$<$b")]
    {
        assert!(desk.run(&format!("{line} --format {format}")).0.contains(name), "{format}");
    }
    desk.refuses(&format!("{line} -o =a_<b>.csv"), "is an input");
}

#[test]
fn requests_that_cannot_be_met_are_refused() {
    let desk = desk_with_banknotes();
    desk.refuses("reproduce --data nowhere", "holds none");
    desk.refuses("reproduce --data . --sets QSAR", "wdro datasets fetch");
    desk.refuses("reproduce --data . --repeats 0", "from 1 to");
    desk.refuses("reproduce --methods SVM", "choose from LR, LRL1");
    desk.refuses("reproduce --label y", "a file of your own");
    desk.refuses("reproduce @wine", "two classes");
    desk.refuses("reproduce @breast_cancer --train-rows 569", "cannot be split");
}
