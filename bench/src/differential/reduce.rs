//! Shortens a failing program by edits that preserve types, for as long as it fails in the same way.

use super::generate::Generator;
use super::print::Printer;
use super::program::Program;
use super::tree::*;
use super::types::Type;
use super::walk::{self, Node};
use std::collections::HashSet;

/// The shortest program found on which `fails` holds. Each candidate has one case, for `inputs`, if they are given.
pub fn reduce<E>(
    program: &Program,
    inputs: Option<[i64; 3]>,
    mut fails: impl FnMut(&Program) -> Result<bool, E>,
) -> Result<Program, E> {
    // Whole statements and impls go first, since each takes many expressions with it.
    let passes: [Pass; 3] = [
        |program, place| edits(program, place, false),
        without_impl,
        |program, place| edits(program, place, true),
    ];
    let (mut best, mut tried) = (program.clone(), HashSet::new());
    loop {
        let length = best.source.len();
        for pass in passes {
            let mut place = 0;
            'places: while let Some(edited) = pass(&best, place) {
                for mut tree in edited {
                    let source = Printer::new(&tree).program();
                    if source.len() >= best.source.len()
                        || !tried.insert(source)
                        || !is_sound(&mut tree)
                    {
                        continue;
                    }
                    let candidate = Program::of(best.seed, tree, inputs);
                    if candidate.refusal == best.refusal
                        && candidate.cases.len() == inputs.iter().len()
                        && fails(&candidate)?
                    {
                        best = candidate;
                        continue 'places;
                    }
                }
                place += 1;
            }
        }
        if best.source.len() == length {
            return Ok(best);
        }
    }
}

/// Gives the programs that differ from this one at one place, and `None` past the last place.
type Pass = fn(&Program, usize) -> Option<Vec<Tree>>;

fn without_impl(program: &Program, place: usize) -> Option<Vec<Tree>> {
    // A refusal may be due to a generic impl.
    if program.tree.impls.get(place)?.target.arguments.len() == 1 && program.refusal.is_some() {
        return Some(Vec::new());
    }
    let mut tree = program.tree.clone();
    tree.impls.remove(place);
    Some(vec![tree])
}

/// Calls `change` on the node at this place, if there is one.
fn at(tree: &mut Tree, place: usize, change: &mut dyn FnMut(Node)) -> bool {
    let mut seen = 0;
    walk::tree(tree, &mut |node| {
        if seen == place {
            change(node);
        }
        seen += 1;
    });
    place < seen
}

/// What can stand in a node's place.
enum Replacement {
    Expr(Expr),
    Statements(Vec<Statement>),
    /// A clause, or a function's `pre` and refinements.
    Nothing,
}

/// Edits statements and clauses, and perhaps expressions.
fn edits(program: &Program, place: usize, expressions: bool) -> Option<Vec<Tree>> {
    let mut replacements = Vec::new();
    let exists = at(&mut program.tree.clone(), place, &mut |node| match node {
        Node::Statements(list) => {
            replacements.extend(shorter_lists(list).into_iter().map(Replacement::Statements))
        }
        Node::Expr(Expr::Typed(ty, inner)) if expressions => {
            replacements.extend(
                simpler(&program.tree, *ty, inner)
                    .into_iter()
                    .map(Replacement::Expr),
            );
        }
        Node::Expr(Expr::List(elements)) if expressions && elements.len() > 1 => {
            replacements.extend(
                elements
                    .iter()
                    .map(|element| Replacement::Expr(Expr::List(vec![element.clone()]))),
            );
        }
        // A refusal may be due to any clause.
        Node::Clause(Some(_)) | Node::Function(_) if program.refusal.is_none() => {
            replacements.push(Replacement::Nothing)
        }
        _ => {}
    });
    let edit = |replacement: Replacement| {
        let mut tree = program.tree.clone();
        at(&mut tree, place, &mut |node| match (node, &replacement) {
            (Node::Expr(old), Replacement::Expr(new)) => *old = new.clone(),
            (Node::Statements(old), Replacement::Statements(new)) => *old = new.clone(),
            (Node::Clause(clause), _) => *clause = None,
            (Node::Function(function), _) => {
                function.pre = None;
                function
                    .parameters
                    .iter_mut()
                    .for_each(|parameter| parameter.2 = Refinement::None);
            }
            _ => unreachable!("a replacement is of its node's sort"),
        });
        tree
    };
    exists.then(|| replacements.into_iter().map(edit).collect())
}

