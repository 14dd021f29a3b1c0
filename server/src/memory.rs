//! Tunes the allocator for a process that runs for months.

/// Left alone, glibc soon serves page-sized blocks from each thread's heap, and keeps them there.
/// This trades a tenth more CPU for each check against a quarter of the server's own memory.
pub fn give_back_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "mallopt takes two numbers, and touches no memory of ours")]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 64 << 10);
    }
}
