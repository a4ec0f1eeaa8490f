//! Loss and error against the radius: in the worst case, and on held-out folds.

use rayon::prelude::*;
use wdro::adversary::ErrorRates;
use wdro::cost::Structure;
use wdro::diagnostics::Point;
use wdro::select::CurvePoint;
use wdro::{Loss, Order, Result};

use super::Subject;
use super::axis::{Axis, Scale};
use super::chart::{COLOURS, Chart, INK, Mark};
use super::page::Section;
use super::text::percent;
use crate::output::{count, short};

/// The steps of the curve of losses, each of which is a search over all the rows.
const LOSS_STEPS: u32 = 8;
/// Fewer, where each row is a search of its own.
const SEARCHED_STEPS: u32 = 4;
const ERROR_STEPS: u32 = 100;

/// `span` is the length of a move across all the rows.
pub fn worst_case(subject: &Subject, span: f64) -> Result<Section> {
    let (adversary, ball) = (&subject.adversary, subject.fitted.ball());
    // The same harm takes a smaller radius at order 1, where a few rows can use all of it.
    let reach = (2.0 * ball.radius).max(span * if ball.order == Order::One { 0.015 } else { 0.05 });
    let radii = |steps: u32| (0..=steps).map(move |k| reach * f64::from(k) / f64::from(steps));
    let frame = |y: Axis| {
        let mut chart = Chart::new(Axis::new("radius of the shift", Scale::Linear, 0.0, reach), y);
        chart.upright(ball.radius, "the model's radius");
        chart
    };
    let rates = |radius: f64| adversary.error_rates(radius);

    let steps = if is_searched(subject) { SEARCHED_STEPS } else { LOSS_STEPS };
    let searched: Vec<f64> = radii(steps).chain([ball.radius]).collect();
    let losses = searched.into_par_iter().map(|radius| Ok([radius, adversary.worst_loss(radius)?]));
    let mut losses = losses.collect::<Result<Vec<Point>>>()?;
    let at_own = (losses[losses.len() - 1][1], rates(ball.radius)?);
    losses.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let rising = |title: &str, line: Vec<Point>| {
        let heights = line.iter().map(|point| point[1]).chain([0.0]);
        let mut chart = frame(Axis::over(title, Scale::Linear, heights));
        chart.add(Mark::Line(line, COLOURS[1], 2.0));
        chart
    };
    let section = Section::new("If the data shifts", introduce(subject, at_own)).plot(
        "Worst-case loss",
        rising("mean loss", losses.clone()),
        "The largest loss that a shift of each size can cause. The flatter the line, the less the model minds.",
    );
    if subject.fitted.loss() == Loss::Squared {
        let errors = losses.into_iter().map(|[radius, loss]| [radius, loss.sqrt()]).collect();
        let how = "The same in the units of the label: the typical error after the worst shift of each size.";
        return Ok(section.plot("Worst-case RMSE", rising("root mean squared error", errors), how));
    }

    let rates = radii(ERROR_STEPS).map(|radius| Ok(rates(radius)?.map(|rates| (radius, rates))));
    let Some(rates) = rates.collect::<Result<Option<Vec<_>>>>()? else { return Ok(section) };
    let line = |of: fn(&ErrorRates) -> f64| -> Vec<Point> {
        rates.iter().map(|(radius, rates)| [*radius, of(rates)]).collect()
    };
    let (worst, best) = (line(|rates| rates.worst), line(|rates| rates.best));
    let heights = worst.iter().map(|point| point[1]).chain([0.0]);
    let mut chart = frame(Axis::over("error rate", Scale::Percent, heights));
    chart.add(Mark::Area(worst.iter().chain(best.iter().rev()).copied().collect(), INK, 0.06));
    chart.add(Mark::Line(worst, COLOURS[1], 2.0));
    chart.add(Mark::Line(best, COLOURS[0], 1.25));
    let is_bound = rates.iter().any(|(_, rates)| rates.best_is_bound);
    chart.key("—", COLOURS[1], "worst");
    chart.key("—", COLOURS[0], if is_bound { "best, at least" } else { "best" });
    let how = "After any shift of a given size, the share of rows that are misclassified lies between the two lines.";
    Ok(section.plot("Range of the error rate", chart, how))
}

