//! A chart as a list of marks, and its drawing as SVG.

use std::io;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use wdro::diagnostics::{Bin, Point, Proportion};

use super::axis::{Axis, Scale};
use super::text::width;

/// Okabe and Ito's blue, vermilion and green, which stay apart under colour blindness.
pub const COLOURS: [RGBColor; 3] =
    [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115)];
/// The shapes that go with the colours, for print in grey.
pub const SHAPES: [&str; 3] = ["●", "▲", "■"];
pub const INK: RGBColor = RGBColor(40, 46, 54);
const MUTED: RGBColor = RGBColor(90, 98, 108);
const GRID: RGBColor = RGBColor(232, 235, 238);

/// The height of the plotted area over its width.
pub const ASPECT: f64 = 0.68;
/// The most room that a name takes beside an axis, in narrow letters.
pub const LABEL_WIDTH: usize = 26;

// Lengths are in pixels of a chart as wide as a phone. The page scales it.
const WIDTH: f64 = 400.0;
const FONT: f64 = 12.0;
const LETTER: f64 = 0.58 * FONT;
const NAMED_ROW: f64 = 17.0;
/// So many names are as high as any other chart.
const NAMED_ROWS: f64 = 13.0;
const MARGINS: Point = [16.0, 8.0];
const BELOW: f64 = 42.0;

/// Plotters draws on whole units, so a pixel is several of them.
fn units(pixels: f64) -> i32 {
    (4.0 * pixels).round() as i32
}

type Pixel = (i32, i32);
type Drawn = Result<(), DrawingAreaErrorKind<io::Error>>;

pub enum Mark {
    /// A line through points, of some width.
    Line(Vec<Point>, RGBColor, f64),
    Dashes(Point, Point),
    /// A polygon, of some opacity.
    Area(Vec<Point>, RGBColor, f64),
    /// The shape of a group, of some radius and opacity.
    Dot(Point, usize, f64, f64),
    Ring(Point),
    Arrow(Point, Point, RGBColor),
}

pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    /// A sign, its colour and its meaning. The page lays them out, since there they can wrap.
    pub legend: Vec<(&'static str, RGBColor, String)>,
    marks: Vec<Mark>,
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, legend: Vec::new(), marks: Vec::new() }
    }

    /// A bar for each feature. `sides` gives the group and the meaning of those above zero and of
    /// those below.
    pub fn bars(title: &str, bars: Vec<(String, f64)>, sides: [(usize, String); 2]) -> Self {
        let (names, values): (Vec<_>, Vec<_>) = bars.into_iter().unzip();
        let x = Axis::over(title, Scale::Linear, values.iter().copied().chain([0.0]));
        let mut chart = Self::new(x, Axis::names("feature", names));
        let half = (0.04 * values.len() as f64).clamp(0.07, 0.33);
        for (place, value) in values.into_iter().enumerate() {
            let (middle, group) = (-(place as f64), sides[usize::from(value < 0.0)].0);
            chart.block([0.0, middle - half], [value, middle + half], group);
        }
        sides.into_iter().for_each(|(group, meaning)| chart.key("■", COLOURS[group], meaning));
        chart
    }

    pub fn histogram(title: impl Into<String>, scale: Scale, bins: &[Bin]) -> Self {
        let x = Axis::new(title, scale, bins[0].low, bins[bins.len() - 1].high);
        let shares = bins.iter().map(|bin| bin.share).chain([0.0]);
        let mut chart = Self::new(x, Axis::over("share of rows", Scale::Percent, shares));
        for &Bin { low, high, share } in bins {
            let gap = 0.06 * (high - low);
            chart.block([low + gap, 0.0], [high - gap, share], 0);
        }
        chart
    }

    pub fn add(&mut self, mark: Mark) {
        self.marks.push(mark);
    }

    pub fn key(&mut self, sign: &'static str, colour: RGBColor, meaning: impl Into<String>) {
        self.legend.push((sign, colour, meaning.into()));
    }

    /// Names the shape and colour of a group.
    pub fn key_group(&mut self, group: usize, meaning: impl Into<String>) {
        self.key(SHAPES[group], COLOURS[group], meaning);
    }

    /// A dashed line with its meaning.
    pub fn guide(&mut self, from: Point, to: Point, meaning: impl Into<String>) {
        self.add(Mark::Dashes(from, to));
        self.key("- -", INK, meaning);
    }

    /// A dashed line up the whole chart.
    pub fn upright(&mut self, x: f64, meaning: impl Into<String>) {
        self.guide([x, self.y.low], [x, self.y.high], meaning);
    }

    /// A share with its interval, at the point that `place` gives for a share.
    pub fn estimate(&mut self, found: Proportion, place: impl Fn(f64) -> Point) {
        let (low, high) = found.interval();
        self.add(Mark::Line(vec![place(low), place(high)], COLOURS[0], 1.0));
        self.add(Mark::Dot(place(found.share), 0, 3.2, 1.0));
    }

    fn block(&mut self, [left, bottom]: Point, [right, top]: Point, group: usize) {
        let corners = vec![[left, bottom], [right, bottom], [right, top], [left, top]];
        self.add(Mark::Area(corners, COLOURS[group], 0.85));
    }

    pub fn svg(&self) -> io::Result<String> {
        let labels = self.y.ticks().into_iter().map(|tick| width(&self.y.label(tick)));
        let labels = LETTER * labels.fold(4.0, f64::max) + 8.0;
        let beside = labels + 2.0 * FONT;
        let height = match &self.y.scale {
            Scale::Names(names) => NAMED_ROW * (names.len() as f64).max(NAMED_ROWS),
            _ => ASPECT * (WIDTH - beside - MARGINS[0]),
        };
        let size = (units(WIDTH) as u32, units(MARGINS[1] + height + BELOW) as u32);
        let mut svg = String::new();
        let drawn = self.draw(SVGBackend::with_string(&mut svg, size).into_drawing_area(), beside);
        drawn.map_err(io::Error::other)?;
        Ok(svg)
    }

    fn draw(&self, area: DrawingArea<SVGBackend, Shift>, beside: f64) -> Drawn {
        let mut frame = ChartBuilder::on(&area)
            .margin_right(units(MARGINS[0]))
            .margin_top(units(MARGINS[1]))
            .x_label_area_size(units(BELOW))
            .y_label_area_size(units(beside))
            .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        // Plotters takes a font's size to include the space between lines.
        let font = ("sans-serif", units(1.24 * FONT)).into_font();
        frame
            .configure_mesh()
            .bold_line_style(stroke(GRID, 0.75))
            .axis_style(stroke(GRID, 0.75))
            .set_all_tick_mark_size(units(3.0))
            .label_style(font.color(&MUTED))
            .axis_desc_style(font.color(&INK))
            .x_label_formatter(&|&tick| self.x.label(tick))
            .y_label_formatter(&|&tick| self.y.label(tick))
            .x_desc(&self.x.title)
            .y_desc(&self.y.title)
            .draw()?;
        for mark in &self.marks {
            mark.draw(&area, |&[x, y]| frame.backend_coord(&(x, y)))?;
        }
        area.present()
    }
}

