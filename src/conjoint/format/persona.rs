//! Personas, which are hashed, stored and read back.

use serde::{Deserialize, Serialize};

use crate::conjoint::persona::{Persona, Trait};
use crate::support::files::fingerprint;

const MADE_UP_ID_DIGITS: usize = 8;

/// Returns the id of a persona whose table has no ids. The id seeds the persona's tasks.
///
/// It is made from the row's own cells, so it survives sorting the file and adding to it.
pub(crate) fn made_up_id(traits: &[Trait], text: Option<&str>) -> String {
    let values: Vec<&str> = traits.iter().map(|known| known.value.as_str()).collect();
    let hash = fingerprint(&(values, text));
    format!("p{}", &hash[..MADE_UP_ID_DIGITS])
}

/// The frozen form of [`Persona`].
#[derive(Serialize, Deserialize)]
pub(crate) struct PersonaV1 {
    id: String,
    traits: Vec<TraitV1>,
    text: Option<String>,
}

impl From<&Persona> for PersonaV1 {
    fn from(persona: &Persona) -> Self {
        Self {
            id: persona.id.clone(),
            traits: persona.traits.iter().map(TraitV1::from).collect(),
            text: persona.text.clone(),
        }
    }
}

impl From<PersonaV1> for Persona {
    fn from(stored: PersonaV1) -> Self {
        Self {
            id: stored.id,
            traits: stored.traits.into_iter().map(Trait::from).collect(),
            text: stored.text,
        }
    }
}

/// The frozen form of [`Trait`].
#[derive(Serialize, Deserialize)]
struct TraitV1 {
    column: String,
    name: String,
    value: String,
}

impl From<&Trait> for TraitV1 {
    fn from(known: &Trait) -> Self {
        Self {
            column: known.column.clone(),
            name: known.name.clone(),
            value: known.value.clone(),
        }
    }
}

impl From<TraitV1> for Trait {
    fn from(stored: TraitV1) -> Self {
        Self {
            column: stored.column,
            name: stored.name,
            value: stored.value,
        }
    }
}
