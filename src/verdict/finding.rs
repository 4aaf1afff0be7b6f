//! One thing that was seen, where it came from, and what to do about it.

use crate::calls::Calls;
use crate::{Class, Code, Owner, Severity};
use facts::Map;
use facts::{Facts, Setting, Source};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub owner: Owner,
    pub message: String,
    /// Where the responsible setting came from.
    pub source: Option<String>,
    pub fix: Fix,
    /// The classes that it can keep from being yes.
    pub affects: Vec<Class>,
    /// The MPI functions that it concerns.
    pub calls: Calls,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    pub text: String,
    /// Variables to set, or with `None` to unset. Empty when no setting can do it.
    pub env: Map<String, Option<String>>,
}

impl Finding {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let page = code.page();
        Self {
            code,
            severity: page.severity,
            owner: page.owner,
            message: message.into(),
            source: None,
            fix: Fix {
                text: page.fix.into(),
                env: Map::new(),
            },
            affects: page.affects.to_vec(),
            calls: Calls::NONE,
        }
    }

    pub(crate) fn because(mut self, setting: &Setting) -> Self {
        self.source = Some(setting.source.to_string());
        // A setting that hides the GPU says nothing against the node.
        if self.owner == Owner::Node && setting.is_set() {
            self.owner = Owner::Configuration;
        }
        self
    }

    pub fn owned_by(mut self, owner: Owner) -> Self {
        self.owner = owner;
        self
    }

    /// Blames a list, and says so if it is not spelt as Open MPI and UCX spell their names.
    pub(crate) fn because_of_list(mut self, list: &Setting) -> Self {
        if list.tidied() != *list {
            self.message += &format!(
                "; spaces and letter case count in {}, and so do quotes and a comment after the value",
                list.name
            );
        }
        self.because(list)
    }

    pub(crate) fn advise(mut self, text: impl Into<String>) -> Self {
        self.fix.text = text.into();
        self
    }

    /// Adds the loader's words about `file`, where somebody has asked it.
    pub(crate) fn with_load_error(mut self, facts: &Facts, file: &str) -> Self {
        if let Some(error) = facts.load_errors.get(file) {
            self.message += &format!(": {error}");
        }
        self
    }

    /// Fixes it by giving a setting a new value.
    pub(crate) fn set(self, setting: &Setting, value: impl ToString) -> Self {
        self.set_all(&[(setting, value.to_string())])
    }

    /// Fixes it through the environment, if the environment can reach each of these settings.
    pub(crate) fn set_all(mut self, changes: &[(&Setting, String)]) -> Self {
        let wanted = || {
            changes
                .iter()
                .map(|(setting, value)| format!("{}={value}", setting.name))
                .collect::<Vec<_>>()
                .join(" and ")
        };
        let changes: Vec<_> = changes
            .iter()
            .filter(|(setting, value)| setting.value != *value)
            .collect();
        for (setting, value) in &changes {
            let out_of_reach = match &setting.source {
                Source::Override(place) => format!(
                    "Ask the administrator for {}: {place} is the override file, which beats the environment.",
                    wanted()
                ),
                Source::Program => format!(
                    "Have the program set {}: it writes {} itself.",
                    wanted(),
                    setting.name
                ),
                _ => {
                    self.fix.env.insert(setting.variable(), Some(value.clone()));
                    continue;
                }
            };
            self.fix = Fix {
                text: out_of_reach,
                env: Map::new(),
            };
            return self;
        }
        if changes
            .iter()
            .any(|(setting, _)| setting.is_mca() && setting.source == Source::Environment)
        {
            self.fix.text += " If the old value is an --mca option, change it there.";
        }
        self
    }

    pub(crate) fn unset(mut self, setting: &Setting) -> Self {
        self.fix.env.insert(setting.variable(), None);
        self
    }

    /// Fixes it by letting `name` through a list of components, keeping the rest of the list.
    pub(crate) fn admit(self, list: &Setting, name: &str) -> Self {
        self.because_of_list(list)
            .set(list, list.tidied().list().admitting(&[name]))
    }
}
