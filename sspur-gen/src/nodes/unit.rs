//! The prove, emit and compile nodes of one unit.

use super::emit::ProofSource;
use super::host::UnitInput;
use super::{MEGABYTE, NodeKind, Nodes};
use crate::plan::tools::{self, COMPILER, PROVER, Prover, SSPUR};
use smol_str::format_smolstr;
use sspur_graph::plan::{ItemKind, Plan, Unit};
use sspur_graph::{Digest, Node, Text};
use sspur_native::toolchain::CompileLine;

/// A node's size estimates its time. The unit is the time that it takes to compile one byte of C.
const C_PER_INSTRUCTION: u64 = 30;
const C_PER_UNIT: u64 = 1500;
const C_PER_CHECK: u64 = 50;
/// Leaves room for an extension in the 255 bytes of a file name.
const LONGEST_NAME: usize = 120;

/// The nodes of one unit, and the IR file that they start from.
pub(super) struct Expanded<'p> {
    pub nodes: Vec<Node>,
    pub path: Text,
    pub digest: Digest,
    pub input: UnitInput<'p>,
}

/// What the nodes of one unit have in common.
struct UnitNodes<'a> {
    folder: &'a str,
    package: &'a Text,
    /// `package/unit`.
    label: String,
    members: Vec<Text>,
    size: u64,
    checks: u64,
}

/// Clang makes and frees millions of small objects. These keep freed ones at hand, and grow the
/// heap in large steps on huge pages. Other C libraries, and older glibc, ignore them.
const ALLOCATOR_SETTINGS: &str = "glibc.malloc.tcache_count=4000:glibc.malloc.mxfast=0:\
    glibc.malloc.top_pad=8388608:glibc.malloc.hugetlb=1";

impl Nodes<'_> {
    /// What every compile node starts from. Cloning its words is cheaper than making them again.
    pub(super) fn compile_template(&self) -> Node {
        let line = &self.tools.compile;
        let flags = line.prefix[1..].iter().map(Text::from);
        let mut env = tools::env(&line.variables);
        if line.batches {
            env.insert("GLIBC_TUNABLES".into(), ALLOCATOR_SETTINGS.into());
        }
        Node {
            command: [COMPILER.into()].into_iter().chain(flags).collect(),
            inputs: line.files.iter().map(Text::from).collect(),
            env,
            ..Node::default()
        }
    }

    pub(super) fn expand<'p>(&self, plan: &Plan, unit: &'p Unit, template: &Node) -> Expanded<'p> {
        let copies = plan.copies(unit);
        let definition = |&id: &_| self.definitions.get(id);
        let parts = || unit.members.iter().chain(&copies).map(definition);
        let package = &plan.packages[unit.package as usize].name;
        let nodes = UnitNodes {
            folder: &self.folder,
            package,
            label: format!("{package}/{}", file_name(&unit.name)),
            members: unit
                .members
                .iter()
                .map(|id| definition(id).name.clone())
                .collect(),
            size: C_PER_UNIT
                + C_PER_INSTRUCTION * parts().map(|part| u64::from(part.size)).sum::<u64>(),
            checks: parts().map(|part| u64::from(part.checks)).sum(),
        };
        let members = || unit.members.iter().map(|&id| &plan[id]);
        let functions = members()
            .filter(|item| item.kind == ItemKind::Function)
            .count();
        let proofs = match &self.tools.prover {
            _ if nodes.checks == 0 => ProofSource::None,
            Prover::None => ProofSource::None,
            // A test runs once, so its checks cost less than the solver would.
            Prover::Z3(_) if functions > 0 => {
                ProofSource::File(nodes.path("proofs").as_str().into())
            }
            Prover::Z3(_) | Prover::Intervals { .. } => ProofSource::Intervals,
        };
        let prove = matches!(proofs, ProofSource::File(_)).then(|| Node {
            env: tools::env(&self.tools.prover_variables),
            ..nodes.prove()
        });
        let compile = nodes.compile(
            template,
            &self.tools.compile,
            members().any(|item| item.huge),
        );
        Expanded {
            nodes: prove
                .into_iter()
                .chain([nodes.emit(&proofs), compile])
                .collect(),
            path: nodes.path("ir"),
            digest: Digest::of(&self.definitions.unit_file(plan, &unit.members, &copies)),
            input: UnitInput {
                unit,
                copies,
                proofs,
                functions,
            },
        }
    }
}

impl UnitNodes<'_> {
    fn path(&self, extension: &str) -> Text {
        format_smolstr!("{}/units/{}.{extension}", self.folder, self.label)
    }

    fn node(&self, kind: NodeKind, output: Text) -> Node {
        Node {
            package: self.package.clone(),
            members: self.members.clone(),
            ..kind.node(&self.label, output)
        }
    }

    fn prove(&self) -> Node {
        let (ir, proofs) = (self.path("ir"), self.path("proofs"));
        Node {
            command: vec![PROVER.into(), ir.clone(), proofs.clone()],
            inputs: vec![ir],
            size: self.checks * C_PER_CHECK,
            memory: 80 * MEGABYTE,
            ..self.node(NodeKind::Prove, proofs)
        }
    }

    fn emit(&self, proofs: &ProofSource) -> Node {
        let (ir, c) = (self.path("ir"), self.path("c"));
        let mut node = Node {
            command: vec![SSPUR.into(), "emit".into(), ir.clone(), c.clone()],
            inputs: vec![ir],
            size: self.size / 50,
            memory: 8 * MEGABYTE,
            memory_per_input_byte: 40,
            ..self.node(NodeKind::Emit, c)
        };
        match proofs {
            ProofSource::None => {}
            ProofSource::Intervals => node.command.push("--intervals".into()),
            ProofSource::File(_) => {
                node.command
                    .extend(["--proofs".into(), self.path("proofs")]);
                node.inputs.push(self.path("proofs"));
            }
        }
        node
    }

    fn compile(&self, template: &Node, line: &CompileLine, is_huge: bool) -> Node {
        let (c, object) = (self.path("c"), self.path("o"));
        let level = is_huge.then_some(CompileLine::UNOPTIMISED);
        let own = level
            .into_iter()
            .chain(line.file_arguments(&c, &object))
            .map(Text::from);
        Node {
            command: template.command.iter().cloned().chain(own).collect(),
            inputs: [&c].into_iter().chain(&template.inputs).cloned().collect(),
            env: template.env.clone(),
            size: self.size,
            memory: 100 * MEGABYTE,
            memory_per_input_byte: 320,
            ..self.node(NodeKind::Compile, object.clone())
        }
    }
}

fn file_name(unit: &Text) -> Text {
    if unit.len() <= LONGEST_NAME {
        return unit.clone();
    }
    let start = &unit[..unit.floor_char_boundary(LONGEST_NAME)];
    format_smolstr!("{start}-{:.16}", Digest::of(unit.as_bytes()))
}
