//! The rows, the boundary, the cost's ball and the adversary's moves, in two dimensions.

use wdro::adversary::WorstCase;
use wdro::diagnostics::{Dot, Plane, Point, Window, round_down};
use wdro::error::AdversaryError;
use wdro::{Error, Result};

use super::Subject;
use super::axis::{Axis, Scale};
use super::chart::{ASPECT, COLOURS, Chart, INK, Mark};
use super::page::Section;
use super::text::plain;
use crate::output::{count, short};

const DOTS: usize = 1200;
/// The rows that show faintly behind the arrows.
const FAINT_DOTS: usize = 400;
const ARROWS: usize = 60;
// Lengths, as shares of a move across the whole picture.
const BALL: f64 = 0.16;
const VISIBLE_RADIUS: f64 = 0.03;

/// Among many classes, the plane shows one that the adversary attacks.
pub fn plane<'a>(subject: &Subject<'a>) -> Result<Plane<'a>> {
    let radius = subject.fitted.ball().radius;
    let worst =
        if subject.fitted.classes().len() > 3 { worst_case(subject, radius)? } else { None };
    let lead =
        worst.and_then(|worst| Some(worst.rows().iter().find(|row| row.length > 0.0)?.source));
    Plane::new(subject.fitted, subject.stressed, lead, DOTS, ASPECT)
}

fn worst_case<'a>(subject: &Subject<'a>, radius: f64) -> Result<Option<WorstCase<'a>>> {
    match subject.adversary.worst_case(radius) {
        Err(Error::Adversary(AdversaryError::Unbounded)) => Ok(None),
        worst => worst.map(Some),
    }
}

pub fn section(subject: &Subject, plane: &Plane) -> Result<Section> {
    let own = subject.fitted.ball().radius;
    let visible = round_down(VISIBLE_RADIUS * plane.span());
    let radius = if own < visible / 2.0 { visible } else { own };
    let worst = worst_case(subject, radius)?;

    let mut lead = introduce(subject, plane);
    if worst.is_none() {
        lead += " The model leans on moves that are free, so the adversary has no worst one.";
    }
    let section = rows(subject, plane, Section::new("The model in two dimensions", lead));
    Ok(match worst {
        Some(worst) => moves(subject, plane, section, &worst, radius),
        None => section,
    })
}

fn introduce(subject: &Subject, plane: &Plane) -> String {
    let mut lead = String::from(match subject.fitted.classes().len() {
        _ if subject.model.pipeline().ignores_features() => {
            "The model ignores the features, so there is no boundary, and the rows are seen from where they spread most."
        }
        0 => {
            "The scaled features are seen from the side, so that the prediction depends only on how far to the right a row is."
        }
        2 | 3 => {
            "The scaled features are seen along the boundary, so every row is on its true side of it and at its true distance."
        }
        _ => {
            "A plane has room for the true boundaries among three classes only, so these are three that the model confuses. Other classes, which may win a row, are left out."
        }
    });
    let drawn = shown(plane).count();
    let all =
        if plane.classes().len() > 2 { plane.rows() } else { subject.weighted_rows().count() };
    if plane.dots().len() < all || subject.stressed.rows() < subject.rows.rows() {
        lead += &format!(" It shows a sample of {}.", count(drawn, "row"));
    } else if drawn < all {
        lead +=
            &format!(" The frame leaves out {} far from the others.", count(all - drawn, "row"));
    }
    lead
}

