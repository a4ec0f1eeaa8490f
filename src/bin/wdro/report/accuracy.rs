//! Predictions beside what happened: probabilities for a classifier, values for a regression.

use wdro::diagnostics::{Reliability, histogram};
use wdro::{Loss, Predictions};

use super::Subject;
use super::axis::{Axis, Scale};
use super::chart::{Chart, Mark};
use super::page::Section;
use super::text::{percent, plain, shorten};
use crate::output::count;

const BANDS: usize = 10;
const BINS: usize = 20;
const DOTS: usize = 1000;
/// The room of a name in the title of an axis.
pub const TITLE_WIDTH: usize = 22;

pub fn section(subject: &Subject) -> Section {
    const TITLE: &str = "Can the probabilities be trusted?";
    match &subject.predictions {
        Predictions::Values(values) => regression(subject, &values.to_vec()),
        _ if subject.fitted.loss().gives_probabilities() => probabilities(subject, TITLE),
        _ => Section::new(
            TITLE,
            "The hinge loss estimates none. Fit with --loss logistic to get them.",
        ),
    }
}

fn probabilities(subject: &Subject, title: &'static str) -> Section {
    let forecasts = Reliability::forecasts(&subject.predictions, subject.rows);
    let reliability = Reliability::new(forecasts.iter().copied(), BANDS);
    let class = match subject.fitted.classes().len() {
        2 => format!("class {}", shorten(&subject.class(1), TITLE_WIDTH)),
        _ => "the likeliest class".into(),
    };
    let forecast = format!("probability of {class}");
    let shares = |title: &str| Axis::new(title, Scale::Percent, -0.02, 1.02);
    let mut chart = Chart::new(shares(&forecast), shares("share of rows in that class"));
    chart.guide([0.0; 2], [1.0; 2], "perfect calibration");
    for &(forecast, found) in &reliability.bands {
        chart.estimate(found, |share| [forecast, share]);
    }
    let bins = histogram(forecasts.iter().map(|row| (row.0, row.2)), (0.0, 1.0), BINS);
    let lead = format!(
        "Rows are grouped by the probability that the model gives to {class}. On average it is \
         {:.1} percentage points from the share that turns out so.",
        100.0 * reliability.error()
    );
    Section::new(title, lead)
        .plot(
            "Forecast against outcome",
            chart,
            "Above the diagonal the class is more common than forecast, and below it less. The bars are 90% intervals.",
        )
        .plot(
            "How sure the model is",
            Chart::histogram(forecast, Scale::Percent, &bins),
            "How often each probability is given. A group with few rows says little about calibration.",
        )
}

fn regression(subject: &Subject, predicted: &[f64]) -> Section {
    let (actual, label) = (subject.rows.y(), shorten(&subject.label(), TITLE_WIDTH));
    let points: Vec<_> =
        subject.some_rows(DOTS).into_iter().map(|row| [predicted[row], actual[row]]).collect();
    let axis = |kind: &str| {
        Axis::over(format!("{kind} {label}"), Scale::Linear, points.iter().flatten().copied())
    };
    let mut chart = Chart::new(axis("predicted"), axis("actual"));
    points.iter().for_each(|&point| chart.add(Mark::Dot(point, 0, 2.0, 0.45)));
    chart.guide([chart.x.low; 2], [chart.x.high; 2], "perfect prediction");

    let errors =
        || subject.weighted_rows().map(|(row, weight)| (actual[row] - predicted[row], weight));
    let range =
        Axis::over("", Scale::Linear, points.iter().map(|point| point[1] - point[0]).chain([0.0]));
    let bins = histogram(errors(), (range.low, range.high), BINS);
    let mut spread = Chart::histogram("actual minus predicted", Scale::Linear, &bins);
    spread.upright(0.0, "no error");

    let below: f64 = errors().filter(|error| error.0 <= 0.0).map(|error| error.1).sum();
    let mut lead = format!(
        "The actual value is at or below the prediction in {} of the rows",
        percent(below / subject.rows.total_weight())
    );
    lead += &match subject.fitted.loss() {
        Loss::Quantile(level) => format!(", and the model aims at {}%.", plain(100.0 * level)),
        _ => ".".into(),
    };
    if points.len() < errors().count() {
        lead += &format!(" The dots are a sample of {}.", count(points.len(), "row"));
    }
    Section::new("How near are the predictions?", lead)
        .plot(
            "Predicted against actual",
            chart,
            "The nearer a row is to the diagonal, the better. A bend in the cloud is something that a linear model misses.",
        )
        .plot("Errors", spread, "How often each error occurs. To the right of zero the prediction was too low.")
}
