//! The frozen JSON forms of the experiment, the personas and their choices.
//!
//! `posterior.bin` stores the experiment, the products and the personas in these forms. Their
//! hashes decide which results are stale, and [`choices_stamp`] also seeds the fit and enters the
//! cache key of a society's thresholds. A change to the name or order of a field here would change
//! results and make users buy answers again.

mod choices;
mod experiment;
mod persona;

pub(crate) use choices::{ChoicesV1, TaskV1, choices_stamp};
pub(crate) use experiment::{ExperimentV1, MemoryV1, OrderV1, ProductV1};
pub(crate) use persona::{PersonaV1, made_up_id};

#[cfg(test)]
mod tests;
