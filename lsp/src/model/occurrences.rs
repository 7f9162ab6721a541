//! Gives each name in a file its symbol, from the checker's trace and the declarations.

use super::analysis::{Analysis, Symbol};
use super::outline::namespace_of;
use crate::source::scan::{self, Token, Tokens};
use crate::source::walk::{self, Node};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_check::hir::trace::{Meaning, Mention};
use sspur_syntax::describe::{Description, Kind};
use sspur_syntax::{Declaration, Namespace, Span, ast};

#[derive(Clone, Debug)]
pub struct Occurrence {
    pub span: Span,
    pub symbol: Symbol,
    pub is_declaration: bool,
}

impl Occurrence {
    pub fn is_field(&self) -> bool {
        matches!(&self.symbol, Symbol::Declared(it) if it.slot.is_some())
    }
}

/// The tokens of a file, in whose strings the tree tells which braces interpolate.
pub fn tokens(source: &str, file: &ast::File) -> Vec<Token> {
    let mut braces = rustc_hash::FxHashSet::default();
    for node in walk::nodes(&file.items) {
        if let Node::Expr(expr) = node
            && let ast::ExprKind::Interpolation(segments) = &expr.kind
        {
            braces.extend(segments.iter().filter_map(|segment| match segment {
                ast::Segment::Value(value) => source[..value.span.start as usize].rfind('{'),
                ast::Segment::Text(_) => None,
            }));
        }
    }
    scan::scan_with(source, &|at| braces.contains(&at)).tokens
}

pub fn find(analysis: &Analysis, visible: &[(SmolStr, SmolStr)]) -> Vec<Occurrence> {
    let mut finder = Finder {
        analysis,
        tokens: analysis.tokens(),
        found: vec![[None, None]; analysis.tokens.len()],
    };
    finder.declarations();
    let locals = finder.bindings();
    for mention in &analysis.trace.mentions {
        let symbol = match mention.meaning {
            Meaning::Local(binding) => Some(Symbol::Local(locals[binding])),
            _ => Symbol::of(&mention.meaning),
        };
        if let Some(symbol) = symbol {
            for index in finder.locate(mention) {
                finder.set(index, symbol.clone(), false);
            }
        }
    }
    analysis
        .file
        .items
        .iter()
        .for_each(|item| finder.item(item));
    finder.remaining_words(visible);
    finder.found.into_iter().flatten().flatten().collect()
}

struct Finder<'a> {
    analysis: &'a Analysis,
    tokens: Tokens<'a>,
    /// For each token, the field that it names and whatever else it names. The first claim holds.
    found: Vec<[Option<Occurrence>; 2]>,
}

