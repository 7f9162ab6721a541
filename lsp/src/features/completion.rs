//! What could be written at the cursor.
//!
//! A made-up name is put there, the text is repaired, and the checker says what it would have
//! accepted in that place. So the offers follow the very rules by which names are resolved.

use super::{Answer, Request};
use crate::model::{Analysis, Outline, Project, Symbol};
use crate::source::scan::{self, DEFINING, Kind, RESERVED, Tokens, is_word_byte, nesting};
use crate::source::text::Text;
use lsp_types::{CompletionItem, CompletionItemKind as ItemKind, InsertTextFormat};
use serde_json::json;
use smol_str::SmolStr;
use sspur_check::hir::trace::{Choices, Trace};
use sspur_check::interface::Interface;
use sspur_gen::packages::PackageId;
use sspur_library::TOPICS;
use sspur_syntax::{Declaration, Namespace, Span, ast};

const PROBE: &str = "typed_at_the_cursor";

/// Each with its label. All but the last field of a snippet have a default.
const DEFINITION_SNIPPETS: [(&str, &str); 3] = [
    ("fn", "fn ${1:name}(${2:x: Int}) -> ${3:Int}\n= $0"),
    ("type", "type ${1:Name} = {${2:field}: ${3:Int}\\}$0"),
    ("test", "test ${1:name} = $0"),
];
const BODY_SNIPPETS: [(&str, &str); 5] = [
    ("is", "is ${1:some(x)}$0"),
    ("guard", "${1:some(x)} = ${2:value} else $0"),
    ("if", "if ${1:condition} then ${2:value} else $0"),
    ("for", "for ${1:x} in ${2:xs}\n  $0"),
    ("match", "match ${1:value}\n| ${2:pattern} => $0"),
];

pub fn complete(request: &mut Request) -> Answer {
    let text = request.text();
    let cursor = text.offset(request.position()?) as usize;
    let (before, after) = text.as_str().split_at(cursor);
    let is_in_word = |it: char| it.is_ascii() && is_word_byte(it as u8);
    let start = before.trim_end_matches(is_in_word).len();
    let end = text.as_str().len() - after.trim_start_matches(is_in_word).len();
    let word = Span::new(start as u32, end as u32);

    // Only the definition at the cursor is scanned, up to the cursor.
    let is_first =
        |line: &u32| crate::source::repair::starts_definition(text.slice(text.line(*line)));
    let first_line = (0..text.line_of(word.start) + 1)
        .rfind(is_first)
        .unwrap_or(0);
    let from = (text.line(first_line).start as usize).min(start);
    let written = format!("{}{PROBE}", &before[from..start]);
    let scanned = scan::scan(&written);
    let (tokens, probe) = (scanned.of(&written), scanned.tokens.len() - 1);
    let is_number = before[start..].starts_with(|it: char| it.is_ascii_digit());
    if tokens.text(probe) != PROBE || is_number && tokens.before(probe, 1) != "." {
        return Ok(json!([]));
    }

    let (workspace, file) = (&mut *request.workspace, request.file);
    workspace.projects[file.project].prepare(file.id, &workspace.threads)?;
    let project = workspace.project(file);
    let mut analysis = analyse(project, file.id, &text, word, PROBE);
    if !analysis.text().as_str().contains(PROBE) {
        // The line was beyond repair, so only the operand at the cursor is kept of it.
        let line = text.line(text.line_of(word.start));
        let lead =
            text.slice(line).len() - text.slice(line).trim_start_matches([' ', '\t', '=']).len();
        let operand = &written[tokens.list[operand_start(&tokens, probe)].span.start as usize..];
        analysis = analyse(
            project,
            file.id,
            &text,
            Span::new(line.start + lead as u32, line.end),
            operand,
        );
    }
    let mut offers = Offers {
        project,
        analysis: &analysis,
        visible: project.packages().visible_from(file.id),
        has_snippets: request
            .settings
            .client_has("/textDocument/completion/completionItem/snippetSupport"),
        items: Vec::new(),
    };
    offers.fill(
        &tokens,
        probe,
        scanned.open.last().map(|it| tokens.from(it.at)),
    );
    Ok(json!(offers.items))
}

