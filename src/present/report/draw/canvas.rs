//! Shapes and text. Colours are written out, so that a saved figure needs no style sheet; the page
//! overrides them by class in its dark theme.

use std::fmt::Write;

use serde::Serialize;

use crate::support::error::clip;

pub(super) const WIDTH: f64 = 360.0;
/// About the width of a character in the labels' type.
pub(super) const CHARACTER: f64 = 6.4;

/// Okabe and Ito's palette for colour-blind readers, with a grey first and a darker yellow.
const PALETTE: [&str; 8] = [
    "#555b66", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8a7f00",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Colour {
    /// A population's, by its place in the study.
    Series(usize),
    Ink,
    Muted,
    Grid,
}

impl Colour {
    pub fn class(self) -> String {
        match self {
            Self::Series(place) => format!("c{}", place % PALETTE.len()),
            Self::Ink => "ink".to_owned(),
            Self::Muted => "muted".to_owned(),
            Self::Grid => "grid".to_owned(),
        }
    }

    /// The attributes that paint a shape: `f` for its fill, `s` for its stroke, or both.
    pub(super) fn paint(self, parts: &str) -> String {
        let (class, hex) = (
            self.class(),
            match self {
                Self::Series(place) => PALETTE[place % PALETTE.len()],
                Self::Ink => "#1c2330",
                Self::Muted => "#5d6675",
                Self::Grid => "#d9dde3",
            },
        );
        let classes: Vec<String> = parts
            .chars()
            .map(|part| format!("{part}-{class}"))
            .collect();
        let [fill, stroke] = ['f', 's'].map(|part| if parts.contains(part) { hex } else { "none" });
        format!(
            "class=\"{}\" fill=\"{fill}\" stroke=\"{stroke}\"",
            classes.join(" ")
        )
    }
}

/// Text that stays text in XML and HTML.
pub(super) fn escaped(text: &str) -> String {
    let text = text.replace(
        |c: char| c.is_control() || ['\u{fffe}', '\u{ffff}'].contains(&c),
        " ",
    );
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

/// One drawing, [`WIDTH`] wide.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Panel {
    pub(super) title: String,
    pub(super) height: f64,
    pub(super) body: String,
    /// `data-` attributes for the page's script.
    pub(super) data: String,
}

impl Panel {
    pub(super) fn new(title: &str, height: f64) -> Self {
        let mut panel = Self {
            title: title.to_owned(),
            height,
            ..Self::default()
        };
        panel.styled_text(
            [0.0, 14.0],
            &clip(title, 50),
            Anchor::Start,
            Colour::Ink,
            " font-size=\"13\" font-weight=\"600\"",
        );
        panel
    }

    pub fn with_data(mut self, name: &str, value: &str) -> Self {
        let _ = write!(self.data, " data-{name}=\"{}\"", escaped(value));
        self
    }

    pub(super) fn add(&mut self, element: std::fmt::Arguments) {
        let _ = self.body.write_fmt(element);
    }

    pub(super) fn styled_text(
        &mut self,
        [x, y]: [f64; 2],
        text: &str,
        anchor: Anchor,
        colour: Colour,
        style: &str,
    ) {
        let (anchor, paint) = (
            ["start", "middle", "end"][anchor as usize],
            colour.paint("f"),
        );
        self.add(format_args!(
            "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" {paint}{style}>{}</text>",
            escaped(text)
        ));
    }

    pub(super) fn text(&mut self, at: [f64; 2], text: &str, anchor: Anchor, colour: Colour) {
        self.styled_text(at, text, anchor, colour, "");
    }

    pub(super) fn line(
        &mut self,
        [x1, y1]: [f64; 2],
        [x2, y2]: [f64; 2],
        colour: Colour,
        style: &str,
    ) {
        self.add(format_args!(
            "<path d=\"M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}\" {}{style}/>",
            colour.paint("s")
        ));
    }

    pub(super) fn rectangle(
        &mut self,
        [x, y]: [f64; 2],
        [width, height]: [f64; 2],
        colour: Colour,
        opacity: f64,
    ) {
        let paint = colour.paint("f");
        self.add(format_args!("<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" {paint} fill-opacity=\"{opacity}\"/>"));
    }

    pub(super) fn dot(&mut self, [x, y]: [f64; 2], radius: f64, colour: Colour, opacity: f64) {
        let paint = colour.paint(if opacity == 0.0 { "s" } else { "f" });
        self.add(format_args!(
            "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius}\" {paint} fill-opacity=\"{opacity}\"/>"
        ));
    }
}
