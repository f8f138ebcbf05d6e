//! Requests and tokens a minute, and the pause that a rate limit puts on all of a population's
//! calls.

use std::cell::Cell;
use std::num::NonZeroU32;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::time::Instant;

/// Vendors enforce a minute's quota over shorter spans, so a burst is only this fraction of it.
const REQUEST_BURSTS_PER_MINUTE: u32 = 600;
const TOKEN_BURSTS_PER_MINUTE: u32 = 60;

/// How fast a population may call its model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// The most calls that are sent but not yet journalled.
    pub concurrency: usize,
    pub requests_per_minute: Option<u32>,
    pub tokens_per_minute: Option<u32>,
    pub timeout: Duration,
}

/// A steady rate of requests or tokens.
struct Rate {
    limiter: DefaultDirectRateLimiter,
    burst: NonZeroU32,
}

impl Rate {
    fn new(per_minute: Option<u32>, bursts_per_minute: u32) -> Option<Self> {
        let per_minute = NonZeroU32::new(per_minute?)?;
        let burst =
            NonZeroU32::new(per_minute.get() / bursts_per_minute).unwrap_or(NonZeroU32::MIN);
        let quota = Quota::per_minute(per_minute).allow_burst(burst);
        Some(Self {
            limiter: RateLimiter::direct(quota),
            burst,
        })
    }

    /// Waits until `amount` may pass. An amount that is larger than a burst passes in parts.
    async fn take(&self, mut amount: u64) {
        let burst = u64::from(self.burst.get());
        while let Some(part) = NonZeroU32::new(amount.min(burst) as u32) {
            if let Ok(Err(not_until)) = self.limiter.check_n(part) {
                let wait = not_until.wait_time_from(self.limiter.clock().now());
                tokio::time::sleep(wait).await;
            } else {
                amount -= u64::from(part.get());
            }
        }
    }
}

/// Holds calls back until the rates and any pause allow them.
pub(super) struct Gate {
    /// Makes calls pass in the order in which they came.
    queue: tokio::sync::Mutex<()>,
    requests: Option<Rate>,
    tokens: Option<Rate>,
    paused_until: Cell<Instant>,
}

impl Gate {
    pub fn new(limits: &Limits) -> Self {
        Self {
            queue: tokio::sync::Mutex::new(()),
            requests: Rate::new(limits.requests_per_minute, REQUEST_BURSTS_PER_MINUTE),
            tokens: Rate::new(limits.tokens_per_minute, TOKEN_BURSTS_PER_MINUTE),
            paused_until: Cell::new(Instant::now()),
        }
    }

    /// Lets no call pass for at least this long.
    pub fn pause(&self, wait: Duration) {
        let until = self.paused_until.get().max(Instant::now() + wait);
        self.paused_until.set(until);
    }

    /// Returns when a call of `tokens` may be sent.
    pub async fn pass(&self, tokens: u64) {
        let _turn = self.queue.lock().await;
        if let Some(rate) = &self.requests {
            rate.take(1).await;
        }
        if let Some(rate) = &self.tokens {
            rate.take(tokens).await;
        }

        // The pause may grow during the wait.
        while Instant::now() < self.paused_until.get() {
            tokio::time::sleep_until(self.paused_until.get()).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn holds_back_the_second_call(
        requests_per_minute: Option<u32>,
        tokens_per_minute: Option<u32>,
    ) -> bool {
        let gate = Gate::new(&Limits {
            concurrency: 1,
            requests_per_minute,
            tokens_per_minute,
            timeout: Duration::ZERO,
        });
        gate.pass(1).await;
        tokio::time::timeout(Duration::from_millis(20), gate.pass(60))
            .await
            .is_err()
    }

    #[tokio::test]
    async fn rates_have_no_opening_burst() {
        assert!(holds_back_the_second_call(Some(1), None).await);
        assert!(holds_back_the_second_call(None, Some(60)).await);
        assert!(!holds_back_the_second_call(None, None).await);
    }
}
