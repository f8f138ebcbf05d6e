//! Money: what a population has spent, and what its calls in flight might still cost.

use std::cell::RefCell;

use tokio::sync::Notify;

use crate::{Error, Result};

/// An amount for people to read. An unknown price is never shown as zero.
pub(crate) fn dollars(amount: Option<f64>) -> String {
    let Some(amount) = amount else {
        return "unknown".to_owned();
    };
    if amount > 0.0 && amount < 0.1 {
        return format!("${amount:.4}");
    }
    // Adding zero turns the -0.0 of an empty sum into 0.0.
    format!("${:.2}", amount + 0.0)
}

/// All amounts are in US dollars.
#[derive(Default)]
struct Balance {
    spent: f64,
    /// The part of `spent` that brought no reply, and so is in no journal.
    forfeited: f64,
    reserved: f64,
    calls_in_flight: usize,
    /// The most that a call has cost in this run, in case the server counts tokens otherwise than
    /// we do.
    dearest_call: Option<f64>,
}

/// Keeps a population's spending within its limit, if it has one.
pub(in crate::llm) struct Budget {
    limit: Option<f64>,
    balance: RefCell<Balance>,
    freed: Notify,
}

/// Money that is set aside for one call, until it is dropped.
pub(super) struct Reservation<'b> {
    budget: &'b Budget,
    amount: f64,
}

impl Budget {
    /// A budget of which earlier calls have used `spent`.
    pub fn new(limit: Option<f64>, spent: f64) -> Self {
        Self {
            limit,
            balance: RefCell::new(Balance {
                spent,
                ..Balance::default()
            }),
            freed: Notify::new(),
        }
    }

    pub fn spent(&self) -> f64 {
        self.balance.borrow().spent
    }

    /// What lost replies may have cost.
    pub fn forfeited(&self) -> f64 {
        self.balance.borrow().forfeited
    }

    /// Sets aside the most that a call could cost. It waits for calls in flight, which may leave
    /// enough.
    pub(super) async fn reserve(&self, highest_cost: f64) -> Result<Reservation<'_>> {
        loop {
            let freed = self.freed.notified();
            if let Some(reservation) = self.try_to_reserve(highest_cost)? {
                return Ok(reservation);
            }
            freed.await;
        }
    }

    fn try_to_reserve(&self, highest_cost: f64) -> Result<Option<Reservation<'_>>> {
        let mut balance = self.balance.borrow_mut();
        let amount = highest_cost.max(balance.dearest_call.unwrap_or(0.0));

        if let Some(limit) = self.limit {
            let fits = balance.spent + balance.reserved + amount <= limit;
            if !fits && balance.calls_in_flight == 0 {
                return Err(exhausted(balance.spent, limit, amount));
            }

            // The first call goes alone, to show what calls really cost.
            let awaits_first_call = balance.dearest_call.is_none() && balance.calls_in_flight > 0;
            if !fits || awaits_first_call {
                return Ok(None);
            }
        }

        balance.reserved += amount;
        balance.calls_in_flight += 1;
        Ok(Some(Reservation {
            budget: self,
            amount,
        }))
    }
}

fn exhausted(spent: f64, limit: f64, next_call: f64) -> Error {
    let cause = format!(
        "the budget stops here: {} of {} is spent, and a call can cost {}",
        dollars(Some(spent)),
        dollars(Some(limit)),
        dollars(Some(next_call))
    );
    Error::failure(cause)
        .remedy("raise `budget_usd`, then run the same command again to resume; no answer is lost")
}

impl Reservation<'_> {
    /// Pays for a call that brought a reply.
    pub fn spend(self, cost: f64) {
        let mut balance = self.budget.balance.borrow_mut();
        balance.spent += cost;
        balance.dearest_call = Some(balance.dearest_call.unwrap_or(0.0).max(cost));
    }

    /// Counts a lost reply, which may be billed, at the cost of the dearest call so far.
    pub fn forfeit_usual_cost(self) {
        let dearest_call = self.budget.balance.borrow().dearest_call;
        self.forfeit(dearest_call.unwrap_or(self.amount));
    }

    /// Counts a lost reply at the most that it could have cost.
    pub fn forfeit_all(self) {
        self.forfeit(self.amount);
    }

    fn forfeit(&self, cost: f64) {
        let mut balance = self.budget.balance.borrow_mut();
        balance.spent += cost;
        balance.forfeited += cost;
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut balance = self.budget.balance.borrow_mut();
        balance.calls_in_flight -= 1;
        balance.reserved -= self.amount;
        if balance.calls_in_flight == 0 {
            // Rounding errors must not pile up.
            balance.reserved = 0.0;
        }
        self.budget.freed.notify_waiters();
    }
}
