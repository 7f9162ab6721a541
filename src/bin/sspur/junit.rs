//! A test report as JUnit XML, with a suite for each package.

use quick_xml::escape::escape;
use sspur_gen::run::tests::TestResult;

pub fn report(results: &[TestResult]) -> Vec<u8> {
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n",
        totals(results)
    );
    for suite in results.chunk_by(|a, b| a.test.package == b.test.package) {
        let package = text(&suite[0].test.package);
        xml += &format!("  <testsuite name=\"{package}\" {}>\n", totals(suite));
        for TestResult {
            test,
            failure,
            logs,
        } in suite
        {
            let (name, file, line) = (text(&test.name), text(&test.path), test.line);
            xml += &format!(
                "    <testcase classname=\"{package}\" name=\"{name}\" file=\"{file}\" line=\"{line}\">"
            );
            if let Some(reason) = failure {
                xml += &format!("<failure message=\"{0}\">{0}</failure>", text(reason));
            }
            if !logs.is_empty() {
                xml += &format!("<system-out>{}</system-out>", text(&logs.join("\n")));
            }
            xml += "</testcase>\n";
        }
        xml += "  </testsuite>\n";
    }
    (xml + "</testsuites>\n").into_bytes()
}

fn totals(results: &[TestResult]) -> String {
    let failures = results
        .iter()
        .filter(|result| result.failure.is_some())
        .count();
    format!("tests=\"{}\" failures=\"{failures}\"", results.len())
}

/// XML has no way to write most control characters, even as entities.
fn text(raw: &str) -> String {
    let is_forbidden = |c: char| {
        c < ' ' && !matches!(c, '\t' | '\n' | '\r') || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    escape(raw.replace(is_forbidden, "\u{fffd}")).into_owned()
}
