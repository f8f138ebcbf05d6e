//! Saved results as one self-contained page, with each figure beside it as SVG and CSV.

mod draw;
mod page;
mod sections;

use std::path::Path;

use draw::{Colour, FIGURES};
use page::{Block, Section};
use sections::{audit, cascade, comparisons, finding, methods, society, spread, thresholds};
use serde_json::json;

use crate::Result;
use crate::audit::Audit;
use crate::estimate::{EstimateSettings, Evidence};
use crate::fitted::Fitted;
use crate::llm::backend::Sampling;
use crate::society::SocietyOutcome;
use crate::spread::sweep::{Spread, Sweep};
use crate::support::files;
use crate::support::words::listed;

pub(crate) const PAGE: &str = "report.html";

/// How one population was asked.
pub(crate) struct Asking<'a> {
    pub population: &'a str,
    pub model: &'a str,
    pub sampling: &'a Sampling,
    pub reasks: usize,
    pub repeats: u16,
}

/// A prompt that the report prints in full.
pub(crate) struct SamplePrompt {
    pub title: &'static str,
    pub system: String,
    pub prompt: String,
}

/// One file of a report.
pub(crate) struct ReportFile {
    /// The path relative to the output folder, such as `figures/finding.svg`.
    pub name: String,
    pub contents: String,
}

pub(crate) struct Report<'a> {
    pub name: &'a str,
    pub seed: u64,
    /// With their choices.
    pub fitted: &'a [Fitted],
    pub baseline: usize,
    pub estimate: &'a EstimateSettings,
    pub askings: Vec<Asking<'a>>,
    pub samples: Vec<SamplePrompt>,
    pub spread: Option<(&'a Sweep<'a>, &'a Spread)>,
    pub audit: Option<&'a Audit>,
    pub society: Option<&'a SocietyOutcome>,
}

/// Lists every file that a report might have, the page first.
pub(crate) fn file_names() -> Vec<String> {
    let mut names = vec![PAGE.to_owned()];
    for figure in FIGURES {
        names.push(format!("figures/{figure}.svg"));
        names.push(format!("figures/{figure}.csv"));
    }
    names
}

/// Removes the page and its figures, and nothing else.
pub(crate) fn remove(out: &Path) -> Result<()> {
    for name in file_names() {
        files::remove(&out.join(name))?;
    }
    Ok(())
}

impl Report<'_> {
    fn place_of(&self, population: &str) -> usize {
        self.fitted
            .iter()
            .position(|own| own.record.name == population)
            .unwrap_or(0)
    }

    fn colour(&self, population: &str) -> Colour {
        Colour::Series(self.place_of(population))
    }

    /// A population's name, marked if it is a mock and does not say so.
    fn label(&self, population: &str) -> String {
        let is_mock = self.fitted[self.place_of(population)]
            .record
            .summary
            .evidence
            == Evidence::Mock;
        if is_mock && !population.to_lowercase().contains("mock") {
            format!("{population} (mock)")
        } else {
            population.to_owned()
        }
    }

    /// Each kind of evidence that there is, with its populations.
    fn kinds(&self) -> Vec<(&'static str, Vec<&str>)> {
        let kinds = [
            (Evidence::Human, "human"),
            (Evidence::Model, "model"),
            (Evidence::Imported, "imported"),
            (Evidence::Mock, "mock"),
        ];
        let names = |kind| {
            self.fitted
                .iter()
                .filter(|own| own.record.summary.evidence == kind)
                .map(|own| &*own.record.name)
                .collect()
        };
        kinds
            .into_iter()
            .map(|(kind, word)| (word, names(kind)))
            .filter(|(_, names): &(_, Vec<_>)| !names.is_empty())
            .collect()
    }

    /// What a figure rests on.
    fn evidence(&self, is_simulated: bool) -> String {
        let kinds = listed(self.kinds().into_iter().map(|(word, _)| word));
        format!(
            "{} {kinds} answers.",
            if is_simulated {
                "Simulated from"
            } else {
                "Estimated from"
            }
        )
    }

    /// Replaces the report in the folder `out`.
    pub fn write(&self, out: &Path) -> Result<()> {
        let rendered = self.render()?;
        remove(out)?;
        for file in rendered {
            files::write(&out.join(file.name), file.contents)?;
        }
        Ok(())
    }

    /// Renders the figures' files and then, last, the page.
    pub fn render(&self) -> Result<Vec<ReportFile>> {
        let mut evidence: Vec<String> = self
            .kinds()
            .into_iter()
            .map(|(word, names)| format!("{word} answers: {}", names.join(", ")))
            .collect();
        evidence.extend(
            (self.spread.is_some() || self.society.is_some())
                .then(|| "the spread is simulated, not observed".to_owned()),
        );
        let explorer = self
            .spread
            .map(|(sweep, spread)| spread::Explorer::new(sweep, spread));
        let sections = [
            ("finding", "Finding", finding::blocks(self)),
            ("thresholds", "Thresholds", thresholds::distributions(self)),
            ("importances", "Importances", thresholds::importances(self)),
            (
                "spread",
                "Simulated spread",
                explorer
                    .as_ref()
                    .map_or_else(Vec::new, |own| own.blocks(self)),
            ),
            ("cascade", "One cascade", cascade::blocks(self)?),
            ("comparisons", "Comparisons", comparisons::blocks(self)?),
            ("society", "Live society", society::blocks(self)),
            ("checks", "Checks", methods::checks(self)),
            ("audit", "Audit", audit::blocks(self)),
            ("methods", "Methods", methods::blocks(self)),
        ];
        let sections: Vec<Section> = sections
            .into_iter()
            .filter(|own| !own.2.is_empty())
            .map(|(id, title, blocks)| Section { id, title, blocks })
            .collect();
        let data =
            json!({"spread": explorer, "diaries": self.society.map(|own| &own.arms[0].diaries)});
        let page = page::render(self.name, &evidence, &sections, &data)?;

        let mut rendered = Vec::new();
        for block in sections.iter().flat_map(|section| &section.blocks) {
            for figure in block.figures() {
                rendered.extend(figure.files());
            }
        }
        rendered.push(ReportFile {
            name: PAGE.to_owned(),
            contents: page,
        });
        Ok(rendered)
    }
}
