//! The fetcher's CPU for a 100 KB page, and its memory over many hosts. Linux only.
//!
//! `cargo bench -p net -- [HOSTS]`. The origin and DNS server run in a child, so they are not counted.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use flate2::read::GzEncoder;
use net::testing::{DnsServer, Origin, Page};
use net::{Fetcher, Reach, Request, Resolver};

const PAGE_BYTES: usize = 100_000;
const FETCHES: u32 = 5000;

async fn serve(hosts: u32) -> Result<()> {
    let (origin, dns) = (Origin::start().await, DnsServer::start().await);
    let row = |row: u32| {
        format!("<li><a href=\"/item/{row}\">Item {}</a></li>\n", row * 7919).into_bytes()
    };
    let page: Vec<u8> = (0..).flat_map(row).take(PAGE_BYTES).collect();
    let mut gzipped = Vec::new();
    GzEncoder::new(&page[..], flate2::Compression::default()).read_to_end(&mut gzipped)?;
    origin.set("/plain", Page::html(page));
    origin.set("/gzip", Page::html(gzipped).header("Content-Encoding", "gzip"));
    dns.set_ttl_seconds(300);
    (0..hosts).for_each(|host| dns.set(&format!("host{host}.test"), &["127.0.0.1"]));
    println!("{} {}", dns.address(), origin.address().port());
    // Ends when the parent does.
    tokio::task::spawn_blocking(|| std::io::stdin().lines().count()).await?;
    Ok(())
}

/// The runtime has one thread, so this is all the work of a fetch, in the kernel too.
fn thread_cpu() -> Result<Duration> {
    let statistics = std::fs::read_to_string("/proc/thread-self/schedstat")?;
    Ok(Duration::from_nanos(statistics.split(' ').next().context("no CPU time")?.parse()?))
}

fn peak_memory() -> Result<String> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    Ok(peak.context("no peak memory")?.trim().into())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let hosts = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(100_000);
    if std::env::args().any(|word| word == "serve") {
        return serve(hosts).await;
    }
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["serve", &hosts.to_string()]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let (mut child, mut line) = (command.spawn()?, String::new());
    BufReader::new(child.stdout.take().context("no pipe")?).read_line(&mut line)?;
    let (dns, port) = line.trim().split_once(' ').context("the servers did not start")?;
    let fetcher = Fetcher::new(Resolver::new(Some(dns.parse()?)));

    for (title, path, count, hosts) in [
        ("One host", "plain", FETCHES, 1),
        ("One host, gzip", "gzip", FETCHES, 1),
        ("A new host each time, with its look-up", "plain", hosts, hosts),
    ] {
        let before = thread_cpu()?;
        for number in 0..count {
            let url = format!("http://host{}.test:{port}/{path}", number % hosts).parse()?;
            let reply = fetcher.fetch(&Request::get(url, Reach::Owner)).await?;
            ensure!(reply.body.len() == PAGE_BYTES);
        }
        let each = (thread_cpu()? - before) / count;
        println!("{title}: {each:.0?} of CPU for each of {count}, peak memory {}", peak_memory()?);
    }
    child.wait()?;
    Ok(())
}
