//! The command lines of the `-t` tools. An empty list of targets means the build file's defaults.

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(
    name = "sspur-exec -t",
    no_binary_name = true,
    disable_help_subcommand = true,
    args_override_self = true
)]
#[command(subcommand_value_name = "TOOL", subcommand_help_heading = "Tools")]
pub enum Tool {
    /// Remove built files: all of them, or those that the targets need
    Clean {
        /// Also remove what generators wrote
        #[arg(short)]
        generated: bool,
        /// Take the names as rules
        #[arg(short, requires = "names")]
        rules: bool,
        names: Vec<String>,
    },
    /// Remove built files that the build file no longer mentions
    Cleandead,
    /// Print the commands that build the targets from nothing
    Commands {
        /// Only each target's own command
        #[arg(short)]
        single: bool,
        targets: Vec<String>,
    },
    /// Print a JSON compilation database of the rules' steps
    Compdb {
        /// Write response files' contents in place
        #[arg(short = 'x')]
        expand: bool,
        rules: Vec<String>,
    },
    /// Print a JSON compilation database of the steps that the targets need
    CompdbTargets {
        /// Write response files' contents in place
        #[arg(short = 'x')]
        expand: bool,
        #[arg(required = true)]
        targets: Vec<String>,
    },
    /// Print the inputs that depfiles added
    Deps { targets: Vec<String> },
    /// Print the graph for Graphviz
    Graph { targets: Vec<String> },
    /// Print every input that the targets need
    Inputs {
        /// End each path with a NUL
        #[arg(short = '0', long)]
        print0: bool,
        /// Do not quote paths for a shell
        #[arg(short = 'E', long)]
        no_shell_escape: bool,
        /// Put each path after those that it is made from
        #[arg(short, long)]
        dependency_order: bool,
        targets: Vec<String>,
    },
    /// Print this list
    List,
    /// Name the generated files that steps read without depending on them
    Missingdeps { targets: Vec<String> },
    /// Print each target beside each input that it needs
    MultiInputs {
        /// End each pair with a NUL
        #[arg(short = '0', long)]
        print0: bool,
        /// What to put between the two, in place of a tab
        #[arg(short, long, allow_hyphen_values = true)]
        delimiter: Option<String>,
        targets: Vec<String>,
    },
    /// Print each path's inputs, and the outputs made from it
    Query {
        #[arg(required = true)]
        paths: Vec<String>,
    },
    /// Rewrite the log without what is outdated
    Recompact,
    /// Accept the outputs of a generator that was run by hand
    Restat { outputs: Vec<String> },
    /// Print the rules' names
    Rules {
        /// With their descriptions
        #[arg(short)]
        descriptions: bool,
    },
    /// Print targets by depth or by rule
    Targets {
        #[command(subcommand)]
        mode: Option<TargetsMode>,
    },
    /// Print a turtle
    #[command(hide = true)]
    Urtle,
    /// Say why the last build ran what it ran
    Why { output: Option<String> },
}

#[derive(Subcommand)]
pub enum TargetsMode {
    /// Every output
    All,
    /// The tree under the final outputs; 0 is no limit
    Depth {
        #[arg(default_value_t = 1, allow_negative_numbers = true)]
        depth: isize,
    },
    /// The outputs of a rule, or with none the source files
    Rule { name: Option<String> },
}
