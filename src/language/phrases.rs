//! The set phrases that are read in a reply.

use super::pattern::Pattern;
use super::tokens::tokens;
use super::wording::ReplyWording;

/// The tokens that stand before and after a label, an option or a number.
#[derive(Debug, Default)]
pub(crate) struct PhraseFrame {
    before: Vec<String>,
    after: Vec<String>,
}

impl PhraseFrame {
    fn new(pattern: &Pattern) -> Self {
        let (before, after) = pattern.ends();
        Self {
            before: tokens(before),
            after: tokens(after),
        }
    }

    /// What stands inside the frame, if `said` starts and ends with it.
    pub fn content<'t>(&self, said: &'t [String]) -> Option<&'t [String]> {
        said.strip_prefix(&self.before[..])?
            .strip_suffix(&self.after[..])
    }

    /// The one token inside the frame and all that follows the frame, if `said` opens with it.
    pub fn split_opening<'t>(&self, said: &'t [String]) -> Option<(&'t str, &'t [String])> {
        let (token, rest) = said.strip_prefix(&self.before[..])?.split_first()?;
        Some((token, rest.strip_prefix(&self.after[..])?))
    }
}

/// The phrases of one or more languages, as tokens. Each list of frames starts with an empty one,
/// for a label or a number that stands alone.
#[derive(Debug)]
pub(crate) struct Phrases {
    /// Ways to name an option by its label.
    pub names: Vec<PhraseFrame>,
    /// Ways to choose an option.
    pub choices: Vec<PhraseFrame>,
    /// Ways to give a point on a scale.
    pub ratings: Vec<PhraseFrame>,
    none: Vec<Vec<String>>,
    refusals: Vec<Vec<String>>,
    apologies: Vec<Vec<String>>,
    signs_of_refusal: Vec<String>,
}

impl Phrases {
    /// Gathers the phrases of all these languages.
    pub(super) fn of(languages: &[&ReplyWording]) -> Self {
        let mut phrases = Self {
            names: vec![PhraseFrame::default()],
            choices: vec![PhraseFrame::default()],
            ratings: vec![PhraseFrame::default()],
            none: Vec::new(),
            refusals: Vec::new(),
            apologies: vec![Vec::new()],
            signs_of_refusal: Vec::new(),
        };
        for wording in languages {
            phrases.add(wording);
        }
        phrases
    }

    fn add(&mut self, wording: &ReplyWording) {
        for pattern in &wording.names {
            self.names.push(PhraseFrame::new(pattern));
        }
        for pattern in &wording.choices {
            self.choices.push(PhraseFrame::new(pattern));
        }
        for pattern in &wording.ratings {
            self.ratings.push(PhraseFrame::new(pattern));
        }
        for phrase in &wording.none {
            self.none.push(tokens(phrase));
        }
        for phrase in &wording.refusals {
            self.refusals.push(tokens(phrase));
        }
        for phrase in &wording.apologies {
            self.apologies.push(tokens(phrase));
        }
        for sign in &wording.signs_of_refusal {
            self.signs_of_refusal.push(fold(sign));
        }
    }

    /// What follows each phrase for the none option with which `said` opens.
    pub fn after_none<'t>(&self, said: &'t [String]) -> impl Iterator<Item = &'t [String]> {
        self.none
            .iter()
            .filter_map(move |phrase| said.strip_prefix(&phrase[..]))
    }

    /// Whether `said` is just a phrase for the none option.
    pub fn is_none(&self, said: &[String]) -> bool {
        self.none.iter().any(|phrase| phrase == said)
    }

    /// Whether `said` declines the task, and says nothing else.
    pub fn is_refusal(&self, said: &[String]) -> bool {
        for apology in &self.apologies {
            if let Some(rest) = said.strip_prefix(&apology[..])
                && self.refusals.iter().any(|refusal| refusal == rest)
            {
                return true;
            }
        }
        false
    }

    /// Whether `text` sounds like a refusal anywhere. This only names a gap, and never makes one.
    pub fn has_sign_of_refusal(&self, text: &str) -> bool {
        let text = fold(text);
        self.signs_of_refusal.iter().any(|sign| text.contains(sign))
    }
}

/// Puts `text` in lower case, with straight apostrophes.
pub(crate) fn fold(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}