/// The axes, and the classes' regions with their boundaries.
fn ground(subject: &Subject, plane: &Plane) -> Chart {
    let Window { low, high } = plane.window();
    let across = match plane.classes() {
        _ if subject.model.pipeline().ignores_features() => "direction of most spread",
        [] => "towards higher predictions",
        [_, _] => "across the boundary",
        _ => "across the boundary of the first two classes",
    };
    let (up, scale) = match plane.classes() {
        _ if plane.is_line() => ("row number", Scale::Whole),
        [] => ("along equal predictions", Scale::Linear),
        _ => ("along that boundary", Scale::Linear),
    };
    let up =
        if across.starts_with("direction") && !plane.is_line() { "next most spread" } else { up };
    let mut chart = Chart::new(
        Axis::new(across, Scale::Linear, low[0], high[0]),
        Axis::new(up, scale, low[1], high[1]),
    );
    for (group, corners) in plane.regions().into_iter().enumerate() {
        chart.add(Mark::Line(closed(&corners), INK, 0.5));
        chart.add(Mark::Area(corners, COLOURS[group], 0.07));
        chart.key_group(group, subject.class_title(plane.classes()[group]));
    }
    if plane.classes().is_empty() {
        chart.key_group(0, "predicted too high");
        chart.key_group(1, "predicted too low");
    }
    chart
}

fn shown<'a>(plane: &'a Plane) -> impl Iterator<Item = &'a Dot> {
    plane.dots().iter().filter(|dot| plane.window().contains(dot.at))
}

fn closed(corners: &[Point]) -> Vec<Point> {
    corners.iter().chain(corners.first()).copied().collect()
}

fn rows(subject: &Subject, plane: &Plane, section: Section) -> Section {
    let mut chart = ground(subject, plane);
    let (radius, opacity) = if plane.dots().len() > 400 { (1.8, 0.5) } else { (2.3, 0.7) };
    shown(plane).for_each(|dot| chart.add(Mark::Dot(dot.at, dot.group, radius, opacity)));
    let mut how = String::from(match plane.classes() {
        [] => "Each mark is a row.",
        _ => "Each mark is a row, and one on the ground of another colour is misclassified.",
    });
    let length = round_down(BALL * plane.span());
    if let Some(ball) = plane.ball(length) {
        chart.add(Mark::Line(closed(&ball), INK, 1.5));
        chart.key("○", INK, format!("moves of length {}", plain(length)));
        how += " The outline is how far a move of that length takes an average row";
        how += match plane.is_to_scale(ASPECT) {
            true => ": where it is narrow, moving is dear.",
            false => ". The two axes have different scales.",
        };
    }
    section.plot("The rows and the cost", chart, how)
}

fn moves(
    subject: &Subject,
    plane: &Plane,
    section: Section,
    worst: &WorstCase,
    radius: f64,
) -> Section {
    let (mut chart, moves) = (ground(subject, plane), plane.moves(worst, ARROWS));
    for dot in shown(plane).take(FAINT_DOTS) {
        chart.add(Mark::Dot(dot.at, dot.group, 1.8, 0.2));
    }
    for step in &moves {
        let (from, group) = (step.from.at, step.from.group);
        chart.add(Mark::Dot(from, group, 1.8, 0.9));
        let reach = (0..2).map(|axis| (step.to[axis] - from[axis]).abs()).fold(0.0, f64::max);
        if reach > 1e-6 * (chart.x.high - chart.x.low) {
            chart.add(Mark::Arrow(from, plane.window().stop(from, step.to), COLOURS[group]));
        }
        if step.flipped {
            chart.add(Mark::Ring(from));
        }
    }
    if moves.iter().any(|step| step.flipped) {
        chart.key("○", INK, "label flipped");
    }
    let own = subject.fitted.ball().radius;
    let shown = if radius == own { short(radius) } else { plain(radius) };
    let mut how = match moves.len() {
        0 => format!("At radius {shown} the adversary gains nothing by moving these rows."),
        1..ARROWS => {
            format!("The arrows are the longer moves of the worst shift of radius {shown}.")
        }
        _ => format!(
            "The arrows are a sample of the longer moves of the worst shift of radius {shown}."
        ),
    };
    if radius != own && !moves.is_empty() {
        how += &format!(" At the model's own, {}, there would be too little to see.", short(own));
    }
    if !worst.is_attained() {
        how += " At order 1 it pays to send a little weight a long way.";
    }
    if moves.iter().any(|step| !plane.window().contains(step.to)) {
        how += " Arrows are cut at the frame.";
    }
    section.plot("The adversary's moves", chart, how)
}
