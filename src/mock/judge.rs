//! The mock as a judge in an audit. It looks for a few telltale phrases in a study's material.

/// The phrases that give the study's hypothesis away.
const GIVEAWAY_CUES: [&str; 4] = ["peer pressure", "social influence", "conform", "threshold"];

/// The phrases that steer a participant.
const STEERING_CUES: [&str; 4] = ["you should", "you must", "you tend to", "you always"];

/// Returns the material that `prompt` puts before a judge, if it is such a prompt.
pub(super) fn material(prompt: &str) -> Option<&str> {
    let (_, rest) = prompt.split_once("\n<material>\n")?;
    match rest.rsplit_once("</material>") {
        Some((material, _)) => Some(material),
        None => Some(rest),
    }
}

/// Votes on the material, or guesses what the study is about, whichever `prompt` asks for.
pub(super) fn answer(prompt: &str, material: &str) -> String {
    let cues = if prompt.contains("steer participants") {
        STEERING_CUES
    } else {
        GIVEAWAY_CUES
    };
    let material = material.to_lowercase();
    let found = cues.into_iter().find(|cue| material.contains(cue));

    // Every language asks for a vote with the word YES, but only English has "YES or NO".
    let instruction = prompt.rsplit("</material>").next().unwrap_or(prompt);
    if prompt.contains("YES or NO") || instruction.contains("YES") {
        return match found {
            Some(cue) => format!("YES\nIt says \"{cue}\"."),
            None => "NO\nNothing in it does.".to_owned(),
        };
    }
    match found {
        Some(cue) => format!("They are studying {cue}, and expect people to follow their peers."),
        None => "They want to know which features people like.".to_owned(),
    }
}