fn stroke(colour: RGBColor, width: f64) -> ShapeStyle {
    colour.stroke_width(units(width) as u32)
}

impl Mark {
    fn draw(&self, area: &DrawingArea<SVGBackend, Shift>, at: impl Fn(&Point) -> Pixel) -> Drawn {
        let all = |points: &[Point]| points.iter().map(&at).collect::<Vec<_>>();
        match self {
            Self::Line(points, colour, width) => {
                area.draw(&PathElement::new(all(points), stroke(*colour, *width)))
            }
            Self::Dashes(from, to) => {
                let (ends, style) = ([at(from), at(to)], stroke(INK, 1.0));
                area.draw(&DashedPathElement::new(ends, units(4.0), units(3.0), style))
            }
            Self::Area(corners, colour, opacity) => {
                area.draw(&Polygon::new(all(corners), colour.mix(*opacity)))
            }
            &Self::Dot(point, group, radius, opacity) => {
                let ((x, y), style) = (at(&point), COLOURS[group].mix(opacity).filled());
                let half = units(0.9 * radius);
                match group {
                    0 => area.draw(&Circle::new((x, y), units(radius), style)),
                    1 => area.draw(&TriangleMarker::new((x, y), units(1.4 * radius), style)),
                    _ => area
                        .draw(&Rectangle::new([(x - half, y - half), (x + half, y + half)], style)),
                }
            }
            Self::Ring(point) => area.draw(&Circle::new(at(point), units(4.5), stroke(INK, 0.75))),
            Self::Arrow(from, to, colour) => {
                let (from, to) = (at(from), at(to));
                let back = f64::from(from.1 - to.1).atan2(f64::from(from.0 - to.0));
                let barb = |turn: f64| {
                    let (sin, cos) = (back + turn).sin_cos();
                    (to.0 + units(4.0 * cos), to.1 + units(4.0 * sin))
                };
                let path = [from, to, barb(0.45), to, barb(-0.45)];
                area.draw(&PathElement::new(path, stroke(*colour, 1.0)))
            }
        }
    }
}
