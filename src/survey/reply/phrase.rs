//! The grammar of a reply that is understood.
//!
//! A reply refers to one option, alone or inside a set phrase such as "I choose …". It refers to an
//! option by its label, by its own text, or by both. The none option also has set phrases.

use crate::language::{Phrases, tokens};
use crate::survey::prompt::{Card, ShownOption};

/// What may stand between a label and its option's text, apart from neutral punctuation.
const SEPARATORS: [&str; 4] = ["-", "–", "—", ","];

/// Returns the position of the option that the whole of `text` chooses, if there is just one.
pub(super) fn chosen_option(text: &str, card: &Card, phrases: &Phrases) -> Option<usize> {
    let said = tokens(text);
    // A colon promises more, and so may an article.
    let ends_in_article = matches!(&said[..], [_, .., last] if last == "a") && !text.contains('A');
    if ends_in_article || text.trim_end_matches('*').ends_with(':') {
        return None;
    }
    if has_meaningful_punctuation(text) {
        return None;
    }

    let mut references = Vec::new();
    for frame in &phrases.choices {
        if let Some(reference) = frame.content(&said)
            && !reference.is_empty()
        {
            references.push(reference);
        }
    }

    let mut chosen = None;
    for (position, shown) in card.options.iter().enumerate() {
        let option = OptionWords::new(shown, phrases);
        if !references.iter().any(|said| option.is_meant_by(said)) {
            continue;
        }
        if chosen.is_some() {
            return None;
        }
        chosen = Some(position);
    }
    chosen
}

/// Whether marks that are neutral elsewhere make a label into something else: a negation (`!B`), a
/// smiley (`:D`), an elided word (`C'`), or the language of an empty code fence.
fn has_meaningful_punctuation(text: &str) -> bool {
    let is_elided = matches!(text.chars().collect::<Vec<_>>()[..], [_, '\'' | '’']);
    let is_empty_fence = match text.split_once('\n') {
        Some((opening, rest)) => opening.starts_with("```") && rest.trim() == "```",
        None => false,
    };
    text.starts_with(['!', ':', ';']) || is_elided || is_empty_fence
}

/// The ways of referring to one option.
struct OptionWords<'a> {
    label: String,
    text: Vec<String>,
    is_none: bool,
    phrases: &'a Phrases,
}

impl<'a> OptionWords<'a> {
    fn new(shown: &ShownOption, phrases: &'a Phrases) -> Self {
        Self {
            label: shown.label.to_lowercase().to_string(),
            text: tokens(&shown.text),
            is_none: shown.is_none,
            phrases,
        }
    }

    fn is_meant_by(&self, said: &[String]) -> bool {
        if self.is_described_by(said) {
            return true;
        }

        for name in &self.phrases.names {
            if let Some((label, rest)) = name.split_opening(said)
                && label == self.label
                && (rest.is_empty() || self.is_described_by(without_separator(rest)))
            {
                return true;
            }
        }

        // None may be said twice over, as in "None: I would use none of these".
        let mut sequels = self.phrases.after_none(said);
        self.is_none && sequels.any(|rest| self.is_described_by(without_separator(rest)))
    }

    fn is_described_by(&self, said: &[String]) -> bool {
        if said == self.text {
            return true;
        }
        if !self.is_none {
            return false;
        }

        for frame in &self.phrases.choices {
            if let Some(reference) = frame.content(said)
                && self.phrases.is_none(reference)
            {
                return true;
            }
        }
        false
    }
}

fn without_separator(said: &[String]) -> &[String] {
    match said.split_first() {
        Some((first, rest)) if SEPARATORS.contains(&first.as_str()) => rest,
        _ => said,
    }
}
