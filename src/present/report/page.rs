//! The page as data. Its template escapes every text, so nothing that a user or a model wrote can become markup.

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, context};
use serde::Serialize;

use super::draw::Figure;
use crate::support::words::TextTable;
use crate::{Error, Result};

#[derive(Serialize)]
pub(super) struct Section {
    pub id: &'static str,
    pub title: &'static str,
    pub blocks: Vec<Block>,
}

/// A list to choose from.
#[derive(Serialize)]
pub(super) struct Choice {
    pub id: &'static str,
    pub label: &'static str,
    pub options: Vec<String>,
    pub selected: usize,
}

#[derive(Serialize)]
#[serde(tag = "kind", content = "it", rename_all = "kebab-case")]
pub(super) enum Block {
    Headline(String),
    Heading(String),
    Text(String),
    Note(String),
    Verbatim(String),
    Table(TextTable),
    Figure(Figure),
    /// Each population that it concerns, with what was found there.
    Warning {
        code: String,
        findings: Vec<(String, String)>,
        advice: String,
    },
    /// Closed until the reader opens it.
    Folded {
        summary: String,
        blocks: Vec<Block>,
    },
    Choices(Vec<Choice>),
    /// The reader picks one of the options' blocks. With `rounds`, a slider steps through the networks in them.
    Switch {
        choice: Choice,
        rounds: Option<usize>,
        options: Vec<Vec<Block>>,
    },
    /// Where the script shows one agent's turn.
    Diary,
}

impl Block {
    pub fn figures(&self) -> Vec<&Figure> {
        match self {
            Self::Figure(figure) => vec![figure],
            Self::Folded { blocks, .. } => blocks.iter().flat_map(Self::figures).collect(),
            Self::Switch { options, .. } => {
                options.iter().flatten().flat_map(Self::figures).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// `data` is what the script reads.
pub(super) fn render(
    title: &str,
    evidence: &[String],
    sections: &[Section],
    data: &impl Serialize,
) -> Result<String> {
    // Inside a script element only `<` could end the data early.
    let data = crate::support::files::json(data).replace('<', "\\u003c");
    let values = context! {
        title, data, evidence => Serde(evidence), sections => Serde(sections),
        style => include_str!("page.css"), script => include_str!("page.js"),
    };
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    let page = environment.render_str(include_str!("page.html"), values);
    page.map_err(|error| Error::failure(format!("cannot lay out the report: {error:#}")))
}
