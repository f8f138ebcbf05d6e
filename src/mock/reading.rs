//! How the mock reads options from a prompt.
//!
//! Users write their own templates, so this relies on little: each option opens a line with its
//! label, and gives each level in the study's words. An error says what could not be found.

use std::cmp::Reverse;
use std::sync::Arc;

use super::conventions::{Conventions, split_leading_number};
use crate::conjoint::experiment::{Attribute, Experiment};
use crate::language::Language;

/// An option as a prompt shows it.
pub(super) struct ParsedOption {
    pub label: char,
    /// The cells of its profile. The none option has none.
    pub cells: Option<Vec<f64>>,
}

/// Reads options and products in the words of one experiment.
pub(super) struct OptionReader {
    attributes: Vec<AttributeWording>,
    social_label: Option<String>,
    none_text: Option<String>,
    conventions: Conventions,
}

impl OptionReader {
    /// Learns the words in which prompts show `experiment`.
    pub fn new(experiment: &Experiment, language: &Arc<Language>) -> Self {
        let conventions = Conventions(language.clone());
        let mut attributes = Vec::new();
        for attribute in &experiment.attributes {
            attributes.push(AttributeWording::new(attribute, &conventions));
        }

        let social = experiment.social.as_ref();
        Self {
            attributes,
            social_label: social.map(|social| conventions.wording(&language.social_label(social))),
            none_text: experiment
                .none
                .as_deref()
                .map(|text| conventions.wording(text)),
            conventions,
        }
    }

    /// Returns the options in the order in which they are shown.
    pub fn options(&self, prompt: &str, labels: &[char]) -> Result<Vec<ParsedOption>, String> {
        let texts = split_into_options(&self.conventions.as_in_english(prompt), labels);
        if texts.len() != labels.len() {
            return Err("one line that opens with each label".to_owned());
        }

        let mut options = Vec::with_capacity(texts.len());
        for OptionText { label, text } in texts {
            let cells = if self.is_none_option(&text) {
                None
            } else {
                Some(self.profile(&text)?)
            };
            options.push(ParsedOption { label, cells });
        }
        Ok(options)
    }

    /// Returns the cell of each attribute that `text` describes.
    pub fn product(&self, text: &str) -> Result<Vec<f64>, String> {
        self.attribute_cells(&self.conventions.as_in_english(text))
    }

    fn attribute_cells(&self, text: &str) -> Result<Vec<f64>, String> {
        let mut cells = Vec::new();
        for attribute in &self.attributes {
            let Some(cell) = attribute.find_cell(text) else {
                return Err(format!("a level of `{}`", attribute.label));
            };
            cells.push(cell);
        }
        Ok(cells)
    }

    fn is_none_option(&self, text: &str) -> bool {
        let Some(none_text) = &self.none_text else {
            return false;
        };
        let first_line = text.trim_start_matches(['*', ':', ' ']).lines().next();
        first_line == Some(none_text)
    }

    fn profile(&self, text: &str) -> Result<Vec<f64>, String> {
        let mut cells = self.attribute_cells(text)?;
        if let Some(label) = &self.social_label {
            cells.push(find_share(text, label, &self.conventions).ok_or("the social signal")?);
        }
        Ok(cells)
    }
}

/// The part of a prompt that runs from one option's label to the next.
struct OptionText {
    label: char,
    text: String,
}

impl OptionText {
    /// Reads a line such as `A: …` or `**Option A** …`, which opens an option.
    fn opened_by(line: &str, labels: &[char]) -> Option<Self> {
        let mut rest = line
            .trim_start_matches(|c: char| !c.is_alphanumeric())
            .trim_start_matches("Option ")
            .chars();
        let label = rest.next()?;
        let stands_alone = matches!(rest.next(), None | Some(':' | ')' | '.' | ']' | '*'));
        if !stands_alone || !labels.contains(&label) {
            return None;
        }
        Some(Self {
            label,
            text: rest.as_str().to_owned(),
        })
    }
}

