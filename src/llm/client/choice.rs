//! Asking for a choice: confirming a reply that is not understood, and reading those of the first
//! release.

use super::conversation::Attempt;
use super::{Client, Conversation, Question, Reach};
use crate::Result;
use crate::llm::backend::{Finish, Reply};
use crate::llm::journal::StoredRecord;
use crate::llm::{Gap, Outcome, Speech};

/// Says what replies to one question choose. A choice is the position of an option.
pub(crate) trait ChoiceInterpreter {
    /// Reads a reply that is understood in full, and names the gap for any other.
    fn read(&self, speech: Speech) -> Result<usize, Gap>;

    /// Whether the reply declines to choose and says nothing else, so that there is nothing to
    /// confirm.
    fn is_plain_refusal(&self, speech: Speech) -> bool;

    /// Words the request for the label alone.
    fn confirmation(&self) -> Result<String>;

    /// Reads a reply that the first release bought.
    fn read_as_first_released(&self, reply: &Reply) -> FirstReading;
}

/// What the first release made of a reply, in the light of today's reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FirstReading {
    /// It took a choice, and the reply is understood in full.
    Understood(usize),
    /// It took this choice, which today would be confirmed.
    Loose(usize),
    /// It took a choice that the reply plainly does not make.
    Misread,
    /// It took no choice, though the reply is understood in full.
    Overlooked(usize),
    /// Neither finds a choice.
    Unusable(Gap),
}

/// What came of one attempt at a question.
enum AttemptResult {
    Settled(Outcome<usize>),
    /// There is no choice, and the question may be asked again.
    Unusable(Gap),
}

/// One question on its way to a choice.
struct ChoiceAsker<'a> {
    client: &'a Client<'a>,
    question: &'a Question<'a>,
    interpreter: &'a dyn ChoiceInterpreter,
    /// A model that could not confirm one reply would hardly confirm the next.
    has_asked_to_confirm: bool,
    /// The first choice that the first release overlooked. It counts unless a re-ask brought one.
    overlooked: Option<usize>,
}

impl Client<'_> {
    /// Asks until a reply is understood or confirmed, or the re-asks run out.
    ///
    /// Only the exchanges that led to a choice join the conversation.
    pub async fn ask_choice(
        &self,
        conversation: &mut Conversation,
        question: &Question<'_>,
        interpreter: &dyn ChoiceInterpreter,
    ) -> Result<Outcome<usize>> {
        let mut asker = ChoiceAsker {
            client: self,
            question,
            interpreter,
            has_asked_to_confirm: false,
            overlooked: None,
        };

        let first_attempt = conversation.pose(&question.step, &question.prompt);
        let is_watched = self.is_watched(&first_attempt)?;
        let outcome = asker.ask(conversation, first_attempt).await?;
        if outcome != Outcome::Pending {
            let readings = &mut self.ledger.borrow_mut().readings;
            readings.questions += 1;
            readings.confirmations += usize::from(asker.has_asked_to_confirm);
            if let Reach::Live(dispatcher) = self.reach {
                dispatcher.note_readings(readings, self.population());
            }
        }

        if is_watched {
            self.watch_outcome(&outcome)?;
        }
        Ok(outcome)
    }
}

