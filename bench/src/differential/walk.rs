//! Visits every expression and list of statements in a program, outermost first.

use super::tree::*;

pub enum Node<'a> {
    Expr(&'a mut Expr),
    Statements(&'a mut Vec<Statement>),
    /// A clause that the program is well-typed without.
    Clause(&'a mut Option<Expr>),
    Function(&'a mut Function),
}

/// It may change the node, and then goes on into what it left there.
pub type Visitor<'v> = &'v mut dyn FnMut(Node);

/// The entry comes first, and the definitions that it may use after it.
pub fn tree(tree: &mut Tree, visit: Visitor) {
    let defaults = tree.traits.iter_mut().flat_map(|each| &mut each.default);
    let methods = tree.impls.iter_mut().map(|each| &mut each.method);
    for each in tree
        .functions
        .iter_mut()
        .rev()
        .chain(methods)
        .chain(defaults)
    {
        function(each, visit);
    }
    let variants = tree
        .declarations
        .iter_mut()
        .flat_map(|each| &mut each.variants);
    for field in variants.flat_map(|variant| &mut variant.fields) {
        clause(&mut field.clause, visit);
    }
}

fn function(function: &mut Function, visit: Visitor) {
    visit(Node::Function(function));
    clause(&mut function.post, visit);
    expr(&mut function.body, visit);
}

fn clause(clause: &mut Option<Expr>, visit: Visitor) {
    visit(Node::Clause(clause));
    all(clause, visit);
}

fn all<'a>(exprs: impl IntoIterator<Item = &'a mut Expr>, visit: Visitor) {
    exprs.into_iter().for_each(|each| expr(each, visit));
}

fn steps(steps: &mut [Step], visit: Visitor) {
    for step in steps {
        if let Step::Index(index) = step {
            expr(index, visit);
        }
    }
}

pub fn statements(list: &mut Vec<Statement>, visit: Visitor) {
    visit(Node::Statements(list));
    for statement in list {
        match statement {
            Statement::Let(_, value) | Statement::Var(_, value) | Statement::Run(value) => {
                expr(value, visit)
            }
            Statement::Assign(_, path, value) => {
                steps(path, visit);
                expr(value, visit);
            }
            Statement::If(condition, then, otherwise) => {
                expr(condition, visit);
                statements(then, visit);
                statements(otherwise, visit);
            }
            Statement::For(_, head, body) | Statement::While(head, body) => {
                expr(head, visit);
                statements(body, visit);
            }
            Statement::Generate(each) => {
                statements(&mut each.source, visit);
                statements(&mut each.body, visit);
            }
            Statement::Function(local) => function(local, visit),
        }
    }
}

pub fn expr(node: &mut Expr, visit: Visitor) {
    visit(Node::Expr(node));
    match node {
        Expr::Int(_) | Expr::Float(_) | Expr::Bool(_) | Expr::Str(_) | Expr::Name(_) => {}
        Expr::Negate(inner)
        | Expr::Not(inner)
        | Expr::Lambda(_, inner)
        | Expr::Send(_, inner)
        | Expr::Forward(_, inner)
        | Expr::Return(inner)
        | Expr::Typed(_, inner)
        | Expr::Refused(_, inner) => expr(inner, visit),
        Expr::Text(parts)
        | Expr::List(parts)
        | Expr::Tuple(parts)
        | Expr::Construct(_, _, parts)
        | Expr::Call(_, parts)
        | Expr::Dispatch(_, _, parts) => all(parts, visit),
        Expr::Binary(left, _, right) => all([&mut **left, right], visit),
        Expr::Compare(_, _, operands) => all(&mut **operands, visit),
        Expr::If(parts) => all(&mut **parts, visit),
        Expr::Match(subject, arms) => {
            expr(subject, visit);
            all(arms.iter_mut().map(|(_, arm)| arm), visit);
        }
        Expr::Read(base, step) => {
            expr(base, visit);
            steps(std::slice::from_mut(step), visit);
        }
        Expr::With(base, path, value) => {
            expr(base, visit);
            steps(path, visit);
            expr(value, visit);
        }
        Expr::Apply(first, rest) | Expr::Method(first, _, rest) => {
            expr(first, visit);
            all(rest, visit);
        }
        Expr::Block(list, result) => {
            statements(list, visit);
            expr(result, visit);
        }
        Expr::Catch(catch) => {
            expr(&mut catch.body, visit);
            clause(&mut catch.guard, visit);
            expr(&mut catch.arm, visit);
        }
        Expr::Handle(handle) => {
            expr(&mut handle.body, visit);
            statements(&mut handle.before, visit);
            all(&mut handle.answer, visit);
            match &mut handle.ending {
                Ending::Resume => {}
                Ending::AbandonIf(condition, value) => all([condition, value], visit),
                Ending::After(_, rest) => expr(rest, visit),
            }
        }
    }
}
