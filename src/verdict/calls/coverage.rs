//! The answer for one call with its arguments.

use super::arguments::{Arguments, Place};
use super::exceptions::{EXCEPTIONS, Exception, Setup};
use super::functions::Call;
use crate::{Answer, Class};
use serde::{Deserialize, Serialize};
use strum::EnumCount;

/// Which calls take device buffers in one process. It holds no pointer, so that the plugin can hand
/// it to the fallback.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(C)]
pub struct Coverage {
    classes: [Answer; Class::COUNT],
    /// A bit for each of [`EXCEPTIONS`] that holds.
    exceptions: u64,
}

const _: () = assert!(EXCEPTIONS.len() <= u64::BITS as usize);

#[derive(Clone, Copy)]
pub struct Judgement {
    pub answer: Answer,
    pub class: Class,
    /// Why the answer is worse than that of the class.
    pub exception: Option<&'static Exception>,
}

impl Coverage {
    pub const UNKNOWN: Self = Self {
        classes: [Answer::Unknown; Class::COUNT],
        exceptions: 0,
    };

    pub(crate) fn new(classes: [Answer; Class::COUNT], setup: &Setup) -> Self {
        let bit =
            |(index, exception): (usize, &Exception)| u64::from((exception.holds)(setup)) << index;
        Self {
            classes,
            exceptions: EXCEPTIONS.iter().enumerate().map(bit).sum(),
        }
    }

    pub fn class(&self, class: Class) -> Answer {
        self.classes[class as usize]
    }

    /// The exceptions that hold, those that give wrong data first.
    pub fn exceptions(&self) -> impl Iterator<Item = &'static Exception> + use<> {
        let bits = self.exceptions;
        let numbered = EXCEPTIONS.iter().enumerate();
        numbered.filter_map(move |(index, exception)| (bits >> index & 1 != 0).then_some(exception))
    }

    pub fn judge(&self, call: Call, arguments: &Arguments) -> Judgement {
        let class = arguments.class(call);
        let mut judgement = Judgement {
            answer: self.class(class),
            class,
            exception: None,
        };
        if (arguments.source, arguments.target) == (Place::Host, Place::Host)
            && !arguments.mixed_windows
        {
            return Judgement {
                answer: Answer::Yes,
                ..judgement
            };
        }
        for exception in self
            .exceptions()
            .filter(|exception| exception.concerns(call, arguments))
        {
            // A library that we cannot see into may not have the fault.
            let is_certain = exception.certain && self.class(class) == Answer::Yes;
            let answer = if is_certain {
                Answer::No
            } else {
                Answer::Unknown
            };
            if answer < judgement.answer {
                (judgement.answer, judgement.exception) = (answer, Some(exception));
            }
        }
        judgement
    }
}
