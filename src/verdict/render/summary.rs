//! A whole job on one screen: ranks and hosts, grouped by verdict.

use super::ranges::{self, Runs};
use super::rank::RankVerdict;
use super::text::printable;
use std::cmp::Reverse;
use std::fmt;

const MOST_GROUPS: usize = 7;
const LIST_WIDTH: usize = 64;

#[derive(Default)]
struct Group {
    size: usize,
    ranks: Runs,
    /// A host comes again whenever another has come in between.
    hosts: Vec<String>,
}

/// A job has few different verdicts, so adding a rank takes constant time.
#[derive(Default)]
pub struct Summary(Vec<(RankVerdict, Group)>);

impl Summary {
    /// Ranks must come in rising order.
    pub fn add(&mut self, rank: u32, host: &str, verdict: impl Into<RankVerdict>) {
        let verdict = verdict.into();
        let known = self.0.iter().position(|(other, _)| *other == verdict);
        let place = known.unwrap_or_else(|| {
            self.0.push((verdict, Group::default()));
            self.0.len() - 1
        });
        let group = &mut self.0[place].1;
        group.size += 1;
        group.ranks.push(rank.into());
        if group.hosts.last().is_none_or(|last| last != host) {
            group.hosts.push(host.into());
        }
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The largest group comes first. When there are too many, the rarest are the ones to show.
impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let verdicts: Vec<_> = self.0.iter().map(|(verdict, _)| verdict).collect();
        let mut groups: Vec<_> = self.0.iter().collect();
        facts::sort_short_list(&mut groups, |&(verdict, group)| {
            (Reverse(group.size), verdict.line())
        });
        let (largest, others) = groups.split_at(groups.len().min(1));
        let (hidden, rarest) = others.split_at(others.len().saturating_sub(MOST_GROUPS - 1));
        for (verdict, group) in largest.iter().chain(rarest) {
            writeln!(out, "  {}", printable(&verdict.describe(&verdicts)))?;
            writeln!(
                out,
                "    {}: {}",
                count(group.size, "rank"),
                ranges::join(group.ranks.spell(0), LIST_WIDTH)
            )?;
            let (host_count, hosts) =
                ranges::hosts(group.hosts.iter().map(String::as_str), LIST_WIDTH);
            writeln!(
                out,
                "    {}: {}",
                count(host_count, "host"),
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
    fn a_rank_that_differs_only_outside_the_core_classes_has_its_own_group() {
        let mut summary = Summary::default();
        summary.add(0, "a", "YYYYNYNUyes via ucx");
        summary.add(1, "a", "YYYYNYNUyes via ucx");
        summary.add(2, "b", "YYYYNNNUyes via ucx");
        let expected = "  yes via ucx, rma=yes\n    2 ranks: 0-1\n    1 host: a\n  \
                        yes via ucx, rma=no\n    1 rank: 2\n    1 host: b\n";
        assert_eq!(summary.to_string(), expected);
    }

    #[test]
    fn the_most_scattered_job_fits_one_screen() {
        let mut summary = Summary::default();
        for rank in 0..50_000 {
            summary.add(
                rank,
                &format!("r{}n{}", rank / 40, rank % 40),
                format!("verdict {}", rank % 31).as_str(),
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
