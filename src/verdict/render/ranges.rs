//! Ranks as `0-3,7`, and hosts as `node[001-128,130]`.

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

/// Ordered so that the hosts that differ only in their number are next to each other.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Host<'a> {
    head: &'a str,
    tail: &'a str,
    /// How many digits the number has, with leading zeros; 0 if the name has no number.
    width: usize,
    number: u64,
}

impl<'a> Host<'a> {
    fn parse(name: &'a str) -> Self {
        let numbered = |(head, digits, tail): (&'a str, &str, &'a str)| {
            Some(Self {
                head,
                tail,
                width: digits.len(),
                number: digits.parse().ok()?,
            })
        };
        split(name).and_then(numbered).unwrap_or(Self {
            head: name,
            tail: "",
            width: 0,
            number: 0,
        })
    }

    /// node9 and node10 share a bracket, as do node09 and node10; node9 and node010 do not.
    fn shares_bracket(&self, next: &Self) -> bool {
        let is_unpadded = next.number.to_string().len() == next.width;
        (self.head, self.tail) == (next.head, next.tail)
            && self.width > 0
            && (self.width == next.width || is_unpadded)
    }
}

/// How many different hosts there are, and their names in the notation of Slurm and pdsh.
pub fn hosts<'a>(names: impl Iterator<Item = &'a str>, limit: usize) -> (usize, String) {
    let hosts = facts::sorted_set(names.map(Host::parse).collect());
    let spell = |family: &[Host]| {
        let Host {
            head, tail, width, ..
        } = family[0];
        let mut runs = Runs::default();
        family
            .iter()
            .filter(|_| width > 0)
            .for_each(|host| runs.push(host.number));
        let list = join(runs.spell(width), limit / 2);
        let (open, close) = if family.len() > 1 {
            ("[", "]")
        } else {
            ("", "")
        };
        [head, open, &list, close, tail].concat()
    };
    (
        hosts.len(),
        join(hosts.chunk_by(Host::shares_bracket).map(spell), limit),
    )
}

#[cfg(test)]
mod tests {
    fn hosts(names: &str) -> String {
        super::hosts(names.split(' '), 60).1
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
