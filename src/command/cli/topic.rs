//! The words after `explain`: any text, with the finding codes offered to shell completion.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser};
use strum::IntoEnumIterator;
use verdict::Code;

#[derive(Clone)]
pub struct TopicWord;

impl TypedValueParser for TopicWord {
    type Value = String;

    fn parse_ref(
        &self,
        _: &clap::Command,
        _: Option<&clap::Arg>,
        word: &OsStr,
    ) -> Result<String, clap::Error> {
        Ok(word.to_string_lossy().into_owned())
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(
            Code::iter().map(|code| PossibleValue::new(<&str>::from(code))),
        ))
    }
}
