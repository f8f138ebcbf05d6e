//! Asking language models: backends, the journal and the client. It knows nothing of what is asked.

pub(crate) mod backend;
pub(crate) mod client;
pub(crate) mod journal;
