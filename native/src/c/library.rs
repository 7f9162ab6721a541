//! The C side of `sspur build --lib`: the header, and the functions that it declares.

use super::globals::{c_type, parameter_list, result_type};
use super::literal;
use sspur_ir::code::{Kind, Returns};
use sspur_ir::exports::{Exported, Exports, Scalar};
use sspur_library::abi::{self, HostStatus, layout};
use std::fmt::Write;

const PRELUDE: &str = "\
typedef long W;typedef struct{W v,s;}R;typedef union{W w;double d;}B;
typedef long int64_t;
#if __STDC_VERSION__<202311L
typedef _Bool bool;
#endif
";

/// The runtime's functions that a library's unit calls.
const HOST_FUNCTIONS: [&str; 3] = ["ss_host_call", "ss_host_argument", "ss_host_result"];

const CONVENTION: &str = "\
/* Any thread may call these functions. Each returns a status. With SSPUR_OK it stores its result,
   and otherwise what went wrong in *message; pass NULL for either if it is not wanted. Strings are
   UTF-8. Release a string result or a message with free(). */
";

/// A package's exports, under the name that starts each of them in C.
#[derive(Clone, Debug)]
pub struct Library {
    pub name: String,
    pub version: String,
    pub exports: Exports,
}

/// How a parameter of this type is declared, up to its name.
fn parameter_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Int | Scalar::Unit => "int64_t ",
        Scalar::F64 => "double ",
        Scalar::Bool => "bool ",
        Scalar::Str => "const char *",
    }
}

/// The parameters, named by `name`, and then the place for the result.
fn parameters(function: &Exported, name: impl Fn(usize, &str) -> String) -> Vec<String> {
    let params = function.params.iter().enumerate();
    let result = match function.result {
        Scalar::Unit => None,
        Scalar::Str => Some("char **result".into()),
        other => Some(format!("{}*result", parameter_type(other))),
    };
    params
        .map(|(index, (source, scalar))| parameter_type(*scalar).to_owned() + &name(index, source))
        .chain(result)
        .collect()
}

fn static_string(text: &str) -> String {
    let words = layout::Text {
        len: text.len().to_string(),
        data: format!("(W){}", literal::string(text.as_bytes())),
        characters: text.chars().count().to_string(),
        buffer: "0".into(),
    };
    format!("{{{}}}", words.words().join(","))
}

impl Library {
    /// Stands in each text file that is made for a library.
    pub const MARK: &str = "Made by `sspur build --lib`; do not edit.";

    /// The C names of the functions.
    pub fn symbols(&self) -> impl Iterator<Item = String> {
        self.exports
            .functions
            .iter()
            .map(|function| format!("{}_{}", self.name, function.name))
    }

    pub fn header(&self) -> String {
        let (name, mark, guard) = (
            &self.name,
            Self::MARK,
            format!("SSPUR_LIBRARY_{}_H", self.name),
        );
        let [ok, error, trap] =
            [HostStatus::Ok, HostStatus::Error, HostStatus::Trap].map(|status| status as u8);
        let mut text = format!(
            "/* The SSPUR library {name}. {mark} */\n\
             #ifndef {guard}\n#define {guard}\n\n#include <stdbool.h>\n#include <stdint.h>\n\n\
             #ifndef SSPUR_STATUS_DEFINED\n#define SSPUR_STATUS_DEFINED\n\
             typedef enum {{ SSPUR_OK = {ok}, SSPUR_ERROR = {error}, SSPUR_TRAP = {trap} }} sspur_status;\n#endif\n\n\
             #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{CONVENTION}\n"
        );
        for (function, symbol) in self.exports.functions.iter().zip(self.symbols()) {
            // As comments, the source's names cannot clash with a keyword or macro of C or C++.
            let mut params = parameters(function, |_, name| format!(" /* {name} */"));
            params.push("char **message".into());
            let _ = writeln!(
                text,
                "sspur_status {symbol}({});",
                params.join(", ").replace("  ", " ")
            );
        }
        for (name, reason) in &self.exports.left_out {
            let _ = writeln!(text, "/* {name} is left out: {reason}. */");
        }
        text + "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n"
    }

