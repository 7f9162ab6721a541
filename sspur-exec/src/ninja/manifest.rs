//! A Ninja file once read: its steps, rules, pools and scopes.

use std::ops::Range;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::error::Error;
use super::files::{FileId, Files, as_path, lossy};
use super::log::Log;
use super::variables::{Scope, ScopeId, Template, Value, Variable};
use crate::folder::Observed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StepId(pub u32);

impl StepId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuleId(pub u32);

impl RuleId {
    pub const PHONY: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolId(pub u32);

impl PoolId {
    pub const CONSOLE: Self = Self(0);
}

pub struct Rule {
    pub name: String,
    pub bindings: Vec<(Variable, Template)>,
}

pub struct Pool {
    /// Zero means no limit.
    pub depth: usize,
}

/// One `build` statement.
pub struct Step {
    pub rule: RuleId,
    pub scope: ScopeId,
    pub pool: Option<PoolId>,
    pub bindings: Box<[(Variable, Value)]>,
    /// The outputs, then the inputs, then the validations, each kind in the statement's order.
    pub files: Vec<FileId>,
    pub ends: Ends,
    pub dyndep: Option<FileId>,
    /// Whether the dyndep file asked for `restat`.
    pub dynamic_restat: bool,
}

/// Where each kind of file ends in [`Step::files`].
#[derive(Clone, Copy, Default)]
pub struct Ends {
    pub explicit_outputs: u32,
    pub outputs: u32,
    pub explicit_inputs: u32,
    pub implicit_inputs: u32,
    pub order_only: u32,
}

impl Step {
    fn slice(&self, range: Range<u32>) -> &[FileId] {
        &self.files[range.start as usize..range.end as usize]
    }

    pub fn is_phony(&self) -> bool {
        self.rule == RuleId::PHONY
    }

    /// The output that stands for the step in messages and in the log.
    pub fn first_output(&self) -> FileId {
        self.files[0]
    }

    pub fn outputs(&self) -> &[FileId] {
        self.slice(0..self.ends.outputs)
    }

    pub fn explicit_outputs(&self) -> &[FileId] {
        self.slice(0..self.ends.explicit_outputs)
    }

    pub fn explicit_inputs(&self) -> &[FileId] {
        self.slice(self.ends.outputs..self.ends.explicit_inputs)
    }

    pub fn implicit_inputs(&self) -> &[FileId] {
        self.slice(self.ends.explicit_inputs..self.ends.implicit_inputs)
    }

    pub fn order_only_inputs(&self) -> &[FileId] {
        self.slice(self.ends.implicit_inputs..self.ends.order_only)
    }

    /// The inputs whose change makes the step dirty.
    pub fn dirtying_inputs(&self) -> &[FileId] {
        self.slice(self.ends.outputs..self.ends.implicit_inputs)
    }

    pub fn inputs(&self) -> &[FileId] {
        self.slice(self.ends.outputs..self.ends.order_only)
    }

    pub fn validations(&self) -> &[FileId] {
        &self.files[self.ends.order_only as usize..]
    }

    /// Adds the implicit outputs and inputs that a dyndep file names.
    pub fn extend(&mut self, outputs: &[FileId], inputs: &[FileId]) {
        let ends = &mut self.ends;
        for (at, added) in [(ends.implicit_inputs, inputs), (ends.outputs, outputs)] {
            let at = at as usize;
            self.files.splice(at..at, added.iter().copied());
        }
        let (outputs, inputs) = (outputs.len() as u32, inputs.len() as u32);
        ends.outputs += outputs;
        ends.explicit_inputs += outputs;
        ends.implicit_inputs += outputs + inputs;
        ends.order_only += outputs + inputs;
    }
}

pub struct Manifest {
    pub files: Files,
    pub steps: Vec<Step>,
    pub rules: Vec<Rule>,
    pub pools: Vec<Pool>,
    pub scopes: Vec<Scope>,
    pub variables: FxHashMap<Box<[u8]>, Variable>,
    pub defaults: Vec<FileId>,
    /// The Ninja files that were read, the outermost first.
    pub sources: Vec<PathBuf>,
    /// How the files looked just before they were read for it, dyndep files included.
    pub observed: Observed,
    /// The phony steps that named themselves as an input, which was dropped.
    pub self_references: Vec<StepId>,
}

impl Manifest {
    pub fn step(&self, step: StepId) -> &Step {
        &self.steps[step.index()]
    }

