//! Telling the replies that the first release plainly misread from those that it may have read
//! rightly.
//!
//! These signs only ever take a choice away, and the reply can then be confirmed. They are narrow,
//! so that a reply which was read rightly keeps its choice. A misreading that they miss is still
//! counted among the loose readings.

use serde_json::{Map, Value};

use super::signs::{
    CHANGES_OF_MIND, COMPARISONS, CONCESSIONS, CONDITIONS, EMPTY_BOXES, EXAMPLES, FROWNS,
    INTERJECTIONS, LAST_WORD_KEYS, REJECTION_TAILS, REJECTIONS, STILL_WEIGHING, WITHDRAWALS,
};
use crate::language::{Language, fold, plain, tokens};
use crate::llm::Speech;
use crate::llm::backend::{Finish, Reply};
use crate::survey::prompt::Card;
use crate::survey::reply::phrase::chosen_option;
use crate::survey::reply::{ANSWER_KEYS, json_object};

const SENTENCE_ENDINGS: [char; 5] = ['\n', '.', '!', ';', '。'];
const CLAUSE_ENDINGS: [char; 3] = [',', ':', '、'];

/// A plain sign is short. Passing over longer sentences also keeps a long reply from taking long.
const MAX_SENTENCE_BYTES: usize = 200;
/// A change of mind is followed by the new label and little else.
const MAX_TOKENS_AFTER_CHANGE: usize = 5;

/// Whether `reply` plainly does not choose the option at `position`.
pub(in crate::survey::reply) fn is_misread(reply: &Reply, card: &Card, position: usize) -> bool {
    let speech = Speech::as_first_released(reply);
    let suspect = SuspectChoice { card, position };
    if let Some(object) = json_object(speech.text) {
        return suspect.is_overruled_in(&object);
    }

    let text = plain(speech.text);
    let (lead_in, sequel) = split_at_last_label(&text, card.options[position].label);
    if has_any(lead_in, EXAMPLES) || EMPTY_BOXES.contains(&lead_in.trim()) {
        return true;
    }
    if is_withdrawn_in(sequel) || FROWNS.contains(&sequel.trim()) {
        return true;
    }
    if speech.finish == Finish::Truncated && has_any(sequel, STILL_WEIGHING) {
        return true;
    }
    suspect.is_rejected_in(sequel) || suspect.is_replaced_in(sequel)
}

/// The option that the first release took a reply to choose.
struct SuspectChoice<'a> {
    card: &'a Card,
    position: usize,
}

