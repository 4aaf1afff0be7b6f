//! A whole job on one screen: ranks and hosts, grouped by verdict.

use super::printable;
use super::ranges::{self, Runs};
use crate::{Answer, Class, Verdict};
use std::collections::{HashMap, HashSet};
use std::fmt;

const MOST_GROUPS: usize = 7;
const LIST_WIDTH: usize = 64;

/// A verdict on one line. Ranks with the same line form a group.
pub fn brief(verdict: &Verdict) -> String {
    let support = verdict.support();
    let classes: Vec<&str> = Class::CORE
        .into_iter()
        .filter(|class| verdict.answer(*class) == support)
        .map(Into::into)
        .collect();
    let mut line = match support {
        Answer::Yes => format!("yes via {}", verdict.path),
        _ if classes.len() == Class::CORE.len() => support.to_string(),
        _ => format!("{support} for {}", classes.join(", ")),
    };
    let codes: Vec<&str> = verdict
        .problems()
        .map(|finding| finding.code.into())
        .take(3)
        .collect();
    if !codes.is_empty() {
        line += &format!(" [{}]", codes.join(", "));
    }
    line
}

#[derive(Default)]
struct Group {
    size: usize,
    ranks: Runs,
    hosts: HashSet<String>,
}

/// Takes time in proportion to the ranks, and memory in proportion to the hosts and runs of ranks.
#[derive(Default)]
pub struct Summary(HashMap<String, Group>);

impl Summary {
    /// Ranks must come in rising order.
    pub fn add(&mut self, rank: u32, host: &str, brief: &str) {
        let group = match self.0.get_mut(brief) {
            Some(group) => group,
            None => self.0.entry(brief.into()).or_default(),
        };
        group.size += 1;
        group.ranks.push(rank.into());
        if !group.hosts.contains(host) {
            group.hosts.insert(host.into());
        }
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The largest group comes first. When there are too many, the rarest are the ones to show.
impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut groups: Vec<_> = self.0.iter().collect();
        groups.sort_unstable_by_key(|(brief, group)| (std::cmp::Reverse(group.size), *brief));
        let hidden: Vec<_> = groups
            .drain(
                groups.len().min(1)
                    ..groups
                        .len()
                        .saturating_sub(MOST_GROUPS - 1)
                        .max(groups.len().min(1)),
            )
            .collect();
        for (brief, group) in groups {
            writeln!(out, "  {}", printable(brief))?;
            writeln!(
                out,
                "    {}: {}",
                count(group.size, "rank"),
                ranges::join(group.ranks.spell(0), LIST_WIDTH)
            )?;
            let hosts = ranges::hosts(group.hosts.iter().map(String::as_str), LIST_WIDTH);
            writeln!(
                out,
                "    {}: {}",
                count(group.hosts.len(), "host"),
                printable(&hosts)
            )?;
        }
        match hidden.iter().map(|(_, group)| group.size).sum() {
            0 => Ok(()),
            ranks => writeln!(
                out,
                "  and {} with {}",
                count(ranks, "rank"),
                count(hidden.len(), "other verdict")
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Summary;

    #[test]
    fn one_bad_node_in_a_thousand_stands_out() {
        let mut summary = Summary::default();
        for rank in 0..4000 {
            let node = rank / 4;
            summary.add(
                rank,
                &format!("gpu{node:04}"),
                if node == 617 {
                    "no [no-driver]"
                } else {
                    "yes via ucx"
                },
            );
        }
        let expected = "  yes via ucx\n    3996 ranks: 0-2467,2472-3999\n    999 hosts: gpu[0000-0616,0618-0999]\n  \
                        no [no-driver]\n    4 ranks: 2468-2471\n    1 host: gpu0617\n";
        assert_eq!(summary.to_string(), expected);
    }

    #[test]
    fn the_most_scattered_job_fits_one_screen() {
        let mut summary = Summary::default();
        for rank in 0..50_000 {
            summary.add(
                rank,
                &format!("r{}n{}", rank / 40, rank % 40),
                &format!("verdict {}", rank % 31),
            );
        }
        let text = summary.to_string();
        assert!(
            text.lines().count() <= 23 && text.lines().all(|line| line.len() <= 100),
            "{text}"
        );
        assert!(text.ends_with("with 24 other verdicts\n"), "{text}");
    }

    #[test]
    fn fuzzed_rank_records_stay_text_on_one_screen() {
        fuzz::with_tokens(
            &["|", "|", "n", "0", "9", ".", "-", "\n", "\x1b[2J", "yes"],
            |records| {
                let mut summary = Summary::default();
                for (rank, record) in (0..).zip(records.split('|')) {
                    summary.add(rank, record, if rank % 3 == 0 { record } else { "yes" });
                }
                let text = summary.to_string();
                assert!(
                    text.lines().count() <= 22
                        && text.chars().all(|c| c == '\n' || !c.is_control())
                );
            },
        );
    }
}
