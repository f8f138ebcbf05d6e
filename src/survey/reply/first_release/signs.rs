//! The signs of a plain misreading, in lower case.

/// Before a label, these make it a mere example.
#[rustfmt::skip]
pub(super) const EXAMPLES: &[&str] = &[
    "sample response", "sample answer", "example response", "example answer", "example of the format",
    "beispielantwort", "exemple de réponse", "respuesta de ejemplo", "exemplo de resposta", "示例回答",
    "回答例",
];

/// After the label in a reply that was cut off, these show that no choice was made yet.
#[rustfmt::skip]
pub(super) const STILL_WEIGHING: &[&str] = &[
    "let me compare", "let's compare", "let me look", "let's look", "let me check",
    "let me consider", "let's consider", "let me weigh", " hmm", " wait,", "vergleichen wir", "comparons",
    "comparemos", "vamos comparar", "再比较", "比べてみ",
];

/// Straight after a label, these turn its option down.
#[rustfmt::skip]
pub(super) const REJECTIONS: &[&str] = &[
    "❌", "✗", "✘", "👎", "🚫", "⛔", "🙅", "🤮",
    "overpriced", "way overpriced", "nope", "no thanks", "hard pass", "rejected", "ruled out",
    "i would not buy this", "i wouldn't buy this", "i would not use this", "i wouldn't use this",
    "i would never buy this", "i would never use this",
    "zu teuer", "viel zu teuer", "auf keinen fall", "niemals", "nein danke", "die nehme ich nicht",
    "das nehme ich nicht", "kommt nicht in frage", "scheidet aus",
    "trop cher", "trop chère", "beaucoup trop cher", "non merci", "jamais", "pas question", "hors de question",
    "demasiado caro", "demasiado cara", "ni hablar", "no, gracias", "descartado", "descartada", "caro demais", "cara demais",
    "nem pensar", "de jeito nenhum",
    "太贵", "不考虑", "排除", "高すぎる", "高すぎます", "却下", "論外",
];

/// A rejection must end its clause, or be followed by just one of these.
#[rustfmt::skip]
pub(super) const REJECTION_TAILS: &[&str] = &[
    "", "one", "for me", "for what it does", "for what it is", "for what it offers", "für mich",
    "pour moi", "de la vie", "para mí", "para mim", "了",
];

/// Before a label, these show that its option is not ticked.
pub(super) const EMPTY_BOXES: &[&str] = &["[ ]", "( )", "☐", "❌"];

/// As all that follows a label, these frown on its option.
pub(super) const FROWNS: &[&str] = &[":(", ":-("];

/// After a label, these take the choice back and name no other.
#[rustfmt::skip]
pub(super) const WITHDRAWALS: &[&str] = &[
    "i take that back", "nein, vergiss das", "non, oubliez", "no, olvídalo", "não, esquece", "我收回",
    "取り消します",
];

/// With these, a fault may be admitted and the option chosen all the same.
#[rustfmt::skip]
pub(super) const CONCESSIONS: &[&str] = &[
    " but ", " yet ", " still ", " though", " anyway", " aber ", " trotzdem", " dennoch", " mais ",
    " quand même", " pero ", " aun así", " mas ", " mesmo assim", "但", "不过", "けど", "ですが", "ますが",
    "でも",
];

/// With these, a sentence speaks of a second choice or of another case.
#[rustfmt::skip]
pub(super) const CONDITIONS: &[&str] = &[
    " if ", " unless ", " otherwise", " second choice", " wenn ", " falls ", " sonst", " ansonsten",
    " zweite", " wäre ", " si ", " s'il", " sinon", " deuxième", " second ", " segunda", " se ",
    " senão", " caso ", "如果", "要是", "否则", "其次", "なら", "たら", "れば", "次点",
];

/// As a clause of their own, these take back what came before.
#[rustfmt::skip]
pub(super) const INTERJECTIONS: &[&str] = &[
    "no", "wait", "actually", "correction", "on second thought", "nein", "moment", "korrektur",
    "non", "en fait", "finalement", "espera", "en realidad", "pensándolo bien", "não", "na verdade",
    "pensando bem", "不", "不对", "等等", "いや", "やっぱり", "訂正",
];

/// The label of the new choice follows these.
#[rustfmt::skip]
pub(super) const CHANGES_OF_MIND: &[&str] = &[
    "let me change my answer", "i change my answer", "i'll change my answer",
    "changing my answer", "i changed my mind", "make that", "doch lieber", "ich korrigiere",
    "plutôt", "je change pour", "no, mejor", "cambio a", "não, melhor", "mudo para", "改选", "改成",
    "还是选", "やっぱり",
];

/// After a change of mind, these show that the label is only compared or turned down.
pub(super) const COMPARISONS: &[&str] =
    &[" than ", " als ", " que ", " qu'", "より", "ない", "ません"];

/// In a JSON key, these give its value the last word.
pub(super) const LAST_WORD_KEYS: &[&str] = &["final", "actual", "revised", "correct"];
