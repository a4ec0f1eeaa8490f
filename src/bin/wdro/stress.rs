//! `wdro stress`: the worst case for a fitted model.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use ndarray::Array2;
use serde_json::{Value, json};
use wdro::adversary::{Adversary, ErrorRates, WorstCase};
use wdro::data::{Scaling, Table};
use wdro::pipeline::{CostChoice, Lines, Recipe, TableModel};
use wdro::{Ball, Order};

use crate::failure::{Failure, Outcome, blame};
use crate::input;
use crate::options::{ColumnOptions, CostOptions};
use crate::output::{Csv, Summary, short, warn, write_to};

const EXAMPLES: &str = "Examples:
  wdro stress model.json test.csv --radius 0.2 -o moved.csv
  wdro stress model.json test.csv --radius 0:0.5:11
  wdro stress --coefficients other.csv test.csv --radius 0.2 --cost l1";

/// Find the worst case for a model near some rows
///
/// It gives the largest loss, and the largest and least error rate, over all distributions within
/// the radius, under the model's own cost.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Stress {
    /// A model file from `wdro fit`, or with --coefficients a CSV file
    model: PathBuf,
    /// Labelled rows: a CSV or LIBSVM file, or - for standard input
    data: PathBuf,
    /// A radius, several with commas, or FROM:TO:COUNT [default: the model's own]
    #[arg(long, allow_negative_numbers = true)]
    radius: Option<Radii>,
    /// 1 or 2 [default: the model's own]
    #[arg(long)]
    order: Option<Order>,
    /// What flipping a label costs; inf forbids it [default: the model's own]
    #[arg(long, value_name = "KAPPA", allow_negative_numbers = true)]
    flip_cost: Option<f64>,
    /// Save the worst distribution to this file, as weighted rows in the units of DATA
    #[arg(short, long, value_name = "ROWS.csv")]
    output: Option<PathBuf>,
    /// MODEL holds coefficients from elsewhere: a header of feature names and `intercept`, above one
    /// line of numbers, or one for each of several classes. Only then do the options below apply,
    /// and --scale defaults to none and --cost to l2
    #[arg(long)]
    coefficients: bool,
    #[command(flatten)]
    columns: ColumnOptions,
    #[command(flatten)]
    cost: CostOptions,
}

#[derive(Clone)]
struct Radii(Vec<f64>);

impl FromStr for Radii {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| text.trim().parse::<f64>().ok();
        let range = |from, to, count: &str| {
            let (from, to) = (number(from)?, number(to)?);
            let last = count.parse::<u16>().ok()?.checked_sub(1).filter(|&last| last > 0)?;
            Some((0..=last).map(|k| from + (to - from) * f64::from(k) / f64::from(last)).collect())
        };
        let radii = match text.split(':').collect::<Vec<_>>()[..] {
            [from, to, count] => range(from, to, count),
            _ => text.split(',').map(number).collect(),
        };
        radii.map(Self).ok_or(
            "give a number, several with commas, or FROM:TO:COUNT with a count from 2 to 65535",
        )
    }
}

/// The worst case at one radius.
struct Point {
    radius: f64,
    loss: f64,
    rates: Option<ErrorRates>,
}

impl Stress {
    pub fn run(mut self, json: bool) -> Outcome {
        let inputs = self.cost.files().chain([&*self.model, &self.data]);
        input::protect(inputs, self.output.as_deref())?;
        let (model, table) = self.model_and_rows()?;
        let (pipeline, own) = (model.pipeline(), model.pipeline().model().ball());
        let radii = self.radius.map_or(vec![own.radius], |radii| radii.0);
        if radii.len() > 1 && self.output.is_some() {
            return Err(Failure::Usage("-o saves the rows for one radius; give only one"));
        }
        let flip_cost = self.flip_cost.or(own.flip_cost).filter(|&cost| cost != f64::INFINITY);
        let ball = Ball { order: self.order.unwrap_or(own.order), flip_cost, ..own.clone() };

        let (lines, mut summary) = (Lines::of(&table), Summary::default());
        summary.fact("cost", format_args!("{}, order {}", pipeline.cost().choice(), ball.order));
        summary.number("flip cost", "flip_cost", flip_cost);
        let explain = |fault| blame(&self.data)(lines.explain(model.encoder(), fault));
        let sample = model.encoder().sample(table).map_err(explain)?;
        let scaled = pipeline.scaler().transform_sample(&sample).map_err(explain)?;
        let adversary = Adversary::in_ball(pipeline.model(), &scaled, ball).map_err(explain)?;
        let points = radii
            .iter()
            .map(|&radius| Point::new(&adversary, radius))
            .collect::<Outcome<Vec<_>>>()?;
        summary.number("loss as it is", "loss", adversary.mean_loss());
        summary.number("error as it is", "error", points[0].rates.map(|rates| rates.actual));
        describe(&mut summary, &points);
        summary.key("searched", adversary.searches());
        if adversary.searches() {
            summary.line(
                "\nA search found these values. No bound is proved, so a worse case may exist.",
            );
        }

        if let Some(path) = &self.output {
            let worst = adversary.worst_case(radii[0])?;
            write_rows(path, &model, &worst, &pipeline.unscale(&worst, &sample)?, &lines)?;
            summary.line("");
            summary.number("loss on saved rows", "rows_loss", worst.loss());
            summary.key("attained", worst.is_attained());
            summary.key("shortfall", worst.shortfall());
            if !worst.is_attained() {
                let shortfall = short(worst.shortfall());
                summary.line(format_args!(
                    "No distribution attains the worst loss; these rows fall {shortfall} short."
                ));
            }
        }
        summary.print(json)
    }

