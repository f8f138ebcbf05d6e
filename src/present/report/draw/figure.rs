//! Panels with their caption and data: a figure in the page, and an SVG and a CSV file beside it.

use serde::Serialize;

use super::panel::{CHARACTER_WIDTH, PANEL_WIDTH, TextAnchor, escape};
use super::{Colour, FigurePanel, Point};
use crate::present::report::ReportFile;
use crate::support::error::clip;
use crate::support::table::{Cell, decimal};

/// The space around the panels of a saved figure, and between its columns.
const GAP: f64 = 24.0;
const MAX_LEGEND_CHARACTERS: usize = 40;
const LEGEND_LINE_HEIGHT: f64 = 20.0;
/// The width of a legend's entry apart from its label: the swatch and the spaces.
const LEGEND_ENTRY_PADDING: f64 = 34.0;
const SWATCH_SIDE: f64 = 12.0;
const FOOTNOTE_LINE_HEIGHT: f64 = 14.0;
/// About the width of a character in a footnote's type.
const FOOTNOTE_CHARACTER_WIDTH: f64 = 5.4;

/// Some panels under one caption. `page.html` reads the names of its fields.
#[derive(Serialize)]
pub(crate) struct Figure {
    /// The stem of its files' names. A figure without one is only in the page.
    name: Option<&'static str>,
    caption: String,
    /// The kind of evidence, which a saved figure must carry with it.
    evidence: String,
    /// What the marks in its labels mean, which it must carry too.
    notes: Vec<String>,
    panels: Vec<FigurePanel>,
    legend: Vec<LegendEntry>,
    #[serde(skip)]
    has_paired_panels: bool,
    /// The text of the CSV file.
    #[serde(skip)]
    csv: String,
}

#[derive(Serialize)]
struct LegendEntry {
    label: String,
    /// The colour's name in the page's style sheet.
    class: String,
    #[serde(skip)]
    colour: Colour,
}

impl Figure {
    /// Starts a figure that is only in the page.
    pub fn page_only(caption: &str, evidence: &str) -> Self {
        Self {
            name: None,
            caption: caption.to_owned(),
            evidence: evidence.to_owned(),
            notes: Vec::new(),
            panels: Vec::new(),
            legend: Vec::new(),
            has_paired_panels: false,
            csv: String::new(),
        }
    }

    /// Starts a figure that is also saved, as SVG and as a CSV file with these `columns`. Its
    /// section must declare `name`.
    pub fn saved(name: &'static str, caption: &str, evidence: &str, columns: &[&str]) -> Self {
        let mut figure = Self::page_only(caption, evidence);
        figure.name = Some(name);
        for column in columns {
            figure.add_cell(column);
        }
        figure.csv.push_str("evidence\n");
        figure
    }