impl SuspectChoice<'_> {
    /// Whether a key such as `final_choice` names another option.
    fn is_overruled_in(&self, object: &Map<String, Value>) -> bool {
        for (key, value) in object {
            if has_any(key, LAST_WORD_KEYS)
                && has_any(key, &ANSWER_KEYS)
                && let Some(text) = value.as_str()
                && self.is_another_option(text)
            {
                return true;
            }
        }
        false
    }

    /// Whether the `sequel` to the label turns the option down before it speaks of another.
    fn is_rejected_in(&self, sequel: &str) -> bool {
        // A rejection is a reason to choose none.
        if self.card.options[self.position].is_none || has_any(sequel, CONCESSIONS) {
            return false;
        }

        let opening =
            sequel.trim_start_matches(|c: char| c.is_whitespace() || ":).,*-–—".contains(c));
        let sentence = opening.split(SENTENCE_ENDINGS).next().unwrap_or_default();
        if has_any(opening, CONDITIONS) || self.names_any_label(sentence) {
            return false;
        }

        // "Overpriced plans do not suit me" goes on, and turns down something else. On a later
        // line, so may a rejection that another clause follows.
        let is_on_own_line = !sequel[..sequel.len() - opening.len()].contains('\n');
        let sentence = fold(sentence);
        for rejection in REJECTIONS {
            let Some(mut tail) = sentence.strip_prefix(rejection) else {
                continue;
            };
            if is_on_own_line {
                tail = tail.split(',').next().unwrap_or_default();
            }
            if REJECTION_TAILS.contains(&tail.trim()) {
                return true;
            }
        }
        false
    }

    fn names_any_label(&self, text: &str) -> bool {
        let mut labels = self.card.options.iter().map(|shown| shown.label);
        labels.any(|label| split_at_last_label(text, label).1.len() < text.len())
    }

    /// Whether a sentence of the `sequel` to the label chooses another option instead.
    fn is_replaced_in(&self, sequel: &str) -> bool {
        for sentence in sequel.split(SENTENCE_ENDINGS) {
            if sentence.len() > MAX_SENTENCE_BYTES || has_any(sentence, CONDITIONS) {
                continue;
            }
            if self.ends_in_another_choice(sentence) || self.changes_mind(sentence) {
                return true;
            }
        }
        false
    }

    /// Whether `sentence` ends in a clause such as "I choose C", or is one such as "No, C".
    fn ends_in_another_choice(&self, sentence: &str) -> bool {
        let clauses: Vec<&str> = sentence.split(CLAUSE_ENDINGS).map(str::trim).collect();
        let Some((&last, earlier)) = clauses.split_last() else {
            return false;
        };

        let follows_interjection = earlier
            .last()
            .is_some_and(|clause| INTERJECTIONS.contains(&fold(clause).as_str()));
        if follows_interjection {
            return self.is_another_option(last);
        }

        // A lone label may only end a list, and "none of them" may speak of the other options.
        let is_phrase = last.chars().count() > 1 && self.names_any_label(last);
        let follows_heading = sentence.trim_start_matches(':').contains(':');
        is_phrase && !follows_heading && self.is_another_option(last)
    }

    /// Whether `sentence` is like "Let me change my answer to C".
    fn changes_mind(&self, sentence: &str) -> bool {
        // In lower case, a letter may be a word.
        if !self.names_any_label(sentence) {
            return false;
        }

        let sentence = fold(sentence);
        for phrase in CHANGES_OF_MIND {
            let Some((_, rest)) = sentence.split_once(phrase) else {
                continue;
            };
            let said = tokens(rest);
            if said.len() <= MAX_TOKENS_AFTER_CHANGE
                && !has_any(rest, COMPARISONS)
                && let Some(label) = said.iter().rfind(|token| token.len() == 1)
                && self.is_another_option(label)
            {
                return true;
            }
        }
        false
    }

    fn is_another_option(&self, text: &str) -> bool {
        text.len() <= MAX_SENTENCE_BYTES
            && chosen_option(text, self.card, Language::every_bundled_phrase())
                .is_some_and(|position| position != self.position)
    }
}

/// Whether a clause of the `sequel` to a label ends by taking the choice back.
fn is_withdrawn_in(sequel: &str) -> bool {
    let sequel = fold(sequel);
    for withdrawal in WITHDRAWALS {
        if let Some((_, rest)) = sequel.split_once(withdrawal)
            && !rest
                .trim_start_matches(' ')
                .starts_with(char::is_alphanumeric)
        {
            return true;
        }
    }
    false
}

/// Splits `text` around the last place where `label` stands alone. With no label, all is sequel.
fn split_at_last_label(text: &str, label: char) -> (&str, &str) {
    let is_word = |character: char| character.is_ascii_alphanumeric() || "'’".contains(character);
    for (start, _) in text.rmatch_indices(label) {
        let (before, after) = (&text[..start], &text[start + label.len_utf8()..]);
        if !before.ends_with(is_word) && !after.starts_with(is_word) {
            return (before, after);
        }
    }
    ("", text)
}

/// Whether `text` holds any of `signs`. A space in a sign also matches either end of the text.
fn has_any(text: &str, signs: &[&str]) -> bool {
    let text = format!(" {} ", fold(text).replace('\n', " "));
    signs.iter().any(|sign| text.contains(sign))
}
