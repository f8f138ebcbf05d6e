//! How the mock reads the punctuation and the numbers of a study's language.

use std::borrow::Cow;
use std::sync::Arc;

use crate::language::{Language, Pattern, plain};

/// One language's way of writing features and shares.
pub(super) struct Conventions(pub Arc<Language>);

impl Conventions {
    /// Returns `text` with the punctuation and the decimal point of English.
    pub fn as_in_english<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.0.is_english {
            return Cow::Borrowed(text);
        }

        let wording = &self.0.wording;
        let text = text.replace(&wording.survey.between_features, "; ");
        let characters: Vec<char> = plain(&text).replace(" :", ":").chars().collect();

        let mut english = String::with_capacity(text.len());
        for (index, &character) in characters.iter().enumerate() {
            let is_decimal_mark = character == wording.numbers.decimal_mark
                && english.ends_with(|previous: char| previous.is_ascii_digit())
                && characters.get(index + 1).is_some_and(char::is_ascii_digit);
            english.push(if is_decimal_mark { '.' } else { character });
        }
        Cow::Owned(english)
    }

    /// Returns some of the study's words as they stand in a prompt that is read in this way.
    pub fn wording(&self, text: &str) -> String {
        self.as_in_english(text.trim()).replace('\n', " ")
    }

    /// Reads the share at the start of `value`: a per cent, a count, or peers who speak.
    pub fn leading_share(&self, value: &str) -> Option<f64> {
        let wording = &self.0.wording;
        for pattern in [&wording.numbers.percent, &wording.numbers.count] {
            if let Some(number) = self.number_in(pattern, value) {
                return Some(number / 100.0);
            }
        }

        // A study's own template may write either as English does, or count out of another total.
        if let Some((number, rest)) = split_leading_number(value) {
            if rest.starts_with('%') {
                return Some(number / 100.0);
            }
            if let Some(total) = rest.strip_prefix(" of ") {
                return Some(number / split_leading_number(total)?.0);
            }
        }

        let adopters = self.speakers(&wording.survey.peer_has_adopted, value);
        let speakers = adopters + self.speakers(&wording.survey.peer_has_not_adopted, value);
        (speakers > 0).then(|| adopters as f64 / speakers as f64)
    }

    /// The number in the place of `pattern`, if `value` starts with the pattern.
    fn number_in(&self, pattern: &Pattern, value: &str) -> Option<f64> {
        let (before, after) = pattern.ends();
        let (number, rest) =
            split_leading_number(value.strip_prefix(&*self.as_in_english(before))?)?;
        let rest = rest.strip_prefix(&*self.as_in_english(after))?;
        (!rest.starts_with(|next: char| next.is_ascii_digit())).then_some(number)
    }

    /// The number of peers who say `message` in `value`.
    fn speakers(&self, message: &Pattern, value: &str) -> usize {
        let mut speakers = 0;
        for name in &self.0.wording.survey.peers {
            let said = message.fill(&[("name", name)]);
            speakers += usize::from(value.contains(&*self.as_in_english(&said)));
        }
        speakers
    }
}

/// Returns the number with which `text` starts, and the text after it.
pub(super) fn split_leading_number(text: &str) -> Option<(f64, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let digits = &text[..text.len() - rest.len()];
    let number = digits.trim_end_matches('.').parse().ok()?;
    Some((number, rest))
}
