//! What one rank has seen of its MPI.

use facts::{Facts, Setting};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Observation {
    pub facts: Facts,
    /// What `MPIX_Query_cuda_support()` returned.
    pub claim: Option<bool>,
    pub plugin: PluginState,
}

/// What the plugin would do in the user's jobs. Our own ranks always run without it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PluginState {
    pub installed: Option<Plugin>,
    /// The plugin's parameters that the user has set to something other than their defaults.
    pub parameters: Vec<Setting>,
}

impl PluginState {
    pub fn loads(&self) -> bool {
        self.installed.as_ref().is_some_and(Plugin::loads)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Plugin {
    pub path: String,
    /// `None` if the file does not load.
    pub version: Option<String>,
    /// Why jobs do not load it, if so.
    pub obstacle: Option<String>,
}

impl Plugin {
    pub fn loads(&self) -> bool {
        self.obstacle.is_none()
    }
}
