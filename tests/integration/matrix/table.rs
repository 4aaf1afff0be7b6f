//! The tables in `tests/matrix`, whose notation is at the top of `common.txt`.

use std::fmt;
use std::fs;

use strum::{EnumCount, IntoEnumIterator};
use verdict::{Answer, Class};

use support::root;

pub struct Row {
    pub build: String,
    pub settings: String,
    /// One for each class; `None` where `MPI_Init` aborts.
    pub cells: Option<Vec<(Class, Cell)>>,
}

/// What a table expects of one class.
#[derive(Clone, Copy)]
pub struct Cell(char);

impl Cell {
    /// What is wrong, if anything, with these transfers and this verdict.
    pub fn fault(self, works: bool, said: Answer) -> Option<&'static str> {
        let expected = match self.0 {
            'Y' | 'y' => works,
            'N' | 'n' | '!' => !works,
            _ => true,
        };
        match said.known() {
            Some(true) if !works && self.0 != '!' => Some("a wrong yes"),
            Some(false) if works => Some("a wrong no"),
            _ if !expected => Some("the transfers do not go as the table says"),
            None if !self.admits_unknown() && self.0 != '!' => Some("a lazy unknown"),
            _ => None,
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
            cells.len() == Class::COUNT && cells.chars().all(|cell| "YNyn?!".contains(cell));
        assert!(valid, "bad row: {line}");
        Class::iter().zip(cells.chars().map(Cell)).collect()
    });
    Row {
        build: build.into(),
        settings: words.collect::<Vec<_>>().join(" "),
        cells,
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.build, self.settings)
    }
}

#[test]
fn a_cell_accepts_only_the_truth_or_an_allowed_unknown() {
    use Answer::{No, Unknown, Yes};
    for (cell, accepted) in [
        ('Y', &[(true, Yes)][..]),
        ('N', &[(false, No)]),
        ('y', &[(true, Unknown), (true, Yes)]),
        ('n', &[(false, No), (false, Unknown)]),
        (
            '?',
            &[(false, No), (false, Unknown), (true, Unknown), (true, Yes)],
        ),
        ('!', &[(false, No), (false, Unknown), (false, Yes)]),
    ] {
        for works in [false, true] {
            for said in [No, Unknown, Yes] {
                let fault = Cell(cell).fault(works, said);
                assert_eq!(
                    fault.is_none(),
                    accepted.contains(&(works, said)),
                    "{cell} {works} {said}"
                );
            }
        }
    }
}
