//! Requests and tokens a minute, and the pause that a rate limit puts on all of a population's agents.

use std::num::NonZeroU32;
use std::sync::Mutex;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::time::Instant;

use super::locked;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// Calls that are sent but not yet journalled.
    pub concurrency: usize,
    pub requests_per_minute: Option<u32>,
    pub tokens_per_minute: Option<u32>,
    pub timeout: Duration,
}

/// A steady rate. Vendors enforce a minute's quota over shorter spans, so bursts are kept small.
struct Rate {
    limiter: DefaultDirectRateLimiter,
    burst: NonZeroU32,
}

impl Rate {
    fn new(per_minute: Option<u32>, bursts_a_minute: u32) -> Option<Self> {
        let per_minute = NonZeroU32::new(per_minute?)?;
        let burst = NonZeroU32::new(per_minute.get() / bursts_a_minute).unwrap_or(NonZeroU32::MIN);
        Some(Self {
            limiter: RateLimiter::direct(Quota::per_minute(per_minute).allow_burst(burst)),
            burst,
        })
    }

    async fn take(&self, mut amount: u64) {
        while let Some(part) = NonZeroU32::new(amount.min(self.burst.get().into()) as u32) {
            match self.limiter.check_n(part) {
                Ok(Err(later)) => {
                    tokio::time::sleep(later.wait_time_from(self.limiter.clock().now())).await
                }
                _ => amount -= u64::from(part.get()),
            }
        }
    }
}

pub(super) struct Gate {
    /// Requests, then tokens. The lock makes agents pass in the order in which they came.
    rates: tokio::sync::Mutex<[Option<Rate>; 2]>,
    paused_until: Mutex<Instant>,
}

impl Gate {
    pub fn new(limits: &Limits) -> Self {
        let rates = [
            Rate::new(limits.requests_per_minute, 600),
            Rate::new(limits.tokens_per_minute, 60),
        ];
        Self {
            rates: rates.into(),
            paused_until: Instant::now().into(),
        }
    }

    pub fn pause(&self, wait: Duration) {
        let mut until = locked(&self.paused_until);
        *until = (*until).max(Instant::now() + wait);
    }

    /// Returns when a call of `tokens` may be sent.
    pub async fn pass(&self, tokens: u64) {
        let rates = self.rates.lock().await;
        for (rate, amount) in rates.iter().zip([1, tokens]) {
            if let Some(rate) = rate {
                rate.take(amount).await;
            }
        }
        loop {
            let until = *locked(&self.paused_until);
            if until <= Instant::now() {
                return;
            }
            tokio::time::sleep_until(until).await;
        }
    }
}
