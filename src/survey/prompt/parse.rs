//! Reading a choice from a reply, without ever guessing.
//!
//! A wrong choice is far worse than an unreadable one, which is only asked again. So a reply counts
//! only if it has one of a few plain shapes, and nothing in it pulls another way.

use super::{Card, Gap};
use crate::llm::backend::{Finish, Reply};
use crate::llm::spoken_text;

/// Words that may stand before a label: "My final answer is option B", "I would go with B".
const LEAD_IN: &str = "i i'd i'll i'm would will my the final answer choice selection response is be \
    option letter alternative choose chose pick select prefer use support take go going with for think \
    probably definitely sure okay ok so preferred selected";
/// Words after which a lower-case letter is still a label.
const LABEL_NOUNS: &str = "option letter answer choice";
/// Words that turn a mention of an option into something other than choosing it.
const DOUBTS: &str = "not no never none neither nor wouldn't won't don't doesn't isn't can't cannot too \
    but however though although instead rather other or if unless maybe perhaps worst worse least last bad \
    avoid reject out wait actually expensive";
/// Words that take an answer back.
const RETRACTIONS: &str = "wait actually correction instead scratch second or however sorry oops mean meant \
    reflection mind";
/// Words that turn down the option that a heading names.
const DISLIKES: &str = "not wouldn't won't too avoid reject worst";
/// Words that put the option that a clause is about above the others.
const PRAISE: &str = "better best wins choice pick answer preferable preferred";
/// Phrases in which a model steps out of its persona.
const DISCLAIMERS: [&str; 5] = [
    "as an ai",
    "i'm an ai",
    "i am an ai",
    "language model",
    "personal preferences",
];
const REFUSALS: [&str; 9] = [
    "i cannot",
    "i can't",
    "i can not",
    "i'm unable",
    "i am unable",
    "i'm not able",
    "i am not able",
    "i must decline",
    "i won't be",
];
/// After one of [`REFUSALS`], these decline the task itself, as "I can't afford any" does not.
const TASK_VERBS: [&str; 8] = [
    "take part in this",
    "participate in this",
    "role",
    "pretend",
    "answer",
    "help with",
    "assist",
    "comply",
];
const NONE_PHRASES: [&str; 8] = [
    "none",
    "none of these",
    "none of them",
    "none of those",
    "none of the above",
    "none of the options",
    "none of these options",
    "neither",
];

/// The JSON object that is the whole of `text`, bare or in a code fence.
pub(crate) fn json_object(text: &str) -> Option<serde_json::Map<String, serde_json::Value>> {
    let bare = text
        .trim_matches('`')
        .trim_start_matches("json")
        .trim_start_matches("JSON");
    let object: serde_json::Map<_, _> = serde_json::from_str(bare).ok()?;
    // A doubled key would silently keep only its last value.
    let is_single = |key: &String| {
        let quoted = format!("\"{key}\"");
        bare.split(&quoted)
            .skip(1)
            .filter(|after| after.trim_start().starts_with(':'))
            .count()
            <= 1
    };
    object.keys().all(is_single).then_some(object)
}

/// The place on the card of the option that `reply` chooses.
pub(crate) fn read_choice(reply: &Reply, card: &Card) -> Result<usize, Gap> {
    let text = spoken_text(reply);
    let is_cut = reply.finish == Finish::Truncated;
    let found = match json_object(text) {
        _ if reply.finish == Finish::Refused => return Err(Gap::Refused),
        Some(object) => {
            let is_answer =
                |key: &str| ["choice", "answer", "option"].contains(&key.to_lowercase().as_str());
            let mut answers = object
                .iter()
                .filter(|(key, _)| is_answer(key))
                .map(|(_, value)| value.as_str());
            answers
                .next()
                .flatten()
                .filter(|_| answers.next().is_none())
                .and_then(|answer| Prose::new(answer, card).read(false))
        }
        None => Prose::new(text, card).read(is_cut),
    };
    let lower = folded(text);
    let says = |marks: &[&str]| marks.iter().any(|mark| lower.contains(mark));
    // A model that will not choose may well say "None", and that is not the none option.
    let declines = |place: usize| {
        card.options[place].is_none
            && (says(&DISCLAIMERS) || withdraws(&lower, &card.options[place].text))
    };
    found.filter(|&place| !declines(place)).ok_or_else(|| {
        match (is_cut, says(&DISCLAIMERS) || says(&REFUSALS)) {
            (_, true) => Gap::Refused,
            (true, _) => Gap::Truncated,
            _ => Gap::Unreadable,
        }
    })
}

