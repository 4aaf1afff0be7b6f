//! Ranks as `0-3,7`, and hosts as `node[001-128,130]`.

use std::collections::BTreeMap;

/// Runs of consecutive numbers.
#[derive(Default)]
pub struct Runs(Vec<(u64, u64)>);

impl Runs {
    /// Numbers must come in rising order.
    pub fn push(&mut self, number: u64) {
        match self.0.last_mut() {
            Some((_, last)) if number.checked_sub(1) == Some(*last) => *last = number,
            _ => self.0.push((number, number)),
        }
    }

    pub fn spell(&self, width: usize) -> impl Iterator<Item = String> {
        self.0.iter().map(move |(first, last)| match first == last {
            true => format!("{first:0width$}"),
            false => format!("{first:0width$}-{last:0width$}"),
        })
    }
}

/// Joins items by commas, and ends with `...` in place of those that pass `limit` bytes.
pub fn join(items: impl Iterator<Item = String>, limit: usize) -> String {
    let mut text = String::new();
    for item in items {
        if !text.is_empty() {
            text.push(',');
            if text.len() + item.len() > limit {
                return text + "...";
            }
        }
        text += &item;
    }
    text
}

/// A host name around the last number of its first label.
fn split(host: &str) -> Option<(&str, &str, &str)> {
    let label = host.split('.').next()?;
    let end = label.rfind(|c: char| c.is_ascii_digit())? + 1;
    let start = label[..end]
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .len();
    Some((&host[..start], &host[start..end], &host[end..]))
}

/// Hosts, each given once, in the notation of Slurm and pdsh.
pub fn hosts<'a>(names: impl Iterator<Item = &'a str>, limit: usize) -> String {
    let mut families = BTreeMap::<(&str, &str, usize), Vec<u64>>::new();
    for name in names {
        match split(name).and_then(|(head, digits, tail)| {
            Some(((head, tail, digits.len()), digits.parse().ok()?))
        }) {
            Some((family, number)) => families.entry(family).or_default().push(number),
            None => _ = families.entry((name, "", 0)).or_default(),
        }
    }
    // node9 and node10 belong together, as do node09 and node10; node9 and node010 do not.
    let mut merged = Vec::<((&str, &str, usize), Vec<u64>)>::new();
    for ((head, tail, width), mut numbers) in families {
        numbers.sort_unstable();
        let unpadded = numbers
            .first()
            .is_some_and(|least| least.to_string().len() == width);
        match merged.last_mut() {
            Some((family, known))
                if unpadded && (family.0, family.1) == (head, tail) && !known.is_empty() =>
            {
                known.append(&mut numbers)
            }
            _ => merged.push(((head, tail, width), numbers)),
        }
    }
    let spell = |((head, tail, width), numbers): ((&str, &str, usize), Vec<u64>)| {
        let mut runs = Runs::default();
        numbers.iter().for_each(|number| runs.push(*number));
        let list = join(runs.spell(width), limit / 2);
        if numbers.len() > 1 {
            format!("{head}[{list}]{tail}")
        } else {
            format!("{head}{list}{tail}")
        }
    };
    join(merged.into_iter().map(spell), limit)
}

#[cfg(test)]
mod tests {
    fn hosts(names: &str) -> String {
        super::hosts(names.split(' '), 60)
    }

    #[test]
    fn hosts_are_compressed_without_losing_their_spelling() {
        assert_eq!(hosts("n003 n001 n002 n007"), "n[001-003,007]");
        assert_eq!(hosts("n9 n10 n11 login"), "login,n[9-11]");
        assert_eq!(hosts("n9 n010"), "n9,n010");
        assert_eq!(hosts("r1n2.ib0 r1n3.ib0 r2n2.ib0"), "r1n[2-3].ib0,r2n2.ib0");
        assert_eq!(
            hosts("n n1 n99999999999999999999999"),
            "n,n1,n99999999999999999999999"
        );
    }
}
