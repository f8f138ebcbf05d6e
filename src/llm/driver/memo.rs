//! Values of our own that the journal keeps beside the replies.
//!
//! Prompts may depend on a value that would come out otherwise on another machine, such as a
//! posterior draw. Once it is in the journal, every replay uses the same one.

use super::Driver;
use crate::Result;
use crate::llm::backend::{Reply, Sampling};
use crate::llm::client::{Opener, milliseconds_since_1970};
use crate::llm::journal::{Record, Source};

/// The name of a value in the journal. All but `population` is part of its key.
pub(crate) struct Memo {
    /// Where `journal stats` lists it.
    pub population: &'static str,
    /// What kind of value it is.
    pub kind: &'static str,
    /// Whose value it is.
    pub subject: &'static str,
    /// All that the value depends on, in words.
    pub description: String,
}

impl Memo {
    fn blank_record(&self) -> Record {
        let source = Source {
            endpoint: "groundswell".to_owned(),
            model: self.kind.to_owned(),
            settings: Sampling::default(),
        };
        let mut conversation = Opener::new(self.population, &source).open(self.subject, 1, "");
        let attempt = conversation.pose(self.kind, &self.description);
        conversation.blank_record(&attempt, self.kind)
    }
}

impl Driver {
    /// The text that the journal keeps under `memo`, if any.
    pub fn recall(&self, memo: &Memo) -> Result<Option<String>> {
        let Some(stored) = self.journal().get(memo.blank_record().key)? else {
            return Ok(None);
        };
        Ok(stored.record.reply.map(|reply| reply.text))
    }

    /// Keeps `text` under `memo` for good.
    pub fn remember(&self, memo: &Memo, text: String) -> Result<()> {
        let record = Record {
            reply: Some(Reply::new(text)),
            accepted: true,
            cost_usd: Some(0.0),
            time: milliseconds_since_1970(),
            ..memo.blank_record()
        };

        self.journal().prepare_to_write()?;
        self.runtime.block_on(self.journal().append(record))?;
        Ok(())
    }
}