/// Checks the text with `span` replaced. The bodies of other functions have no bearing, and are left out.
fn analyse(project: &Project, id: PackageId, text: &Text, span: Span, new: &str) -> Analysis {
    let (outline, mut file) = Outline::parse(text.revised(text.replaced(&[(span, new)])).into());
    for item in &mut file.items {
        if let ast::ItemKind::Function(ast::Function { body, .. })
        | ast::ItemKind::Test(ast::Test { body, .. }) = &mut item.kind
            && !outline.text.slice(item.span).contains(PROBE)
        {
            body.kind = ast::ExprKind::Hole;
        }
    }
    let mut trace = Trace::default();
    trace.probe = Some(PROBE.into());
    project.analyse(id, outline, file, trace)
}

/// The first token of an operand such as `f(x).g[0].h`, given its last.
fn operand_start(tokens: &Tokens, mut index: usize) -> usize {
    while index > 0 {
        let (this, previous) = (tokens.text(index), tokens.before(index, 1));
        let touches = tokens.list[index - 1].span.end == tokens.list[index].span.start;
        let is_operand = matches!(
            tokens.list[index - 1].kind,
            Kind::Word | Kind::Str | Kind::Number
        );
        index = match nesting(previous) {
            _ if !touches => break,
            -1 if this == "." || nesting(this) == 1 => {
                tokens.partner(index - 1).unwrap_or(index - 1)
            }
            0 if previous == "." || is_operand && (this == "." || nesting(this) == 1) => index - 1,
            _ => break,
        };
    }
    index
}

/// The `a.b` that stands before the dot that comes before `index`.
fn qualifier(tokens: &Tokens, mut index: usize) -> String {
    let mut parts = Vec::new();
    while tokens.before(index, 1) == "." && index >= 2 {
        index -= 2;
        parts.insert(0, tokens.text(index));
    }
    parts.join(".")
}

struct Offers<'a> {
    project: &'a Project,
    analysis: &'a Analysis,
    visible: Vec<(SmolStr, SmolStr)>,
    has_snippets: bool,
    items: Vec<CompletionItem>,
}

