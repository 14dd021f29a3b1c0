//! The child process in which checks read PDFs.

use std::io::{Read, Write};

pub fn run() -> anyhow::Result<()> {
    #[cfg(target_os = "linux")]
    {
        const MEMORY_BYTES: u64 = 1 << 30;
        // The parent stops a slow reader too, unless it has been killed itself.
        let seconds = watch::PDF_TIME_LIMIT.as_secs() + 1;
        rlimit::Resource::CPU.set(seconds, seconds)?;
        rlimit::Resource::DATA.set(MEMORY_BYTES, MEMORY_BYTES)?;
    }
    let mut pdf = Vec::new();
    std::io::stdin().read_to_end(&mut pdf)?;
    let text = pdf_extract::extract_text_from_mem(&pdf)?;
    // Out of memory while it unpacks a stream, the library goes on with the part that it has.
    let was_cut = std::io::Error::last_os_error().kind() == std::io::ErrorKind::OutOfMemory;
    anyhow::ensure!(!was_cut, "the PDF takes too much memory");
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}
