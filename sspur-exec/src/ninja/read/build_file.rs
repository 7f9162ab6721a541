//! The statements of a build file.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Piece};
use super::version_numbers;
use crate::folder::Observed;
use crate::ninja::VERSION;
use crate::ninja::error::Error;
use crate::ninja::files::{FileId, Files, as_path, lossy};
use crate::ninja::manifest::{Ends, Manifest, Pool, PoolId, Rule, RuleId, Step, StepId};
use crate::ninja::variables::{LONGEST_VALUE, Part, Scope, ScopeId, Value, Variable, bound};

const DEEPEST_INCLUDE: usize = 100;

/// Reads a build file and those that it includes.
pub fn read(file: &Path) -> Result<Manifest, Error> {
    let mut observed = Observed::default();
    observed.note(file);
    let text = std::fs::read(file).map_err(Error::io("read", file))?;
    let mut manifest = parse(file, &text)?;
    manifest.observed.extend(&observed);
    Ok(manifest)
}

/// [`read`], for text that is at hand.
pub fn parse(file: &Path, text: &[u8]) -> Result<Manifest, Error> {
    let mut root = Scope::default();
    root.rules.insert(b"phony"[..].into(), RuleId::PHONY);
    let mut manifest = Manifest {
        files: Files::default(),
        steps: Vec::new(),
        rules: vec![Rule {
            name: "phony".into(),
            bindings: Vec::new(),
        }],
        pools: vec![Pool { depth: 1 }],
        scopes: vec![root],
        variables: FxHashMap::default(),
        defaults: Vec::new(),
        sources: Vec::new(),
        observed: Observed::default(),
        self_references: Vec::new(),
    };
    let mut names = Names::default();
    names.pools.insert(b"console"[..].into(), PoolId::CONSOLE);
    for name in Variable::RESERVED {
        names.variable(name.as_bytes());
    }
    Parser::new(&mut manifest, &mut names, file, text, ScopeId::ROOT, 0).statements()?;
    manifest.variables = names.variables;
    Ok(manifest)
}

/// The names that all files of a build share.
#[derive(Default)]
struct Names {
    variables: FxHashMap<Box<[u8]>, Variable>,
    pools: FxHashMap<Box<[u8]>, PoolId>,
}

impl Names {
    fn variable(&mut self, name: &[u8]) -> Variable {
        if let Some(&known) = self.variables.get(name) {
            return known;
        }
        let variable = Variable(self.variables.len() as u32);
        self.variables.insert(name.into(), variable);
        variable
    }
}

/// A path that has been lexed. It is expanded only once the step's bindings are known.
#[derive(Clone, Copy)]
struct PendingPath {
    at: usize,
    first_piece: usize,
    end_piece: usize,
}

struct Parser<'a> {
    manifest: &'a mut Manifest,
    names: &'a mut Names,
    lexer: Lexer<'a>,
    scope: ScopeId,
    depth: usize,
    /// The pieces and paths of the current statement.
    pieces: Vec<Piece<'a>>,
    paths: Vec<PendingPath>,
    expanded: Vec<u8>,
}

impl<'a> Parser<'a> {
    fn new(
        manifest: &'a mut Manifest,
        names: &'a mut Names,
        file: &'a Path,
        text: &'a [u8],
        scope: ScopeId,
        depth: usize,
    ) -> Self {
        manifest.sources.push(file.to_owned());
        Self {
            manifest,
            names,
            lexer: Lexer::new(file, text),
            scope,
            depth,
            pieces: Vec::new(),
            paths: Vec::new(),
            expanded: Vec::new(),
        }
    }

    fn statements(mut self) -> Result<(), Error> {
        while let Some((start, word)) = self.lexer.statement()? {
            self.pieces.clear();
            self.paths.clear();
            match word {
                b"build" => self.build(start)?,
                b"rule" => self.rule()?,
                b"pool" => self.pool()?,
                b"default" => self.default()?,
                b"include" => self.include(self.scope)?,
                b"subninja" => self.subninja()?,
                name => self.assignment(name)?,
            }
        }
        Ok(())
    }

    fn own_scope(&mut self) -> &mut Scope {
        &mut self.manifest.scopes[self.scope.0 as usize]
    }

    /// Leaves in `self.expanded` the text that some pieces stand for.
    fn expand(&mut self, path: PendingPath, bindings: &[(Variable, Value)]) -> Result<(), Error> {
        self.expanded.clear();
        for piece in &self.pieces[path.first_piece..path.end_piece] {
            self.expanded.extend_from_slice(match *piece {
                Piece::Text(text) => text,
                Piece::Variable(name) => {
                    let variable = self.names.variable(name);
                    match bound(bindings, variable) {
                        Some(value) => value,
                        None => self.manifest.scope_value(self.scope, variable),
                    }
                }
            });
            if self.expanded.len() > LONGEST_VALUE {
                return Err(self.lexer.error_at(path.at, "value is longer than 64 MiB"));
            }
        }
        Ok(())
    }