impl ChoiceAsker<'_> {
    async fn ask(
        &mut self,
        conversation: &mut Conversation,
        mut attempt: Attempt,
    ) -> Result<Outcome<usize>> {
        let question = self.question;
        let mut reasks = 0;
        loop {
            let gap = match self.try_once(conversation, attempt).await? {
                AttemptResult::Settled(outcome) => return Ok(outcome),
                AttemptResult::Unusable(gap) => gap,
            };
            if reasks == self.client.reasks {
                return Ok(self.overlooked_choice().unwrap_or(Outcome::Gap(gap)));
            }

            reasks += 1;
            attempt = conversation.reask(reasks, &(question.reask)(&question.prompt)?);
            if self.overlooked.is_some()
                && !self.client.has_reply(&attempt)?
                && let Some(choice) = self.overlooked_choice()
            {
                return Ok(choice);
            }
        }
    }

    fn overlooked_choice(&self) -> Option<Outcome<usize>> {
        let position = self.overlooked?;
        self.client.ledger.borrow_mut().readings.overlooked += 1;
        Some(Outcome::Answer(position))
    }

    async fn try_once(
        &mut self,
        conversation: &mut Conversation,
        attempt: Attempt,
    ) -> Result<AttemptResult> {
        let Some(stored) = self.fetch(conversation, &attempt).await? else {
            self.client
                .count_unasked(conversation, self.question, attempt);
            return Ok(AttemptResult::Settled(Outcome::Pending));
        };
        let Some(reply) = &stored.record.reply else {
            return Ok(AttemptResult::Settled(Outcome::Gap(Gap::Failed)));
        };
        if stored.record.is_first_release {
            let reading = self.interpreter.read_as_first_released(reply);
            // Boxed, since few questions come this way and the others should not carry its state.
            let revisiting = self.revisit(conversation, &attempt, &stored, reading);
            return Box::pin(revisiting).await;
        }

        let speech = Speech::of(reply);
        let reading = self.interpreter.read(speech);
        if stored.record.accepted {
            return Ok(self.settle(conversation, &stored, reading));
        }

        let gap = reading.err().unwrap_or(Gap::Unreadable);
        if self.has_asked_to_confirm || !self.may_hold_choice(speech) {
            return Ok(AttemptResult::Unusable(gap));
        }

        let mut thread = conversation.clone();
        thread.add_exchange(&stored);
        let confirmation = attempt.confirmation(&reply.text, &self.interpreter.confirmation()?);
        let result = Box::pin(self.confirm(&mut thread, confirmation)).await?;

        if let AttemptResult::Settled(Outcome::Answer(_) | Outcome::Pending) = result {
            *conversation = thread;
        }
        // "Truncated" or "refused" says more about the gap than an unreadable confirmation does.
        if let AttemptResult::Unusable(Gap::Unreadable) = result {
            return Ok(AttemptResult::Unusable(gap));
        }
        Ok(result)
    }

    fn may_hold_choice(&self, speech: Speech) -> bool {
        speech.finish != Finish::Refused
            && !speech.text.is_empty()
            && !self.interpreter.is_plain_refusal(speech)
    }

    /// Asks for the label alone in `thread`, which ends with the reply that was not understood.
    async fn confirm(
        &mut self,
        thread: &mut Conversation,
        confirmation: Attempt,
    ) -> Result<AttemptResult> {
        self.has_asked_to_confirm = true;
        let Some(stored) = self.fetch(thread, &confirmation).await? else {
            self.client
                .count_unasked(thread, self.question, confirmation);
            return Ok(AttemptResult::Settled(Outcome::Pending));
        };
        let Some(reply) = &stored.record.reply else {
            return Ok(AttemptResult::Settled(Outcome::Gap(Gap::Failed)));
        };

        let reading = self.interpreter.read(Speech::of(reply));
        if stored.record.accepted {
            return Ok(self.settle(thread, &stored, reading));
        }
        Ok(AttemptResult::Unusable(
            reading.err().unwrap_or(Gap::Unreadable),
        ))
    }

    /// Reads a record of the first release. That makes no call unless the user has asked for one.
    async fn revisit(
        &mut self,
        conversation: &mut Conversation,
        attempt: &Attempt,
        stored: &StoredRecord,
        reading: FirstReading,
    ) -> Result<AttemptResult> {
        let loose_choice = match reading {
            FirstReading::Understood(position) => {
                return Ok(self.settle(conversation, stored, Ok(position)));
            }
            FirstReading::Unusable(gap) if stored.record.accepted => {
                return Ok(self.settle(conversation, stored, Err(gap)));
            }
            FirstReading::Unusable(gap) => return Ok(AttemptResult::Unusable(gap)),
            FirstReading::Overlooked(position) => {
                self.overlooked.get_or_insert(position);
                return Ok(AttemptResult::Unusable(Gap::Unreadable));
            }
            FirstReading::Loose(position) => Some(position),
            FirstReading::Misread => None,
        };

        if let Some(outcome) = self
            .late_confirmation(conversation, attempt, stored)
            .await?
        {
            conversation.add_exchange(stored);
            return Ok(AttemptResult::Settled(outcome));
        }

        match loose_choice {
            Some(_) => self.client.ledger.borrow_mut().readings.loose += 1,
            None => self.client.ledger.borrow_mut().readings.misread += 1,
        }
        Ok(self.settle(conversation, stored, loose_choice.ok_or(Gap::Unreadable)))
    }

    /// What came of confirming the first release's reply in `stored`, if that was asked for and the
    /// call did not fail.
    async fn late_confirmation(
        &mut self,
        conversation: &Conversation,
        attempt: &Attempt,
        stored: &StoredRecord,
    ) -> Result<Option<Outcome<usize>>> {
        let text = stored.record.reply.as_ref().map_or("", |reply| &reply.text);
        let confirmation = attempt.confirmation(text, &self.interpreter.confirmation()?);
        if !self.client.confirms_loose_readings && !self.client.has_reply(&confirmation)? {
            return Ok(None);
        }

        // The later replies never saw this confirmation, so it stays out of their conversation.
        let mut thread = conversation.clone();
        thread.add_exchange(stored);
        match self.confirm(&mut thread, confirmation).await? {
            AttemptResult::Settled(Outcome::Gap(Gap::Failed)) => Ok(None),
            AttemptResult::Settled(outcome) => Ok(Some(outcome)),
            AttemptResult::Unusable(gap) => {
                self.client.ledger.borrow_mut().readings.not_confirmed += 1;
                Ok(Some(Outcome::Gap(gap)))
            }
        }
    }

    async fn fetch(
        &self,
        conversation: &Conversation,
        attempt: &Attempt,
    ) -> Result<Option<StoredRecord>> {
        let is_readable = |speech: Speech| self.interpreter.read(speech).is_ok();
        self.client
            .fetch(conversation, self.question, attempt, &is_readable)
            .await
    }

    /// Ends the question with a reply from which the conversation went on.
    fn settle(
        &self,
        conversation: &mut Conversation,
        stored: &StoredRecord,
        reading: Result<usize, Gap>,
    ) -> AttemptResult {
        AttemptResult::Settled(self.client.accept(conversation, stored, reading))
    }
}
