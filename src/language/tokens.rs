//! Splitting a short reply into tokens, so that it can be compared with a set phrase.
//!
//! Only marks that cannot change what a reply means are dropped. Every other mark, such as `?`, `~`
//! or an emoji, is a token, and so makes the reply differ from the phrase.

use icu_normalizer::ComposingNormalizerBorrowed;

const OPENING_BRACKETS: &str = "([{【「『〈《";
const CLOSING_BRACKETS: &str = ")]}】」』〉》";
const LIST_MARKS: &str = ",;、";
/// Punctuation, emphasis and quotation marks.
const NEUTRAL_MARKS: &str = ".,:;!¡。、*_`'’‘\"“”„«»‹›";

/// Returns the words and the meaningful marks of `text`, in lower case.
///
/// Chinese and Japanese have no spaces, so each of their characters is a token. A word also ends
/// where the Latin script meets another, since Korean puts no space after a label.
pub(crate) fn tokens(text: &str) -> Vec<String> {
    let mut tokens: Vec<String> = Vec::new();
    let mut previous = ' ';
    // A bracket that holds nothing may be an empty tick box, or a sad face.
    let mut is_bracket_empty = false;

    for character in plain(text).to_lowercase().chars() {
        let continues_word = previous.is_alphanumeric()
            && character.is_alphanumeric()
            && is_latin(previous) == is_latin(character)
            && !is_han_or_kana(previous)
            && !is_han_or_kana(character);
        let is_ellipsis = previous == '.' && character == '.';
        // The Portuguese for "I choose the B" must not match "I choose A, B".
        let follows_letter = tokens.last().is_some_and(|last| is_letter(last));
        let parts_letters = follows_letter && LIST_MARKS.contains(character);
        previous = character;

        if continues_word && let Some(word) = tokens.last_mut() {
            word.push(character);
        } else if OPENING_BRACKETS.contains(character) {
            is_bracket_empty = true;
        } else if CLOSING_BRACKETS.contains(character) {
            if is_bracket_empty {
                tokens.push(character.to_string());
            }
        } else if is_ellipsis || parts_letters || !is_neutral(character) {
            tokens.push(character.to_string());
            is_bracket_empty = false;
        }
    }

    if is_bracket_empty {
        tokens.push("(".to_owned());
    }
    tokens
}

/// Turns full-width letters and punctuation, no-break spaces and their like into the usual ones.
pub(crate) fn plain(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    let normalizer = ComposingNormalizerBorrowed::new_nfkc();
    normalizer.normalize(text).into_owned()
}

fn is_letter(token: &str) -> bool {
    matches!(token.as_bytes(), [b'a'..=b'z'])
}

fn is_neutral(character: char) -> bool {
    character.is_whitespace() || NEUTRAL_MARKS.contains(character)
}

fn is_han_or_kana(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// Whether `character` is a digit, or lies in one of Unicode's blocks of Latin letters.
fn is_latin(character: char) -> bool {
    matches!(character, '\0'..='\u{24f}' | '\u{1e00}'..='\u{1eff}')
}

#[cfg(test)]
mod tests {
    use super::tokens;

    #[test]
    fn a_label_stands_apart_in_any_script() {
        assert_eq!(tokens("**Option B.**"), ["option", "b"]);
        assert_eq!(tokens("答案：Ｂ。"), ["答", "案", "b"]);
        assert_eq!(tokens("「B」を選ぶ"), ["b", "を", "選", "ぶ"]);
        assert_eq!(tokens("Ich wähle (B)"), ["ich", "wähle", "b"]);
    }

    #[test]
    fn a_mark_that_could_change_the_meaning_is_kept() {
        for doubtful in ["A?", "~~A~~", "A ❌", "[ ] A", "A :(", "A…", "-A"] {
            assert_ne!(tokens(doubtful), ["a"], "{doubtful}");
        }
    }
}