impl Finder<'_> {
    fn set(&mut self, index: usize, symbol: Symbol, is_declaration: bool) {
        let occurrence = Occurrence {
            span: self.tokens.list[index].span,
            symbol,
            is_declaration,
        };
        self.found[index][usize::from(!occurrence.is_field())].get_or_insert(occurrence);
    }

    fn is_free(&self, index: usize) -> bool {
        self.tokens.is_word(index) && self.found[index].iter().all(Option::is_none)
    }

    fn set_named(&mut self, span: Span, name: &str, symbol: Symbol, is_declaration: bool) {
        let mut indices = self.tokens.within(span);
        if let Some(index) = indices.find(|index| self.tokens.text(*index) == name) {
            self.set(index, symbol, is_declaration);
        }
    }

    fn locate(&self, mention: &Mention) -> Vec<usize> {
        let (tokens, within) = (&self.tokens, self.tokens.within(mention.within));
        let is_it = |index: &usize| {
            tokens.text(*index) == mention.name
                && (tokens.before(*index, 1) == ".") == mention.after_dot
        };
        // In an interpolation that has `\"`, the parser gives every part the span of the whole.
        if tokens.before(within.start, 1) == "{"
            && tokens.text(within.end) == "}"
            && tokens
                .list
                .get(within.start.wrapping_sub(2))
                .is_some_and(|it| it.kind == scan::Kind::Str)
            && tokens.source[mention.within.range()].contains("\\\"")
        {
            return within.filter(is_it).collect();
        }
        let first_word = within.clone().find(|index| tokens.is_word(*index));
        let found = match mention.after_dot {
            true => within.clone().find(is_it),
            // A field in the path of an update may follow a dot or not.
            false if matches!(&mention.meaning, Meaning::Declared(it) if it.slot.is_some()) => {
                within
                    .clone()
                    .find(|index| tokens.text(*index) == mention.name)
            }
            false => first_word.filter(|index| tokens.text(*index) == mention.name),
        };
        found.into_iter().collect()
    }

    fn declarations(&mut self) {
        for (definition, _) in &self.analysis.outline.definitions {
            if definition.kind == Kind::Test {
                let symbol = Symbol::Test(definition.name.clone());
                self.set_named(definition.span, &definition.name, symbol, true);
            }
            self.declaration(definition);
        }
    }

    fn declaration(&mut self, definition: &Description) {
        let (own, name) = (&self.analysis.checked.interface, &definition.name);
        let Some(namespace) = namespace_of(definition.kind) else {
            return;
        };
        let declaration = Declaration::new(&own.package, namespace, name);
        for (at, member) in definition.members.iter().enumerate() {
            let is_alias = || {
                own.variants
                    .get(&member.name)
                    .is_none_or(|it| it.owner != *name)
            };
            match member.kind {
                Kind::Field => {
                    let symbol = Symbol::Declared(declaration.clone().slot(at));
                    self.set_named(member.span, &member.name, symbol, true);
                }
                Kind::Variant if is_alias() => {}
                _ => self.declaration(member),
            }
        }
        self.set_named(definition.span, name, Symbol::Declared(declaration), true);
    }

    /// Marks where locals are declared. For each binding, gives the first that is the same local to
    /// a reader: each clause binds the parameters anew, and each alternative of a pattern its names.
    fn bindings(&mut self) -> Vec<usize> {
        let mut same = FxHashMap::default();
        for node in walk::nodes(&self.analysis.file.items) {
            match node {
                Node::Header(header) => {
                    let nowhere = Span::new(header.span.end, header.span.end);
                    same.extend((header.posts.iter()).map(|it| ((it.span, &RESULT), nowhere)));
                    for clause in header.pres.iter().chain(&header.posts) {
                        for ast::Slot { name, .. } in &header.params {
                            same.entry((clause.span, &name.name)).or_insert(name.span);
                        }
                    }
                }
                Node::Pattern(pattern)
                    if let ast::PatternKind::Or(alternatives) = &pattern.kind =>
                {
                    let first = FxHashMap::from_iter(walk::binders(pattern));
                    for (name, later) in alternatives[1..].iter().flat_map(walk::binders) {
                        let Some(first) = first.get(name) else {
                            continue;
                        };
                        let first = same.get(&(first.span, name)).unwrap_or(&first.span);
                        same.insert((later.span, name), *first);
                    }
                }
                _ => {}
            }
        }
        let mut firsts = FxHashMap::default();
        let bindings = self.analysis.trace.bindings.iter().enumerate();
        let first = bindings.map(|(at, binding)| {
            let name = &binding.name;
            let declared = *same.get(&(binding.span, name)).unwrap_or(&binding.span);
            let first = *firsts.entry((declared, name)).or_insert(at);
            self.set_named(declared, name, Symbol::Local(first), name != "_");
            if binding.span.range().len() == name.len() {
                self.set_named(binding.span, name, Symbol::Local(first), false);
            }
            first
        });
        first.collect()
    }

    /// Links an impl's methods to the trait's, and finds the uses of type and row parameters.
    fn item(&mut self, item: &ast::Item) {
        let generics = match &item.kind {
            ast::ItemKind::Type(definition) => &definition.generics,
            ast::ItemKind::Effect(effect) => &effect.generics,
            ast::ItemKind::Function(ast::Function { header, .. })
            | ast::ItemKind::Extern(ast::Extern { header, .. })
            | ast::ItemKind::Rule(ast::Rule { header, .. }) => &header.generics,
            ast::ItemKind::Trait(definition) => {
                let headers = definition.methods.iter().map(|it| &it.header);
                self.method_generics(headers, item.span);
                &definition.generics
            }
            ast::ItemKind::Impl(block) => {
                self.method_generics(block.methods.iter().map(|it| &it.header), item.span);
                let of_trait = self
                    .tokens
                    .from(block.of_trait.name.span.end)
                    .saturating_sub(1);
                let package = match &self.found[of_trait][1] {
                    Some(it) if let Symbol::Declared(declared) = &it.symbol => {
                        declared.package.clone()
                    }
                    _ => SmolStr::default(),
                };
                for name in block.methods.iter().map(|it| &it.header.name) {
                    let method = Declaration::new(&package, Namespace::Method, &name.name);
                    if let Some(symbol) = Symbol::of(&Meaning::Declared(method)) {
                        self.set_named(name.span, &name.name, symbol, false);
                    }
                }
                &block.generics
            }
            ast::ItemKind::Test(_) | ast::ItemKind::Use(_) => return,
        };
        self.generics(generics, item.span);
    }

    fn method_generics<'h>(
        &mut self,
        headers: impl DoubleEndedIterator<Item = &'h ast::Header>,
        whole: Span,
    ) {
        let mut end = whole.end;
        for header in headers.rev() {
            self.generics(&header.generics, Span::new(header.span.start, end));
            end = header.span.start;
        }
    }

    fn generics(&mut self, generics: &[ast::Generic], scope: Span) {
        if generics.is_empty() {
            return;
        }
        let by_name = FxHashMap::from_iter(
            generics
                .iter()
                .map(|it| (it.name.name.as_str(), it.name.span)),
        );
        for index in self.tokens.within(scope) {
            if let Some(&declared) = by_name.get(self.tokens.text(index))
                && self.is_free(index)
                && self.tokens.before(index, 1) != "."
            {
                let is_declaration = self.tokens.list[index].span == declared;
                if is_declaration || self.tokens.text(index + 1) != ":" {
                    self.set(index, Symbol::Generic(declared), is_declaration);
                }
            }
        }
    }

    /// Packages, and the built-in names that are no rows of the library's table.
    fn remaining_words(&mut self, visible: &[(SmolStr, SmolStr)]) {
        let packages =
            FxHashMap::from_iter(visible.iter().map(|(path, name)| (path.as_str(), name)));
        for index in 0..self.tokens.list.len() {
            let (tokens, word) = (&self.tokens, self.tokens.text(index));
            let (before, after) = (tokens.before(index, 1), tokens.text(index + 1));
            if !self.is_free(index) || scan::RESERVED.contains(&word) {
                continue;
            }
            let package = match before {
                "." => packages.get(format!("{}.{word}", tokens.before(index, 2)).as_str()),
                _ => packages
                    .get(word)
                    .filter(|_| after == "." || before == "use"),
            };
            let symbol = match package {
                Some(name) => Some(Symbol::Package((*name).clone())),
                None if ast::is_upper(word) => Symbol::topic(&["type", "trait"], word),
                None if tokens.is_in_row(index) => Symbol::topic(&["effect"], word),
                None if before == "." => Symbol::topic(&["fn"], word).filter(|_| word == "str"),
                None if after == "." => Symbol::topic(&["namespace", "value"], word),
                None if after == "(" => Symbol::topic(&["fn"], word),
                None => Symbol::topic(&["value"], word),
            };
            if let Some(symbol) = symbol {
                self.set(index, symbol, false);
            }
        }
    }
}

/// The name of the result in a `post`. It is declared nowhere.
static RESULT: SmolStr = SmolStr::new_inline("r");
