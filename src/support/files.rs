//! Reading text in any common encoding, writing files atomically, and hashing inputs.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::{Error, Result};

/// The most that a study, mock, price or template file may hold.
const MAX_SETTINGS_BYTES: u64 = 1 << 20;
pub(crate) const MAX_NAME_LENGTH: usize = 100;

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, and anything else as Windows-1252.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let encoding = utf16_without_mark(bytes).unwrap_or(match std::str::from_utf8(bytes) {
        Ok(_) => encoding_rs::UTF_8,
        Err(_) => encoding_rs::WINDOWS_1252,
    });
    // `decode` lets a byte-order mark overrule the guess.
    composed(&encoding.decode(bytes).0)
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

/// Text in Unicode's composed form. Some systems save `ë` as two characters, which must match the one.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        text.into()
    } else {
        icu_normalizer::ComposingNormalizerBorrowed::new_nfc().normalize(text)
    }
}

fn utf16_without_mark(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    match bytes {
        [1..=255, 0, 1..=255, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0, 1..=255, 0, 1..=255, ..] => Some(encoding_rs::UTF_16BE),
        _ => None,
    }
}

/// Reads all of `source`, which came from `path`, unless it is longer than `limit`.
pub(crate) fn read_limited(source: impl Read, path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|e| Error::unreadable(path, e))?;
    if bytes.len() as u64 > limit {
        return Err(
            Error::input(format!("this file is past the limit of {} MB", limit >> 20))
                .in_file(path)
                .remedy("check that it is the file you meant"),
        );
    }
    Ok(bytes)
}

/// Opens a file, and unzips it if it is gzipped.
pub(crate) fn open(path: &Path) -> Result<Box<dyn Read>> {
    let unreadable = |e| Error::unreadable(path, e);
    let mut file = File::open(path).map_err(unreadable)?;
    let mut magic = Vec::new();
    (&mut file)
        .take(2)
        .read_to_end(&mut magic)
        .map_err(unreadable)?;
    let zipped = magic == [0x1f, 0x8b];
    let whole = io::Cursor::new(magic).chain(file);
    Ok(if zipped {
        Box::new(flate2::read::MultiGzDecoder::new(whole))
    } else {
        Box::new(whole)
    })
}

/// Reads a small text file of settings.
pub(crate) fn read_settings(path: &Path) -> Result<String> {
    Ok(decode(&read_limited(
        open(path)?,
        path,
        MAX_SETTINGS_BYTES,
    )?))
}

/// A file that appears under its name only once it is whole.
pub(crate) struct AtomicFile {
    path: PathBuf,
    draft: PathBuf,
    writer: BufWriter<File>,
}

impl AtomicFile {
    pub fn create(path: &Path) -> Result<Self> {
        create_folder(path.parent().unwrap_or(Path::new("")))?;
        let mut draft = path.as_os_str().to_owned();
        draft.push(".part");
        let file = File::create(&draft).map_err(|e| Error::unwritable(path, e))?;
        let writer = BufWriter::with_capacity(1 << 16, file);
        Ok(Self {
            path: path.to_owned(),
            draft: draft.into(),
            writer,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer
            .write_all(bytes)
            .map_err(|e| Error::unwritable(&self.path, e))
    }

    pub fn finish(mut self) -> Result<()> {
        (self.writer.flush())
            .and_then(|()| self.writer.get_ref().sync_data())
            .and_then(|()| fs::rename(&self.draft, &self.path))
            .map_err(|e| Error::unwritable(&self.path, e))
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        // After `finish` there is no draft left to remove.
        let _ = fs::remove_file(&self.draft);
    }
}

/// Locks `path` against other processes. A folder that cannot be written needs no lock.
pub(crate) fn lock(path: &Path, shared: bool) -> Result<Option<File>> {
    let Ok(file) = File::options()
        .create(true)
        .append(true)
        .read(true)
        .open(path)
        .or_else(|_| File::open(path))
    else {
        return Ok(None);
    };
    match if shared {
        file.try_lock_shared()
    } else {
        file.try_lock()
    } {
        Ok(()) => Ok(Some(file)),
        Err(fs::TryLockError::WouldBlock) => Err(Error::failure(
            "another Groundswell process is using this folder",
        )
        .in_file(path.parent().unwrap_or(path))
        .remedy("wait for it to finish")),
        Err(fs::TryLockError::Error(error)) => {
            tracing::warn!(
                "{}: cannot lock ({error}); make sure that no other run uses this folder",
                path.display()
            );
            Ok(None)
        }
    }
}

/// Whether `name` is safe as the name of a file or folder on any system.
pub(crate) fn is_sound_name(name: &str) -> bool {
    let is_allowed = |c: char| !c.is_control() && !['/', '\\', ':'].contains(&c);
    (1..=MAX_NAME_LENGTH).contains(&name.len())
        && name.chars().all(is_allowed)
        && !name.starts_with(['.', ' '])
        && !name.ends_with(['.', ' '])
}

pub(crate) fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|e| Error::unwritable(path, e))
}

