//! Warns of parameters that Open MPI ignores without the plugin.

use verdict::{Code, Finding};

use crate::protocol::PluginState;

pub fn ignored_parameters(state: &PluginState) -> Option<Finding> {
    let first = state.parameters.first().filter(|_| !state.loads())?;
    let settings: Vec<_> = state.parameters.iter().map(ToString::to_string).collect();
    let obstacle = state
        .installed
        .as_ref()
        .and_then(|plugin| plugin.obstacle.as_ref());
    let why = match obstacle {
        Some(obstacle) => format!("jobs do not load the plugin: {obstacle}"),
        None => "the plugin is not installed".into(),
    };
    let message = format!("Open MPI ignores {}, since {why}", settings.join(" and "));
    let mut finding = Finding::new(Code::PluginNotLoaded, message);
    finding.source = Some(first.source.to_string());
    if obstacle.is_some() {
        finding.fix.text = "Change that, so that jobs load the plugin.".into();
    }
    Some(finding)
}

/// A fix that switches the fallback on needs the plugin, which loads it.
pub fn add_install_step(state: &PluginState, findings: &mut [Finding]) {
    let step = match &state.installed {
        _ if state.loads() => return,
        None => " For that, first run ompi-cuda-info install.",
        Some(_) => " For that, jobs must load the plugin, which they do not.",
    };
    let offers = findings
        .iter_mut()
        .filter(|finding| finding.fix.env.contains_key(verdict::FALLBACK_VARIABLE));
    offers.for_each(|finding| finding.fix.text += step);
}
