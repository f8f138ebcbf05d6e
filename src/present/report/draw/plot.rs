//! Two axes, with lines, bands, bars and dots between them.

use super::canvas::{Anchor, Colour, Panel, WIDTH};

const HEIGHT: f64 = 250.0;
const LEFT: f64 = 54.0;
const RIGHT: f64 = WIDTH - 18.0;
const TOP: f64 = 32.0;
const BOTTOM: f64 = HEIGHT - 42.0;

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub(super) label: String,
    low: f64,
    high: f64,
    pub(super) ticks: Vec<(f64, String)>,
}

impl Axis {
    /// An axis with round ends and ticks that takes in `values`. No step is finer than `finest`.
    fn round(
        label: &str,
        values: impl IntoIterator<Item = f64>,
        finest: f64,
        write: impl Fn(f64, f64) -> String,
    ) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let (low, high) = finite
            .fold(None, |ends: Option<(f64, f64)>, own| {
                Some(ends.map_or((own, own), |(low, high)| (low.min(own), high.max(own))))
            })
            .unwrap_or((0.0, 1.0));
        let rough = ((high - low) / 5.0).max(finest);
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|own| own * power)
            .find(|&own| own >= rough * 0.999)
            .unwrap_or(10.0 * power);
        let first = (low / step + 1e-6).floor() as i64;
        let last = ((high / step - 1e-6).ceil() as i64).max(first + 1);
        let ticks = (first..=last)
            .map(|number| number as f64 * step)
            .map(|tick| (tick, write(tick, step)))
            .collect();
        Self {
            label: label.to_owned(),
            low: first as f64 * step,
            high: last as f64 * step,
            ticks,
        }
    }

    pub fn numbers(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::round(label, values, 0.01, |tick, step| {
            format!(
                "{tick:.0$}",
                (-step.log10() - 1e-9).ceil().max(0.0) as usize
            )
        })
    }

    /// Whole numbers from 0.
    pub fn counts(label: &str, last: usize) -> Self {
        let mut axis = Self::round(label, [0.0, last as f64], 1.0, |tick, _| {
            format!("{tick:.0}")
        });
        axis.high = last.max(1) as f64;
        axis.ticks.retain(|(tick, _)| *tick <= axis.high);
        axis
    }

    /// Per cents from 0.
    pub fn shares(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::round(label, values.into_iter().chain([0.0]), 0.01, |tick, _| {
            format!("{:.0}%", 100.0 * tick)
        })
    }

    pub fn named(label: &str, [low, high]: [f64; 2], ticks: &[(f64, &str)]) -> Self {
        Self {
            label: label.to_owned(),
            low,
            high,
            ticks: ticks
                .iter()
                .map(|&(at, name)| (at, name.to_owned()))
                .collect(),
        }
    }

    /// Where `value` falls between two places.
    pub(super) fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        from + (to - from) * ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }
}

pub(crate) struct Plot {
    panel: Panel,
    x: Axis,
    y: Axis,
}

impl Plot {
    pub fn new(title: &str, x: Axis, y: Axis) -> Self {
        let mut panel = Panel::new(title, HEIGHT);
        for (tick, name) in &y.ticks {
            let at = y.place(*tick, BOTTOM, TOP);
            panel.line([LEFT, at], [RIGHT, at], Colour::Grid, "");
            panel.text([LEFT - 6.0, at + 4.0], name, Anchor::End, Colour::Muted);
        }
        for (tick, name) in &x.ticks {
            let at = x.place(*tick, LEFT, RIGHT);
            panel.line([at, BOTTOM], [at, BOTTOM + 4.0], Colour::Muted, "");
            panel.text([at, BOTTOM + 17.0], name, Anchor::Middle, Colour::Muted);
        }
        panel.line([LEFT, BOTTOM], [RIGHT, BOTTOM], Colour::Muted, "");
        panel.text(
            [(LEFT + RIGHT) / 2.0, HEIGHT - 7.0],
            &x.label,
            Anchor::Middle,
            Colour::Ink,
        );
        panel.styled_text(
            [-(TOP + BOTTOM) / 2.0, 11.0],
            &y.label,
            Anchor::Middle,
            Colour::Ink,
            " transform=\"rotate(-90)\"",
        );
        Self { panel, x, y }
    }

    fn at(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.x.place(x, LEFT, RIGHT), self.y.place(y, BOTTOM, TOP)]
    }

    fn path(&self, points: impl Iterator<Item = [f64; 2]>) -> String {
        let steps: Vec<String> = points
            .map(|point| self.at(point))
            .map(|[x, y]| format!("{x:.1} {y:.1}"))
            .collect();
        if steps.is_empty() {
            String::new()
        } else {
            format!("M{}", steps.join("L"))
        }
    }

    pub fn line(
        &mut self,
        points: impl Iterator<Item = [f64; 2]>,
        colour: Colour,
        is_dashed: bool,
    ) {
        let (path, dashes) = (
            self.path(points),
            if is_dashed {
                " stroke-dasharray=\"5 4\""
            } else {
                ""
            },
        );
        let style = "stroke-width=\"2.2\" stroke-linejoin=\"round\" stroke-linecap=\"round\"";
        // The step of no length draws a dot where a line has only one point.
        self.panel.add(format_args!(
            "<path data-line=\"\" d=\"{path}h0\" {} {style}{dashes}/>",
            colour.paint("s")
        ));
    }

    /// Each point is an x, and the low and high ends there.
    pub fn band(&mut self, points: &[[f64; 3]], colour: Colour) {
        let path = self.path(
            points
                .iter()
                .map(|own| [own[0], own[2]])
                .chain(points.iter().rev().map(|own| [own[0], own[1]])),
        );
        self.panel.add(format_args!(
            "<path data-band=\"\" d=\"{path}\" {} fill-opacity=\"0.14\"/>",
            colour.paint("f")
        ));
    }

    /// A box between two corners.
    pub fn bar(
        &mut self,
        [left, right]: [f64; 2],
        [bottom, top]: [f64; 2],
        colour: Colour,
        opacity: f64,
    ) {
        let ([x1, y1], [x2, y2]) = (self.at([left, top]), self.at([right, bottom]));
        self.panel.rectangle(
            [x1 + 0.4, y1],
            [(x2 - x1 - 0.8).max(0.2), y2 - y1],
            colour,
            opacity,
        );
    }

    /// Hollow if `opacity` is 0.
    pub fn dot(&mut self, point: [f64; 2], colour: Colour, opacity: f64) {
        self.panel.dot(self.at(point), 2.8, colour, opacity);
    }

    pub fn label_above(&mut self, point: [f64; 2], text: &str) {
        let [x, y] = self.at(point);
        self.panel
            .text([x, y - 4.0], text, Anchor::Middle, Colour::Ink);
    }

    pub fn guide(&mut self, from: [f64; 2], to: [f64; 2]) {
        self.panel.line(
            self.at(from),
            self.at(to),
            Colour::Muted,
            " stroke-dasharray=\"3 3\"",
        );
    }

    pub fn finish(self) -> Panel {
        self.panel
    }

    /// A panel whose lines and bands the page's script redraws, in the order in which they were added.
    pub fn redrawn_as(self, kind: &str) -> Panel {
        let frame = [LEFT, RIGHT, BOTTOM, TOP, self.x.high, self.y.high]
            .map(|own| own.to_string())
            .join(" ");
        self.panel
            .with_data("plot", kind)
            .with_data("frame", &frame)
    }
}
