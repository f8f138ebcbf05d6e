//! Values of our own that the journal keeps beside the replies.
//!
//! Prompts may depend on a value that would come out otherwise on another machine, such as a
//! posterior draw. Once it is in the journal, every replay uses the same one.

use serde_json::Value;

use super::Driver;
use crate::Result;
use crate::llm::backend::{Reply, Sampling};
use crate::llm::client::{Opener, milliseconds_since_1970};
use crate::llm::journal::{self, Record, Source};

/// The name of a value in the journal. All but `population` and `about` is part of its key.
pub(crate) struct Memo {
    /// Where `journal stats` lists it.
    pub population: &'static str,
    /// What kind of value it is.
    pub kind: &'static str,
    /// Whose value it is.
    pub subject: &'static str,
    /// All that the value depends on, in words.
    pub description: String,
    /// What it comes from, by which a later run can tell whether it may stand for another.
    pub about: Value,
}

/// A value that the journal keeps.
pub(crate) struct Recollection {
    pub description: String,
    /// The first release did not say.
    pub about: Option<Value>,
    pub text: String,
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
    /// Every value of the kind of `memo`, whatever its description, oldest first.
    pub fn recall_all(&self, memo: &Memo) -> Result<Vec<Recollection>> {
        let journal = self.journal();
        let wanted = memo.blank_record();
        let mut tallies = journal.tallies();
        tallies.retain(|tally| tally.source == wanted.source);
        let count: u64 = tallies.iter().map(|tally| tally.replies).sum();

        // The whole journal is read only if the index cannot find them all.
        let mut records = Vec::from_iter(journal.get(wanted.key)?.map(|stored| stored.record));
        if count > records.len() as u64 {
            records = journal::records_of(journal.folder(), &wanted.source)?;
        }

        let mut recollections = Vec::new();
        for record in records {
            if let Some(reply) = record.reply {
                recollections.push(Recollection {
                    description: record.prompt.to_string(),
                    about: record.about.map(|about| *about),
                    text: reply.text,
                });
            }
        }
        Ok(recollections)
    }

    /// Keeps `text` under `memo` for good.
    pub fn remember(&self, memo: &Memo, text: String) -> Result<()> {
        let record = Record {
            reply: Some(Reply::new(text)),
            accepted: true,
            about: Some(Box::new(memo.about.clone())),
            cost_usd: Some(0.0),
            time: milliseconds_since_1970(),
            ..memo.blank_record()
        };

        self.journal().prepare_to_write()?;
        self.runtime.block_on(self.journal().append(record))?;
        Ok(())
    }
}