    fn model_and_rows(&mut self) -> Outcome<(TableModel, Table)> {
        let columns = std::mem::take(&mut self.columns);
        if !self.coefficients {
            if columns != ColumnOptions::default() || self.cost != CostOptions::default() {
                return Err(Failure::Usage(
                    "a model file has its own columns, loss, scaling and cost; those options are for --coefficients",
                ));
            }
            let model = TableModel::load(&self.model)?;
            let table = input::later_table(model.encoder(), &self.data)?;
            return Ok((model, table));
        }
        if self.radius.is_none() {
            return Err(Failure::Usage("coefficients have no radius of their own; give --radius"));
        }
        let given = self.cost.recipe()?;
        let recipe = Recipe {
            scale: given.scale.or(Some(Scaling::None)),
            cost: given.cost.clone().or(Some(CostChoice::Euclidean)),
            order: self.order,
            ..given
        };
        let (coefficients, rows) =
            (Table::read(&self.model)?, columns.read(&self.data, &self.cost)?);
        coefficients.to_array().map_err(blame(&self.model))?;
        let table = rows.table.clone();
        Ok((recipe.adopt_table(&coefficients, rows).map_err(blame(&self.data))?, table))
    }
}

impl Point {
    fn new(adversary: &Adversary, radius: f64) -> Outcome<Self> {
        Ok(Self {
            radius,
            loss: adversary.worst_loss(radius)?,
            rates: adversary.error_rates(radius)?,
        })
    }
}

/// A table of the points. In JSON each key is a number for one radius, and a list for several.
fn describe(summary: &mut Summary, points: &[Point]) {
    type Read = fn(&Point) -> Option<f64>;
    let is_bound = points[0].rates.is_some_and(|rates| rates.best_is_bound);
    let best = if is_bound { "best error, at least" } else { "best error" };
    let columns: [(&str, &str, Read); 4] = [
        ("radius", "radius", |point| Some(point.radius)),
        ("worst loss", "worst_loss", |point| Some(point.loss)),
        ("worst error", "worst_error", |point| point.rates.map(|rates| rates.worst)),
        (best, "best_error", |point| point.rates.map(|rates| rates.best)),
    ];
    let mut rows = vec![Vec::new(); 1 + points.len()];
    for (name, key, read) in columns {
        let values: Option<Vec<f64>> = points.iter().map(read).collect();
        summary.key(
            key,
            if let [point] = points { json!(read(point)) } else { Value::from(values.clone()) },
        );
        if let Some(values) = values {
            let cells = [name.to_owned()].into_iter().chain(values.into_iter().map(short));
            rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
        }
    }
    summary.key("best_error_is_bound", is_bound);
    summary.line("");
    summary.table(&rows);
}

fn write_rows(
    path: &Path,
    model: &TableModel,
    worst: &WorstCase,
    features: &Array2<f64>,
    lines: &Lines,
) -> Outcome {
    let encoder = model.encoder();
    if encoder.has_indicators() {
        warn(
            "text columns show the category nearest to each moved row, so these rows inflict another loss",
        );
    }
    let mut header = encoder.column_names();
    for name in [encoder.label_name(), "weight", "source_line", "distance"] {
        let mut name = name.to_owned();
        while header.iter().any(|taken| taken.eq_ignore_ascii_case(&name)) {
            name.push('_');
        }
        header.push(name);
    }
    write_to(Some(path), |out| {
        let mut csv = Csv::new(out);
        header.iter().for_each(|name| csv.text(name));
        csv.end_line()?;
        for (moved, features) in worst.rows().iter().zip(features.rows()) {
            let cells = encoder.decode(&features.to_vec()).map_err(std::io::Error::other)?;
            cells.iter().for_each(|cell| csv.text(cell));
            match encoder.classes() {
                Some(_) => csv.text(model.class_name(moved.target)),
                None => csv.number(moved.target),
            }
            csv.number(moved.weight);
            csv.text(&lines.line(moved.source).to_string());
            csv.number(moved.length);
            csv.end_line()?;
        }
        Ok(())
    })
}
