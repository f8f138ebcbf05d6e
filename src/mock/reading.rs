//! How the mock reads options from a prompt.

use crate::conjoint::experiment::{AttributeKind, Experiment};

/// A label, with its profile unless it is the none option.
pub(super) type ShownOption = (char, Option<Vec<f64>>);

struct Vocabulary {
    label: String,
    is_numeric: bool,
    /// Each level's text and cell, longest first, so that "low" never hides "low and slow".
    levels: Vec<(String, f64)>,
}

pub(super) struct Reader {
    attributes: Vec<Vocabulary>,
    social: Option<String>,
    none: Option<String>,
}

fn one_line(text: &str) -> String {
    text.trim().replace('\n', " ")
}

/// The text after each place where `phrase` stands as whole words.
fn after<'t>(text: &'t str, phrase: &'t str) -> impl Iterator<Item = &'t str> {
    let is_whole = move |&(at, _): &(usize, &str)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + phrase.len()..].starts_with(char::is_alphanumeric)
    };
    text.match_indices(phrase)
        .filter(is_whole)
        .map(move |(at, _)| &text[at + phrase.len()..])
}

/// The values that follow `label`, with those that open a feature of their own first.
fn values<'t>(text: &'t str, label: &'t str) -> Vec<&'t str> {
    let mut rests: Vec<&str> = after(text, label).collect();
    let opens_feature = |rest: &&str| {
        text[..text.len() - rest.len() - label.len()]
            .trim_end()
            .chars()
            .last()
            .is_none_or(|c| !c.is_alphanumeric())
    };
    rests.sort_by_key(|rest| !opens_feature(rest));
    rests
        .into_iter()
        .map(|rest| rest.trim_start_matches([':', '=', ' ']))
        .collect()
}

fn leading_number(text: &str) -> Option<(f64, &str)> {
    let (digits, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.' && c != '-')
            .unwrap_or(text.len()),
    );
    Some((digits.trim_end_matches('.').parse().ok()?, rest))
}

impl Reader {
    pub fn new(experiment: &Experiment) -> Self {
        let vocabulary = |attribute: &crate::conjoint::experiment::Attribute| {
            let mut levels: Vec<_> = attribute
                .cells()
                .into_iter()
                .map(|cell| (one_line(&attribute.text(cell)), cell))
                .collect();
            levels.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
            Vocabulary {
                label: one_line(&attribute.label()),
                is_numeric: attribute.kind == AttributeKind::Numeric,
                levels,
            }
        };
        Self {
            attributes: experiment.attributes.iter().map(vocabulary).collect(),
            social: experiment
                .social
                .as_ref()
                .map(|social| one_line(&social.label())),
            none: experiment.none.as_deref().map(one_line),
        }
    }

    /// The options in the order shown, or what could not be found.
    pub fn options(&self, prompt: &str, labels: &[char]) -> Result<Vec<ShownOption>, String> {
        let mut blocks: Vec<(char, String)> = Vec::new();
        for line in prompt.lines() {
            let mut rest = line
                .trim_start_matches(|c: char| !c.is_alphanumeric())
                .trim_start_matches("Option ")
                .chars();
            match (rest.next(), rest.next(), blocks.last_mut()) {
                (Some(label), Some(':' | ')' | '.' | ']' | '*') | None, _)
                    if labels.contains(&label) =>
                {
                    blocks.push((label, rest.as_str().to_owned()))
                }
                (_, _, Some((_, block))) => block.extend(["\n", line]),
                _ => {}
            }
        }
        if blocks.len() != labels.len() {
            return Err("one line that opens with each label".to_owned());
        }
        blocks
            .into_iter()
            .map(|(label, block)| Ok((label, self.profile(&block)?)))
            .collect()
    }

    /// The cell of each attribute that `block` describes.
    pub fn product(&self, block: &str) -> Result<Vec<f64>, String> {
        let mut cells = Vec::new();
        for Vocabulary {
            label,
            is_numeric,
            levels,
        } in &self.attributes
        {
            let opens_with = |value: &str, text: &str| {
                after(value, text)
                    .next()
                    .is_some_and(|rest| rest.len() + text.len() == value.len())
            };
            let labelled = values(block, label).into_iter().find_map(|value| {
                let level = levels
                    .iter()
                    .find(|(text, _)| opens_with(value, text))
                    .map(|level| level.1);
                let number = leading_number(value)
                    .filter(|(_, rest)| *is_numeric && (level.is_none() || rest.starts_with(';')));
                number
                    .filter(|_| {
                        levels
                            .iter()
                            .all(|(text, _)| !value.starts_with(&format!("{text};")))
                    })
                    .map(|number| number.0)
                    .or(level)
            });
            let anywhere = || {
                levels
                    .iter()
                    .find(|(text, _)| after(block, text).next().is_some())
                    .map(|level| level.1)
            };
            cells.push(
                labelled
                    .or_else(anywhere)
                    .ok_or_else(|| format!("a level of `{label}`"))?,
            );
        }
        Ok(cells)
    }

    fn profile(&self, block: &str) -> Result<Option<Vec<f64>>, String> {
        if self.none.as_ref().is_some_and(|none| {
            block.trim_start_matches(['*', ':', ' ']).lines().next() == Some(none)
        }) {
            return Ok(None);
        }
        let mut cells = self.product(block)?;
        if let Some(label) = &self.social {
            let starts = block
                .match_indices(' ')
                .rev()
                .map(|(at, _)| &block[at + 1..]);
            cells.push(
                values(block, label)
                    .into_iter()
                    .chain(starts)
                    .find_map(share)
                    .ok_or("the social signal")?,
            );
        }
        Ok(Some(cells))
    }
}

/// The share at the start of `value`: a per cent, a count, or peers who speak.
fn share(value: &str) -> Option<f64> {
    if let Some((number, rest)) = leading_number(value) {
        let total = if rest.starts_with('%') {
            100.0
        } else {
            leading_number(rest.strip_prefix(" of ")?)?.0
        };
        return Some(number / total);
    }
    let (yes, no) = (
        value.matches("\"I am in\"").count(),
        value.matches("\"I am not in\"").count(),
    );
    (yes + no > 0).then(|| yes as f64 / (yes + no) as f64)
}
