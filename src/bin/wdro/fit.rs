//! `wdro fit`: from a table to a model and a summary of it.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use wdro::pipeline::{RadiusChoice, Recipe, TableModel};

use crate::failure::{Outcome, blame};
use crate::options::ModelOptions;
use crate::output::{Summary, count, largest, rough, short, warn};
use crate::sets::{SetOptions, SplitOptions};
use crate::{input, metric, progress};

const SHOWN_COEFFICIENTS: usize = 8;
const SHOWN_CLASSES: usize = 12;

const EXAMPLES: &str = "Examples:
  wdro fit train.csv -o model.json
  wdro fit train.csv --label diagnosis --ignore id --cost linf
  wdro fit train.csv --alpha 0.1 -o model.json
  wdro fit houses.csv --loss squared --radius rwpi
  wdro fit train.csv --cost l2 --order 1 --radius 0.01 --flip-cost 1 --json";

/// Fit a robust model and summarise it
///
/// With no options it scales the features, learns a transport cost, cross-validates the radius, and
/// fits a logistic model against the worst distribution in that ball.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fit {
    /// Labelled rows: a CSV or LIBSVM file, or - for standard input
    data: PathBuf,
    /// Save the model to this file
    #[arg(short, long, value_name = "MODEL", value_parser = input::model_path)]
    output: Option<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    sets: SetOptions,
    #[command(flatten)]
    split: SplitOptions,
    /// The share of the rows that calibrate, and are not fitted [default: 0.25, or up to 0.5
    /// if alpha needs more]
    #[arg(long, value_name = "SHARE", requires = "alpha")]
    calibration_share: Option<f64>,
}

impl Fit {
    pub fn run(self, json: bool) -> Outcome {
        let recipe = self.model.recipe(&[&self.data], self.output.as_deref())?;
        let how = self.sets.recipe(recipe.seed).map(|how| self.split.extend(how));
        let training = self.model.read(&self.data)?;
        let fitted = progress::watch("fitting", &recipe.progress, || match &how {
            Some(how) => recipe.fit_calibrated(training, how, self.calibration_share),
            None => recipe.fit_table(training),
        });
        let model = fitted.map_err(blame(&self.data))?;
        if model.pipeline().ignores_features() {
            warn(match recipe.radius {
                RadiusChoice::CrossValidated => {
                    "every coefficient is zero: the folds found no use for the features"
                }
                RadiusChoice::Rwpi => {
                    "every coefficient is zero: the rwpi radius is too large for so few rows; try --radius cv"
                }
                RadiusChoice::Fixed(0.0) => "every coefficient is zero: no feature lowers the loss",
                _ => "every coefficient is zero at this radius; try a smaller one, or --radius cv",
            });
        }
        let mut summary = Summary::default();
        describe_rows(&mut summary, &model);
        describe_ball(&mut summary, &model, &recipe);
        describe_losses(&mut summary, &model);
        if json {
            list_coefficients(&mut summary, &model);
        } else {
            show_coefficients(&mut summary, &model);
        }
        if let Some(calibration) = model.calibration() {
            summary.line("");
            self.split.describe(
                &mut summary,
                calibration,
                model.encoder().classes().unwrap_or_default(),
            )?;
        }
        if let Some(path) = &self.output {
            model.save(path)?;
        }
        summary.print(json)
    }
}

fn describe_rows(summary: &mut Summary, model: &TableModel) {
    let (encoder, classes) = (model.encoder(), model.class_names());
    let (loss, label) = (model.pipeline().model().loss(), encoder.label_name());
    let listed = match classes.len() {
        0 => String::new(),
        1..=SHOWN_CLASSES => format!(" ({})", classes.join(", ")),
        many => format!(" ({many} classes)"),
    };
    let (rows, features) = (model.rows(), count(encoder.width(), "feature"));
    summary.line(format_args!("Fitted {label}{listed} on {} and {features}.", count(rows, "row")));
    let notes: Vec<String> = encoder.notes().iter().map(ToString::to_string).collect();
    notes.iter().for_each(|note| summary.line(format_args!("  {note}")));
    summary.line("");
    summary.fact("loss", loss);
    summary.key("loss", loss.to_string());
    summary.key("rows", rows);
    summary.key("label", label);
    summary.key("classes", loss.classifies().then_some(classes));
    summary.key("notes", notes);
}