/// Removes a result, file or folder, that no longer follows from the study.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = if path.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    match removed {
        Err(e) if e.kind() != io::ErrorKind::NotFound => Err(Error::unwritable(path, e)),
        _ => Ok(()),
    }
}

pub(crate) fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write(bytes.as_ref())?;
    file.finish()
}

pub(crate) fn pretty_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value)
        .expect("our types have text keys and cannot fail to serialise")
        + "\n"
}

/// A result of ours, unless it is missing or cannot be read, in which case it is made again.
pub(crate) fn saved_json<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// One line of JSON for a value of ours.
pub(crate) fn json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("our types have text keys and cannot fail to serialise")
}

/// A short hash of a value's JSON, which stamps a result with its inputs.
pub(crate) fn fingerprint(value: &(impl Serialize + ?Sized)) -> String {
    let mut hasher = BufWriter::new(blake3::Hasher::new());
    serde_json::to_writer(&mut hasher, value).expect("hashing cannot fail");
    hasher.flush().expect("hashing cannot fail");
    short_hex(&hasher.get_ref().finalize())
}

/// Shortens a hash to the length of a fingerprint.
pub(crate) fn short_hex(hash: &blake3::Hash) -> String {
    hash.to_hex()[..32].to_owned()
}

const CHECKSUM_KEY: &str = ",\"sum\":\"";
const CHECKSUM_DIGITS: usize = 16;

/// A JSON object as one line whose last member, `sum`, is a checksum of all that stands before it.
pub(crate) fn checksummed(object: &impl Serialize) -> String {
    let mut line = json(object);
    line.pop();
    let sum = blake3::hash(line.as_bytes()).to_hex();
    line + CHECKSUM_KEY + &sum[..CHECKSUM_DIGITS] + "\"}\n"
}

/// The checksum of a line from [`checksummed`], if the line is intact.
pub(crate) fn verified(line: &[u8]) -> Option<&str> {
    let rest = line.trim_ascii_end().strip_suffix(b"\"}")?;
    let (rest, sum) = rest.split_at_checked(rest.len().checked_sub(CHECKSUM_DIGITS)?)?;
    let body = rest.strip_suffix(CHECKSUM_KEY.as_bytes())?;
    let sum = std::str::from_utf8(sum).ok()?;
    blake3::hash(body).to_hex().starts_with(sum).then_some(sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_encodings_give_the_same_text() {
        let text = "Zoë,€5\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode(b"Zo\xeb,\x805\r\n"), text);
        assert_eq!(decode(format!("\u{feff}{text}").as_bytes()), text);
        assert_eq!(decode(&utf16), text);
        assert_eq!(decode(&[&[0xff, 0xfe], &utf16[..]].concat()), text);
    }

    #[test]
    fn any_changed_byte_fails_the_checksum() {
        let line = checksummed(&serde_json::json!({"reply": "B"}))
            .trim_end()
            .as_bytes()
            .to_vec();
        assert!(verified(&line).is_some());
        for place in 0..line.len() {
            let mut damaged = line.clone();
            damaged[place] ^= 1;
            assert!(verified(&damaged).is_none(), "byte {place}");
        }
    }

    #[test]
    fn an_unfinished_write_leaves_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("result.csv");
        write(&path, "old").unwrap();
        AtomicFile::create(&path).unwrap().write(b"new").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
