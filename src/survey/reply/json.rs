//! Replies in JSON.

use serde::Deserialize;
use serde_json::{Map, Value};
use serde_with::{As, Same};

/// An object's members in their order. Unlike a map, this shows a key that is given twice.
#[derive(Deserialize)]
#[serde(transparent)]
struct JsonMembers(#[serde(with = "As::<serde_with::Map<Same, Same>>")] Vec<(String, Value)>);

/// Returns the JSON object that is the whole of `text`, bare or in a code fence.
pub(crate) fn json_object(text: &str) -> Option<Map<String, Value>> {
    let bare = text
        .trim_matches('`')
        .trim_start_matches("json")
        .trim_start_matches("JSON");
    let JsonMembers(members) = serde_json::from_str(bare).ok()?;

    let mut object = Map::new();
    for (key, value) in members {
        // A doubled key would silently keep only its last value.
        if object.insert(key, value).is_some() {
            return None;
        }
    }
    Some(object)
}
