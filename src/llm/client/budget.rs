//! Money: what a population has spent, and what its calls in flight might still cost.

use std::sync::Mutex;

use tokio::sync::Notify;

use super::locked;
use crate::{Error, Result};

/// An amount for people to read. An unknown price is never shown as zero.
pub(crate) fn dollars(amount: Option<f64>) -> String {
    match amount {
        None => "unknown".to_owned(),
        Some(amount) if amount > 0.0 && amount < 0.1 => format!("${amount:.4}"),
        Some(amount) => format!("${:.2}", amount + 0.0),
    }
}

#[derive(Default)]
struct Account {
    spent: f64,
    /// The part of `spent` that brought no reply, and so is in no journal.
    forfeited: f64,
    reserved: f64,
    in_flight: usize,
    /// The most that a call has cost in this run, in case the server counts tokens otherwise than we do.
    dearest: Option<f64>,
}

pub(super) struct Budget {
    limit: Option<f64>,
    account: Mutex<Account>,
    freed: Notify,
}

/// Money set aside for one call, until it is dropped.
pub(super) struct Reservation<'b> {
    budget: &'b Budget,
    amount: f64,
}

impl Budget {
    pub fn new(limit: Option<f64>, spent: f64) -> Self {
        Self {
            limit,
            account: Account {
                spent,
                ..Account::default()
            }
            .into(),
            freed: Notify::new(),
        }
    }

    pub fn set_spent(&self, spent: f64) {
        locked(&self.account).spent = spent;
    }

    pub fn spent(&self) -> f64 {
        locked(&self.account).spent
    }

    pub fn forfeited(&self) -> f64 {
        locked(&self.account).forfeited
    }

    /// Sets aside the most that a call could cost, waiting for calls in flight if they might leave enough.
    pub async fn reserve(&self, most: f64) -> Result<Reservation<'_>> {
        loop {
            let freed = self.freed.notified();
            {
                let mut account = locked(&self.account);
                let amount = most.max(account.dearest.unwrap_or(0.0));
                let fits = self
                    .limit
                    .is_none_or(|limit| account.spent + account.reserved + amount <= limit);
                // Under a budget the first call goes alone, to show what calls really cost.
                if fits
                    && (self.limit.is_none() || account.dearest.is_some() || account.in_flight == 0)
                {
                    account.reserved += amount;
                    account.in_flight += 1;
                    return Ok(Reservation {
                        budget: self,
                        amount,
                    });
                }
                if account.in_flight == 0 {
                    let (spent, limit, next) = (
                        dollars(Some(account.spent)),
                        dollars(self.limit),
                        dollars(Some(amount)),
                    );
                    return Err(Error::failure(format!(
                        "the budget stops here: {spent} of {limit} is spent, and a call can cost {next}"
                    ))
                    .remedy(
                        "raise `budget_usd`, then run the same command again to resume; no answer is lost",
                    ));
                }
            }
            freed.await;
        }
    }
}

impl Reservation<'_> {
    pub fn spend(self, cost: f64) {
        let mut account = locked(&self.budget.account);
        account.spent += cost;
        account.dearest = Some(account.dearest.unwrap_or(0.0).max(cost));
    }

    /// For a call that may be billed though its reply was lost. One that `ran_long` may have used every token.
    pub fn forfeit(self, ran_long: bool) {
        let mut account = locked(&self.budget.account);
        let cost = account.dearest.filter(|_| !ran_long).unwrap_or(self.amount);
        account.spent += cost;
        account.forfeited += cost;
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut account = locked(&self.budget.account);
        account.in_flight -= 1;
        account.reserved = if account.in_flight == 0 {
            0.0
        } else {
            account.reserved - self.amount
        };
        self.budget.freed.notify_waiters();
    }
}
