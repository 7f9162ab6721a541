//! What `sspur doc` says of the definitions in a package and its dependencies. It parses them and
//! checks nothing, so code with type errors can be looked up too.

use super::{entry, name_list};
use crate::failure::{Failure, Outcome};
use crate::{diagnostics, output};
use sspur_gen::Notice;
use sspur_gen::packages::{Package, Packages, Role};
use sspur_syntax::LineIndex;
use sspur_syntax::describe::{Description, Kind, describe};
use std::cell::OnceCell;

/// The root package first, and then all that it reaches.
pub struct Sources<'a>(Vec<Source<'a>>);

struct Source<'a> {
    package: &'a Package,
    /// The names by which the root's source reaches it, such as `geo.shapes`.
    paths: Vec<String>,
    /// Parsed when first needed. `None` if that fails.
    definitions: OnceCell<Option<Vec<Description>>>,
}

/// A definition or a member of one, with the names that lead to it in its package.
struct Found<'d> {
    path: String,
    description: &'d Description,
    owner: Option<&'d Description>,
}

impl Source<'_> {
    fn definitions(&self) -> Option<&[Description]> {
        let Package { path, source, .. } = self.package;
        let parse = || {
            let complain = |error: &_| {
                for notice in Notice::locate(path, source, true, [error]) {
                    output::complain(&(diagnostics::first_line(&notice) + "\n"));
                }
            };
            let text = sspur_syntax::decode(source).inspect_err(complain).ok()?;
            let file = sspur_syntax::parse(text).inspect_err(complain).ok()?;
            Some(describe(text, &file))
        };
        self.definitions.get_or_init(parse).as_deref()
    }

    fn all(&self) -> Vec<Found<'_>> {
        fn add<'d>(it: &'d Description, owner: Option<&'d Description>, all: &mut Vec<Found<'d>>) {
            let path = match owner {
                Some(owner) => format!("{}.{}", owner.name, it.name),
                None => it.name.to_string(),
            };
            all.push(Found {
                path,
                description: it,
                owner,
            });
            it.members
                .iter()
                .for_each(|member| add(member, Some(it), all));
        }
        let mut all = Vec::new();
        for definition in self.definitions().unwrap_or_default() {
            add(definition, None, &mut all);
        }
        all
    }

    /// What `name` stands for here, whether it is public or not.
    fn named(&self, name: &str) -> Vec<Found<'_>> {
        let qualified = |path: &String| name.strip_prefix(path.as_str())?.strip_prefix('.');
        let name = self.paths.iter().find_map(qualified).unwrap_or(name);
        let text = String::from_utf8_lossy(&self.package.source);
        if !name.split('.').all(|part| text.contains(part)) {
            return Vec::new();
        }
        let mut all = self.all();
        // A member that has the name of its owner is shown with that owner.
        let is_bare_match = |it: &Found| {
            it.description.name == name && it.owner.is_none_or(|owner| owner.name != name)
        };
        all.retain(|it| it.path == name || is_bare_match(it));
        all
    }

    /// The user's own modules hide nothing from the user.
    fn shows(&self, found: &Found) -> bool {
        found.description.is_pub || self.package.role != Role::Dependency
    }

    fn full_entry(&self, found: &Found) -> String {
        let Found {
            description, owner, ..
        } = found;
        let text = String::from_utf8_lossy(&self.package.source);
        let line = LineIndex::new(&text).line(description.span.start);
        let within = owner.map_or(String::new(), |it| format!("in {}, ", it.name));
        let place = format!("({within}{}:{line})", self.package.path.display());
        let mut said = Vec::from_iter(description.comment.lines().map(String::from));
        // The comments in a type or an effect are in its signature, as that is quoted whole.
        for method in description
            .members
            .iter()
            .filter(|it| it.kind == Kind::Method && !it.comment.is_empty())
        {
            said.push(format!("{}: {}", method.name, method.comment));
        }
        said.push(place);
        entry(&description.signature, &said.join("\n"))
    }

    /// The package's definitions, apart from tests. Of a dependency or a module, the public ones.
    fn listing(&self) -> Option<Vec<String>> {
        let package = self.package;
        let heading = match package.role {
            Role::LoneFile | Role::OtherFile => format!("file {}\n", package.path.display()),
            _ => format!("package {} {}\n", package.name, package.version),
        };
        let listed = self.definitions()?.iter();
        let listed = listed.filter(|it| it.kind != Kind::Test && (it.is_pub || package.is_root()));
        let entries = listed.map(|it| entry(&it.signature, &it.comment));
        Some([heading].into_iter().chain(entries).collect())
    }
}

impl<'a> Sources<'a> {
    pub fn new(packages: Option<&'a Packages>) -> Self {
        let Some(packages) = packages else {
            return Sources(Vec::new());
        };
        let visible = packages.visible_from(packages.root_id());
        let source = |(_, package): (_, &'a Package)| {
            let written = visible.iter().filter(|(_, name)| *name == package.name);
            let mut paths: Vec<_> = written.map(|(path, _)| path.to_string()).collect();
            paths.extend((package.role != Role::LoneFile).then(|| package.name.to_string()));
            Source {
                package,
                paths,
                definitions: OnceCell::new(),
            }
        };
        Sources(packages.iter().rev().map(source).collect())
    }

    /// Every definition and package of that name.
    pub fn entries(&self, name: &str) -> Vec<String> {
        let mut entries = Vec::new();
        for source in &self.0 {
            let shown = source.named(name).into_iter().filter(|it| source.shows(it));
            entries.extend(shown.map(|found| source.full_entry(&found)));
        }
        let packages = self
            .0
            .iter()
            .filter(|it| it.paths.iter().any(|path| path == name));
        entries.extend(packages.filter_map(Source::listing).flatten());
        entries
    }

    /// The package that has `name`, and does not show it.
    pub fn keeping_private(&self, name: &str) -> Option<&str> {
        let source = self.0.iter().find(|it| !it.named(name).is_empty())?;
        Some(&source.package.name)
    }

    /// Each name that [`Self::entries`] finds, with all its qualifiers.
    pub fn full_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for source in &self.0 {
            let package = source.paths.first().map_or("", String::as_str);
            let shown = source.all().into_iter().filter(|it| source.shows(it));
            names.extend(shown.map(|it| format!("{package}.{}", it.path)));
            names.extend(source.paths.iter().cloned());
        }
        names
    }

    /// The root's definitions, and the names of the other packages.
    pub fn overview(&self) -> Outcome<Vec<String>> {
        let Some((root, others)) = self.0.split_first() else {
            return Ok(Vec::new());
        };
        let mut entries = root.listing().ok_or(Failure::silent(1))?;
        let mut names: Vec<_> = others.iter().map(|it| it.package.name.as_str()).collect();
        names.sort_unstable();
        entries.extend((!names.is_empty()).then(|| name_list("Dependencies:", names)));
        Ok(entries)
    }
}
