//! Builds the plugin, the fallback, the recorder and the preload library for the command to carry,
//! since `cargo install` copies only executables.
//!
//! Cargo cannot make a binary depend on a shared library's file, so this runs Cargo again.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Each package that is a shared library, and that library's name.
const LIBRARIES: [(&str, &str); 3] = [
    ("ompi-cuda-aware-plugin", "mca_hook_cuda_aware"),
    ("ompi-cuda-aware-fallback", "ompi_cuda_aware_fallback"),
    ("ompi-cuda-aware-recorder", "ompi_cuda_aware_recorder"),
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo sets OUT_DIR")?);
    build_preload(&out.join("preload.so"))?;
    let built = build_libraries(&out.join("libraries"));
    for (_, name) in LIBRARIES {
        let expression = match &built {
            Ok(folder) => {
                let library = folder.join(format!("lib{name}.so"));
                watch_sources(&library.with_extension("d"))?;
                format!("include_bytes!({library:?})")
            }
            // Failing here would bury an ordinary error in a library under this script's output.
            Err(error) => {
                let never_there = out.join("absent, so retry");
                println!("cargo::rerun-if-changed={}", never_there.display());
                format!(
                    "compile_error!({:?})",
                    format!("cannot build {name}: {error}")
                )
            }
        };
        fs::write(out.join(format!("{name}.rs")), expression)?;
    }
    Ok(())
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

/// Returns the folder that holds them.
fn build_libraries(folder: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    let mut cargo = Command::new(env::var_os("CARGO").ok_or("Cargo sets CARGO")?);
    cargo
        .args(["build", "--quiet", "--locked", "--target", &target])
        .args(
            LIBRARIES
                .iter()
                .flat_map(|(package, _)| ["--package", package]),
        )
        .args((profile == "release").then_some("--release"))
        // The outer Cargo holds the lock on its own folders.
        .env("CARGO_TARGET_DIR", folder)
        .env("CARGO_BUILD_BUILD_DIR", folder)
        // Under `cargo clippy` this names Clippy, which the outer run applies to the same code.
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    if let Some(linker) = env::var_os("RUSTC_LINKER") {
        let target = target.to_uppercase().replace(['-', '.'], "_");
        cargo.env(format!("CARGO_TARGET_{target}_LINKER"), linker);
    }
    let output = cargo.output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(folder.join(target).join(profile))
}

/// Runs this script again only when a library's sources change, not the command's.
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
