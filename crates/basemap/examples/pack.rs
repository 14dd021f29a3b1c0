//! `pack TABLE.csv ROOT.hints OUT`: the program behind `scripts/pack-basemap`.

use std::fs;

use anyhow::{Context, bail};

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [table, hints, out] = &arguments[..] else { bail!("usage: pack TABLE.csv ROOT.hints OUT") };
    let table = fs::read(table).with_context(|| format!("reading {table}"))?;
    let hints = fs::read_to_string(hints).with_context(|| format!("reading {hints}"))?;
    let packed = basemap::pack(&table, &basemap::root_servers(&hints)?)?;
    fs::write(out, &packed).with_context(|| format!("writing {out}"))?;
    eprintln!("Wrote {} bytes to {out}", packed.len());
    Ok(())
}
