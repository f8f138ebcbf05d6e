//! Group commit: lines that arrive while the disk is busy share the next sync.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::JoinHandle;

use tokio::sync::oneshot;

use crate::{Error, Result};

type Waiting = (String, oneshot::Sender<Result<u64>>);

pub(super) struct Writer {
    lines: mpsc::Sender<Waiting>,
    thread: JoinHandle<bool>,
}

impl Writer {
    pub fn start(path: &Path) -> Result<Self> {
        let mut file = File::create_new(path).map_err(|e| Error::unwritable(path, e))?;
        // A full disk still has room for an empty file.
        if let Err(cause) = file
            .write_all(b"\n")
            .and_then(|()| file.set_len(0))
            .and_then(|()| file.rewind())
        {
            let _ = fs::remove_file(path);
            return Err(Error::unwritable(path, cause));
        }
        // The folder is synced so that the new name survives a power cut. Not every system can.
        let _ = path
            .parent()
            .map(|folder| File::open(folder).and_then(|folder| folder.sync_all()));
        let (lines, queue) = mpsc::channel();
        let path = path.to_owned();
        Ok(Self {
            lines,
            thread: std::thread::spawn(move || write_groups(file, &path, &queue)),
        })
    }

    /// Resolves to the line's offset once it is on disk.
    pub fn append(&self, line: String) -> impl Future<Output = Result<u64>> + use<> {
        let (done, written) = oneshot::channel();
        let _ = self.lines.send((line, done));
        async {
            written
                .await
                .unwrap_or_else(|_| Err(Error::failure("the journal's writer has stopped")))
        }
    }

    /// Waits for the last group, and says whether every write went well.
    pub fn finish(self) -> bool {
        drop(self.lines);
        self.thread.join().unwrap_or(false)
    }
}

fn write_groups(mut file: File, path: &Path, queue: &mpsc::Receiver<Waiting>) -> bool {
    let (mut offset, mut failure) = (0, None);
    while let Ok(first) = queue.recv() {
        let group: Vec<Waiting> = std::iter::once(first).chain(queue.try_iter()).collect();
        let text: String = group.iter().map(|(line, _)| line.as_str()).collect();
        if failure.is_none() {
            failure = file
                .write_all(text.as_bytes())
                .and_then(|()| file.sync_data())
                .err();
        }
        let error = failure.as_ref().map(|cause| match rescue(path, &text) {
            Some(spare) => Error::unwritable(path, cause).remedy(format!(
                "free some disk space. The replies that were in flight are in {0}: add them with \
                 `groundswell journal merge {1} {0}`, then run the same command again",
                spare.display(),
                path.parent().unwrap_or(path).display(),
            )),
            None => super::unwritable(Error::unwritable(path, cause)),
        });
        for (line, done) in group {
            let _ = done.send(error.clone().map_or(Ok(offset), Err));
            offset += line.len() as u64;
        }
    }
    if offset == 0 {
        let _ = fs::remove_file(path);
    }
    failure.is_none()
}

/// Keeps replies that were paid for in the temporary folder, which may be on another disk.
fn rescue(segment: &Path, text: &str) -> Option<PathBuf> {
    let path = std::env::temp_dir().join(format!(
        "groundswell-rescued-{}",
        segment.file_name()?.display()
    ));
    let mut options = File::options();
    // The folder is shared, and personas may be real people.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
        .create(true)
        .append(true)
        .open(&path)
        .ok()?
        .write_all(text.as_bytes())
        .ok()?;
    Some(path)
}
