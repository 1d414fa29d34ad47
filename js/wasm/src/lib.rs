//! The WebAssembly half of the npm package. An instance serves one load.
//!
//! JavaScript copies in the input, any other files and a request, each as a blob. The reply is JSON that says where the
//! arrays are, and they stay there until the next request.

mod allocator;
mod buffers;
mod reply;
mod request;

use std::cell::RefCell;

use crate::reply::Reply;

thread_local! {
    static BLOBS: RefCell<Vec<Vec<u8>>> = RefCell::default();
    static REPLY: RefCell<(String, Reply)> = RefCell::default();
}

/// Allocates the next blob for JavaScript to fill. It returns null if there is no memory for it.
#[unsafe(no_mangle)]
pub extern "C" fn add_blob(length: usize) -> *mut u8 {
    let Ok(blob) = bytemuck::allocation::try_zeroed_vec(length) else { return std::ptr::null_mut() };
    BLOBS.with_borrow_mut(|blobs| {
        blobs.push(blob);
        blobs.last_mut().map_or(std::ptr::null_mut(), Vec::as_mut_ptr)
    })
}

/// Answers the request in the last blob, and gives the length of the reply.
#[unsafe(no_mangle)]
pub extern "C" fn answer() -> usize {
    drop(REPLY.take());
    let mut reply = Reply::default();
    let json = BLOBS.with_borrow(|blobs| request::answer(blobs, &mut reply)).to_string();
    let length = json.len();
    REPLY.set((json, reply));
    length
}

#[unsafe(no_mangle)]
pub extern "C" fn reply_address() -> *const u8 {
    REPLY.with_borrow(|(json, _)| json.as_ptr())
}
