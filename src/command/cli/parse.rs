//! Reads the command line. A shared option may stand before or after a subcommand that uses it.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, CommandFactory, FromArgMatches};

use super::arguments::{Cli, Command};
use super::format::Style;
use crate::verify::options::VerifyOptions;

/// Whether a subcommand uses this option of the top level.
fn uses(subcommand: &str, option: &Arg) -> bool {
    let imitates_application = ["prefix", "timeout", "thread-level", "context", "mca"];
    let long = option.get_long().unwrap_or_default();
    match subcommand {
        "verify" => imitates_application.contains(&long) || ["json", "verbose"].contains(&long),
        "env" => imitates_application.contains(&long),
        "run" => long == "verbose",
        "explain" => long == "json",
        "install" => ["prefix", "timeout"].contains(&long),
        "uninstall" => long == "prefix",
        _ => false,
    }
}

fn takes_several_prefixes(subcommand: &str) -> bool {
    ["install", "uninstall"].contains(&subcommand)
}

/// The command line, in which each subcommand shows only the options that it uses.
pub fn definition() -> clap::Command {
    let top = Cli::command().max_term_width(100);
    let options: Vec<Arg> = top.get_arguments().cloned().collect();
    top.mut_subcommands(|subcommand| {
        let name = subcommand.get_name().to_owned();
        // A subcommand's own copy of a global option takes its place. `--prefix` is not global,
        // since clap would then drop the values before the subcommand.
        let own_copy = |option: &Arg| match (uses(&name, option), option.get_id() == "prefix") {
            (true, true) if takes_several_prefixes(&name) => Some(option.clone().help(
                "Use the Open MPI installed in DIR, rather than the one on PATH; may be repeated",
            )),
            (true, false) if name == "run" => Some(
                option
                    .clone()
                    .help("Show every finding; with --report, add all that was observed"),
            ),
            (true, true) => Some(option.clone()),
            (false, _) if option.is_global_set() => Some(option.clone().hide(true)),
            _ => None,
        };
        subcommand.args(options.iter().filter_map(own_copy))
    })
}

/// Exits on bad usage.
pub fn read() -> Cli {
    let mut definition = definition();
    let matches = definition.get_matches_mut();
    let mut cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let refuse = |message: String| -> ! {
        clap::Error::raw(ErrorKind::ArgumentConflict, message + "\n").exit()
    };
    if let Some((name, own)) = matches.subcommand() {
        let options = definition.get_arguments();
        let is_typed = |option: &&Arg| {
            let id = option.get_id().as_str();
            matches.try_contains_id(id).unwrap_or(false)
                && matches.value_source(id) == Some(ValueSource::CommandLine)
        };
        if let Some(option) = options.filter(is_typed).find(|option| !uses(name, option)) {
            refuse(format!(
                "{name} does not take --{}",
                option.get_long().unwrap_or_default()
            ));
        }
        let prefixes = own.try_get_many::<PathBuf>("prefix").ok().flatten();
        cli.prefixes.extend(prefixes.into_iter().flatten().cloned());
    }
    if cli.prefixes.len() > 1
        && !matches
            .subcommand_name()
            .is_some_and(takes_several_prefixes)
    {
        refuse("only install and uninstall take more than one --prefix".into());
    }
    cli.application.fallback_needs_no_plugin = matches!(cli.command, Some(Command::Verify(_)));
    match &mut cli.command {
        Some(Command::Verify(VerifyOptions { mca, .. }) | Command::Env(mca)) => {
            cli.application.mca.words.append(&mut mca.words);
        }
        Some(Command::Install(to) | Command::Uninstall(to))
            if to.user && !cli.prefixes.is_empty() =>
        {
            refuse("--user cannot be used with --prefix".into());
        }
        _ => {}
    }
    if cli.format.json {
        cli.format.style = Style::Json;
    }
    cli.format.json = cli.format.style == Style::Json;
    cli
}
