//! Marks calls with their sites. A mark is a label and a record in a section that is not loaded,
//! so it adds no instruction.

use super::function::Writer;
use sspur_ir::code::{Call, FunctionId, Global, Site, Stmt, Value, walk};
use sspur_ir::primitive::Code;

/// `H` is the origin of the definition at hand. `S` marks the call before it, and `I` does so for
/// a site of another definition. `E` comes before a call.
///
/// `O` traps for an overflow. As a call in C, each would count against inlining its function.
pub(super) const MACROS: &str = r#"#define MARK(h,n) "1:.pushsection .debug_sspur_sites,\"\",%progbits;.quad 1b," #h ";.long 1,0," #n ";.popsection"
#define I(h,n) __asm__(MARK(h,n));
#define S(n) I(H,n)
#define E I(0,0)
#define CALL_O(h,n) {ss_trap_overflow();I(h,n)__builtin_unreachable();}
#if defined __x86_64__&&defined __OPTIMIZE__
#define IO(h,n) {__asm__("call ss_trap_overflow;" MARK(h,n));__builtin_unreachable();}
#else
#define IO CALL_O
#endif
#define O(n) IO(H,n)
"#;

impl Writer<'_, '_> {
    /// The statement that follows a call of `site`.
    pub fn mark(&self, site: Site) -> String {
        self.with_site("S", "I", site)
    }

    /// The statement that traps for an overflow at `site`.
    pub fn overflow(&self, site: Site) -> String {
        self.with_site("O", "IO", site)
    }

    fn with_site(&self, own: &str, other: &str, Site { origin, number }: Site) -> String {
        match origin == self.origin {
            true => format!("{own}({number})"),
            false => format!("{other}({origin:#x},{number})"),
        }
    }

    /// What goes before and after `call`. A call that may be inlined has no mark, which would be
    /// in the optimiser's way. The runtime tells those from the others by the mark before them.
    pub fn marks_around(&self, call: &Call) -> (&'static str, String) {
        let callee = match call.target {
            Value::Global(id) => Some(&self.code.globals[id.0 as usize]),
            _ => None,
        };
        let may_be_inlined = match callee {
            Some(Global::Runtime { .. } | Global::Foreign { .. }) => {
                return ("", self.mark(call.site));
            }
            Some(Global::Function { symbol, .. }) => self.unit.inlinable.contains(symbol.as_str()),
            Some(Global::Local(id)) => !is_helper(self.code, *id),
            _ => false,
        };
        match may_be_inlined && !self.unit.keeps_frames && self.code.file.is_none() {
            true => Default::default(),
            false => ("E ", self.mark(call.site)),
        }
    }
}

/// Whether this function may trap and has no sites, so that only its caller's frame can say where.
pub(super) fn is_helper(code: &Code, id: FunctionId) -> bool {
    let mut has_unplaced_call = false;
    walk(&code.functions[id.0 as usize].body, &mut |stmt| {
        if let Stmt::Check(check) = stmt
            && check.kind == sspur_ir::code::CheckKind::Contract
        {
            let is_unplaced = |it: &_| matches!(it, Stmt::Call(call) if call.site.number == 0);
            has_unplaced_call |= check.trap.iter().any(is_unplaced);
        }
    });
    has_unplaced_call
}

#[cfg(test)]
mod tests {
    use sspur_library::abi::sites::{BEFORE_CALL, SITES_SECTION};

    #[test]
    fn the_macros_agree_with_the_runtime() {
        assert!(super::MACROS.contains(&format!(".pushsection {SITES_SECTION},")));
        assert!(super::MACROS.contains(&format!("#define E I({BEFORE_CALL},")));
    }
}
