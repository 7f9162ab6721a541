//! Chooses one version of each published package: the pinned one, or else the highest that fits.

use super::{Published, Snapshots, parse_requirement};
use crate::packages::manifest::Source;
use crate::packages::resolve::Policy;
use crate::packages::root::read_manifest;
use crate::packages::{PackageError, Pins};
use semver::Version;
use sspur_exec::Observed;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// One package's need of a published one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Demand {
    /// Who has the need.
    pub by: String,
    pub name: String,
    pub requirement: String,
    /// Its key, if the root's own manifest has the need.
    pub root_key: Option<String>,
}

pub(crate) struct Chosen {
    pub published: Published,
    /// The root's requirement, or else that of the first dependent by name.
    pub requirement: String,
    pub is_direct: bool,
    pub was_pinned: bool,
    pub deprecated: Option<String>,
    pub folder: PathBuf,
    /// Whether it was not in the cache before.
    pub fetched: bool,
}

type Release = (String, Version);

struct Solver<'a> {
    snapshots: &'a mut Snapshots,
    pins: &'a Pins,
    policy: Policy<'a>,
    observed: &'a mut Observed,
    /// What each version needs, by the index and, once it is installed, by its own manifests.
    needs: BTreeMap<Release, BTreeSet<Demand>>,
    installed: BTreeMap<Release, (PathBuf, bool)>,
}

/// A version that may yet give way to another.
struct Choice {
    published: Published,
    is_pinned: bool,
    deprecated: Option<String>,
}

/// Meets the `local` demands, those of all that is not published, and installs what is chosen.
/// The index is read only for a package that has no pin to keep to.
pub(crate) fn solve(
    local: &[Demand],
    snapshots: &mut Snapshots,
    pins: &Pins,
    policy: Policy,
    observed: &mut Observed,
) -> Result<BTreeMap<String, Chosen>, PackageError> {
    let mut solver = Solver {
        snapshots,
        pins,
        policy,
        observed,
        needs: BTreeMap::new(),
        installed: BTreeMap::new(),
    };
    let (mut choices, mut tried) = (BTreeMap::new(), BTreeSet::new());
    loop {
        let demands = solver.demands(local, &choices);
        let before = releases(&choices);
        choices.retain(|name, _| demands.contains_key(name));
        // A conflict counts only at the end, as the version that causes it may still give way.
        let mut conflict = None;
        for (name, demands) in &demands {
            match solver.choose(name, demands) {
                Ok(choice) => drop(choices.insert(name.clone(), choice)),
                Err(error @ PackageError::Unsatisfied(_)) => conflict = conflict.or(Some(error)),
                Err(error) => return Err(error),
            }
        }
        let after = releases(&choices);
        if after != before {
            if !tried.insert(after.clone()) {
                let moving = after.difference(&before).map(|(name, _)| name.as_str());
                return Err(conflict.unwrap_or_else(|| unsettled(moving, &demands)));
            }
            continue;
        }
        if let Some(conflict) = conflict {
            return Err(conflict);
        }
        for choice in choices.values() {
            solver.install(&choice.published)?;
        }
        if solver.demands(local, &choices) == demands {
            let finish = |(name, choice): (String, Choice)| {
                let chosen = solver.finish(choice, &demands[&name]);
                (name, chosen)
            };
            return Ok(choices.into_iter().map(finish).collect());
        }
        tried.clear();
    }
}

fn release(it: &Published) -> Release {
    (it.name.clone(), it.version.clone())
}

fn releases(choices: &BTreeMap<String, Choice>) -> BTreeSet<Release> {
    choices.values().map(|it| release(&it.published)).collect()
}

fn who_needs_what(demands: &BTreeSet<Demand>) -> String {
    let needs = demands.iter();
    let needs = needs.map(|it| format!("{} needs {} {}", it.by, it.name, it.requirement));
    needs.collect::<Vec<_>>().join(", ")
}

fn unsettled<'a>(
    moving: impl Iterator<Item = &'a str>,
    demands: &BTreeMap<String, BTreeSet<Demand>>,
) -> PackageError {
    let needs: Vec<_> = moving.map(|name| who_needs_what(&demands[name])).collect();
    PackageError::Unsatisfied(format!(
        "each choice of versions calls for another: {}; require an exact version of one of them",
        needs.join(", ")
    ))
}

impl Demand {
    fn of(it: &Published, name: &str, requirement: &str) -> Demand {
        Demand {
            by: format!("{} {}", it.name, it.version),
            name: name.into(),
            requirement: requirement.into(),
            root_key: None,
        }
    }
}