/// Whether no formula gives the worst case, so that the adversary has to search for it.
fn is_searched(subject: &Subject) -> bool {
    !matches!(subject.fitted.ball().cost.structure(), Structure::Norm(_) | Structure::Local(_))
}

fn introduce(subject: &Subject, (loss, rates): (f64, Option<ErrorRates>)) -> String {
    let rows = match subject.stressed.rows() {
        rows if rows < subject.rows.rows() => format!("a sample of {}", count(rows, "row")),
        _ => "these rows".into(),
    };
    let (before, after) = (short(subject.adversary.mean_loss()), short(loss));
    let error = match rates {
        Some(ErrorRates { actual, worst, .. }) => {
            format!(", and the error rate from {} to {}.", percent(actual), percent(worst))
        }
        None => ".".into(),
    };
    let caveat = match is_searched(subject) {
        false => "",
        true => " Under this cost these are the worst moves that a search finds.",
    };
    format!(
        "An adversary moves {rows} so as to hurt the model most. Within the model's own radius it \
         can take the mean loss from {before} to {after}{error}{caveat}"
    )
}

pub fn cross_validation(subject: &Subject) -> Section {
    const TITLE: &str = "How the radius was chosen";
    let Some(curve) = subject.model.pipeline().curve() else {
        return Section::new(
            TITLE,
            "It was not cross-validated. Fit with --radius cv to see how each radius does on held-out rows.",
        );
    };
    let line = |of: &dyn Fn(&CurvePoint) -> Option<f64>| -> Vec<Point> {
        curve.points.iter().filter_map(|point| Some([point.radius, of(point)?])).collect()
    };
    let draw = |title: &str, scale: Scale, line: Vec<Point>, band: Vec<Point>| {
        let radii = line.iter().map(|point| point[0]).chain([curve.radius]);
        let heights = line.iter().chain(&band).map(|point| point[1]);
        let mut chart = Chart::new(
            Axis::over("radius (logarithmic)", Scale::Logarithmic, radii),
            Axis::over(title, scale, heights),
        );
        chart.upright(curve.radius, format!("chosen: {}", short(curve.radius)));
        chart.add(Mark::Area(band, COLOURS[0], 0.15));
        line.iter().for_each(|&point| chart.add(Mark::Dot(point, 0, 2.3, 1.0)));
        chart.add(Mark::Line(line, COLOURS[0], 1.5));
        chart
    };
    let edge = |side: f64| line(&|point| Some(point.held_out.loss + side * point.standard_error));
    let band = edge(1.0).into_iter().chain(edge(-1.0).into_iter().rev()).collect();
    let lead = format!(
        "The training rows were cut into {} folds, and each was scored by models that were fitted on the others.",
        curve.folds
    );
    let (title, axis, scale) = match subject.fitted.loss().classifies() {
        true => ("Held-out error rate", "error rate", Scale::Percent),
        false => ("Held-out RMSE", "root mean squared error", Scale::Linear),
    };
    let errors =
        line(&|point| point.held_out.accuracy.map(|right| 1.0 - right).or(point.held_out.rmse));
    Section::new(TITLE, lead)
        .plot(
            "Held-out loss",
            draw("mean loss", Scale::Linear, edge(0.0), band),
            "Lower is better, and the band is one standard error. Too small a radius fits noise, and too large a one ignores the features.",
        )
        .plot(
            title,
            draw(axis, scale, errors, Vec::new()),
            "The same fits by a more familiar measure. Lower is better; the choice goes by the loss alone.",
        )
}
