//! Renames a symbol everywhere, unless that could change what the program means.
//!
//! No list of rules would cover every way in which one name can capture another. So the edit is
//! tried: each file that it may affect is checked again, and every name must mean what it meant.

use super::forms::forms_with;
use super::navigation::{files_that_may_use, holds};
use super::{Answer, Refusal, Request, field};
use crate::model::{Analysis, File, Occurrence, Symbol};
use crate::source::scan::{RESERVED, is_word_byte};
use lsp_server::ErrorCode;
use serde_json::{Value, json};
use sspur_check::hir::trace::{Form, Meaning};
use sspur_syntax::describe::Kind;
use sspur_syntax::{Declaration, Diagnostic, Namespace, Span, ast};
use std::rc::Rc;

fn refuse<T>(reason: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal(ErrorCode::RequestFailed, reason.into()))
}

pub fn prepare(request: &mut Request) -> Answer {
    let analysis = request.analysis()?;
    let found = target(request, &analysis)?;
    Ok(json!(found.map(|it| analysis.text().range(it.span))))
}

/// The name at the cursor, if it is one that the user may change.
fn target<'a>(
    request: &Request,
    analysis: &'a Analysis,
) -> Result<Option<&'a Occurrence>, Refusal> {
    let Some(found) = analysis.at_position(request.position()?).last() else {
        return Ok(None);
    };
    let name = analysis.text().slice(found.span);
    match &found.symbol {
        Symbol::Package(_) => refuse(format!("'{name}' is a package, which its sspur.toml names")),
        Symbol::Declared(declaration) if !declaration.package.is_empty() => {
            let project = request.workspace.project(request.file);
            let package = &declaration.package;
            if project
                .named(package)
                .is_none_or(|id| project.is_fetched(id))
            {
                return refuse(format!(
                    "'{name}' belongs to {package}, which is fetched and cannot be edited"
                ));
            }
            Ok(Some(found))
        }
        symbol if analysis.declaration_of(symbol).is_none() => {
            refuse(format!("'{name}' is built in"))
        }
        _ => Ok(Some(found)),
    }
}

struct Renaming<'a> {
    symbol: &'a Symbol,
    old: &'a str,
    new: &'a str,
}

pub fn rename(request: &mut Request) -> Answer {
    let analysis = request.analysis()?;
    let Some(found) = target(request, &analysis)? else {
        return refuse("there is no name here to change");
    };
    let new: &str = &field::<String>(request.params, "newName")?;
    let (symbol, old) = (&found.symbol, analysis.text().slice(found.span));
    if new == old {
        return Ok(Value::Null);
    }
    let renaming = Renaming { symbol, old, new };
    // A value's text has the names of its type, and a file can show a value that it never names.
    let is_data = matches!(symbol, Symbol::Declared(it) if matches!(it.namespace, Namespace::Type | Namespace::Variant));
    let has_a_name = |source: &[u8]| holds(source, old) || holds(source, new);
    let mut trials = Vec::new();
    let mut warning = None;
    let files = files_that_may_use(request, symbol, &|source| is_data || has_a_name(source))?;
    for project in request.workspace.projects.iter() {
        let root = project.packages().root();
        if let (Symbol::Declared(_), Some(failure)) = (symbol, &project.failure)
            && holds(&root.source, old)
        {
            let place = root.path.display();
            return refuse(format!(
                "{place} may use '{old}', but cannot be checked: {failure}"
            ));
        }
    }
    for &file in &files {
        let before = request.workspace.analysis(file)?;
        let place = request.workspace.path(file).display();
        if file == files[0] {
            renaming.check_new_name(&before)?;
        }
        let forms = forms_with(symbol, request.workspace.project(file), &before);
        if forms.contains(&Form::Json) {
            return refuse(format!(
                "'{old}' is part of the JSON or other data that {place} reads or writes, which a rename would change"
            ));
        } else if forms.contains(&Form::Display) {
            warning = Some(format!(
                "{place} may show values whose text has '{old}'; it will now have '{new}'"
            ));
        }
        if has_a_name(request.workspace.text(file).as_str().as_bytes()) {
            if renaming.may_be_hidden(&before) {
                return refuse(format!(
                    "errors in {place} may hide a use of '{old}'; mend them first"
                ));
            }
            let edits = renaming.edits(&before);
            trials.push(Trial {
                file,
                before,
                edits,
            });
        }
    }
    renaming.try_out(request, &trials)?;
    request.warning = warning;
    let changed = trials
        .iter()
        .filter(|it| !it.edits.is_empty())
        .map(|trial| {
            let edits = trial
                .edits
                .iter()
                .map(|(span, new)| trial.before.text().edit(*span, new));
            (trial.file, edits.collect())
        });
    Ok(request.workspace_edit(changed.collect()))
}

/// One file that has the old name or the new one.
struct Trial {
    file: File,
    before: Rc<Analysis>,
    edits: Vec<(Span, String)>,
}

fn errors(analysis: &Analysis) -> impl Iterator<Item = &Diagnostic> {
    analysis
        .checked
        .diagnostics
        .iter()
        .filter(|it| it.is_error())
}

