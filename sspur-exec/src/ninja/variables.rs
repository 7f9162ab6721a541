//! Ninja's variables: scopes, and the late expansion of a rule's bindings for one step.

use rustc_hash::FxHashMap;

use super::error::Error;
use super::files::{FileId, lossy};
use super::manifest::{Manifest, RuleId, Step};

/// The longest value, so that `a = $a$a` repeated is refused before it fills the memory.
pub const LONGEST_VALUE: usize = 64 << 20;

pub type Value = Box<[u8]>;

/// A variable's name, as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub u32);

impl Variable {
    /// The names that mean something to Ninja, in the order of their numbers.
    pub const RESERVED: [&str; 16] = [
        "command",
        "depfile",
        "deps",
        "description",
        "dyndep",
        "generator",
        "msvc_deps_prefix",
        "pool",
        "restat",
        "rspfile",
        "rspfile_content",
        "in",
        "in_newline",
        "out",
        "builddir",
        "ninja_required_version",
    ];
    pub const COMMAND: Self = Self(0);
    pub const DEPFILE: Self = Self(1);
    pub const DEPS: Self = Self(2);
    pub const DESCRIPTION: Self = Self(3);
    pub const DYNDEP: Self = Self(4);
    pub const GENERATOR: Self = Self(5);
    pub const MSVC_DEPS_PREFIX: Self = Self(6);
    pub const POOL: Self = Self(7);
    pub const RESTAT: Self = Self(8);
    pub const RSPFILE: Self = Self(9);
    pub const RSPFILE_CONTENT: Self = Self(10);
    const IN: Self = Self(11);
    const IN_NEWLINE: Self = Self(12);
    const OUT: Self = Self(13);
    pub const BUILDDIR: Self = Self(14);
    pub const REQUIRED_VERSION: Self = Self(15);

    /// A step runs again when one of these changes.
    pub const HOW_IT_RUNS: [Self; 4] = [
        Self::COMMAND,
        Self::RSPFILE_CONTENT,
        Self::DEPFILE,
        Self::DEPS,
    ];

    pub fn is_allowed_in_rule(self) -> bool {
        self.0 < Self::IN.0
    }

    /// A value that is itself a path takes `$in` and `$out` without shell quotes.
    fn is_path(self) -> bool {
        matches!(self, Self::DEPFILE | Self::DYNDEP | Self::RSPFILE)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScopeId(pub u32);

impl ScopeId {
    pub const ROOT: Self = Self(0);
}

/// The variables and rules of the outermost file or of one `subninja`.
#[derive(Default)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    pub values: FxHashMap<Variable, Value>,
    pub rules: FxHashMap<Box<[u8]>, RuleId>,
}

/// The right side of a rule's binding, not yet expanded.
pub type Template = Vec<Part>;

pub enum Part {
    Text(Value),
    Variable(Variable),
}

/// The last of a block's bindings for a variable.
pub fn bound<T>(bindings: &[(Variable, T)], variable: Variable) -> Option<&T> {
    let found = bindings.iter().rfind(|(name, _)| *name == variable);
    found.map(|(_, value)| value)
}

impl Manifest {
    /// A scope and those around it, innermost first.
    pub fn scopes_from(&self, scope: ScopeId) -> impl Iterator<Item = &Scope> {
        let get = |id: ScopeId| &self.scopes[id.0 as usize];
        std::iter::successors(Some(get(scope)), move |scope| scope.parent.map(get))
    }

    pub fn scope_value(&self, scope: ScopeId, variable: Variable) -> &[u8] {
        let mut scopes = self.scopes_from(scope);
        let value = scopes.find_map(|scope| scope.values.get(&variable));
        value.map_or(&[], |value| value)
    }

    pub fn variable_name(&self, variable: Variable) -> String {
        let found = self.variables.iter().find(|(_, known)| **known == variable);
        found.map(|(name, _)| lossy(name)).unwrap_or_default()
    }