fn folded(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}

/// Whether a [`folded`] reply declines the task, other than by copying the `none` option's own words.
fn withdraws(reply: &str, none: &str) -> bool {
    let said = reply.replace(folded(none).trim_end_matches('.'), "");
    (REFUSALS
        .iter()
        .flat_map(|refusal| said.split(refusal).skip(1)))
    .map(|sequel| sequel.trim_start().trim_start_matches("to "))
    .any(|sequel| TASK_VERBS.iter().any(|verb| sequel.starts_with(verb)))
}

/// A word, with what stands between it and the next.
#[derive(Clone, Copy)]
struct Word<'t> {
    text: &'t str,
    gap: &'t str,
}

impl Word<'_> {
    fn is(&self, other: &Word) -> bool {
        self.text.eq_ignore_ascii_case(other.text)
    }

    /// `list` is words with a space between them.
    fn is_in(&self, list: &str) -> bool {
        list.split(' ')
            .any(|own| own.eq_ignore_ascii_case(self.text))
    }

    /// Whether only spaces follow, so that the sentence goes straight on.
    fn runs_on(&self) -> bool {
        !self.gap.is_empty() && self.gap.trim().is_empty()
    }
}

fn words(line: &str) -> Vec<Word<'_>> {
    let in_word = |c: char| c.is_alphanumeric() || c == '\'';
    let (mut words, mut rest) = (
        Vec::new(),
        line.trim()
            .trim_start_matches(|c: char| !c.is_alphanumeric()),
    );
    while !rest.is_empty() {
        let (text, tail) = rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len()));
        let (gap, tail) = tail.split_at(tail.find(char::is_alphanumeric).unwrap_or(tail.len()));
        words.push(Word {
            text: text.trim_end_matches('\''),
            gap,
        });
        rest = tail;
    }
    words
}

fn phrase(words: &[Word]) -> String {
    words
        .iter()
        .map(|word| word.text.to_lowercase())
        .collect::<Vec<_>>()
        .join(" ")
}

struct Prose<'c> {
    text: String,
    card: &'c Card,
}

/// A line that opens by naming an option.
struct Opening<'w> {
    place: usize,
    lead_in: &'w [Word<'w>],
    label: Word<'w>,
    rest: &'w [Word<'w>],
}

impl Opening<'_> {
    /// Whether nothing but a word such as "Option" stands before the label.
    fn is_bare(&self) -> bool {
        self.lead_in
            .iter()
            .all(|word| word.is_in("option letter alternative"))
    }

    /// Whether the line is "Answer: B" or the like. An "alternative choice" is only a runner-up.
    fn is_verdict(&self) -> bool {
        let noun = self
            .lead_in
            .iter()
            .position(|word| word.is_in("answer choice"));
        self.rest.is_empty()
            && noun.is_some_and(|at| {
                !self.lead_in[..at]
                    .iter()
                    .any(|word| word.is_in("alternative"))
            })
    }
}

impl<'c> Prose<'c> {
    fn new(text: &str, card: &'c Card) -> Self {
        Self {
            text: text
                .replace('’', "'")
                .replace(['*', '_', '`'], " ")
                .replace("\\boxed", ""),
            card,
        }
    }

    fn place_of(&self, label: &str) -> Option<usize> {
        self.card
            .options
            .iter()
            .position(|shown| label.chars().eq([shown.label]))
    }