    /// The rest of the line, expanded in the file's scope.
    fn value(&mut self) -> Result<Value, Error> {
        let (at, first_piece) = (self.lexer.at, self.pieces.len());
        self.lexer.value(&mut self.pieces)?;
        let end_piece = self.pieces.len();
        let text = PendingPath {
            at,
            first_piece,
            end_piece,
        };
        self.expand(text, &[])?;
        Ok(self.expanded[..].into())
    }

    /// Lexes a list of paths, and returns how many the statement has so far.
    fn path_list(&mut self) -> Result<u32, Error> {
        loop {
            let (at, first_piece) = (self.lexer.at, self.pieces.len());
            if !self.lexer.path(&mut self.pieces)? {
                return Ok(self.paths.len() as u32);
            }
            self.paths.push(PendingPath {
                at,
                first_piece,
                end_piece: self.pieces.len(),
            });
        }
    }

    fn path_list_after(&mut self, sign: &str) -> Result<u32, Error> {
        if self.lexer.take(sign) {
            return self.path_list();
        }
        Ok(self.paths.len() as u32)
    }

    fn file(&mut self, path: PendingPath, bindings: &[(Variable, Value)]) -> Result<FileId, Error> {
        self.expand(path, bindings)?;
        if self.expanded.is_empty() {
            return Err(self.lexer.error_at(path.at, "empty path"));
        }
        Ok(self.manifest.files.intern(&self.expanded))
    }

    fn assignment(&mut self, name: &[u8]) -> Result<(), Error> {
        self.lexer.expect("=")?;
        let at = self.lexer.at;
        let (variable, value) = (self.names.variable(name), self.value()?);
        if variable == Variable::REQUIRED_VERSION
            && version_numbers(&value) > version_numbers(VERSION.as_bytes())
        {
            let message = format!("needs Ninja {}, and this is {VERSION}", lossy(&value));
            return Err(self.lexer.error_at(at, message));
        }
        self.own_scope().values.insert(variable, value);
        Ok(())
    }

    fn rule(&mut self) -> Result<(), Error> {
        let start = self.lexer.at;
        let name = self.lexer.name("a rule name")?;
        self.lexer.end_of_line()?;
        let mut bindings = Vec::new();
        while let Some((at, key)) = self.lexer.binding()? {
            let variable = self.names.variable(key);
            if !variable.is_allowed_in_rule() {
                let message = format!("unexpected variable '{}' in a rule", lossy(key));
                return Err(self.lexer.error_at(at, message));
            }
            self.lexer.value(&mut self.pieces)?;
            let parts = self.pieces.drain(..).map(|piece| match piece {
                Piece::Text(text) => Part::Text(text.into()),
                Piece::Variable(name) => Part::Variable(self.names.variable(name)),
            });
            bindings.push((variable, parts.collect::<Vec<_>>()));
        }

        let id = RuleId(self.manifest.rules.len() as u32);
        let repeated = self.own_scope().rules.insert(name.into(), id).is_some();
        let name = lossy(name);
        let has = |variable| bound(&bindings, variable).is_some_and(|parts| !parts.is_empty());
        let problem = if repeated {
            format!("duplicate rule '{name}'")
        } else if has(Variable::RSPFILE) != has(Variable::RSPFILE_CONTENT) {
            format!("rule '{name}' needs both rspfile and rspfile_content, or neither")
        } else if !has(Variable::COMMAND) {
            format!("rule '{name}' has no 'command =' line")
        } else {
            self.manifest.rules.push(Rule { name, bindings });
            return Ok(());
        };
        Err(self.lexer.error_at(start, problem))
    }

    fn pool(&mut self) -> Result<(), Error> {
        let start = self.lexer.at;
        let key = self.lexer.name("a pool name")?;
        let name = lossy(key);
        self.lexer.end_of_line()?;
        let id = PoolId(self.manifest.pools.len() as u32);
        if self.names.pools.insert(key.into(), id).is_some() {
            let message = format!("duplicate pool '{name}'");
            return Err(self.lexer.error_at(start, message));
        }
        let mut depth = None;
        while let Some((at, key)) = self.lexer.binding()? {
            if key != b"depth" {
                let message = format!("unexpected variable '{}' in a pool", lossy(key));
                return Err(self.lexer.error_at(at, message));
            }
            let at = self.lexer.at;
            let number = lossy(&self.value()?).trim().parse();
            depth = Some(number.map_err(|_| self.lexer.error_at(at, "invalid pool depth"))?);
        }
        let Some(depth) = depth else {
            let message = format!("pool '{name}' has no 'depth =' line");
            return Err(self.lexer.error_at(start, message));
        };
        self.manifest.pools.push(Pool { depth });
        Ok(())
    }

    fn default(&mut self) -> Result<(), Error> {
        if self.path_list()? == 0 {
            return Err(self.lexer.error("expected a target"));
        }
        for path in std::mem::take(&mut self.paths) {
            self.expand(path, &[])?;
            let Some(file) = self.manifest.files.find(&self.expanded) else {
                let message = format!("unknown target '{}'", lossy(&self.expanded));
                return Err(self.lexer.error_at(path.at, message));
            };
            self.manifest.defaults.push(file);
        }
        self.lexer.end_of_line()
    }

