//! The shapes of reply that count as a choice.
//!
//! A reply may close with a line such as "Answer: B". Otherwise its first line must open with a
//! label, or just say none.

use super::agreement::{later_line_agrees, rest_agrees};
use super::line::{LabelledLine, mentions, none_position};
use super::vocabulary::{DISLIKES, OPTION_NOUNS, TOPIC_PREPOSITIONS};
use super::words::{Word, has_any, split_words};
use crate::llm::backend::Finish;
use crate::survey::prompt::Card;

/// Returns the position of the option that `text` clearly chooses, if there is one.
pub(super) fn read_prose(text: &str, card: &Card, finish: Finish) -> Option<usize> {
    let text = without_markup(text);
    // Whatever is struck through has been taken back.
    if text.contains("~~") {
        return None;
    }

    let mut lines = Vec::new();
    for line in text.lines() {
        let words = split_words(line);
        if !words.is_empty() {
            lines.push(words);
        }
    }

    let (first, later) = lines.split_first()?;
    let prose = Prose {
        card,
        first,
        later,
        is_cut: finish == Finish::Truncated,
        opens_with_heading: text.starts_with('#'),
    };
    prose.read()
}

/// Removes the emphasis of Markdown and LaTeX, and straightens apostrophes.
fn without_markup(text: &str) -> String {
    text.replace('’', "'")
        .replace(['*', '_', '`'], " ")
        .replace("\\boxed", "")
}

/// A reply as lines of words, none of them empty.
struct Prose<'a> {
    card: &'a Card,
    first: &'a [Word<'a>],
    later: &'a [Vec<Word<'a>>],
    /// Whether the reply ran out of tokens.
    is_cut: bool,
    opens_with_heading: bool,
}

impl Prose<'_> {
    fn read(&self) -> Option<usize> {
        if let Some(position) = self.final_answer() {
            if self.has_rival_answer(position) {
                return None;
            }
            return Some(position);
        }

        let Some(opening) = LabelledLine::parse(self.first, self.card) else {
            return self.plain_none();
        };
        if self.may_be_heading(&opening) || self.may_be_unfinished(&opening) {
            return None;
        }
        if !rest_agrees(&opening, self.card) {
            return None;
        }
        for line in self.later {
            if !later_line_agrees(line, &opening, self.card) {
                return None;
            }
        }
        Some(opening.position)
    }

    /// Reads a last line such as "Answer: B", which closes whatever reasoning came before it.
    fn final_answer(&self) -> Option<usize> {
        if self.is_cut {
            return None;
        }
        let last = self.later.last().map_or(self.first, Vec::as_slice);
        let line = LabelledLine::parse(last, self.card)?;
        line.is_final_answer().then_some(line.position)
    }

    /// Whether any line chooses another option than the one at `position`.
    ///
    /// "For option A, …" only weighs it, but "I choose A" or a first line of "A" is a rival.
    fn has_rival_answer(&self, position: usize) -> bool {
        if let Some(line) = LabelledLine::parse(self.first, self.card)
            && line.position != position
        {
            let is_lone_label = line.lead_in.is_empty() && line.rest.is_empty();
            if announces_choice(&line) || (is_lone_label && !self.opens_with_heading) {
                return true;
            }
        }

        for words in self.later {
            if let Some(line) = LabelledLine::parse(words, self.card)
                && line.position != position
                && announces_choice(&line)
            {
                return true;
            }
        }
        false
    }

    /// Reads a whole reply whose first line says none, and whose other lines name no option.
    fn plain_none(&self) -> Option<usize> {
        let names_option = |line: &Vec<Word>| !mentions(line, self.card).is_empty();
        if self.is_cut || self.later.iter().any(names_option) {
            return None;
        }
        none_position(self.first, self.card)
    }

    /// Whether "Option A" or "# A" may only head the first of several that are weighed in turn.
    fn may_be_heading(&self, opening: &LabelledLine) -> bool {
        let looks_like_heading = opening.is_bare()
            && opening.rest.is_empty()
            && (!opening.lead_in.is_empty() || self.opens_with_heading);
        if !looks_like_heading || self.later.is_empty() {
            return false;
        }
        if self.is_cut {
            return true;
        }

        // A dislike is a reason to choose none, and a heading does not end in a full stop.
        let is_none = self.card.options[opening.position].is_none;
        if is_none || opening.label.separator.contains('.') {
            return false;
        }
        self.later.iter().any(|line| has_any(line, DISLIKES))
    }

    /// Whether the reply was cut short where it could still have meant something else.
    fn may_be_unfinished(&self, opening: &LabelledLine) -> bool {
        if !self.is_cut {
            return false;
        }
        if !opening.ends_with_label() {
            // "A: …" may be the start of a copy of the whole list.
            return opening.position == 0 && opening.is_bare();
        }

        // "A" may be an article, and "Option B" the start of "Option B is too dear".
        let may_be_word = opening.label.is_in(&["a", "i"]);
        let may_be_subject = !opening.lead_in.is_empty() && opening.label.separator.is_empty();
        self.later.is_empty() && (may_be_word || may_be_subject)
    }
}

/// Whether the words before the label do more than bring the option up.
fn announces_choice(line: &LabelledLine) -> bool {
    line.lead_in
        .iter()
        .any(|word| !word.is_in(OPTION_NOUNS) && !word.is_in(TOPIC_PREPOSITIONS))
}
