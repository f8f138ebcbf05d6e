//! Which respondents and subgroups two populations have in common.

use std::collections::HashMap;

use crate::conjoint::persona::{Persona, subgroups};
use crate::estimate::persona_count;
use crate::fitted::Fitted;
use crate::support::table::same_name;

/// A subgroup is compared only if it has this many members on each side.
const MIN_MEMBERS: usize = 2;

/// Some respondents of each side, as their indices in that side's posterior.
pub(super) type SideMembers = [Vec<usize>; 2];

/// The respondents who share one trait.
pub(super) struct SharedSubgroup {
    pub name: String,
    pub members: SideMembers,
}

/// Lists all the respondents of each side.
pub(super) fn everyone(fits: [&Fitted; 2]) -> SideMembers {
    fits.map(|fitted| (0..fitted.posterior.respondents.len()).collect())
}

/// Counts the different personas among these members of one side.
pub(super) fn personas_among(fitted: &Fitted, members: &[usize]) -> usize {
    let mut ids = Vec::new();
    for &member in members {
        ids.push(fitted.posterior.respondents[member].clone());
    }
    persona_count(&ids)
}

/// Tells whether most respondents are on one side only.
///
/// Two who have one id but conflicting traits are not the same respondent.
pub(super) fn are_mostly_different(fits: [&Fitted; 2]) -> bool {
    let [first, second] = fits;
    let first_traits: HashMap<&String, Option<&Persona>> = ids_and_traits(first).collect();

    let mut shared = 0;
    for (id, traits) in ids_and_traits(second) {
        if let Some(&counterpart) = first_traits.get(id)
            && !traits_conflict(traits, counterpart)
        {
            shared += 1;
        }
    }
    2 * shared < first_traits.len().max(ids_and_traits(second).len())
}

/// Finds the subgroups that both sides have.
///
/// A respondent whose traits only the other side knows borrows them.
pub(super) fn shared_subgroups(fits: [&Fitted; 2]) -> Vec<SharedSubgroup> {
    let mut known: HashMap<&String, &Persona> = HashMap::new();
    for fitted in fits {
        for persona in fitted.record.traits.iter().flatten() {
            known.insert(&persona.id, persona);
        }
    }

    // The sides are put end to end, so that both are cut into the same subgroups.
    let mut personas = Vec::new();
    for fitted in fits {
        for (id, traits) in ids_and_traits(fitted) {
            personas.push(traits.or(known.get(id).copied()));
        }
    }

    let second_start = fits[0].posterior.respondents.len();
    let mut shared = Vec::new();
    for subgroup in subgroups(&personas) {
        let mut first = Vec::new();
        let mut second = Vec::new();
        for &member in &subgroup.members {
            if member < second_start {
                first.push(member);
            } else {
                second.push(member - second_start);
            }
        }
        if first.len() >= MIN_MEMBERS && second.len() >= MIN_MEMBERS {
            shared.push(SharedSubgroup {
                name: subgroup.name(),
                members: [first, second],
            });
        }
    }
    shared
}

/// Lists each respondent's id, with their traits where those are known.
pub(super) fn ids_and_traits(
    fitted: &Fitted,
) -> impl ExactSizeIterator<Item = (&String, Option<&Persona>)> {
    let traits = fitted.record.traits.iter().map(Option::as_ref);
    fitted.posterior.respondents.iter().zip(traits)
}

/// Tells whether some trait is known of both, and differs.
pub(super) fn traits_conflict(persona: Option<&Persona>, counterpart: Option<&Persona>) -> bool {
    let (Some(persona), Some(counterpart)) = (persona, counterpart) else {
        return false;
    };
    for known in &persona.traits {
        if let Some(value) = counterpart.get(&known.column)
            && !same_name(value, &known.value)
        {
            return true;
        }
    }
    false
}
