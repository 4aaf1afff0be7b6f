//! `run`: starts the user's own launch line with the plugin, and then reports on that job.

mod folders;
mod job;
mod journal;
mod json;
mod launch_line;
mod outcome;
mod processes;
mod search_path;
mod subcommand;
mod text;
mod warnings;

pub use subcommand::run;
