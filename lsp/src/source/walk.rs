//! Visits the headers, statements, expressions and patterns of a syntax tree, each before its parts.

use sspur_syntax::ast::*;

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Header(&'a Header),
    Statement(&'a Statement),
    Expr(&'a Expr),
    Pattern(&'a Pattern),
}

/// Every node of these definitions.
pub fn nodes(items: &[Item]) -> impl Iterator<Item = Node<'_>> {
    let mut pending = Pending(Vec::new());
    items.iter().for_each(|item| pending.item(item));
    std::iter::from_fn(move || {
        let node = pending.0.pop()?;
        match node {
            Node::Header(header) => {
                pending.slots(&header.params);
                pending.exprs(
                    header
                        .pres
                        .iter()
                        .chain(&header.posts)
                        .chain(&header.examples),
                );
            }
            Node::Statement(statement) => pending.statement(statement),
            Node::Expr(expr) => pending.expr(expr),
            Node::Pattern(pattern) => pending.patterns(parts_of(pattern)),
        }
        Some(node)
    })
}

/// The patterns inside `pattern` that bind a name.
pub fn binders(pattern: &Pattern) -> Vec<(&Name, &Pattern)> {
    let (mut pending, mut found) = (vec![pattern], Vec::new());
    while let Some(pattern) = pending.pop() {
        match &pattern.kind {
            PatternKind::Bind(name) => found.push((name, pattern)),
            // The others bind the same names.
            PatternKind::Or(alternatives) => pending.extend(alternatives.first()),
            _ => pending.extend(parts_of(pattern)),
        }
    }
    found
}

fn parts_of(pattern: &Pattern) -> Vec<&Pattern> {
    match &pattern.kind {
        PatternKind::Positional { args: parts, .. }
        | PatternKind::Tuple(parts)
        | PatternKind::Or(parts) => parts.iter().collect(),
        PatternKind::Constructor { fields, .. } => fields.iter().map(|it| &it.pattern).collect(),
        PatternKind::List {
            before,
            rest,
            after,
        } => before.iter().chain(rest.as_deref()).chain(after).collect(),
        _ => Vec::new(),
    }
}

struct Pending<'a>(Vec<Node<'a>>);

impl<'a> Pending<'a> {
    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        self.0.extend(exprs.into_iter().map(Node::Expr));
    }

    fn patterns(&mut self, patterns: impl IntoIterator<Item = &'a Pattern>) {
        self.0.extend(patterns.into_iter().map(Node::Pattern));
    }

    fn slots(&mut self, slots: &'a [Slot]) {
        self.exprs(slots.iter().flat_map(|slot| &slot.refinement));
    }

    fn function(&mut self, header: &'a Header, body: Option<&'a Expr>) {
        self.exprs(body);
        self.0.push(Node::Header(header));
    }

    fn update(&mut self, path: &'a [Step], value: &'a Expr) {
        for step in path {
            if let Step::Index(index) = step {
                self.exprs([index]);
            }
        }
        self.exprs([value]);
    }

    fn item(&mut self, item: &'a Item) {
        match &item.kind {
            ItemKind::Type(definition) => match &definition.body {
                TypeBody::Record(fields) => self.slots(fields),
                TypeBody::Sum(variants) => variants.iter().for_each(|it| self.slots(&it.fields)),
                TypeBody::Alias { refinement, .. } => self.exprs(refinement),
                TypeBody::Newtype(_) | TypeBody::BareName(_) => {}
            },
            ItemKind::Function(function) => self.function(&function.header, Some(&function.body)),
            ItemKind::Extern(function) => self.function(&function.header, None),
            ItemKind::Rule(rule) => {
                self.function(&rule.header, None);
                self.exprs(rule.rows.iter().map(|row| &row.result));
                for cell in rule.rows.iter().flat_map(|row| &row.cells) {
                    match cell {
                        Cell::Pattern(pattern) => self.patterns([pattern]),
                        Cell::Condition(condition) => self.exprs([condition]),
                    }
                }
            }
            ItemKind::Trait(definition) => (definition.methods.iter())
                .for_each(|it| self.function(&it.header, it.default.as_ref())),
            ItemKind::Impl(block) => {
                (block.methods.iter()).for_each(|it| self.function(&it.header, Some(&it.body)))
            }
            ItemKind::Test(test) => self.exprs([&test.body]),
            ItemKind::Effect(_) | ItemKind::Use(_) => {}
        }
    }

    fn statement(&mut self, statement: &'a Statement) {
        match &statement.kind {
            StatementKind::Expr(value) => self.exprs([value]),
            StatementKind::Let {
                pattern,
                value,
                otherwise,
                ..
            } => {
                self.patterns([pattern]);
                self.exprs(otherwise.as_deref().into_iter().chain([value]));
            }
            StatementKind::Var { pattern, value, .. } => {
                self.patterns([pattern]);
                self.exprs([value]);
            }
            StatementKind::Assign { path, value, .. } => self.update(path, value),
            StatementKind::For {
                pattern,
                source,
                body,
            } => {
                self.patterns([pattern]);
                self.exprs([source, body]);
            }
            StatementKind::While { condition, body } => self.exprs([condition, body]),
            StatementKind::Function(local) => self.function(&local.header, Some(&local.body)),
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        use ExprKind::*;
        match &expr.kind {
            Int(_) | Float(_) | Bool(_) | Str(_) | Name(_) | Subject | Placeholder => {}
            StrayPlaceholder | Hole | Instantiate { .. } => {}
            Interpolation(segments) => {
                for segment in segments {
                    if let Segment::Value(value) = segment {
                        self.exprs([value]);
                    }
                }
            }
            Section(inner) | Unary(_, inner) | Raise(inner) | Return(inner) => {
                self.exprs([&**inner])
            }
            Lambda { body, .. } => self.exprs([&**body]),
            Tuple(parts) | List(parts) | Par(parts) => self.exprs(parts),
            Record { fields, .. } => self.exprs(fields.iter().map(|field| &field.value)),
            Binary(_, base, index) | Index { base, index } => self.exprs([&**base, index]),
            Member(member) => self.exprs(member.args.iter().flatten().chain([&member.receiver])),
            Call { callee, args } => self.exprs(args.iter().chain([&**callee])),
            With { base, updates } => {
                self.exprs([&**base]);
                updates
                    .iter()
                    .for_each(|it| self.update(&it.path, &it.value));
            }
            Is {
                subject,
                pattern,
                and,
            } => {
                self.patterns([&**pattern]);
                self.exprs(and.as_deref().into_iter().chain([&**subject]));
            }
            If {
                condition,
                then,
                otherwise,
            } => self.exprs(otherwise.as_deref().into_iter().chain([&**condition, then])),
            Match { subject, arms }
            | Catch {
                body: subject,
                arms,
            } => {
                self.patterns(arms.iter().map(|arm| &arm.pattern));
                self.exprs(
                    arms.iter()
                        .flat_map(|arm| arm.guard.iter().chain([&arm.body])),
                );
                self.exprs([&**subject]);
            }
            Handle { body, arms } => {
                self.patterns(arms.iter().flat_map(|arm| &arm.params));
                self.exprs(arms.iter().map(|arm| &arm.body).chain([&**body]));
            }
            Block(statements) => self.0.extend(statements.iter().map(Node::Statement)),
        }
    }
}
