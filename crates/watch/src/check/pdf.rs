//! A PDF's text, read by a child process, because the library can panic, hang or use any memory.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

/// The subcommand of the running program that turns a PDF on its input into text on its output.
pub const PDF_COMMAND: &str = "read-pdf";
pub const PDF_TIME_LIMIT: Duration = Duration::from_secs(15);
const TEXT_LIMIT_BYTES: u64 = 20_000_000;

pub(super) async fn text(pdf: &[u8]) -> Result<String, String> {
    match tokio::time::timeout(PDF_TIME_LIMIT, run(pdf)).await {
        Ok(Ok(Some(text))) => Ok(text),
        Ok(Ok(None)) => Err("The PDF cannot be read: it is damaged, locked or too large.".into()),
        Ok(Err(error)) => Err(format!("The PDF reader could not be run: {error}.")),
        Err(_) => Err(format!("The PDF could not be read within {PDF_TIME_LIMIT:?}.")),
    }
}

async fn run(pdf: &[u8]) -> std::io::Result<Option<String>> {
    // This path still works after an upgrade has replaced the program's file.
    let program =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    command.arg(PDF_COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.kill_on_drop(true).spawn()?;
    let Some((mut input, output)) = child.stdin.take().zip(child.stdout.take()) else {
        return Ok(None);
    };
    input.write_all(pdf).await?;
    drop(input);
    let mut text = Vec::new();
    if output.take(TEXT_LIMIT_BYTES + 1).read_to_end(&mut text).await? as u64 > TEXT_LIMIT_BYTES {
        return Ok(None);
    }
    Ok(child.wait().await?.success().then(|| String::from_utf8_lossy(&text).into_owned()))
}
