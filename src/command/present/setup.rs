//! The rows of the report that describe the libraries, the driver and the settings.

use facts::{Driver, DriverState, Facts};
use verdict::{Answer, PmlResult};

use super::text::row;
use super::versions::cuda_version;
use crate::protocol::Plugin;
use crate::survey::Survey;

/// Under a no, the likeliest mistake is that another installation was meant, so its path is shown.
pub fn brief(width: Option<usize>, survey: &Survey) -> String {
    let (verdict, facts) = (&survey.verdict, &survey.observation.facts);
    let mut parts = vec![format!("path {}", verdict.path)];
    parts.push(match driver(&facts.gpu.driver) {
        Some((state, _)) => state,
        None => "no driver".into(),
    });
    parts.push(match &survey.plugin {
        None => "plugin not installed".into(),
        Some(plugin) if plugin.loads() => format!("plugin {}", plugin_version(plugin)),
        Some(_) => "plugin installed, but not loaded by jobs".into(),
    });
    let mut text = row(width, "setup", &parts.join("; "));
    text.extend(fallback(width, survey));
    if verdict.support() != Answer::Yes {
        text += &row(width, "library", &survey.library.to_string_lossy());
    }
    let is_contradicted = survey.observation.claim != verdict.support().known();
    text.extend(claim(width, survey).filter(|_| is_contradicted));
    text
}

pub fn full(width: Option<usize>, survey: &Survey) -> String {
    let (verdict, facts) = (&survey.verdict, &survey.observation.facts);
    let version = facts
        .version
        .map_or("unknown".into(), |version| version.to_string());
    let mut rows = vec![("path", verdict.path.clone())];
    rows.extend(pml_selection(&verdict.pml_selection));
    rows.push((
        "Open MPI",
        format!("{version}, {}", survey.library.display()),
    ));
    rows.extend(
        survey
            .mpirun
            .as_ref()
            .map(|mpirun| ("mpirun", mpirun.display().to_string())),
    );
    rows.extend(
        facts
            .ucx
            .as_ref()
            .map(|ucx| ("UCX", format!("{}, {}", ucx.version, ucx.library))),
    );
    let driver = driver(&facts.gpu.driver).map(|(state, path)| format!("{state}, {path}"));
    rows.push(("driver", driver.unwrap_or("none".into())));
    rows.push((
        "plugin",
        survey
            .plugin
            .as_ref()
            .map_or("not installed".into(), plugin),
    ));
    rows.extend(components_and_settings(facts));
    let rows = rows.iter().map(|(label, value)| row(width, label, value));
    rows.chain(fallback(width, survey))
        .chain(claim(width, survey))
        .collect()
}

fn fallback(width: Option<usize>, survey: &Survey) -> Option<String> {
    let fallback = &survey.observation.facts.fallback;
    let text = match fallback.stages() {
        true => "stage: what Open MPI cannot take goes through host memory",
        false => "abort: a call that would fail stops the job",
    };
    fallback.is_in_place().then(|| row(width, "fallback", text))
}

fn claim(width: Option<usize>, survey: &Survey) -> Option<String> {
    let claim = survey.observation.claim?;
    let mut text = format!("MPIX_Query_cuda_support() says {}", Answer::from(claim));
    if survey.verdict.support().known() == Some(!claim) {
        text += ", which is wrong here";
    }
    Some(row(width, "claim", &text))
}

fn plugin_version(plugin: &Plugin) -> &str {
    plugin.version.as_deref().unwrap_or("unknown version")
}

fn plugin(plugin: &Plugin) -> String {
    let text = format!("{}, {}", plugin_version(plugin), plugin.path);
    match &plugin.obstacle {
        Some(obstacle) => format!("{text}; jobs do not load it: {obstacle}"),
        None => text,
    }
}

fn pml_selection(results: &[PmlResult]) -> impl Iterator<Item = (&'static str, String)> {
    let width = results.iter().map(|pml| pml.name.len()).max().unwrap_or(0);
    results.iter().enumerate().map(move |(place, pml)| {
        let priority = pml.priority.map(|priority| format!("priority {priority}"));
        let outcome = match &pml.lost_because {
            Some(why) => format!("not selected: {why}"),
            None => "selected".into(),
        };
        let text = format!(
            "{:<width$}  {:<11}  {outcome}",
            pml.name,
            priority.unwrap_or_default()
        );
        (if place == 0 { "PML" } else { "" }, text)
    })
}

/// Its state and its path.
fn driver(driver: &Driver) -> Option<(String, &str)> {
    let Driver::Loaded {
        path,
        state,
        version,
        ..
    } = driver
    else {
        return None;
    };
    let state = match state {
        DriverState::Stub => "a stub for a driver".into(),
        DriverState::Uninitialised => "not initialised".into(),
        DriverState::Devices(1) => "1 GPU".into(),
        DriverState::Devices(count) => format!("{count} GPUs"),
        DriverState::Failed(code) => format!("cuInit returns {code}"),
    };
    let version = version
        .map(|version| format!("CUDA {}, ", cuda_version(version)))
        .unwrap_or_default();
    Some((format!("{version}{state}"), path))
}

/// The components in play, and each setting that is not at its default.
fn components_and_settings(facts: &Facts) -> Vec<(&'static str, String)> {
    let lists: [(_, Vec<_>); 5] = [
        (
            "UCX TLs",
            facts
                .ucx_context()
                .into_iter()
                .flat_map(|ucx| &ucx.transports)
                .collect(),
        ),
        ("btl", facts.btls.iter().map(|btl| &btl.name).collect()),
        ("mtl", facts.mtl.iter().map(|mtl| &mtl.name).collect()),
        ("coll", facts.coll.iter().map(|coll| &coll.name).collect()),
        ("osc", facts.osc.iter().map(|osc| &osc.name).collect()),
    ];
    let lists = lists
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(label, names)| {
            let mut names: Vec<_> = names.into_iter().cloned().collect();
            names.sort();
            (label, names.join(", "))
        });
    let settings = facts.settings.values().filter(|setting| setting.is_set());
    lists
        .chain(settings.map(|setting| ("setting", format!("{setting} ({})", setting.source))))
        .collect()
}