    pub fn step_ids(&self) -> impl Iterator<Item = StepId> + use<> {
        (0..self.steps.len() as u32).map(StepId)
    }

    pub fn rule(&self, step: &Step) -> &Rule {
        &self.rules[step.rule.0 as usize]
    }

    /// A step's name in messages.
    pub fn name(&self, step: StepId) -> String {
        self.files.name(self.step(step).first_output())
    }

    /// The folder for the log.
    pub fn build_folder(&self) -> PathBuf {
        as_path(self.scope_value(ScopeId::ROOT, Variable::BUILDDIR)).to_owned()
    }

    /// The outputs that are no step's input.
    pub fn roots(&self) -> Vec<FileId> {
        let mut used = vec![false; self.files.count()];
        for input in self.steps.iter().flat_map(Step::inputs) {
            used[input.index()] = true;
        }
        let outputs = self.steps.iter().flat_map(Step::outputs).copied();
        outputs.filter(|output| !used[output.index()]).collect()
    }

    /// The steps that the targets need, each once and after those that it needs.
    pub fn needed_steps(&self, targets: &[FileId]) -> Vec<StepId> {
        let mut seen = vec![false; self.steps.len()];
        let mut order = Vec::new();
        let mut stack = vec![(None, targets.iter())];
        while let Some((step, inputs)) = stack.last_mut() {
            let Some(&input) = inputs.next() else {
                order.extend(*step);
                stack.pop();
                continue;
            };
            if let Some(producer) = self.files.producer(input)
                && !std::mem::replace(&mut seen[producer.index()], true)
            {
                stack.push((Some(producer), self.step(producer).inputs().iter()));
            }
        }
        order
    }

    /// The files that these command-line arguments mean; none means the defaults.
    pub fn targets(&self, names: &[impl AsRef<[u8]>]) -> Result<Vec<FileId>, Error> {
        if !names.is_empty() {
            return names.iter().map(|n| self.target(n.as_ref())).collect();
        }
        if !self.defaults.is_empty() {
            return Ok(self.defaults.clone());
        }
        let roots = self.roots();
        if roots.is_empty() {
            // Every output is also an input, so asking for them all finds and names the cycle.
            return Ok(self.steps.iter().map(Step::first_output).collect());
        }
        Ok(roots)
    }

    /// The file of that name or, for `name^`, the first output made from it. That file may be a
    /// header that only a depfile names.
    pub fn target(&self, name: &[u8]) -> Result<FileId, Error> {
        let source = name.strip_suffix(b"^");
        let path = source.unwrap_or(name);
        let file = self.files.find(path);
        let unknown = || Error::UnknownTarget {
            name: lossy(path),
            nearest: self.nearest(&lossy(path)),
        };
        if source.is_none() {
            return file.ok_or_else(unknown);
        }
        let is_user = |step: &&Step| file.is_some_and(|file| step.inputs().contains(&file));
        let user = self.steps.iter().find(is_user).map(Step::first_output);
        let user = user.or_else(|| Log::open(self).first_reader(self, path));
        user.ok_or_else(|| file.map_or_else(unknown, |_| Error::Unused(lossy(path))))
    }

    fn nearest(&self, wanted: &str) -> Option<String> {
        const MOST_EDITS: usize = 2;
        let names = self.files.ids().map(|file| self.files.name(file));
        names
            .filter(|name| name.len().abs_diff(wanted.len()) <= MOST_EDITS)
            .map(|name| (strsim::levenshtein(&name, wanted), name))
            .filter(|(edits, _)| *edits <= MOST_EDITS)
            .min()
            .map(|(_, name)| name)
    }
}