/// The list without its second half, without one statement, or with a statement replaced by those inside it.
fn shorter_lists(list: &[Statement]) -> Vec<Vec<Statement>> {
    let mut lists = vec![list[..list.len() / 2].to_vec()];
    for (index, statement) in list.iter().enumerate().rev() {
        let inner = match statement {
            Statement::If(_, then, otherwise) => vec![&then[..], otherwise],
            Statement::For(_, _, body) | Statement::While(_, body) => vec![&body[..]],
            Statement::Generate(each) => vec![&each.source[..], &each.body],
            Statement::Let(_, value) => match value.plain() {
                Expr::Catch(catch) => statements_of(&catch.body),
                Expr::Handle(handle) => statements_of(&handle.body),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        let replacements = std::iter::once(&[][..]).chain(inner);
        lists.extend(replacements.map(|new| [&list[..index], new, &list[index + 1..]].concat()));
    }
    lists
}

fn statements_of(body: &Expr) -> Vec<&[Statement]> {
    match body {
        Expr::Block(statements, _) => vec![statements],
        _ => Vec::new(),
    }
}

/// A constant of the type, and the expressions of the type inside this one.
fn simpler(tree: &Tree, ty: Type, expr: &mut Expr) -> Vec<Expr> {
    let mut generator = Generator::over(
        Tree {
            declarations: tree.declarations.clone(),
            ..Tree::default()
        },
        0,
    );
    let mut found = match ty {
        Type::INT => vec![0.into(), 1.into()],
        Type::BOOL => vec![Expr::Bool(true), Expr::Bool(false)],
        Type::LIST => vec![Expr::List(vec![0.into()])],
        _ if generator.can_make(ty) => vec![generator.of_type(ty, 0)],
        _ => Vec::new(),
    };
    walk::expr(expr, &mut |node| match node {
        Node::Expr(Expr::Typed(other, inner)) if *other == ty => found.push((**inner).clone()),
        _ => {}
    });
    found.into_iter().map(|expr| expr.typed(ty)).collect()
}

/// Whether every variable is still declared, and every handler's body still sends what settles the handler's type.
fn is_sound(tree: &mut Tree) -> bool {
    let (mut used, mut declared) = (
        HashSet::new(),
        HashSet::from(["_".to_string(), "r".to_string()]),
    );
    let mut settled = true;
    walk::tree(tree, &mut |node| match node {
        Node::Function(function) => {
            declared.insert(function.name.clone());
            declared.extend(
                function
                    .parameters
                    .iter()
                    .map(|parameter| parameter.0.clone()),
            );
        }
        Node::Statements(list) => {
            for statement in list {
                match statement {
                    Statement::Let(name, _)
                    | Statement::Var(name, _)
                    | Statement::For(name, ..) => declared.extend([name.clone()]),
                    Statement::Assign(name, ..) => used.extend([name.clone()]),
                    Statement::Generate(each) => {
                        declared.insert(each.element.clone());
                        settled &= sends(
                            each.signal,
                            &mut Expr::Block(each.source.clone(), Box::new(0.into())),
                        );
                    }
                    _ => {}
                }
            }
        }
        Node::Expr(Expr::Name(name)) => used.extend([name.clone()]),
        Node::Expr(Expr::Lambda(parameters, _)) => {
            declared.extend(parameters.iter().map(|parameter| parameter.0.clone()))
        }
        Node::Expr(Expr::Match(_, arms)) => {
            declared.extend(arms.iter().flat_map(|(pattern, _)| pattern.names()))
        }
        Node::Expr(Expr::Catch(catch)) => {
            declared.insert(catch.carried.clone());
            settled &= sends(catch.signal, &mut catch.body);
        }
        Node::Expr(Expr::Handle(handle)) => {
            declared.insert(handle.question.clone());
            if let Ending::After(name, _) = &handle.ending {
                declared.insert(name.clone());
            }
            settled &= sends(handle.signal, &mut handle.body);
        }
        _ => {}
    });
    settled && used.is_subset(&declared)
}

fn sends(signal: Signal, body: &mut Expr) -> bool {
    let mut found = matches!(signal, BAD | ASK);
    walk::expr(body, &mut |node| {
        found |= matches!(node, Node::Expr(Expr::Send(sent, _) | Expr::Forward(sent, _)) if *sent == signal);
    });
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_shrinks_to_a_few_lines_that_still_divide_by_zero() {
        let divides = |case: &super::super::Case| case.expected.stderr.contains("division by zero");
        let long = (0..)
            .step_by(2)
            .map(Program::generate)
            .filter(|program| program.source.lines().count() > 40);
        let failing = long.filter_map(|program| {
            Some((
                program.cases.iter().find(|case| divides(case))?.inputs,
                program,
            ))
        });
        for (inputs, program) in failing.take(3) {
            let short = reduce(&program, Some(inputs), |candidate| {
                Ok::<_, ()>(divides(&candidate.cases[0]))
            })
            .unwrap();
            assert!(divides(&short.cases[0]));
            assert!(
                short.source.len() * 4 < program.source.len(),
                "{}",
                short.source
            );
        }
    }
}
