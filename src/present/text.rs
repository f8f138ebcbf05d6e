//! [`Text`]: headings, paragraphs and tables that are laid out only when they are printed.

use std::fmt;

use console::Style;

use super::columns;
use crate::estimate::Warning;
use crate::support::words::TextTable;

/// Prose is hard to read in longer lines than this, and is not worth breaking into shorter ones.
const WIDEST_PROSE: usize = 100;
const NARROWEST_PROSE: usize = 40;

/// Results in words and tables, for people to read.
///
/// Its `Display` gives plain text. The wording may change between releases, so programs should read
/// the figures that come with it, or the output folder.
#[derive(Clone, Debug, Default)]
pub struct Text {
    blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
enum Block {
    /// It is printed as it is, with a line end after it.
    Line(String),
    /// A line that says what the next one is.
    Label(String),
    Heading(String),
    Paragraph {
        text: String,
        indent: &'static str,
    },
    Table(TextTable),
    Warning {
        population: String,
        warning: Warning,
    },
}

/// Where text is printed.
#[derive(Clone, Copy)]
pub(super) struct Screen {
    /// Missing if the output is not a terminal.
    pub columns: Option<usize>,
    has_colour: bool,
}

impl Screen {
    /// A style that shows only if the screen has colour.
    pub fn style(self) -> Style {
        Style::new().force_styling(self.has_colour)
    }

    /// Breaks `text` into lines of a readable length, each after `indent`.
    pub fn wrap(self, text: &str, indent: &str) -> String {
        let columns = self.columns.unwrap_or(WIDEST_PROSE);
        // A line that fills the last column makes some terminals start another.
        let options = textwrap::Options::new(columns.clamp(NARROWEST_PROSE, WIDEST_PROSE) - 1)
            .initial_indent(indent)
            .subsequent_indent(indent)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);

        let text = harmless(text);
        let words: Vec<&str> = text.split_whitespace().collect();
        textwrap::fill(&words.join(" "), options) + "\n"
    }
}

/// Text from a user or a model, with nothing in it that a terminal would act on.
fn harmless(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

impl Text {
    /// Lays the text out for a terminal of this many `columns`, with or without colour.
    pub fn for_terminal(&self, columns: Option<usize>, has_colour: bool) -> String {
        let screen = Screen {
            columns,
            has_colour,
        };
        self.blocks
            .iter()
            .map(|block| block.render(screen))
            .collect()
    }

    pub(crate) fn of_line(line: String) -> Self {
        Self {
            blocks: vec![Block::Line(line)],
        }
    }

    pub(crate) fn line(&mut self, line: impl Into<String>) {
        self.blocks.push(Block::Line(line.into()));
    }

    pub(crate) fn blank_line(&mut self) {
        self.line("");
    }

    pub(crate) fn label(&mut self, label: impl Into<String>) {
        self.blocks.push(Block::Label(label.into()));
    }

    pub(crate) fn heading(&mut self, heading: impl Into<String>) {
        self.blocks.push(Block::Heading(heading.into()));
    }

    pub(crate) fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph {
            text: text.into(),
            indent: "",
        });
    }

    pub(crate) fn indented_paragraph(&mut self, text: String) {
        self.blocks.push(Block::Paragraph { text, indent: "  " });
    }

    pub(crate) fn table(&mut self, table: TextTable) {
        self.blocks.push(Block::Table(table));
    }

    pub(crate) fn warnings(&mut self, population: &str, warnings: &[Warning]) {
        for warning in warnings {
            self.blocks.push(Block::Warning {
                population: population.to_owned(),
                warning: warning.clone(),
            });
        }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.for_terminal(None, false))
    }
}

impl Block {
    fn render(&self, screen: Screen) -> String {
        let style = screen.style();
        match self {
            Self::Line(line) => harmless(line) + "\n",
            Self::Label(label) => format!("{}\n", style.dim().apply_to(harmless(label))),
            Self::Heading(heading) => {
                format!("\n{}\n", style.bold().cyan().apply_to(harmless(heading)))
            }
            Self::Paragraph { text, indent } => screen.wrap(text, indent),
            Self::Table(table) => columns::render(table, screen),
            Self::Warning {
                population,
                warning,
            } => format!(
                "\n{} {}\n{}",
                style.yellow().bold().apply_to(format!("{}:", warning.code)),
                harmless(population),
                screen.wrap(&warning.message, "  ")
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Text;

    #[test]
    fn a_models_words_cannot_steer_the_terminal() {
        let mut text = Text::of_line("a\x1b[2Jb".to_owned());
        text.heading("c\x07d");
        text.paragraph("e\x1bf");
        assert_eq!(text.to_string(), "a [2Jb\n\nc d\ne f\n");
    }

    #[test]
    fn prose_is_broken_between_words_and_short_of_the_last_column() {
        let mut text = Text::default();
        text.indented_paragraph("well-known words ".repeat(4));
        assert_eq!(
            text.for_terminal(Some(46), false),
            "  well-known words well-known words\n  well-known words well-known words\n"
        );
    }
}
