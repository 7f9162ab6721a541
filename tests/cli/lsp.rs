//! `sspur lsp`, driven as an editor drives it.

mod diagnostics;
mod neovim;
mod random;
mod rename;
mod requests;

use crate::sandbox::Sandbox;
use serde_json::{Value, json};
use sspur_bench::editor::{Client, position, uri};
use std::collections::BTreeMap;

const SHAPES: &str = "\
// A place on the page.
pub type Point = {x: Int, y: Int where _ >= 0}

pub type Shape = Dot | Ring{radius: Int} | Disc{radius: Int}

pub effect ink
  dip(drops: Int) -> Int

pub trait Sized
  fn size(it: Self) -> Int

pub impl Sized for Point
  fn size(p: Point) -> Int
  = p.x * p.y

// The square around it.
pub fn area(shape: Shape, scale: Int) -> Int
  pre scale > 0
  post r >= 0
= match shape
| Dot => 0
| Ring{radius} | Disc{radius} => radius * radius * scale

pub fn origin() -> Point
= Point{x: 0, y: 0}

fn hidden[T](xs: List[T]) -> Opt[T]
= xs.first
";

const PAINT: &str = "\
use shapes.{Shape, ink}

pub fn cost(shape: Shape) -> Int ! ink
= dip(shapes.area(shape, 2))
";

const MAIN: &str = "\
use shapes.{Point, Shape, Sized, area, ink}

fn moved(x: Int) -> Point
= Point{x, y: 1} with y := x + 1

fn main() -> Unit ! log
= do
  rings = [Ring{radius: 2}, Dot]
  var total = moved(3).size
  for ring in rings
    total := total + ring.area(1)
  spent = handle paint.cost(Dot)
  | dip(n) => resume(n)
  log(\"é🦀 {total} {rings.map(s => area(s, 2)).sum} {spent + shapes.origin().x}\")
";

/// A package with two modules, one of which depends on the other.
fn studio() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    let modules = "paint = { path = \"paint\" }\nshapes = { path = \"shapes\" }";
    sandbox.package("studio", "studio", modules, MAIN);
    sandbox.package("studio/shapes", "shapes", "", SHAPES);
    sandbox.package(
        "studio/paint",
        "paint",
        "shapes = { path = \"../shapes\" }",
        PAINT,
    );
    sandbox
}

const MAIN_FILE: &str = "studio/lib.ssp";
const SHAPES_FILE: &str = "studio/shapes/lib.ssp";
const PAINT_FILE: &str = "studio/paint/lib.ssp";

struct Editor {
    client: Client,
    sandbox: Sandbox,
    /// The open files.
    texts: BTreeMap<String, String>,
    version: usize,
}

/// The offset of a position.
fn offset(text: &str, position: &Value) -> usize {
    let [line, column] = ["line", "character"].map(|it| position[it].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let units = Vec::from_iter(text[start..].encode_utf16().take(column));
    start + String::from_utf16(&units).unwrap().len()
}

fn span(text: &str, range: &Value) -> std::ops::Range<usize> {
    offset(text, &range["start"])..offset(text, &range["end"])
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn edited(text: &str, edits: &Value) -> String {
    let mut result = text.to_string();
    for edit in items(edits).iter().rev() {
        result.replace_range(
            span(text, &edit["range"]),
            edit["newText"].as_str().unwrap(),
        );
    }
    result
}

impl Editor {
    fn new(sandbox: Sandbox, files: &[&str]) -> Editor {
        let mut command = sandbox.command("", "lsp --stdio");
        command.env("SSPUR_INDEX", sandbox.path("index"));
        let mut editor = Editor {
            client: Client::start(&mut command, &sandbox.path(""), json!({})).unwrap(),
            sandbox,
            texts: BTreeMap::new(),
            version: 1,
        };
        files
            .iter()
            .for_each(|file| editor.open(file, &editor.text(file)));
        editor
    }

    /// With one file, `a.ssp`, that has no manifest and was never saved.
    fn lone(text: &str) -> Editor {
        let mut editor = Editor::new(Sandbox::with(&[]), &[]);
        editor.open("a.ssp", text);
        editor
    }

    fn open(&mut self, file: &str, text: &str) {
        self.client
            .open(&self.sandbox.path(file), "sspur", text)
            .unwrap();
        self.texts.insert(file.into(), text.into());
    }

    fn close(&mut self, file: &str) {
        self.client
            .notify("textDocument/didClose", self.about(file))
            .unwrap();
        self.texts.remove(file);
    }

    /// As an editor would show it.
    fn text(&self, file: &str) -> String {
        let saved = || {
            self.sandbox
                .text(file)
                .trim_start_matches('\u{feff}')
                .into()
        };
        self.texts.get(file).cloned().unwrap_or_else(saved)
    }

    fn change(&mut self, file: &str, part: std::ops::Range<usize>, new: &str) {
        self.version += 1;
        let (path, text) = (self.sandbox.path(file), self.texts.get_mut(file).unwrap());
        self.client
            .change(&path, self.version, text, part, new)
            .unwrap();
    }

    #[track_caller]
    fn replace(&mut self, file: &str, old: &str, new: &str) {
        let at = self.text(file).find(old).expect(old);
        self.change(file, at..at + old.len(), new);
    }

    fn about(&self, file: &str) -> Value {
        json!({ "textDocument": { "uri": uri(&self.sandbox.path(file)) } })
    }

    /// The parameters of any request at an offset.
    fn at_offset(&self, file: &str, offset: usize) -> Value {
        let (mut params, at) = (self.about(file), position(&self.text(file), offset));
        params["range"] = json!({ "start": at, "end": at });
        params["position"] = at;
        params["context"] = json!({ "includeDeclaration": true, "diagnostics": [] });
        params
    }

    /// `place` is a part of the file, with `^` at the cursor.
    #[track_caller]
    fn at(&self, file: &str, place: &str) -> Value {
        let start = self.text(file).find(&place.replace('^', "")).expect(place);
        self.at_offset(file, start + place.find('^').unwrap())
    }

    fn send(&mut self, method: &str, params: Value) -> Result<Value, String> {
        let answer = self
            .client
            .request(&format!("textDocument/{method}"), params);
        answer.map_err(|error| error.to_string())
    }

    #[track_caller]
    fn ask(&mut self, method: &str, file: &str, place: &str) -> Value {
        self.send(method, self.at(file, place)).unwrap()
    }

    /// The path in the sandbox that a URI names.
    fn file(&self, named: &str) -> String {
        named
            .strip_prefix(&uri(&self.sandbox.path("")))
            .expect(named)
            .into()
    }

    /// A location as `file:line text`.
    fn shown(&self, location: &Value) -> String {
        let file = self.file(location["uri"].as_str().unwrap());
        let (text, range) = (self.text(&file), &location["range"]);
        let line = range["start"]["line"].as_u64().unwrap() + 1;
        format!("{file}:{line} {}", &text[span(&text, range)])
    }

    /// Waits for all diagnostics, and says how many times packages have been checked.
    fn settle(&mut self) -> u64 {
        let result = self.client.request("sspur/settle", Value::Null).unwrap();
        result["packagesChecked"].as_u64().unwrap()
    }

    /// Every diagnostic, as `file:line text CODE`.
    fn problems(&mut self) -> Vec<String> {
        self.settle();
        let mut all = Vec::new();
        for published in self.client.published.values() {
            for found in items(&published["diagnostics"]) {
                let place =
                    self.shown(&json!({ "uri": published["uri"], "range": found["range"] }));
                all.push(format!("{place} {}", found["code"].as_str().unwrap()));
            }
        }
        all
    }
}
