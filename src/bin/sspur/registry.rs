//! `sspur add`, `sspur search` and `sspur source`.

use crate::deps::{session, warn};
use crate::failure::Outcome;
use crate::output;
use clap::Args;
use sspur_gen::front;
use sspur_gen::packages::registry::{Summary, printable};
use sspur_gen::packages::{deps, manifest};
use std::path::PathBuf;

#[derive(Args)]
pub struct Add {
    /// A published NAME[@VERSION], a folder, or a git URL[@REV]
    spec: String,
    /// What your code is to call a published package
    #[arg(long = "as", value_name = "KEY")]
    key: Option<String>,
}

#[derive(Args)]
pub struct Search {
    /// Text to find in names, keywords and descriptions [default: list all]
    query: Vec<String>,
    /// Print the index's entries as a JSON array
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Source {
    #[arg(value_name = "NAME[@VERSION]")]
    spec: String,
    /// A new or empty folder [default: NAME-VERSION]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Add {
    pub fn execute(self) -> Outcome {
        let key = self.key.as_deref();
        let added = deps::add(&mut session()?, &self.spec, key, front::errors, &mut warn)?;
        let (key, it) = (&added.key, &added.release);
        let source = match &added.source {
            manifest::Source::Registry { package, version } if package == key => {
                format!("registry {version}")
            }
            manifest::Source::Registry { package, version } => {
                format!("registry {package} {version}")
            }
            manifest::Source::Git {
                url,
                rev: Some(rev),
            } => format!("git+{url}@{rev}"),
            other => other.to_string(),
        };
        if let Some(reason) = &added.deprecated {
            output::complain(&format!(
                "note: {} {} is deprecated: {reason}\n",
                it.name, it.version
            ));
        }
        let exports = added.exports.join(", ");
        output::print(format!(
            "added {key} {} #{} ({source}): {exports}\n",
            it.version, it.hash
        ))
    }
}

impl Search {
    pub fn execute(self) -> Outcome {
        let query = self.query.join(" ");
        let found = deps::search(&session()?, &query)?;
        if self.json {
            return output::print(format!("{}\n", serde_json::Value::from(found)));
        }
        if found.is_empty() {
            output::complain(&format!("no package matches '{query}'\n"));
        }
        output::print(found.iter().map(search_line).collect::<String>())
    }
}

fn search_line(package: &Summary) -> String {
    let text = |key: &str| package.get(key).and_then(|it| it.as_str()).map(printable);
    let [name, description] = ["name", "description"].map(|key| text(key).unwrap_or_default());
    let latest = text("latest").unwrap_or_else(|| "yanked".into());
    let note = text("deprecated").map_or(String::new(), |it| format!(" (deprecated: {it})"));
    format!("{name:24} {latest:10} {description}{note}\n")
}

impl Source {
    pub fn execute(self) -> Outcome {
        let (it, folder) = deps::source(&mut session()?, &self.spec, self.folder.as_deref())?;
        output::print(format!(
            "unpacked {} {} into {}\n",
            it.name,
            it.version,
            folder.display()
        ))
    }
}
