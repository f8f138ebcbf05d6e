//! Any other server that speaks chat completions, such as vLLM or llama.cpp.

use super::Vendor;

pub(super) static VENDOR: Vendor = Vendor {
    prefix: "openai-compatible",
    needs_key: false,
    // The server may be a router, or a proxy in front of one.
    throttles_with_402: true,
    is_hosted: false,
    ..Vendor::DEFAULT
};