    /// The unit that defines what the header declares.
    pub fn source(&self) -> String {
        let mut text = format!(
            "{PRELUDE}static const W Root[]={};\n",
            static_string(&self.exports.package)
        );
        for signature in HOST_FUNCTIONS.into_iter().filter_map(abi::signature) {
            let params = parameter_list(signature.params.iter().map(|_| "W"));
            let _ = writeln!(text, "W {}{params};", signature.symbol);
        }
        for (function, symbol) in self.exports.functions.iter().zip(self.symbols()) {
            define(function, &symbol, &mut text);
        }
        text
    }
}

/// Writes a function that packs its arguments in a frame, and has the runtime call a second one
/// with that frame where a trap can be stopped.
fn define(function: &Exported, symbol: &str, out: &mut String) {
    let kind = |scalar| {
        if scalar == Scalar::F64 {
            Kind::Float
        } else {
            Kind::Word
        }
    };
    let kinds = function
        .params
        .iter()
        .map(|(_, scalar)| c_type(kind(*scalar)));
    let _ = writeln!(
        out,
        "{} {}{};",
        result_type(function.returns),
        function.symbol,
        parameter_list(kinds)
    );

    let params = parameters(function, |index, _| format!("a{index}"));
    let arguments: Vec<_> = (0..function.params.len())
        .map(|index| format!("a{index}"))
        .collect();
    let fields: String = params.iter().map(|param| format!("{param};")).collect();
    let _ = writeln!(out, "struct {symbol}$frame{{char first;{fields}}};");
    let _ = writeln!(
        out,
        "static R {symbol}$body(void*frame){{struct {symbol}$frame*f=frame;"
    );
    for (argument, (name, scalar)) in arguments.iter().zip(&function.params) {
        let _ = match scalar {
            Scalar::Str => {
                let what = static_string(&format!("argument {name} of {}", function.name));
                writeln!(
                    out,
                    "static const W N{argument}[]={what};W {argument}=ss_host_argument((W)f->{argument},(W)N{argument});"
                )
            }
            _ => writeln!(out, "{} {argument}=f->{argument};", c_type(kind(*scalar))),
        };
    }
    let call = format!("{}({})", function.symbol, arguments.join(","));
    let _ = match function.returns {
        Returns::Status => writeln!(out, "R r={call};if(r.s)return r;B v={{.w=r.v}};"),
        Returns::Plain(Kind::Float) => writeln!(out, "B v={{.d={call}}};"),
        _ => writeln!(out, "B v={{.w={call}}};"),
    };
    let _ = match function.result {
        Scalar::Unit => Ok(()),
        Scalar::F64 => writeln!(out, "if(f->result)*f->result=v.d;"),
        Scalar::Int | Scalar::Bool => writeln!(out, "if(f->result)*f->result=v.w;"),
        Scalar::Str => {
            let what = static_string(&format!("result of {}", function.name));
            writeln!(
                out,
                "static const W N[]={what};if(f->result)*f->result=(char*)ss_host_result(v.w,(W)N);"
            )
        }
    };
    let result = (function.result != Scalar::Unit).then_some("result");
    let packed: String = arguments
        .iter()
        .map(String::as_str)
        .chain(result)
        .map(|name| format!(",{name}"))
        .collect();
    let declared = parameter_list(params.iter().map(String::as_str).chain(["char **message"]));
    let _ = writeln!(
        out,
        "return(R){{0,0}};}}\nint {symbol}{declared}{{struct {symbol}$frame f={{0{packed}}};"
    );
    let _ = writeln!(
        out,
        "return(int)ss_host_call((W)Root,(W){symbol}$body,(W)&f,(W)message);}}"
    );
}
