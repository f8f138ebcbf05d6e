//! Finding the questions that would be bought again because something in them has changed.
//!
//! A pending request has a near match if the journal holds a reply to the same step of the same
//! respondent, and no job uses that reply. A reply that is in use belongs to another arm, so a
//! request that is nearer to such a reply is simply new.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::difference::{ChangeDescriber, RequestDistance, SystemMessages, differences};
use super::scanner::Scanner;
use super::{Key, Record, RecordKind, StoredRecord};
use crate::Result;

/// The keys of the replies that a run's jobs use. Half of each key is enough to tell them apart.
pub(crate) struct UsedKeys(Vec<u64>);

impl UsedKeys {
    /// Takes the [`Key::number`] of each key, in any order.
    pub fn new(mut numbers: Vec<u64>) -> Self {
        numbers.sort_unstable();
        numbers.dedup();
        Self(numbers)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    fn contains(&self, key: Key) -> bool {
        self.0.binary_search(&key.number()).is_ok()
    }
}

/// What one reading of the journal finds for some pending requests.
pub(crate) struct NearMatchSearch<'a> {
    /// Each must hold its system message, even if it has a parent.
    wanted: &'a [&'a Record],
    /// The reply that is nearest to each of them.
    nearest: Vec<Option<NearestReply>>,
    /// The steps of the replies that no job uses, by population.
    unused_steps: HashMap<Arc<str>, HashSet<String>>,
    /// Whether a line is damaged, other than by a write that was cut short.
    has_lost_record: bool,
}

struct NearestReply {
    record: Record,
    distance: RequestDistance,
    is_used: bool,
}

impl<'a> NearMatchSearch<'a> {
    /// Reads the whole `journal` once.
    pub fn run(journal: &Path, wanted: &'a [&'a Record], used: &UsedKeys) -> Result<Self> {
        let mut search = Self {
            wanted,
            nearest: wanted.iter().map(|_| None).collect(),
            unused_steps: HashMap::new(),
            has_lost_record: false,
        };

        let mut by_respondent: HashMap<&str, Vec<usize>> = HashMap::new();
        let mut by_persona: HashMap<u64, Vec<usize>> = HashMap::new();
        for (index, request) in wanted.iter().enumerate() {
            by_respondent
                .entry(&request.respondent)
                .or_default()
                .push(index);
            if request.parent.is_none() {
                by_persona
                    .entry(persona_hash(request))
                    .or_default()
                    .push(index);
            }
        }

        let mut system_messages = SystemMessages::default();
        let mut scanner = Scanner::open(journal)?;
        while let Some(scanned) = scanner.next_record()? {
            let StoredRecord { id, mut record } = scanned.stored;
            if record.reply.is_none() {
                continue;
            }
            let is_used = used.contains(record.key);
            if !is_used {
                search.note_unused_step(&record);
            }

            let mut candidates = by_respondent.get(&*record.respondent);
            if candidates.is_some() {
                system_messages.complete(id, &mut record);
            } else if !is_used && record.parent.is_none() {
                // An id that is made up from a persona's traits changes with their spelling.
                candidates = by_persona.get(&persona_hash(&record));
            }

            for &index in candidates.into_iter().flatten() {
                search.consider(index, &record, is_used);
            }
        }

        search.has_lost_record = scanner.into_damaged().iter().any(|line| !line.is_torn);
        Ok(search)
    }

    fn note_unused_step(&mut self, record: &Record) {
        // What follows a comma names a node, of which there can be millions.
        let step = record.step.split_inclusive(',').next().unwrap_or_default();
        let steps = self
            .unused_steps
            .entry(record.population.clone())
            .or_default();
        if !steps.contains(step) {
            steps.insert(step.to_owned());
        }
    }

    /// Keeps `record` if it is the nearest so far to the request with this index.
    fn consider(&mut self, index: usize, record: &Record, is_used: bool) {
        let request = self.wanted[index];
        let is_same_question = record.step == request.step
            && record.repeat == request.repeat
            && record.attempt == request.attempt
            && record.kind == request.kind;
        // A population may have been renamed, but one with other settings is another population.
        let is_same_population =
            record.population == request.population || record.source == request.source;
        // A confirmation follows from a reply, so only its own wording can make it a repeat.
        let is_new_confirmation =
            request.kind == RecordKind::Confirmation && record.parent != request.parent;
        if !is_same_question || !is_same_population || is_new_confirmation {
            return;
        }

        let distance = RequestDistance::between(record, request);
        let nearest = &mut self.nearest[index];
        if nearest
            .as_ref()
            .is_none_or(|other| (distance, !is_used) < (other.distance, !other.is_used))
        {
            *nearest = Some(NearestReply {
                record: record.clone(),
                distance,
                is_used,
            });
        }
    }

    /// Whether the request with this index has a near match.
    pub fn has_near_match(&self, index: usize) -> bool {
        self.nearest[index]
            .as_ref()
            .is_some_and(|nearest| !nearest.is_used)
    }

    /// Says how the request with this index differs from its near match.
    pub fn difference(&self, index: usize, describer: ChangeDescriber) -> Option<String> {
        let stored = &self.nearest[index].as_ref()?.record;
        let request = self.wanted[index];

        let mut clauses = differences(stored, request, describer);
        if stored.respondent != request.respondent {
            // Each id has tasks of its own, so that difference follows from this one.
            clauses.retain(|clause| !clause.starts_with("the task prompt"));
            clauses.push(format!("the persona's id was `{}`", stored.respondent));
        }
        if clauses.is_empty() {
            clauses.push("an earlier prompt of the conversation differs".to_owned());
        }
        Some(format!(
            "for {} of `{}`, {}",
            request.step,
            request.respondent,
            clauses.join("; ")
        ))
    }

    /// Whether the request with this index may have lost its reply to damage, while the journal
    /// still has replies that build on that one.
    pub fn would_fork(&self, index: usize, builds_on: &dyn Fn(&str, &str) -> bool) -> bool {
        let request = self.wanted[index];
        let Some(steps) = self.unused_steps.get(&request.population) else {
            return false;
        };
        self.has_lost_record
            && !self.has_near_match(index)
            && steps.iter().any(|step| builds_on(step, &request.step))
    }
}

/// A hash of a record's system message that neither the order of its words nor the spelling of its
/// numbers changes.
fn persona_hash(record: &Record) -> u64 {
    let system = record.system.as_deref().unwrap_or_default().to_lowercase();

    let mut hash = 0_u64;
    for word in system.split(|character: char| !character.is_alphanumeric() && character != '.') {
        let word = word.trim_end_matches('.');
        let spelling = match word.parse::<f64>() {
            Ok(number) => number.to_string(),
            Err(_) => word.to_owned(),
        };
        hash = hash.wrapping_add(Key::default().with(&spelling).number());
    }
    hash
}