    /// Returns the name under which the figure is saved, if it is.
    pub fn name(&self) -> Option<&'static str> {
        self.name
    }

    /// Adds a panel after the others.
    pub fn add_panel(&mut self, panel: FigurePanel) {
        self.panels.push(panel);
    }

    /// Explains the marks in the figure's labels.
    pub fn add_notes(&mut self, notes: impl IntoIterator<Item = String>) {
        self.notes.extend(notes);
    }

    /// Keeps the panels two to a row in the saved figure, however many there are.
    pub fn keep_panels_in_pairs(&mut self) {
        self.has_paired_panels = true;
    }

    /// Says in the legend what a colour stands for.
    pub fn add_legend_entry(&mut self, label: &str, colour: Colour) {
        self.legend.push(LegendEntry {
            label: clip(label, MAX_LEGEND_CHARACTERS),
            class: colour.class(),
            colour,
        });
    }

    /// Adds a row to the CSV file: some words, then some numbers, of which NaN is an empty cell.
    pub fn add_csv_row(&mut self, words: &[&str], numbers: &[f64]) {
        for word in words {
            self.add_cell(word);
        }
        for &number in numbers {
            if number.is_nan() {
                self.add_cell("");
            } else {
                self.add_cell(&decimal(number).to_string());
            }
        }
        self.evidence.append_to(&mut self.csv);
        self.csv.push('\n');
    }

    fn add_cell(&mut self, text: &str) {
        text.append_to(&mut self.csv);
        self.csv.push(',');
    }

    /// Names the SVG file of the figure called `name`.
    pub fn svg_file_name(name: &str) -> String {
        format!("figures/{name}.svg")
    }

    /// Names the CSV file of the figure called `name`.
    pub fn csv_file_name(name: &str) -> String {
        format!("figures/{name}.csv")
    }

    /// Renders the SVG and the CSV file, or nothing if the figure is only in the page.
    pub fn files(&self) -> Vec<ReportFile> {
        let Some(name) = self.name else {
            return Vec::new();
        };
        vec![
            ReportFile {
                name: Self::svg_file_name(name),
                contents: self.standalone_svg(),
            },
            ReportFile {
                name: Self::csv_file_name(name),
                contents: self.csv.clone(),
            },
        ]
    }

    /// Sets the panels, the legend and the evidence on one sheet, which grows downwards.
    fn standalone_svg(&self) -> String {
        let columns = self.columns();
        let width = columns as f64 * (PANEL_WIDTH + GAP) + GAP;

        let mut sheet = FigurePanel::default();
        sheet.height = GAP / 2.0;
        self.draw_panels(&mut sheet, columns);
        self.draw_legend(&mut sheet, width);
        self.draw_notes(&mut sheet, width);
        draw_footnote_line(&mut sheet, &self.evidence);

        let height = sheet.height + GAP / 2.0;
        let caption = escape(&self.caption);
        let body = sheet.body;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"Helvetica, Arial, sans-serif\" \
             font-size=\"12\">\n\
             <desc>{caption}</desc>\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>{body}\n\
             </svg>\n"
        )
    }

    /// Chooses three columns for many panels, unless that would leave one alone in the last row.
    fn columns(&self) -> usize {
        let panels = self.panels.len();
        if panels > 4 && panels % 3 != 1 && !self.has_paired_panels {
            3
        } else {
            panels.min(2)
        }
    }

    fn draw_panels(&self, sheet: &mut FigurePanel, columns: usize) {
        for row in self.panels.chunks(columns.max(1)) {
            let y = sheet.height;
            let mut row_height = 0.0_f64;
            for (column, panel) in row.iter().enumerate() {
                let x = GAP + column as f64 * (PANEL_WIDTH + GAP);
                let body = &panel.body;
                sheet.add_markup(&format!("\n<g transform=\"translate({x} {y})\">{body}</g>"));
                row_height = row_height.max(panel.height);
            }
            sheet.height += row_height + GAP / 2.0;
        }
    }

    fn draw_legend(&self, sheet: &mut FigurePanel, sheet_width: f64) {
        // Starting at the right edge makes the first entry open a line.
        let mut x = sheet_width;
        for entry in &self.legend {
            let width = CHARACTER_WIDTH * entry.label.chars().count() as f64 + LEGEND_ENTRY_PADDING;
            if x + width > sheet_width {
                x = GAP;
                sheet.height += LEGEND_LINE_HEIGHT;
            }

            let swatch = Point::new(x, sheet.height - 16.0);
            sheet.rectangle(swatch, SWATCH_SIDE, SWATCH_SIDE, entry.colour, 1.0);
            let beside = Point::new(x + 17.0, sheet.height - 6.0);
            sheet.text(beside, &entry.label, TextAnchor::Start, Colour::Ink);
            x += width;
        }
    }

    fn draw_notes(&self, sheet: &mut FigurePanel, sheet_width: f64) {
        let characters = (sheet_width - 2.0 * GAP) / FOOTNOTE_CHARACTER_WIDTH;
        for note in &self.notes {
            for line in textwrap::wrap(note, characters as usize) {
                draw_footnote_line(sheet, &line);
            }
        }
    }
}

/// Writes a line of small type at the foot of `sheet`, which grows by it.
fn draw_footnote_line(sheet: &mut FigurePanel, text: &str) {
    sheet.height += FOOTNOTE_LINE_HEIGHT;
    sheet.text_with(
        Point::new(GAP, sheet.height),
        text,
        TextAnchor::Start,
        Colour::Muted,
        r#" font-size="11""#,
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_of_the_csv_file_carries_the_evidence() {
        let mut figure = Figure::saved("name", "A caption.", "Mock.", &["who", "low", "high"]);
        figure.add_csv_row(&["a, b"], &[f64::NAN, 1.0 / 3.0]);

        let csv = &figure.files()[1];
        assert_eq!(csv.name, "figures/name.csv");
        assert_eq!(
            csv.contents,
            "who,low,high,evidence\n\"a, b\",,0.3333333,Mock.\n"
        );
    }

    #[test]
    fn a_figure_that_is_only_in_the_page_has_no_files() {
        assert!(Figure::page_only("A caption.", "Mock.").files().is_empty());
    }
}
