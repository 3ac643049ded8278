//! The module's exports. The worker fills a buffer, calls a function, and reads the buffer back.
#![expect(unsafe_code, reason = "an export needs a fixed name")]

use std::cell::RefCell;

use docket_search::Index;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static INDEX: RefCell<Option<Index<'static>>> = const { RefCell::new(None) };
}

/// Resizes the buffer, and says where it is.
#[unsafe(no_mangle)]
pub extern "C" fn buffer(size: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(size, 0);
        buffer.as_mut_ptr()
    })
}

/// Takes the buffer as a pack. Returns how many records it holds, or zero if it is not one.
#[unsafe(no_mangle)]
pub extern "C" fn load() -> usize {
    INDEX.set(crate::pack::read(&BUFFER.take()));
    INDEX.with_borrow(|index| index.as_ref().map_or(0, |index| index.sets.len()))
}

/// Swaps the request in the buffer for its answer, or for `null`, and returns the new size.
#[unsafe(no_mangle)]
pub extern "C" fn search() -> usize {
    let request = serde_json::from_slice(&BUFFER.take()).ok();
    let answer = INDEX.with_borrow(|index| crate::answer(index.as_ref()?, &request?));
    BUFFER.set(serde_json::to_vec(&answer).unwrap_or_default());
    BUFFER.with_borrow(Vec::len)
}
