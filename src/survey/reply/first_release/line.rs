//! What one line of a reply says about the options on a card.

use super::vocabulary::{
    AFTER_LABEL, ANSWER_NOUNS, LABEL_NOUNS, LEAD_IN, NONE_PHRASES, OPTION_NOUNS, REASON_WORDS,
};
use super::words::{Word, after_lead_in, has_any, has_question, phrase, split_words};
use crate::survey::prompt::Card;

/// A line that opens by naming an option, such as "I choose B because it is cheap".
pub(super) struct LabelledLine<'a> {
    /// The option's position on the card.
    pub position: usize,
    /// The words before the label.
    pub lead_in: &'a [Word<'a>],
    pub label: Word<'a>,
    /// The words after the label.
    pub rest: &'a [Word<'a>],
}

impl<'a> LabelledLine<'a> {
    /// Reads `line`, if it clearly opens with a label on the `card`.
    pub fn parse(line: &'a [Word<'a>], card: &Card) -> Option<Self> {
        let start = line.iter().position(ends_lead_in)?;
        let lead_in = &line[..start];
        let label = line[start];
        let rest = &line[start + 1..];

        // A lower-case letter is a label only as in "b", "b) …" or "option b".
        let may_be_lower_case = match lead_in.last() {
            None => rest.is_empty() || label.separator.starts_with([')', ':']),
            Some(before) => rest.is_empty() && before.is_in(LABEL_NOUNS),
        };
        let position = match position_of(label.text, card) {
            Some(position) => position,
            None if may_be_lower_case => position_of(&label.text.to_uppercase(), card)?,
            None => return None,
        };

        // "A simple login", "B is too dear" and "A-grade" name no choice, but "B because…" does.
        if let Some(next) = rest.first()
            && !ends_clause(&label)
            && !next.is_in(REASON_WORDS)
        {
            return None;
        }
        if has_question(line) {
            return None;
        }

        Some(Self {
            position,
            lead_in,
            label,
            rest,
        })
    }

    /// Whether nothing but a word such as "Option" stands before the label.
    pub fn is_bare(&self) -> bool {
        self.lead_in.iter().all(|word| word.is_in(OPTION_NOUNS))
    }

    /// Whether the label ends the line, with no colon to promise more.
    pub fn ends_with_label(&self) -> bool {
        self.rest.is_empty() && !self.label.separator.contains(':')
    }

    /// Whether the line is "Answer: B" or the like. An "alternative choice" is only a runner-up.
    pub fn is_final_answer(&self) -> bool {
        let lead_in = self.lead_in;
        let Some(noun) = lead_in.iter().position(|word| word.is_in(ANSWER_NOUNS)) else {
            return false;
        };
        self.rest.is_empty() && !has_any(&lead_in[..noun], &["alternative"])
    }
}

/// Whether `word` cannot be part of a lead-in. An "I" that does not run on is the ninth label.
fn ends_lead_in(word: &Word) -> bool {
    !word.is_in(LEAD_IN) || (word.text == "I" && !word.runs_on())
}

/// Whether punctuation sets `label` apart from the next word.
fn ends_clause(label: &Word) -> bool {
    !label.runs_on() && (label.separator.ends_with(' ') || label.separator.starts_with([':', ')']))
}

/// Returns the position of the option whose label is exactly `label`.
pub(super) fn position_of(label: &str, card: &Card) -> Option<usize> {
    card.options
        .iter()
        .position(|option| label.chars().eq([option.label]))
}

/// Returns the positions of the options that `line` names by their labels.
pub(super) fn mentions(line: &[Word], card: &Card) -> Vec<usize> {
    let mut positions = Vec::new();
    for (index, word) in line.iter().enumerate() {
        if let Some(position) = position_of(&word.text.to_uppercase(), card)
            && !is_ordinary_english(line, index)
        {
            positions.push(position);
        }
    }
    positions
}

/// Whether the letter at `index` is an article, a pronoun or part of "e.g.", and so not a label.
fn is_ordinary_english(line: &[Word], index: usize) -> bool {
    let word = &line[index];
    let previous = line[..index].last();
    if previous.is_some_and(|previous| previous.is_in(LABEL_NOUNS)) {
        return false;
    }

    match word.text {
        "I" => word.runs_on(),
        "A" => {
            let opens_sentence = previous.is_none_or(|word| word.separator.contains(['.', '!']));
            let next = line.get(index + 1);
            let is_subject = next.is_some_and(|next| next.is_in(AFTER_LABEL));
            word.runs_on() && opens_sentence && !is_subject
        }
        "a" | "i" | "e" => word.runs_on() || word.separator.starts_with(['-', '.']),
        _ => false,
    }
}

/// Returns the position of the none option, if `line` says just that.
pub(super) fn none_position(line: &[Word], card: &Card) -> Option<usize> {
    let position = card.options.iter().position(|option| option.is_none)?;
    if has_question(line) {
        return None;
    }

    let none_phrase = phrase(&split_words(&card.options[position].text));
    if says_none(line, &none_phrase) {
        return Some(position);
    }

    // It may be said twice over, as in "None: I would use none".
    let end_of_clause = line
        .iter()
        .position(|word| word.separator.contains([':', '.']))?;
    let (first, second) = line.split_at(end_of_clause + 1);
    if says_none(first, &none_phrase) && says_none(second, &none_phrase) {
        return Some(position);
    }
    None
}

/// Whether `clause` is the none option's own phrase, or one of the usual ones.
fn says_none(clause: &[Word], none_phrase: &str) -> bool {
    if phrase(clause) == none_phrase {
        return true;
    }
    let gist = after_lead_in(clause).unwrap_or(clause);
    NONE_PHRASES.contains(&phrase(gist).as_str())
}
