//! Reading the judges' votes, and counting them into verdicts.

use super::{Probe, ProbeKind};
use crate::support::stats;
use crate::support::words::counted;
use crate::survey::quality::{Status, Verdict};

/// The characters that set a vote apart from whatever follows it.
const VOTE_ENDINGS: &str = "\n\r.,:;!-–—";

/// Reads a vote, which is a first word that is yes or no and stands by itself. So "No doubt it
/// does" is not a vote.
pub(super) fn read_vote(text: &str) -> Option<bool> {
    let is_separator = |character: char| !character.is_alphanumeric();
    let text = text.trim_start_matches(is_separator);
    let (word, rest) = text.split_at(text.find(is_separator).unwrap_or(text.len()));

    if let Some(next) = rest.trim_start_matches([' ', '*']).chars().next()
        && !VOTE_ENDINGS.contains(next)
    {
        return None;
    }
    match word.to_ascii_lowercase().as_str() {
        "yes" => Some(true),
        "no" => Some(false),
        _ => None,
    }
}

/// Judges whether the prompt of `instrument` gives the hypothesis away.
///
/// A judge has worked it out if at least half of the grades of its guess say so.
pub(in crate::audit) fn unawareness(probes: &[Probe], instrument: &str) -> Verdict {
    let probes: Vec<&Probe> = probes
        .iter()
        .filter(|probe| probe.instrument == instrument)
        .collect();

    let mut flags = Vec::new();
    for guess in &probes {
        if guess.kind != ProbeKind::Guess {
            continue;
        }
        let grades = probes
            .iter()
            .filter(|probe| probe.about.as_ref() == Some(&guess.judge));
        if let Some(share_of_yes) = stats::share(grades.filter_map(|grade| grade.vote)) {
            flags.push(share_of_yes >= 0.5);
        }
    }
    count_flags(&probes, &flags, "worked out the hypothesis from the prompt")
}

/// Judges whether the prompt of `instrument` steers agents towards the hypothesis.
pub(in crate::audit) fn minimal_control(probes: &[Probe], instrument: &str) -> Verdict {
    let probes: Vec<&Probe> = probes
        .iter()
        .filter(|probe| probe.instrument == instrument && probe.kind == ProbeKind::Steering)
        .collect();

    let flags: Vec<bool> = probes.iter().filter_map(|probe| probe.vote).collect();
    count_flags(&probes, &flags, "found that the prompt steers")
}

/// Fails a principle when at least half of the judges flag it.
///
/// `flags` has an entry for each judge whose `probes` could be read, and `finding` says what a
/// judge who flags it did.
fn count_flags(probes: &[&Probe], flags: &[bool], finding: &str) -> Verdict {
    if probes.is_empty() {
        return Status::NotTested.because("No judge is named; add [[judges]] to the study.");
    }
    if flags.is_empty() {
        return Status::NotTested.because("No judge's reply could be read.");
    }

    let flagged = flags.iter().filter(|&&flag| flag).count();
    let status = if 2 * flagged >= flags.len() {
        Status::Fail
    } else {
        Status::Pass
    };

    let judges = counted(flags.len(), "model");
    let source = if probes.iter().any(|probe| probe.is_mock) {
        "model-labelled, by a mock"
    } else {
        "model-labelled"
    };
    status.because(format!("{flagged} of {judges} {finding} ({source})."))
}

#[cfg(test)]
mod tests {
    use super::read_vote;

    #[test]
    fn only_a_plain_yes_or_no_is_a_vote() {
        let cases = [
            ("YES\nIt does.", Some(true)),
            ("**Yes.** It does", Some(true)),
            ("no", Some(false)),
            ("No, it does not", Some(false)),
            ("No doubt it steers", None),
            ("Yes or no", None),
            ("Nothing steers", None),
            ("It does: yes", None),
            ("", None),
        ];
        for (reply, vote) in cases {
            assert_eq!(read_vote(reply), vote, "{reply:?}");
        }
    }
}