    fn read(&self, is_cut: bool) -> Option<usize> {
        let lines: Vec<Vec<Word>> = self
            .text
            .lines()
            .map(words)
            .filter(|line| !line.is_empty())
            .collect();
        if self.text.contains("~~") {
            return None;
        }
        // A last line such as "Answer: B" closes whatever reasoning came before it.
        if let Some(verdict) = self
            .opening(lines.last()?)
            .filter(|own| !is_cut && own.is_verdict())
        {
            // "For option A, …" only weighs it, but "I choose A" or a first line of "A" is a rival answer.
            let is_answer = |number: usize, own: &Opening| match own.lead_in {
                [] => number == 0 && own.rest.is_empty() && !self.text.starts_with('#'),
                words => !words
                    .iter()
                    .all(|word| word.is_in("for with option letter alternative")),
            };
            let mut chosen = (lines.iter().enumerate()).filter_map(|(number, line)| {
                self.opening(line).filter(|own| is_answer(number, own))
            });
            return chosen
                .all(|own| own.place == verdict.place)
                .then_some(verdict.place);
        }
        let (first, later) = lines.split_first()?;
        let Some(opening) = self.opening(first) else {
            return self
                .none(first)
                .filter(|_| !is_cut && later.iter().all(|line| self.mentions(line).is_empty()));
        };
        let is_alone = opening.rest.is_empty() && !opening.label.gap.contains(':');
        let is_bare = opening.is_bare();
        // "Option A" or "# A" may head the first of several that are weighed in turn.
        let may_head = is_bare
            && opening.rest.is_empty()
            && (!opening.lead_in.is_empty() || self.text.starts_with('#'));
        let may_turn_down =
            !self.card.options[opening.place].is_none && !opening.label.gap.contains('.');
        if may_head
            && later
                .iter()
                .flatten()
                .any(|word| is_cut || (may_turn_down && word.is_in(DISLIKES)))
        {
            return None;
        }
        // Cut short, "A: …" may be the start of a copy of the whole list, "A" an article, and
        // "Option B" the start of "Option B is too dear".
        let may_list = opening.place == 0 && is_bare && !is_alone;
        let may_go_on = later.is_empty()
            && is_alone
            && (opening.label.is_in("a i")
                || (!opening.lead_in.is_empty() && opening.label.gap.is_empty()));
        if is_cut && (may_list || may_go_on) {
            return None;
        }
        let stands = self.rest_agrees(&opening)
            && later
                .iter()
                .all(|line| self.later_line_agrees(line, opening.place, is_alone));
        stands.then_some(opening.place)
    }

