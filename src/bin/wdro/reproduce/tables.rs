//! The results for a reader: a few titled tables, as text, Markdown or LaTeX.

use wdro::experiment::{Cell, Dataset, Method, Origin, Scores, Spread};

use super::Results;
use crate::datasets::describe;
use crate::output::Summary;

/// The first row names the columns.
struct Table {
    title: String,
    rows: Vec<Vec<String>>,
}

impl Table {
    fn new(title: impl Into<String>, columns: &[&str], body: Vec<Vec<String>>) -> Self {
        let header = columns.iter().map(|&name| name.to_owned()).collect();
        Self { title: title.into(), rows: [vec![header], body].concat() }
    }
}

impl Results {
    pub fn text(&self) -> Summary {
        let mut page = Summary::default();
        page.line(self.heading());
        for Table { title, rows } in self.tables() {
            page.line("");
            page.line(title);
            page.table(&rows);
        }
        page
    }

    pub fn markdown(&self) -> Summary {
        let mut page = Summary::default();
        page.line(self.heading());
        for Table { title, rows } in self.tables() {
            page.line("");
            page.line(format_args!("**{}**", markdown(&title)));
            page.line("");
            for (k, row) in rows.iter().enumerate() {
                page.line(format_args!("| {} |", joined(row, markdown, " | ")));
                if k == 0 {
                    page.line(format_args!("|{}", "---|".repeat(row.len())));
                }
            }
        }
        page
    }

    pub fn latex(&self) -> Summary {
        let mut page = Summary::default();
        page.line(latex(&self.heading()));
        for Table { title, rows } in self.tables() {
            page.line("");
            page.line(format_args!(
                r"\begin{{table}}[ht]\centering\small\caption{{{}}}",
                latex(&title)
            ));
            page.line(format_args!(r"\begin{{tabular}}{{l{}}}", "r".repeat(rows[0].len() - 1)));
            for (k, row) in rows.iter().enumerate() {
                let rule = if k == 0 { r" \hline" } else { "" };
                // The braces keep a cell that opens with a bracket from the line break before it.
                page.line(format_args!(r"{{}}{} \\{rule}", joined(row, latex, " & ")));
            }
            page.line(r"\end{tabular}\end{table}");
        }
        page
    }

    fn heading(&self) -> String {
        let (repeats, seed) = (self.experiment.repeats, self.experiment.seed);
        let splits = if repeats == 1 { "split" } else { "splits" };
        format!("Mean ± standard deviation over {repeats} random {splits}, with seed {seed}.")
    }

    fn tables(&self) -> impl Iterator<Item = Table> {
        let sets = self.sets.iter().map(|(dataset, scores)| cells(dataset, scores));
        sets.chain([self.differences(), self.against_best()]).filter(|table| table.rows.len() > 1)
    }

    fn differences(&self) -> Table {
        let mut body = Vec::new();
        for method in Method::ALL {
            for (dataset, scores) in &self.sets {
                let twin = method.euclidean_twin();
                if let Some(cell) = twin.and_then(|twin| scores.difference(method, twin)) {
                    let show = |spread: Spread| {
                        let sign = if spread.mean < 0.0 { "" } else { "+" };
                        sign.to_owned() + &plus_minus(spread.mean, scores.standard_error(spread), 4)
                    };
                    let (loss, accuracy) = (show(cell.test_loss), show(cell.accuracy));
                    body.push(vec![method.name().into(), marked(dataset), loss, accuracy]);
                }
            }
        }
        let title = "Learned minus Euclidean cost on the same splits, ± standard error";
        Table::new(title, &["method", "set", "test loss", "accuracy"], body)
    }

    fn against_best(&self) -> Table {
        let row = |(dataset, scores): &(Dataset, Scores)| {
            let (loss, accuracy) = dataset.source()?.0.best_published();
            let (_, ours) = scores.cells().find(|cell| cell.0 == Method::Default)?;
            let compare = |ours: Spread, best: f64, beats: bool| {
                let verdict = if beats { "beaten" } else { "not beaten" };
                [
                    plus_minus(ours.mean, scores.standard_error(ours), 4),
                    format!("{best:.3} {verdict}"),
                ]
            };
            let loss = compare(ours.test_loss, loss, ours.test_loss.mean < loss);
            let accuracy = compare(ours.accuracy, accuracy, ours.accuracy.mean > accuracy);
            Some([&[marked(dataset)][..], &loss, &accuracy].concat())
        };
        Table::new(
            "The default recipe, ± standard error, and the best published method",
            &["set", "test loss", "published", "accuracy", "published"],
            self.sets.iter().filter_map(row).collect(),
        )
    }
}

/// One set's methods, each figure followed by the published one if the set is the paper's.
fn cells(dataset: &Dataset, scores: &Scores) -> Table {
    let show = |cell: Cell| {
        [cell.train_loss, cell.test_loss, cell.accuracy]
            .map(|spread| plus_minus(spread.mean, spread.deviation, 3))
    };
    let step = if dataset.source().is_some() { 1 } else { 2 };
    let row = |(method, cell): (Method, Cell)| {
        let published = dataset.source().and_then(|(set, _)| set.published(method));
        let pairs = show(cell).into_iter().zip(published.map(show).unwrap_or_default());
        let figures = pairs.flat_map(<[String; 2]>::from).step_by(step);
        [method.name().to_owned()].into_iter().chain(figures).collect()
    };
    let figures = ["train loss", "published", "test loss", "published", "accuracy", "published"];
    let columns: Vec<&str> =
        ["method"].into_iter().chain(figures.into_iter().step_by(step)).collect();
    let (name, features) = (dataset.name(), dataset.sample().x().columns());
    let (training, test) = (dataset.training_rows(), dataset.test_rows());
    let origin = dataset.source().map(|(_, origin)| format!(" ({})", describe(origin)));
    let title = format!(
        "{name}: {features} features, {training} training rows, {test} test rows{}",
        origin.unwrap_or_default()
    );
    Table::new(title, &columns, scores.cells().map(row).collect())
}

fn marked(dataset: &Dataset) -> String {
    match dataset.source() {
        Some((_, Origin::Altered)) => format!("{} (not the published file)", dataset.name()),
        _ => dataset.name().into(),
    }
}

/// A figure with `decimals` decimals, or fewer once it is above one. One split has no ±.
fn plus_minus(mean: f64, doubt: f64, decimals: usize) -> String {
    let whole_digits = (mean.abs().log10().floor() + 1.0).max(0.0) as usize;
    let decimals = decimals.saturating_sub(whole_digits);
    if doubt.is_nan() {
        format!("{mean:.decimals$}")
    } else {
        format!("{mean:.decimals$} ± {doubt:.decimals$}")
    }
}

fn joined(row: &[String], escape: fn(&str) -> String, between: &str) -> String {
    row.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(between)
}

/// `text` with no markup in it, since a file's name may hold any.
fn markdown(text: &str) -> String {
    let escape = |c: char| r"\`*_[]<>|&~$!#".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}

fn latex(text: &str) -> String {
    let escape = |c: char| match c {
        '±' => r"$\pm$".into(),
        '<' | '>' | '|' => format!("${c}$"),
        '\\' => r"\textbackslash{}".into(),
        '~' | '^' => format!(r"\{c}{{}}"),
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!(r"\{c}"),
        _ => String::from(c),
    };
    text.chars().map(escape).collect()
}