impl Offers<'_> {
    /// `opener` is the bracket that the probe stands in.
    fn fill(&mut self, tokens: &Tokens, probe: usize, opener: Option<usize>) {
        use Namespace::*;
        let previous = tokens.before(probe, 1);
        let is_import = tokens.text(0) == "use";
        let starts_line = matches!(
            tokens
                .source
                .strip_suffix(PROBE)
                .and_then(|it| it.chars().next_back()),
            None | Some('\n')
        );
        match &self.analysis.trace.choices {
            Some(Choices::Member(members)) if !members.is_empty() => {
                for (name, meaning) in members {
                    self.add(
                        name,
                        Symbol::of(meaning).or_else(|| Symbol::topic(&["fn"], name)),
                    );
                }
            }
            _ if previous == "." => self.qualified(&qualifier(tokens, probe)),
            _ if starts_line => {
                self.keywords(&DEFINING);
                self.snippets(&DEFINITION_SNIPPETS);
            }
            _ if is_import => match opener {
                Some(brace) => self.qualified(&qualifier(tokens, brace)),
                None => self.packages(),
            },
            Some(Choices::Value(locals)) => {
                let mut locals = Vec::from_iter(locals.iter().filter(|(name, _)| name != "_"));
                locals.sort_by_key(|(name, _)| name);
                locals
                    .iter()
                    .for_each(|(name, meaning)| self.add(name, Symbol::of(meaning)));
                self.values();
                // Until its call is written, `f[T` reads as indexing.
                if previous == "[" {
                    self.topics(&["type"]);
                }
            }
            _ if tokens.is_in_row(probe) => self.names(&[Effect], &["effect"]),
            _ if matches!(previous, ":" | "->" | "[" | "impl" | "derive" | "new") => {
                self.names(&[Type, Trait], &["type", "trait"]);
                self.keywords(&["Self"]);
            }
            _ if previous == "|" => self.names(&[Variant, Operation, Type], &["value", "fn"]),
            _ => {
                self.values();
                self.topics(&["type"]);
            }
        }
    }

    fn values(&mut self) {
        use Namespace::*;
        self.names(
            &[Function, Variant, Type, Operation, Method],
            &["fn", "value", "namespace"],
        );
        let rows = sspur_library::all()
            .filter(|(_, row)| row.receiver.is_none() && !row.name().contains('.'));
        rows.for_each(|(id, row)| self.add(row.name(), Some(Symbol::Builtin(id))));
        self.keywords(&RESERVED);
        self.snippets(&BODY_SNIPPETS);
    }

    /// The names of these kinds that need no qualifier, and the packages that may have more.
    fn names(&mut self, namespaces: &[Namespace], topics: &[&str]) {
        let Analysis { checked, trace, .. } = self.analysis;
        let sums = sspur_library::DATA_TYPES
            .iter()
            .filter(|it| !it.is_record());
        let variants = sums
            .flat_map(|it| it.variants)
            .map(|(name, _)| Declaration::new("", Namespace::Variant, name));
        let all = declarations(&checked.interface, true)
            .chain(trace.imports.iter().cloned())
            .chain(variants);
        for declaration in all.filter(|it| namespaces.contains(&it.namespace) && it.name != PROBE) {
            self.add(
                &declaration.name.clone(),
                Some(Symbol::Declared(declaration)),
            );
        }
        self.packages();
        self.topics(topics);
    }

    fn topics(&mut self, kinds: &[&str]) {
        for (at, topic) in TOPICS.iter().enumerate() {
            if kinds.contains(&topic.kind()) && !topic.header.contains(": Self") {
                self.add(topic.name(), Some(Symbol::Topic(at)));
            }
        }
    }

    fn packages(&mut self) {
        for (path, name) in self
            .visible
            .clone()
            .into_iter()
            .filter(|(path, _)| !path.contains('.'))
        {
            self.add(&path, Some(Symbol::Package(name)));
        }
    }

    /// What can follow `path.`, if that is a package or a namespace of the library.
    fn qualified(&mut self, path: &str) {
        let (project, prefix) = (self.project, format!("{path}."));
        let mut is_package = false;
        for (written, name) in self.visible.clone() {
            if let Some(module) = written.strip_prefix(&prefix) {
                self.add(module, Some(Symbol::Package(name)));
            } else if written == path
                && let Some(interface) = project.named(&name).and_then(|id| project.interface(id))
            {
                is_package = true;
                for declaration in declarations(interface, false) {
                    self.add(
                        &declaration.name.clone(),
                        Some(Symbol::Declared(declaration)),
                    );
                }
            }
        }
        for (id, row) in sspur_library::all().filter(|_| !is_package) {
            if let Some(name) = row.name().strip_prefix(&prefix) {
                self.add(name, Some(Symbol::Builtin(id)));
            }
        }
    }

    /// Editors keep the order in which items are added, where they match equally well.
    fn push(&mut self, label: &str, kind: ItemKind) -> &mut CompletionItem {
        self.items.push_mut(CompletionItem {
            label: label.into(),
            kind: Some(kind),
            sort_text: Some(format!("{:05}", self.items.len())),
            ..CompletionItem::default()
        })
    }

    fn add(&mut self, label: &str, symbol: Option<Symbol>) {
        let info = symbol
            .as_ref()
            .and_then(|it| self.project.describe(self.analysis, it));
        let item = self.push(label, symbol.as_ref().map_or(ItemKind::FIELD, kind_of));
        if let Some(info) = info {
            item.documentation = info.documentation();
            item.detail = Some(super::signatures::on_one_line(&info.signature));
        }
    }

    fn keywords(&mut self, words: &[&str]) {
        for word in words {
            self.push(word, ItemKind::KEYWORD);
        }
    }

    fn snippets(&mut self, snippets: &[(&str, &str)]) {
        let has_snippets = self.has_snippets;
        for (label, snippet) in snippets {
            let fields = snippet.strip_suffix("$0").unwrap_or(snippet).split("${");
            let defaults = fields.enumerate().map(|(at, it)| {
                if at == 0 {
                    it.into()
                } else {
                    it[2..].replacen('}', "", 1)
                }
            });
            let plain = String::from_iter(defaults).replace('\\', "");
            let item = self.push(label, ItemKind::SNIPPET);
            item.detail = plain.lines().next().map(String::from);
            item.insert_text = Some(if has_snippets {
                snippet.to_string()
            } else {
                plain
            });
            item.insert_text_format = has_snippets.then_some(InsertTextFormat::SNIPPET);
        }
    }
}

