//! Builds the plugin and the preload library for the command to carry, since `cargo install`
//! copies only executables.
//!
//! Cargo cannot make a binary depend on its own package's shared library, so this runs Cargo again.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if !cfg!(feature = "command") {
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo sets OUT_DIR")?);
    build_preload(&out.join("preload.so"))?;
    let expression = match build_plugin(&out.join("plugin")) {
        Ok(library) => format!("include_bytes!({library:?})"),
        // Failing here would bury an ordinary error in the library under this script's output.
        Err(error) => {
            println!(
                "cargo::rerun-if-changed={}",
                out.join("absent, so retry").display()
            );
            format!(
                "compile_error!({:?})",
                format!("cannot build the plugin: {error}")
            )
        }
    };
    Ok(fs::write(out.join("plugin.rs"), expression)?)
}

fn build_preload(library: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/api");
    let mut compiler = cc::Build::new()
        .std("gnu11")
        .include("src/api/preload")
        .try_get_compiler()?
        .to_command();
    compiler
        .args([
            "-shared",
            "-s",
            "src/api/preload/preload.c",
            "-ldl",
            "-pthread",
            "-o",
        ])
        .arg(library);
    if !compiler.status()?.success() {
        return Err("cannot build the preload library".into());
    }
    Ok(())
}

fn build_plugin(folder: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    let mut cargo = Command::new(env::var_os("CARGO").ok_or("Cargo sets CARGO")?);
    cargo
        // With an rlib beside it, the shared library would not get link-time optimisation.
        .args([
            "rustc",
            "--quiet",
            "--lib",
            "--crate-type",
            "cdylib",
            "--no-default-features",
        ])
        .args(["--target", &target])
        .args((profile == "release").then_some("--release"))
        // The outer Cargo holds the lock on its own folders.
        .env("CARGO_TARGET_DIR", folder)
        .env("CARGO_BUILD_BUILD_DIR", folder)
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        // Under `cargo clippy` this names Clippy, which the outer run applies to the same code.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_FEATURE_COMMAND")
        .env_remove("CARGO_FEATURE_DEFAULT");
    if let Some(linker) = env::var_os("RUSTC_LINKER") {
        let target = target.to_uppercase().replace(['-', '.'], "_");
        cargo.env(format!("CARGO_TARGET_{target}_LINKER"), linker);
    }
    let output = cargo.output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let library = folder
        .join(target)
        .join(profile)
        .join("libmca_hook_cuda_aware.so");
    watch_sources(&library.with_extension("d"))?;
    Ok(library)
}

/// Runs this script again only when the plugin's sources change, not the command's.
fn watch_sources(makefile: &Path) -> Result<(), Box<dyn Error>> {
    let rule = fs::read_to_string(makefile)?.replace("\\ ", "\0");
    for source in rule
        .split_ascii_whitespace()
        .skip(1)
        .chain(["Cargo.toml", "Cargo.lock"])
    {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
    Ok(())
}
