//! The tables in `tests/matrix`, whose notation is at the top of `common.txt`.

use std::fmt;
use std::fs;

use strum::{EnumCount, IntoEnumIterator};
use verdict::{Answer, Class};

use support::{Measured, root};

pub struct Row {
    pub build: String,
    pub settings: String,
    /// With more than one, `mpirun` starts both the probe and `verify`.
    pub hosts: usize,
    /// One for each class; `None` where `MPI_Init` aborts.
    pub cells: Option<Vec<(Class, Cell)>>,
}

/// What a table expects of one class.
#[derive(Clone, Copy)]
pub struct Cell(char);

impl Cell {
    /// What is wrong, if anything, with these transfers and this verdict.
    pub fn fault(self, measured: Measured, said: Answer) -> Option<&'static str> {
        let expected = match measured {
            Measured::Works => "Yy?",
            Measured::Fails => "Nn?",
            Measured::Skipped => "-!.",
        };
        match (said, measured) {
            (Answer::Yes, Measured::Fails) => Some("a wrong yes"),
            (Answer::No, Measured::Works) => Some("a wrong no"),
            _ if !expected.contains(self.0) => Some("the transfers do not go as the table says"),
            (Answer::Yes, _) if self.0 == '-' => Some("a yes without device memory"),
            (Answer::Unknown, _) if "YN-".contains(self.0) => Some("a lazy unknown"),
            _ => None,
        }
    }

    /// Whether the command, which initialises CUDA and so has no excuse in any row, is wrong.
    pub fn refutes(self, measured: Measured, predicted: Answer) -> bool {
        match measured {
            Measured::Works => predicted == Answer::No,
            Measured::Fails => predicted == Answer::Yes,
            Measured::Skipped => predicted == Answer::Yes && self.0 != '.',
        }
    }

    pub fn admits_unknown(self) -> bool {
        "yn?".contains(self.0)
    }
}

pub fn read(name: &str) -> Vec<Row> {
    let table = fs::read_to_string(root().join("tests/matrix").join(name)).unwrap();
    let rows = table
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    rows.map(parse).collect()
}

fn parse(line: &str) -> Row {
    let mut words = line.split_whitespace();
    let (build, cells) = (words.next().unwrap(), words.next().unwrap());
    let cells = (cells != "aborts").then(|| {
        let valid =
            cells.len() == Class::COUNT && cells.chars().all(|cell| "YNyn?-!.".contains(cell));
        assert!(valid, "bad row: {line}");
        Class::iter().zip(cells.chars().map(Cell)).collect()
    });
    let (hosts, settings): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with("--hosts="));
    let hosts = hosts
        .first()
        .map_or(1, |word| word["--hosts=".len()..].parse().unwrap());
    Row {
        hosts,
        build: build.into(),
        settings: settings.join(" "),
        cells,
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.build, self.settings)?;
        if self.hosts > 1 {
            write!(out, " --hosts={}", self.hosts)?;
        }
        Ok(())
    }
}

#[test]
fn a_cell_accepts_only_the_truth_or_an_allowed_unknown() {
    use Answer::{No, Unknown, Yes};
    use Measured::{Fails, Skipped, Works};
    for (cell, accepted) in [
        ('Y', &[(Works, Yes)][..]),
        ('N', &[(Fails, No)]),
        ('y', &[(Works, Unknown), (Works, Yes)]),
        ('n', &[(Fails, No), (Fails, Unknown)]),
        (
            '?',
            &[
                (Fails, No),
                (Fails, Unknown),
                (Works, Unknown),
                (Works, Yes),
            ],
        ),
        ('-', &[(Skipped, No)]),
        ('!', &[(Skipped, No), (Skipped, Unknown), (Skipped, Yes)]),
    ] {
        for measured in [Fails, Skipped, Works] {
            for said in [No, Unknown, Yes] {
                let fault = Cell(cell).fault(measured, said);
                assert_eq!(
                    fault.is_none(),
                    accepted.contains(&(measured, said)),
                    "{cell} {measured:?} {said}"
                );
            }
        }
    }
}
