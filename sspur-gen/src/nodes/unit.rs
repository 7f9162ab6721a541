//! The nodes of one unit: a `codegen`, or else `prove`, `emit` and `compile`.

use super::generate::{Generator, Job, ProofSource};
use super::host::UnitInput;
use super::{MEGABYTE, NodeKind, Nodes};
use crate::plan::tools::{self, COMPILER, CTools, PROVER, Prover, SSPUR};
use smol_str::format_smolstr;
use sspur_graph::plan::{Item, ItemKind, Plan, Unit};
use sspur_graph::{Digest, Node, Text};
use sspur_native::toolchain::CompileLine;

/// A node's size estimates its time. The unit is the time that it takes to compile one byte of C.
const C_PER_INSTRUCTION: u64 = 30;
const C_PER_UNIT: u64 = 1500;
const C_PER_CHECK: u64 = 50;
/// The fast generator takes about this part of the C compiler's time.
const CODEGEN_SPEEDUP: u64 = 25;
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

/// What every compile node starts from. Cloning its words is cheaper than making them again.
pub(super) fn compile_template(line: &CompileLine) -> Node {
    let flags = line.prefix[1..].iter().map(Text::from);
    let mut env = tools::env(&line.variables);
    if line.batches {
        env.insert("GLIBC_TUNABLES".into(), ALLOCATOR_SETTINGS.into());
    }
    Node {
        command: [COMPILER.into()].into_iter().chain(flags).collect(),
        inputs: line.files.iter().map(Text::from).collect(),
        env,
        vouched: !line.is_launched,
        ..Node::default()
    }
}

impl Nodes<'_> {
    /// `c` has the template of a compile node.
    pub(super) fn expand<'p>(
        &self,
        plan: &Plan,
        unit: &'p Unit,
        c: Option<&(&CTools, Node)>,
    ) -> Expanded<'p> {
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
        let c = c.filter(|_| !members().any(Item::is_fast));
        let proofs = match c.map(|(tools, _)| &tools.prover) {
            _ if nodes.checks == 0 => ProofSource::None,
            Some(Prover::None) => ProofSource::None,
            // A test runs once, so its checks cost less than the solver would.
            Some(Prover::Z3(_)) if functions > 0 => {
                ProofSource::File(nodes.path("proofs").as_str().into())
            }
            _ => ProofSource::Intervals,
        };
        let generator = match c {
            Some(_) => Generator::C,
            None => Generator::Cranelift { profile: false },
        };
        let job = Job { generator, proofs };
        Expanded {
            nodes: match c {
                Some((tools, template)) => nodes.through_c(&job, tools, template),
                None => vec![nodes.codegen(&job)],
            },
            path: nodes.path("ir"),
            digest: Digest::of(&self.definitions.unit_file(&unit.members, &copies)),
            input: UnitInput {
                unit,
                copies,
                job,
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

    fn through_c(&self, job: &Job, tools: &CTools, template: &Node) -> Vec<Node> {
        let prove = matches!(job.proofs, ProofSource::File(_)).then(|| self.prove(tools));
        let emit = Node {
            size: self.size / 50,
            memory_per_input_byte: 40,
            ..self.generate(NodeKind::Emit, job, self.path("c"))
        };
        let compile = self.compile(template, &tools.compile);
        prove.into_iter().chain([emit, compile]).collect()
    }

    fn codegen(&self, job: &Job) -> Node {
        Node {
            size: self.size / CODEGEN_SPEEDUP,
            memory_per_input_byte: 200,
            ..self.generate(NodeKind::Codegen, job, self.path("o"))
        }
    }

    fn prove(&self, tools: &CTools) -> Node {
        let (ir, proofs) = (self.path("ir"), self.path("proofs"));
        Node {
            command: vec![PROVER.into(), ir.clone(), proofs.clone()],
            inputs: vec![ir],
            env: tools::env(&tools.prover_variables),
            size: self.checks * C_PER_CHECK,
            memory: 80 * MEGABYTE,
            ..self.node(NodeKind::Prove, proofs)
        }
    }

    /// A node that runs one of our generators. Its kind is also the name of the command.
    fn generate(&self, kind: NodeKind, job: &Job, output: Text) -> Node {
        let ir = self.path("ir");
        let mut node = Node {
            command: vec![SSPUR.into(), kind.name().into(), ir.clone(), output.clone()],
            inputs: vec![ir],
            memory: 8 * MEGABYTE,
            ..self.node(kind, output)
        };
        match job.proofs {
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

    fn compile(&self, template: &Node, line: &CompileLine) -> Node {
        let (c, object) = (self.path("c"), self.path("o"));
        let own = line.file_arguments(&c, &object).into_iter().map(Text::from);
        Node {
            command: template.command.iter().cloned().chain(own).collect(),
            inputs: [&c].into_iter().chain(&template.inputs).cloned().collect(),
            env: template.env.clone(),
            vouched: template.vouched,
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