fn split_into_options(prompt: &str, labels: &[char]) -> Vec<OptionText> {
    let mut options = Vec::new();
    for line in prompt.lines() {
        if let Some(option) = OptionText::opened_by(line, labels) {
            options.push(option);
        } else if let Some(option) = options.last_mut() {
            option.text.push('\n');
            option.text.push_str(line);
        }
    }
    options
}

/// The words in which prompts show an attribute.
struct AttributeWording {
    label: String,
    is_numeric: bool,
    /// The longest text comes first, so that "low" never hides "low and slow".
    levels: Vec<LevelWording>,
}

struct LevelWording {
    text: String,
    cell: f64,
}

impl AttributeWording {
    fn new(attribute: &Attribute, conventions: &Conventions) -> Self {
        let mut levels = Vec::new();
        for cell in attribute.cells() {
            let text = conventions.wording(&conventions.0.level(attribute, cell));
            levels.push(LevelWording { text, cell });
        }
        levels.sort_by_key(|level| Reverse(level.text.len()));

        Self {
            label: conventions.wording(&attribute.label()),
            is_numeric: attribute.is_numeric(),
            levels,
        }
    }

    /// Finds the level that follows the attribute's label, or else one that stands anywhere.
    fn find_cell(&self, text: &str) -> Option<f64> {
        for value in texts_after_label(text, &self.label) {
            if let Some(cell) = self.leading_cell(value) {
                return Some(cell);
            }
        }
        for level in &self.levels {
            if whole_word_matches(text, &level.text).next().is_some() {
                return Some(level.cell);
            }
        }
        None
    }

    /// Reads the level or number with which `value` starts.
    fn leading_cell(&self, value: &str) -> Option<f64> {
        let mut levels = self.levels.iter();
        let level = levels.find(|level| starts_with_words(value, &level.text));

        // A numeric attribute can show a value that is not listed, such as 4.5 beside a level 4.
        if self.is_numeric
            && let Some((number, rest)) = split_leading_number(value)
            && (level.is_none() || rest.starts_with(';'))
            && !self.is_exactly_a_level(value)
        {
            return Some(number);
        }
        Some(level?.cell)
    }

    /// Returns whether `value` starts with a level's text and the semicolon that ends a feature.
    fn is_exactly_a_level(&self, value: &str) -> bool {
        self.levels
            .iter()
            .filter_map(|level| value.strip_prefix(&level.text))
            .any(|rest| rest.starts_with(';'))
    }
}

/// Finds the share that follows the social signal's label, or else the last one in `text`.
fn find_share(text: &str, label: &str, conventions: &Conventions) -> Option<f64> {
    for value in texts_after_label(text, label) {
        if let Some(share) = conventions.leading_share(value) {
            return Some(share);
        }
    }
    text.rmatch_indices(' ')
        .find_map(|(space, _)| conventions.leading_share(&text[space + 1..]))
}

/// Returns the text after each mention of `label`. A mention that opens a feature comes before one
/// that follows another word, since that may be the end of a longer label.
fn texts_after_label<'t>(text: &'t str, label: &str) -> Vec<&'t str> {
    let mut opening = Vec::new();
    let mut others = Vec::new();
    for start in whole_word_matches(text, label) {
        let value = text[start + label.len()..].trim_start_matches([':', '=', ' ']);
        if text[..start].trim_end().ends_with(char::is_alphanumeric) {
            others.push(value);
        } else {
            opening.push(value);
        }
    }
    opening.append(&mut others);
    opening
}

/// Iterates over the offsets at which `phrase` stands in `text` as whole words.
fn whole_word_matches(text: &str, phrase: &str) -> impl Iterator<Item = usize> {
    let starts = text.match_indices(phrase).map(|(start, _)| start);
    starts.filter(move |&start| {
        !text[..start].ends_with(char::is_alphanumeric) && starts_with_words(&text[start..], phrase)
    })
}

/// Returns whether `text` starts with `phrase`, and `phrase` does not end in the middle of a word.
fn starts_with_words(text: &str, phrase: &str) -> bool {
    match text.strip_prefix(phrase) {
        Some(rest) => !rest.starts_with(char::is_alphanumeric),
        None => false,
    }
}
