//! The table of a `rule`.

use super::{Checker, typed};
use crate::analyses::rule_table::{self, Column, MAX_COMBINATIONS, TableCoverage};
use crate::hir::{Expr, ExprKind, LocalId, RuleRow};
use crate::types::Ty;
use sspur_syntax::{ast, counted};

impl Checker<'_> {
    /// The rule's parameters are the first locals.
    pub(super) fn rule(
        &mut self,
        header: &ast::Header,
        rows: &[ast::RuleRow],
        result: &Ty,
    ) -> Expr {
        let errors = self.report.errors;
        let (checked, columns): (Vec<_>, Vec<_>) = rows
            .iter()
            .map(|row| self.scoped(|this| this.rule_row(header, row, result)))
            .unzip();
        if self.report.errors == errors {
            let table: Vec<_> = checked
                .iter()
                .zip(columns)
                .map(|(row, columns)| columns.into_iter().zip(&row.cells).collect())
                .collect();
            self.check_table(header, rows, &table);
        }
        typed(
            ExprKind::Rule(checked),
            result.clone(),
            rows.last()
                .map_or(header.span, |last| header.span.to(last.span)),
        )
    }

    /// The row, and the column of each of its cells.
    fn rule_row(
        &mut self,
        header: &ast::Header,
        row: &ast::RuleRow,
        result: &Ty,
    ) -> (RuleRow, Vec<usize>) {
        if row.cells.len() != header.params.len() {
            let message = format!(
                "this row has {}, but the rule has {}",
                counted(row.cells.len(), "cell"),
                counted(header.params.len(), "parameter")
            );
            self.report
                .error("E_RULE_ARITY", row.span, message)
                .label(header.name.span, "declared here");
        }
        let cell = |(column, cell): (usize, &ast::Cell)| match cell {
            ast::Cell::Pattern(pattern) if pattern.kind == ast::PatternKind::Wildcard => None,
            ast::Cell::Pattern(pattern) => {
                let subject = self.local(LocalId(column as u32), pattern.span);
                let checked = self.pattern(pattern, &subject.ty, false);
                Some((
                    typed(
                        ExprKind::Is(Box::new(subject), Box::new(checked)),
                        Ty::Bool,
                        pattern.span,
                    ),
                    column,
                ))
            }
            ast::Cell::Condition(condition) => Some((self.check(condition, &Ty::Bool), column)),
        };
        let (cells, columns) = row
            .cells
            .iter()
            .take(header.params.len())
            .enumerate()
            .filter_map(cell)
            .unzip();
        (
            RuleRow {
                cells,
                result: self.check(&row.result, result),
            },
            columns,
        )
    }

    fn check_table(
        &mut self,
        header: &ast::Header,
        rows: &[ast::RuleRow],
        table: &[Vec<(usize, &Expr)>],
    ) {
        let params = self.locals[..header.params.len()].iter();
        let columns: Vec<_> = params
            .map(|param| Column {
                name: &param.name,
                ty: &param.ty,
                constructors: self.constructors(&param.ty),
            })
            .collect();
        match rule_table::try_samples(&columns, table) {
            TableCoverage::TooManyCombinations => {
                self.report.warning("W_RULE_UNCHECKED", header.span, format!("not checked for gaps: there are more than {MAX_COMBINATIONS} combinations to try"));
            }
            TableCoverage::Undecided(cell) => {
                self.report.warning(
                    "W_RULE_UNCHECKED",
                    cell,
                    "not checked for gaps: this cell cannot be decided without running it",
                );
            }
            TableCoverage::Tried { gap, shadowed } => {
                if let Some(input) = gap {
                    self.report
                        .error("E_RULE_GAP", header.span, format!("no row takes {input}"))
                        .hint("add a row for it, or a last row of '_'");
                }
                for row in shadowed {
                    self.report.error(
                        "E_RULE_SHADOWED",
                        rows[row].span,
                        "this row is never the first to match",
                    );
                }
            }
        }
    }
}
