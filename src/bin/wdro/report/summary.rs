//! The top of the page: what the model is, how it does, and what has been proved about it.

use wdro::select::Quality;
use wdro::{Order, Result};

use super::Subject;
use super::page::{Page, Section};
use super::text::{percent, shorten};
use crate::output::{count, rough, short};

/// The most notes that are listed, and the room of each in narrow letters.
const NOTES: usize = 40;
const NOTE_WIDTH: usize = 160;

pub fn page(subject: &Subject, sections: Vec<Section>) -> Result<Page> {
    let quality = Quality::of(subject.fitted, subject.rows)?;
    Ok(Page {
        title: format!("A robust model of “{}”", subject.label()),
        paragraphs: vec![purpose(subject), results(subject, quality), certificate(subject)],
        figures: figures(subject, quality)?,
        facts: facts(subject),
        sections,
    })
}

fn purpose(subject: &Subject) -> String {
    let among = match subject.fitted.classes().len() {
        0 => String::new(),
        2 => format!(" ({} or {})", subject.class(0), subject.class(1)),
        classes => format!(" (one of {classes} classes)"),
    };
    let aim = match subject.fitted.ball().radius {
        0.0 => "with a radius of 0, so it is not guarded against shifts in the data".into(),
        radius => format!(
            "to do well even if an adversary moves them, by a {} distance of up to {} (the radius)",
            if subject.fitted.ball().order == Order::One { "mean" } else { "root-mean-square" },
            short(radius)
        ),
    };
    let (features, rows) =
        (count(subject.features.len(), "feature"), count(subject.model.rows(), "row"));
    format!(
        "This linear model predicts “{}”{among} from {features}. It was fitted on {rows} {aim}.",
        subject.label()
    )
}

fn results(subject: &Subject, quality: Quality) -> String {
    let result = match quality.accuracy {
        Some(accuracy) => format!("it is right {} of the time", percent(accuracy)),
        None => format!("its typical error (RMSE) is {}", short(quality.rmse.unwrap_or(0.0))),
    };
    let rows = count(subject.weighted_rows().count(), "row");
    let constant = match subject.model.pipeline().ignores_features() {
        true => " Every coefficient is zero, so it says the same of every row.",
        false => "",
    };
    let fairness = match subject.is_training {
        true => "These are its training rows, which flatter it; held-out rows would be fairer.",
        false => "That is a fair test if they are new to it.",
    };
    format!("On the {rows} of {}, {result}. {fairness}{constant}", subject.source)
}

fn certificate(subject: &Subject) -> String {
    let loss = short(subject.fitted.worst_case_loss());
    match subject.fitted.certificate() {
        Some(certificate) => format!(
            "The fit is certified: no shift of the training rows within the radius takes the mean \
             loss above {loss}, and no linear model can better that by more than {} (the duality gap).",
            rough(certificate.gap)
        ),
        None => format!(
            "The fit has no certificate, since none can be proved for this cost. The largest mean \
             loss found within the radius of the training rows is {loss}."
        ),
    }
}

fn figures(subject: &Subject, quality: Quality) -> Result<Vec<(String, String)>> {
    let score = |quality: Quality, rows: &str| match (quality.accuracy, quality.rmse) {
        (Some(accuracy), _) => Some((format!("accuracy {rows}"), percent(accuracy))),
        (_, rmse) => Some((format!("RMSE {rows}"), short(rmse?))),
    };
    let held_out = subject.model.pipeline().curve().and_then(|curve| curve.nearest());
    let mut figures = Vec::from_iter(score(quality, "on these rows"));
    figures.extend(held_out.and_then(|point| score(point.held_out, "in cross-validation")));
    if let Some(regions) = &subject.regions {
        let coverage = regions.coverage(subject.rows.y(), subject.rows.weights())?.coverage;
        figures.push(("coverage on these rows".into(), percent(coverage)));
    }
    let loss = short(subject.fitted.worst_case_loss());
    match subject.fitted.certificate() {
        Some(certificate) => figures.extend([
            ("worst-case training loss".into(), loss),
            ("duality gap".into(), rough(certificate.gap)),
        ]),
        None => figures.push(("largest training loss found".into(), loss)),
    }
    Ok(figures)
}

fn facts(subject: &Subject) -> Vec<(&'static str, String)> {
    let (pipeline, ball) = (subject.model.pipeline(), subject.fitted.ball());
    let mut facts = vec![
        ("loss", subject.fitted.loss().to_string()),
        ("scaling", pipeline.scaler().scaling().to_string()),
        ("cost", pipeline.cost().choice().to_string()),
        ("order", ball.order.to_string()),
        ("radius", short(ball.radius)),
    ];
    facts.extend(ball.flip_cost.map(|cost| ("flip cost", short(cost))));
    facts
}

/// What the summary of `wdro fit` said of the training file.
pub fn columns(subject: &Subject) -> Section {
    let notes = subject.model.encoder().notes();
    let mut items: Vec<String> =
        notes.iter().take(NOTES).map(|note| shorten(&note.to_string(), NOTE_WIDTH)).collect();
    items.extend((notes.len() > NOTES).then(|| format!("and {} more", notes.len() - NOTES)));
    let lead = match notes {
        [] => "Every feature was used as the number that it is.",
        _ => "How the training file became features. Later files are treated alike.",
    };
    Section::new("The columns", lead).list(items)
}
