//! One rank's verdict, cut down to what a summary of the whole job needs.

use crate::{Answer, Class, Verdict};
use serde::{Deserialize, Serialize};
use strum::EnumCount;

/// Ranks for which this is equal form a group.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RankVerdict {
    answers: [Answer; Class::COUNT],
    line: String,
}

const LETTERS: [(Answer, char); 3] = [
    (Answer::Yes, 'Y'),
    (Answer::No, 'N'),
    (Answer::Unknown, 'U'),
];

impl RankVerdict {
    pub fn of(verdict: &Verdict) -> Self {
        Self {
            answers: Class::ALL.map(|class| verdict.answer(class)),
            line: brief(verdict),
        }
    }

    pub(super) fn line(&self) -> &str {
        &self.line
    }

    pub fn answer(&self, class: Class) -> Answer {
        self.answers[class as usize]
    }

    /// Whether all of these classes work.
    pub fn all(&self, classes: &[Class]) -> Answer {
        let answers = classes.iter().map(|class| self.answer(*class));
        answers.fold(Answer::Yes, Answer::and)
    }

    /// As a value for the modex: a letter for each class, then the line. `From<&str>` reads it.
    pub fn encode(&self) -> String {
        let mut text = String::new();
        for answer in self.answers {
            text.extend(
                LETTERS
                    .iter()
                    .find(|pair| pair.0 == answer)
                    .map(|pair| pair.1),
            );
        }
        text + &self.line
    }

    /// The line, and the answers for the other classes in which some of `groups` differ from it.
    pub fn describe(&self, groups: &[&Self]) -> String {
        let mut line = self.line.clone();
        for class in Class::ALL {
            let differs = |other: &&Self| {
                other.all(&Class::CORE) == self.all(&Class::CORE)
                    && other.answer(class) != self.answer(class)
            };
            if groups.iter().any(differs) {
                line += &format!(", {class}={}", self.answer(class));
            }
        }
        line
    }
}

/// Any text that [`RankVerdict::encode`] did not write is the line of an unknown verdict.
impl From<&str> for RankVerdict {
    fn from(text: &str) -> Self {
        let (mut answers, mut rest) = ([Answer::Unknown; Class::COUNT], text.chars());
        for answer in &mut answers {
            let letter = rest.next();
            match LETTERS.iter().find(|pair| Some(pair.1) == letter) {
                Some(pair) => *answer = pair.0,
                None => {
                    return Self {
                        answers: [Answer::Unknown; Class::COUNT],
                        line: text.into(),
                    };
                }
            }
        }
        Self {
            answers,
            line: rest.as_str().into(),
        }
    }
}

/// A verdict on one line, which covers only the four core classes.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_survives_the_modex_and_other_text_is_unknown() {
        let mut verdict = Verdict::pending();
        verdict.operations.insert(Class::P2p, Answer::Yes);
        verdict.operations.insert(Class::Rma, Answer::No);
        let sent = RankVerdict::of(&verdict);
        assert_eq!(RankVerdict::from(sent.encode().as_str()), sent);

        let other = RankVerdict::from("No plugin");
        assert_eq!(other.answer(Class::P2p), Answer::Unknown);
        assert_eq!(other.describe(&[]), "No plugin");
    }
}