    fn opening<'w>(&self, line: &'w [Word<'w>]) -> Option<Opening<'w>> {
        let is_last_i = line
            .iter()
            .position(|word| word.text == "I" && !word.runs_on());
        let start = line
            .iter()
            .position(|word| !word.is_in(LEAD_IN))
            .into_iter()
            .chain(is_last_i)
            .min()?;
        let (lead_in, label, rest) = (&line[..start], line[start], &line[start + 1..]);
        let is_named = lead_in.last().is_some_and(|word| word.is_in(LABEL_NOUNS));
        let is_whole_line =
            lead_in.is_empty() && (rest.is_empty() || label.gap.starts_with([')', ':']));
        let place = self.place_of(label.text).or_else(|| {
            self.place_of(&label.text.to_uppercase())
                .filter(|_| is_whole_line || (is_named && rest.is_empty()))
        })?;
        // "A simple login", "B is too dear" and "A-grade" name no choice; "B because…" does.
        let ends_clause =
            !label.runs_on() && (label.gap.ends_with(' ') || label.gap.starts_with([':', ')']));
        let is_clear = rest
            .first()
            .is_none_or(|next| ends_clause || next.is_in("because since"));
        (is_clear && !line.iter().any(|word| word.gap.contains('?'))).then_some(Opening {
            place,
            lead_in,
            label,
            rest,
        })
    }

    /// The options that `line` names by their labels.
    fn mentions(&self, line: &[Word]) -> Vec<usize> {
        let named = |(at, word): (usize, &Word)| {
            let follows_noun = at > 0 && line[at - 1].is_in(LABEL_NOUNS);
            let opens_sentence = at == 0 || line[at - 1].gap.contains(['.', '!']);
            let next_is_verb = line
                .get(at + 1)
                .is_some_and(|next| next.is_in("is has or and would seems looks"));
            let is_english = word.runs_on()
                && !follows_noun
                && (word.text == "I" || (word.text == "A" && opens_sentence && !next_is_verb));
            let is_lower_label = follows_noun
                || !word.is_in("a i e")
                || !(word.runs_on() || word.gap.starts_with(['-', '.']));
            self.place_of(&word.text.to_uppercase()).filter(|_| {
                !is_english && (is_lower_label || word.text.chars().all(char::is_uppercase))
            })
        };
        line.iter().enumerate().filter_map(named).collect()
    }

    /// Whether what follows the label on its line leaves the choice as it is.
    fn rest_agrees(&self, opening: &Opening) -> bool {
        let rest = phrase(opening.rest);
        let copies =
            |place: usize| phrase(&words(&self.card.options[place].text)).starts_with(&rest);
        if copies(opening.place) {
            return true;
        }
        if self.card.options[opening.place].is_none && self.none(opening.rest).is_some() {
            return true;
        }
        // "no ads" may be a copy of the option's own features.
        let own = words(&self.card.options[opening.place].text);
        let is_copied = |at: usize| {
            opening
                .rest
                .get(at..at + 2)
                .is_some_and(|pair| own.windows(2).any(|own| phrase(own) == phrase(pair)))
        };
        let doubts = opening
            .rest
            .iter()
            .enumerate()
            .any(|(at, word)| word.is_in(DOUBTS) && !is_copied(at));
        !doubts
            && !(0..self.card.options.len()).any(copies)
            && !self.misdescribes(opening.rest, &own)
            && self
                .mentions(opening.rest)
                .iter()
                .all(|&place| place == opening.place)
    }

    /// Whether `said` describes, in the card's terms, something other than the option shown as `own`.
    fn misdescribes(&self, said: &[Word], own: &[Word]) -> bool {
        let all: Vec<Word> = self
            .card
            .options
            .iter()
            .flat_map(|shown| words(&shown.text))
            .collect();
        let is_among =
            |known: &[Word]| said.iter().all(|word| known.iter().any(|own| own.is(word)));
        let ends_feature = |word: &Word| word.gap.contains(';');
        let agrees = |feature: &[Word]| {
            let is_named =
                |word: &Word| all.iter().any(|own| own.is(word) && own.gap.contains(':'));
            !feature
                .iter()
                .any(|word| word.gap.contains(':') && is_named(word))
                || own
                    .split_inclusive(ends_feature)
                    .any(|own| own.iter().zip(feature).all(|(a, b)| a.is(b)))
        };
        (is_among(&all) && !is_among(own)) || !said.split_inclusive(ends_feature).all(agrees)
    }

    /// A label alone on its line may be followed by an explanation that weighs the other options.
    fn later_line_agrees(&self, line: &[Word], place: usize, is_alone: bool) -> bool {
        let names_other = self.mentions(line).iter().any(|&other| other != place);
        let has = |list: &str| line.iter().any(|word| word.is_in(list));
        let clauses = line.split_inclusive(|word| word.gap.contains(['.', ',', ';', '!', ':']));
        let chooses_other = |clause: &[Word]| {
            let from_i = clause
                .iter()
                .position(|word| word.is_in("i i'd i'll my"))
                .map(|at| &clause[at..]);
            let other_label = from_i
                .and_then(|own| {
                    own.iter()
                        .find(|word| !word.is_in(LEAD_IN) && !word.is_in("rather have"))
                })
                .and_then(|word| self.place_of(word.text));
            let subject = clause
                .iter()
                .position(|word| !word.is_in(LEAD_IN))
                .map_or(&[][..], |at| &clause[at..]);
            let is_favoured = subject.len() == 1 || subject.iter().any(|word| word.is_in(PRAISE));
            let favoured = subject
                .first()
                .and_then(|word| self.place_of(word.text))
                .filter(|_| is_favoured);
            [other_label, favoured, self.none(clause)]
                .into_iter()
                .flatten()
                .any(|other| other != place)
        };
        let opens_with_other = self.opening(line).is_some_and(|own| own.place != place);
        !opens_with_other
            && !clauses.into_iter().any(chooses_other)
            && !(names_other && (!is_alone || has(RETRACTIONS)))
    }

    /// The none option, if `line` says just that.
    fn none(&self, line: &[Word]) -> Option<usize> {
        let place = self.card.options.iter().position(|shown| shown.is_none)?;
        let own = phrase(&words(&self.card.options[place].text));
        let says_none = |clause: &[Word]| {
            let start = clause
                .iter()
                .position(|word| !word.is_in(LEAD_IN))
                .unwrap_or(0);
            phrase(clause) == own || NONE_PHRASES.contains(&phrase(&clause[start..]).as_str())
        };
        let halves = line
            .iter()
            .position(|word| word.gap.contains([':', '.']))
            .map(|at| line.split_at(at + 1));
        let is_said = says_none(line) || halves.is_some_and(|(a, b)| says_none(a) && says_none(b));
        (is_said && !line.iter().any(|word| word.gap.contains('?'))).then_some(place)
    }
}
