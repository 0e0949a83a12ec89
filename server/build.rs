//! Builds the browser's side of the console (wasm, its loader and the style sheet) for the server to embed.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WASM_TARGET: &str = "wasm32-unknown-unknown";
const STYLE_SHEETS: [&str; 2] = ["main.css", "wizard.css"];
const ASSETS: [&str; 3] = ["penstock.js", "penstock_bg.wasm", "penstock.css"];

fn main() -> ExitCode {
    build().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn build() -> Result<()> {
    // Not canonicalized: the URLs of server functions hash this path, and both sides must agree.
    let manifest_dir = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let root = manifest_dir.parent().ok_or("the server's folder has no parent")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["app", "crates/model", "style", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }

    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(compile_wasm(root, &out)?).out_name("penstock").web(true)?;
    bindgen.typescript(false).remove_name_section(true).generate(&out)?;
    fs::write(out.join("penstock.css"), style_sheet(root)?)?;

    let mut version = DefaultHasher::new();
    for asset in ASSETS {
        fs::read(out.join(asset))?.hash(&mut version);
    }
    println!("cargo::rustc-env=ASSET_VERSION={:016x}", version.finish());
    Ok(())
}

fn compile_wasm(root: &Path, out: &Path) -> Result<PathBuf> {
    let profile = if env::var("PROFILE")? == "release" { "wasm-release" } else { "wasm-dev" };
    // The outer build holds the lock on its own folder. This one lies beside it, and serves build and clippy alike.
    let target_dir = out.ancestors().nth(4).unwrap_or(out).join("browser");
    // Hydration works only if both sides erase view types, or neither does.
    let flags = if env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some() { "--cfg\x1ferase_components" } else { "" };
    let mut cargo = cargo_with_wasm_target()?;
    cargo.args(["rustc", "--locked", "--package=penstock-app", "--lib", "--crate-type=cdylib", "--features=hydrate"]);
    cargo.args(["--target", WASM_TARGET, "--profile", profile, "--target-dir"]).arg(&target_dir).current_dir(root);
    cargo.env("CARGO_BUILD_BUILD_DIR", &target_dir).env("CARGO_ENCODED_RUSTFLAGS", flags);
    cargo.env_remove("RUSTFLAGS").env_remove("CLIPPY_ARGS");
    // The project's own wrapper finds the clippy of whichever toolchain builds this side. No other does.
    if !env::var("RUSTC_WORKSPACE_WRAPPER").is_ok_and(|wrapper| wrapper.ends_with("clippy-rustc")) {
        cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    }
    if !cargo.status()?.success() {
        return Err("the browser's side of the console did not compile; see above".into());
    }
    Ok(target_dir.join(WASM_TARGET).join(profile).join("penstock_app.wasm"))
}

/// The present toolchain if it has the target, or else the one that `make setup` installed.
fn cargo_with_wasm_target() -> Result<Command> {
    let query = Command::new(env::var("RUSTC")?).args(["--print=target-libdir", "--target", WASM_TARGET]).output()?;
    if Path::new(String::from_utf8(query.stdout)?.trim()).is_dir() {
        return Ok(Command::new(env::var("CARGO")?));
    }
    let default_tools = || env::home_dir().unwrap_or_default().join(".cache/penstock");
    let bin = env::var_os("PENSTOCK_TOOLS").map_or_else(default_tools, PathBuf::from).join("rust/bin");
    if !bin.join("cargo").exists() {
        return Err(format!(
            "The console needs Rust's {WASM_TARGET} target. Run `rustup target add {WASM_TARGET}`, or `make setup`."
        )
        .into());
    }
    let path = env::var_os("PATH").unwrap_or_default();
    let mut cargo = Command::new(bin.join("cargo"));
    cargo.env("PATH", env::join_paths([bin.clone()].into_iter().chain(env::split_paths(&path)))?);
    cargo.env("RUSTC", bin.join("rustc")).env_remove("CARGO").env_remove("LD_LIBRARY_PATH");
    Ok(cargo)
}

/// The project's own rules, and a rule for each Tailwind class that the pages use.
fn style_sheet(root: &Path) -> Result<String> {
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(root.join("app/src")).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            sources.push(fs::read_to_string(path)?);
        }
    }
    let mut config = encre_css::Config::from_file(root.join("style/encre.toml"))?;
    let preflight = encre_css::generate([], &config);
    config.preflight = encre_css::Preflight::None;
    let utilities = encre_css::generate(sources.iter().map(String::as_str), &config);
    let own = STYLE_SHEETS.map(|name| fs::read_to_string(root.join("style").join(name)));
    Ok([preflight, own.into_iter().collect::<std::io::Result<_>>()?, utilities].join("\n"))
}
