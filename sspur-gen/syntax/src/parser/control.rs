//! `if`, `match`, `catch`, `handle` and the other forms that reach as far right as they can.

use super::Parser;
use crate::ast::{Arm, Expr, ExprKind, HandlerArm};
use crate::lexer::Kind;
use crate::{Parsed, error};

/// How far a line must be indented for its `|` to start the next arm of this list.
struct ArmColumn {
    least: u32,
    /// Whether an arm has started a line, and so fixed `least`.
    fixed: bool,
}

impl Parser<'_> {
    pub(super) fn control(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let mut column = ArmColumn {
            least: self.indent,
            fixed: false,
        };
        let kind = match self.kind() {
            Kind::If => return self.chain(Self::if_chain),
            Kind::Do => return self.do_block(),
            Kind::Match => ExprKind::Match {
                subject: self.keyword_operand()?,
                arms: self.arms(&mut column)?,
            },
            Kind::Catch => ExprKind::Catch {
                body: self.keyword_operand()?,
                arms: self.arms(&mut column)?,
            },
            Kind::Handle => ExprKind::Handle {
                body: self.keyword_operand()?,
                arms: self.handler_arms(&mut column)?,
            },
            Kind::Raise => ExprKind::Raise(self.keyword_operand()?),
            Kind::Return => ExprKind::Return(self.keyword_operand()?),
            _ => return Err(self.expected("E_PARSE_EXPR", "an expression")),
        };
        Ok(self.finish(start, kind))
    }

    fn keyword_operand(&mut self) -> Parsed<Box<Expr>> {
        self.bump();
        self.expr().map(Box::new)
    }

    /// Reads `else if` in a loop, so that a long chain is not deep nesting.
    fn if_chain(&mut self) -> Parsed<Expr> {
        let mut tests = Vec::new();
        let mut otherwise = None;
        loop {
            let (start, indent) = (self.at, self.indent);
            self.bump();
            let condition = self.condition()?;
            self.expect(Kind::Then, "'then'")?;
            tests.push((start, condition, self.branch()?));
            self.link()?;
            if !self.is_else(self.past_break())
                || self.next_line().is_some_and(|next| next < indent)
            {
                break;
            }
            self.eat(Kind::Break);
            if self.eat(Kind::Else) && self.kind() != Kind::If {
                otherwise = Some(Box::new(self.braces_or(Self::branch)?));
                break;
            }
        }
        let chain = tests
            .into_iter()
            .rfold(otherwise, |otherwise, (start, condition, then)| {
                let kind = ExprKind::If {
                    condition: Box::new(condition),
                    then: Box::new(then),
                    otherwise,
                };
                Some(Box::new(self.finish(start, kind)))
            });
        Ok(*chain.expect("a chain has a first test"))
    }

    /// `elif` is a name like any other in `elif = 1` and `elif := 1`.
    pub(super) fn is_else(&self, ahead: usize) -> bool {
        use Kind::*;
        self.peek(ahead) == Else
            || self.is_word(ahead, "elif")
                && !matches!(
                    self.peek(ahead + 1),
                    Eq | Assign | OpAssign | Colon | Dot | Break | End
                )
    }

    pub(super) fn condition(&mut self) -> Parsed<Expr> {
        let start = self.at;
        if !self.is_word(0, "let") || !self.is_binding(1) {
            return self.expr();
        }
        self.bump();
        let pattern = Box::new(self.pattern()?);
        self.expect(Kind::Eq, "'='")?;
        let subject = Box::new(self.expr()?);
        Ok(self.finish(
            start,
            ExprKind::Is {
                subject,
                pattern,
                and: None,
            },
        ))
    }

    /// Takes the `|` of the next arm of this list, if there is one.
    fn eat_arm_bar(&mut self, column: &mut ArmColumn) -> bool {
        let next_line = self.next_line();
        if next_line.is_some_and(|next| next < column.least) || !self.eat_on_either_line(Kind::Pipe)
        {
            return false;
        }
        if let (Some(least), false) = (next_line, column.fixed) {
            *column = ArmColumn { least, fixed: true };
        }
        true
    }

    fn arms(&mut self, column: &mut ArmColumn) -> Parsed<Vec<Arm>> {
        let mut arms = Vec::new();
        while self.eat_arm_bar(column) {
            let pattern = self.alternatives(|parser| parser.eat_on_either_line(Kind::Pipe))?;
            let guard = self.eat(Kind::If).then(|| self.clause()).transpose()?;
            arms.push(Arm {
                pattern,
                guard,
                body: self.arm_body()?,
            });
        }
        if arms.is_empty() {
            return Err(self.expected("E_PARSE_ARMS", "an arm such as '| pattern => value'"));
        }
        Ok(arms)
    }

    fn arm_body(&mut self) -> Parsed<Expr> {
        self.expect(Kind::FatArrow, "'=>'")?;
        self.braces_or(|parser| parser.block_or(Self::sequence))
    }

    fn handler_arms(&mut self, column: &mut ArmColumn) -> Parsed<Vec<HandlerArm>> {
        if !self.eat_arm_bar(column) {
            return Err(self.expected("E_PARSE_ARMS", "an arm such as '| operation(x) => value'"));
        }
        let mut arms = vec![self.handler_arm()?];
        while self
            .next_line()
            .is_none_or(|next| !column.fixed || next == column.least)
            && self.is_handler_arm(self.past_break() + 1)
            && self.eat_arm_bar(column)
        {
            arms.push(self.handler_arm()?);
        }
        Ok(arms)
    }

    fn is_handler_arm(&self, mut ahead: usize) -> bool {
        while self.is_lower(ahead) && self.peek(ahead + 1) == Kind::Dot {
            ahead += 2;
        }
        self.peek(ahead) == Kind::Return
            || self.is_lower(ahead) && matches!(self.peek(ahead + 1), Kind::LParen | Kind::FatArrow)
    }

    fn handler_arm(&mut self) -> Parsed<HandlerArm> {
        if !self.is_handler_arm(0) {
            return Err(self.expected(
                "E_PARSE_HANDLER",
                "'operation(parameters)' or 'return(value)'",
            ));
        }
        let operation = match self.kind() {
            Kind::Return => self.take_ident(),
            _ => self.dotted("an operation")?,
        };
        let params = match self.kind() {
            Kind::LParen => self.list(Kind::RParen, Self::pattern)?,
            _ => Vec::new(),
        };
        if operation.name == "return" && params.len() != 1 {
            return Err(error(
                "E_PARSE_HANDLER",
                operation.span,
                "a 'return' arm takes one pattern: 'return(value)'",
            ));
        }
        if self.kind() == Kind::If {
            return Err(self.error("E_PARSE_HANDLER", "an arm of 'handle' cannot have a guard"));
        }
        Ok(HandlerArm {
            operation,
            params,
            body: self.arm_body()?,
        })
    }
}
