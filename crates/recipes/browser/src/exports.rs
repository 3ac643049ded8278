//! The module's exports. The page fills a buffer, calls a function, and reads the buffer back.
#![expect(unsafe_code, reason = "an export needs a fixed name")]

use std::cell::RefCell;

use docket_names::{Foods, Lexicon, Vocabulary};
use serde::Deserialize;

use crate::{Names, Session, pack};

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static SESSION: RefCell<Option<Session<'static>>> = const { RefCell::new(None) };
}

#[derive(Deserialize)]
struct Start {
    vocabulary: Vec<String>,
    lexicons: Vec<Lexicon>,
}

/// Resizes the buffer, and says where it is.
#[unsafe(no_mangle)]
pub extern "C" fn buffer(size: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(size, 0);
        buffer.as_mut_ptr()
    })
}

fn session(json: &[u8]) -> Option<Session<'static>> {
    let Start { vocabulary, lexicons } = serde_json::from_slice(json).ok()?;
    // An instance starts once, and needs these until it ends.
    let vocabulary = Box::leak(Box::new(Vocabulary::new(vocabulary, "the catalog").ok()?));
    let foods = Box::leak(Box::new(Foods::new(lexicons)));
    Some(Session { names: Names::new(vocabulary, foods)?, index: None, terms: Vec::new() })
}

/// Takes the buffer as the catalog's names. This and each `load_` function return whether they could.
#[unsafe(no_mangle)]
pub extern "C" fn start() -> bool {
    SESSION.set(session(&BUFFER.take()));
    SESSION.with_borrow(Option::is_some)
}

fn load(take: impl FnOnce(&mut Session, Vec<u8>) -> Option<()>) -> bool {
    SESSION.with_borrow_mut(|session| take(session.as_mut()?, BUFFER.take())).is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn load_pack() -> bool {
    load(|session, bytes| pack::read(&bytes).map(|index| session.index = Some(index)))
}

#[unsafe(no_mangle)]
pub extern "C" fn load_unmatched() -> bool {
    load(|session, bytes| {
        let index = session.index.as_mut()?;
        (bytes.len() == index.sets.len()).then(|| index.unmatched = bytes.into())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn load_foods() -> bool {
    load(|session, bytes| pack::words(&mut &bytes[..], bytes.len() / 4).map(|words| session.terms = words))
}

/// Swaps the call in the buffer for its result, or for `null`, and returns the new size.
#[unsafe(no_mangle)]
pub extern "C" fn call() -> usize {
    let call = serde_json::from_slice(&BUFFER.take()).ok();
    let result = SESSION.with_borrow(|session| session.as_ref()?.call(call?));
    BUFFER.set(result.unwrap_or_else(|| b"null".into()));
    BUFFER.with_borrow(Vec::len)
}
