//! Estimates with their intervals, a row each.

use super::Axis;
use super::canvas::{Anchor, CHARACTER, Colour, Panel, WIDTH};
use crate::support::error::clip;
use crate::support::stats::Interval;

const ROW: f64 = 23.0;
const LONGEST_LABEL: usize = 22;

/// A label on one line, or broken after a colon or at a space if it is long.
fn lines(label: &str) -> Vec<String> {
    let start = &label[..label.floor_char_boundary(LONGEST_LABEL)];
    match start.find(": ").map(|colon| colon + 1).or(start.rfind(' ')) {
        Some(space) if label.chars().count() > LONGEST_LABEL => {
            vec![
                label[..space].to_owned(),
                clip(&label[space + 1..], LONGEST_LABEL),
            ]
        }
        _ => vec![clip(label, LONGEST_LABEL)],
    }
}

pub(crate) struct Tree {
    pub label: String,
    pub estimate: Option<Interval>,
    pub colour: Colour,
    /// Drawn hollow, as being of less weight.
    pub is_faint: bool,
}

impl Tree {
    pub fn new(label: &str, estimate: Interval, colour: Colour) -> Self {
        Self {
            label: label.to_owned(),
            estimate: Some(estimate),
            colour,
            is_faint: false,
        }
    }
}

pub(crate) struct Forest<'a> {
    pub title: &'a str,
    pub trees: &'a [Tree],
    pub axis: Axis,
    /// A value to measure against, with words for what lies to its left and right.
    pub reference: Option<(f64, [&'a str; 2])>,
    pub write: fn(f64) -> String,
}

impl Forest<'_> {
    /// The values that an axis must take in.
    pub fn range<'t>(trees: impl IntoIterator<Item = &'t Tree>) -> impl Iterator<Item = f64> {
        trees
            .into_iter()
            .filter_map(|tree| tree.estimate)
            .flat_map(|own| [own.low, own.mean, own.high])
    }

    pub fn draw(&self) -> Panel {
        let has_words = self.reference.is_some_and(|(_, words)| words != ["", ""]);
        let top = if has_words { 44.0 } else { 28.0 };
        let labels: Vec<Vec<String>> = self.trees.iter().map(|tree| lines(&tree.label)).collect();
        let pitch = if labels.iter().any(|own| own.len() > 1) {
            ROW + 8.0
        } else {
            ROW
        };
        let bottom = top + pitch * self.trees.len() as f64;
        let longest = labels
            .iter()
            .flatten()
            .map(|line| line.chars().count())
            .max()
            .unwrap_or(0);
        let (left, right) = (CHARACTER * longest as f64 + 16.0, WIDTH - 52.0);
        let (mut panel, at) = (Panel::new(self.title, bottom + 42.0), |value| {
            self.axis.place(value, left, right)
        });
        let every = (34.0 * self.axis.ticks.len() as f64 / (right - left + 34.0)).ceil() as usize;
        for (place, (tick, name)) in self.axis.ticks.iter().enumerate() {
            panel.line([at(*tick), top], [at(*tick), bottom], Colour::Grid, "");
            if place % every == 0 {
                panel.text(
                    [at(*tick), bottom + 15.0],
                    name,
                    Anchor::Middle,
                    Colour::Muted,
                );
            }
        }
        let middle =
            ((left + right) / 2.0).min(WIDTH - CHARACTER * self.axis.label.len() as f64 / 2.0);
        panel.text(
            [middle, bottom + 33.0],
            &self.axis.label,
            Anchor::Middle,
            Colour::Ink,
        );
        if let Some((value, [below, above])) = self.reference {
            panel.line(
                [at(value), top - if has_words { 16.0 } else { 0.0 }],
                [at(value), bottom],
                Colour::Ink,
                "",
            );
            panel.text(
                [at(value) - 6.0, top - 7.0],
                below,
                Anchor::End,
                Colour::Muted,
            );
            panel.text(
                [at(value) + 6.0, top - 7.0],
                above,
                Anchor::Start,
                Colour::Muted,
            );
        }
        for (
            row,
            Tree {
                estimate,
                colour,
                is_faint,
                ..
            },
        ) in self.trees.iter().enumerate()
        {
            let y = top + pitch * (row as f64 + 0.5);
            for (place, line) in labels[row].iter().enumerate() {
                let down = 13.0 * (place as f64 - (labels[row].len() - 1) as f64 / 2.0);
                panel.text([0.0, y + 4.0 + down], line, Anchor::Start, Colour::Ink);
            }
            let Some(own) = estimate else { continue };
            panel.line(
                [at(own.low), y],
                [at(own.high), y],
                *colour,
                if *is_faint {
                    ""
                } else {
                    " stroke-width=\"2.4\""
                },
            );
            panel.dot(
                [at(own.mean), y],
                4.2,
                *colour,
                if *is_faint { 0.0 } else { 1.0 },
            );
            panel.text(
                [WIDTH - 2.0, y + 4.0],
                &(self.write)(own.mean),
                Anchor::End,
                Colour::Muted,
            );
        }
        panel
    }
}
