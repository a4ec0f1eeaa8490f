#![cfg(feature = "cli")]

use crate::command::Desk;

/// The page for `test.csv` under the model that these options fit to `train.csv`.
fn page(desk: &Desk, options: &str) -> String {
    desk.run(&format!("fit train.csv -o m.json {options}"));
    let plots = desk.number("report m.json test.csv -o page.html", "plots") as usize;
    let page = desk.read("page.html");
    assert_eq!([page.matches("<svg").count(), page.matches("<figcaption>").count()], [plots; 2]);
    for unwanted in ["NaN", "<script", "<img", " href="] {
        assert!(!page.contains(unwanted), "{unwanted} with {options}");
    }
    page
}

#[track_caller]
fn assert_has(page: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(page.contains(part), "the page lacks {part}"));
}

fn write_both(desk: &Desk, text: &str) {
    desk.write("train.csv", text);
    desk.write("test.csv", text);
}

#[test]
fn a_classifier_gets_every_plot_and_the_figures_of_the_other_commands() {
    let desk = Desk::new();
    desk.deal("breast_cancer");
    let page = page(&desk, "--alpha 0.1");
    assert_eq!(page.matches("<svg").count(), 14);
    assert_has(&page, &["Held-out loss", "Spectrum of the cost", "Forecast against outcome"]);
    let percent = |line: &str, key: &str| format!("{:.1}%", 100.0 * desk.number(line, key));
    let evaluated = |key| format!("<dd>{}</dd>", percent("evaluate m.json test.csv", key));
    let worst = format!(" to {}.", percent("stress m.json test.csv", "worst_error"));
    assert_has(&page, &[&evaluated("accuracy"), &evaluated("coverage"), &worst, "a fair test"]);
    assert!(desk.run("report m.json test.csv -o - --threads 1").0 == page);
}

#[test]
fn regression_and_several_classes_get_their_own_plots() {
    let desk = Desk::new();
    desk.deal("concrete");
    let regression = page(&desk, "--loss squared --alpha 0.1");
    assert_has(&regression, &["Worst-case RMSE", "Predicted against", "Widths of the intervals"]);
    assert_has(&page(&desk, "--loss quantile:0.9 --radius 0.01"), &["the model aims at 90%"]);
    desk.deal("wine");
    assert_has(&page(&desk, "--radius 0.01"), &["one of 3 classes", "class 2", "likeliest class"]);
    let row = |i: usize| format!("{},{},k{}\n", i % 5 + i % 3, i % 7 + i % 5 % 2, i % 5);
    write_both(&desk, &(0..100).map(row).collect::<String>());
    assert_has(&page(&desk, "--radius 0.01"), &["three that the model confuses", "training rows,"]);
}

#[test]
fn every_cost_has_a_picture_of_the_adversary() {
    let desk = Desk::new();
    let row = |i: usize| format!("{},{},{}\n", i % 11, i % 4, i % 11 + i % 5 > 7);
    write_both(&desk, &format!("a,b,y\n{}", (0..30).map(row).collect::<String>()));
    desk.write("cost.csv", "2,1\n1,3\n");
    for cost in ["l2", "l1", "linf", "lp:3", "cost.csv", "local", "quadratic"] {
        let page = page(&desk, &format!("--radius 0.05 --cost {cost}"));
        assert_has(&page, &["moves of length", "The arrows are", "Worst-case loss"]);
    }
    assert_has(&page(&desk, "--radius 0.05 --order 1 --flip-cost 0.2"), &["label flipped"]);
    assert_has(&page(&desk, "--radius 0.05 --ignore b --loss hinge"), &["row number", "hinge"]);
    assert_has(&page(&desk, "--radius 100"), &["every coefficient is zero"]);
    assert_has(&page(&desk, "--radius 0"), &["not guarded"]);
}

#[test]
fn many_rows_and_wide_sparse_ones_make_a_small_page() {
    let desk = Desk::new();
    let row = |i: usize| format!("{} {}:1 {}:0.5\n", (i % 9 + i % 2) / 5, 1 + i % 9, 10 + 3 * i);
    write_both(&desk, &(0..21_000).map(row).collect::<String>());
    let page = page(&desk, "--radius 0.01");
    assert_has(&page, &["21,000 rows", "moves a sample of 20,000 rows"]);
    assert!(page.len() < 300_000);
}

#[test]
fn names_from_the_file_stay_text() {
    let desk = Desk::new();
    let kinds = ["<script>no</script>", "</svg>&amp;"];
    let row = |i: usize| format!("{i},{},{}\n", i % 3, kinds[usize::from(i + i % 7 > 22)]);
    let header = "<img src=x>,\"a\"\"\u{202e}b\",</title>\n";
    write_both(&desk, &format!("{header}{}", (0..40).map(row).collect::<String>()));
    let page = page(&desk, "--radius 0.05 --alpha 0.2");
    assert_has(&page, &["&lt;img src=x&gt;", "&lt;script&gt;no", "&lt;/svg&gt;&amp;amp;"]);
    assert_eq!(page.matches("</title>").count(), 1);
    assert_eq!(page.matches("</svg>").count(), page.matches("<svg").count());
    assert!(!page.contains('\u{202e}'));
}

#[test]
fn a_report_that_fails_leaves_the_old_page() {
    let desk = Desk::new();
    desk.deal("wine");
    let old = page(&desk, "--radius 0.01");
    desk.refuses("report m.json @concrete -o page.html", "the model needs the column");
    desk.refuses("report m.json test.csv -o m.json", "is an input");
    desk.refuses("report m.json test.csv -o - --json", "standard output");
    assert!(desk.read("page.html") == old);
}
