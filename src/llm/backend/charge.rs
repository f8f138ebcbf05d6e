//! What a call is taken to cost, whatever the server says of it.

use super::{Price, Reply, Request, Usage};

/// No call takes more tokens than this, so a larger count is a server's mistake.
const MAX_CREDIBLE_TOKENS: u64 = 10_000_000;
/// No tokeniser gets more bytes of a reply into the average token.
const MAX_BYTES_PER_OUTPUT_TOKEN: u64 = 12;
/// A count of input is believed unless our own estimate is this many times as large.
const MAX_INPUT_OVERESTIMATE: u64 = 10;

/// All that a response shows of its cost.
#[derive(Debug, Default)]
pub(crate) struct Charge {
    /// The largest counts that the server gives. One that it leaves out is 0.
    pub usage: Usage,
    /// The price, where the server states all of it.
    pub(super) billed_usd: Option<f64>,
    /// What a router takes on top of a price that it does not state.
    pub(super) fee_usd: f64,
    /// The length of all that the model wrote, reasoning included.
    pub(super) written: TextSize,
    /// Whether any of that is reasoning.
    pub(super) shows_reasoning: bool,
}

/// The length of some text, as far as it tells its tokens.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TextSize {
    ascii_bytes: u64,
    other_bytes: u64,
}

impl TextSize {
    pub fn add(&mut self, text: &str) {
        let ascii_bytes = text.bytes().filter(u8::is_ascii).count();
        self.ascii_bytes += ascii_bytes as u64;
        self.other_bytes += (text.len() - ascii_bytes) as u64;
    }

    /// An estimate on the high side. English takes about four bytes a token, and Chinese three.
    fn most_tokens(self) -> u64 {
        self.ascii_bytes.div_ceil(3) + self.other_bytes.div_ceil(2)
    }

    fn fewest_tokens(self) -> u64 {
        (self.ascii_bytes + self.other_bytes) / MAX_BYTES_PER_OUTPUT_TOKEN
    }
}

impl Charge {
    /// What a reply from a user's own backend, or from a mock, shows.
    pub(super) fn of_reply(reply: &Reply) -> Self {
        let mut charge = Self {
            usage: reply.usage.unwrap_or_default(),
            ..Self::default()
        };
        charge.written.add(&reply.text);
        charge
    }

    /// Whether the server says anything of the cost.
    pub fn is_stated(&self) -> bool {
        self.usage != Usage::default() || self.billed_usd.is_some()
    }

    /// The server's counts where they are credible, and estimates where they are not.
    ///
    /// If the model `reasons` and its reasoning is neither counted nor shown, it may have taken all
    /// that the request allowed.
    pub fn credible_usage(&self, request: &Request, reasons: bool) -> Usage {
        let mut usage = self.usage;

        let fewest_input = request.tokens() / MAX_INPUT_OVERESTIMATE;
        if !(fewest_input.max(1)..=MAX_CREDIBLE_TOKENS).contains(&usage.input) {
            usage = Usage {
                input: most_input_tokens(request),
                output: usage.output,
                ..Usage::default()
            };
        }

        let fewest_output = self.written.fewest_tokens();
        if !(fewest_output.max(1)..=MAX_CREDIBLE_TOKENS).contains(&usage.output) {
            usage.output = self.written.most_tokens() + 1;
            if reasons && !self.shows_reasoning {
                usage.output = usage.output.max(request.max_tokens);
            }
        }
        usage
    }

    /// The stated price, or else that of `usage`. A stated price of 0 says nothing, since a proxy
    /// may state that for every call.
    pub fn cost_usd(&self, usage: Usage, price: Option<Price>) -> Option<f64> {
        match (self.billed_usd, price) {
            (Some(billed), _) if billed > 0.0 => Some(billed),
            (_, Some(price)) => Some(price.cost_of_call(usage) + self.fee_usd),
            (billed, None) => billed,
        }
    }
}

fn most_input_tokens(request: &Request) -> u64 {
    let mut size = TextSize::default();
    size.add(&request.system);
    size.add(&request.prompt);
    for exchange in &request.history {
        size.add(&exchange.prompt);
        size.add(&exchange.reply);
    }
    size.most_tokens().max(request.tokens())
}
