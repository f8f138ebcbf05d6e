//! JSON for our own files, and the hashes that stamp results and guard lines against damage.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

const FINGERPRINT_DIGITS: usize = 32;
const CHECKSUM_DIGITS: usize = 16;
/// What stands before and after the digits of a line's checksum.
const CHECKSUM_OPENING: &str = ",\"sum\":\"";
const CHECKSUM_CLOSING: &str = "\"}";

const ALWAYS_SERIALISES: &str = "our types have text keys and cannot fail to serialise";

/// Writes a value of ours as JSON on one line, with no line break.
pub(crate) fn json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect(ALWAYS_SERIALISES)
}

/// Writes a value of ours as indented JSON that ends in a line break.
pub(crate) fn pretty_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect(ALWAYS_SERIALISES) + "\n"
}

/// Reads a result of ours, unless it is missing or unreadable, in which case it is made again.
pub(crate) fn saved_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    parse_json(&fs::read(path).ok()?)
}

/// Parses JSON of ours, unless it is damaged or has another shape.
pub(crate) fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    serde_json::from_slice(bytes).ok()
}

/// Returns a short hash of a value's JSON, which stamps a result with its inputs.
pub(crate) fn fingerprint(value: &(impl Serialize + ?Sized)) -> String {
    let mut hasher = BufWriter::new(blake3::Hasher::new());
    serde_json::to_writer(&mut hasher, value).expect(ALWAYS_SERIALISES);
    hasher.flush().expect("hashing cannot fail");
    short_hex(&hasher.get_ref().finalize())
}

/// Shortens a hash to the length of a fingerprint.
pub(crate) fn short_hex(hash: &blake3::Hash) -> String {
    hash.to_hex()[..FINGERPRINT_DIGITS].to_owned()
}

/// Writes a JSON object as a line whose last member, `sum`, is a checksum of all before it.
pub(crate) fn checksummed(object: &impl Serialize) -> String {
    append_checksum(json(object))
}

fn append_checksum(mut line: String) -> String {
    // The closing brace moves behind the checksum.
    line.pop();
    let checksum = blake3::hash(line.as_bytes()).to_hex();
    line + CHECKSUM_OPENING + &checksum[..CHECKSUM_DIGITS] + CHECKSUM_CLOSING + "\n"
}

/// Returns the checksum that [`checksummed`] has just put at the end of `line`.
pub(crate) fn checksum_in(line: &str) -> &str {
    let end = line.trim_ascii_end().len() - CHECKSUM_CLOSING.len();
    &line[end - CHECKSUM_DIGITS..end]
}

/// Returns the checksum of a line from [`checksummed`], if the line is intact.
pub(crate) fn verified(line: &[u8]) -> Option<&str> {
    let unclosed = line
        .trim_ascii_end()
        .strip_suffix(CHECKSUM_CLOSING.as_bytes())?;
    let (head, checksum) = unclosed.split_last_chunk::<CHECKSUM_DIGITS>()?;
    let body = head.strip_suffix(CHECKSUM_OPENING.as_bytes())?;
    let checksum = std::str::from_utf8(checksum).ok()?;

    let is_intact = blake3::hash(body).to_hex().starts_with(checksum);
    is_intact.then_some(checksum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_changed_byte_fails_the_checksum() {
        let line = checksummed(&serde_json::json!({"reply": "B"}));
        let intact = line.trim_end().as_bytes();
        assert_eq!(verified(intact), Some(checksum_in(&line)));

        for index in 0..intact.len() {
            let mut damaged = intact.to_vec();
            damaged[index] ^= 1;
            assert!(verified(&damaged).is_none(), "byte {index}");
        }
    }
}
