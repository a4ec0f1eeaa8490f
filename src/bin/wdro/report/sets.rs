//! Conformal sets and intervals: how often they hold the truth, and how large they are.

use wdro::Result;
use wdro::conformal::{Calibration, Coverage, Interval, Regions};
use wdro::diagnostics::{Proportion, histogram, rates_by_rank};

use super::Subject;
use super::accuracy::TITLE_WIDTH;
use super::axis::{Axis, Scale};
use super::chart::{COLOURS, Chart, LABEL_WIDTH, Mark};
use super::page::Section;
use super::text::{percent, shorten};
use crate::output::short;

const TITLE: &str = "Prediction sets";
const CLASSES: usize = 30;
const GROUPS: usize = 8;
const INTERVALS: usize = 50;

pub fn section(subject: &Subject) -> Result<Section> {
    let (Some(calibration), Some(regions)) = (subject.model.calibration(), &subject.regions) else {
        return Ok(Section::new(
            TITLE,
            "The model has none. Fit with --alpha 0.1, or run wdro calibrate on held-out rows, for sets that hold the truth nine times in ten.",
        ));
    };
    let coverage = regions.coverage(subject.rows.y(), subject.rows.weights())?;
    let promise = 1.0 - calibration.alpha().value();
    let section = Section::new(TITLE, introduce(calibration, &coverage));
    Ok(match regions {
        Regions::Sets(_) => sizes(subject, regions, by_class(subject, &coverage, promise, section)),
        Regions::Intervals(intervals) => {
            let predicted = subject.predictions.point().to_vec();
            let section = by_prediction(subject, regions, &predicted, promise, section);
            examples(subject, intervals, &predicted, section)
        }
    })
}

fn introduce(calibration: &Calibration, coverage: &Coverage) -> String {
    let (kind, size) = match calibration.classes() {
        [] => ("an interval", "width"),
        _ => ("a set of classes", "size"),
    };
    let shift =
        calibration.shift().map(|shift| format!(", even after a shift of radius {}", shift.radius));
    let mean =
        if coverage.mean_size.is_finite() { short(coverage.mean_size) } else { "infinite".into() };
    format!(
        "Each row gets {kind} that holds the truth at least {} of the time, on average over new \
         rows like those it was calibrated on{}. On these rows the share is {}, and the mean {size} is {mean}.",
        percent(1.0 - calibration.alpha().value()),
        shift.unwrap_or_default(),
        percent(coverage.coverage),
    )
}

/// An axis that holds the promise and the intervals of `shares`.
fn coverage_axis(shares: impl Iterator<Item = Proportion>, promise: f64) -> Axis {
    let lows = shares.map(|share| share.interval().0);
    Axis::over("share of rows covered", Scale::Percent, lows.chain([promise, 1.0]))
}

fn by_class(subject: &Subject, coverage: &Coverage, promise: f64, section: Section) -> Section {
    let share = |of: &Coverage| Proportion { share: of.coverage, rows: of.rows };
    let mut classes: Vec<_> = coverage.by_class.iter().collect();
    classes.sort_by(|a, b| a.1.coverage.total_cmp(&b.1.coverage));
    let title = if classes.len() > CLASSES {
        "Coverage of the least covered classes"
    } else {
        "Coverage by class"
    };
    let named = classes
        .into_iter()
        .take(CLASSES)
        .map(|(label, of)| (shorten(subject.model.class_name(*label), LABEL_WIDTH), share(of)));
    let (names, shares): (Vec<_>, Vec<_>) =
        [("all rows".into(), share(coverage))].into_iter().chain(named).unzip();
    let mut chart = Chart::new(
        coverage_axis(shares.iter().copied(), promise),
        Axis::names("true class", names),
    );
    chart.upright(promise, "promised");
    for (place, found) in shares.into_iter().enumerate() {
        chart.estimate(found, |share| [share, -(place as f64)]);
    }
    let how = "The bars are 90% intervals. A single class may fall short of the promise, unless the sets were calibrated with --per-class.";
    section.plot(title, chart, how)
}

fn sizes(subject: &Subject, regions: &Regions, section: Section) -> Section {
    let sizes = || subject.weighted_rows().map(|(row, weight)| (regions.size(row), weight));
    let most = sizes().map(|size| size.0).fold(2.0, f64::max);
    let bins = histogram(sizes(), (-0.5, most + 0.5), most as usize + 1);
    section.plot(
        "Sizes of the sets",
        Chart::histogram("classes in the set", Scale::Whole, &bins),
        "A set of one class is a clear answer. A larger one, or an empty one, marks a row on which the model is unsure.",
    )
}

fn by_prediction(
    subject: &Subject,
    regions: &Regions,
    predicted: &[f64],
    promise: f64,
    section: Section,
) -> Section {
    let outcome = |(row, weight): (usize, f64)| {
        (predicted[row], regions.contains(row, subject.rows.y()[row]), weight)
    };
    let groups = rates_by_rank(subject.weighted_rows().map(outcome), GROUPS);
    let title = format!("predicted {}", shorten(&subject.label(), TITLE_WIDTH));
    let mut chart = Chart::new(
        Axis::over(title, Scale::Linear, groups.iter().map(|group| group.0)),
        coverage_axis(groups.iter().map(|group| group.1), promise),
    );
    chart.guide([chart.x.low, promise], [chart.x.high, promise], "promised");
    for (middle, found) in groups {
        chart.estimate(found, |share| [middle, share]);
    }
    let how = "Rows in groups of equal size, with 90% intervals. The promise is for all rows together, so a group may fall short of it.";
    section.plot("Coverage by prediction", chart, how)
}

fn examples(
    subject: &Subject,
    intervals: &[Interval],
    predicted: &[f64],
    section: Section,
) -> Section {
    let (mut rows, actual) = (subject.some_rows(INTERVALS), subject.rows.y());
    rows.sort_by(|&a, &b| predicted[a].total_cmp(&predicted[b]));
    let ends = rows.iter().filter_map(|&row| intervals[row].bounds()).flat_map(<[f64; 2]>::from);
    let heights = ends.chain(rows.iter().map(|&row| actual[row]));
    let mut chart = Chart::new(
        Axis::new("rows, by rising prediction", Scale::Whole, 0.2, rows.len() as f64 + 0.8),
        Axis::over(shorten(&subject.label(), TITLE_WIDTH), Scale::Linear, heights),
    );
    for (rank, row) in (1..).map(f64::from).zip(rows) {
        if let Some((low, high)) = intervals[row].bounds() {
            let (left, right) = (rank - 0.3, rank + 0.3);
            let corners = vec![[left, low], [right, low], [right, high], [left, high]];
            chart.add(Mark::Area(corners, COLOURS[0], 0.2));
        }
        let missed = !intervals[row].contains(actual[row]);
        chart.add(Mark::Dot([rank, actual[row]], usize::from(missed), 2.3, 1.0));
    }
    chart.key_group(0, "covered");
    chart.key_group(1, "missed");
    let how = "Each bar is the interval of a row drawn at random, and the mark is its actual value. Shorter bars say more.";
    section.plot("Widths of the intervals", chart, how)
}
