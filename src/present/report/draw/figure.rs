//! Panels with their caption and data: a figure in the page, and an SVG and a CSV beside it.

use serde::Serialize;

use super::canvas::{Anchor, CHARACTER, Colour, Panel, WIDTH, escaped};
use crate::present::report::ReportFile;
use crate::support::error::clip;
use crate::support::table::{Cell, decimal};

const GAP: f64 = 24.0;

/// The name of every figure that a report can have.
pub(crate) const FIGURES: [&str; 13] = [
    "finding",
    "thresholds",
    "importances",
    "adoption",
    "rounds",
    "cascade",
    "populations",
    "subgroups",
    "arms",
    "society-adoption",
    "society-thresholds",
    "society-network",
    "society-opinions",
];

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Figure {
    /// Empty for a figure that is only in the page.
    name: &'static str,
    caption: String,
    /// The kind of evidence, which a saved figure must carry with it.
    evidence: String,
    panels: Vec<Panel>,
    /// Each entry's label and its colour's class.
    legend: Vec<(String, String)>,
    #[serde(skip)]
    colours: Vec<Colour>,
    #[serde(skip)]
    table: Vec<Vec<String>>,
}

impl Figure {
    pub fn new(
        name: &'static str,
        caption: impl Into<String>,
        evidence: &str,
        columns: &[&str],
    ) -> Self {
        debug_assert!(name.is_empty() || FIGURES.contains(&name));
        let table = vec![columns.iter().map(|&own| own.to_owned()).collect()];
        Self {
            name,
            caption: caption.into(),
            evidence: evidence.to_owned(),
            panels: Vec::new(),
            legend: Vec::new(),
            colours: Vec::new(),
            table,
        }
    }

    pub fn panel(&mut self, panel: Panel) {
        self.panels.push(panel);
    }

    pub fn key(&mut self, label: &str, colour: Colour) {
        self.legend.push((clip(label, 40), colour.class()));
        self.colours.push(colour);
    }

    /// A row of the CSV file: some words, then some figures, of which NaN is an empty cell.
    pub fn row(&mut self, words: &[&str], figures: &[f64]) {
        let figures = figures.iter().map(|&own| {
            if own.is_nan() {
                String::new()
            } else {
                decimal(own).to_string()
            }
        });
        self.table.push(
            words
                .iter()
                .map(|&own| own.to_owned())
                .chain(figures)
                .collect(),
        );
    }

    fn standalone(&self) -> String {
        let columns = if self.panels.len() > 4 && self.panels.len() % 3 != 1 && self.name != "arms"
        {
            3
        } else {
            self.panels.len().min(2)
        };
        let (width, mut sheet) = (
            columns as f64 * (WIDTH + GAP) + GAP,
            Panel {
                height: GAP / 2.0,
                ..Panel::default()
            },
        );
        for row in self.panels.chunks(columns.max(1)) {
            for (column, panel) in row.iter().enumerate() {
                let (x, y) = (GAP + column as f64 * (WIDTH + GAP), sheet.height);
                sheet.add(format_args!(
                    "\n<g transform=\"translate({x} {y})\">{}</g>",
                    panel.body
                ));
            }
            sheet.height += row.iter().map(|panel| panel.height).fold(0.0, f64::max) + GAP / 2.0;
        }
        let mut x = width;
        for ((label, _), &colour) in self.legend.iter().zip(&self.colours) {
            let length = CHARACTER * label.chars().count() as f64 + 34.0;
            if x + length > width {
                (x, sheet.height) = (GAP, sheet.height + 20.0);
            }
            sheet.rectangle([x, sheet.height - 16.0], [12.0, 12.0], colour, 1.0);
            sheet.text(
                [x + 17.0, sheet.height - 6.0],
                label,
                Anchor::Start,
                Colour::Ink,
            );
            x += length;
        }
        sheet.styled_text(
            [GAP, sheet.height + 14.0],
            &self.evidence,
            Anchor::Start,
            Colour::Muted,
            " font-size=\"11\"",
        );
        let (height, caption) = (sheet.height + GAP + 2.0, escaped(&self.caption));
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\">\n<desc>{caption}</desc>\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>{}\n</svg>\n",
            sheet.body
        )
    }

    fn csv(&self) -> String {
        let mut text = String::new();
        for (index, row) in self.table.iter().enumerate() {
            for cell in row {
                cell.append_to(&mut text);
                text.push(',');
            }
            let evidence = if index == 0 {
                "evidence"
            } else {
                &self.evidence
            };
            evidence.append_to(&mut text);
            text.push('\n');
        }
        text
    }

    /// The SVG and CSV files, unless the figure is only in the page.
    pub fn files(&self) -> Vec<ReportFile> {
        if self.name.is_empty() {
            return Vec::new();
        }
        vec![
            ReportFile {
                name: format!("figures/{}.svg", self.name),
                contents: self.standalone(),
            },
            ReportFile {
                name: format!("figures/{}.csv", self.name),
                contents: self.csv(),
            },
        ]
    }
}
