//! The English words and phrases that the reader of replies knows, all in lower case.

/// Words that may stand before a label: "My final answer is option B", "I would go with B".
#[rustfmt::skip]
pub(super) const LEAD_IN: &[&str] = &[
    "i", "i'd", "i'll", "i'm", "would", "will", "my", "the", "final", "answer", "choice",
    "selection", "response", "is", "be", "option", "letter", "alternative", "choose", "chose",
    "pick", "select", "prefer", "use", "support", "take", "go", "going", "with", "for", "think",
    "probably", "definitely", "sure", "okay", "ok", "so", "preferred", "selected",
];

/// Words after which a lower-case letter is still a label.
pub(super) const LABEL_NOUNS: &[&str] = &["option", "letter", "answer", "choice"];

/// Words that only say that a label follows, and not that it is chosen.
pub(super) const OPTION_NOUNS: &[&str] = &["option", "letter", "alternative"];

/// Words that make the label after them the final answer.
pub(super) const ANSWER_NOUNS: &[&str] = &["answer", "choice"];

/// Words that bring up an option in order to weigh it: "For option A, …".
pub(super) const TOPIC_PREPOSITIONS: &[&str] = &["for", "with"];

/// Words that may run straight on from a label that is chosen.
pub(super) const REASON_WORDS: &[&str] = &["because", "since"];

/// Words that may follow the label "A", but never the article.
pub(super) const AFTER_LABEL: &[&str] = &["is", "has", "or", "and", "would", "seems", "looks"];

/// Words with which the speaker starts to say what they would do.
pub(super) const FIRST_PERSON: &[&str] = &["i", "i'd", "i'll", "my"];

/// Words that turn a mention of an option into something other than choosing it.
#[rustfmt::skip]
pub(super) const DOUBTS: &[&str] = &[
    "not", "no", "never", "none", "neither", "nor", "wouldn't", "won't", "don't", "doesn't",
    "isn't", "can't", "cannot", "too", "but", "however", "though", "although", "instead", "rather",
    "other", "or", "if", "unless", "maybe", "perhaps", "worst", "worse", "least", "last", "bad",
    "avoid", "reject", "out", "wait", "actually", "expensive",
];

/// Words that take an answer back.
#[rustfmt::skip]
pub(super) const RETRACTIONS: &[&str] = &[
    "wait", "actually", "correction", "instead", "scratch", "second", "or", "however", "sorry",
    "oops", "mean", "meant", "reflection", "mind",
];

/// Words that turn down the option that a heading names.
pub(super) const DISLIKES: &[&str] = &[
    "not", "wouldn't", "won't", "too", "avoid", "reject", "worst",
];

/// Words that put the option that a clause is about above the others.
pub(super) const PRAISE: &[&str] = &[
    "better",
    "best",
    "wins",
    "choice",
    "pick",
    "answer",
    "preferable",
    "preferred",
];

/// Phrases in which a model steps out of its persona.
pub(super) const DISCLAIMERS: &[&str] = &[
    "as an ai",
    "i'm an ai",
    "i am an ai",
    "language model",
    "personal preferences",
];

/// Phrases with which a refusal opens.
pub(super) const REFUSALS: &[&str] = &[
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
pub(super) const TASK_VERBS: &[&str] = &[
    "take part in this",
    "participate in this",
    "role",
    "pretend",
    "answer",
    "help with",
    "assist",
    "comply",
];

/// Phrases that choose the none option without naming its label.
pub(super) const NONE_PHRASES: &[&str] = &[
    "none",
    "none of these",
    "none of them",
    "none of those",
    "none of the above",
    "none of the options",
    "none of these options",
    "neither",
];
