//! `wdro report`: a model and some rows as one page of plots.

mod accuracy;
mod axis;
mod chart;
mod features;
mod page;
mod picture;
mod radius;
mod sets;
mod summary;
mod text;

use std::path::{Path, PathBuf};

use clap::Args;
use wdro::adversary::Adversary;
use wdro::conformal::Regions;
use wdro::cost::Structure;
use wdro::diagnostics::thin;
use wdro::pipeline::TableModel;
use wdro::{LinearModel, Predictions, Predictor, Sample};

use crate::failure::{Outcome, blame};
use crate::input;
use crate::output::{Summary, claim, write_to};
use page::Page;

/// The most rows that the adversary gets: under a norm, and under a cost that varies over space,
/// where each is a search of its own.
const STRESSED_ROWS: usize = 20_000;
const SEARCHED_ROWS: usize = 200;

/// Write a page of plots about a model
///
/// The page is one HTML file with no scripts and no outside resources. It shows how the radius was
/// chosen, the worst case, the cost, the coefficients, and how far the probabilities and any sets
/// can be trusted.
#[derive(Args)]
#[command(after_help = "Example:\n  wdro report model.json test.csv -o report.html")]
pub struct Report {
    /// A model file from `wdro fit`
    model: PathBuf,
    /// Labelled rows, best ones that the model has not seen: a CSV or LIBSVM file, or - for
    /// standard input
    data: PathBuf,
    /// Write the page to this file, or - for standard output
    #[arg(short, long, value_name = "PAGE.html")]
    output: PathBuf,
}

/// What the page is about.
struct Subject<'a> {
    model: &'a TableModel,
    fitted: &'a LinearModel,
    features: Vec<String>,
    /// The name of the file of rows.
    source: String,
    /// The rows, scaled.
    rows: &'a Sample<'a>,
    /// Whether they are the ones that the model was fitted on.
    is_training: bool,
    predictions: Predictions,
    regions: Option<Regions>,
    /// The rows that the adversary works on: all, or a sample.
    stressed: &'a Sample<'a>,
    adversary: Adversary<'a>,
}

impl Report {
    pub fn run(self, json: bool) -> Outcome {
        let is_piped = self.output == Path::new("-");
        claim(Some(&self.output), json)?;
        input::protect([&*self.model, &self.data], Some(&self.output))?;
        let model = TableModel::load(&self.model)?;
        let table = input::later_table(model.encoder(), &self.data)?;
        let rows = table.rows();
        let answer = model.calibration().map(|_| model.answer(table.clone(), false)).transpose();
        let page = answer.and_then(|answer| {
            let regions = answer.and_then(|answer| answer.regions);
            model.with_sample(table, |sample| self.page(&model, sample, regions))
        });
        let page = page.map_err(blame(&self.data))?;
        write_to(Some(&self.output), |out| page.write(out))?;
        if is_piped {
            return Ok(());
        }
        let mut summary = Summary::default();
        summary.line(format_args!("Wrote {}.", self.output.display()));
        summary.key("page", self.output.to_string_lossy());
        summary.key("plots", page.plots());
        summary.key("rows", rows);
        summary.print(json)
    }

    fn page(
        &self,
        model: &TableModel,
        sample: Sample,
        regions: Option<Regions>,
    ) -> wdro::Result<Page> {
        let fitted = model.pipeline().model();
        let is_training = model.check_unseen(&sample).is_err();
        let rows = &model.pipeline().scaler().transform_sample_in_place(sample)?;
        // First, so that a class which the model lacks is blamed on its own line.
        fitted.mean_loss(rows)?;
        let most = match fitted.ball().cost.structure() {
            Structure::Norm(_) => STRESSED_ROWS,
            Structure::Local(_) => STRESSED_ROWS / 10,
            _ => SEARCHED_ROWS,
        };
        let few = (rows.rows() > most).then(|| thin(rows, most)).transpose()?;
        let stressed = few.as_ref().unwrap_or(rows);
        let source = match self.data.file_name() {
            Some(name) if name != "-" => text::name(&name.to_string_lossy()),
            _ => "standard input".into(),
        };
        let subject = Subject {
            model,
            fitted,
            features: model.encoder().feature_names(),
            source,
            rows,
            is_training,
            predictions: fitted.predict(rows.x())?,
            regions,
            stressed,
            adversary: Adversary::new(fitted, stressed)?,
        };
        let plane = picture::plane(&subject)?;
        let sections = vec![
            picture::section(&subject, &plane)?,
            radius::worst_case(&subject, plane.span())?,
            radius::cross_validation(&subject),
            features::coefficients(&subject),
            features::cost(&subject),
            accuracy::section(&subject),
            sets::section(&subject)?,
            summary::columns(&subject),
        ];
        summary::page(&subject, sections)
    }
}

impl Subject<'_> {
    fn label(&self) -> String {
        text::name(self.model.encoder().label_name())
    }

    /// The name of the class at this place among the model's.
    fn class(&self, place: usize) -> String {
        text::name(self.model.class_name(self.fitted.classes()[place]))
    }

    /// The same for a legend, where a bare number would say nothing.
    fn class_title(&self, place: usize) -> String {
        let name = self.class(place);
        if name.parse::<f64>().is_ok() { format!("class {name}") } else { name }
    }

    /// Each row that has weight, with that weight.
    fn weighted_rows(&self) -> impl Iterator<Item = (usize, f64)> {
        let weight = |row: usize| (row, self.rows.weights().map_or(1.0, |weights| weights[row]));
        (0..self.rows.rows()).map(weight).filter(|row| row.1 > 0.0)
    }

    /// Up to `count` rows to draw.
    fn some_rows(&self, count: usize) -> Vec<usize> {
        wdro::diagnostics::draw(&self.weighted_rows().map(|row| row.0).collect::<Vec<_>>(), count)
    }
}
