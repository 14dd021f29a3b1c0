//! Builds the browser client and bundles it, with the styles, into a table that the server embeds.
//! `CYBERSCAPE_SKIP_CLIENT=1` leaves the client out, for lints and for tests of the server alone.

use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const WASM: &str = "wasm32-unknown-unknown";
const CLIENT_SOURCES: [&str; 7] =
    ["Cargo.toml", "app", "frontend", "crates/atlas", "crates/model", "crates/scene", "Cargo.lock"];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let release = env::var("PROFILE")? == "release";
    println!("cargo::rerun-if-env-changed=CYBERSCAPE_SKIP_CLIENT");
    println!("cargo::rerun-if-changed=../style");

    let mut files = vec![
        ("main.css".to_owned(), "text/css", stylesheet()?.into_bytes()),
        ("fonts/inter.woff2".into(), "font/woff2", fs::read("../style/fonts/inter.woff2")?),
        ("icon.svg".into(), "image/svg+xml", fs::read("../style/icon.svg")?),
    ];
    if env::var_os("CYBERSCAPE_SKIP_CLIENT").is_none() {
        for source in CLIENT_SOURCES {
            println!("cargo::rerun-if-changed=../{source}");
        }
        // Linking twice takes too long for development, where one client has every page.
        let clients: &[_] = if release {
            &[("frontend", "map"), ("pages", "pages")]
        } else {
            &[("frontend", "map,pages")]
        };
        for (name, features) in clients {
            build_client(&out, release, name, features)?;
            for (file, content_type) in [
                (format!("{name}.js"), "text/javascript"),
                (format!("{name}_bg.wasm"), "application/wasm"),
            ] {
                files.push((file.clone(), content_type, fs::read(out.join(file))?));
            }
        }
    }

    let mut version = DefaultHasher::new();
    files.hash(&mut version);
    let mut table = format!("const VERSION: &str = \"{:x}\";\n", version.finish());
    table.push_str("static EMBEDDED: &[Embedded] = &[\n");
    for (name, content_type, bytes) in files {
        let embed = |extension: &str, bytes: &[u8]| -> Result<String> {
            let path = out.join(format!("{}.{extension}", name.replace('/', "-")));
            fs::write(&path, bytes)?;
            Ok(format!("include_bytes!({path:?})"))
        };
        let plain = embed("plain", &bytes)?;
        let packed = if release {
            format!("Some(({}, {}))", embed("br", &brotli(&bytes)?)?, embed("gz", &gzip(&bytes)?)?)
        } else {
            "None".into()
        };
        writeln!(
            table,
            "Embedded {{ name: {name:?}, content_type: {content_type:?}, plain: {plain}, brotli_and_gzip: {packed} }},"
        )?;
    }
    Ok(fs::write(out.join("assets.rs"), table + "];")?)
}

/// `main.css` with its imports written out, to save a round trip for each.
fn stylesheet() -> Result<String> {
    let main = fs::read_to_string("../style/main.css")?;
    let imports =
        main.lines().filter_map(|line| line.strip_prefix("@import \"")?.strip_suffix("\";"));
    imports
        .map(|name| fs::read_to_string(format!("../style/{name}")).context(name.to_owned()))
        .collect()
}

fn build_client(out: &Path, release: bool, name: &str, features: &str) -> Result<()> {
    let profile = if release { "wasm-release" } else { "wasm-dev" };
    // Cargo locks a folder for each profile, so this build can share the outer one's cache.
    let build_dir = out.ancestors().nth(4).context("OUT_DIR is inside the build folder")?;
    // The server's flags are for its own target, but both sides must render the same markup.
    let erased = env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some();
    let flags = if erased { "--cfg\x1ferase_components" } else { "" };
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--package", "frontend", "--target", WASM, "--profile", profile])
        .args(["--no-default-features", "--features", features])
        .env("CARGO_TARGET_DIR", out.join("client"))
        .env("CARGO_BUILD_BUILD_DIR", build_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", flags)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .current_dir("..")
        .status()?;
    ensure!(status.success(), "the client did not build; it needs `rustup target add {WASM}`");
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(out.join("client").join(WASM).join(profile).join("frontend.wasm"))
        .out_name(name)
        .web(true)?
        .demangle(false)
        .remove_name_section(release)
        .remove_producers_section(true)
        .generate(out)
}

fn brotli(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut writer = brotli::CompressorWriter::new(Vec::new(), 1 << 16, 11, 22);
    writer.write_all(bytes)?;
    Ok(writer.into_inner())
}

fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut writer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    writer.write_all(bytes)?;
    Ok(writer.finish()?)
}