impl Solver<'_> {
    /// By name, the demands that are reached from the local ones through `choices`.
    fn demands(
        &self,
        local: &[Demand],
        choices: &BTreeMap<String, Choice>,
    ) -> BTreeMap<String, BTreeSet<Demand>> {
        let mut all: BTreeMap<String, BTreeSet<Demand>> = BTreeMap::new();
        let mut pending: Vec<_> = local.iter().collect();
        while let Some(demand) = pending.pop() {
            let known = all.entry(demand.name.clone()).or_default();
            if let Some(choice) = choices.get(&demand.name).filter(|_| known.is_empty()) {
                pending.extend(&self.needs[&release(&choice.published)]);
            }
            known.insert(demand.clone());
        }
        all
    }

    fn choose(&mut self, name: &str, demands: &BTreeSet<Demand>) -> Result<Choice, PackageError> {
        let parse =
            |it: &Demand| parse_requirement(&format!("{} needs {name}", it.by), &it.requirement);
        let wanted = demands.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        let fits = |it: &Published| wanted.iter().all(|wanted| wanted.matches(&it.version));
        let direct = demands.iter().find(|it| it.root_key.is_some());
        let key = direct.and_then(|it| it.root_key.as_deref());
        let moves = self.policy.refreshes(name) || key.is_some_and(|it| self.policy.refreshes(it));
        let is_strict = !moves && !matches!(self.policy, Policy::Previous);
        if let Some(direct) = direct.filter(|_| is_strict) {
            self.pins
                .commit(name, "registry", Some(&direct.requirement))?;
        }
        let pinned = match self.pins.published(name) {
            Err(_) if moves => None,
            pinned => pinned?,
        };
        if let Some(published) = pinned.clone().filter(|_| !moves) {
            if is_strict && !fits(&published) {
                return Err(PackageError::Unsatisfied(format!(
                    "{name} is pinned at {}, but {}; 'sspur update {name}' lets it move, and 'sspur add {name}@VERSION' chooses a version",
                    published.version,
                    who_needs_what(demands)
                )));
            }
            self.install(&published)?;
            return Ok(Choice {
                published,
                is_pinned: true,
                deprecated: None,
            });
        }
        let versions = self.snapshots.index.versions(name)?;
        let fitting = || versions.iter().filter(|it| fits(&it.published));
        let in_use = pinned.map(|it| it.version);
        let kept = || fitting().find(|it| Some(&it.published.version) == in_use.as_ref());
        let Some(listed) = fitting().find(|it| !it.yanked).or_else(kept) else {
            let shown = versions.iter().take(12).map(|it| {
                let mark = if it.yanked { " (yanked)" } else { "" };
                format!("{}{mark}", it.published.version)
            });
            return Err(PackageError::Unsatisfied(format!(
                "no version of {name} fits: {}; its newest versions are {}",
                who_needs_what(demands),
                shown.collect::<Vec<_>>().join(", ")
            )));
        };
        let published = listed.published.clone();
        let needs = listed.dependencies.iter();
        let needs = needs.map(|(name, requirement)| Demand::of(&published, name, requirement));
        self.needs
            .entry(release(&published))
            .or_default()
            .extend(needs);
        Ok(Choice {
            published,
            is_pinned: false,
            deprecated: listed.deprecated.clone(),
        })
    }

    fn install(&mut self, it: &Published) -> Result<(), PackageError> {
        if !self.installed.contains_key(&release(it)) {
            let (folder, fetched) = self.snapshots.install(it)?;
            let needs = needs_of(it, &folder, self.observed)?;
            self.needs.entry(release(it)).or_default().extend(needs);
            self.installed.insert(release(it), (folder, fetched));
        }
        Ok(())
    }

    fn finish(&self, choice: Choice, demands: &BTreeSet<Demand>) -> Chosen {
        let direct = demands.iter().find(|it| it.root_key.is_some());
        let first = direct.or(demands.first());
        let (folder, fetched) = self.installed[&release(&choice.published)].clone();
        Chosen {
            published: choice.published,
            requirement: first.map(|it| it.requirement.clone()).unwrap_or_default(),
            is_direct: direct.is_some(),
            was_pinned: choice.is_pinned,
            deprecated: choice.deprecated,
            folder,
            fetched,
        }
    }
}

/// What the manifests of an unpacked package and its modules ask of the registry. They may name
/// nothing else outside `top`.
fn needs_of(
    it: &Published,
    top: &Path,
    observed: &mut Observed,
) -> Result<Vec<Demand>, PackageError> {
    let refuse =
        |problem: String| PackageError::Registry(format!("{} {} {problem}", it.name, it.version));
    let inside = |folder: &Path, path: &str| {
        let real = folder.join(path).canonicalize().ok();
        real.filter(|real| real.starts_with(top))
            .ok_or_else(|| refuse(format!("names {path:?}, which is not in its snapshot")))
    };
    let (mut pending, mut seen) = (vec![top.to_path_buf()], BTreeSet::from([top.to_path_buf()]));
    let mut needs = Vec::new();
    while let Some(folder) = pending.pop() {
        let (manifest, _) = read_manifest(&folder, observed)
            .map_err(|cause| refuse(format!("cannot be read: {cause}")))?;
        if folder == top && it.name.rsplit('/').next() != Some(&manifest.name) {
            return Err(refuse(format!("holds a package named {}", manifest.name)));
        }
        if let Some(source) = &manifest.src {
            inside(&folder, source)?;
        }
        for requirement in manifest.dependencies {
            match requirement.source {
                Source::Registry { package, version } => {
                    needs.push(Demand::of(it, &package, &version));
                }
                Source::Path(path) => {
                    let module = inside(&folder, &path)?;
                    pending.extend(seen.insert(module.clone()).then_some(module));
                }
                Source::Git { url, .. } => {
                    return Err(refuse(format!(
                        "depends on the repository {url:?}, which a published package may not"
                    )));
                }
            }
        }
    }
    Ok(needs)
}
