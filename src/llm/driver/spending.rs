//! What each population has cost, over all runs in a folder.

use std::collections::BTreeMap;

use super::Account;
use crate::llm::backend::Usage;
use crate::llm::client::{Dispatcher, dollars};
use crate::llm::journal::{Journal, Tally};

pub(super) struct Spending {
    /// The names that are in use. Calls under any other name were made before a rename.
    populations: Vec<String>,
    /// What each population's lost replies may have cost in this run, which no journal shows.
    forfeited_usd: BTreeMap<String, f64>,
}

impl Spending {
    pub fn new(populations: Vec<String>) -> Self {
        Self {
            populations,
            forfeited_usd: BTreeMap::new(),
        }
    }

    /// What `account` has cost: in the journal, under this name or a former one, and in lost
    /// replies.
    pub fn total(&self, account: &Account, journal: &Journal) -> f64 {
        let mut total = 0.0;
        for tally in journal.tallies() {
            let is_renamed = *tally.source == account.source
                && !self
                    .populations
                    .iter()
                    .any(|name| *name == *tally.population);
            if *tally.population == account.population || is_renamed {
                total += cost_of(&tally, account);
            }
        }
        total + self.forfeited_usd.get(&account.population).unwrap_or(&0.0)
    }

    /// Takes over the losses of a dispatcher whose calls are over, and says what was spent.
    pub fn settle(&mut self, population: &str, dispatcher: &Dispatcher) {
        let forfeited = self.forfeited_usd.entry(population.to_owned()).or_default();
        *forfeited += dispatcher.budget.forfeited();

        if let Some(spent) = dispatcher.spent()
            && spent > *forfeited
        {
            let spent = dollars(Some(spent - *forfeited));
            tracing::info!("{population}: {spent} spent in all");
        }
        if dispatcher.budget.forfeited() > 0.0 {
            let lost = dollars(Some(*forfeited));
            tracing::info!("{population}: replies that were lost may have cost {lost} more");
        }
    }
}

fn cost_of(tally: &Tally, account: &Account) -> f64 {
    match account.price {
        // Replies from before there was a price are counted at today's.
        Some(price) if tally.unpriced > 0 => {
            let usage = Usage {
                input: tally.input_tokens,
                output: tally.output_tokens,
                ..Usage::default()
            };
            tally.cost_usd.max(price.cost(usage))
        }
        _ => tally.cost_usd,
    }
}
