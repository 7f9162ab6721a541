//! The kinds of node that the front stage makes. To the executor a kind is only a name.

use sspur_graph::{Node, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NodeKind {
    /// Lists the checks in a unit's IR that cannot fail.
    Prove,
    /// Writes a unit's C.
    Emit,
    /// Runs the C compiler on that.
    Compile,
    /// Makes a unit's object straight from its IR.
    Codegen,
    /// Runs the C compiler on a file that a package lists under `[c]`.
    CSource,
    Link,
}

impl NodeKind {
    pub const ALL: &[NodeKind] = &[
        Self::Prove,
        Self::Emit,
        Self::Compile,
        Self::Codegen,
        Self::CSource,
        Self::Link,
    ];

    pub fn of(node: &Node) -> Option<NodeKind> {
        Self::ALL.iter().copied().find(|kind| kind.is(node))
    }

    pub fn is(self, node: &Node) -> bool {
        node.kind == self.name()
    }

    /// As graphs and counters spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Prove => "prove",
            Self::Emit => "emit",
            Self::Compile => "compile",
            Self::Codegen => "codegen",
            Self::CSource => "cc",
            Self::Link => "link",
        }
    }

    /// Whether the node's first output is a unit's object. Each unit has exactly one such node.
    pub fn makes_object(self) -> bool {
        match self {
            Self::Compile | Self::Codegen => true,
            Self::Prove | Self::Emit | Self::CSource | Self::Link => false,
        }
    }

    /// A node of this kind called `KIND:label`, with no command yet. It is vouched for, unless it
    /// compiles C that a person wrote, which may read any header.
    pub fn node(self, label: &str, output: Text) -> Node {
        Node {
            name: smol_str::format_smolstr!("{}:{label}", self.name()),
            kind: Text::new_static(self.name()),
            outputs: vec![output],
            vouched: self != Self::CSource,
            ..Node::default()
        }
    }
}