impl Renaming<'_> {
    /// `home` is the file that declares the symbol.
    fn check_new_name(&self, home: &Analysis) -> Result<(), Refusal> {
        let Renaming { old, new, .. } = *self;
        let is_function =
            matches!(self.symbol, Symbol::Declared(it) if it.namespace == Namespace::Function);
        let mut definitions = home.outline.definitions.iter().map(|(it, _)| it);
        let is_named_in_c = |item: &ast::Item| matches!(&item.kind, ast::ItemKind::Extern(it) if it.header.name.name == old && it.symbol.is_none());
        if !new.bytes().all(is_word_byte)
            || !new.starts_with(|it: char| !it.is_ascii_digit())
            || new == "_"
        {
            refuse(format!("'{new}' is not a name"))
        } else if RESERVED.contains(&new) {
            refuse(format!("'{new}' is a reserved word"))
        } else if ast::is_upper(new) != ast::is_upper(old) {
            let case = if ast::is_upper(old) {
                "a capital"
            } else {
                "a small letter"
            };
            refuse(format!(
                "the new name must start with {case}, as '{old}' does"
            ))
        } else if definitions.any(|it| it.name == new && it.kind != Kind::Impl) {
            refuse(format!("'{new}' is already the name of a definition"))
        } else if is_function && (old == "main" || new == "main") {
            refuse("a program starts at the function 'main', so this would change where it starts")
        } else if is_function && home.file.items.iter().any(is_named_in_c) {
            refuse(format!(
                "'{old}' is also the name of the C function; add 'as \"{old}\"' to its declaration first"
            ))
        } else {
            Ok(())
        }
    }

    /// Whether the file may have a use that the checker did not get to.
    fn may_be_hidden(&self, analysis: &Analysis) -> bool {
        let tokens = analysis.tokens();
        let is_unknown = |index: usize| {
            tokens.text(index) == self.old && analysis.at(tokens.list[index].span.start).is_empty()
        };
        // A local cannot be used outside its definition.
        let scope = match (self.symbol, analysis.declaration_of(self.symbol)) {
            (Symbol::Local(_) | Symbol::Generic(_), Some(at)) => {
                analysis.file.items.iter().find(|it| it.span.end >= at.end)
            }
            _ => None,
        };
        let mut indices = scope.map_or(0..tokens.list.len(), |it| tokens.within(it.span));
        analysis.outline.is_repaired || errors(analysis).next().is_some() && indices.any(is_unknown)
    }

    fn edits(&self, analysis: &Analysis) -> Vec<(Span, String)> {
        let Renaming { old, new, .. } = *self;
        let edit = |it: &Occurrence| match (analysis.at(it.span.start).len(), it.is_field()) {
            (1, _) => (it.span, new.into()),
            // `Point{x}` has two names in one.
            (_, true) => (it.span, format!("{new}: {old}")),
            (_, false) => (it.span, format!("{old}: {new}")),
        };
        analysis.occurrences_of(self.symbol).map(edit).collect()
    }

    /// Makes the edits, compares the files with what they were, and takes the edits back.
    fn try_out(&self, request: &mut Request, trials: &[Trial]) -> Result<(), Refusal> {
        let workspace = &mut *request.workspace;
        let mut originals = Vec::new();
        for Trial {
            file,
            before,
            edits,
        } in trials.iter().filter(|it| !it.edits.is_empty())
        {
            let (path, source) = (
                workspace.path(*file).to_owned(),
                &workspace.project(*file).packages()[file.id].source,
            );
            if source != before.text().as_str().as_bytes() {
                return refuse(format!("{} is not UTF-8", path.display()));
            }
            originals.push((path, workspace.text(*file), before.text().replaced(edits)));
        }
        for (path, text, edited) in &mut originals {
            workspace.set_text(path, &text.revised(std::mem::take(edited)).into());
        }
        let verdict = trials.iter().try_for_each(|trial| {
            let after = workspace.analysis(trial.file)?;
            self.difference(trial, &after).map_or(Ok(()), |reason| {
                let (new, place) = (self.new, workspace.path(trial.file).display());
                refuse(format!("'{new}' cannot be used: in {place}, {reason}"))
            })
        });
        for (path, text, _) in &originals {
            workspace.set_text(path, text);
        }
        verdict
    }

    fn renamed(&self, declaration: &Declaration) -> Declaration {
        let whole = Declaration {
            slot: None,
            ..declaration.clone()
        };
        let mut renamed = declaration.clone();
        if self.symbol.is_same(&Symbol::Declared(whole)) {
            renamed.name = self.new.into();
        }
        renamed
    }

    fn difference(&self, Trial { before, .. }: &Trial, after: &Analysis) -> Option<String> {
        if after.outline.is_repaired {
            return Some("it would be read as a keyword".into());
        }
        let mut earlier = errors(before);
        if let Some(error) =
            errors(after).find(|it| earlier.next().is_none_or(|old| old.code != it.code))
        {
            let line = after.text().line_of(error.span.start) + 1;
            return Some(format!("line {line} would have an error: {}", error.msg));
        }
        let (were, are) = (&before.trace.mentions, &after.trace.mentions);
        let changed = were.iter().zip(are).find(|(was, is)| match &was.meaning {
            Meaning::Declared(declaration) => {
                is.meaning != Meaning::Declared(self.renamed(declaration))
            }
            meaning => is.meaning != *meaning,
        });
        if let Some((was, _)) = changed {
            let line = before.text().line_of(was.within.start) + 1;
            return Some(format!(
                "a name on line {line} would come to mean something else"
            ));
        }
        // The trace leaves out built-in types and type parameters, but one can capture the other.
        let kinds = |it: &Analysis| {
            Vec::from_iter(
                it.occurrences
                    .iter()
                    .map(|it| std::mem::discriminant(&it.symbol)),
            )
        };
        let generics = |it: &Analysis| {
            let declared = it.occurrences.iter().filter_map(|it| match it.symbol {
                Symbol::Generic(span) => Some(span),
                _ => None,
            });
            Vec::from_iter(declared.map(|span| it.occurrences.partition_point(|it| it.span < span)))
        };
        (were.len() != are.len()
            || kinds(before) != kinds(after)
            || generics(before) != generics(after))
        .then(|| "another name would come to mean something else".into())
    }
}
