//! Keeps small objects in variables and out of the heap.
//!
//! Variables that copy one another form a *web*. A web is split into a variable for each word if
//! it allocates more often than its objects escape. A call is inlined only where that lets a web
//! be split; all other inlining is left to the generators.

mod callees;
mod flow;
mod split;
mod webs;

pub(crate) use callees::builds_small_result;

use crate::code::{Code, Export, Function, Op, Stmt, walk};
use crate::edit::{self, Editor};
use crate::{Proofs, Unit};
use callees::Callees;
use flow::Flow;
use sspur_counters::count;
use webs::Webs;

/// A function with more statements is left as it is.
const MAX_SIZE: u32 = 3000;
/// The most statements that are inlined into one function.
const BUDGET: u32 = 800;
/// Each round inlines one level of calls, or splits one level of nested objects.
const ROUNDS: usize = 8;

/// The pass over one unit.
pub(crate) struct Scalars<'a> {
    unit: &'a Unit,
    proofs: &'a Proofs,
    callees: Callees<'a>,
}

impl<'a> Scalars<'a> {
    pub fn new(unit: &'a Unit, proofs: &'a Proofs) -> Self {
        Scalars {
            unit,
            proofs,
            callees: Callees::among(unit),
        }
    }

    /// A better form of `code`, if there is one. `is_proved` grows by the checks that are inlined.
    pub fn improve(&mut self, code: &Code, is_proved: &mut Vec<bool>) -> Option<Code> {
        // A debugger wants every variable as it was written, and a plain test runs once.
        if code.file.is_some() || !matches!(code.export, Export::Function(_)) {
            return None;
        }
        let mut changed: Option<(Editor, Vec<Function>)> = None;
        for (id, function) in code.functions.iter().enumerate() {
            if !self.may_gain(code, function) {
                continue;
            }
            let callees = &mut self.callees;
            let flow = Flow::of(&function.body, function.vars.len(), &code.globals, callees);
            let Some(webs) = Webs::choose(&flow, function.params, &[]) else {
                continue;
            };
            let (editor, functions) =
                changed.get_or_insert_with(|| (Editor::new(code), code.functions.clone()));
            self.function(editor, &mut functions[id], webs, is_proved);
        }
        changed.map(|(editor, functions)| Code {
            symbol: code.symbol.clone(),
            export: code.export.clone(),
            functions,
            globals: editor.globals.list,
            checks: editor.checks,
            file: None,
        })
    }

    /// A quick test that most functions fail.
    fn may_gain(&mut self, code: &Code, function: &Function) -> bool {
        let (mut allocates, mut size) = (false, 0);
        walk(&function.body, &mut |stmt| {
            size += 1;
            allocates = allocates
                || match stmt {
                    Stmt::Let(_, Op::New(_)) => true,
                    Stmt::Call(call) => {
                        let callee = self.callees.find(call, &code.globals);
                        callee.is_some_and(|callee| callee.builds_result)
                    }
                    _ => false,
                };
        });
        allocates && size <= MAX_SIZE
    }

    fn function(
        &mut self,
        editor: &mut Editor,
        function: &mut Function,
        mut webs: Webs,
        is_proved: &mut Vec<bool>,
    ) {
        let mut body = editor.open(function);
        let (mut budget, mut is_split) = (BUDGET, Vec::new());
        for round in 1..=ROUNDS {
            if webs.has_calls {
                body = self.inline(editor, body, &webs, &mut budget, is_proved);
            } else {
                body = split::split(editor, body, &webs);
                webs.mark(&mut is_split);
            }
            // The last two rounds are kept for splitting what the others have inlined.
            self.callees.is_open = budget > 0 && round + 2 < ROUNDS;
            let globals = &editor.globals.list;
            let flow = Flow::of(&body, editor.vars.len(), globals, &mut self.callees);
            match Webs::choose(&flow, function.params, &is_split) {
                Some(next) => webs = next,
                None => break,
            }
        }
        self.callees.is_open = true;
        editor.close(function, body);
    }

    /// Inlines the calls that take or give an object of `webs`.
    fn inline(
        &mut self,
        editor: &mut Editor,
        body: Vec<Stmt>,
        webs: &Webs,
        budget: &mut u32,
        is_proved: &mut Vec<bool>,
    ) -> Vec<Stmt> {
        editor.rewrite(body, &mut |editor, stmt| {
            if let Stmt::Call(call) = &stmt
                && *budget > 0
                && let Some(callee) = self.callees.find(call, &editor.globals.list)
                && webs.meets(call, &callee)
            {
                count!("scalars.inlined");
                *budget = budget.saturating_sub(edit::size(&callee.function.body));
                let code = &self.unit.parts[callee.part].1;
                editor.splice(code, callee.function, call);
                is_proved.extend(self.proofs.marks(callee.part, code));
                is_proved.truncate(editor.checks as usize);
            } else {
                editor.out.push(stmt);
            }
        })
    }
}
