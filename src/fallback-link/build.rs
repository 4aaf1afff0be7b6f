//! Names this build by the sources of the types that cross between the plugin and the fallback.

use std::hash::{DefaultHasher, Hash, Hasher};

const SOURCES: [&str; 9] = [
    "interface.rs",
    "../facts/fallback.rs",
    "../verdict/answer.rs",
    "../verdict/class.rs",
    "../verdict/memory.rs",
    "../verdict/calls/arguments.rs",
    "../verdict/calls/coverage.rs",
    "../verdict/calls/exceptions.rs",
    "../verdict/calls/functions.rs",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hasher = DefaultHasher::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    // The compiler chooses the layout of most of those types.
    let compiler = std::process::Command::new(std::env::var("RUSTC")?)
        .arg("--version")
        .output()?;
    compiler.stdout.hash(&mut hasher);
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        std::fs::read(source)?.hash(&mut hasher);
    }
    println!("cargo::rustc-env=FALLBACK_BUILD={}", hasher.finish());
    Ok(())
}
