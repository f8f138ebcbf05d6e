//! Splitting a line into words, with the punctuation between them kept.

use super::vocabulary::LEAD_IN;

/// A word, with what follows it.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    /// The spaces and punctuation between this word and the next.
    pub separator: &'a str,
}

impl Word<'_> {
    /// Whether this is the same word as `other`, whatever the case.
    pub fn matches(&self, other: &Word) -> bool {
        self.text.eq_ignore_ascii_case(other.text)
    }

    /// Whether this is one of `words`, whatever the case.
    pub fn is_in(&self, words: &[&str]) -> bool {
        words
            .iter()
            .any(|word| self.text.eq_ignore_ascii_case(word))
    }

    /// Whether only spaces follow, so that the sentence goes straight on.
    pub fn runs_on(&self) -> bool {
        !self.separator.is_empty() && self.separator.trim().is_empty()
    }
}

/// Splits `line` into words. An apostrophe belongs to a word only inside it.
pub(super) fn split_words(line: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let (_, mut rest) = split_before(line.trim(), char::is_alphanumeric);
    while !rest.is_empty() {
        let (text, after_word) = split_before(rest, ends_word);
        let (separator, after_separator) = split_before(after_word, char::is_alphanumeric);
        words.push(Word {
            text: text.trim_end_matches('\''),
            separator,
        });
        rest = after_separator;
    }
    words
}

fn ends_word(character: char) -> bool {
    !character.is_alphanumeric() && character != '\''
}

/// Splits `text` before the first character that `is_boundary`, or else at its end.
fn split_before(text: &str, is_boundary: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(is_boundary).unwrap_or(text.len()))
}

/// Joins `words` in lower case and without punctuation, so that phrases can be compared.
pub(super) fn phrase(words: &[Word]) -> String {
    let words: Vec<String> = words.iter().map(|word| word.text.to_lowercase()).collect();
    words.join(" ")
}

/// Whether any of `words` is in `vocabulary`.
pub(super) fn has_any(words: &[Word], vocabulary: &[&str]) -> bool {
    words.iter().any(|word| word.is_in(vocabulary))
}

/// Whether a question mark follows any of `words`.
pub(super) fn has_question(words: &[Word]) -> bool {
    words.iter().any(|word| word.separator.contains('?'))
}

/// Skips an opening such as "I would choose". Returns nothing if no word is left.
pub(super) fn after_lead_in<'a>(words: &'a [Word<'a>]) -> Option<&'a [Word<'a>]> {
    let start = words.iter().position(|word| !word.is_in(LEAD_IN))?;
    Some(&words[start..])
}