fn declarations(interface: &Interface, with_private: bool) -> impl Iterator<Item = Declaration> {
    let Interface {
        types,
        effects,
        traits,
        ..
    } = interface;
    let mut all = Vec::new();
    all.extend(
        interface
            .functions
            .iter()
            .map(|(name, it)| (Namespace::Function, name, it.public)),
    );
    all.extend(
        types
            .iter()
            .map(|(name, it)| (Namespace::Type, name, it.public)),
    );
    all.extend(
        effects
            .iter()
            .map(|(name, it)| (Namespace::Effect, name, it.public)),
    );
    all.extend(
        traits
            .iter()
            .map(|(name, it)| (Namespace::Trait, name, it.public)),
    );
    all.extend(interface.variants.iter().map(|(name, it)| {
        (
            Namespace::Variant,
            name,
            types.get(&it.owner).is_some_and(|it| it.public),
        )
    }));
    all.extend(interface.operations.iter().map(|(name, it)| {
        (
            Namespace::Operation,
            name,
            effects.get(&it.owner).is_some_and(|it| it.public),
        )
    }));
    all.extend(interface.methods.iter().map(|(name, it)| {
        (
            Namespace::Method,
            name,
            traits.get(&it.owner).is_some_and(|it| it.public),
        )
    }));
    all.retain(|(.., is_public)| with_private || *is_public);
    all.into_iter()
        .map(|(namespace, name, _)| Declaration::new(&interface.package, namespace, name))
}

fn kind_of(symbol: &Symbol) -> ItemKind {
    match symbol {
        Symbol::Declared(it) if it.slot.is_some() => ItemKind::FIELD,
        Symbol::Declared(it) => match it.namespace {
            Namespace::Type => ItemKind::STRUCT,
            Namespace::Function | Namespace::Operation => ItemKind::FUNCTION,
            Namespace::Effect => ItemKind::EVENT,
            Namespace::Trait => ItemKind::INTERFACE,
            Namespace::Variant => ItemKind::ENUM_MEMBER,
            Namespace::Method => ItemKind::METHOD,
        },
        Symbol::Builtin(id) if sspur_library::get(*id).receiver.is_some() => ItemKind::METHOD,
        Symbol::Builtin(_) | Symbol::Test(_) => ItemKind::FUNCTION,
        Symbol::Topic(at) => match TOPICS[*at].kind() {
            "type" => ItemKind::STRUCT,
            "trait" => ItemKind::INTERFACE,
            "effect" => ItemKind::EVENT,
            "namespace" => ItemKind::MODULE,
            "value" => ItemKind::ENUM_MEMBER,
            _ => ItemKind::FUNCTION,
        },
        Symbol::Local(_) => ItemKind::VARIABLE,
        Symbol::Generic(_) => ItemKind::TYPE_PARAMETER,
        Symbol::Package(_) => ItemKind::MODULE,
    }
}