    fn subninja(&mut self) -> Result<(), Error> {
        self.manifest.scopes.push(Scope {
            parent: Some(self.scope),
            ..Scope::default()
        });
        self.include(ScopeId(self.manifest.scopes.len() as u32 - 1))
    }

    fn include(&mut self, scope: ScopeId) -> Result<(), Error> {
        let at = self.lexer.at;
        if self.path_list()? != 1 {
            return Err(self.lexer.error_at(at, "expected one path"));
        }
        self.lexer.end_of_line()?;
        self.expand(self.paths[0], &[])?;
        let file = as_path(&self.expanded);
        let refuse = |problem: &dyn std::fmt::Display| {
            let message = format!("cannot include '{}': {problem}", file.display());
            self.lexer.error_at(at, message)
        };
        if self.depth == DEEPEST_INCLUDE {
            return Err(refuse(&"it includes itself, or files nest over 100 deep"));
        }
        self.manifest.observed.note(file);
        let text = std::fs::read(file).map_err(|cause| refuse(&cause))?;
        Parser::new(
            self.manifest,
            self.names,
            file,
            &text,
            scope,
            self.depth + 1,
        )
        .statements()
    }

    fn build(&mut self, start: usize) -> Result<(), Error> {
        let (rule, ends) = self.build_line()?;
        let mut bindings = Vec::new();
        while let Some((_, name)) = self.lexer.binding()? {
            bindings.push((self.names.variable(name), self.value()?));
        }

        let id = StepId(self.manifest.steps.len() as u32);
        let mut files = Vec::with_capacity(self.paths.len());
        for position in 0..self.paths.len() {
            let path = self.paths[position];
            let file = self.file(path, &bindings)?;
            if position < ends.outputs as usize && !self.manifest.files.claim(file, id) {
                let message = format!("multiple rules generate {}", self.manifest.files.name(file));
                return Err(self.lexer.error_at(path.at, message));
            }
            files.push(file);
        }
        let mut step = Step {
            rule,
            scope: self.scope,
            pool: None,
            bindings: bindings.into(),
            files,
            ends,
            dyndep: None,
            dynamic_restat: false,
        };
        self.drop_self_reference(&mut step);
        let located = |parser: &Self, problem| parser.lexer.error_at(start, problem);
        step.pool = self.pool_of(&step).map_err(|p| located(self, p))?;
        step.dyndep = self.dyndep_of(&step).map_err(|p| located(self, p))?;
        self.manifest.steps.push(step);
        Ok(())
    }

    fn build_line(&mut self) -> Result<(RuleId, Ends), Error> {
        let explicit_outputs = self.path_list()?;
        let outputs = self.path_list_after("|")?;
        if outputs == 0 {
            return Err(self.lexer.error("expected a path"));
        }
        self.lexer.expect(":")?;
        let at = self.lexer.at;
        let name = self.lexer.name("a rule name")?;
        let found = (self.manifest.scopes_from(self.scope)).find_map(|s| s.rules.get(name));
        let Some(&rule) = found else {
            let message = format!("unknown build rule '{}'", lossy(name));
            return Err(self.lexer.error_at(at, message));
        };
        let ends = Ends {
            explicit_outputs,
            outputs,
            explicit_inputs: self.path_list()?,
            implicit_inputs: self.path_list_after("|")?,
            order_only: self.path_list_after("||")?,
        };
        self.path_list_after("|@")?;
        self.lexer.end_of_line()?;
        Ok((rule, ends))
    }

    /// Old CMake wrote `build a: phony a`, which Ninja accepts with a warning.
    fn drop_self_reference(&mut self, step: &mut Step) {
        let output = step.first_output();
        if !step.is_phony() || step.outputs().len() > 1 || !step.implicit_inputs().is_empty() {
            return;
        }
        while let Some(position) = step.inputs().iter().position(|&input| input == output) {
            step.files.remove(1 + position);
            let ends = &mut step.ends;
            if 1 + position < ends.explicit_inputs as usize {
                ends.explicit_inputs -= 1;
                ends.implicit_inputs -= 1;
            }
            ends.order_only -= 1;
            let id = StepId(self.manifest.steps.len() as u32);
            self.manifest.self_references.push(id);
        }
    }

    fn step_value(&self, step: &Step, variable: Variable) -> Result<Vec<u8>, String> {
        let value = self.manifest.value(step, variable);
        value.map_err(|error| error.to_string())
    }

    fn pool_of(&self, step: &Step) -> Result<Option<PoolId>, String> {
        let name = self.step_value(step, Variable::POOL)?;
        match self.names.pools.get(&name[..]) {
            None if !name.is_empty() => Err(format!("unknown pool name '{}'", lossy(&name))),
            pool => Ok(pool.copied()),
        }
    }

    fn dyndep_of(&self, step: &Step) -> Result<Option<FileId>, String> {
        let path = self.step_value(step, Variable::DYNDEP)?;
        if path.is_empty() {
            return Ok(None);
        }
        match self.manifest.files.find(&path) {
            Some(file) if step.inputs().contains(&file) => Ok(Some(file)),
            _ => Err(format!("dyndep '{}' is not an input", lossy(&path))),
        }
    }
}