fn describe_ball(summary: &mut Summary, model: &TableModel, recipe: &Recipe) {
    let pipeline = model.pipeline();
    let (ball, scaling) = (pipeline.model().ball(), pipeline.scaler().scaling());
    summary.fact("scaling", scaling);
    summary.key("scale", scaling.to_string());
    metric::describe_cost(summary, pipeline.cost(), recipe);
    summary.fact("order", ball.order);
    summary.key("order", ball.order.to_string().parse::<u8>().ok());
    let chosen = match (pipeline.curve(), recipe.radius) {
        (Some(curve), _) => format!(", by {}-fold cross-validation", curve.folds),
        (None, RadiusChoice::Rwpi) => ", by RWPI".into(),
        (None, _) => String::new(),
    };
    summary.fact("radius", short(ball.radius) + &chosen);
    summary.key("radius", ball.radius);
    summary.key("flip_cost", ball.flip_cost);
    summary.number("flip cost", "flip_cost", ball.flip_cost);
}

fn describe_losses(summary: &mut Summary, model: &TableModel) {
    let (pipeline, fitted) = (model.pipeline(), model.pipeline().model());
    let gap = fitted.certificate().map(|certificate| certificate.gap);
    let name = if gap.is_some() { "worst-case loss" } else { "largest loss found" };
    summary.number(name, "objective", fitted.worst_case_loss());
    summary.fact("duality gap", gap.map_or("none can be proved for this cost".into(), rough));
    summary.key("gap", gap);
    summary.key("fit_seconds", pipeline.fit_seconds());
    summary.key("cross_validation", json!(pipeline.curve()));
    if let Some(point) = pipeline.curve().and_then(|curve| curve.nearest()) {
        let (held_out, error) = (point.held_out, short(point.standard_error));
        summary.fact("held-out loss", format_args!("{} ± {error}", short(held_out.loss)));
        summary.key("held_out_loss", held_out.loss);
        summary.number("held-out accuracy", "held_out_accuracy", held_out.accuracy);
        summary.number("held-out RMSE", "held_out_rmse", held_out.rmse);
    }
}

fn list_coefficients(summary: &mut Summary, model: &TableModel) {
    let fitted = model.pipeline().model();
    let lines = fitted.coefficients().rows().into_iter().map(|line| line.to_vec().into()).collect();
    let one_or_all =
        |mut all: Vec<Value>| if all.len() == 1 { all.swap_remove(0) } else { all.into() };
    summary.key("coefficients", one_or_all(lines));
    summary.key("intercept", one_or_all(fitted.intercepts().iter().map(|&b| b.into()).collect()));
    summary.key("features", model.encoder().feature_names());
}

fn show_coefficients(summary: &mut Summary, model: &TableModel) {
    let (coefficients, classes) = (model.pipeline().model().coefficients(), model.class_names());
    let shown = largest(coefficients.iter().map(|w| w.abs()), SHOWN_COEFFICIENTS);
    if shown.is_empty() {
        return;
    }
    let names = model.encoder().feature_names();
    let row = |place: usize| {
        let (line, feature) = (place / names.len(), place % names.len());
        let value = coefficients[[line, feature]];
        let signed = format!("{}{}", if value > 0.0 { "+" } else { "" }, short(value));
        let class =
            if classes.len() > 2 { format!("for {}", classes[line]) } else { String::new() };
        vec![names[feature].clone(), signed, class]
    };
    let favours =
        if let [_, second] = classes[..] { format!("; + favours {second}") } else { String::new() };
    summary.line("");
    summary.line(format_args!("Largest coefficients, on the scaled features{favours}:"));
    summary.table(&shown.into_iter().map(row).collect::<Vec<_>>());
}