    /// The value that a variable has for one step.
    pub fn value(&self, step: &Step, variable: Variable) -> Result<Vec<u8>, Error> {
        let mut text = Vec::new();
        self.append_value(step, variable, &mut text)?;
        Ok(text)
    }

    pub fn is_set(&self, step: &Step, variable: Variable) -> Result<bool, Error> {
        Ok(!self.value(step, variable)?.is_empty())
    }

    pub fn append_value(
        &self,
        step: &Step,
        variable: Variable,
        text: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let mut expansion = Expansion {
            manifest: self,
            step,
            quote: !variable.is_path(),
            open: 0,
            text,
        };
        expansion.variable(variable)
    }
}

struct Expansion<'a> {
    manifest: &'a Manifest,
    step: &'a Step,
    quote: bool,
    /// One bit for each of the rule's variables that is being expanded.
    open: u16,
    text: &'a mut Vec<u8>,
}

impl Expansion<'_> {
    fn variable(&mut self, variable: Variable) -> Result<(), Error> {
        let Self { manifest, step, .. } = *self;
        match variable {
            Variable::IN => self.paths(step.explicit_inputs(), b' '),
            Variable::IN_NEWLINE => self.paths(step.explicit_inputs(), b'\n'),
            Variable::OUT => self.paths(step.explicit_outputs(), b' '),
            _ => {
                if let Some(value) = bound(&step.bindings, variable) {
                    self.text.extend_from_slice(value);
                } else if let Some(template) = self.template(variable) {
                    self.rule_variable(variable, template)?;
                } else {
                    let value = manifest.scope_value(step.scope, variable);
                    self.text.extend_from_slice(value);
                }
            }
        }
        Ok(())
    }

    fn rule_variable(&mut self, variable: Variable, template: &Template) -> Result<(), Error> {
        let (manifest, step) = (self.manifest, self.step);
        let refuse = |problem| Error::Expansion {
            rule: manifest.rule(step).name.clone(),
            variable: Variable::RESERVED[variable.0 as usize],
            problem,
        };
        let bit = 1 << variable.0;
        if self.open & bit != 0 {
            return Err(refuse("refers to itself"));
        }
        self.open |= bit;
        for part in template {
            match part {
                Part::Text(text) => self.text.extend_from_slice(text),
                Part::Variable(inner) => self.variable(*inner)?,
            }
            if self.text.len() > LONGEST_VALUE {
                return Err(refuse("is longer than 64 MiB"));
            }
        }
        self.open &= !bit;
        Ok(())
    }

    fn paths(&mut self, files: &[FileId], separator: u8) {
        for (position, &file) in files.iter().enumerate() {
            if position > 0 {
                self.text.push(separator);
            }
            let path = self.manifest.files.bytes(file);
            if self.quote {
                quote_for_shell(path, self.text);
            } else {
                self.text.extend_from_slice(path);
            }
        }
    }
}

impl<'a> Expansion<'a> {
    fn template(&self, variable: Variable) -> Option<&'a Template> {
        let template = bound(&self.manifest.rule(self.step).bindings, variable)?;
        // In Ninja, a step with no bindings uses its file's scope in their place. So for such a
        // step a variable of the file overrides the rule's.
        let scope = &self.manifest.scopes[self.step.scope.0 as usize];
        let outranked = self.step.bindings.is_empty() && scope.values.contains_key(&variable);
        (!outranked).then_some(template)
    }
}

/// Quotes exactly the paths that Ninja quotes, so that commands come out the same.
pub fn quote_for_shell(path: &[u8], text: &mut Vec<u8>) {
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_+-./".contains(byte);
    if path.iter().all(plain) {
        return text.extend_from_slice(path);
    }
    text.push(b'\'');
    for &byte in path {
        match byte {
            b'\'' => text.extend_from_slice(br"'\''"),
            _ => text.push(byte),
        }
    }
    text.push(b'\'');
}
