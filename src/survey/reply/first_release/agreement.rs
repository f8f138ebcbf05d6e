//! Whether the rest of a reply leaves its opening choice as it is.

use super::line::{LabelledLine, mentions, none_position, position_of};
use super::vocabulary::{DOUBTS, FIRST_PERSON, LEAD_IN, PRAISE, RETRACTIONS};
use super::words::{Word, after_lead_in, has_any, phrase, split_words};
use crate::survey::prompt::Card;

const CLAUSE_ENDINGS: [char; 5] = ['.', ',', ';', '!', ':'];

/// Whether what follows the label on its own line leaves the choice as it is.
pub(super) fn rest_agrees(opening: &LabelledLine, card: &Card) -> bool {
    let rest = opening.rest;
    if rest.is_empty() {
        return true;
    }

    let chosen = &card.options[opening.position];
    let chosen_words = split_words(&chosen.text);
    let rest_phrase = phrase(rest);
    let copies_chosen = phrase(&chosen_words).starts_with(&rest_phrase);
    if copies_chosen || (chosen.is_none && none_position(rest, card).is_some()) {
        return true;
    }

    let copies_other = card
        .options
        .iter()
        .any(|option| phrase(&split_words(&option.text)).starts_with(&rest_phrase));
    !copies_other
        && !voices_doubt(rest, &chosen_words)
        && !misdescribes(rest, &chosen_words, card)
        && !mentions_other(rest, opening.position, card)
}

/// Whether a `line` after the first leaves the `opening` choice as it is.
pub(super) fn later_line_agrees(line: &[Word], opening: &LabelledLine, card: &Card) -> bool {
    let chosen = opening.position;
    if let Some(labelled) = LabelledLine::parse(line, card)
        && labelled.position != chosen
    {
        return false;
    }

    for clause in line.split_inclusive(|word| word.separator.contains(CLAUSE_ENDINGS)) {
        let choices = [
            first_person_choice(clause, card),
            favourite(clause, card),
            none_position(clause, card),
        ];
        if choices.iter().flatten().any(|&position| position != chosen) {
            return false;
        }
    }

    // A label that ends its line may be followed by an explanation that weighs the other options.
    let may_weigh_others = opening.ends_with_label() && !has_any(line, RETRACTIONS);
    may_weigh_others || !mentions_other(line, chosen, card)
}

fn mentions_other(words: &[Word], chosen: usize, card: &Card) -> bool {
    mentions(words, card)
        .iter()
        .any(|&position| position != chosen)
}

/// Whether `said` has a word of doubt. One that starts a pair of words from the `chosen` option, as
/// in "no ads", is only a copy of its features.
fn voices_doubt(said: &[Word], chosen: &[Word]) -> bool {
    for (index, word) in said.iter().enumerate() {
        if !word.is_in(DOUBTS) {
            continue;
        }
        let Some(pair) = said.get(index..index + 2) else {
            return true;
        };
        if !chosen.windows(2).any(|shown| phrase(shown) == phrase(pair)) {
            return true;
        }
    }
    false
}

/// Whether `said` describes, in the card's terms, something other than the `chosen` option.
fn misdescribes(said: &[Word], chosen: &[Word], card: &Card) -> bool {
    let mut card_words = Vec::new();
    for option in &card.options {
        card_words.extend(split_words(&option.text));
    }
    if is_drawn_from(said, &card_words) && !is_drawn_from(said, chosen) {
        return true;
    }

    // A feature that is quoted with its name, as in "price: $9", must be the chosen option's.
    for feature in said.split_inclusive(ends_feature) {
        let is_quoted = feature.iter().any(|word| names_feature(word, &card_words));
        if is_quoted && !has_feature(chosen, feature) {
            return true;
        }
    }
    false
}

/// Whether every one of `words` occurs in `source`.
fn is_drawn_from(words: &[Word], source: &[Word]) -> bool {
    words
        .iter()
        .all(|word| source.iter().any(|known| known.matches(word)))
}

fn ends_feature(word: &Word) -> bool {
    word.separator.contains(';')
}

/// Whether `word` stands before a colon, as it does somewhere on the card.
fn names_feature(word: &Word, card_words: &[Word]) -> bool {
    word.separator.contains(':')
        && card_words
            .iter()
            .any(|shown| shown.matches(word) && shown.separator.contains(':'))
}

/// Whether some feature of `option` agrees with `feature` for as long as both go on.
fn has_feature(option: &[Word], feature: &[Word]) -> bool {
    option
        .split_inclusive(ends_feature)
        .any(|shown| shown.iter().zip(feature).all(|(a, b)| a.matches(b)))
}

/// Reads a `clause` such as "so I would rather have B".
fn first_person_choice(clause: &[Word], card: &Card) -> Option<usize> {
    let start = clause.iter().position(|word| word.is_in(FIRST_PERSON))?;
    let object = clause[start..]
        .iter()
        .find(|word| !word.is_in(LEAD_IN) && !word.is_in(&["rather", "have"]))?;
    position_of(object.text, card)
}

/// Reads a `clause` that is only a label, or that praises one, as in "option B is better".
fn favourite(clause: &[Word], card: &Card) -> Option<usize> {
    let gist = after_lead_in(clause)?;
    if gist.len() > 1 && !has_any(gist, PRAISE) {
        return None;
    }
    position_of(gist[0].text, card)
}
