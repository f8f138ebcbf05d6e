//! A piece of text with places for values, such as `posted in round {round}`.

use std::fmt::{Display, Write};

use serde::Deserialize;

/// Most texts fit in this, and so need not grow as they are filled.
const USUAL_BYTES: usize = 64;

/// Text in which each name in braces stands for a value.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Pattern {
    /// The text before the first place.
    opening: String,
    places: Vec<Placeholder>,
}

/// A name in braces, and the text that follows it.
#[derive(Clone, Debug)]
struct Placeholder {
    name: String,
    sequel: String,
}

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        let mut pieces = text.split('{');
        let opening = pieces.next().unwrap_or_default().to_owned();

        let mut places = Vec::new();
        for piece in pieces {
            // A brace that is not closed gives a name that no check accepts.
            let (name, sequel) = piece.split_once('}').unwrap_or(("", piece));
            places.push(Placeholder {
                name: name.to_owned(),
                sequel: sequel.to_owned(),
            });
        }
        Self { opening, places }
    }
}

impl Pattern {
    /// Puts each value in the place that has its name. Braces in a value stay as they are.
    pub fn fill(&self, values: &[(&str, &dyn Display)]) -> String {
        let mut text = String::with_capacity(USUAL_BYTES);
        self.fill_into(&mut text, values);
        text
    }

    /// The same, at the end of `text`.
    pub fn fill_into(&self, text: &mut String, values: &[(&str, &dyn Display)]) {
        text.push_str(&self.opening);
        for place in &self.places {
            if let Some((_, value)) = values.iter().find(|(name, _)| *name == place.name) {
                // Writing to a string cannot fail.
                let _ = write!(text, "{value}");
            }
            text.push_str(&place.sequel);
        }
    }

    /// The text before the first place, and the text after the last.
    pub fn ends(&self) -> (&str, &str) {
        let closing = self.places.last().map_or("", |place| &place.sequel);
        (&self.opening, closing)
    }

    /// Whether there is one place for each of `names`, and no other.
    pub(super) fn has_just(&self, names: &[&str]) -> bool {
        let has_place = |name: &&str| self.places.iter().any(|place| place.name == *name);
        self.places.len() == names.len() && names.iter().all(has_place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_in_a_value_stay_text() {
        let pattern = Pattern::from("{name}: {value}.".to_owned());
        let text = pattern.fill(&[("name", &"{value}"), ("value", &7)]);
        assert_eq!(text, "{value}: 7.");
    }
}
